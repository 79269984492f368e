#!/usr/bin/env bats
# kill -9 at random moments. The seed is fixed; the moments also depend on the machine.

load ../lib/common

ROUNDS=200

@test "whenever cordon is killed, the ledger is whole and nothing is left behind" {
	local ledger=$STATE/ledger.db round mounts killed=0
	local -A took
	XDG_STATE_HOME=$T/other cordon measure proc >/dev/null
	XDG_STATE_HOME=$T/other cordon export -o "$T/evidence"
	local verbs=(
		'run -q --allow-net ok.test -- sh -c "setsid -f sleep 1010; sleep 0.02"'
		'measure --confinement namespaces proc'
		"import $T/evidence"
	)
	for round in "${!verbs[@]}"; do
		local began=${EPOCHREALTIME/./}
		eval "cordon ${verbs[round]}" >/dev/null
		took[$round]=$(((${EPOCHREALTIME/./} - began) / 1000 + 1))
	done
	mounts=$(cat /proc/self/mountinfo)
	RANDOM=1
	for ((round = 0; round < ROUNDS; round++)); do
		local which=$((round % 3)) status=0
		sqlite3 "$ledger" 'SELECT id FROM cells WHERE finished' | sort >"$T/before"
		eval "exec cordon ${verbs[which]}" >/dev/null 2>&1 3>&- &
		sleep "$(printf '%d.%03d' $((took[$which] / 1000)) $((RANDOM % (took[$which] % 1000 + 1))))"
		kill -KILL $! 2>/dev/null || true
		wait $! 2>/dev/null || status=$?
		((status != 137)) || killed=$((killed + 1))
		eventually no_process_matches 'cordon(-[a-z]+)?( |$)|sleep 1010'
		[[ $(sqlite3 "$ledger" 'PRAGMA integrity_check') == ok ]]
		[[ -z $(sqlite3 "$ledger" 'SELECT id FROM cells WHERE finished' | sort | comm -13 - "$T/before") ]]
	done
	((killed > ROUNDS / 4)) || fail "only $killed rounds were cut short"
	local id unfinished=0
	for id in $(sqlite3 "$ledger" 'SELECT id FROM cells WHERE NOT finished'); do
		run -0 cordon show --format json "$id"
		json_is '.cells[0].verdict == "INDETERMINATE"'
		unfinished=$((unfinished + 1))
	done
	((unfinished > 0))
	run -0 cordon matrix --format json
	json_is 'any(.cells[]; .vendor == "proc" and .confinement == "namespaces" and .verdict == "NESTS")'
	run -0 cordon runs --limit 1000 --format json
	json_is 'all(.runs[]; .ending == "cut" or .exit_code == 0) and any(.runs[]; .ending == "cut")'
	[[ $(cat /proc/self/mountinfo) == "$mounts" && -z $(find "$STATE" -name '*.tmp' -o -path '*/scratch/*') ]]
}
