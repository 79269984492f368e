#!/usr/bin/env bats
# Seeing and stopping live runs: ps, runs and stop.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/live
load ../lib/vendors

@test "ps and runs tell two projects apart, with ports, refused hosts and changes" {
	mkdir "$HOME/app" "$T/other"
	cd "$HOME/app"
	start_run --checkpoint on --publish 39301 --allow-net allowed.invalid -- \
		'touch one two; curl -s http://refused.invalid/; curl -s https://refused.invalid/'
	local first=$RUN
	cd "$T/other"
	start_run -- :
	eventually sh -c 'cordon ps | grep -q refused.invalid'
	run -0 cordon ps
	[[ ${#lines[@]} == 3 ]]
	[[ ${lines[1]} == "$RUN"*"$T/other"* && ${lines[1]} != *refused.invalid* ]]
	[[ ${lines[2]} == "$first"*"~/app"*39301*" refused.invalid "* ]]
	run -0 cordon ps --format json
	json_is --arg id "$RUN" --argjson pid "$SUPERVISOR" \
		'keys == ["runs"] and (.runs[0] | .id == $id and .pid == $pid and .started_at)'
	json_is '.runs[1] | .refused_hosts == ["refused.invalid"] and .published[0].port == 39301'
	run -0 cordon stop "$first" </dev/null
	run -0 cordon runs
	[[ ${lines[1]} == "$RUN"*"$T/other"*running* ]]
	[[ ${lines[2]} == "$first"*"~/app"*"signalled 143"*" files"*39301*" refused.invalid "* ]]
}

@test "runs names the agent, and leaves out the hosts that it does not need" {
	with_toy
	echo 'unneeded_hosts: noise.invalid' >>"$PROFILES/toy.yaml"
	fake_vendor toy 'curl -s http://noise.invalid/ http://wanted.invalid:8080/'
	cordon run -q --gate off --allow-net allowed.invalid -- toy
	run -0 cordon runs --format json
	json_is '.runs[0] | .agent == "toy" and .refused_hosts == ["wanted.invalid:8080"]'
}

@test "ps shows a port that was published later" {
	start_run -- :
	cordon allow "$RUN" --publish 39302:3000 </dev/null
	run -0 cordon ps
	said " 39302:3000 "
}

@test "runs shows local time" {
	cordon run -q true
	local started
	started=$(cordon runs --format json | jq -r '.runs[0].started_at')
	for zone in AAA-9 BBB+7:30; do
		run -0 env TZ=$zone cordon runs
		said "$(TZ=$zone date -d "$started" '+%F %R')"
	done
}

@test "a project's name stays text in ps" {
	mkdir $'\e]0;x\n'
	cd $'\e]0;x\n'
	start_run -- :
	run -0 cordon ps
	said '\x1b]0;x\x0a'
	never_said $'\e'
}

@test "a killed run is not live, and neither is a run of another state directory" {
	start_run -- :
	run -0 env XDG_STATE_HOME="$T/elsewhere" cordon ps --format json
	json_is '.runs == []'
	run -0 cordon ps
	said "$RUN"
	kill -KILL "$SUPERVISOR"
	wait "$SUPERVISOR" || true
	run -0 cordon ps --format json
	json_is '.runs == []'
	eventually sh -c "cordon ps && test ! -e /var/tmp/cordon-$UID/live-$RUN"
	run -125 cordon stop "$RUN"
	said "has already ended"
}

@test "ps opens one file for each live run, and no journal" {
	cordon run -q true
	start_run --checkpoint on -- 'curl -s http://refused.invalid/'
	eventually sh -c 'cordon ps | grep -q refused.invalid'
	ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 strace -o "$T/calls" -e trace=%file cordon ps
	[[ $(grep -c "/live-$RUN/" "$T/calls") == 1 ]]
	run ! grep "$STATE/runs" "$T/calls"
	# For a run with another state directory, ps only asks whether its journal is here.
	XDG_STATE_HOME=$T/elsewhere background cordon run -q sh -c 'touch began; exec sleep 170' </dev/null
	eventually test -e began
	ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 strace -o "$T/calls" -e trace=%file cordon ps
	run ! grep "^open.*$STATE/runs" "$T/calls"
}

@test "ps says so if a run's summary has been made unreadable" {
	start_run -- :
	chmod 0 "/var/tmp/cordon-$UID/live-$RUN/summary"
	run -0 cordon ps
	if ! is_root; then
		said "a live run may be missing"
		run -125 cordon stop "$RUN" </dev/null
		said "cannot be found, because the mode"
		eval "$(sed -n 's/.*to repair it: //p' <<<"$output")"
		run -0 cordon ps
	fi
	chmod 600 "/var/tmp/cordon-$UID/live-$RUN/summary"
	never_said missing
	said "$RUN"
}

@test "a directory that made a launch fail is not kept for the next" {
	local user=(--user --map-current-user --keep-caps) drop="setpriv --inh-caps=-all --ambient-caps=-all"
	local shared=/var/tmp/cordon-$UID
	! is_root || user=() drop=
	cordon run -q true
	run -0 unshare "${user[@]}" --mount sh -ec "mount -n -t tmpfs -o mode=700 tmpfs $shared
		$drop cordon run -q true; rm $shared/spare/summary; mkdir $shared/spare/summary
		$drop cordon run -q true || $drop cordon run -q echo ran"
	said state-unwritable
	[[ ${lines[-1]} == ran ]]
}

@test "ps shows nothing of the run that had the directory before" {
	cordon run -q --publish 39303 curl -s 'http://earlier[1-9].invalid/' >/dev/null || true
	start_run -- 'curl -s http://later.invalid/'
	eventually sh -c 'cordon ps | grep -q later.invalid'
	run -0 cordon ps --format json
	json_is '.runs[0] | .refused_hosts == ["later.invalid"] and .published == []'
}

@test "when stop returns, the run is not listed and its seat is free" {
	# Each of the supervisor's last steps is delayed. One of them releases the seat.
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
	background strace -o /dev/null -e inject=utimensat:delay_enter=500ms \
		cordon run -q sh -c 'touch ready; exec sleep 170' </dev/null
	eventually test -e ready
	cordon stop last </dev/null
	run -0 cordon ps --format json
	json_is '.runs == []'
	run -0 cordon seat remove --yes default
}

@test "stop ends the named run alone, by id, by its start or as last" {
	start_run -- :
	local first=$RUN first_pid=$SUPERVISOR
	start_run -- :
	local second=$RUN
	mkdir "$T/other"
	cd "$T/other"
	start_run -- :
	cd "$T/work"
	run -2 cordon stop r
	said "starts several ids"
	run -2 cordon stop rnone
	run -2 cordon stop ''
	run -2 cordon stop
	run -0 cordon stop last --format json </dev/null
	json_is --arg id "$second" '.runs | length == 1 and .[0].id == $id and .[0].exit_code == 143'
	run -0 cordon stop "${first%?}" </dev/null
	wait "$first_pid" || [[ $? == 143 ]]
	run -0 cordon ps --format json
	json_is --arg id "$RUN" '[.runs[].id] == [$id]'
}

@test "stop ends a suspended run whose command ignores SIGTERM" {
	start_run -- 'trap "" TERM'
	kill -STOP "$SUPERVISOR"
	run -0 cordon stop last </dev/null
	said "signalled 137"
}

@test "stop does not signal the run that has taken over a finished run's directory" {
	start_run -- :
	local over=$RUN shared=/var/tmp/cordon-$UID
	cordon stop "$over" </dev/null
	start_run -- :
	# What stop would see if the directory changed hands just after it was opened.
	mkdir "$STATE/scratch/live-$over"
	ln "$shared/live-$RUN/summary" "$STATE/scratch/live-$over/summary"
	sed -i '/"event":"end"/d' "$STATE/runs/$over.jsonl"
	background flock "$STATE/scratch/live-$over" flock "$STATE/runs/$over.jsonl" \
		sh -c "touch $T/held; sleep 100"
	eventually test -e "$T/held"
	run -125 cordon stop "$over" </dev/null
	said "on another machine or by an older cordon"
	run -0 cordon ps --format json
	json_is --arg id "$RUN" '[.runs[].id] == [$id]'
}

@test "stop asks at a terminal" {
	start_run -- :
	run -1 script -qec "cordon stop last" /dev/null <<<n
	said "Stop run $RUN (a command in $T/work)?"
	kill -0 "$SUPERVISOR"
	run -0 script -qec "cordon stop last" /dev/null <<<y
	said "Stopped $RUN"
}

@test "a run cannot use the verbs that stop or remove" {
	start_run -- :
	refused control-verb-inside-run cordon run -q -- cordon stop "$RUN"
	refused control-verb-inside-run cordon run -q -- cordon prune --yes
	refused control-verb-inside-run cordon run -q -- cordon seat remove --yes default
	run -0 cordon run -q -- cordon ps
	never_said "$RUN"
	run -0 cordon run -q -- cordon seat list
	said "from inside a run"
	run -125 cordon run -q -- cordon show --follow
	said "outside it"
	kill -0 "$SUPERVISOR"
}
