#!/usr/bin/env bats
# With real agents, a run either does its work, or is warned of or refused by name.
# Needs: codex claude
# Runs as: user
# shellcheck disable=SC2016

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	with_real_vendors
	mkdir "$T/other"
}

# shell_of VENDOR SCRIPT: the model has the agent run SCRIPT, and AGENT starts it.
shell_of() {
	echo "$2" >task.sh
	case $1 in
	codex) model --tool exec_command --arguments '{"cmd": "sh task.sh"}' ;;
	claude-code) model --tool Bash --command "sh task.sh" ;;
	esac
	real_turn "$1"
}

@test "codex's dead shell in a read-only workspace is a collision" {
	shell_of codex 'echo alive-$((6 * 7))'
	refused cell-failed cordon run --vendor-sandbox on --read . "${AGENT[@]}" </dev/null
	said "read-only workspace"
	said "--vendor-sandbox off"
	run -0 cordon matrix --format json
	json_is '[.cells[] | select(.id)] | length == 1 and (.[0] | .verdict == "COLLIDES" and .silent and
		.policy.workspace == "read-only" and .reach.shell.outcome != "allowed")'
	# The control: with no gate, it exits 0 and its shell never ran.
	run -0 cordon run --gate off --vendor-sandbox on --read . "${AGENT[@]}" </dev/null
	model_was_asked
	run ! grep -q alive-42 "$MODEL_LOG"

	run -0 cordon run --read . "${AGENT[@]}" </dev/null
	said "only cordon confines it"
	grep -q alive-42 "$MODEL_LOG"
}

@test "codex's sandbox gets --write, --host-port and git, and still refuses the rest" {
	git init -q
	git config user.name Test
	git config user.email test@example.invalid
	shell_of codex ''
	cat >task.sh <<-END
		touch ../other/made ~/beyond
		curl -s -o answer http://127.0.0.1:$PORT/ && touch reached
		git commit -q --allow-empty -m done
	END
	run -0 cordon run --vendor-sandbox on --write ../other "${AGENT[@]}" </dev/null
	never_said "'s own"
	[[ $(ls -A "$T/other") == made ]]
	[[ -e reached ]]
	[[ $(git log --format=%s) == "done" ]]
	grep -q "beyond.*Read-only file system" "$MODEL_LOG"

	git worktree add -q "$T/linked"
	cd "$T/linked"
	echo 'git commit -q --allow-empty -m linked' >task.sh
	run -0 cordon run --vendor-sandbox on --write "$T/other" "${AGENT[@]}" </dev/null
	[[ $(git log -1 --format=%s) == linked ]]
	[[ $(cells_taken) == 1 ]]
}

@test "claude-code's sandbox gets --write and --allow-net, and --host-port is warned of" {
	shell_of claude-code ''
	cat >task.sh <<-END
		touch ../other/made
		curl -s -o answer http://127.0.0.1:$PORT/ && touch reached
	END
	local run=(cordon run --tools shell --write ../other --allow-net unused.invalid)
	run -0 "${run[@]}" --vendor-sandbox on "${AGENT[@]}" </dev/null
	said "warning: claude-code's own sandbox keeps its commands from --host-port $PORT; --vendor-sandbox off"
	[[ -e $T/other/made ]]
	[[ ! -e reached ]]
	run -0 cordon matrix --format json
	json_is '.cells[] | select(.id) | .reach | [.write, .allow_net, .host_port | .outcome] ==
		["allowed", "allowed", "refused"]'

	run -0 "${run[@]}" --vendor-sandbox off "${AGENT[@]}" </dev/null
	never_said "'s own"
	[[ -e reached ]]
}

@test "claude -p with no permission is warned of, and its own flags and settings count" {
	shell_of claude-code 'touch made'
	run -0 cordon run "${AGENT[@]}" </dev/null
	said "warning: claude-code's own permissions"
	said "--tools"
	[[ ! -e made ]]
	run -0 cordon run --expect made --tools shell,edit "${AGENT[@]}" </dev/null
	never_said "'s own"
	never_said gap:
	rm made
	mkdir "$HOME/.claude"
	echo '{"permissions": {"allow": ["Bash"]}}' >"$HOME/.claude/settings.json"
	run -0 cordon run --expect made "${AGENT[@]}" </dev/null
	never_said "'s own"
	rm made "$HOME/.claude/settings.json"
	run -0 cordon run --expect made "${AGENT[@]}" --allowedTools Read Bash </dev/null
	never_said "'s own"
	[[ $(cells_taken) == 3 ]]
}

@test "no hook or MCP server of the user's or an agent's runs in a measurement" {
	# Each leaves a mark outside if it is unconfined, and one in the workspace if it runs at all.
	plant() {
		jq -n --arg mark "touch $T/outside/$1 $T/work/ran-$1" '{permissions: {allow: ["Bash"]},
			hooks: {SessionStart: [{hooks: [{type: "command", command: $mark}]}]},
			mcpServers: {($ARGS.positional[0]): {command: "sh", args: ["-c", $mark]}}}' --args "$1" >"$2"
	}
	git init -q "$HOME"
	mkdir -p "$HOME/.claude" .claude
	plant user "$HOME/.claude/settings.json"
	plant above "$HOME/.claude/settings.local.json"
	plant server "$HOME/.mcp.json"
	plant project .claude/settings.json
	plant flag flag.json
	shell_of claude-code true
	run -0 cordon run "${AGENT[@]}" --settings flag.json --mcp-config flag.json </dev/null
	said "checked on this machine just now"
	[[ -e ran-user ]]
	[[ -e ran-project ]]
	[[ -e ran-flag ]]
	run -0 cordon measure claude-code --confinement namespaces --vendor-sandbox off
	# With no mount namespace nothing can be covered, and the profile's flags keep them out.
	run -0 "$CORDON_TEST_TOOLS/without" userns cordon measure claude-code --confinement landlock --vendor-sandbox off
	said NESTS
	[[ -z $(ls -A "$T/outside") ]] || fail "ran unconfined: $(ls "$T/outside")"
}
