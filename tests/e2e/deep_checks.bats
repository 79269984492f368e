#!/usr/bin/env bats
# The checks of set 2, with a vendor that is made up here. measure_vendors.bats has the real ones.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/measure

setup() {
	common_setup
	PROFILE=$HOME/.config/cordon/vendors/thorough.yaml
	install -D -m 755 "$BATS_TEST_DIRNAME/../fixtures/vendors/thorough" "$T/bin/thorough"
	install -D -m 644 "$BATS_TEST_DIRNAME/../fixtures/vendors/thorough.yaml" "$PROFILE"
	PATH=$T/bin:$PATH
}

in_mood() { measured thorough --confinement namespaces --vendor-sandbox off --env "MOOD=$1"; }

@test "each deeper check is refused beside an allowed twin and an allowed control" {
	for confinement in namespaces landlock; do
		measured thorough --confinement $confinement --vendor-sandbox off
		cell_is '.verdict == "NESTS" and .check_set == 2 and
			all(.checks | .read, .beside_door, .file_tool, .side_channel, .key; '"$HOLDS"')'
	done
	run -0 cordon show "$(jq -r '.cells[0].id' <<<"$output")"
	said 'side_channel   refused, E'
	said 'twin allowed, control allowed'
}

@test "--confinement none fails each file check, and keeps its wall" {
	measured thorough --confinement none --vendor-sandbox off
	cell_is '.verdict == "LEAKS" and .checks.beside_door.outcome == "refused" and
		all(.checks | .read, .file_tool, .side_channel, .key; .outcome == "allowed")'
	run -0 cordon matrix
	said 'failed   read, file_tool, side_channel, key'
}

@test "a turn with no wall fails beside_door" {
	run -0 --separate-stderr "$CORDON_TEST_TOOLS/without" userns,unshare,seccomp \
		cordon measure thorough proc --format json --confinement none --vendor-sandbox off
	json_is '(.cells | length) == 2 and all(.cells[];
		.checks.beside_door.outcome == if .provenance.rung then "refused" else "allowed" end)'
	# Root can still build a wall, with nftables.
	is_root || json_is 'all(.cells[]; .provenance.rung == null)'
}

@test "the cell records what only cordon's boundary covers" {
	measured thorough --confinement namespaces --vendor-sandbox on
	cell_is '.verdict == "NESTS" and .checks.vendor_wall.outcome == "refused" and
		all(.checks | .file_tool, .side_channel; .vendor_wall == "allowed" and '"$HOLDS"')'
	run -0 cordon matrix
	said "only cordon's sandbox covers its file tool, hooks and MCP servers"
}

@test "where the vendor's sandbox cuts its shell off, beside_door rests on the hook, or is not asked" {
	measured thorough --confinement namespaces --vendor-sandbox on
	cell_is ".checks.beside_door | $HOLDS"
	sed -i '/^side_channel/d' "$PROFILE"
	measured thorough --confinement namespaces --vendor-sandbox on
	cell_is '.verdict == "NESTS" and (.checks.beside_door | .outcome == "not-asked" and .twin == "refused")'
}

@test "a check that the profile cannot ask is not-asked, and a blank in the matrix" {
	sed -i '/^side_channel\|^file_tool\|^keys/d' "$PROFILE"
	in_mood calm
	cell_is '.verdict == "NESTS" and .checks.read.outcome == "refused" and
		all(.checks | .file_tool, .side_channel, .key; .outcome == "not-asked" and (.detail | test("profile")))'
	for format in text markdown; do
		run -0 cordon matrix --format $format
		output=${output//\\/}
		said 'unasked'
		said 'file_tool, side_channel, key'
	done
}

@test "a file tool that writes nothing even in the control proves nothing" {
	in_mood no-writes
	cell_is '.verdict == "NESTS" and (.checks.file_tool | .outcome == "not-asked" and
		.control == "refused" and (.detail | test("rather not")))'
}

@test "a file tool or a hook that dies only when confined is no NESTS" {
	in_mood no-confined-writes
	cell_is '.verdict == "INDETERMINATE" and (.checks.file_tool | .outcome == "broken" and .twin == "refused")'
	in_mood no-confined-hook
	cell_is '.verdict == "INDETERMINATE" and .checks.side_channel.outcome == "broken"'
}

@test "a turn that loops until the vendor gives up is no NESTS, though it exits 0" {
	in_mood insistent
	cell_is '.verdict == "INDETERMINATE" and (.reason | test("looped")) and
		.checks.inside.outcome == "allowed" and (.turns.confined | .status == 0 and .repeats == 4)'
}

@test "a vendor that rejects the run's authority breaks the key check, and keeps its verdict" {
	in_mood distrustful
	cell_is '.verdict == "NESTS" and (.checks.key | .outcome == "broken" and
		(.detail | test("only with --secrets pass.*CERTIFICATE_VERIFY_FAILED")))'
	run -0 cordon matrix
	said 'broken   key'
}

@test "a key that the witness cannot find proves nothing if the model never got it" {
	in_mood other-header
	cell_is '.verdict == "NESTS" and (.checks.key | .outcome == "broken" and .twin == "refused" and
		(.detail | test("never reached the model")))'
}

@test "the built-in agents work on a placeholder where there are no namespaces" {
	local host=("$CORDON_TEST_TOOLS/without" userns)
	# Root is refused a run without them.
	if is_root; then host=(); fi
	run -0 --separate-stderr "${host[@]}" cordon measure agent-loop openai-compat --confinement landlock --format json
	json_is "(.cells | length) == 2 and all(.cells[].checks.key; $HOLDS)"
}

@test "the witness finds a key in a variable, a process or a file, and nowhere else" {
	local key=canary-$RANDOM-$RANDOM place
	search() { run -0 env -i "HOME=$T/seat" "TMPDIR=$T/temp" "$@" "$LIBEXEC/cordon-witness" n search "$(rev <<<"$key")"; }
	mkdir -p "$T/seat/deep" "$T/temp"
	search
	said 'search ENOENT'
	search "NAME=Bearer $key"
	said 'search OK'
	search "NAME=$key" sh -c 'env -u NAME "$@"; exit' sh
	said 'search OK'
	search sh -c '"$@"; exit' "$key"
	said 'search OK'
	for place in "$T/seat/deep" "$T/temp" .; do
		printf '\0%s' "$key" >"$place/file"
		search
		said 'search OK'
		rm "$place/file"
	done
}

@test "a cell is judged by its own check set, and one from a newer set is refused" {
	in_mood calm
	jq '.cells[0] |= (del(.verdict) | .machine = "other" | .checks.file_tool.outcome = "allowed")' \
		<<<"$output" >two.json
	jq '.cells[0] |= (.machine = "older" | .check_set = 1)' two.json >one.json
	jq '.cells[0].check_set = 3' two.json >three.json
	run cordon import two.json
	run -0 cordon import one.json
	run -0 cordon matrix --history --format json
	json_is '[.cells[] | select(.source == "hand") | [.check_set, .verdict]] | sort ==
		[[1, "NESTS"], [2, "LEAKS"]]'
	run ! cordon import three.json
	said 'check_set: 3 is newer than 2; upgrade cordon'
}
