#!/usr/bin/env bats
# Naming machines, and what a remote side may and may not do by its answers. A script fakes that side;
# tests/heavy/ssh.bats has the real one.
# shellcheck disable=SC2016

load ../lib/common

setup() {
	common_setup
	mkdir "$T/reply" "$T/bin"
	cp "$BATS_TEST_DIRNAME/../fixtures/fleet/ssh" "$T/bin"
	PATH=$T/bin:$PATH
	cordon machine add box --ssh me@box.invalid
	remote export -o - >"$T/reply/export"
}

remote() { XDG_STATE_HOME=$T/remote cordon "$@"; }

remote_cell() {
	remote measure agent-loop --confinement namespaces --format json >"$T/reply/out"
	remote export -o - >"$T/reply/export"
}

# Changes the export by a sed script, and gives it a true digest again.
reseal() {
	sed -i -e '$d' -e "$1" "$T/reply/export"
	local digest
	digest=$(b2sum -l 256 <"$T/reply/export")
	echo "{\"end\":{\"digest\":\"${digest%% *}\"}}" >>"$T/reply/export"
}

cells_are() {
	run -0 --separate-stderr cordon matrix --format json
	json_is "[.cells[] | select(.id) | [.machine, .source]] == $1"
}

@test "machines are added, listed and removed, without a connection" {
	cordon machine add other --ssh ssh://me@other.invalid:2222 --cordon .local/bin/cordon
	run -0 cordon machine list
	said "ssh me@box.invalid"
	run -0 cordon machine list --format json
	json_is '.machines[0].local and .machines[2].cordon == ".local/bin/cordon"'
	run -2 cordon machine add box --ssh elsewhere.invalid
	said "remove it first"
	cordon machine remove box
	run -2 cordon machine remove box
	run -2 cordon probe --machine box
	said "unknown machine 'box'"
	[[ ! -e $T/ssh-arguments ]]
}

@test "a name, destination or path that could mean something else is refused" {
	local word
	for word in -oProxyCommand=x 'a b' 'a;b' '$(a)' me@-x ssh://-x $'a\nb'; do
		run -2 cordon machine add new --ssh="$word"
		said "is not an ssh destination"
	done
	run -2 cordon machine add new --ssh host --cordon 'a;b'
	for word in all local ../up; do
		run -2 cordon machine add "$word" --ssh host
	done
	run -0 cordon machine add new --ssh host
}

@test "ssh is given fixed words, and none of the user's" {
	run -0 cordon run --machine box --env A=b -- echo secret
	[[ $(xargs <"$T/ssh-arguments") == '-T -o RemoteCommand=none -- me@box.invalid cordon serve' ]]
	cordon machine add other --ssh other.invalid
	cordon matrix --machine all
	grep -x BatchMode=yes "$T/ssh-arguments"
}

@test "a container is refused before any connection, by flag or by configuration" {
	refused container-over-ssh cordon run --machine box --confinement container true
	refused container-over-ssh cordon run --machine box --image debian true
	refused container-over-ssh cordon measure --machine all --confinement container
	refused container-over-ssh cordon run --slurm work --confinement container true
	mkdir -p "$HOME/.config/cordon"
	echo 'run: {confinement: container}' >"$HOME/.config/cordon/config.yaml"
	refused container-over-ssh cordon run --machine box true
	said "config.yaml:1"
	[[ ! -e $T/ssh-arguments ]]
	run -0 cordon run --machine box --confinement namespaces true
}

@test "flags that say where are checked, and local means here" {
	run -2 cordon probe --machine box --slurm work
	run -125 cordon run --machine all true
	said "a run is on one machine"
	run -125 cordon run --workdir elsewhere true
	said "--workdir is for another machine"
	run -2 cordon runs --machine box
	run -0 cordon run --machine local touch here
	[[ -e here && ! -e $T/ssh-arguments ]]
	refused control-verb-inside-run cordon run -q "$CORDON" machine add new --ssh host
}

@test "records that claim to be this machine's are the remote one's, and open no gate" {
	remote_cell
	run -0 --separate-stderr cordon measure --machine box --format json
	json_is '[.cells[] | [.machine, .source]] == [["box", "remote"]]'
	cells_are '[["box", "remote"]]'
	refused cell-unmeasured cordon run --gate require agent-loop --help
	run -0 remote run --gate require agent-loop --help
	cordon machine remove box
	cells_are '[]'
}

@test "a machine that gives another's identity does not become it in an export" {
	cordon machine add clone --ssh clone.invalid
	cordon matrix --machine box
	remote_cell
	cordon matrix --machine clone
	cordon export -o out
	XDG_STATE_HOME=$T/auditor cordon import out
	XDG_STATE_HOME=$T/auditor cells_are '[["clone", "imported"]]'
}

@test "a remote clock that was once wrong pins no old cell" {
	remote_cell
	remote_cell
	reseal '0,/^{"cell"/{/^{"cell"/s/"measured_at":"2/"measured_at":"3/}'
	grep -q '"measured_at":"3' "$T/reply/export"
	run -0 --separate-stderr cordon matrix --machine box --format json
	json_is --slurpfile last "$T/reply/out" '[.cells[].id | values] == [$last[0].cells[0].id]'
}

@test "the gaps name a machine that has not said what it has" {
	run -0 cordon matrix --gaps
	said $'what they have installed:\n  box'
	run -0 --separate-stderr cordon matrix --gaps --machine box --format json
	json_is '.unknown_machines == []'
}

@test "probe-confinement takes the machine's name as the other machine verbs do" {
	echo '{"id": "p1"}' >"$T/reply/out"
	run -0 --separate-stderr cordon machine probe-confinement box --format json
	json_is '.machine == "box"'
	run -2 cordon machine probe-confinement box --machine box
	run -2 cordon machine probe-confinement 'a b'
	said "NAME: "
	run -2 cordon machine probe-confinement nowhere
	said "unknown machine"
}

@test "a changed verdict, or a second machine, and nothing is taken" {
	remote_cell
	reseal 's/"NESTS"/"LEAKS"/'
	run -125 cordon measure --machine box
	said "its records were not taken"
	remote export -o - >"$T/reply/export"
	reseal '/^{"cell"/a {"machine":{"name":"other"}}'
	run -3 cordon decide agent-loop --machine box
	said "may speak only for itself"
	cells_are '[]'
	remote export -o - >"$T/reply/export"
	reseal ''
	run -0 cordon decide agent-loop --machine box
}

@test "a remote journal never replaces one, leaves its directory or names another machine" {
	journals() { printf '1000\n\0{"event":"start","id":"%s"}\n{"event":"end","exit_code":9,"machine":"other"}\n' "$1" >"$T/reply/runs"; }
	cordon run true
	local id
	id=$(cordon runs --format json | jq -r '.runs[0].id')
	journals "$id"
	run -0 cordon matrix --machine box
	for bad in ../escaped rzzzzzzzzzzzzzzz; do
		journals "$bad"
		run -0 cordon matrix --machine box
		said "journal is malformed"
	done
	journals r00000001aaaaaaa
	cordon matrix --machine box
	run -0 cordon runs --format json
	json_is '[.runs[] | [.machine == "box", .exit_code]] == [[false, 0], [true, 9]]'
	[[ ! -e $STATE/escaped.jsonl ]]
	run -0 cordon verify --runs
	said '2 intact'
	sed -i 's/"exit_code":9/"exit_code":0/' "$STATE/runs/r00000001aaaaaaa.jsonl"
	run -1 cordon verify --runs
	said 'r00000001aaaaaaa edited'
}

@test "remote text stays text" {
	printf 'out\033]0;title\a\n' >"$T/reply/out"
	printf 'cordon: errors\033[2J\n' >"$T/reply/errors"
	run -0 cordon decide codex --machine box
	said 'out\x1b]0;title'
	said 'errors\x1b[2J'
	never_said $'\033'
	printf '\033[2J\n' >"$T/reply/raw"
	run -3 cordon decide codex --machine box
	run -0 cordon machine list
	said "cannot read: '\\x1b[2J'"
}

@test "an answer past a limit, or in another format, is cut off" {
	head -c 9000000 /dev/zero >"$T/reply/out"
	run -125 cordon probe --machine box
	said "more than the limit of 8388608 bytes"
	head -c 200000 /dev/zero | tr '\0' A >"$T/reply/raw"
	run -125 cordon probe --machine box
	said "cannot read"
	echo 'cordon-serve 2 1000' >"$T/reply/greeting"
	run -125 cordon probe --machine box
	said "another format"
}

@test "a machine that only an import knows gives no answer, and is still drawn" {
	remote_cell
	cordon import "$T/reply/export"
	local name
	name=$(cordon machine list --format json | jq -r 'first(.machines[] | select(.local or .ssh | not)).name')
	run -3 cordon decide agent-loop --machine "$name"
	said "cordon has no way to it"
	run -0 cordon matrix --machine "$name"
	said NESTS
}
