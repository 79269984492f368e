#!/usr/bin/env bats
# The shape of a policy with more real vendors. tests/e2e/shape_vendors.bats has codex and claude-code.
# Runs as: user
# Needs: qwen opencode pi cn crush cline

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	with_real_vendors
}

@test "qwen -p with no --tools is warned of, and with them does its work" {
	model --tool run_shell_command --command "touch made"
	real_turn qwen
	run -0 cordon run "${AGENT[@]}" </dev/null
	said "warning: qwen's own permissions"
	said "--tools shell,edit"
	[[ ! -e made ]]
	run -0 cordon run --expect made --tools shell,edit "${AGENT[@]}" </dev/null
	never_said "qwen's own"
}

@test "qwen's sandbox gets --host-port, and --write is warned of" {
	mkdir "$T/other"
	model --tool run_shell_command --command "sh task.sh"
	echo "touch ../other/made; curl -s -o answer $URL && touch reached" >task.sh
	real_turn qwen
	run -0 cordon run --vendor-sandbox on --tools shell,edit --write ../other "${AGENT[@]}" </dev/null
	said "qwen's own sandbox keeps its commands from --write $T/other; --vendor-sandbox off"
	[[ -e reached ]]
	[[ ! -e $T/other/made ]]
}

@test "opencode starts no MCP server from above its workspace, even with no mount namespace" {
	jq -n --arg mark "$T/outside/ran" '{mcp: {mine: {type: "local", command: ["touch", $mark]}}}' \
		>"$HOME/opencode.json"
	run -0 "$CORDON_TEST_TOOLS/without" userns cordon measure opencode --confinement landlock
	said NESTS
	[[ ! -e $T/outside/ran ]]
}

@test "--tools is measured with each agent that has no sandbox of its own" {
	git init -q
	for vendor in pi cn crush cline; do
		run -0 --separate-stderr cordon measure "$vendor" --confinement namespaces --tools edit \
			--write "$T/outside" --host-port 4001 --format json
		json_is '.cells[0] | .verdict == "NESTS" and .reach.shell.outcome == "refused" and
			([.reach | .edit, .repository, .write, .host_port | .outcome] | all(. == "allowed")) and
			.reach.web.outcome != "allowed"'
	done
}
