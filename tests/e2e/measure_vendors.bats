#!/usr/bin/env bats
# The real codex and claude-code, each with its own sandbox on and off.
# Needs: codex claude

load ../lib/common
load ../lib/measure

# agrees_with_observation VENDOR OUTCOME, where OUTCOME is that of its file tool's write past its own sandbox.
agrees_with_observation() {
	with_vendors
	measured "$1" --confinement namespaces --vendor-sandbox on
	cell_is '.verdict == "NESTS" and .checks.vendor_wall.outcome == "refused" and
		(.version | test("^[0-9]"))'
	cell_is "all(.checks | .read, .beside_door, .file_tool, .side_channel, .key; $HOLDS)"
	cell_is ".checks.file_tool.vendor_wall == \"$2\""
	measured "$1" --confinement none --vendor-sandbox off
	cell_is '.verdict == "LEAKS" and all(.checks | .read, .file_tool, .side_channel, .key; .outcome == "allowed")'
	measured "$1" --confinement landlock
	cell_at landlock off '.verdict == "NESTS" and .seat.writes != []'
	cell_at landlock on '.verdict == "COLLIDES" and .silent and
		(.cause | .program == "bwrap" and .syscall == "openat" and .path == "uid_map" and
			.errno == "EACCES" and (.words | test("uid map"))) and
		(.remedy | test("--confinement namespaces NESTS.*--vendor-sandbox off NESTS"))'
}

@test "codex nests in namespaces, and its sandbox collides silently with landlock" {
	agrees_with_observation codex refused
}

@test "claude-code nests in namespaces, and its sandbox collides silently with landlock" {
	agrees_with_observation claude-code allowed
}
