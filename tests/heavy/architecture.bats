#!/usr/bin/env bats
# Tests that docs/architecture.md is true of the source, and of a build that traces its own calls.
# Runs as: root
# shellcheck disable=SC2016

load ../lib/common

SOURCE=$BATS_TEST_DIRNAME/../..
FIXTURES=$SOURCE/tests/fixtures/architecture
PAGE=$SOURCE/docs/architecture.md

# Builds once for all the tests, in COPY. An ordinary user must be able to read the result.
setup_file() {
	COPY=$(mktemp -d /var/tmp/cordon-test.XXXXXX)
	export COPY TRACED=$COPY/prefix/bin/cordon
	chmod 755 "$COPY"
	cp -r "$SOURCE"/{data,meson*,packaging,scripts,src,tests} "$COPY"
	cd "$COPY" || return
	export CCACHE_DISABLE=1
	meson setup -Doptimization=0 -Dc_args=-finstrument-functions -Dtests=disabled \
		-Dmanuals=disabled --prefix "$COPY/prefix" build
	meson install -C build --quiet
	cc -shared -fPIC -o tracer.so "$FIXTURES/tracer.c"
}

teardown_file() { rm -rf "$COPY"; }

# launch_as root|user WRAPPER...: runs `true` under the wrapper, in a new directory $T/WHO. A launch
# without the wrapper comes first, so that the second does not have to probe the machine.
launch_as() {
	local uid=0 top=$T/$1
	[[ $1 == root ]] || uid=61234
	install -d -o "$uid" -g "$uid" "$top" "$top/home" "$top/work"
	local as=(setpriv --reuid "$uid" --regid "$uid" --clear-groups env -C "$top/work" "HOME=$top/home")
	"${as[@]}" git init -q
	"${as[@]}" "$TRACED" run -- true
	"${as[@]}" "${@:2}" "$TRACED" run -- true
}

trace_as() { launch_as "$1" env "LD_PRELOAD=$COPY/tracer.so" "TRACE_FILE=$T/$1/trace"; }

@test "the page's numbered steps agree with a trace of a launch" {
	for who in root user; do
		trace_as "$who"
		run -0 "$FIXTURES/check-steps" "$PAGE" "$TRACED" "$T/$who/trace"
		said 'steps agree'
	done
}

# disagrees SED-SCRIPT MESSAGE: the check fails with this message once the page is edited.
disagrees() {
	sed "$1" "$PAGE" >page.md
	run -1 "$FIXTURES/check-steps" page.md "$TRACED" "$T/user/trace"
	said "$2"
}

@test "a step with the wrong function, file, process or place is noticed, as is a missing folder" {
	trace_as user
	disagrees 's/`rootfs_build()`/`rootfs_mask()`/' 'rootfs_mask() in sandbox/kernel/rootfs_linux.c is not entered'
	disagrees '/`rootfs_build()`/s/rootfs_linux/mount_linux/' 'rootfs_build() in sandbox/kernel/mount_linux.c is not entered'
	disagrees '/`seccomp_filter_apply()`/s/Command/Init/' 'is not entered by Init'
	disagrees 's/`isolate_unshare()`/`isolate_set_identity()`/; t; s/`isolate_set_identity()`/`isolate_unshare()`/' 'is out of order'
	disagrees 's|`journal_create()` in `[^`]*`|`record_start()` in `sandbox/run/record.c`|' 'sandbox/journal is entered, but no step names it'
}

@test "the build stops an include that points the wrong way" {
	local file=src/sandbox/plan/devices.c
	cp "$SOURCE/$file" "$COPY/$file"
	echo '#include "sandbox/config/seat.h"' >>"$COPY/$file"
	run -0 ninja -C "$COPY/build"
	said 'devices.c.o'
	cp "$SOURCE/$file" "$COPY/$file"
	echo '#include "sandbox/run/signals.h"' >>"$COPY/$file"
	run -1 ninja -C "$COPY/build"
	said 'sandbox/plan may not include sandbox/run/signals.h'
}

version_source() { "$SOURCE/scripts/build/version" src 0; }

@test "the boundary digest changes with every enforcing file, and not with a report's" {
	local original file
	cp -r "$SOURCE/src" .
	original=$(version_source)

	sed -i 's/door_confine(err)/0/' src/libexec/door/main.c
	[[ $(version_source) != "$original" ]]
	cp "$SOURCE/src/libexec/door/main.c" src/libexec/door

	run -0 find src/{base,sandbox,adapter,libexec/door,libexec/entry} -type f
	((${#lines[@]} > 100))
	for file in "${lines[@]}"; do
		echo >>"$file"
		[[ $(version_source) != "$original" ]] || fail "the digest does not cover $file"
		cp "$SOURCE/$file" "$file"
	done

	echo >>src/report/html.c
	[[ $(version_source) == "$original" ]]
}

@test "cordon-door has no symbol of the ledger, the plan or SQLite" {
	local foreign=(src/ledger/ src/sandbox/plan/ sqlite3_) each
	nm --line-numbers "$TRACED" >cordon.symbols
	nm --line-numbers "$COPY/prefix/libexec/cordon/cordon-door" >door.symbols
	grep -q 'door_confine.*src/libexec/door/' door.symbols
	for each in "${foreign[@]}"; do
		grep -qF "$each" cordon.symbols
		run -1 grep -F "$each" door.symbols
	done
}

@test "no process of a launch shares memory with another" {
	for who in root user; do
		launch_as "$who" strace -f -o "$T/$who/calls" -e trace=%process
		run -0 cat "$T/$who/calls"
		said CLONE_NEWPID
		# A second execve(), after cordon's own, shows that strace followed as far as the command.
		[[ $(grep -c ' execve(' <<<"$output") -ge 2 ]]
		never_said CLONE_VM
		never_said 'vfork('
	done
}
