#!/usr/bin/env bats
# cordon's note reaches the model of each further agent, beside the user's own instructions.
# Needs: droid qwen gemini opencode copilot pi
# Runs as: user

load ../lib/common
load ../lib/vendors
load ../lib/note

instruct() {
	mkdir -p "$(dirname "$HOME/$1")"
	echo zqxjown >"$HOME/$1"
}

@test "droid" { note_reaches droid zqxjown --append-system-prompt zqxjown; }

@test "qwen" { note_reaches qwen zqxjown --append-system-prompt zqxjown; }

@test "gemini" {
	instruct .gemini/GEMINI.md
	note_reaches gemini zqxjown
}

@test "opencode" {
	mkdir -p "$HOME/.config/opencode"
	echo zqxjown >own.md
	echo '{"instructions": ["own.md"]}' >"$HOME/.config/opencode/opencode.json"
	note_reaches opencode zqxjown
}

@test "copilot" {
	instruct .copilot/copilot-instructions.md
	note_reaches copilot zqxjown
}

@test "pi" {
	mkdir .pi
	echo zqxjown >.pi/APPEND_SYSTEM.md
	note_reaches pi zqxjown
}
