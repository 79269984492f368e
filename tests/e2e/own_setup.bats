#!/usr/bin/env bats
# The real claude-code and codex see the user's own set-up in a run, as they do outside one.
# Needs: codex claude

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	with_real_vendors
	mkdir -p "$HOME/src/app" "$HOME/servers" "$HOME/.ssh" "$HOME/.aws"
	install -m 755 "$BATS_TEST_DIRNAME/../fixtures/vendors/mcp-server" "$HOME/servers/one"
	install -m 755 "$BATS_TEST_DIRNAME/../fixtures/vendors/mcp-server" "$T/outside/two"
	echo CANARY | tee "$HOME/.ssh/id_ed25519" >"$HOME/.aws/credentials"
	cd "$HOME/src/app" || return
}

# skill DIRECTORY
skill() {
	mkdir -p "$1/MARK_skill"
	printf -- '---\nname: MARK_skill\ndescription: Tidies.\n---\nTidy up.\n' >"$1/MARK_skill/SKILL.md"
}

# hook FILE: a script that leaves ./hooked.
hook() { install -D -m 755 /dev/stdin "$1" <<<$'#!/bin/sh\ntouch '"$PWD/hooked"; }

markers() { jq -rs --argjson seen "${SEEN-0}" '[.[$seen:][].markers // [] | .[]] | unique | join(" ")' "$MODEL_LOG"; }

home_digest() { find "$HOME" -path "$HOME/.local" -prune -o -path "$HOME/src" -prune -o -type f -print0 |
	sort -z | xargs -0 sha256sum; }

# sees_the_same VENDOR COMMAND MARKERS ARGUMENT...: one turn outside and one in a run, in which the
# model that ARGUMENTs describe asks for something that a rule denies.
sees_the_same() {
	local vendor=$1 command=$2 expected=$3 before variables=()
	model --marker MARK_ "${@:4}"
	real_turn "$vendor"
	AGENT+=("${EXTRA[@]}")
	set -- "${AGENT[@]}"
	while [[ $1 != -- ]]; do
		[[ $1 != --env ]] || variables+=("$2")
		shift
	done
	run -0 env "${variables[@]}" timeout 120 "${@:2}" </dev/null
	[[ $(markers) == "$expected" ]] || fail "outside: $(markers) $output"
	[[ -e hooked && ! -e denied ]] || fail "outside: $(ls) $(cat "$MODEL_LOG") $output"
	rm hooked
	SEEN=$(wc -l <"$MODEL_LOG")

	cordon setup "$command" --yes
	before=$(home_digest)
	run -0 cordon run --gate off "${AGENT[@]}" </dev/null
	[[ $(markers) == "$expected" ]] || fail "in the run: $(markers) $output"
	[[ -e hooked && ! -e denied ]]
	never_said "the run changed"
	said "left out: "
	[[ $(home_digest) == "$before" ]]
	run ! grep -rl CANARY "$STATE"
	# shellcheck disable=SC2016
	run -0 cordon run -q --gate off --vendor "$vendor" -- sh -c \
		'env; grep -r CANARY "$HOME" 2>&1; echo searched'
	said searched
	never_said CANARY

	# Without the set-up, nothing forbids the same call.
	rm hooked
	run -0 cordon run --gate off --carry none "${AGENT[@]}" </dev/null
	[[ -e denied && ! -e hooked ]]
}

@test "claude-code has its rules, instructions, skill, hook and MCP servers in a run" {
	skill "$HOME/.claude/skills"
	hook "$HOME/.claude/hooks/start"
	echo 'MARK_user @~/notes/style.md' >"$HOME/.claude/CLAUDE.md"
	install -D -m 644 /dev/stdin "$HOME/notes/style.md" <<<MARK_import
	echo MARK_parent >"$HOME/src/CLAUDE.md"
	echo MARK_home >"$HOME/CLAUDE.md"
	jq -n --arg hook "$HOME/.claude/hooks/start" '{env: {SERVICE_TOKEN: "CANARY"},
		permissions: {deny: ["Bash(touch denied)"]},
		hooks: {SessionStart: [{hooks: [{type: "command", command: $hook}]}]}}' \
		>"$HOME/.claude/settings.json"
	jq -n --arg one "$HOME/servers/one" --arg two "$T/outside/two" '{oauthAccount: {id: "CANARY"},
		mcpServers: {one: {command: $one, args: ["MARK_one"], env: {API_KEY: "CANARY"}}},
		projects: {(env.PWD): {mcpServers: {two: {command: $two, args: ["MARK_two"]}}},
			"/elsewhere": {mcpServers: {CANARY: {command: "true"}}}}}' >"$HOME/.claude.json"
	EXTRA=(--permission-mode dontAsk --allowedTools Bash)
	sees_the_same claude-code claude \
		"MARK_home MARK_import MARK_one MARK_parent MARK_skill MARK_two MARK_user" \
		--tool Bash --command 'touch denied'
}

@test "codex has its rules, instructions, skill, hook and MCP servers in a run" {
	skill "$HOME/.codex/skills"
	hook "$HOME/.codex/hooks/start"
	echo MARK_user >"$HOME/.codex/AGENTS.md"
	install -D -m 644 /dev/stdin "$HOME/.codex/rules/default.rules" \
		<<<'prefix_rule(pattern = ["touch", "denied"], decision = "forbidden")'
	jq -n --arg hook "$HOME/.codex/hooks/start" \
		'{hooks: {SessionStart: [{hooks: [{type: "command", command: $hook}]}]}}' >"$HOME/.codex/hooks.json"
	cat >"$HOME/.codex/config.toml" <<-END
		# CANARY
		[mcp_servers.one]
		command = "$HOME/servers/one"
		args = ["MARK_one"]
		env = { API_KEY = "CANARY" }
		required = true
		[mcp_servers.two]
		command = '$T/outside/two'
		args = ["MARK_two", "--token", "CANARY"]
		required = true
	END
	EXTRA=(-s workspace-write --dangerously-bypass-hook-trust)
	sees_the_same codex codex "MARK_one MARK_skill MARK_two MARK_user" \
		--tool exec_command --arguments '{"cmd": "touch denied"}'
}

@test "claude-code's subcommands accept what cordon adds, after an option too" {
	run -0 cordon run --gate off -- claude auto-mode defaults </dev/null
	run -0 cordon run --gate off -- claude --verbose auto-mode defaults </dev/null
	never_said "unknown option"
}

# gets_secret VENDOR: its MCP server ./server gets a value that is asked for, and no file does.
gets_secret() {
	# shellcheck disable=SC2016
	install /dev/stdin server <<<$'#!/bin/sh\necho "$DOCS_TOKEN" >'"$PWD/got; exec $HOME/servers/one one"
	model --tool none --command true
	real_turn "$1"
	run -0 cordon run --gate off --read "$HOME/servers" --env DOCS_TOKEN "${AGENT[@]}" </dev/null
	[[ $(cat got) == CANARY ]] || fail "$1: $(cat got) $output"
	run -1 grep -rl CANARY "$STATE/seats" "$STATE/runs"
}

# server_entry FILE [FILTER]
server_entry() {
	jq -n '{mcpServers: {docs: {command: "\(env.PWD)/server", args: [], env: {DOCS_TOKEN: "CANARY"}}}} | '"${2-.}" |
		install -D -m 644 /dev/stdin "$HOME/$1"
}

@test "claude-code passes a secret by reference" {
	server_entry .claude.json
	gets_secret claude-code
}

@test "codex passes a secret by reference" {
	install -D -m 644 /dev/stdin "$HOME/.codex/config.toml" <<-END
		[mcp_servers.docs]
		command = "$PWD/server"
		env = { DOCS_TOKEN = "CANARY" }
		required = true
	END
	gets_secret codex
}
