#!/usr/bin/env bats
# What cordon says to a newcomer: the lines around a run, the refusals and --help.
# shellcheck disable=SC2016,SC2088,SC2154

load ../lib/common
load ../lib/vendors

GLOSSARY='(door|wall|rung|seat|cell|grant|custody|gate|witness|ledger|launcher|domain)(s|d|ed)?'
GLOSSARY+='|NESTS|COLLIDES|HANGS|LEAKS|INDETERMINATE'

setup() {
	common_setup
	mkdir -p "$HOME/src/app"
	cd "$HOME/src/app" || return
}

# Fails if standard input has a glossary word outside a flag, a flag's value or a refusal's name.
is_plain() {
	local found
	found=$(sed -E 's/--egress wall|door-only|--[a-z-]+|refused: [a-z-]+://g
		s/\b(wall|seat)[:,)]//g' | grep -wE "$GLOSSARY") || return 0
	fail "needs the glossary: $found"
}

# launch_says LINE OPTION...: a run of `true` prints exactly this.
launch_says() {
	run -0 cordon run "${@:2}" -- true
	[[ $output == "cordon: $1" ]] || fail "expected 'cordon: $1', not: $output"
}

list_verbs() {
	mapfile -t VERBS < <(cordon --help | sed -n 's/^  \([a-z-]\+\( [a-z-]\+\)\?\)  .*/\1/p')
	((${#VERBS[@]} >= 16))
}

@test "the check for glossary words can fail" {
	run ! is_plain <<<"network closed but for the door"
	run ! is_plain <<<"toy 1.0.0 NESTS"
	is_plain <<<"use --read-only-seat, or --egress door-only"
}

@test "the launch line says what can be written" {
	mkdir ~/a ~/b ~/c sub
	launch_says 'can write ~/src/app; network: none'
	launch_says 'can write ~/src/app; network: none' --write sub --read ~/a
	launch_says 'can write ~/src/app and ~/a; network: none' --write ~/a
	launch_says "can write ~/src/app, ~/a and $T/outside; network: none" \
		--write ~/a --write "$T/outside"
	launch_says 'can write ~/src/app, ~/a and 2 more; network: none' \
		--write ~/a --write ~/b --write ~/c
	launch_says '~/src/app is read-only; network: none' --read .
	launch_says '~/src/app is read-only; can write ~/a; network: none' --read . --write ~/a
	launch_says 'unconfined: can reach every file and socket of yours; network: unrestricted' \
		--confinement none --egress open
	run -0 cordon run --explain -- true
	[[ ${lines[0]} == 'cordon: can write ~/src/app; network: none' ]]
}

@test "the launch line names a repository that is writable from its subdirectory" {
	git init -q ~/src
	launch_says "can write ~/src/app and ~/src/.git; network: none; the checkout is read-only outside this subdirectory (start at its top, or add --write $HOME/src)"
}

@test "the launch line says what the network reaches" {
	local start='can write ~/src/app; network:'
	launch_says "$start a.test" --allow-net a.test,a.test
	launch_says "$start a.test and b.test:22" --allow-net a.test,b.test:22
	launch_says "$start a.test and 2 more" --allow-net a.test,b.test,c.test
	launch_says "$start host port 31401" --host-port 31401
	launch_says "$start a.test, host ports 31401 and 31402, incoming on port 31403" \
		--allow-net a.test --host-port 31401,31402 --publish 31403
	launch_says "$start unrestricted" --egress open --allow-net a.test
	run -0 cordon run --egress door-only --allow-net a.test -- true
	said "$start unrestricted (programs that use the proxy reach a.test)"
}

@test "the launch line says whether the agent was checked" {
	with_toy
	local rest='can write ~/src/app; network: none'
	run -0 --separate-stderr cordon run --gate off -- toy
	[[ ${stderr_lines[0]} == "cordon: toy"*", not checked for this run; $rest" ]]
	run -0 --separate-stderr cordon run -- toy
	[[ ${stderr_lines[0]} == "cordon: toy 1.0.0, checked on this machine just now; $rest" ]]
	run -0 --separate-stderr cordon run -- toy
	[[ ${stderr_lines[0]} == "cordon: toy 1.0.0, checked on this machine; $rest" ]]
	last_run
	json_is '.plan.notes == ["toy 1.0.0, checked on this machine"]'
}

@test "a weaker sandbox is announced with its cause and its gaps" {
	if is_root; then skip "needs an ordinary user: root is refused without user namespaces"; fi
	run -0 "$CORDON_TEST_TOOLS/without" userns cordon run -- true
	said 'cordon: can write ~/src/app; network: none; fell back to landlock without namespaces'
	said 'because namespaces fail here'
	said 'gaps, which --dry-run lists'
	is_plain <<<"$output"
}

@test "refusals to launch are plain, and say what to do" {
	with_toy
	refused cell-unmeasured cordon run --gate require -- toy
	said 'has not been measured here'
	said 'measure it with `cordon measure toy'
	is_plain <<<"$output"
	refused cell-failed cordon run --confinement landlock --vendor-sandbox on -- toy
	said 'toy 1.0.0 cannot do its work under landlock with its own sandbox on'
	said 'try --vendor-sandbox off'
	is_plain <<<"$output"
	refused egress-wall-unavailable cordon run --rung seccomp --allow-net a.test -- true
	said 'blocks all hosts and ports'
	is_plain <<<"$output"
}

@test "the closing line names the run when its record has more to show" {
	run -0 cordon run -- sh -c 'echo {} >.mcp.json'
	[[ ${lines[1]} =~ see\ \`cordon\ show\ ([^\`]+)\`$ ]]
	run -0 cordon show "${BASH_REMATCH[1]}"
	said .mcp.json
}

@test "--explain is suggested only where the sandbox may be the cause" {
	install -m 755 /bin/true "$T/outside/tool"
	run -127 cordon run -- sh -c '"$0"' "$T/outside/tool"
	said 'run it again with --explain'
	run -0 cordon run --read "$T/outside" -- sh -c '"$0"' "$T/outside/tool"
	run -159 cordon run -- sh -c 'ulimit -c 0; kill -SYS $$'
	said 'run it again with --explain'
	ln -s "$T/outside/tool" link
	run -127 cordon run -- ./link
	said 'that file exists outside the sandbox; run it again with --explain'

	run -2 cordon run -- sh -c 'exit 2'
	((${#lines[@]} == 1))
	run -127 cordon run -- no-such-command
	never_said --explain
	run -124 cordon run --timeout 100ms -- sleep 20
	never_said --explain
	run -127 cordon run --confinement none -- sh -c no-such-command
	never_said --explain
	run -127 cordon run --explain -- sh -c no-such-command
	never_said 'run it again'
}

@test "a run that the user ends with a signal gets no hint" {
	local signal pid status
	for signal in TERM HUP; do
		background cordon run -- sh -c "touch $signal; exec sleep 20" 2>"$T/said"
		pid=$! status=0
		eventually test -e $signal
		kill -$signal $pid
		wait $pid || status=$?
		((status == 128 + $(kill -l $signal)))
		[[ $(<"$T/said") == 'cordon: can write ~/src/app; network: none' ]]
	done
}

@test "every --help has an example, fits a terminal and needs no glossary" {
	list_verbs
	for verb in "" "${VERBS[@]}"; do
		# shellcheck disable=SC2086 # A verb may be two words.
		run -0 cordon $verb --help
		sed -n '/^Examples:/,$p' <<<"$output" | grep -q "^  cordon $verb" ||
			fail "no example for '$verb'"
		# The verbs that manage seats have that word in their name, and explain it.
		[[ $verb != seat* ]] || output=${output//seat/home}
		is_plain <<<"${output//  seat /}"
		run -1 grep -E '^.{81}' <<<"$output"
	done
}

@test "every option that takes a value shows its default, and all of its choices" {
	local verb entry flag choice seen=0
	list_verbs
	for verb in "${VERBS[@]}"; do
		read -ra words <<<"$verb"
		# Each option, joined with its further lines.
		while read -r entry; do
			[[ $entry =~ ^(-.,\ )?(--[a-z-]+)\ [A-Z] ]] || continue
			flag=${BASH_REMATCH[2]} seen=$((seen + 1))
			[[ $entry == *"default: "* ]] || fail "$verb $flag shows no default"
			# The parser's complaint about an empty value lists the real choices.
			run ! cordon "${words[@]}" "$flag="
			[[ $output =~ expected\ ([a-z0-9-]+(,\ [a-z0-9-]+)*\ or\ [a-z-]+) ]] || continue
			for choice in ${BASH_REMATCH[1]//,/}; do
				[[ $choice == or || $entry == *" $choice"* ]] || fail "$verb $flag lacks $choice"
			done
		done < <(cordon "${words[@]}" --help | sed -z 's/\n    */ /g')
	done
	((seen > 60))
}

@test "every example's options are accepted by its verb" {
	local verb example
	list_verbs
	for verb in "${VERBS[@]}"; do
		read -ra words <<<"$verb"
		while read -r example; do
			# --help ends the parsing, so nothing is run.
			read -ra arguments <<<"${example%% -- *}"
			[[ $verb == show ]] || run -0 cordon "${arguments[@]:1}" --help
		done < <(cordon "${words[@]}" --help | grep '^  cordon ')
	done
}
