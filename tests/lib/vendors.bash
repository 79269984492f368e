# shellcheck shell=bash
# For tests of vendors: a toy one, fakes that print their arguments, and the scripted model.

# Puts the pinned vendors first on PATH. A file names those that it runs in its "# Needs:" line.
with_real_vendors() {
	[[ -d ${CORDON_TEST_VENDORS-} ]] || fail "CORDON_TEST_VENDORS names no directory" || return
	PATH=$CORDON_TEST_VENDORS:$PATH
}

with_toy() {
	PROFILES=$HOME/.config/cordon/vendors
	mkdir -p "$T/bin" "$PROFILES"
	install -m 755 "$BATS_TEST_DIRNAME/../fixtures/vendors/toy" "$T/bin"
	install -m 644 "$BATS_TEST_DIRNAME/../fixtures/vendors/toy.yaml" "$PROFILES"
	PATH=$T/bin:$PATH
}

# fake_vendor NAME [SCRIPT]: a command under a vendor's name. By default it prints its arguments.
fake_vendor() {
	mkdir -p "$T/bin"
	printf '#!/bin/sh\n%s\n' "${2:-echo \"ran: \$*\"}" >"$T/bin/$1"
	chmod 755 "$T/bin/$1"
	PATH=$T/bin:$PATH
}

# model ARGUMENT...: starts the scripted model, and sets PORT, URL and MODEL_LOG, the file it prints to.
model() {
	MODEL_LOG=$(mktemp "$T/model.XXXXXX")
	background "$LIBEXEC/cordon-model" "$@" >"$MODEL_LOG"
	eventually test -s "$MODEL_LOG"
	PORT=$(jq -r 'select(.port).port' "$MODEL_LOG")
	# shellcheck disable=SC2034
	URL=http://127.0.0.1:$PORT
}

model_was_asked() { grep -q '"wire"' "$MODEL_LOG" || fail "the model was never asked: ${output-}"; }

# Sets AGENT to what follows `cordon run OPTIONS` for one turn of a real vendor against `model`.
real_turn() {
	local seat=$STATE/seats/vendors/$1/default
	# Without its API hosts, so that the door has no name to look up.
	mkdir -p "$HOME/.config/cordon/vendors"
	sed '/^hosts:/d' "$LIBEXEC/../../share/cordon/vendors/$1.yaml" \
		>"$HOME/.config/cordon/vendors/$1.yaml"
	AGENT=(--host-port "$PORT" --timeout 120s)
	case $1 in
	codex)
		AGENT+=(--env KEY=dummy -- codex exec --skip-git-repo-check -m mock -c features.plugins=false
			-c 'model_provider="mock"' -c analytics.enabled=false
			-c "model_providers.mock={name='mock',base_url='$URL/v1',env_key='KEY'}" go)
		;;
	claude-code)
		AGENT+=(--env "ANTHROPIC_BASE_URL=$URL" --env ANTHROPIC_API_KEY=dummy
			--env CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 -- claude -p go)
		;;
	droid)
		mkdir -p "$seat/.factory"
		jq -n --arg url "$URL/v1" '{customModels: [{model: "mock", displayName: "mock",
			baseUrl: $url, apiKey: "dummy", provider: "generic-chat-completion-api"}]}' \
			>"$seat/.factory/settings.json"
		AGENT+=(--env FACTORY_AIRGAP_ENABLED=true -- droid exec -m custom:mock-0 go)
		;;
	qwen)
		AGENT+=(--env "OPENAI_BASE_URL=$URL/v1" --env OPENAI_API_KEY=dummy --env OPENAI_MODEL=mock
			--env QWEN_USAGE_STATISTICS_ENABLED=0 -- qwen --auth-type openai -p go)
		;;
	gemini)
		mkdir -p "$seat/.gemini"
		[[ -e $seat/.gemini/settings.json ]] || jq -n '{privacy: {usageStatisticsEnabled: false},
			security: {auth: {selectedType: "gemini-api-key"}}}' >"$seat/.gemini/settings.json"
		AGENT+=(--env "GOOGLE_GEMINI_BASE_URL=$URL" --env GEMINI_API_KEY=dummy
			-- gemini --skip-trust -m gemini-2.5-flash -p go)
		;;
	opencode)
		AGENT+=(--env OPENCODE_DISABLE_MODELS_FETCH=1 --env "OPENCODE_CONFIG_CONTENT=$(jq -cn \
			--arg url "$URL/v1" '{provider: {mock: {npm: "@ai-sdk/openai-compatible",
			options: {baseURL: $url, apiKey: "dummy"}, models: {mock: {}}}}}')"
			-- opencode run --title t -m mock/mock go)
		;;
	copilot)
		AGENT+=(--env COPILOT_OFFLINE=true --env "COPILOT_PROVIDER_BASE_URL=$URL/v1"
			--env COPILOT_PROVIDER_API_KEY=dummy --env COPILOT_MODEL=mock -- copilot -p go)
		;;
	pi)
		jq -n --arg url "$URL/v1" '{providers: {mock: {baseUrl: $url, api: "openai-completions",
			apiKey: "dummy", models: [{id: "mock"}]}}}' |
			install -D -m 600 /dev/stdin "$seat/.pi/agent/models.json"
		AGENT+=(--env PI_OFFLINE=1 -- pi --provider mock --model mock -p go)
		;;
	cn)
		jq -n --arg url "$URL/v1" '{name: "mock", version: "1.0.0", schema: "v1", models: [{name: "mock",
			provider: "openai", model: "mock", apiBase: $url, apiKey: "dummy", roles: ["chat"],
			capabilities: ["tool_use"]}]}' | install -D -m 600 /dev/stdin "$seat/.continue/config.yaml"
		AGENT+=(--env FORCE_NO_TTY=true -- cn -p go)
		;;
	crush)
		jq -n --arg url "$URL/v1" '{providers: {mock: {type: "openai-compat", base_url: $url,
			api_key: "dummy", models: [{id: "mock", name: "mock", context_window: 100000}]}}}' |
			install -D -m 600 /dev/stdin "$seat/.local/share/crush/crush.json"
		AGENT+=(--env CRUSH_DISABLE_PROVIDER_AUTO_UPDATE=1 --env CRUSH_DISABLE_METRICS=1 -- crush run -q go)
		;;
	cline)
		cordon run --gate off --quiet -- cline auth -p openai-compatible -k dummy -m mock -b "$URL/v1" </dev/null
		AGENT+=(--env CLINE_TELEMETRY_DISABLED=1 -- cline --act "go on")
		;;
	esac
}

# tools_reach VENDOR GRANT WITHOUT TOOL ARGUMENTS: the call makes ./made under one grant alone.
tools_reach() {
	model --tool "$4" --arguments "$5"
	real_turn "$1"
	run cordon run --gate off --vendor-sandbox off --tools "$3" "${AGENT[@]}" </dev/null
	model_was_asked
	[[ ! -e made ]] || fail "--tools $3 let $4 work"
	run -0 cordon run --gate off --vendor-sandbox off --tools "$2" "${AGENT[@]}" </dev/null
	[[ -e made ]] || fail "--tools $2 did not let $4 work: $output $(cat "$MODEL_LOG")"
	rm made
}

# The last run's record, in $output.
last_run() {
	run -0 cordon runs --format json --limit 1
	output=$(jq '.runs[0]' <<<"$output")
}

cells_taken() {
	[[ -e $STATE/ledger.db ]] || { echo 0
	return; }
	cordon matrix --history --format json | jq '[.cells[] | select(.id)] | length'
}
