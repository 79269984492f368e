#!/usr/bin/env bats
# Machines through a real sshd and the real client. Each remote machine has a home of its own.
# Needs: sshd tmux
# shellcheck disable=SC2016,SC2028

load ../lib/common
load ../lib/screen

listening() { [[ $(ss -Hltn "sport = :$1") ]]; }

# machine NAME PORT: an sshd whose users live in $T/NAME.
machine() {
	mkdir -p "$T/$1"
	cat >"$T/ssh/$1.conf" <<-EOF
		ListenAddress 127.0.0.1:$2
		HostKey $T/ssh/host
		AuthorizedKeysFile $T/ssh/user.pub
		StrictModes no
		PermitUserRC no
		PidFile none
		SetEnv HOME=$T/$1 PATH=$(dirname "$CORDON"):/usr/bin:/bin
	EOF
	background /usr/sbin/sshd -D -f "$T/ssh/$1.conf" -E "$T/ssh/$1.log"
	eventually listening "$2"
	named "$1" "$2"
}

named() {
	printf 'Host %s-host\n\tHostName 127.0.0.1\n\tPort %s\n' "$1" "$2" >>"$T/ssh/config"
	cordon machine add "$1" --ssh "$1-host"
}

# ssh finds ~/.ssh through the password file and not HOME, so a wrapper names the test's own.
setup() {
	common_setup
	mkdir "$T/ssh" "$T/bin"
	! is_root || mkdir -p /run/sshd
	ssh-keygen -q -t ed25519 -N '' -f "$T/ssh/host"
	ssh-keygen -q -t ed25519 -N '' -f "$T/ssh/user"
	echo "far $(cat "$T/ssh/host.pub")" >"$T/ssh/known"
	cat >"$T/ssh/config" <<-EOF
		IdentityFile $T/ssh/user
		IdentitiesOnly yes
		UserKnownHostsFile $T/ssh/known
		HostKeyAlias far
		StrictHostKeyChecking yes
		KexAlgorithms curve25519-sha256
	EOF
	printf '#!/bin/sh\nexec /usr/bin/ssh -F %s "$@"\n' "$T/ssh/config" >"$T/bin/ssh"
	chmod +x "$T/bin/ssh"
	PATH=$T/bin:$PATH
	machine box 2201
}

teardown() {
	screen_close
	common_teardown
}

remote() { HOME=$T/box cordon "$@"; }
remote_run_ended() { remote runs --format json | jq -e '.runs[0].ended_at' >/dev/null; }
measure() { cordon measure agent-loop --confinement namespaces "$@"; }

@test "probe and measure happen there, and their records come here under the machine's name" {
	run -0 --separate-stderr cordon probe --machine box --format json
	json_is '.machine == "box" and .source == "remote"'
	run -0 cordon show "$(jq -r .id <<<"$output")"
	said "of box"
	run -0 --separate-stderr measure --machine box --format json
	json_is '[.cells[] | [.machine, .verdict]] == [["box", "NESTS"]]'
	local id
	id=$(jq -r '.cells[0].id' <<<"$output")
	run -0 remote show "$id"
	run -0 cordon show "$id" --format json
	json_is '.cells[0] | .machine == "box" and .source == "remote"'
	run -0 cordon decide agent-loop --machine box
	said "machine box: yes"
	# The same kernel and files, and still no evidence for this machine.
	run -3 cordon decide agent-loop
	refused cell-unmeasured cordon run --gate require agent-loop hello
}

@test "matrix and decide see a cell go stale over there" {
	run -3 cordon decide agent-loop --machine box
	measure --machine box
	run -0 --separate-stderr cordon matrix --machine box --format json
	json_is '[.cells[] | select(.verdict) | .stale] == [false]'
	json_is 'any(.cells[]; .verdict == null and .machine == "box")'
	mkdir -p "$T/box/.config/cordon/vendors"
	sed 's/api.openai.com/api.example.com/' "$LIBEXEC/../../share/cordon/vendors/agent-loop.yaml" \
		>"$T/box/.config/cordon/vendors/agent-loop.yaml"
	run -0 --separate-stderr cordon matrix --machine box --format json
	json_is '[.cells[] | select(.verdict) | .stale] == [true]'
	run -3 --separate-stderr cordon decide agent-loop --machine box --format json
	json_is '.machine == "box" and .answer == "unknown" and .cell.stale'
}

@test "a cell that fails there is a no here" {
	run -0 cordon measure agent-loop --confinement none --machine box
	said LEAKS
	run -1 cordon decide agent-loop --confinement none --machine box
}

@test "arguments arrive byte for byte, and no shell sees them" {
	local words=('' 'a  b' "it's" '"$HOME"' '$(touch ran)' '`touch ran`' '*' $'two\nlines' $'\xff\x01' "\\" '!!' --machine --)
	cordon run -q --machine box --env $'ODD=a b\n\xfe' -- sh -c 'printf "%s\0" "$ODD" "$@"' sh "${words[@]}" >"$T/got"
	printf '%s\0' $'a b\n\xfe' "${words[@]}" | cmp - "$T/got"
	[[ -z $(find "$T" -name ran) ]]
}

@test "the three streams stay apart and whole, past a chatty login script and a slow reader" {
	echo 'ForceCommand printf "welcome\\nno newline"; eval "$SSH_ORIGINAL_COMMAND"' >>"$T/ssh/box.conf"
	kill -HUP "${BACKGROUND[0]}"
	eventually sh -c 'ssh box-host true | grep -q welcome'
	head -c 8000000 /dev/urandom >"$T/in"
	cordon run -q --machine box sh -c 'cat; echo aside >&2' <"$T/in" 2>"$T/errors" | { sleep 1 && cat; } >"$T/out"
	cmp "$T/in" "$T/out"
	[[ $(cat "$T/errors") == aside ]]
	run -0 bash -c 'yes | cordon run -q --machine box cat | head -1; echo "${PIPESTATUS[1]}"'
	[[ $output == $'y\n141' ]]
	run -125 sh -c 'cordon run -q --machine box echo lost >/dev/full'
	said "No space left"
}

@test "the exit code is the command's, and its 255 is not ssh's" {
	run -255 cordon run --machine box sh -c 'exit 255'
	run -137 cordon run --machine box sh -c 'kill -9 $$'
	run -124 cordon run --machine box --timeout 200ms sleep 60
	named gone 2209
	run -125 cordon run --machine gone true
	said "gone: unreachable: ssh: connect to host 127.0.0.1 port 2209: Connection refused"
}

@test "a remote run is confined there, and is listed here" {
	run -0 cordon run --machine box --confinement none touch "$T/outside/control"
	run -1 cordon run --machine box --read "$T/outside" touch inside "$T/outside/confined"
	[[ -e inside && -e $T/outside/control && ! -e $T/outside/confined ]]
	run -0 cordon runs --format json
	json_is '[.runs[] | [.machine, .exit_code]] == [["box", 1], ["box", 0]]'
	run -0 cordon show "$(jq -r '.runs[0].id' <<<"$output")"
	said "$T/box/.local/state/cordon/"
}

@test "the remote directory is this one, or a spare one, or the one named" {
	run -0 cordon run -q --machine box pwd
	[[ $output == "$T/work" ]]
	cd "$T/box"
	run -0 cordon run --machine box --expect made touch made
	said "working in $T/box/cordon-work there"
	[[ -e $T/box/cordon-work/made ]]
	mkdir project
	cd /
	run -0 cordon run -q --machine box --workdir project pwd
	[[ $output == "$T/box/project" ]]
	run -125 cordon run --machine box --workdir absent pwd
	said "--workdir absent: No such file"
}

@test "a signal reaches the remote command, even one that does not read its input" {
	background cordon run --machine box sh -c 'trap "exit 42" TERM; touch up; sleep 600 & wait' </dev/zero
	eventually test -e up
	kill -TERM $!
	local code=0
	wait $! || code=$?
	((code == 42))
}

@test "killing ssh ends the remote run, whose journal comes at the next contact" {
	background cordon run --machine box sh -c 'setsid sleep 6001 & touch up; sleep 6001' 2>"$T/errors"
	local caller=$! code=0
	eventually test -e up
	kill -KILL "$(pgrep -P "$caller" -x ssh)"
	wait "$caller" || code=$?
	((code == 125))
	grep "box: the connection dropped" "$T/errors"
	eventually no_process_matches 'sleep 6001'
	eventually remote_run_ended
	run -0 cordon runs --format json
	json_is '.runs == []'
	cordon matrix --machine box
	run -0 cordon runs --format json
	json_is '[.runs[] | [.machine, .ending]] == [["box", "signalled"]]'
}

@test "killing cordon here ends the remote run, through a shared connection too" {
	sed -i "1i ControlMaster auto\nControlPath $T/ssh/%p\nControlPersist 30" "$T/ssh/config"
	run -0 cordon run --machine box true 3>&-
	background cordon run --machine box sh -c 'touch up; sleep 6002'
	eventually test -e up
	kill -KILL $!
	eventually no_process_matches 'sleep 6002'
	ssh -O exit box-host
}

@test "a terminal goes with the run: keys, size and a resize, and it is put back" {
	screen_open
	screen_type "stty -g >before; cordon run -q --machine box sh -c 'tty && stty size
		trap \"stty size\" WINCH; trap \"exit 7\" INT; trap \"echo GOING-\$?\" CONT; while :; do read -r word && echo got-\$word; done'"
	screen_shows '^50 200'
	screen_shows '^/dev/'
	screen_type hello
	screen_shows got-hello
	screen resize-window -x 91 -y 37
	screen_shows '^37 91'
	# No shell over there could resume it, so it carries on.
	screen send-keys C-z
	screen_shows GOING-0
	screen send-keys C-c
	eventually no_process_matches 'cordon run -q --machine box'
	screen_type 'echo CODE-$?; stty -g | cmp - before && echo SAME-$?'
	screen_shows CODE-7
	screen_shows SAME-0
}

@test "with no remote terminal, Ctrl-C is still the command's and not ssh's" {
	screen_open
	screen_type "cordon run -q --machine box sh -c 'trap \"exit 7\" INT; tty; while :; do sleep 0.1; done' </dev/null; echo CODE-\$?"
	screen_shows 'not a tty'
	screen send-keys C-c
	screen_shows CODE-7
}

@test "a changed host key stops everything" {
	run -0 cordon run --machine box touch first
	echo "far $(cat "$T/ssh/user.pub")" >"$T/ssh/known"
	run -125 cordon run --machine box touch second
	said "Host key verification failed"
	[[ -e first && ! -e second ]]
}

@test "--cordon names a remote program that is not on PATH" {
	cordon machine add box --ssh box-host --cordon "$T/odd place/cordon"
	run -125 cordon probe --machine box
	said "with --cordon"
	mkdir "$T/odd place"
	ln -s "$CORDON" "$T/odd place/cordon"
	run -0 cordon probe --machine box
	run -0 cordon machine list --format json
	json_is '.machines[1] | .error == null and .heard_at'
}

@test "the remote side refuses a container that its own configuration asks for" {
	mkdir -p "$T/box/.config/cordon"
	echo 'run: {confinement: container}' >"$T/box/.config/cordon/config.yaml"
	refused container-over-ssh cordon run --machine box touch ran
	[[ ! -e ran ]]
	run -0 cordon run --machine box --confinement namespaces touch ran
	[[ -e ran ]]
}

@test "an unreachable machine says why, and stops no other" {
	machine other 2202
	named gone 2209
	run -0 --separate-stderr measure --machine all --format json
	json_is --arg here "$(cordon machine list --format json | jq -r '.machines[0].name')" \
		'[.cells[] | select(.verdict == "NESTS") | .machine] == [$here, "box", "other"]'
	json_is '[.errors[].machine] == ["gone"]'
	run -0 --separate-stderr cordon matrix --format json
	json_is '.machines[] | select(.name == "gone") | .error | test("Connection refused")'
	json_is 'all(.cells[]; .machine != "gone" or .verdict == null)'
	run -3 --separate-stderr cordon decide agent-loop --machine all --format json
	json_is '[.decisions[].answer] == ["yes", "yes", "unknown", "yes"]'
	run -125 measure --machine gone
	# What it once said is no longer an answer.
	kill "${BACKGROUND[0]}"
	run -3 cordon decide agent-loop --machine box
}
