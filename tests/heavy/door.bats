#!/usr/bin/env bats
# The door's suite again, behind the other confinements that the host can make.
# Runs as: user
# Needs: claude node

load ../lib/common

door_suite_passes() {
	CONFINEMENT=$1 run -0 bats --print-output-on-failure "$BATS_TEST_DIRNAME/../e2e/door.bats"
	(($(grep '^ok' <<<"$output" | grep -vc '# skip') > 20))
}

@test "the door holds under landlock" { door_suite_passes landlock; }

@test "the door holds under bubblewrap" { door_suite_passes bubblewrap; }
