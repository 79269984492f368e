# shellcheck shell=bash
# shellcheck disable=SC2016
# For tests of --login borrow: expired logins, and turns of the real clients against the mock.

# expired_login VENDOR: sets LOGIN to the file, and TURN to the command of one turn.
# shellcheck disable=SC2034
expired_login() {
	local claims
	case $1 in
	claude-code)
		LOGIN=$HOME/.claude/.credentials.json
		TURN=(claude -p go --permission-mode dontAsk --allowedTools Bash)
		install -D -m 600 /dev/stdin "$LOGIN" <<<'{"claudeAiOauth": {"accessToken": "CANARY-old",
			"refreshToken": "CANARY-refresh-first", "expiresAt": 1700000000000,
			"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}}'
		;;
	codex)
		LOGIN=$HOME/.codex/auth.json
		TURN=(codex exec --skip-git-repo-check -m mock --disable plugins --disable enable_request_compression
			-s danger-full-access go)
		claims=$(basenc -w0 --base64url <<<'{"exp": 1700000000, "email": "me@example.test",
			"https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account"}}')
		jq -n --arg token "eyJhbGciOiJub25lIn0.${claims//=/}.CANARY-old" '{auth_mode: "chatgpt",
			last_refresh: "2023-11-01T00:00:00Z", tokens: {id_token: $token, access_token: $token,
			refresh_token: "CANARY-refresh-first", account_id: "account"}}' |
			install -D -m 600 /dev/stdin "$LOGIN"
		;;
	gemini)
		LOGIN=$HOME/.gemini/oauth_creds.json
		TURN=(gemini --skip-trust --yolo -m gemini-2.5-flash -p go)
		install -D -m 600 /dev/stdin "$LOGIN" <<<'{"access_token": "CANARY-old", "token_type": "Bearer",
			"refresh_token": "CANARY-refresh-first", "expiry_date": 1700000000000}'
		jq -n '{privacy: {usageStatisticsEnabled: false}, security: {auth: {selectedType: "oauth-personal"}}}' \
			>"$HOME/.gemini/settings.json"
		;;
	esac
}

# outlives_expiry VENDOR TOOL MEMBER SECONDS: two runs start on an expired login. The token that
# they renew lasts SECONDS, and expires while both wait in a tool call, and each then finishes its turn.
outlives_expiry() {
	local runs=() i expiry
	with_real_vendors
	start_service
	expired_login "$1"
	mkdir one two
	model --tool "$2" --text FINISHED --arguments "$(jq -cn --arg member "$3" '{($member):
		"env >seen; touch waiting; while test ! -e go; do sleep 0.1; done"} +
		if $member == "cmd" then {yield_time_ms: 30000} else {} end')"
	echo "$PORT" >"$S/model"
	echo "$4" >"$S/lifetime"
	for i in one two; do
		background env -C "$i" sh -c '"$@" >out 2>&1 </dev/null' - \
			cordon run --gate off --login borrow --timeout 150s -- "${TURN[@]}"
		runs+=("$!")
	done
	for i in one two; do
		until [[ -e $i/waiting ]] || ! kill -0 "${runs[0]}" || ! kill -0 "${runs[1]}"; do sleep 0.1; done
		[[ -e $i/waiting ]] ||
			fail "$(cat ./*/out && service_log)"
	done
	echo 3600 >"$S/lifetime"
	expiry=$(($(date +%s) + $4 + 1))
	sleep $(($4 + 1))
	echo "$expiry" >"$S/now"
	touch one/go two/go
	for i in "${runs[@]}"; do wait "$i" || fail "$(cat ./*/out && service_log)"; done
	grep -q FINISHED one/out
	grep -q FINISHED two/out
	service_saw 'map(select(.token | startswith("CANARY-refresh"))) | length >= 2'
	no_canary_is_stored
	run -0 env -C one "${TURN[@]}" </dev/null
	said FINISHED
	service_saw 'map(select(.token | startswith("CANARY-refresh"))) | all(.status == 200)'
}
