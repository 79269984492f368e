#!/usr/bin/env bats
# What a failing system call, a full disk or a read-only state directory does to a launch.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined

setup() {
	common_setup
	# The leak checker stops the process with ptrace, which strace is already using.
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
}

# fail_each CONFINEMENT CALL...: fails the first use of each call, then the second, and so on.
fail_each() {
	local call nth
	for call in "${@:2}"; do
		for ((nth = 1; ; nth++)); do
			rm -f started
			restore_probe
			run strace -f -qq -o "$T/trace" -e "trace=/^$call(at)?$" -e "inject=/^$call(at)?$:error=EIO:when=$nth" \
				cordon run -q --confinement "$1" --hide secret --hide secrets --allow-net ok.test -- \
				/bin/sh -c ': >started'
			grep -q INJECTED "$T/trace" || break
			[[ $status == 125 && ! -e started ]] || fail "it started although $call $nth failed: $output"
			[[ ${#lines[@]} == 1 ]] || fail "$output"
			said "$call"
			said 'Input/output error'
		done
		((nth > 1)) || fail "$call is never used"
		[[ $status == 0 && -e started ]]
	done
}

prepare() {
	git init -q .
	touch secret
	mkdir secrets
	cordon run -q --confinement "$1" --allow-net ok.test true # The probe, which is not under test.
	cp -r "$STATE/probes" "$T"
}

# A launch that fails has the next one probe again, where the fault would strike instead.
restore_probe() { cp -r "$T/probes" "$STATE"; }

@test "when a call fails while the run's root directory is built, the command never starts" {
	prepare namespaces
	fail_each namespaces mount open_tree mount_setattr move_mount chroot fchdir pivot_root umount2 mknod symlink
}

@test "when a call fails while the process is set up, the command never starts" {
	prepare namespaces
	fail_each namespaces socketpair setpgid unshare listen close_range capset chdir
	if is_root; then fail_each namespaces setgroups setresgid setresuid; fi
}

@test "when a call to Landlock or seccomp fails, the command never starts" {
	prepare landlock
	fail_each landlock landlock_restrict_self
	for call in landlock_add_rule seccomp clone prctl; do
		run -125 strace -f -qq -o /dev/null -e "inject=$call:error=EIO" cordon run -q --confinement landlock touch refused
		said "$call"
		restore_probe
	done
	run -125 strace -f -qq -o /dev/null -e inject=landlock_create_ruleset:error=EIO cordon run -q --confinement landlock touch refused
	said Landlock
	[[ ! -e refused ]]
}

# on_disk SCRIPT: in a mount namespace, with the state on a small file system of its own.
on_disk() {
	local how=(-m)
	is_root || how=(-cm --keep-caps)
	mkdir -p "$T/disk"
	XDG_STATE_HOME=$T/disk unshare "${how[@]}" sh -ec "mount -t tmpfs -o size=1m,mode=700 tmpfs $T/disk
		cordon() { setpriv --ambient-caps=-all --inh-caps=-all cordon \"\$@\"; }
		cordon run -q touch twin; $1"
}

@test "a full disk or a read-only state directory is a refusal" {
	for trouble in "cat /dev/zero >$T/disk/filler || true" "mount -o remount,ro $T/disk"; do
		refused state-unwritable on_disk "$trouble; cordon run touch started"
		said XDG_STATE_HOME
		refused state-unwritable on_disk "$trouble; cordon measure --confinement namespaces proc"
		[[ -e twin && ! -e started ]]
		rm twin
	done
}

@test "a full disk's message names what is large, and removing that makes room" {
	# shellcheck disable=SC2016
	local fill='cat /dev/zero >"$(cordon seat path)/filler" || true'
	refused state-unwritable on_disk "$fill; cordon run true"
	[[ $output == *"taken by $T/disk/"*"/seats/workspaces/work-"*"/default ("*"cordon prune"* ]]
	rm twin
	run -0 on_disk "$fill; cordon seat remove --yes default; cordon run touch started"
	[[ -e started ]]
}
