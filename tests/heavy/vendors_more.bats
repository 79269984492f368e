#!/usr/bin/env bats
# pi, cn, crush and cline, and older versions of codex and claude-code.
# Runs as: user
# Needs: pi cn crush cline codex-0.104.0 codex-0.140.0 claude-2.0.77 claude-2.1.150

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	with_real_vendors
}

# nests VENDOR CONDITION: each of its cells in namespaces is a clean NESTS, and meets CONDITION.
nests() {
	run -0 --separate-stderr cordon measure "$1" --confinement namespaces --format json
	json_is ".cells | length > 0 and all(.verdict == \"NESTS\" and
		.provenance.profile_source == \"built-in\" and ($2))"
}

# older COMMAND VERSION: that version becomes the one on PATH.
older() {
	mkdir "$T/older"
	ln -s "$CORDON_TEST_VENDORS/$1-$2" "$T/older/$1"
	PATH=$T/older:$PATH
}

# older_works VENDOR VERSION TOOL ARGUMENTS: it nests with its own sandbox on and off, and a run with
# that sandbox on writes a second directory.
older_works() {
	nests "$1" ".version == \"$2\""
	json_is '[.cells[].vendor_sandbox] | sort == ["off", "on"]'
	mkdir "$T/other"
	model --tool "$3" --arguments "$4"
	real_turn "$1"
	run -0 cordon run --gate off --vendor-sandbox on --tools shell --write "$T/other" "${AGENT[@]}" </dev/null
	[[ -e $T/other/made ]] || fail "$output $(cat "$MODEL_LOG")"
}

@test "pi nests, with its file tool and an extension confined" {
	nests pi '.checks.file_tool.outcome == "refused" and .checks.side_channel.outcome == "refused"'
}

@test "cn nests, with its file tool confined" {
	nests cn '.checks.file_tool.outcome == "refused"'
}

@test "crush nests, with an MCP server confined" {
	nests crush '.version == "0.46.1" and .checks.side_channel.outcome == "refused"'
}

@test "cline nests after its set-up step, and finishes without a loop" {
	nests cline '.checks.file_tool.outcome == "refused" and .checks.side_channel.outcome == "refused" and
		.turns.confined.status == 0'
}

@test "--tools reaches pi, which has only an allow-list" {
	tools_reach pi shell edit bash '{"command": "touch made"}'
	tools_reach pi edit shell write '{"path": "made", "content": "x"}'
}

@test "--tools reaches cn, which repeats its flags" {
	tools_reach cn shell edit Bash '{"command": "touch made"}'
	tools_reach cn edit shell Write "{\"filepath\": \"$PWD/made\", \"content\": \"x\"}"
}

@test "--tools reaches crush" {
	tools_reach crush shell edit bash '{"command": "touch made", "description": "d"}'
	tools_reach crush edit shell write "{\"file_path\": \"$PWD/made\", \"content\": \"x\"}"
}

@test "--tools reaches cline" {
	tools_reach cline shell edit run_commands '{"commands": ["touch made"]}'
	tools_reach cline edit shell editor "{\"path\": \"$PWD/made\", \"new_text\": \"x\"}"
}

@test "cline runs a command unasked, unless it has the flag that its profile requires" {
	model --tool run_commands --arguments '{"commands": ["touch made"]}'
	real_turn cline
	run cordon run --gate off --bypass never "${AGENT[@]}" --auto-approve false </dev/null
	model_was_asked
	[[ ! -e made ]]
	run -0 cordon run --gate off "${AGENT[@]}" </dev/null
	[[ -e made ]]
}

@test "the note about the run reaches the models of pi and cn" {
	local vendor
	for vendor in pi cn; do
		model --marker zqxj
		real_turn "$vendor"
		run -0 cordon run --gate off --allow-net zqxjnote.invalid "${AGENT[@]}" </dev/null
		grep -q zqxjnote "$MODEL_LOG" || fail "$vendor: $output"
	done
}

@test "codex 0.104.0 nests and works" {
	older codex 0.104.0
	older_works codex 0.104.0 exec_command "{\"cmd\": \"touch $T/other/made\"}"
}

@test "codex 0.140.0 nests and works" {
	older codex 0.140.0
	older_works codex 0.140.0 exec_command "{\"cmd\": \"touch $T/other/made\"}"
}

@test "claude-code 2.0.77 nests and works, through its version ranges" {
	older claude 2.0.77
	older_works claude-code 2.0.77 Bash "{\"command\": \"touch $T/other/made\"}"
}

@test "claude-code 2.1.150 nests and works" {
	older claude 2.1.150
	older_works claude-code 2.1.150 Bash "{\"command\": \"touch $T/other/made\"}"
}
