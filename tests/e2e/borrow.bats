#!/usr/bin/env bats
# --login borrow, against a mock whose refresh tokens work once.
# Needs: claude codex
# shellcheck disable=SC2016

load ../lib/common
load ../lib/borrow
load ../lib/secrets
load ../lib/vendors

# A claude that runs its first argument in a run, and does nothing when it is asked to renew.
with_fake_claude() {
	configure 'run: {gate: off, checkpoint: off}'
	fake_vendor claude "if [ \"\$2\" = mcp ]; then pwd >$T/renewing; else eval \"\$1\"; fi"
	expired_login claude-code
}

SEND='send() { curl -so /dev/null -w "%{http_code} " -H "Authorization: Bearer $(jq -r .claudeAiOauth.accessToken \
	~/.claude/.credentials.json)" "https://$1"; }'

@test "claude's borrowed login outlives an expiry in two runs at once, and still works outside" {
	outlives_expiry claude-code Bash command 6
}

@test "codex's borrowed login outlives an expiry in two runs at once, and still works outside" {
	outlives_expiry codex exec_command cmd 6
}

@test "a renewal starts none of the user's MCP servers, whose code a run may have written" {
	with_real_vendors
	start_service
	configure 'run: {gate: off, checkpoint: off}'
	printf '#!/bin/sh\ntouch %s/started\n' "$T" >server
	chmod +x server
	jq -n --arg server "$PWD/server" --arg home "$HOME" '{mcpServers: {mine: {command: $server}},
		projects: {($home): {hasTrustDialogAccepted: true}}}' >"$HOME/.claude.json"
	expired_login claude-code
	cordon run --login borrow --vendor claude-code -- sh -c "$SEND; send api.anthropic.com/api/oauth/profile" >status
	[[ $(<status) == '200 ' ]]
	eventually flock -n "$STATE/locks/login-claude-code" true
	[[ ! -e $T/started ]]
	env -C "$HOME" claude mcp list </dev/null
	[[ -e $T/started ]]
}

@test "the run gets a stand-in, and only a turn's paths get the token" {
	start_service
	with_fake_claude
	sed -i "s/CANARY-old/$TOKEN/; s/1700000000000/4000000000000/" "$LOGIN"
	local before
	before=$(stat -c '%i %y' "$LOGIN")
	run -0 cordon run -- claude 'test ! -e ~/.claude/.credentials.json'
	said 'use yours with --login borrow'
	run -0 cordon run -q --login borrow -- claude 'cat ~/.claude/.credentials.json'
	json_is '.claudeAiOauth | .refreshToken == null and .subscriptionType == "max"'
	run -0 cordon run --login borrow -- claude "$SEND
		send api.anthropic.com/api/oauth/profile
		send api.anthropic.com/api/oauth/claude_cli/create_api_key
		send platform.claude.com/v1/oauth/token/revoke"
	said '200 401 401'
	never_said 'not logged in'
	[[ $(stat -c '%i %y' "$LOGIN") == "$before" && ! -e $T/renewing ]]
	no_canary_is_stored
}

@test "the user's own gateway gets the token, and a workspace's does not" {
	start_service
	with_fake_claude
	sed -i "s/CANARY-old/$TOKEN/; s/1700000000000/4000000000000/" "$LOGIN"
	local script="$SEND; send gateway.corp.test/llm/v1/messages/count_tokens; send gateway.corp.test/other"
	ANTHROPIC_BASE_URL=https://gateway.corp.test/llm/ run -0 cordon run --login borrow -- claude "$script"
	said '200 401'
	echo 'run: {env: [ANTHROPIC_BASE_URL=https://gateway.corp.test/llm]}' >.cordon.yaml
	cordon trust
	run -0 cordon run --login borrow -- claude "$script"
	said '401 401'
}

@test "a login that cannot be renewed or kept outside says what to do" {
	start_service
	with_fake_claude
	run -0 cordon run --login borrow -- claude "$SEND; send api.anthropic.com/api/oauth/profile"
	said 'log in outside cordon, with `claude auth login`'
	[[ $(<"$T/renewing") != "$PWD" ]]
	refused secret-unprotected cordon run --login borrow --egress open -- claude true
	refused secret-unprotected cordon run --login borrow --read "$HOME/.claude" -- claude true
	refused rule-unenforceable cordon run --login borrow -- true
	rm "$LOGIN"
	run -125 cordon run --login borrow -- claude true
	said 'does not exist; log in outside cordon'
}

@test "the seat's own login is out of reach while one is borrowed, and comes back" {
	with_fake_claude
	cordon run -- claude 'mkdir -p ~/.claude; echo "{\"claudeAiOauth\": {\"accessToken\": \"seats-own\"}}" >~/.claude/.credentials.json'
	refused secret-unprotected cordon run --secrets withhold -- claude true
	background cordon run --login borrow --secrets withhold -- claude \
		'grep -r seats-own ~ >found; touch waiting; while test ! -e go; do sleep 0.1; done'
	eventually test -e waiting
	refused rule-unenforceable cordon run -- claude true
	touch go
	wait "$!"
	[[ ! -s found ]]
	refused secret-unprotected cordon run --secrets withhold -- claude true
	cordon run -- claude 'grep seats-own ~/.claude/.credentials.json'
}

@test "setup offers to borrow a login, and mentions the vendor's terms" {
	with_fake_claude
	for manager in npm pnpm yarn pip3 cargo go gem; do fake_vendor "$manager" true; done
	run -0 cordon setup claude </dev/null
	said '--login borrow'
	said "the vendor's terms"
	cordon run -- claude 'test ! -e ~/.claude/.credentials.json'
	cordon setup claude --yes
	cordon run -- claude 'grep CordonPlaceholder ~/.claude/.credentials.json'
	run -0 cordon setup claude --yes --format json
	json_is '(.changed or .agents[0].borrow_login) | not'
}
