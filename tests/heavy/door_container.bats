#!/usr/bin/env bats
# The door's suite in a container. Root puts the suite's names in place; an ordinary user runs it.
# Runs as: root
# Needs: podman debian-base.tar claude node
# shellcheck disable=SC2016

load ../lib/common

@test "the door holds in a container" {
	cd "$BATS_TEST_DIRNAME/.."
	run -0 unshare --mount bash -ec '
		for file in hosts resolv.conf; do mount -n --bind "fixtures/door/$file" "/etc/$file"; done
		exec ./isolate --user bash -ec "source lib/podman.bash; podman_setup; trap podman_teardown EXIT
			CONFINEMENT=container bats --print-output-on-failure e2e/door.bats"'
	(($(grep '^ok' <<<"$output" | grep -vc '# skip') > 20))
}

@test "a withheld secret works in a container" {
	cd "$BATS_TEST_DIRNAME/.."
	run -0 unshare --mount bash -ec '
		mount -n --bind fixtures/injector/hosts /etc/hosts
		exec ./isolate --user bash -ec "source lib/podman.bash; podman_setup; trap podman_teardown EXIT
			CONFINEMENT=container bats --print-output-on-failure -f each.confinement e2e/injector.bats"'
	said "ok 1 the server gets the real value"
}
