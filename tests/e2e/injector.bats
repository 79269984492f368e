#!/usr/bin/env bats
# cordon-injector, with real clients and servers of our own on loopback: where a real value goes,
# where it does not, and --allow-http.
# Needs: node
# shellcheck disable=SC2016,SC2153

load ../lib/common

FIXTURES=$BATS_TEST_DIRNAME/../fixtures/injector

# certificate NAME DAYS NAMES: the test's authority signs it.
certificate() {
	openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/O=$1" -keyout "$S/$1.key" \
		-addext "subjectAltName=$3" 2>/dev/null |
		openssl x509 -req -CA "$S/ca.pem" -CAkey "$S/ca.key" -days "$2" -copy_extensions copy -out "$S/$1.pem" 2>/dev/null
}

setup_file() {
	local name names=DNS:api.test,DNS:other.test,DNS:behind.test,DNS:localhost,IP:127.0.0.1
	export S=$BATS_FILE_TMPDIR
	for name in ca untrusted; do
		openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/O=$name" \
			-addext "subjectAltName=$names" -keyout "$S/$name.key" -out "$S/$name.pem" 2>/dev/null
	done
	certificate good 2 "$names"
	certificate expired -1 "$names"
	certificate misnamed 2 DNS:elsewhere.test
	cp "$FIXTURES/hosts" "$S"
	node "$FIXTURES/servers.js" "$S" 3>&- &
	echo $! >"$S/pid"
	eventually test -e "$S/ports"
	# shellcheck disable=SC1091
	source "$S/ports"
}

teardown_file() { kill "$(<"$S/pid")"; }

setup() {
	common_setup
	export TOKEN=canary-4f1d9c0b7a2e48d6b3 SSL_CERT_FILE=$T/outside/ca.pem
	cp "$S/ca.pem" "$SSL_CERT_FILE"
	: >"$S/log"
}

# The injector has no standard error, so this is how a crash or a sanitizer's finding in it shows.
teardown() {
	local died leaked
	died=$(grep -hs '"died":"' "$STATE"/runs/*.jsonl | grep -v 'signal 9' || true)
	leaked=$(grep -rls "$TOKEN" "$T" || true)
	common_teardown
	[[ -z $died$leaked ]] || fail "$died$leaked"
}

# Runs a command with the test's names in place of the machine's.
named() {
	# Rootless podman cannot start from a user namespace, so its caller has put them there.
	if cmp -s "$S/hosts" /etc/hosts; then
		"$@"
		return
	fi
	own_mounts 'mount -n --bind "$S/hosts" /etc/hosts'
	"${MOUNTED[@]}" "$@"
}

# script OPTION... <<<SHELL. The script has the servers' ports, and `ask`, which sends TOKEN.
script() {
	local text
	text=$(cat "$S/ports" - <<<'ask() { curl -sS -m 20 -H "Authorization: Bearer $TOKEN" "$@"; }' && cat)
	named cordon run --gate off --timeout 60 "$@" -- sh -ec "$text"
}

# The same, with TOKEN withheld for api.test.
withheld() { script --secret "TOKEN@api.test:$API" --allow-net 127.0.0.1 "$@"; }

# Whether a jq expression is true of the requests that the servers got. $real is TOKEN as a header.
servers_got() {
	jq -se --arg real "Bearer $TOKEN" "$1" "$S/log" >/dev/null || fail "not true: $1 of $(<"$S/log")"
}

no_server_got_it() { ! grep -F "$TOKEN" "$S/log"; }

journal_has() {
	local journals=("$STATE"/runs/*.jsonl)
	jq -se "$1" "${journals[-1]}" >/dev/null || fail "not true: $1 of $(tail -n +2 "${journals[-1]}")"
}

@test "the server gets the real value and the run does not, under each confinement" {
	local confinement confinements=(namespaces landlock bubblewrap) image=()
	if [[ ${CONFINEMENT-} == container ]]; then
		confinements=(container) image=(--image "$CORDON_TEST_IMAGE" --read /usr)
	fi
	for confinement in "${confinements[@]}"; do
		: >"$S/log"
		run -0 withheld --confinement "$confinement" "${image[@]}" <<<'
			env
			ask "https://api.test:$API/proxied"
			ask --noproxy "*" "https://api.test:$API/direct"
			(echo >>"$SSL_CERT_FILE") 2>/dev/null || echo read-only'
		said $'hello\nhello\nread-only'
		never_said "$TOKEN"
		servers_got 'length == 2 and all(.headers.authorization == $real and .sni == "api.test")'
	done
	journal_has 'any(.event == "credential" and .decision == "replaced" and .name == "TOKEN" and .path == "/direct")'
	journal_has 'any(.event == "door-total" and .host == "api.test" and .via == "direct" and .sent > 0 and .received > 0)'
	run -0 script --env TOKEN <<<'echo "$TOKEN"'
	said "$TOKEN"
}

@test "the run's certificates are there though the host's /run is granted" {
	local confinement
	for confinement in namespaces bubblewrap; do
		run -0 withheld --confinement "$confinement" --read /run <<<'test -s "$SSL_CERT_FILE"; ask "https://api.test:$API/"'
		said hello
	done
}

@test "it works on a host without user namespaces" {
	! is_root || skip "needs an ordinary user"
	run -0 "$CORDON_TEST_TOOLS/without" userns cordon run --gate off --secret "TOKEN@localhost:$API" \
		--allow-http "GET localhost:$API/open" -- sh -c '
		curl -sS -H "Authorization: Bearer $TOKEN" "https://localhost:$0/open" "https://localhost:$0/shut"
		curl -ksS --noproxy "*" "https://localhost:$0/shut" || echo "status $?"' "$API"
	said "GET /shut is not among them"
	said "status 7"
	servers_got 'length == 1 and .[0].headers.authorization == $real'
}

@test "Python, Node and git trust the run's certificate, and Basic is replaced" {
	run -0 script --secret "TOKEN@localhost:$API,127.0.0.1:$OTHER" <<-'EOF'
		python3 -c 'import os, ssl, urllib.request as u
		strict = ssl.create_default_context(); strict.verify_flags |= ssl.VERIFY_X509_STRICT
		u.urlopen(u.Request("https://localhost:%(API)s/python" % os.environ, headers={"Authorization": "Bearer " + os.environ["TOKEN"]}), context=strict)'
		node -e 'fetch(`https://127.0.0.1:${process.env.OTHER}/node`, {headers: {Authorization: `Bearer ${process.env.TOKEN}`}})'
		git -c "http.extraHeader=Authorization: Basic $(printf %s "me:$TOKEN" | base64 -w0)" ls-remote "https://localhost:$API/git" || :
		unset SSL_CERT_FILE CURL_CA_BUNDLE
		ask "https://localhost:$API/without-variables"
	EOF
	servers_got 'map(select(.headers.authorization == $real).url) == ["/python", "/node", "/without-variables"]'
	servers_got "any(.headers.authorization == \"Basic $(printf %s "me:$TOKEN" | base64 -w0)\")"
}

@test "the run's authority is its own, and may vouch for the credential's hosts alone" {
	run -0 withheld --allow-net "other.test:$OTHER" <<<'
		openssl x509 -in "$NODE_EXTRA_CA_CERTS" -noout -ext nameConstraints
		cp "$NODE_EXTRA_CA_CERTS" first.pem
		curl -sv "https://other.test:$OTHER/" 2>&1 | grep issuer'
	[[ $output =~ critical[[:space:]]+Permitted:[[:space:]]+DNS:api.test[[:space:]]+Excluded: ]]
	said "issuer: O=ca"
	run -60 withheld <<<'ask --cacert first.pem --capath /nonexistent "https://api.test:$API/"'
	said "a program did not trust the run's own certificate"
}

@test "the real value goes to no other host, port, Host or SNI, nor into a body or a URL, nor after a redirect" {
	run -0 withheld --allow-net "other.test:$OTHER,other.test:$API,api.test:$OTHER,api.test:$PLAIN" <<<'
		ask "https://other.test:$OTHER/" "https://other.test:$API/" "https://api.test:$OTHER/" "http://api.test:$PLAIN/"
		ask -H "Host: other.test:$API" "https://api.test:$API/"
		ask -k --connect-to "::api.test:$API" -H "Host: api.test:$API" "https://other.test:$API/" || echo "status $?"
		ask -X TRACE "https://api.test:$API/"
		curl -sS -H "X-Note: $TOKEN" -d "$TOKEN" "https://api.test:$API/?key=$TOKEN"'
	said "a request needs one Host header"
	said "status 35"
	said "a program named another host in its TLS handshake"
	said "was sent the placeholder of TOKEN, not the real value: it is not replaced in the header X-Note"
	servers_got 'length == 5'
	no_server_got_it
	run -0 withheld --allow-net "other.test:$OTHER" <<<'
		ask -d "$TOKEN" --location-trusted "https://api.test:$API/redirect?to=https://other.test:$OTHER/"'
	servers_got '.[5:] | map([.server, .headers.authorization == $real]) == [["API", true], ["OTHER", false]]'
	[[ $(grep -oF "$TOKEN" "$S/log" | wc -l) == 1 ]]
}

@test "a server with a bad certificate gets no request, and plain HTTP gets the placeholder" {
	run -0 named curl -ksS "https://api.test:$MISNAMED/" "https://api.test:$EXPIRED/" "https://api.test:$UNTRUSTED/"
	servers_got 'length == 3'
	: >"$S/log"
	run -0 script --allow-net 127.0.0.1 \
		--secret "TOKEN@api.test:$MISNAMED,api.test:$EXPIRED,api.test:$UNTRUSTED,api.test:$PLAIN" <<<'
		for port in $MISNAMED $EXPIRED $UNTRUSTED; do ask -k -w "%{http_code}\n" "https://api.test:$port/"; done
		ask "http://api.test:$PLAIN/"'
	said "not valid (hostname mismatch)"
	said "not valid (certificate has expired)"
	said "not valid (self-signed certificate)"
	said "the request used plain HTTP"
	[[ $(grep -c '^502$' <<<"$output") == 3 ]]
	servers_got 'map(.server) == ["PLAIN"]'
	no_server_got_it
}

@test "a server is verified against each of the caller's certificate variables" {
	local name file=$SSL_CERT_FILE
	unset SSL_CERT_FILE
	run -0 withheld <<<'ask "https://api.test:$API/"'
	said "certificate is not valid"
	no_server_got_it
	cat "$S/ca.key" >>"$file"
	for name in NODE_EXTRA_CA_CERTS="$file" GIT_SSL_CAINFO="$file" SSL_CERT_DIR="${file%/*}"; do
		export "${name?}"
		run -0 withheld <<<'ask "https://api.test:$API/"; cat "$SSL_CERT_FILE"'
		said hello
		never_said "PRIVATE KEY"
		unset "${name%%=*}"
	done
}

@test "a root is found behind another of its name, which cannot stand in for it" {
	local subject real=$SSL_CERT_FILE
	subject=$(openssl x509 -in "$real" -noout -subject -nameopt compat)
	export SSL_CERT_FILE=$T/roots.pem
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /dev/null \
		-subj "${subject#subject=}" >"$SSL_CERT_FILE" 2>/dev/null
	run -0 withheld <<<'ask "https://api.test:$API/"'
	said "certificate is not valid"
	no_server_got_it
	cat "$real" >>"$SSL_CERT_FILE"
	run -0 withheld <<<'ask "https://api.test:$API/"'
	said hello
}

@test "a response that quotes the real value loses it" {
	run -0 named curl -sS -H "Authorization: Bearer $TOKEN" "https://api.test:$API/echo?status=401"
	said "$TOKEN"
	run -0 withheld <<<'
		ask -i --compressed "https://api.test:$API/echo?status=200" "https://api.test:$API/echo?status=401" \
			"https://api.test:$API/echo?status=403&gzip" "https://api.test:$API/echo?status=200&gzip"'
	never_said "$TOKEN"
	said "you sent Bearer *****"
	said "the server's message was dropped"
	journal_has 'any(.decision == "redacted") and any(.decision == "rejected")'
}

@test "events stream, a connection is kept alive, large bodies pass whole, and a WebSocket works" {
	head -c 5M /dev/urandom >upload
	run -0 withheld <<-'EOF'
		ask "https://api.test:$API/kept" "https://api.test:$API/kept" "https://api.test:$API/kept"
		ask -N "https://api.test:$API/events" | while read -r event && read -r _; do
			echo "$event"
			ask "https://api.test:$API/next"
		done
		ask -v --expect100-timeout 30 -T upload "https://api.test:$API/upload" 2>&1 | grep '100 Continue'
		ask -T - "https://api.test:$API/upload" <upload
		ask "https://api.test:$API/zeros?mebibytes=20" | wc -c
		python3 -c 'import os, socket, ssl
		s = ssl.create_default_context().wrap_socket(socket.create_connection(("api.test", os.environ["API"])), server_hostname="api.test")
		s.sendall(("GET /ws HTTP/1.1\r\nHost: api.test\r\nAuthorization: Bearer %(TOKEN)s\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n" % os.environ).encode())
		print(s.recv(999).split()[1]); s.sendall(b"frame"); print(s.recv(999))'
	EOF
	said $'data: 1\ndata: 2\ndata: 3\n< HTTP/1.1 100 Continue'
	said $'20971520\nb\'101\'\nb\'frame\''
	servers_got 'all(.headers.authorization == $real) and any(.url == "/ws")'
	servers_got 'map(select(.url == "/kept").peer) | length == 3 and (unique | length) == 1'
	servers_got "map(select(.url == \"/upload\").sha256) | length == 2 and all(. == \"$(sha256sum <upload | cut -c-64)\")"
	journal_has 'any(.event == "credential-total" and .path == "/kept" and .count == 3)'
}

@test "a client may start its handshake before the proxy has answered" {
	run -0 withheld <<-'EOF'
		python3 -c 'import os, socket, ssl
		incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
		tls = ssl.create_default_context().wrap_bio(incoming, outgoing, server_hostname="api.test")
		s = socket.create_connection(("127.0.0.1", os.environ["HTTPS_PROXY"].split(":")[-1]))
		try: tls.do_handshake()
		except ssl.SSLWantReadError: s.sendall(b"CONNECT api.test:%s HTTP/1.1\r\n\r\n" % os.environb[b"API"] + outgoing.read())
		reader = s.makefile("rb"); reader.readline(); reader.readline()
		while True:
		    incoming.write(reader.read1())
		    try: tls.do_handshake(); break
		    except ssl.SSLWantReadError: pass
		print("shook hands")'
	EOF
	said "shook hands"
}

@test "a credential's host is reached through the company's proxy, which sees no request" {
	HTTPS_PROXY=http://127.0.0.1:$PROXY run -0 script --secret "TOKEN@behind.test:$API" <<<'ask "https://behind.test:$API/"'
	servers_got 'map([.server, .method, .headers.authorization == $real]) == [["PROXY", "CONNECT", false], ["API", "GET", true]]'
}

# Starts a run that has asked once, and asks again once `go` exists.
start_paused() {
	background cordon run --gate off --timeout 60 --secret "TOKEN@localhost:$API" "$@" -- sh -c '
		ask() { curl -sS -m 20 -H "Authorization: Bearer $TOKEN" "$@"; }
		echo "$HTTPS_PROXY" >proxy; echo "$TOKEN" >placeholder; ask "https://localhost:$0/" >first
		until [ -e go ]; do sleep 0.02; done
		ask --noproxy "" "https://localhost:$0/"; ask "https://localhost:$0/"; ask "http://localhost:$1/"' "$API" "$PLAIN" >out 2>&1
	RUN=$!
	eventually test -s first
	INJECTOR=$(pgrep -P "$RUN" -x cordon-injector)
}

@test "the injector is confined, and no process shows the value or can dump it" {
	local pid
	start_paused
	grep -q $'^Seccomp:\t2' "/proc/$INJECTOR/status"
	grep -q $'^CapEff:\t0*$' "/proc/$INJECTOR/status"
	[[ $(ps -o uid= -p "$INJECTOR") -ne 0 ]]
	run ! grep -aF "$TOKEN" "/proc/$INJECTOR/cmdline" "/proc/$RUN/cmdline" "/proc/$(pgrep -P "$RUN" -x cordon-door)/cmdline"
	if is_root; then
		[[ -z $(tr -d '\0' <"/proc/$INJECTOR/environ") ]]
	else
		head -c 1 "/proc/$$/environ" >/dev/null
		for pid in "$RUN" "$INJECTOR"; do
			run -1 head -c 1 "/proc/$pid/environ"
			said "Permission denied"
		done
	fi
}

@test "a body that its receiver is slow to take does not gather in the injector" {
	local peak
	background cordon run --gate off --timeout 100 --secret "TOKEN@localhost:$API" -- sh -c '
		curl -sS "https://localhost:$0/zeros?mebibytes=100" | { sleep 2; wc -c; } >count; sleep 100' "$API"
	RUN=$!
	eventually test -s count
	[[ $(<count) == $((100 << 20)) ]]
	peak=$(awk '/^VmHWM/ { print $2 }' "/proc/$(pgrep -P "$RUN" -x cordon-injector)/status")
	# The sanitizers keep freed memory.
	[[ $peak -lt 30000 || -n ${CORDON_TEST_SANITIZED-} ]]
}

@test "if the injector dies its hosts close, and others stay open" {
	start_paused --host-port "$PLAIN"
	kill -KILL "$INJECTOR"
	eventually test ! -e "/proc/$INJECTOR"
	touch go
	wait "$RUN"
	run cat out
	said "response 502"
	said "cordon-injector died (signal 9)"
	servers_got 'map(.server) == ["API", "PLAIN"]'
}

@test "on the host's loopback, another user's client cannot spend the value" {
	start_paused --confinement landlock --egress door-only
	servers_got 'length == 1 and .[0].headers.authorization == $real'
	run -56 curl -ksS --noproxy "" -x "127.0.0.1:$(sed 's/.*://' proxy)" -H "Authorization: Bearer $(<placeholder)" "https://localhost:$API/"
	said 407
	servers_got 'length == 1'
	run -0 curl -ksS --noproxy "" -x "$(<proxy)" -H "Authorization: Bearer $(<placeholder)" "https://localhost:$API/"
	servers_got 'length == 2 and all(.headers.authorization == $real)'
}

@test "--allow-http allows its methods and paths, and refuses the rest with a reason" {
	run -0 script --allow-net "api.test:$API,127.0.0.1" <<<'curl -sS -X DELETE "https://api.test:$API/repos/a"'
	servers_got 'length == 1'
	: >"$S/log"
	run -0 withheld --allow-net "127.0.0.1:$API" --allow-http "GET api.test:$API/repos/*" --allow-http "post api.test:$API/graphql" <<<'
		ask -w "%{http_code} %{num_connects}\n" "https://api.test:$API/repos/a?q=1" "https://api.test:$API/user?hidden=query" "https://api.test:$API/repos/b"
		ask -d x "https://api.test:$API/graphql" "https://api.test:$API/repos/a"
		ask --noproxy "*" -X DELETE "https://api.test:$API/repos/a"
		ask --path-as-is "https://api.test:$API/repos/../user" "https://api.test:$API/repos/%2e%2e%2fuser"
		ask -H "X-HTTP-Method-Override: DELETE" "https://api.test:$API/repos/a"'
	servers_got 'map("\(.method) \(.url)") == ["GET /repos/a?q=1", "GET /repos/b", "POST /graphql"] and all(.headers.authorization == $real)'
	said "GET /user is not among them; to allow it, run with --allow-http 'GET api.test:$API/user'"$'\n403 0\nhello\n200 0'
	said "blocked the request DELETE api.test:$API/repos/a"
	said "a path may not hold"
	said "may not override the method"
	said "does not limit a program that connects to 127.0.0.1"
	journal_has 'any(.event == "http" and .decision == "refused" and .method == "GET" and .path == "/user")'
	journal_has '.[1:] | tostring | contains("hidden") | not'
	run -0 cordon show last
	said "refused GET api.test:$API/user"
}

@test "--allow-http holds for plain HTTP, in a tunnel, and under another name for loopback" {
	run -0 script --host-port "$PLAIN" --allow-http "GET localhost:$PLAIN/open" <<<'
		for how in "--noproxy localhost" "--noproxy none" "--noproxy none --proxytunnel"; do
			curl -s $how -o /dev/null -o /dev/null -w "%{http_code} " "http://localhost:$PLAIN/open" "http://localhost:$PLAIN/shut"
		done
		curl -sS --noproxy none "http://127.0.0.1:$PLAIN/shut"'
	said "200 403 200 403 200 403 "
	said "use the name localhost"
	servers_got 'map(.url) == ["/open", "/open", "/open"]'
}

@test "a faulty or unenforceable rule is refused with the fix" {
	local pair
	for pair in "api.test/x|METHOD HOST/PATH" "GET api.test|write api.test/*" "GET *.api.test/x|name each host" \
		"GET api.test/x?key=hidden|remove its '?'" "GET api.test/a/../b|no request can match" "G:T api.test/|starts with a method"; do
		run -125 cordon run --allow-http "${pair%|*}" -- true
		said "${pair#*|}"
		never_said hidden
	done
	refused rule-unenforceable cordon run --egress open --allow-http 'GET api.test/*' -- true
	run -0 cordon run --dry-run --format json --allow-http 'GET api.test/*' -- true
	json_is '.plan.allow_http[0].rule == "GET api.test/*"'
}

@test "requests and responses are framed as llhttp frames them, on smuggling shapes" {
	cp "$FIXTURES/compare.js" .
	background node compare.js serve 9080 >ready
	eventually test -s ready
	node compare.js ask 9080 >direct.json
	cordon run --gate off --timeout 120 --allow-http 'GET,POST localhost:9080/open/*' -- node compare.js ask 9080 >through.json
	run -0 node compare.js judge direct.json through.json
	said "shapes agree"
}
