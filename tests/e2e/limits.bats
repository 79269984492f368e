#!/usr/bin/env bats
# --max-processes and --max-memory. Most hosts that run these have no v2 controller: a guest does.

load ../lib/common
load ../lib/probe

# Prints how many children it could have at once, up to 40.
FORK='import os, time
for count in range(41):
    try:
        if count < 40 and not os.fork():
            os.closerange(0, 3); time.sleep(30); os._exit(0)
    except BlockingIOError:
        break
print(count)'

@test "--max-processes counts the run's processes exactly, and the record says by what means" {
	for confinement in namespaces landlock; do
		run -0 --separate-stderr cordon run --confinement $confinement --max-processes 8 python3 -c "$FORK"
		[[ $output == 7 ]]
	done
	run -0 jq -rs '[.. | .means? // empty] | unique[]' "$STATE"/runs/*.jsonl
	[[ $output == rlimit || $output == cgroup-v2 ]]
	run -0 --separate-stderr cordon run python3 -c "$FORK"
	[[ $output == 40 ]]
}

@test "--max-memory is enforced or refused, and never ignored" {
	grow=(python3 -c 'print(len(b"x" * (128 << 20)))')
	run -0 cordon run "${grow[@]}"
	run cordon run --max-memory 48M "${grow[@]}"
	never_said 134217728
	if [[ $status == 125 ]]; then
		said "rule-unenforceable: --max-memory"
	else
		[[ $status == 137 ]]
		run -0 cordon run --max-memory 256M "${grow[@]}"
	fi
}

@test "an rlimit does not bind root, so it is not offered for an unconfined root" {
	need_root
	run cordon run --confinement none --max-processes 8 python3 -c "$FORK"
	[[ $status == 125 && $output == *rule-unenforceable* || ${lines[0]} == 7 || ${lines[-1]} == 7 ]]
}

@test "an ordinary user's limits use a delegated cgroup, which is removed afterwards" {
	need_root
	grep -qs 'memory.*pids' "${CGROUP-}/cgroup.controllers" || skip "no cgroup v2 controllers"
	chown -R 4242 "$CGROUP" "$HOME" .
	# shellcheck disable=SC2016
	delegated=(sh -c 'echo 0 >"$0/leaf/cgroup.procs" && exec "$@"' "$CGROUP"
		setpriv --reuid 4242 --regid 4242 --clear-groups "$CORDON" run)
	run -0 --separate-stderr "${delegated[@]}" --max-processes 8 --max-memory 256M python3 -c "$FORK"
	[[ $output == 7 ]]
	run -0 jq -rs '[.. | .means? // empty] | unique[]' "$STATE"/runs/*.jsonl
	[[ $output == cgroup-v2 && -z $(find "$CGROUP" -name 'cordon-r*') ]]
	# A run beside the caller's cgroup would escape that one's own ceiling.
	echo 512M >"$CGROUP/leaf/memory.max"
	refused rule-unenforceable "${delegated[@]}" --max-memory 1G true
}
