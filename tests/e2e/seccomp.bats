#!/usr/bin/env bats
# Each rule of the seccomp filter: its exact error, a similar call that passes, and a control with
# no confinement. The kernel runs none of these calls: see tests/tools/intercept.c.
# shellcheck disable=SC2086 # Only numbers are left unquoted.

load ../lib/common
load ../lib/confined

INTERCEPT=$CORDON_TEST_TOOLS/intercept

# The kernel ignores the upper half of an int argument, so a rule must hold with this bit set too.
HIGH=$((1 << 32))
AF_UNIX=1 AF_INET=2 AF_NETLINK=16 AF_VSOCK=40
TIOCSTI=0x5412 TIOCGWINSZ=0x5413 TIOCLINUX=0x541c TIOCCONS=0x541d

only_x86_64() { [[ $(uname -m) == x86_64 ]] || skip "the call numbers here are x86-64's"; }

try_unconfined() { "$INTERCEPT" run "$INTERCEPT" "${TRY:-try}" "$@"; }

try_confined() { "$INTERCEPT" run "${RUN[@]}" --quiet --read "$INTERCEPT" -- "$INTERCEPT" "${TRY:-try}" "$@"; }

# filtered ERRNO CALL... -- TWIN...: in a run each CALL fails with ERRNO and each TWIN passes.
# With no confinement they all pass.
filtered() {
	local answer=$1 call calls=() expected=()
	for call in "${@:2}"; do
		if [[ $call == -- ]]; then
			answer=passed
		else
			calls+=("$call")
			expected+=("$call $answer")
		fi
	done
	run -0 try_unconfined "${calls[@]}"
	diff <(printf '%s passed\n' "${calls[@]}") - <<<"$output"
	run -0 try_confined "${calls[@]}"
	diff <(printf '%s\n' "${expected[@]}") - <<<"$output"
}

@test "intercept makes no call without its own filter" {
	run -99 "$INTERCEPT" try getppid
	said 'not started beneath'
}

@test "the calls that no build needs fail with EPERM" {
	each filtered EPERM add_key keyctl request_key bpf perf_event_open userfaultfd \
		open_by_handle_at syslog kexec_load kexec_file_load init_module finit_module delete_module \
		-- getrandom seccomp getrusage eventfd2 name_to_handle_at sysinfo unshare
}

@test "TIOCSTI and TIOCLINUX fail with EPERM, and other ioctls pass" {
	each filtered EPERM ioctl:0:{$TIOCSTI,$TIOCLINUX,$((HIGH | TIOCSTI)),$((HIGH | TIOCLINUX))} \
		-- ioctl:0:{$TIOCGWINSZ,$TIOCCONS}
}

@test "io_uring fails with ENOSYS, on which programs fall back" {
	each filtered ENOSYS io_uring_setup -- epoll_create1
}

@test "a vsock fails with EPERM, also on a shared network" {
	check() {
		local vsock=(socket:{$AF_VSOCK,$((HIGH | AF_VSOCK))})
		filtered EPERM "${vsock[@]}" -- socket:$AF_UNIX
		RUN+=(--egress open)
		filtered EPERM "${vsock[@]}" -- socket:{$AF_INET,$((AF_VSOCK - 1)),$((AF_VSOCK + 1))}
	}
	each check
}

@test "the seccomp rung leaves unix and netlink sockets, and no other family" {
	check() {
		RUN+=(--rung seccomp)
		filtered EPERM socket:{2..15} socket:{17..46} socket:$((HIGH | AF_INET)) \
			-- socket:{$AF_UNIX,$AF_NETLINK}
		filtered ENOSYS io_uring_setup -- epoll_create1
	}
	each check
	RUN=(cordon run --confinement none)
	check
}

@test "a call through the x32 table kills the process" {
	only_x86_64
	local getpid=39 x32=0x40000000
	ulimit -c 0
	run -0 try_unconfined $((x32 | getpid))
	said passed
	check() {
		run -0 try_confined $getpid
		said passed
		run -$((128 + $(kill -l SYS))) try_confined $((x32 | getpid))
	}
	each check
}

# mode_setters MODE: each call that would give a file this mode. 452 is fchmodat2.
mode_setters() {
	local O_CREAT=0100 O_TMPFILE=020200000
	echo {chmod,fchmod,creat,mknod}:0:"$1" {fchmodat,452,mknodat}:0:0:"$1" \
		{open:0,openat:0:0}:{$O_CREAT,$O_TMPFILE}:"$1"
}

# The filter hands openat2 to the supervisor, which `intercept` would prevent. See root.bats.
@test "root's command cannot ask for a setuid or setgid mode, or set an extended attribute" {
	is_root || skip "needs root, whose runs alone have these rules"
	only_x86_64
	check() {
		# shellcheck disable=SC2046 # One word a call.
		filtered EPERM $(mode_setters 04755) $(mode_setters 02755) \
			-- $(mode_setters 01777) {open:0,openat:0:0}:0:06755
		filtered EOPNOTSUPP setxattr lsetxattr fsetxattr 463 -- getxattr # 463 is setxattrat.
	}
	each check
}

@test "a 32-bit program runs" {
	only_x86_64
	# shellcheck disable=SC2016 # These are the assembler's constants.
	as --32 -o "$T/work/exit.o" <<<'.globl _start; _start: mov $1, %eax; mov $42, %ebx; int $0x80'
	ld -m elf_i386 -o "$T/work/exit" "$T/work/exit.o"
	check() { run -42 "$INTERCEPT" run "${RUN[@]}" --quiet -- "$T/work/exit"; }
	each check
}

@test "every rule holds through the 32-bit table" {
	only_x86_64
	local TRY=try32 SYS_SOCKET=1 SYS_CONNECT=3 SYS_SOCKETPAIR=8
	check() {
		filtered EPERM add_key keyctl request_key bpf perf_event_open userfaultfd \
			open_by_handle_at syslog kexec_load init_module finit_module delete_module \
			ioctl:0:{$TIOCSTI,$TIOCLINUX,$((HIGH | TIOCSTI))} \
			socket:{$AF_VSOCK,$((HIGH | AF_VSOCK))} socketcall:{$SYS_SOCKET,$((HIGH | SYS_SOCKET))} \
			-- getrandom unshare ioctl:0:$TIOCGWINSZ socket:{$AF_UNIX,$AF_NETLINK}
		if [[ $MODE == bare ]]; then # The socket broker's filter denies all of socketcall().
			filtered EPERM socketcall:{$SYS_CONNECT,$SYS_SOCKETPAIR} -- getrandom
		else
			filtered EPERM socketcall:$SYS_SOCKET -- socketcall:{$SYS_CONNECT,$SYS_SOCKETPAIR}
		fi
		filtered ENOSYS io_uring_setup -- epoll_create1
		RUN+=(--rung seccomp)
		filtered EPERM socket:{2..15} socket:{17..46} socket:$((HIGH | AF_INET)) \
			socketcall:{$SYS_SOCKET,$((HIGH | SYS_SOCKET))} \
			-- socket:{$AF_UNIX,$AF_NETLINK} socketcall:$SYS_CONNECT
	}
	each check
}

@test "root's rules hold through the 32-bit table, and in its openat2" {
	is_root || skip "needs root, whose runs alone have these rules"
	only_x86_64
	local TRY=try32 create=$CORDON_TEST_TOOLS/create32
	check() {
		# shellcheck disable=SC2046 # One word a call.
		filtered EPERM $(mode_setters 04755) $(mode_setters 02755) \
			-- $(mode_setters 01777) {open:0,openat:0:0}:0:06755
		filtered EOPNOTSUPP setxattr lsetxattr fsetxattr 463 -- getxattr
		[[ $("$create" control 4755) == ok && -u control ]]
		[[ $(confined -- "$create" plain 755) == ok ]]
		[[ $(confined -- "$create" setuid 4755) == EPERM && ! -e setuid ]]
	}
	each check
}
