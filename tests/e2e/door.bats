#!/usr/bin/env bats
# The door, with real clients and servers of our own on loopback.
# Needs: claude node
# shellcheck disable=SC2016,SC2153

load ../lib/common

FIXTURES=$BATS_TEST_DIRNAME/../fixtures/door

setup_file() {
	export S=$BATS_FILE_TMPDIR
	mkdir "$S/www"
	echo hello >"$S/www/hello"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=ok.test \
		-addext 'subjectAltName=DNS:ok.test,DNS:*.wild.test' -keyout "$S/key.pem" -out "$S/cert.pem" 2>/dev/null
	git init -q "$S/www/repo"
	git -C "$S/www/repo" -c user.name=test -c user.email=test@ok.test commit -q --allow-empty -m first
	git -C "$S/www/repo" update-server-info
	cp "$FIXTURES"/{hosts,resolv.conf} "$S"
	python3 "$FIXTURES/servers.py" "$S" 3>&- &
	echo $! >"$S/pid"
	eventually test -e "$S/ports"
	# shellcheck disable=SC1091
	source "$S/ports"
}

teardown_file() { kill "$(<"$S/pid")"; }

setup() {
	common_setup
	reuse_probes
	cp "$FIXTURES/client.py" "$S/cert.pem" .
	: >"$S/log"
}

# The door has no standard error, so this is how a crash or a sanitizer's finding in it shows.
teardown() {
	local died
	died=$(grep -hs '"died":"' "$STATE"/runs/*.jsonl | grep -v 'signal 9' || true)
	keep_probes
	common_teardown
	[[ -z $died ]] || fail "$died"
}

# Runs a command with the test's names, and a name server on loopback, in place of the machine's.
named() {
	# Rootless podman cannot start from a user namespace, so its caller has put them there.
	if cmp -s "$S/resolv.conf" /etc/resolv.conf; then
		"$@"
		return
	fi
	own_mounts 'for f in hosts resolv.conf; do mount -n --bind "$S/$f" "/etc/$f"; done'
	"${MOUNTED[@]}" "$@"
}

# Sets RUN_WORDS to the words that start a run under CONFINEMENT.
run_words() {
	RUN_WORDS=(cordon run --gate off --confinement "${CONFINEMENT:-namespaces}" --timeout 60)
	[[ ${CONFINEMENT-} != container ]] || RUN_WORDS+=(--image "$CORDON_TEST_IMAGE" --read /usr)
}

confined() { run_words && named "${RUN_WORDS[@]}" "$@"; }

confined_in_background() { run_words && background "${RUN_WORDS[@]}" "$@"; }

# script OPTION... <<<PYTHON
script() { confined "$@" -- python3 -Bc "from client import *; import time; $(echo && cat)"; }

logged() { grep -q -e "$1" "$S/log"; }

# Whether a jq expression is true of the events of the newest run.
journal_has() {
	local journals=("$STATE"/runs/*.jsonl)
	jq -se "$1" "${journals[-1]}" >/dev/null || fail "not true: $1 of $(tail -n +2 "${journals[-1]}" | head)"
}

# Starts a run that has passed the door once, and goes on with its arguments once `go` exists.
start_paused() {
	confined_in_background --host-port "$WEB,$ENDLESS" -- \
		sh -c 'curl -s "localhost:$0/hello" >first; until [ -e go ]; do sleep 0.02; done; exec "$@"' "$WEB" "$@" 2>errors
	RUN=$!
	eventually test -s first
	DOOR=$(pgrep -P "$RUN" -x cordon-door)
}

@test "an empty list reaches nothing, and the refusal names the host and the flag" {
	run -0 named curl -sS "http://ok.test:$WEB/hello"
	: >"$S/log"
	run -0 confined -- curl -sS -w '%{http_code}' "http://ok.test:$WEB/hello" "http://notok.test/"
	said "cordon: ok.test:$WEB is not on the allow-list; to allow it, run with --allow-net ok.test:$WEB"
	said 403
	said "blocked network access to ok.test:$WEB, notok.test:80; to allow these: --allow-net ok.test:$WEB --allow-net 127.0.0.1:$WEB --allow-net notok.test"
	journal_has "any(.event == \"door\" and .decision == \"refused\" and .host == \"ok.test\" and .port == $WEB)"
	run -7 confined -- curl -sS "http://127.0.0.1:$WEB/hello"
	run ! logged web
}

@test "curl, Python and git reach an allowed name, over HTTP and TLS" {
	run -0 confined --allow-net "ok.test:$WEB,ok.test:$TLS,127.0.0.1" --env SSL_CERT_FILE=cert.pem -- sh -ec '
		curl -fsS "http://ok.test:$0/hello"
		curl -fsS --cacert cert.pem "https://ok.test:$1/hello"
		python3 -c "import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read().decode().strip())" "https://ok.test:$1/hello"
		GIT_SSL_CAINFO=cert.pem git clone -q "https://ok.test:$1/repo/.git" clone
		git -C clone log --format=%s' "$WEB" "$TLS"
	[[ $output == *$'hello\nhello\nhello\nfirst'* ]]
	never_said "blocked "
	journal_has 'map(select(.event == "door")) | length == 2 and all(.decision == "allowed" and .via == "proxy" and .address == "127.0.0.1")'
}

@test "names match by whole labels, without case or a final dot" {
	run -0 script --allow-net "ok.test:$WEB,*.wild.test:$WEB,127.0.0.1" <<-E
		for host in "ok.test", "OK.test.", "a.wild.test":
		    assert connect_status(host + ":$WEB") == 200, host
		for host in "notok.test", "ok.test.other.test", "wild.test", "ok.test\0.other.test", "ok.test@notok.test", "notok.test@ok.test", "127.0.0.1", "2130706433":
		    assert connect_status(host + ":$WEB") == 403, host
		    assert host == "127.0.0.1" or status(f"GET http://{host}:$WEB/hello HTTP/1.1\r\nHost: ok.test:$WEB\r\n\r\n") == 403, host  # For that one, see own_servers.bats.
		assert connect_status("ok.test:$TLS") == 403
		assert status("GET http://OK.test.:$WEB/hello HTTP/1.1\r\nHost: notok.test\r\n\r\n") == 200
	E
	logged "'Host': 'ok.test:$WEB'"
	run ! logged notok
}

@test "an allowed name that resolves to loopback needs a rule for that address" {
	run -0 confined --allow-net "ok.test:$WEB,127.0.0.1:$TLS" -- curl -sS "http://ok.test:$WEB/hello"
	said "ok.test:$WEB resolves to the loopback address 127.0.0.1"
	said "to allow it: --allow-net 127.0.0.1:$WEB"
	run ! logged web
	run -0 confined --allow-net "ok.test:$WEB,127.0.0.1:$WEB" -- curl -fsS "http://ok.test:$WEB/hello"
	said hello
}

@test "no query leaves for a name that is not allowed, or with a search domain added" {
	is_root || skip "needs root, for a name server on port 53"
	run -0 script --allow-net asked.test <<-E
		assert connect_status("asked.test:443") == 502
		assert connect_status("secret.test:443") == 403
		assert os.system("getent ahosts direct.test") != 0
	E
	said "blocked network access to secret.test:443, direct.test;"
	logged asked
	run ! logged 'secret\|direct\|corp'
}

@test "Node's fetch and ssh, which ignore proxy variables, reach allowed names only" {
	local fetch='fetch(process.argv[1]).then(r => r.text()).then(console.log, e => console.log(e.cause.code))'
	run -0 confined --allow-net "ok.test:$TLS,*.wild.test:$TLS,ok.test:$BANNER,127.0.0.1" --env NODE_EXTRA_CA_CERTS=cert.pem -- sh -c '
		for host in ok.test a.wild.test other.test; do node -e "$0" "https://$host:$1/hello"; done
		ssh -F none -v -p "$2" ok.test 2>&1 | grep "remote software"
		ssh -F none ok.test; true' "$fetch" "$TLS" "$BANNER"
	[[ $output == *$'hello\n\nhello\n\nENOTFOUND'* ]]
	said "remote software version door_test"
	said "blocked network access to other.test, ok.test:22;"
	journal_has 'any(.via == "direct" and .decision == "allowed" and .host == "a.wild.test")'
}

@test "a bare name means port 80 too, for a client that ignores proxy variables" {
	is_root || skip "needs root, for a server on port 80"
	run -0 confined --allow-net ok.test,127.0.0.1 -- curl -fsS --noproxy '*' http://ok.test/hello
	said hello
}

@test "with no root directory of its own, a run still finds the door's name server" {
	CONFINEMENT=none run -0 confined --allow-net '*.unlisted.test' -- python3 -c '
import socket
address = socket.gethostbyname("a.unlisted.test")
socket.create_connection((address, 443))
print(address)'
	said 127.64.0.1
	journal_has 'any(.via == "direct" and .host == "a.unlisted.test" and .port == 443)'
	CONFINEMENT=none run -0 confined --allow-net ok.test --dry-run -- true
	said "only if a rule has its address"
	CONFINEMENT=landlock run -0 confined --allow-net "ok.test:$WEB,127.0.0.1" -- \
		curl -fsS --noproxy '*' "http://ok.test:$WEB/hello"
	said hello
}

@test "an allowed address, and with no mount namespace the host's name server, are the door's inside the run" {
	mkdir names
	cp "$S/hosts" names
	echo 'nameserver 192.0.2.53' >names/resolv.conf
	S=$PWD/names CONFINEMENT=none run -0 confined --allow-net 192.0.2.1:22 -- ss -Hlntu
	said 192.0.2.1:22
	said 192.0.2.53:53
}

@test "a vendor's turn reaches the scripted model through the door, and only if it is allowed" {
	[[ -x ${CORDON_TEST_VENDORS-}/claude ]] || fail "CORDON_TEST_VENDORS has no claude"
	PATH=$CORDON_TEST_VENDORS:$PATH
	if [[ ${CONFINEMENT-} == container ]]; then
		cordon image build claude-code --base "$CORDON_TEST_IMAGE"
		local CORDON_TEST_IMAGE=localhost/cordon-claude-code
	fi
	background "$LIBEXEC/cordon-model" --port 18090 --tool Bash --command 'touch made' >"$T/model.log"
	eventually test -s "$T/model.log"
	local turn=(--env ANTHROPIC_BASE_URL=http://ok.test:18090 --env ANTHROPIC_API_KEY=dummy
		--env CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 --env CLAUDE_CODE_MAX_RETRIES=0
		--vendor-sandbox off -- claude -p go --permission-mode dontAsk --allowedTools Bash)
	run -1 confined "${turn[@]}" </dev/null
	said "--allow-net 127.0.0.1:18090"
	[[ ! -e made ]]
	run -0 confined --allow-net ok.test:18090,127.0.0.1 "${turn[@]}" </dev/null
	[[ -e made ]]
	journal_has 'any(.via == "proxy" and .decision == "allowed" and .host == "ok.test")'
}

@test "--host-port and a loopback rule reach that one port, directly or through the proxy" {
	local options
	for options in "--host-port $WEB" "--allow-net 127.0.0.1:$WEB"; do
		# shellcheck disable=SC2086
		run -0 confined $options -- sh -c '
			curl -s "127.0.0.1:$0/hello"; curl -s --noproxy "" "127.0.0.1:$0/hello"
			curl -s "127.0.0.1:$1"; echo $?; curl -s --noproxy "" -p -o /dev/null -w "%{http_connect}" "127.0.0.1:$1" || :' "$WEB" "$TLS"
		said $'hello\nhello\n7\n403'
	done
	run -0 confined --allow-net "localhost:$WEB" -- curl -fsS "localhost:$WEB/hello"
	said hello
}

@test "a port that is allowed but dead is named when the run ends" {
	run ! confined --host-port 18099 -- curl -fsS localhost:18099
	said 'could not connect to localhost:18099: '
}

@test "what a command sends just before it ends still arrives" {
	run -0 confined --host-port "$COUNT" -- bash -c 'head -c 50000 /dev/zero >"/dev/tcp/127.0.0.1/$0"' "$COUNT"
	eventually logged 'count 50000'
}

@test "--publish shows a server to the host, on either of the run's loopback addresses" {
	echo inside >page
	confined_in_background --publish 18080,18081 -- sh -c '
		for at in "127.0.0.1 18080" "::1 18081" "127.0.0.1 18082"; do python3 -m http.server -b $at 2>/dev/null & done
		until curl -fs localhost:18082/page >beside; do sleep 0.05; done; wait'
	eventually curl -fs -o four 127.0.0.1:18080/page
	eventually curl -fs -o six 127.0.0.1:18081/page
	eventually test -s beside
	[[ $(cat four six beside) == $'inside\ninside\ninside' ]]
	run -7 curl -s 127.0.0.1:18082/page
	run -125 confined --publish 18080 -- true
	said "--publish 18080: bind 127.0.0.1:18080: Address already in use"
}

@test "every byte arrives: a slow reader, a half-close, early data, and a reset stays a reset" {
	run -0 script --host-port "$BULK,$COUNT,$RESET" <<-E
		readers = [tunnel($BULK) for _ in range(12)]
		time.sleep(0.3)
		for peer in readers:
		    assert read_all(peer) == BULK
		peer = tunnel($COUNT, b"early")
		peer.sendall(BULK)
		peer.shutdown(socket.SHUT_WR)
		assert int(read_all(peer)) == len(BULK) + 5
		peer = tunnel($RESET, b"x")
		assert peer.recv(4) == b"half"
		try:
		    print(peer.recv(1))
		except ConnectionResetError:
		    print("was reset")
	E
	said "was reset"
}

@test "plain HTTP carries bodies of both framings, one request a connection" {
	head -c 3000000 /dev/urandom >body
	run -0 confined --allow-net "ok.test:$WEB,127.0.0.1" -- sh -ec '
		curl -fsS -H Expect: --data-binary @body "$0" | cmp - body
		curl -fsS -H "Transfer-Encoding: chunked" --data-binary @body "$0" | cmp - body
		curl -sSi "$0/hello" "$1/hello"' "http://ok.test:$WEB" "http://notok.test:$WEB"
	said $'200 OK\r\nConnection: close'
	said "403 Forbidden"
	run ! logged 'notok\|Proxy-'
}

@test "bad and oversized requests are answered, and silent clients hold up nobody" {
	ulimit -n 400
	run -0 script --host-port "$ECHO" <<-E
		assert status("nonsense\r\n\r\n") == 400
		assert status("GET / HTTP/1.1\r\n\r\n") == 400
		assert status("GET http://localhost:$ECHO/ HTTP/1.1\r\nX: " + "x" * 20000) == 431
		assert status("GET https://localhost:$ECHO/ HTTP/1.1\r\n\r\n") == 501
		silent = [door() for _ in range(150)]
		held = [tunnel($ECHO) for _ in range(100)]
		assert connect_status("localhost:$ECHO") == 503
		assert silent[0].recv(1) == b""
	E
	journal_has 'any(.decision == "failed" and .reason == "the network proxy handles at most 100 connections at once")'
}

@test "tunnels that the client closed give way, and a client that waits still gets its answer" {
	background python3 -c '
import os, socket, time
silent, slow = (socket.create_server(("127.0.0.1", 0), backlog=1024) for _ in range(2))
print(silent.getsockname()[1], slow.getsockname()[1], flush=True)
peer = slow.accept()[0]
request = peer.makefile("rb").read()
while not os.path.exists("answer"):
    time.sleep(0.05)
peer.sendall(request)
peer.close()
time.sleep(100)' >ports
	eventually test -s ports
	read -r silent slow <ports
	ulimit -n 1024
	run -0 script --host-port "$silent,$slow,$ECHO" <<-E
		idle = tunnel($ECHO)
		waiting = tunnel($slow)
		waiting.sendall(BULK)
		waiting.shutdown(socket.SHUT_WR)
		first = tunnel($silent)
		first.shutdown(socket.SHUT_WR)
		time.sleep(0.3)
		for _ in range(600):
		    tunnel($silent).close()
		together = [door() for _ in range(20)]
		for peer in together:
		    peer.sendall(b"CONNECT 127.0.0.1:$ECHO HTTP/1.1\r\n\r\n")
		    assert b" 200 " in read_head(peer)
		open("answer", "w").close()
		assert read_all(waiting) == BULK
		idle.sendall(b"x")
		assert idle.recv(1) == b"x"
		try:
		    print(first.recv(1))
		except ConnectionResetError:
		    print("was reset")
	E
	said "was reset"
	journal_has "map(select(.decision == \"failed\")) | last.count > 300 and all(.port == $silent)"
}

@test "a client that trickles its request is cut off, and an idle tunnel is not" {
	run -0 script --host-port "$ECHO" <<-E
		import select
		idle = tunnel($ECHO)
		peer = door()
		while not select.select([peer], [], [], 0.5)[0]:
		    peer.send(b"x")
		print(read_head(peer))
		idle.sendall(b"x")
		assert idle.recv(1) == b"x"
	E
	said "408 Request Timeout"
}

@test "the door is confined, and stalled readers do not grow it" {
	start_paused python3 -Bc "
from client import *
import time
stalled = [tunnel($ENDLESS) for _ in range(20)]
time.sleep(0.5)
open('stalled', 'w')
time.sleep(50)"
	run -0 cat "/proc/$DOOR/status"
	said $'NoNewPrivs:\t1'
	said $'Seccomp:\t2'
	said $'CapEff:\t0000000000000000'
	never_said $'Uid:\t0'
	local before after
	before=$(ps -o rss= -p "$DOOR")
	touch go
	eventually test -e stalled
	after=$(ps -o rss= -p "$DOOR")
	((after - before < 2048))
	kill -KILL "$RUN"
	eventually no_process_matches "cordon-door allow=localhost:$WEB"
}

@test "a response says close once, after a leading empty line, an interim answer and a slow head" {
	background python3 -c 'import socket, time
server = socket.create_server(("127.0.0.1", 18090))
while peer := server.accept()[0]:
    if peer.recv(999):
        for piece in b"HTTP/1.1 100 Continue\r\n\r\nHT", b"TP/1.1 200 OK\r\nConnection: keep-", b"alive\r\n\r\nbody":
            peer.sendall(piece)
            time.sleep(0.05)
    peer.close()'
	eventually bash -c ': >/dev/tcp/127.0.0.1/18090'
	run -0 script --host-port 18090 <<-'E'
		peer = door()
		peer.sendall(b"\r\nGET http://localhost:18090/ HTTP/1.1\r\n\r\n")
		got = peer.makefile("rb").read()
		assert got == b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nConnection: close\r\n\r\nbody", got
	E
}

@test "the journal keeps a bounded number of decisions, and counts the rest" {
	run -0 script <<-E
		server = socket.socket(type=socket.SOCK_DGRAM)
		for number in range(5010):
		    server.sendto(b"id\1\0\0\1\0\0\0\0\0\0\5n%04d\0\0\1\0\1" % number, ("127.0.0.1", 53))
		    assert server.recv(512)[3] & 15 == 3
	E
	journal_has '(map(select(.event == "door")) | length == 5000) and any(.event == "door-closed" and .refused == 5010 and .unrecorded == 10)'
}

@test "a dead door is a closed network, and is reported" {
	start_paused sh -c 'curl -s "$0"; echo $? >after; curl -s --noproxy "" "$0"; echo $? >>after' "localhost:$WEB/hello"
	kill -KILL "$DOOR"
	eventually test ! -e "/proc/$DOOR"
	touch go
	wait "$RUN"
	[[ $(cat first after) == $'hello\n7\n7' ]]
	grep "the network proxy died (signal 9)" errors
}

@test "behind a company proxy, the door filters first and then chains" {
	export https_proxy=http://me:p%40ss@127.0.0.1:$COMPANY no_proxy=.wild.test
	export http_proxy=$https_proxy
	run -0 script --allow-net "far.test,banned.test,*.wild.test:$WEB,127.0.0.1" <<-E
		assert "p%40ss" not in str(os.environ)
		assert connect_status("far.test:443") == 200
		assert connect_status("secret.test:443") == 403
		assert connect_status("banned.test:443") == 502
		assert status("GET http://a.wild.test:$WEB/hello HTTP/1.1\r\n\r\n") == 200
		second = b"GET http://secret.test/ HTTP/1.1\r\n\r\n"
		peer = door()
		peer.sendall(b"GET http://far.test/page HTTP/1.1\r\n\r\n" + second)
		assert b" 200 " in read_head(peer)
		peer.sendall(second)
		peer.shutdown(socket.SHUT_WR)
		assert read_all(peer) == b"chained"
	E
	logged "company CONNECT far.test:443 .*Basic $(printf me:p@ss | base64)"
	logged "company GET http://far.test/page"
	logged "web GET /hello"
	run ! logged 'secret\|company.*wild'
	https_proxy=socks5://me:hidden@127.0.0.1:1 run -125 confined --allow-net far.test -- true
	said 'cannot use the proxy in $https_proxy'
	never_said hidden
}

@test "with door-only the door is on the host's loopback, and a proxy password needs the run's key" {
	run -0 confined --egress door-only --allow-net "ok.test:$WEB,127.0.0.1" -- \
		curl -s "http://ok.test:$WEB/hello" "http://notok.test:$WEB/hello"
	said $'hello\ncordon: notok.test'
	http_proxy=http://me:pass@127.0.0.1:$COMPANY run -0 confined --egress door-only --allow-net far.test -- \
		sh -c 'curl -s far.test; curl -s -x "${http_proxy#*@}" -o /dev/null -w "%{http_code}" far.test'
	said chained407
}

@test "a bad rule, and a rung with no door, stop the launch" {
	run -125 confined --allow-net https://ok.test/v1 -- touch ran
	said '--allow-net: a host is allowed whole'
	run -125 confined --egress open --allow-net '*' -- touch ran
	refused egress-wall-unavailable confined --rung seccomp --allow-net ok.test -- touch ran
	said "--egress door-only"
	run -125 confined --host-port 18080 --publish 18080 -- touch ran
	[[ ! -e ran ]]
	# That rung does not reach into a container.
	CONFINEMENT=${CONFINEMENT/container/} run -0 confined --rung seccomp -- touch ran
	[[ -e ran ]]
}
