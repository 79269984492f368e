#!/usr/bin/env bats
# A real hang: gemini on a used, read-only seat.
# Runs as: user
# Needs: gemini

load ../lib/common
load ../lib/measure

@test "gemini HANGS on a used, read-only seat, and is reclaimed whole" {
	with_vendors
	measured gemini --confinement namespaces --vendor-sandbox off --read-only-seat --timeout 60s
	cell_is '.verdict == "HANGS" and .seat.writable == "needed" and
		(.cause | (.syscall | test("^mkdir")) and .errno == "EROFS" and
			(.shape | test("repeats mkdir.*lock")))'
	no_process_matches /gemini
	[[ -z $(ls -A "$STATE/scratch") ]]
}
