#!/usr/bin/env bats
# --login borrow, with a login that the vendor's client cannot renew.
# Needs: codex
# shellcheck disable=SC2016

load ../lib/common
load ../lib/borrow
load ../lib/secrets
load ../lib/vendors

@test "a client that stays up without renewing holds up neither the request nor the run" {
	with_real_vendors
	start_service
	configure 'run: {gate: off, checkpoint: off}'
	expired_login codex
	sed -i s/CANARY-refresh-first/CANARY-refresh-spent/ "$LOGIN"
	printf '#!/bin/sh\ntouch %s/started\n' "$T" >server
	chmod +x server
	printf '[mcp_servers.mine]\ncommand = "%s"\n' "$PWD/server" >"$HOME/.codex/config.toml"
	run -0 cordon run --login borrow --vendor codex -- sh -c 'curl -so /dev/null -w "%{http_code}\n" \
		-H "Authorization: Bearer $(jq -r .tokens.access_token ~/.codex/auth.json)" \
		https://chatgpt.com/backend-api/codex/models'
	said 401
	said 'log in outside cordon, with `codex login`'
	# The client is still waiting, so the run did not wait for it.
	run -1 flock -n "$STATE/locks/login-codex" true
	[[ ! -e $T/started ]]
}
