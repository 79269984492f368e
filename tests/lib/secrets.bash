# shellcheck shell=bash
# For tests of withheld credentials: a mock of every HTTPS host, reached as the user's own proxy.

TOKEN=ghp_CANARY0123456789abcdefghijklmnopqrstuvwxyz

# Starts tests/fixtures/secrets/service.py in $S, and has the caller's programs use and trust it.
start_service() {
	local key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2) names
	names=$(printf 'DNS:%s,' '*.corp.test' {,api.}github.com api.anthropic.com platform.claude.com chatgpt.com \
		{api,auth}.openai.com '*.googleapis.com' '*.factory.ai' '*.githubcopilot.com' \
		api.cline.bot opencode.ai dashscope.aliyuncs.com)
	S=$T/service
	mkdir "$S"
	echo "$TOKEN" >"$S/token"
	: >"$S/log"
	openssl req -x509 "${key[@]}" -subj /CN=test-ca -keyout "$S/ca.key" -out "$S/ca.pem" 2>/dev/null
	openssl req -x509 "${key[@]}" -subj /CN=service -CA "$S/ca.pem" -CAkey "$S/ca.key" \
		-addext basicConstraints=CA:false -addext "subjectAltName=${names%,}" \
		-keyout "$S/key.pem" -out "$S/cert.pem" 2>/dev/null
	background python3 "$BATS_TEST_DIRNAME/../fixtures/secrets/service.py" "$S"
	eventually test -e "$S/port"
	HTTPS_PROXY=http://127.0.0.1:$(<"$S/port")
	export HTTPS_PROXY SSL_CERT_FILE=$S/ca.pem NODE_EXTRA_CA_CERTS=$S/ca.pem GIT_SSL_CAINFO=$S/ca.pem
}

service_log() { jq -r '"\(.status) \(.host)\(.path) \(.token // "" | .[-24:])"' "$S/log" | uniq | tail -n 40; }

# Whether a jq expression is true of the list of requests that the service has answered.
service_saw() { jq -se "$@" "$S/log" >/dev/null || fail "not true: $* of $(service_log)"; }

# Whether no file of cordon's, the seats and the journals among them, holds a canary.
no_canary_is_stored() {
	local found
	found=$(grep -rlE 'CANARY[-0-9a-f]' "$STATE" "$T/work" || true)
	[[ -z $found ]] || fail "a canary is in $found"
}
