# shellcheck shell=bash
# For tests that widen a live run: a server on the host, and a run that obeys the test.

# Serves the text "served" on port $1 of the address $2.
serve() {
	mkdir -p "$T/www"
	echo served >"$T/www/index.html"
	background python3 -m http.server --bind "${2:-127.0.0.1}" --directory "$T/www" "$1" 2>/dev/null >&2
	eventually curl -sf -o /dev/null "http://${2:-127.0.0.1}:$1/"
}

# start_agent WORD...: the words start `cordon run`. The run executes each script that `agent`
# leaves in its workspace. Sets ID, WORKSPACE and SUPERVISOR.
start_agent() {
	WORKSPACE=$PWD
	rm -f id
	# shellcheck disable=SC2016
	background "$@" -- sh -c 'echo $CORDON_RUN >id.new; mv id.new id
		until [ -e quit ]; do
			if [ -e job ]; then mv job job.sh; sh job.sh >out 2>&1; echo $? >status.new; mv status.new status; fi
			sleep 0.02
		done; rm quit' </dev/null 2>"$T/launch.log"
	SUPERVISOR=$!
	eventually test -e id || fail "$(cat "$T/launch.log")" || return
	# shellcheck disable=SC2034
	ID=$(<id)
}

# agent SCRIPT: has that run execute it, and gives its output and status.
agent() {
	rm -f "$WORKSPACE/status"
	echo "$1" >"$WORKSPACE/job.new"
	mv "$WORKSPACE/job.new" "$WORKSPACE/job"
	eventually test -e "$WORKSPACE/status" || return 99
	cat "$WORKSPACE/out"
	return "$(<"$WORKSPACE/status")"
}

end_agent() {
	touch "$WORKSPACE/quit"
	wait "$SUPERVISOR"
}

allow() { cordon allow "$@" </dev/null; }

# events_are ID EXPRESSION: whether jq finds it true of the list of the run's events.
events_are() {
	jq -se "$2" "$STATE/runs/$1.jsonl" >/dev/null || fail "not true: $2 of $(tail -n +2 "$STATE/runs/$1.jsonl" | head -20)"
}

# Sets NAMED to the words that run a command with the hosts file $1, and no name server.
with_hosts() {
	printf '127.0.0.1 localhost\n%s\n' "$1" >"$T/hosts"
	echo 'nameserver 127.0.0.1' >"$T/resolv.conf"
	# shellcheck disable=SC2016
	own_mounts 'for f in hosts resolv.conf; do mount -n --bind "$T/$f" "/etc/$f"; done'
	# shellcheck disable=SC2034
	NAMED=("${MOUNTED[@]}")
}
