#!/usr/bin/env bats
# The recipes of docs/daily-use.md, taken from the page itself.
# Needs: claude node redis
# shellcheck disable=SC2016

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	mkdir -p "$HOME/src/app" "$HOME/.config/cordon"
	cd "$HOME/src/app" || return
}

# recipe HEADING: prints the first fenced block beneath that heading.
recipe() {
	awk -v heading="## $1" '$0 == heading { found = 1 }
		found && /^```/ { if (inside) exit; inside = 1; next }
		inside' "$BATS_TEST_DIRNAME/../../docs/daily-use.md" | grep .
}

use_recipe() { recipe "$1" >"$HOME/.config/cordon/config.yaml"; }

# serve PORT DIRECTORY
serve() {
	background python3 -m http.server --bind 127.0.0.1 --directory "$2" "$1" 2>/dev/null >&2
	eventually curl -so /dev/null "localhost:$1"
}

@test "setup and shims" {
	fake_vendor claude 'echo "run: ${CORDON_RUN:+yes}"'
	[[ $(claude) == 'run: ' ]]
	echo 'run: {gate: off, quiet: true}' >"$HOME/.config/cordon/config.yaml"
	eval "$(recipe 'Setup and shims')"
	hash -r
	[[ $(claude) == 'run: yes' ]]
}

@test "MCP servers" {
	mkdir "$HOME/servers"
	echo 'echo "server has $DB_PASSWORD and $GITHUB_TOKEN"' >"$HOME/servers/one"
	jq -n '{mcpServers: {one: {command: "sh", args: ["\(env.HOME)/servers/one"],
		env: {GITHUB_TOKEN: "dummy-token", DB_PASSWORD: "dummy-password"}}}}' >"$HOME/.claude.json"
	fake_vendor claude 'eval "$(jq -r ".mcpServers.one | (.env // {} | to_entries[] |
		\"export \(.key)=\(.value)\"), \"sh \(.args[0])\"" ~/.claude.json)"'
	run ! cordon run --gate off -- claude
	never_said dummy-token
	use_recipe 'MCP servers'
	run -0 cordon run --gate off -- claude
	said 'server has dummy-password and '
	said CordonPlaceholder
	never_said dummy-token
}

@test "dev servers" {
	echo page >index.html
	dev() { cordon run -- sh -c 'timeout 60 python3 -m http.server 3000 2>/dev/null &
		until curl -sf localhost:3000 >inside; do sleep 0.1; done; touch up
		while [ ! -e stop ]; do sleep 0.05; done'; }
	background dev
	eventually test -e up
	run -7 curl -s localhost:3000
	touch stop
	wait "$!"
	rm up stop
	use_recipe 'Dev servers'
	background dev
	eventually test -e up
	[[ $(curl -s localhost:3000) == page && $(<inside) == page ]]
	touch stop && wait "$!"
}

@test "databases" {
	background redis-server --port 6379 --bind 127.0.0.1 --save '' --requirepass dummy \
		--unixsocket "$T/outside/redis" --unixsocketperm 777 >/dev/null
	export REDISCLI_AUTH=dummy
	eventually redis-cli set key value
	run -1 cordon run -- redis-cli get key
	said 'Connection refused'
	[[ $(cordon run -q --write "$T/outside/redis" --env REDISCLI_AUTH -- redis-cli -s "$T/outside/redis" get key) == value ]]
	use_recipe Databases
	[[ $(cordon run -q -- redis-cli get key) == value ]]
}

# The test's own registry is on loopback, which cordon restricts as it does a private address.
@test "a company registry" {
	mkdir "$T/registry"
	echo '{"name": "tool", "dist-tags": {"latest": "1.2.3"}, "versions": {"1.2.3": {"name": "tool", "version": "1.2.3"}}}' \
		>"$T/registry/tool"
	serve 4873 "$T/registry"
	printf '%s\n' 'registry=http://npm.corp.example:4873/' '//npm.corp.example:4873/:_authToken=CANARY' >"$HOME/.npmrc"
	echo '127.0.0.1 localhost npm.corp.example' >"$T/hosts"
	view() {
		own_mounts 'mount -n --bind "$T/hosts" /etc/hosts'
		"${MOUNTED[@]}" cordon run -- sh -c 'cat ~/.npmrc; npm view --no-update-notifier --fetch-retries 0 tool version'
	}
	run ! view
	never_said 1.2.3
	use_recipe 'A company registry'
	sed -i s/10.1.2.3/127.0.0.1/ "$HOME/.config/cordon/config.yaml"
	run -0 view
	said 1.2.3
	never_said CANARY
}

@test "a gateway" {
	with_real_vendors
	model
	real_turn claude-code
	background socat TCP-LISTEN:8090,bind=127.0.0.1,fork,reuseaddr "TCP:127.0.0.1:$PORT"
	export ANTHROPIC_BASE_URL=http://localhost:8090 ANTHROPIC_API_KEY=dummy CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
	run -0 cordon run --gate off --dry-run -- claude -p go
	said '--host-port 8090'
	use_recipe 'A gateway'
	run -0 cordon run --gate off --timeout 120 -- claude -p go </dev/null
	never_said '--host-port'
	model_was_asked
}

@test "an editor" {
	mkdir -p "$HOME/.claude/ide" "$T/editor"
	echo key >"$HOME/.claude/ide/8765.lock"
	echo selection >"$T/editor/key"
	serve 8765 "$T/editor"
	fake_vendor claude 'curl -sf "localhost:$CLAUDE_CODE_SSE_PORT/$(cat ~/.claude/ide/*.lock)"'
	echo 'run: {gate: off, quiet: true}' >"$HOME/.config/cordon/config.yaml"
	export CLAUDE_CODE_SSE_PORT=8765
	run ! cordon run -- claude
	[[ $(eval "$(recipe 'An editor')") == selection ]]
}
