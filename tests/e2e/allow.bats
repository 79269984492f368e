#!/usr/bin/env bats
# `cordon allow` widens a live run, and nothing inside a run can do the same.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined
load ../lib/probe
load ../lib/allow
load ../lib/vendors

FETCH='curl -fsS --max-time 10'
DIRECT="$FETCH --noproxy '*'"

widens_a_closed_run() {
	[[ $MODE != bare ]] || return 0 # Its ports are fixed: see below.
	start_agent "${RUN[@]}"
	run -22 agent "$FETCH --noproxy '' 127.0.0.3:8001 || $FETCH far.test"
	run -7 agent "$DIRECT localhost:8000"
	run -0 allow "${ID:0:12}" 127.0.0.3:8001 --host-port 8000 --publish 3001:3000
	said "can now reach 127.0.0.3:8001, reach port 8000 of your localhost, publish port 3001:3000"
	run -0 agent "$FETCH 127.0.0.3:8001; $DIRECT 127.0.0.3:8001; $DIRECT localhost:8000"
	[[ $(xargs <<<"$output") == "served served served" ]]
	run -22 agent "$FETCH far.test"
	agent 'echo mine >page; python3 -m http.server -b 127.0.0.1 3000 >/dev/null 2>&1 &'
	eventually curl -fso "$T/got" 127.0.0.1:3001/page
	[[ $(<"$T/got") == mine ]]
	run -0 allow last --host-port 8000
	said "could already"
	run -0 cordon ps
	said 3001
	end_agent
	events_are "$ID" 'map(select(.event == "allow") | del(.at, .event, .previous, .digest)) ==
		[{allow_net: ["127.0.0.3:8001"], host_ports: [8000], published: [{host_port: 3001, port: 3000}]}]'
	run -0 cordon show "$ID"
	said "widened      127.0.0.3:8001, host port 8000, published port 3001:3000"
	run -125 allow "$ID" far.test
	said "already ended"
}

@test "--save takes a run that has ended, and changes only later runs" {
	serve 8000
	run -7 cordon run -- curl -fsS localhost:8000
	run -125 allow last --host-port 8000
	said 'add --save'
	run -125 allow last --host-port 8000 "$T/outside" --save
	[[ ! -e ~/.config/cordon/config.yaml ]]
	run -0 allow last --host-port 8000 --publish 3001:3000 --save
	said 'Later runs can reach port 8000 of your localhost, publish port 3001:3000.'
	[[ $(cordon run -q -- curl -fsS localhost:8000) == served ]]
	cd "$T/outside"
	run -7 cordon run -- curl -fsS localhost:8000
}

@test "a run that started with a closed network gets a host, a host port and a published port" {
	serve 8000
	serve 8001 127.0.0.3
	each widens_a_closed_run
}

@test "an internal name and its address take one step, on that port alone" {
	serve 8001 127.0.0.3
	serve 8002 127.0.0.3
	with_hosts $'127.0.0.3 git.corp.test\n169.254.0.7 link.test'
	start_agent "${NAMED[@]}" cordon run
	run -22 agent "$FETCH git.corp.test:8001"
	run -0 "${NAMED[@]}" cordon allow last HTTP://Git.Corp.Test:8001/ link.test --format json </dev/null
	said "link.test resolves to the link-local address 169.254.0.7, which stays blocked"
	events_are "$ID" 'any(.allow_net == ["git.corp.test:8001", "link.test", "127.0.0.3:8001"])'
	run -0 agent "$FETCH git.corp.test:8001; $DIRECT git.corp.test:8001"
	[[ $(xargs <<<"$output") == "served served" ]]
	run -22 agent "$FETCH git.corp.test:8002"
	run ! agent "$DIRECT 127.0.0.3:8002"
}

@test "a name brings no address at which a cloud serves credentials" {
	with_hosts $'100.100.100.200 one.test\nfd00:ec2::254 two.test\n100.100.100.201 own.test'
	start_agent "${NAMED[@]}" cordon run
	run -0 "${NAMED[@]}" cordon allow last one.test:81 two.test:81 own.test:81 </dev/null
	events_are "$ID" 'any(.allow_net == ["one.test:81", "two.test:81", "own.test:81", "100.100.100.201:81"])'
}

@test "a name that is allowed later works on port 443 for a client that ignores the proxy" {
	with_hosts ''
	start_agent "${NAMED[@]}" cordon run
	local connect="python3 -c 'import socket; socket.create_connection((\"late.test\", 443))'"
	run -1 agent "$connect"
	run -0 "${NAMED[@]}" cordon allow last late.test </dev/null
	run -0 agent "$connect"
}

@test "a host that is allowed later goes through the company's proxy" {
	background python3 -c 'import socket
server = socket.create_server(("127.0.0.1", 8003))
while peer := server.accept()[0]:
    line = peer.recv(999).split(b"\r")[0]
    peer.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + line)
    peer.close()'
	eventually curl -so /dev/null 127.0.0.1:8003
	with_hosts ''
	start_agent env http_proxy=127.0.0.1:8003 cordon run
	run -22 agent "$FETCH far.test"
	run -0 "${NAMED[@]}" cordon allow last far.test </dev/null
	said "gap: your own proxy resolves"
	run -0 agent "$FETCH far.test"
	said "GET http://far.test/"
}

@test "a firewall rung gets a host and a host port, and prints how to restart for --publish" {
	need_firewall
	serve 8000
	serve 8001 127.0.0.3
	for rung in cgroup-v2 separate-uid; do
		start_agent cordon run --rung $rung
		run -7 agent "$DIRECT 127.0.0.1:8000"
		run -0 allow last 127.0.0.3:8001 --host-port 8000
		run -0 agent "$FETCH 127.0.0.3:8001; $DIRECT 127.0.0.1:8000"
		[[ $(xargs <<<"$output") == "served served" ]]
		run -7 agent "$DIRECT 127.0.0.3:8001"
		refused egress-wall-unavailable allow last --publish 3000
		said "cordon run --rung netns --allow-net 127.0.0.3:8001 --host-port 8000 --publish 3000 -- sh"
		end_agent
	done
}

@test "with no user namespaces a host is added, and a port is refused with a restart command" {
	! is_root || skip "needs an ordinary user"
	serve 8000
	with_hosts '127.0.0.1 git.corp.test'
	start_agent "${NAMED[@]}" "$CORDON_TEST_TOOLS/without" userns cordon run --rung socket-broker
	run -22 agent "$FETCH git.corp.test:8000"
	run -0 "${NAMED[@]}" cordon allow last git.corp.test:8000 </dev/null
	run -0 agent "$FETCH git.corp.test:8000"
	run -0 allow last 127.0.0.3:8001
	refused egress-wall-unavailable allow last localhost:8001
	refused egress-wall-unavailable allow last --host-port 8000
	said "--host-port 8000 -- sh"
}

@test "a range lets an allowed name and a client reach its addresses, and no others" {
	serve 8001 127.0.0.3
	serve 8001 127.0.0.4
	with_hosts $'127.0.0.3 in.test\n127.0.0.4 out.test'
	start_agent "${NAMED[@]}" cordon run --allow-net in.test:8001,out.test:8001
	run -22 agent "$FETCH in.test:8001"
	run -0 allow last 127.0.0.2/31:8001
	run -0 agent "$FETCH in.test:8001 127.0.0.3:8001"
	run -22 agent "$FETCH out.test:8001"
	run ! agent "$FETCH 127.0.0.4:8001"
}

@test "a path, or a rung with no proxy, is refused with a restart command that works" {
	serve 8000
	start_agent cordon run --rung seccomp --env 'A=b c'
	run -125 --separate-stderr allow last "$T/outside"
	said "paths that a run can reach are fixed"
	said "--rung seccomp --env 'A=b c' --read $T/outside -- sh -c"
	mkdir -p src/lib
	run -125 --separate-stderr allow last src/lib
	said "--read $PWD/src/lib -- sh -c"
	run -125 --separate-stderr allow last --host-port 8000 --save
	said "refused: egress-wall-unavailable: this run's network cannot be widened"
	local restart=$output
	end_agent
	events_are "$ID" 'all(.event != "allow")'
	[[ ! -e $HOME/.config/cordon/config.yaml ]]
	rm id
	cd /
	background bash -c "$restart" </dev/null
	SUPERVISOR=$!
	run -0 agent "$DIRECT localhost:8000; echo \$A"
	[[ $output == $'served\nb c' ]]
	end_agent
}

# allow_for_agent OPTION...: widens a run of a stand-in for codex, and ends that run.
allow_for_agent() {
	rm -f ready
	background cordon run -q --gate off "$@" -- codex exec go </dev/null
	eventually test -e ready
	run -0 allow last 127.0.0.3:8001
	cordon stop last </dev/null
}

@test "it warns if the agent's own sandbox will still block what was allowed" {
	fake_vendor codex 'case $1 in --version) echo 1.0.0 ;; *) touch ready; exec sleep 170 ;; esac'
	allow_for_agent --vendor-sandbox on
	said "codex's own sandbox keeps the network that it started with"
	said "--vendor-sandbox on --allow-net 127.0.0.3:8001 -- codex exec go"
	allow_for_agent --vendor-sandbox on --host-port 8000
	never_said warning
	allow_for_agent --vendor-sandbox off
	never_said warning
}

@test "a widening that cannot be made whole changes nothing" {
	serve 8000
	serve 8001 127.0.0.3
	start_agent cordon run --publish 3000
	run -125 allow last 127.0.0.3:8001 --publish 8000:4000
	said "Address already in use"
	run -2 allow last 127.0.0.3:8001 --host-port 3000
	said "port 3000 is given both"
	run -2 allow last 127.0.0.3:8001 'a b'
	run -2 allow last 8000
	said --host-port
	run -2 allow last
	kill -STOP "$SUPERVISOR"
	run -125 allow last 127.0.0.3:8001
	kill -CONT "$SUPERVISOR"
	said "does not answer, so nothing was changed"
	run ! agent "$FETCH 127.0.0.3:8001"
	events_are "$ID" 'all(.event != "allow")'
	run -0 allow last 127.0.0.3:8001
	run -0 agent "$FETCH 127.0.0.3:8001"
}

@test "at a terminal it asks first" {
	start_agent cordon run
	run -1 script -qec 'cordon allow last --host-port 8000' /dev/null <<<n
	said "reach port 8000 of your localhost? [y/N]"
	events_are "$ID" 'all(.event != "allow")'
	run -0 script -qec 'cordon allow last --host-port 8000' /dev/null <<<y
	events_are "$ID" 'any(.event == "allow")'
}

@test "--save serves the project's next run and no other's, and keeps the file's comments" {
	serve 8000
	mkdir -p "$HOME/.config/cordon" "$HOME/dotfiles" "$HOME/app/sub" "$HOME/other"
	git init -q "$HOME/app"
	printf '# Mine.\nprojects:\n  ~/app/: # At work.\n    host_port:\n      - 81 # Old.\n# The end.\n' >"$HOME/dotfiles/c"
	ln -s "$HOME/dotfiles/c" "$HOME/.config/cordon/config.yaml"
	cd "$HOME/app/sub"
	start_agent cordon run
	cd "$HOME/other"
	run -0 --separate-stderr allow "$ID" --host-port 8000 --save --format json
	json_is '.changes | length == 1 and (.[0] | .key == "host_port" and .added and (.saved | endswith("config.yaml")))'
	run -0 allow "$ID" --host-port 8000 --save
	printf '# Mine.\nprojects:\n  ~/app/: # At work.\n    host_port:\n      - 81 # Old.\n      - 8000\n# The end.\n' |
		diff - "$HOME/dotfiles/c"
	[[ -L $HOME/.config/cordon/config.yaml ]]
	run -7 cordon run curl -s localhost:8000
	cd "$HOME/app"
	run -0 cordon run curl -s localhost:8000
	echo 'projects: [' >"$HOME/dotfiles/c"
	run -125 allow "$ID" --host-port 8001 --save
	said "nothing was changed"
}

# attempts_fail OTHER WORD...: a run that these words start widens neither itself nor OTHER.
attempts_fail() {
	local target scratch
	scratch=/var/tmp/cordon-$(id -u)
	cp "$BATS_TEST_DIRNAME/../fixtures/door/request.py" .
	start_agent "${@:2}"
	for target in "$ID" "$1"; do
		run -125 agent "$CORDON allow $target --host-port 8000"
		said "refused: control-verb-inside-run"
		run ! agent "env -u CORDON_RUN HOME=$HOME $CORDON allow $target --host-port 8000"
		said "cordon: "
		run -1 agent "ulimit -w unlimited; python3 request.py $scratch/live-$target $target 8000"
		if [[ $* == *none* ]]; then said control-verb-inside-run; else said "out of reach"; fi
		events_are "$target" 'all(.event != "allow")'
	done
	[[ -z $(ss -Hxl) ]]
	end_agent
}

in_each_confinement() {
	local shown=(--read "$(dirname "$CORDON")/..") rung
	attempts_fail "$1" "${RUN[@]}" "${shown[@]}"
	[[ $MODE != bare ]] || return 0
	attempts_fail "$1" "${RUN[@]}" "${shown[@]}" --egress open --read /var/tmp
	for rung in seccomp $(is_root || [[ $MODE == bubblewrap ]] || echo socket-broker) ${CGROUP:+$(is_root && echo cgroup-v2 separate-uid)}; do
		attempts_fail "$1" "${RUN[@]}" "${shown[@]}" --rung "$rung"
	done
}

@test "from inside a run, neither the verb nor the channel widens that run or another" {
	start_agent cordon run
	local other=$ID
	each in_each_confinement "$other"
	# An unconfined root can undo any mark, as it can remove the wall.
	if ! is_root; then
		attempts_fail "$other" cordon run --confinement none
		attempts_fail "$other" cordon run --confinement none --rung seccomp
	fi
	run -0 python3 request.py "/var/tmp/cordon-$(id -u)/live-$other" "$other" 8000
	events_are "$other" 'any(.host_ports == [8000])'
}

@test "another user cannot widen a run" {
	need_root
	cp "$BATS_TEST_DIRNAME/../fixtures/door/request.py" "$T/outside"
	start_agent cordon run
	local stranger=(setpriv --reuid 61299 --regid 61299 --clear-groups) directory=/var/tmp/cordon-0/live-$ID
	run ! "${stranger[@]}" cordon allow "$ID" --host-port 8000 </dev/null
	run -1 "${stranger[@]}" python3 "$T/outside/request.py" "$directory" "$ID" 8000
	said "out of reach: Permission denied"
	events_are "$ID" 'all(.event != "allow")'
	run -0 python3 "$T/outside/request.py" "$directory" "$ID" 8000
}

@test "two runs each serve port 3000" {
	local port
	for port in 3001 3002; do
		echo "$port" >"page$port"
		background cordon run -q --publish "$port:3000" python3 -m http.server -b 127.0.0.1 3000 2>/dev/null >&2
		eventually curl -fso /dev/null "127.0.0.1:$port/page$port"
	done
	run -7 curl -s 127.0.0.1:3000
	mkdir -p "$HOME/.config/cordon"
	echo 'run: {publish: [3000, "4001:4000"]}' >"$HOME/.config/cordon/config.yaml"
	run -0 --separate-stderr cordon run --dry-run --format json --publish 127.0.0.1:3003:3000 true
	json_is '.plan | .publish == [4001, 3003] and .published[1] == {host_port: 3003, port: 3000}'
	run -125 cordon run --publish 5001:5000,5001:5002 true
	said "cannot lead to both"
	refused egress-wall-unavailable cordon run --egress open true
}
