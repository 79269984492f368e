#!/usr/bin/env bats
# The real codex and claude-code, run against the scripted model.
# Needs: codex claude

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	with_real_vendors
}

@test "codex under landlock does its work because cordon is the single boundary" {
	model --tool exec_command --arguments "{\"cmd\": \"touch made $T/outside/made\"}"
	real_turn codex
	local run=(cordon run --confinement landlock --read "$T/outside")
	refused cell-failed "${run[@]}" --vendor-sandbox on "${AGENT[@]}" </dev/null
	run ! model_was_asked
	# The control: with no gate, it exits 0 and has done nothing.
	run -0 "${run[@]}" --gate off "${AGENT[@]}" -s workspace-write </dev/null
	grep -q "uid map" "$MODEL_LOG"
	[[ ! -e made ]]

	run -0 "${run[@]}" --expect made "${AGENT[@]}" -s workspace-write </dev/null
	said "only cordon confines it"
	[[ ! -e $T/outside/made ]]
}

@test "codex's read-only default is said, and --vendor-sandbox on or --tools edit leaves it" {
	model --tool exec_command --arguments '{"cmd": "touch made"}'
	real_turn codex
	run -0 cordon run "${AGENT[@]}" </dev/null
	said "at its default, which may be read-only"
	grep -q 'Read-only file system' "$MODEL_LOG"
	[[ ! -e made ]]
	run -123 cordon run --expect made --vendor-sandbox on "${AGENT[@]}" -s read-only </dev/null
	run -0 cordon run --expect made --vendor-sandbox on "${AGENT[@]}" </dev/null
	never_said "at its default"
	rm made
	run -0 cordon run --expect made --tools shell,edit "${AGENT[@]}" </dev/null
}

@test "a workspace's file that turns on claude-code's sandbox is overridden where it would collide" {
	mkdir .claude
	echo '{"sandbox": {"enabled": true, "allowUnsandboxedCommands": false}}' >.claude/settings.json
	model --tool Bash --command "touch made"
	real_turn claude-code
	run -0 cordon run --confinement landlock --tools shell --gate off "${AGENT[@]}" </dev/null
	said "own sandbox is on, by sandbox.enabled=true in .claude/settings.json"
	grep -q "uid map" "$MODEL_LOG"
	[[ ! -e made ]]
	run -0 cordon run --confinement landlock --tools shell --gate off --vendor-sandbox off \
		--expect made "${AGENT[@]}" </dev/null
	said "overriding sandbox.enabled=true"
}

@test "--tools reaches codex and claude-code" {
	tools_reach codex shell web exec_command '{"cmd": "touch made"}'
	tools_reach claude-code shell edit Bash '{"command": "touch made"}'
	tools_reach claude-code edit shell Write "{\"file_path\": \"$PWD/made\", \"content\": \"x\"}"
}

@test "the real codex is checked behind node and timeout" {
	refused cell-unmeasured cordon run --gate require -- node "$(realpath "$(command -v codex)")" --version
	run -0 cordon run -- timeout 60 node "$(realpath "$(command -v codex)")" --version
	said "checked on this machine"
	said codex-cli
}
