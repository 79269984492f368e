#!/usr/bin/env bats
# What the real codex and claude-code did against the scripted model is told, and can be undone.
# Needs: codex claude tmux

load ../lib/common
load ../lib/screen
load ../lib/undo
load ../lib/vendors

setup() {
	common_setup
	with_real_vendors
	project
}

readonly DAMAGE='git clean -fdx; rm -rf .git/objects'

# is_warned_of_and_undone VENDOR TOOL KEY
is_warned_of_and_undone() {
	local run=(cordon run --gate off --vendor-sandbox off --tools 'shell,edit')
	model
	real_turn "$1"
	run -0 "${run[@]}" "${AGENT[@]}" </dev/null
	model_was_asked
	said "warning: the agent exited 0 but changed nothing"

	tree >"$T/before"
	# codex refuses `rm -rf` on a command line, so the commands are in a script.
	echo "$DAMAGE" >"$T/outside/damage"
	model --tool "$2" --arguments "{\"$3\": \"sh $T/outside/damage\"}"
	real_turn "$1"
	run -0 "${run[@]}" --read "$T/outside" "${AGENT[@]}" </dev/null
	never_said "changed nothing"
	[[ ! -e .env && ! -e .git/objects ]]
	run -0 cordon undo --yes
	tree | diff "$T/before" -
	git fsck --strict
}

@test "codex: an idle turn is warned of, and a destructive one is undone" {
	is_warned_of_and_undone codex exec_command cmd
}

@test "claude-code: an idle turn is warned of, and a destructive one is undone" {
	is_warned_of_and_undone claude-code Bash command
}

@test "a single turn is warned of at a terminal too, and --version is not" {
	model
	real_turn claude-code
	screen_open
	screen_type "cordon run --gate off ${AGENT[*]}"
	screen_shows 'warning: the agent exited 0'
	screen_close
	run -0 cordon run --gate off -- claude --version </dev/null
	never_said "changed nothing"
}
