#!/usr/bin/env bats
# The real clients send their keys and logins to their usual hosts, which a mock plays.
# Needs: claude codex gemini qwen droid opencode copilot pi cn crush cline
# shellcheck disable=SC2016

load ../lib/common
load ../lib/borrow
load ../lib/secrets
load ../lib/vendors

# sends VARIABLE PREFIX HOST COMMAND...: the host gets the real key, and no host the placeholder.
sends() {
	with_real_vendors
	start_service
	[[ -z ${WEBSOCKET-} ]] || touch "$S/websocket"
	model --text FINISHED "${CALL[@]}"
	echo "$PORT" >"$S/model"
	echo "$2$TOKEN" >"$S/token"
	run env "$1=$2$TOKEN" cordon run --gate off --secrets withhold --timeout 90s -- "${@:4}" </dev/null
	service_saw --arg host "$3" --arg key "$2$TOKEN" 'any(.host == $host and .token == $key)'
	service_saw 'all(.token | contains("Placeholder") | not)'
	no_canary_is_stored
}

@test "claude does a turn on a placeholder" {
	sends ANTHROPIC_API_KEY sk-ant-api03- api.anthropic.com claude -p go
	said FINISHED
}

@test "codex does a turn on a placeholder" {
	sends CODEX_API_KEY sk-proj- api.openai.com codex exec --skip-git-repo-check -m mock --disable plugins go
	said FINISHED
}

@test "codex does a turn with a command over a WebSocket, on a placeholder" {
	CALL=(--tool exec_command --arguments '{"cmd": "touch made"}')
	WEBSOCKET=1 sends CODEX_API_KEY sk-proj- api.openai.com codex exec --skip-git-repo-check -m mock \
		--disable plugins -s workspace-write go
	said FINISHED
	[[ -e made ]]
	service_saw '[.[] | select(.path | endswith("/responses")) | .status] | length > 1 and all(. == 101)'
}

@test "gemini does a turn on a placeholder" {
	sends GEMINI_API_KEY AIza generativelanguage.googleapis.com gemini --skip-trust -m gemini-2.5-flash -p go
	said FINISHED
}

@test "qwen does a turn on a placeholder" {
	export OPENAI_BASE_URL=https://dashscope.aliyuncs.com/v1 OPENAI_MODEL=mock
	sends OPENAI_API_KEY sk- dashscope.aliyuncs.com qwen --auth-type openai -p go
	said FINISHED
}

@test "opencode does a turn on a placeholder" {
	export OPENCODE_DISABLE_MODELS_FETCH=1
	sends OPENCODE_API_KEY sk- opencode.ai opencode run --title t go
	said FINISHED
}

@test "droid does a turn on a placeholder" {
	sends FACTORY_API_KEY fk- api.factory.ai droid exec go
	said FINISHED
}

@test "copilot does a turn on a placeholder" {
	sends COPILOT_GITHUB_TOKEN github_pat_ api.githubcopilot.com copilot -p go
	said FINISHED
}

@test "pi does a turn on a placeholder" {
	export PI_OFFLINE=1
	sends ANTHROPIC_API_KEY sk-ant-api03- api.anthropic.com pi --provider anthropic --no-session -p go
	said FINISHED
}

@test "cn does a turn on a placeholder" {
	export FORCE_NO_TTY=true
	sends ANTHROPIC_API_KEY sk-ant-api03- api.anthropic.com cn -p go
	said FINISHED
}

@test "crush does a turn on a placeholder" {
	export CRUSH_DISABLE_PROVIDER_AUTO_UPDATE=1 CRUSH_DISABLE_METRICS=1
	sends ANTHROPIC_API_KEY sk-ant-api03- api.anthropic.com crush run --quiet go
	said FINISHED
}

@test "cline does a turn on a placeholder" {
	export CLINE_TELEMETRY_DISABLED=1
	sends CLINE_API_KEY '' api.cline.bot cline --act --provider cline 'say something'
	said FINISHED
}

@test "gemini's borrowed login outlives an expiry in two runs at once, and still works outside" {
	outlives_expiry gemini run_shell_command command 30
}
