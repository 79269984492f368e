#!/usr/bin/env bats
# A run reaches its own servers by every name of this machine, and the host's only with a rule.
# Needs: node wget
# shellcheck disable=SC2016,SC2154

load ../lib/common

NAMES=(0.0.0.0 127.0.0.2 '[::]' app.localhost box alias.test)

setup() {
	common_setup
	# The machine's name has an address that is not loopback, as it has on many servers.
	printf '127.0.0.1 localhost\n::1 localhost\n127.0.1.1 other.test Alias.test\n192.0.2.7 box\n' >"$T/hosts"
	echo own >./who
	echo host >"$T/outside/who"
	cat >clients <<-'END'
		python3 -m http.server -b :: "$1" >/dev/null 2>&1 &
		until curl -fso /dev/null "localhost:$1"; do sleep 0.05; done
		for name in "${@:2}"; do
			url=http://$name:$1/who
			curl -gfsS "$url"
			wget -qO- "$url"
			python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode(), end="")' "$url"
		done
		node -e 'for (const name of process.argv.slice(2))
			fetch(`http://${name}:${process.argv[1]}/who`).then(r => r.text()).then(t => process.stdout.write(t))' "$@"
		kill $!
	END
}

# Runs a command on a machine that is called box and has the test's /etc/hosts.
named() {
	local user=(--user --map-current-user --keep-caps) drop=(setpriv --inh-caps=-all --ambient-caps=-all)
	! is_root || user=() drop=()
	unshare "${user[@]}" --mount --uts sh -ec 'mount -n --bind "$T/hosts" /etc/hosts
		python3 -c "import socket; socket.sethostname(\"box\")"; exec "$@"' - "${drop[@]}" "$@"
}

confined() { named cordon run --confinement "$CONFINEMENT" --timeout 60 "$@"; }

start_host_server() {
	background python3 -m http.server -b :: -d "$T/outside" 8123 2>"$T/log"
	eventually curl -fso /dev/null localhost:8123/who
}

reaches_its_own() {
	local CONFINEMENT=$1 rule
	start_host_server
	: >"$T/log"
	for rule in '' --allow-net=elsewhere.test; do
		run -0 confined ${rule:+"$rule"} -- bash clients 8123 "${NAMES[@]}"
		[[ $(grep -cx own <<<"$output") == $((4 * ${#NAMES[@]})) ]] || fail "$output"
		never_said blocked
	done
	[[ ! -s $T/log ]]
}

suggestions_work() {
	local CONFINEMENT=$1 name reply note all=''
	start_host_server
	for name in "${NAMES[@]}" localhost '[::1]'; do
		local fetch=(curl -gsS --noproxy '' "http://$name:8123/who")
		run -56 --separate-stderr confined -- "${fetch[@]}" --proxytunnel --include
		said 'is not on the allow-list'
		reply=${output##*run with } note=${stderr##*to allow it: }
		reply=${reply%%$'\n'*}
		reply=${reply%)*}
		note=${note%%; *}
		[[ $reply == "$note" ]] || fail "$reply differs from $note"
		eval "set -- $note"
		run -0 confined -q "$@" -- "${fetch[@]}"
		[[ $output == host ]] || fail "$name with $note: $output"
		all+=" $note"
	done
	eval "set -- $all"
	run -0 confined -q "$@" --allow-net '0.0.0.0:8123,[::]:8123' -- curl -sS 0.0.0.0:8123/who
	[[ $output == host ]]
	run -0 confined -q --allow-net 0.0.0.0:8123 --allow-net 127.0.0.2:8123 -- \
		curl -sS --noproxy '*' 0.0.0.0:8123/who 127.0.0.2:8123/who
	[[ $output == $'host\nhost' ]]
}

@test "control: unconfined, the clients reach a server by these names" {
	sed -i 's/192.0.2.7/127.0.0.1/' "$T/hosts"
	run -0 named bash clients 8123 0.0.0.0 127.0.0.2 '[::]' box alias.test
	[[ $(grep -cx own <<<"$output") == 20 ]]
}

@test "namespaces: every client reaches the run's server, not the host's" { reaches_its_own namespaces; }
@test "landlock: every client reaches the run's server, not the host's" { reaches_its_own landlock; }
@test "bubblewrap: every client reaches the run's server, not the host's" { reaches_its_own bubblewrap; }

@test "namespaces: the host's server is refused, until the suggested flags are pasted" { suggestions_work namespaces; }
@test "landlock: the host's server is refused, until the suggested flags are pasted" { suggestions_work landlock; }
@test "bubblewrap: the host's server is refused, until the suggested flags are pasted" { suggestions_work bubblewrap; }

@test "a client that polls for the run's server fails until the server is up" {
	local CONFINEMENT=namespaces name
	start_host_server
	for name in 0.0.0.0 127.0.0.1 127.0.0.2 '[::]' app.localhost box; do
		run -56 confined -q -- curl -gs --noproxy '' "http://$name:8123/who"
	done
	run -0 confined -q -- sh -c 'curl -s 0.0.0.0:8123/who && exit 1
		python3 -m http.server 8123 >/dev/null 2>&1 &
		until curl -s 0.0.0.0:8123/who; do sleep 0.05; done'
	[[ ${lines[0]} == own ]]
}

@test "a published port with no server yet gets no suggestion, since that would stop the launch" {
	local CONFINEMENT=namespaces
	run -56 confined --publish 8123 -- curl -sS 0.0.0.0:8123
	said 'could not connect to 0.0.0.0:8123: Connection refused'
	never_said --allow-net
}

@test "a run that shares the host's network gets no way through the proxy to its loopback" {
	local CONFINEMENT=namespaces
	start_host_server
	run -0 confined --egress door-only --allow-net elsewhere.test -- curl -sS 0.0.0.0:8123/who
	said 'is not on the allow-list; to allow it, run with --allow-net 0.0.0.0:8123'
	run -0 confined -q --egress door-only --allow-net 0.0.0.0:8123 -- curl -sS 0.0.0.0:8123/who
	[[ $output == host ]]
}

@test "loopback answers an echo request, and the host's setting stays as it was" {
	local CONFINEMENT before range=/proc/sys/net/ipv4/ping_group_range
	before=$(<"$range")
	for CONFINEMENT in namespaces landlock; do
		run -0 confined -- python3 -c 'from socket import *
s = socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP)
s.sendto(b"\x08\0\0\0\0\0\0\1echo", ("127.0.0.1", 0))
reply = s.recv(64)
print(reply[0], reply[8:].decode())'
		said '0 echo'
	done
	[[ $(<"$range") == "$before" ]]
}
