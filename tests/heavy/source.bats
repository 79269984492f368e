#!/usr/bin/env bats
# Tests that build cordon from its source: inside a run, and with one layer of a boundary removed.
# Runs as: root
# Needs: tmux
# shellcheck disable=SC2016

load ../lib/common

SOURCE=$BATS_TEST_DIRNAME/../..

copy_source() { cp -r "$SOURCE"/{data,meson*,packaging,scripts,src,tests} .; }

# The tests that remove a layer share one build, in COPY. An ordinary user must be able to read it.
setup_file() {
	COPY=$(mktemp -d /var/tmp/cordon-test.XXXXXX)
	export COPY
	chmod 755 "$COPY"
	cd "$COPY" || return
	copy_source
	meson setup -Doptimization=0 -Ddebug=false -Dtests=disabled -Dmanuals=disabled \
		--prefix "$COPY/mutant" build
}

teardown_file() { rm -rf "$COPY"; }

@test "the project builds and passes its unit tests inside cordon run" {
	copy_source
	run -0 cordon run -- sh -c 'meson setup -Doptimization=0 -Ddebug=false build && meson test -C build'
	[[ $output =~ Ok:\ +[1-9] && $output =~ Fail:\ +0 ]]
}

# goes_red WHO FILE SED-SCRIPT SUITE TEST: the test passes as the code is, and fails after the edit.
goes_red() {
	local suite=(tests/isolate)
	[[ $1 == root ]] || suite+=(--user)
	suite+=(bats -f "$5" "tests/e2e/$4.bats")
	cd "$COPY" || return
	run -0 "${suite[@]}"
	said 'ok 1'
	sed -i "$3" "src/$2"
	run ! cmp -s "src/$2" "$SOURCE/src/$2"
	meson install -C build --quiet >/dev/null
	cp "$SOURCE/src/$2" "src/$2"
	CORDON=$COPY/mutant/bin/cordon run -1 "${suite[@]}"
	said 'not ok 1'
}

# No edit exposes init: its capabilities, Landlock and PR_SET_DUMPABLE each protect it alone.
@test "removing any one layer of a confinement makes a test fail" {
	goes_red user sandbox/kernel/mount_linux.c 's/0 : MOUNT_ATTR_RDONLY/0 : 0/' git 'core.hooksPath, an included'
	goes_red user sandbox/git/harmless.c 's/return all_match(&change->value, allowed.i..value) &&/return/' git_held 'judged by its value'
	goes_red user sandbox/kernel/rootfs_linux.c 's/return seal_mount("\/", err)/return 0/' boundary 'root directory'
	goes_red user sandbox/confine/landlock_linux.c '/"landlock", native_landlock/d' run 'writes land'
	goes_red user sandbox/confine/namespaces_linux.c '/"landlock", native_landlock/d' boundary 'abstract socket'
	goes_red user sandbox/confine/namespaces_linux.c '/"seccomp", native_seccomp/d' boundary 'the filter'
	goes_red user sandbox/confine/landlock_linux.c '/"seccomp", native_seccomp/d' terminal 'typing into'
	goes_red user sandbox/kernel/isolate_linux.c 's/if (unshare(CLONE_NEWNET) < 0)/return 0; if (0)/' door 'an empty list'
	goes_red user sandbox/kernel/isolate_linux.c 's/ | CLONE_NEWIPC//' boundary 'shared memory'
	goes_red root sandbox/kernel/broker_linux.c 's/socket_tie_to_loopback(fd) < 0/false/' broker 'on another host'
	goes_red user sandbox/run/init.c 's/fd_close_others(keep, COUNT(keep)) < 0/!keep[0]/' boundary 'descriptors'
	goes_red user sandbox/plan/rules.c 's/if (pin && !top)/if (false)/' git 'hooks and configuration cannot'
	goes_red root sandbox/kernel/seccomp_linux.c '/deny_privileged_files(&filter)/s/.*/;/' root 'setuid'
}

@test "removing any one rule of the seccomp filter makes a test fail" {
	local filter=sandbox/kernel/seccomp_linux.c
	export CORDON_TEST_CONFINEMENTS=namespaces
	goes_red user $filter 's/SCMP_SYS(add_key),//' seccomp 'no build needs'
	goes_red user $filter 's/SCMP_SYS(kexec_load),//' seccomp 'no build needs'
	goes_red user $filter 's/SCMP_SYS(delete_module),//' seccomp 'no build needs'
	goes_red user $filter '/LOW_BITS(1, TIOCLINUX)/d' seccomp TIOCLINUX
	goes_red user $filter '/LOW_BITS(0, AF_VSOCK)/s/.*/;/' seccomp vsock
	goes_red user $filter '/SCMP_SYS(io_uring_setup)/d' seccomp io_uring
	goes_red user $filter 's/AF_UNIX + 1/AF_UNIX + 2/' seccomp 'seccomp rung'
	goes_red root $filter 's/SCMP_SYS(lsetxattr),//' seccomp 'extended attribute'
}
