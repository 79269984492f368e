#!/usr/bin/env bats
# cordon's note reaches the model of each further agent, beside the user's own instructions.
# Needs: droid qwen gemini opencode copilot pi codex-0.104.0 codex-0.140.0 claude-2.0.77 claude-2.1.150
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

# older_hears VENDOR COMMAND VERSION ARGUMENT...: note_reaches, with that version on PATH.
older_hears() {
	mkdir -p "$T/$3"
	ln -s "$CORDON_TEST_VENDORS/$2-$3" "$T/$3/$2"
	local PATH=$PATH CORDON_TEST_VENDORS=$T/$3
	note_reaches "$1" zqxjown "${@:4}"
	cordon run -q --gate off -- "$2" --version | grep -F "$3"
}

@test "older versions of claude-code" {
	for version in 2.0.77 2.1.150; do
		older_hears claude-code claude $version --append-system-prompt zqxjown
	done
}

@test "older versions of codex" {
	mkdir "$HOME/.codex"
	echo 'developer_instructions = "zqxjown"' >"$HOME/.codex/config.toml"
	for version in 0.104.0 0.140.0; do
		older_hears codex codex $version
	done
}
