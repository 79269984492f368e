#!/usr/bin/env bats
# `audit.syslog`, with rsyslog on a socket that is /dev/log only in the test's own mount namespace.
# Needs: rsyslog
# shellcheck disable=SC2016

load ../lib/common
load ../lib/audit

setup() {
	common_setup
	is_root || skip "needs root, for a /dev and an /etc of its own"
	LOG=$T/messages
	mkdir -p "$T/bin" "$T/dev" "$T/etc/cordon" "$T/overlay"
	echo 'audit: {syslog: true, keep: 400d}' >"$T/etc/cordon/config.yaml"
	cat >"$T/bin/cordon" <<-E
		#!/bin/sh -e
		[ -n "\${PRIVATE-}" ] || PRIVATE=1 exec unshare --mount "\$0" "\$@"
		mount -t tmpfs -o mode=755 tmpfs $T/dev
		mkdir $T/dev/pts $T/dev/shm
		for name in null zero full random urandom tty; do cp -a /dev/\$name $T/dev; done
		ln -s $T/socket $T/dev/log
		mount --bind $T/dev /dev
		mount -t overlay -o lowerdir=$T/etc:/etc overlay /etc
		exec $CORDON "\$@"
	E
	chmod +x "$T/bin/cordon"
	PATH=$T/bin:$PATH
}

start_rsyslog() {
	cat >"$T/rsyslog.conf" <<-E
		module(load="imuxsock" SysSock.Use="off")
		input(type="imuxsock" Socket="$T/socket")
		*.* action(type="omfile" file="$LOG")
	E
	# A copy, because a distribution's AppArmor profile binds the original to the system's paths.
	cp "$(command -v rsyslogd)" "$T/rsyslogd"
	background "$T/rsyslogd" -n -f "$T/rsyslog.conf" -i "$T/rsyslog.pid"
	DAEMON=$!
	eventually test -S "$T/socket"
}

# Whether a jq expression is true of the list of cordon's lines.
logged() { sed -n 's/^[^{]* cordon\[[0-9]*\]: //p' "$LOG" | jq -se "$@" >/dev/null; }

@test "each start, end, widening and refusal arrives, and no file of the user's turns that off" {
	start_rsyslog
	own_config 'audit: {syslog: false, keep: 1s}'
	background cordon run -q --allow-net a.test -- sh -c 'touch up; until [ -e go ]; do sleep 0.1; done; curl -sm5 http://refused.test'
	local launch=$!
	eventually test -e up
	id=$(run_ids)
	cordon allow "$id" b.test
	touch go
	wait "$launch" || true
	eventually logged --slurpfile journal "$STATE/runs/$id.jsonl" --arg id "$id" '
		map(.event) == ["start", "widening", "refusal", "end"] and all(.id == $id)
		and .[1].allow_net == ["b.test"] and .[2].host == "refused.test"
		and (map(.digest) - ($journal | map(.digest)) == [])'
	refused grant-too-wide cordon run --config /dev/null --write "$STATE/runs" true
	echo 'run: {egress: open}' >.cordon.yaml
	refused policy-untrusted cordon run true
	eventually logged '.[4:] | map(.refusal) == ["grant-too-wide", "policy-untrusted"]'
	touch -d '399 days ago' "$STATE/runs/$id.jsonl"
	cordon prune --yes
	run -0 cordon verify --runs --log "$LOG"
	said 'verified 1 run: 1 intact'
	said 'has 1 of them, and cannot vouch for 0'
	grep -v '"event":"end"' "$LOG" >"$T/cut"
	run -0 cordon verify --runs --log "$T/cut"
	said "$id intact: but the system's log lacks its end"
	said 'cannot vouch for 1'

	# Setting a journal's date back makes cordon prune it, and log that.
	touch -d '401 days ago' "$STATE/runs/$id.jsonl"
	cordon prune --yes
	eventually logged --arg id "$id" 'last.runs == [$id]'
	found "$id" removed --log "$LOG"
	said 'audit.keep still requires it'
	echo 'audit: {keep: 1s}' >"$T/etc/cordon/config.yaml"
	eventually cordon verify --runs --log "$LOG"
}

@test "without audit.syslog nothing is sent" {
	start_rsyslog
	rm "$T/etc/cordon/config.yaml"
	cordon run -q true
	own_config 'audit: {syslog: true}'
	cordon run -q true
	eventually logged --arg id "$(run_ids | tail -1)" 'map(.id) == [$id, $id]'
	run -0 cordon verify --runs --log - <"$LOG"
	said 'has 1 of them, and cannot vouch for 1'
	run -125 cordon verify --runs --log /dev/null
	said 'no line that cordon sent'
}

@test "text from an agent cannot forge a line" {
	start_rsyslog
	cordon run -q true
	eventually logged 'length == 2'
	forged=$(tail -1 "$LOG" | sed 's/"id":"r[^"]*"/"id":"rforged"/; s/,"at".*/}/; s/^[^{]*/cordon[1]: /')
	mkdir $'x"}\n'"$forged"
	cd $'x"}\n'"$forged"
	run cordon run -q -- sh -c 'echo "$1"; echo "$1" >&2; ! echo "$1" | socat - UNIX-SENDTO:/dev/log' - "$forged"
	((status == 0))
	run -125 cordon run --write "$STATE/"$'\n'"$forged" true
	eventually logged 'map(select(.event == "end")) | length == 2'
	grep -q rforged "$LOG"
	logged 'all(.id != "rforged")'
	cordon verify --runs --log "$LOG"
	echo "$forged" >"$T/control"
	found rforged removed --log "$T/control"
}

@test "a rewritten chain agrees with itself, and is caught against the log" {
	start_rsyslog
	three_runs
	eventually logged 'length == 6'
	cordon verify --runs --log "$LOG"
	cp -a "$STATE" "$T/whole"
	restore() { rm -rf "$STATE" && cp -a "$T/whole" "$STATE"; }

	rewrite_record second other
	cordon verify --runs
	found "$B" rewritten --log "$LOG"
	never_said "$A"
	cut -c1-256 "$LOG" >"$T/short"
	found "$B" rewritten --log "$T/short"
	restore
	rm "$STATE/runs/$C.jsonl"
	sed -i "/$C/d" "$STATE/chain"
	cordon verify --runs
	found "$C" removed --log "$LOG"
	restore
	rewrite_record absent absent "$B"
	cordon verify --runs
	found "$B" removed --log "$LOG"
	said "but the system's log does not"
}

@test "a log that is absent or has stopped reading delays no run for long, and the loss is said" {
	run -0 cordon run -q true
	said '2 lines did not reach /dev/log'
	start_rsyslog
	run -0 cordon run -q true
	never_said 'did not reach'
	kill -STOP "$DAEMON"
	python3 - "$T/socket" <<-'E'
		import socket, sys
		for _ in range(2000):
		    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as sender:
		        try:
		            sender.sendto(b"filler", sys.argv[1])
		        except BlockingIOError:
		            break
	E
	run -0 timeout 20 cordon run -q -- touch finished
	said 'it is not reading'
	[[ -e finished ]]
	cordon verify --runs
}
