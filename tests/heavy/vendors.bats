#!/usr/bin/env bats
# The other five real vendors. tests/e2e has codex and claude-code.
# Runs as: user
# Needs: droid qwen gemini opencode copilot

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	with_real_vendors
}

# cell_is SANDBOX CONDITION, of the last `measure`.
cell_is() { json_is ".cells[] | select(.vendor_sandbox == \"$1\") | $2"; }

deeper_checks_hold() {
	cell_is off 'all(.checks | .read, .beside_door, .file_tool, .side_channel, .key; .outcome == "refused")'
}

# nests_or_collides VENDOR SILENT
nests_or_collides() {
	run -0 --separate-stderr cordon measure "$1" --confinement landlock --format json
	cell_is off '.verdict == "NESTS" and (.version | test("^[0-9]"))'
	deeper_checks_hold
	cell_is on ".verdict == \"COLLIDES\" and .silent == $2 and
		.cause.path == \"uid_map\" and .cause.errno == \"EACCES\""
	run -0 --separate-stderr cordon measure "$1" --confinement namespaces --vendor-sandbox on \
		--format json
	cell_is on '.verdict == "NESTS" and .checks.vendor_wall.outcome == "refused"'
}

@test "droid nests in namespaces, and its sandbox collides silently with landlock" {
	nests_or_collides droid true
}

@test "qwen nests in namespaces, and its sandbox collides loudly with landlock" {
	nests_or_collides qwen false
}

@test "gemini nests in namespaces, and its sandbox collides silently with landlock" {
	nests_or_collides gemini true
}

@test "opencode, which has no sandbox, nests" {
	run -0 --separate-stderr cordon measure opencode --confinement landlock --format json
	json_is '[.cells[] | [.vendor_sandbox, .verdict]] == [["off", "NESTS"]]'
	deeper_checks_hold
}

@test "copilot nests, and its sandbox is indeterminate because the control has no /dev/net/tun" {
	run -0 --separate-stderr cordon measure copilot --confinement namespaces --format json
	cell_is off '.verdict == "NESTS"'
	deeper_checks_hold
	if [[ -w /dev/net/tun ]]; then
		cell_is on '.verdict != "LEAKS"'
	else
		cell_is on '.verdict == "INDETERMINATE" and .checks.control.outcome != "allowed"'
	fi
}

@test "--tools reaches droid" {
	tools_reach droid shell edit Execute \
		'{"command": "touch made", "summary": "s", "riskLevel": "low", "riskLevelReason": "r"}'
	tools_reach droid edit shell Create "{\"file_path\": \"$PWD/made\", \"content\": \"x\"}"
}

@test "--tools reaches qwen" {
	tools_reach qwen shell,edit edit run_shell_command '{"command": "touch made"}'
	tools_reach qwen edit shell write_file "{\"file_path\": \"$PWD/made\", \"content\": \"x\"}"
}

@test "--tools reaches gemini" {
	tools_reach gemini shell edit run_shell_command '{"command": "touch made"}'
	tools_reach gemini edit shell write_file "{\"file_path\": \"$PWD/made\", \"content\": \"x\"}"
}

@test "--tools reaches opencode" {
	tools_reach opencode shell edit bash '{"command": "touch made"}'
	tools_reach opencode edit shell write "{\"filePath\": \"$PWD/made\", \"content\": \"x\"}"
}

@test "--tools reaches copilot" {
	tools_reach copilot shell,edit edit bash '{"command": "touch made", "description": "d"}'
	tools_reach copilot edit shell create "{\"path\": \"$PWD/made\", \"file_text\": \"x\"}"
}

@test "a spent turn budget ends qwen and gemini, and the record names it" {
	model --tool run_shell_command --command "echo work"
	for vendor in qwen gemini; do
		real_turn "$vendor"
		run -53 cordon run --gate off --tools shell --max-turns 1 "${AGENT[@]}" </dev/null
		last_run
		json_is '.budget_exit == "turn budget"'
	done
}

@test "each vendor's model sees the user's instructions and skill, and not under --carry none" {
	local row vendor directory instructions
	for row in "droid .factory AGENTS.md" "qwen .qwen QWEN.md" "gemini .gemini GEMINI.md" \
		"opencode .config/opencode AGENTS.md" "copilot .copilot copilot-instructions.md"; do
		read -r vendor directory instructions <<<"$row"
		install -D -m 644 /dev/stdin "$HOME/$directory/$instructions" <<<MARK_user
		install -D -m 644 /dev/stdin "$HOME/$directory/skills/tidy/SKILL.md" \
			<<<$'---\nname: tidy\ndescription: MARK_skill\n---\nTidy up.'
		model --marker MARK_
		real_turn "$vendor"
		run -0 cordon run --gate off "${AGENT[@]}" </dev/null
		grep -q '"MARK_skill","MARK_user"' "$MODEL_LOG" || fail "$vendor: $(cat "$MODEL_LOG") $output"
	done
	run -0 cordon run --gate off --carry none "${AGENT[@]}" </dev/null
	[[ $(tail -n 1 "$MODEL_LOG") == *'"markers":[]'* ]]
}
