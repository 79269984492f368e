#!/usr/bin/env bats
# `cordon run`: the grant, exit codes, the journal, and bad input.
# shellcheck disable=SC2016,SC2154

load ../lib/common
load ../lib/confined

@test "writes land in the workspace and in --write, and nowhere else" {
	check() {
		mkdir -m 777 "$T/outside/granted"
		confined --write "$T/outside/granted" -- touch here "$T/outside/granted/there"
		[[ -e here && -e $T/outside/granted/there ]]
		denied ENOENT,EACCES "touch $T/outside/no"
		denied EROFS,EACCES --read "$T/outside" "touch $T/outside/no"
		# With a root directory of its own, the run has its seat at that path.
		if has_rootfs; then inside "touch $HOME/no"; else denied EACCES "touch $HOME/no"; fi
		[[ ! -e $T/outside/no && ! -e $HOME/no ]]
		cordon run -q --confinement none -- touch "$T/outside/no"
		[[ -e $T/outside/no ]]
	}
	each check
}

@test "--read opens a path, and --read / all but cordon's state" {
	check() {
		echo canary >"$T/outside/file"
		denied ENOENT,EACCES "cat $T/outside/file"
		[[ $(confined --read "$T/outside/file" -- cat "$T/outside/file") == canary ]]
		[[ $(confined --read / -- sh -c "touch mine && cat $T/outside/file") == canary ]]
		denied EROFS,EACCES --read / "touch $T/outside/no"
		denied ENOENT,EACCES --read / "cat $STATE/runs/*.jsonl"
		cat "$STATE"/runs/*.jsonl >/dev/null
	}
	each check
}

@test "--hide takes a file or a directory out of the workspace, or is refused" {
	check() {
		mkdir -p deep/keys
		echo canary | tee .env deep/keys/key plain >/dev/null
		if ! has_rootfs; then
			refused rule-unenforceable confined --hide .env -- touch started
			[[ ! -e started ]]
			return
		fi
		inside 'cat .env deep/keys/key'
		confined --hide .env --hide deep/keys -- cat plain
		denied EACCES,EBUSY,EROFS --hide .env 'cat .env || mv .env moved || rm .env || echo x >.env'
		denied ENOENT,EBUSY,EROFS --hide deep/keys 'cat deep/keys/key || mv deep moved || touch deep/keys/new'
		denied ENOENT,EACCES --hide deep/keys 'unshare -Urm sh -c "umount deep/keys 2>/dev/null; cat deep/keys/key"'
		[[ $(cat .env deep/keys/key) == $'canary\ncanary' ]]
	}
	each check
}

@test "--hide holds in a readable tree under every confinement" {
	check() {
		echo canary | tee "$T/outside/hidden" "$T/outside/shown" >/dev/null
		confined --read "$T/outside" --hide "$T/outside/hidden" -- cat "$T/outside/shown"
		denied EACCES --read "$T/outside" --hide "$T/outside/hidden" "cat $T/outside/hidden"
	}
	each check
}

@test "the environment is built from a short list and --env" {
	export CANARY=secret-one ASKED=secret-two
	check() {
		run -0 confined --env ASKED --env 'SET=a b=c' --env ABSENT -- sh -c 'env; cat /proc/*/environ; true'
		said ASKED=secret-two
		said 'SET=a b=c'
		said LANG=C.UTF-8
		never_said secret-one
		never_said ABSENT=
	}
	each check
}

@test "the exit code is the command's own" {
	check() {
		run -3 inside 'sleep 1001 & exit 3'
		run -137 inside 'kill -KILL $$'
		run -143 inside 'kill -TERM $$'
		run -127 confined no-such-command
		echo text >plain
		run -126 confined ./plain
		echo 'exit 9' >script
		chmod +x script
		run -9 confined ./script
		no_process_matches 'sleep 1001'
	}
	each check
}

@test "a signal to cordon reaches the command, whose answer is the exit code" {
	signal_ends_with() {
		local status=0
		rm -f up
		background "${RUN[@]}" -q -- sh -c "$3; sleep 1002 & touch up; wait"
		eventually test -e up
		kill "-$1" $!
		wait $! || status=$?
		[[ $status == "$2" ]] || fail "SIG$1 gave $status"
		no_process_matches 'sleep 1002'
	}
	check() {
		signal_ends_with TERM 143 :
		signal_ends_with HUP 129 :
		signal_ends_with TERM 7 'trap "exit 7" TERM'
	}
	each check
}

@test "the deadline ends the whole tree with 124, by force if it must" {
	check() {
		run -124 confined --timeout 500ms -- sh -c 'setsid -f sleep 1003; touch up; kill -STOP $$'
		[[ -e up ]]
		no_process_matches 'sleep 1003'
		confined --timeout 1m true
	}
	each check
	run -124 cordon run --timeout 1s -- sh -c 'trap "" TERM; sleep 1003'
	said 'ended by SIGKILL at the deadline of 1s'
	no_process_matches 'sleep 1003'
}

@test "--expect counts only a regular file that this run wrote" {
	check() {
		confined --expect out -- sh -c 'echo 1 >out'
		run -123 confined --expect out -- chmod 600 out
		said "did not write $PWD/out"
		confined --expect out -- sh -c 'echo 22 >out'
		run -123 confined --expect fifo -- mkfifo fifo
		run -123 confined --expect link -- sh -c 'echo 3 >real; ln -s real link'
		echo old >"$T/outside/file"
		run -123 confined --expect dir/file -- ln -s "$T/outside" dir
		run -4 confined --expect never -- sh -c 'exit 4'
	}
	each check
}

@test "a normal run prints at most two lines of its own, and none when quiet" {
	run -0 --separate-stderr cordon run -- echo hello
	[[ $output == hello && ${#stderr_lines[@]} == 1 ]]
	said 'network: none'
	run -5 --separate-stderr cordon run -- sh -c 'echo {} >.mcp.json; exit 5'
	[[ -z $output && ${#stderr_lines[@]} == 2 && ${stderr_lines[1]} == *.mcp.json* ]]
	run -5 cordon run --quiet -- sh -c 'touch ordinary; exit 5'
	[[ -z $output ]]
	run -0 cordon run --quiet -- rm .mcp.json
	[[ $output == 'cordon: the run removed .mcp.json' ]]
}

@test "--dry-run starts nothing, and prints the plan that a run records" {
	run -0 cordon run --dry-run --write "$T/outside" -- touch started
	[[ ! -e started && $output =~ write\ +$T/outside\ +\(--write\) ]]
	said 'the next run on that seat inherits it'
	local planned
	planned=$(cordon run --dry-run --format json --write "$T/outside" -- touch started)
	cordon run -q --write "$T/outside" -- touch started
	local fields='.plan | del(.identity.stand_in, .notes, .facts)'
	diff <(jq "$fields" <<<"$planned") <(last_run | jq "$fields")
}

@test "the journal has the plan, the exit, artefacts and changes, but no secret" {
	export TOKEN=secret-passed
	run -0 cordon run --env TOKEN --env OTHER=secret-typed --expect out -- \
		sh -c 'touch out .mcp.json # secret-passed secret-typed'
	output=$(last_run)
	json_is '.ending == "exited" and .exit_code == 0 and .artefacts[0].written'
	json_is '.changes == ["created .mcp.json"] and any(.plan.env[]; .name == "TOKEN")'
	run -0 cordon show "$(jq -r .id <<<"$output")"
	said 'created .mcp.json'
	run -1 grep -r secret- "$STATE"
	cordon run -q --confinement none true
	output=$(last_run)
	json_is '.plan.confined == false'
}

@test "a run is on record before it ends, and as cut if cordon is killed" {
	background cordon run -q -- sh -c 'touch up; sleep 1004'
	eventually test -e up
	[[ $(last_run | jq -r .ending) == running ]]
	kill -KILL $!
	eventually no_process_matches 'sleep 1004'
	[[ $(last_run | jq -r .ending) == cut ]]
}

@test "an argument stays text in the list of runs" {
	cordon run -q -- true $'\e]0;title'
	run -0 cordon runs
	said '\x1b]0;title'
	never_said $'\e'
}

@test "journals past 90 days are pruned, and newer ones kept" {
	cordon run -q true
	cordon run -q true
	local journals=("$STATE"/runs/*.jsonl)
	touch -d '91 days ago' "${journals[0]}"
	touch -d '89 days ago' "${journals[1]}" "$STATE/runs/.pruned"
	cordon run -q true
	[[ ! -e ${journals[0]} && -e ${journals[1]} ]]
}

@test "a confinement that the host lacks is refused, and the command never starts" {
	refused confinement-unavailable "$CORDON_TEST_TOOLS/without" landlock cordon run --confinement landlock touch started
	refused confinement-unavailable "$CORDON_TEST_TOOLS/without" userns cordon run --confinement namespaces touch started
	never_said --privileged
	refused confinement-unavailable cordon run --confinement seatbelt touch started
	[[ ! -e started ]]
	"$CORDON_TEST_TOOLS/without" landlock cordon run --confinement namespaces touch started
	[[ -e started ]]
}

@test "bad input gets one line that names the cause" {
	one_line() {
		run "-$1" cordon "${@:3}"
		[[ ${#lines[@]} == 1 ]] || fail "$output"
		said "$2"
	}
	one_line 125 'did you mean --write?' run --wirte x touch started
	one_line 125 'did you mean landlock?' run --confinement landlok touch started
	one_line 125 "bad value 'soon'" run --timeout soon touch started
	one_line 125 "$PWD/missing: No such file" run --read missing touch started
	one_line 125 "$PWD/missing: No such file" run --hide missing touch started
	one_line 125 "is not a variable's name" run --env 'a b=c' touch started
	one_line 125 "bad value '../x'" run --seat ../x touch started
	one_line 125 nobody run --vendor nobody touch started
	one_line 125 'needs a value' run --read
	one_line 125 'no command' run
	one_line 2 'did you mean runs?' rnus
	one_line 2 'unexpected argument' runs extra
	[[ ! -e started ]]
}

@test "a run works inside a run" {
	[[ $(cordon run -q -- cordon run -q -- sh -c 'touch made; echo inner') == inner && -e made ]]
}
