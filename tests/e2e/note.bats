#!/usr/bin/env bats
# The note that tells an agent where it is, and `cordon show` inside a run.
# Needs: codex claude
# shellcheck disable=SC2016

load ../lib/common
load ../lib/vendors
load ../lib/note

fake_run() { run -0 --separate-stderr cordon run --gate off "$@"; }

@test "the note reaches claude-code's model, beside the user's own instructions" {
	echo zqxjfile >prompt.md
	note_reaches claude-code zqxjfile --append-system-prompt-file prompt.md
}

@test "the note reaches codex's model, beside the user's own instructions" {
	mkdir "$HOME/.codex"
	printf '%s\n' 'developer_instructions = "Say \"x\".\nzqxjconfig"' >"$HOME/.codex/config.toml"
	note_reaches codex zqxjconfig
	run ! grep -r zqxjconfig "$STATE/runs"
}

@test "the note reaches the built-in agent's model" {
	model --marker zqxj
	run -0 cordon run --gate off --host-port "$PORT" --allow-net zqxjnote.invalid -- \
		agent-loop --url "$URL/v1" --model m --system zqxjown go
	markers_are '. == ["zqxjnote", "zqxjown"]'
}

@test "the note says what the run can write and reach, and what the user can run" {
	fake_vendor claude
	mkdir $'../outside/a\n- b'
	fake_run --allow-net docs.example.org --write $'../outside/a\n- b' -- claude
	local id
	id=$(cordon runs --format json | jq -r '.runs[0].id')
	for part in "can write: $T/outside/a\\x0a- b, $T/work." "can reach: docs.example.org, " \
		"only look missing" "cordon allow $id HOST"; do
		said "$part"
	done
	((${#output} < 1500))
	[[ -z $(ls -A) ]]
	run -0 cordon show last --format json
	json_is '.plan | (.command | index("<cordon:note>")) and (.agent_note | test("can write"))'
	fake_run --read . --egress open -- claude
	said "can write: none of the user's files"
	never_said "cordon allow"
}

@test "agent_note: off, and a subcommand, get no note" {
	fake_vendor claude
	fake_run -- claude mcp list
	never_said "inside cordon"
	mkdir -p "$HOME/.config/cordon"
	echo 'run: {agent_note: off}' >"$HOME/.config/cordon/config.yaml"
	fake_run -- claude --append-system-prompt mine
	said "ran: --append-system-prompt mine"
	never_said "inside cordon"
	fake_run --agent-note on -- claude --append-system-prompt mine
	said $'--append-system-prompt mine\n\nYou are running inside cordon'
}

@test "a note that would displace the user's instructions is left out, and cordon says so" {
	fake_vendor claude
	echo secret >"$T/outside/file"
	ln -s "$T/outside/file" link
	fake_run -- claude --append-system-prompt-file link
	said "claude-code is not told about the sandbox"
	said "ran: --append-system-prompt-file link"
	never_said secret
	fake_vendor opencode 'echo "config: $OPENCODE_CONFIG"'
	fake_run --env OPENCODE_CONFIG=mine -- opencode
	said "opencode is not told about the sandbox"
	said "config: mine"
}

@test "a note's files are the run's own, under each confinement" {
	fake_vendor opencode 'cat "$(jq -r ".instructions[0]" "$OPENCODE_CONFIG")"; echo "=$CORDON_RUN"'
	for confinement in namespaces bubblewrap landlock none; do
		fake_run --confinement $confinement -- opencode
		said "cordon allow ${output##*=} HOST"
	done
	run ! grep -r "inside cordon" "$STATE/seats" .
}

@test "cordon show prints the run's own plan inside it, and no other run's" {
	local script='for word in "" last "$CORDON_RUN"; do cordon show $word --format json; done'
	for confinement in namespaces bubblewrap landlock none; do
		run -0 cordon run -q --confinement $confinement --allow-net a.example -- sh -c "$script"
		json_is -s --argjson run "$(cordon show last --format json)" 'length == 3 and all(
			.id == $run.id and (.plan | del(.prefix)) == ($run.plan | del(.prefix)))'
	done
	local other
	other=$(jq -rs '.[0].id' <<<"$output")
	run -2 cordon run -q -- cordon show "$other"
	run -0 cordon run -q --env TOKEN=secret-value -- sh -c 'cordon show; : secret-value'
	said "directory    $T/work"
	never_said secret-value
	run -2 cordon show
}

@test "cordon show works inside on a host without user namespaces" {
	! is_root || skip "needs an ordinary user"
	run -0 "$CORDON_TEST_TOOLS/without" userns cordon run -q -- sh -c 'TMPDIR=/ cordon show'
	said "directory    $T/work"
}
