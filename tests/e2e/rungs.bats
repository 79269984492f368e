#!/usr/bin/env bats
# The rungs that are not a network namespace.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/probe

# Answers HTTP on port 8000 of every loopback address.
serve() {
	echo served >"$T/outside/index.html"
	background python3 -m http.server --bind :: --directory "$T/outside" 8000 2>/dev/null >&2
	eventually curl -sf -o /dev/null http://127.0.0.1:8000/
}

start_sleeper() {
	rm -f up
	background cordon run --rung "$1" sh -c 'touch up; exec sleep 60'
	eventually test -e up
}

nothing_left() {
	[[ -z $(nft list ruleset)$(find "$CGROUP" -name 'cordon-r*')$(ls -A "$STATE/leases") ]]
}

swept() { cordon runs >/dev/null && nothing_left; }

@test "a firewall rung lets the door through, and nothing beside it" {
	need_firewall
	serve
	for rung in cgroup-v2 separate-uid; do
		run -0 --separate-stderr cordon run --rung $rung --allow-net 127.0.0.3:8000 sh -c '
			curl -sf http://127.0.0.3:8000/
			for host in 127.0.0.1 127.0.0.3 "[::1]" "[::ffff:127.0.0.1]"; do
				curl -sg --noproxy "*" "http://$host:8000/"; echo $?
			done'
		[[ $(xargs <<<"$output") == "served 7 7 7 7" ]]
		nothing_left
	done
	run -0 --separate-stderr cordon run --egress open curl -sg http://127.0.0.3:8000/ 'http://[::1]:8000/'
	[[ $(xargs <<<"$output") == "served served" ]]
}

@test "a firewall rung opens a --host-port, and refuses --publish" {
	need_firewall
	serve
	run -0 --separate-stderr cordon run --rung separate-uid --host-port 8000 sh -c \
		'curl -s --noproxy "*" http://127.0.0.1:8000/ http://127.0.0.2:8000/; echo $?'
	[[ $(xargs <<<"$output") == "served 7" ]]
	run -125 cordon run --rung cgroup-v2 --publish 8001 true
	said "--publish"
}

@test "a wall binds its own run alone, stands while that lives, and is swept after a crash" {
	need_firewall
	serve
	for rung in cgroup-v2 separate-uid; do
		start_sleeper $rung
		run -0 curl -sf http://127.0.0.1:8000/
		run ! swept
		[[ $(nft list tables | wc -l) == 1 ]]
		kill -KILL "${BACKGROUND[-1]}"
		wait "${BACKGROUND[-1]}" || true
		# Another network namespace cannot see the table, so it must leave the cleanup record.
		unshare --net cordon runs
		[[ -n $(nft list tables) ]]
		eventually swept
	done
}

@test "the cgroup rung holds inside a cgroup namespace" {
	need_firewall
	serve
	run -7 sh -c 'echo 0 >"$1/leaf/cgroup.procs" && exec unshare --cgroup --mount sh -c "$2" sh "$3"' sh "$CGROUP" \
		'mount -t tmpfs none /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup &&
		exec "$1" run --rung cgroup-v2 curl -s http://127.0.0.1:8000/' "$CORDON"
	nothing_left
}

@test "the firewall is touched only for a run that nothing else can wall in" {
	need_firewall
	mkdir "$T/spy"
	printf '#!/bin/sh\necho >>"%s"\nexec %s "$@"\n' "$T/called" "$(command -v nft)" >"$T/spy/nft"
	chmod 755 "$T/spy/nft"
	PATH=$T/spy:$PATH
	run -0 cordon run --allow-net ok.test true
	# A new network namespace needs its loopback raised, and the socket broker needs Landlock.
	run -0 without loopback,landlock cordon run true
	said "network restricted by seccomp"
	[[ ! -e $T/called ]]
	run -0 without loopback,landlock cordon run --allow-net ok.test true
	said "network restricted by cgroup-v2"
	[[ -e $T/called ]]
}

@test "a rung that cannot serve is refused by name" {
	refused egress-wall-unavailable cordon run --rung seccomp --allow-net ok.test touch ran
	said "blocks all hosts and ports"
	refused egress-wall-unavailable cordon run --rung seatbelt-network-deny touch ran
	refused egress-wall-unavailable cordon run --confinement none --rung separate-uid touch ran
	is_root || refused egress-wall-unavailable cordon run --rung cgroup-v2 touch ran
	run -125 cordon run --rung netns --egress open touch ran
	said "drop one"
	[[ ! -e ran ]]
	run -0 cordon run --rung seccomp touch ran
	[[ -e ran ]]
}
