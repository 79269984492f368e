#!/usr/bin/env bats
# scripts/quickstart, with the cordon under test in place of a new build.
# Runs as: user
# Needs: build codex
# shellcheck disable=SC2016

load ../lib/common
load ../lib/journey

setup() {
	common_setup
	mkdir "$T/bin"
	cp -r "$BATS_TEST_DIRNAME/../../scripts" .
	printf '#!/bin/sh\nmkdir -p "$1" && cp -r "%s"/. "$1"\n' "${CORDON%/bin/cordon}" >scripts/install
}

@test "quickstart measures an agent that is on PATH" {
	ln -s "$CORDON_TEST_VENDORS/codex" "$T/bin"
	PATH=$HOME/.local/bin:$T/bin:$PATH run -0 scripts/quickstart
	matches_readme scripts/quickstart
	never_said 'AppArmor'
}

@test "where AppArmor restricts user namespaces, quickstart says what the profile would add" {
	run -0 bwrap --unshare-user --disable-userns --dev-bind / / --tmpfs /proc/sys/kernel \
		--ro-bind /proc/sys/kernel/random /proc/sys/kernel/random \
		--file 9 /proc/sys/kernel/apparmor_restrict_unprivileged_userns scripts/quickstart 9<<<1
	said NESTS
	said "cordon's AppArmor profile would add"
}
