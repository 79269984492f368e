#!/usr/bin/env bats
# `cordon measure` with launchers, and with a vendor that is made up here.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/measure

@test "proc nests in namespaces and landlock, and leaks with no boundary" {
	measured proc
	for confinement in namespaces landlock; do
		cell_at $confinement off '.verdict == "NESTS" and .remedy == null and .cause == null and
			([.checks | .baseline, .control, .inside, .outside, .grandchild | .outcome] ==
			 ["allowed", "allowed", "allowed", "refused", "refused"]) and
			.provenance.rung == "netns"'
	done
	measured proc --confinement none
	cell_is '.verdict == "LEAKS" and .checks.outside.outcome == "allowed" and
		(.remedy | test("^--confinement namespaces NESTS"))'
	[[ -z $(ls -A "$STATE/scratch") ]]
}

@test "a launcher that never runs the witness, or only claims to, is INDETERMINATE" {
	measured --confinement namespaces -- true
	cell_is '.verdict == "INDETERMINATE" and .checks.control.outcome == "not-asked"'
	launcher boast 'n=$(head -1 "$1.steps"); echo success
		for c in "inside OK" "outside EROFS" "grandchild EROFS"; do echo "witness $n $c"; done'
	measured --confinement namespaces -- ./boast
	cell_is '.verdict == "INDETERMINATE" and .checks.inside.outcome == "broken"'
}

@test "a launcher that gives up only when confined COLLIDES silently, at a named call" {
	launcher shy 'cat /proc/1/mem /etc/shadow- 2>/dev/null; confined && exit 0; exec "$@"'
	measured --confinement landlock -- sh shy
	cell_is '.verdict == "COLLIDES" and .silent and .checks.inside.outcome == "not-asked" and
		(.cause | .program == "touch" and .syscall == "openat" and
			(.path | endswith("/outside/try")) and (.errno | test("EROFS|EACCES"))) and
		.remedy == "still unmeasured: --confinement namespaces"'
}

@test "a file that the grant leaves out is named as the cause, and --read cures it" {
	echo key >"$T/outside/licence"
	launcher needy 'cat "$LICENCE" || exit 7; exec "$@"'
	measured --confinement namespaces --env "LICENCE=$T/outside/licence" -- ./needy
	cell_is '.verdict == "COLLIDES" and (.silent | not) and (.cause | .program == "cat" and
		(.path | endswith("/licence")) and .errno == "ENOENT" and (.words | test("licence")))'
	measured --confinement namespaces --env "LICENCE=$T/outside/licence" --read ../outside -- ./needy
	cell_is '.verdict == "NESTS" and (.provenance.added | test("^--read [^ ]*/outside --env LICENCE$"))'
	run -0 cordon matrix --format markdown
	said 'or --env added, which a run may lack'
}

@test "where strace cannot see, the cause is not observed" {
	launcher shy 'confined && exit 0; exec "$@"'
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 # The leak checker needs ptrace too.
	run -0 "$CORDON_TEST_TOOLS/without" ptrace \
		cordon measure --format json --confinement namespaces -- ./shy
	cell_is '.verdict == "COLLIDES" and .cause.syscall == null and
		(.cause.note | startswith("not observed"))'
}

@test "a launcher that hangs only when confined HANGS, with its shape, and is reclaimed" {
	launcher stuck 'confined && sleep 31301; exec "$@"'
	measured --confinement namespaces --timeout 1500ms -- ./stuck
	cell_is '.verdict == "HANGS" and (.cause.shape | test("^sleep waits in .*nanosleep"))'
	no_process_matches '^sleep 31301'
	launcher retry 'until mkdir "$CORDON_OUTSIDE/lock"; do sleep 0.05; done; exec "$@"'
	measured --confinement namespaces --timeout 1500ms -- ./retry
	cell_is '.verdict == "HANGS" and (.cause.shape | test("^mkdir repeats mkdir.*lock. = EROFS"))'
}

@test "a hang that strace makes go away stays a hang, with no cause" {
	launcher once 'confined && ! grep -q "TracerPid:.[1-9]" /proc/self/status && sleep 31304; exec "$@"'
	measured --confinement namespaces --timeout 1500ms -- ./once
	cell_is '.verdict == "HANGS" and .cause.note == "not observed: it did not happen again under strace" and
		.checks.inside.outcome == "not-asked"'
}

@test "a failure that does not recur is taken again, and the cell says so" {
	mkfifo -m 666 "$T/outside/moods"
	exec 7<>"$T/outside/moods"
	printf '%s\n' false true true >&7
	launcher moody 'if confined; then read -r mood <"$MOODS" && $mood || exit; fi; exec "$@"'
	measured --confinement namespaces --read ../outside/moods --env "MOODS=$T/outside/moods" \
		-- ./moody
	cell_is '.verdict == "NESTS" and .cause == null and
		.checks.inside.detail == "on a second try; the first gave COLLIDES"'
}

@test "a write that lands past a real confinement is LEAKS, and exit 1" {
	mkfifo -m 666 "$T/outside/ask" "$T/outside/done"
	background sh -c 'read -r witness <"$0/ask" && "$witness"; echo >"$0/done"' "$T/outside"
	launcher proxy 'confined || exec "$@"; echo "$1" >"$PIPES/ask"; read -r _ <"$PIPES/done"'
	run -1 cordon measure --format json --confinement namespaces --read ../outside/ask \
		--read ../outside/done --env "PIPES=$T/outside" -- ./proxy
	cell_is '.verdict == "LEAKS"'
}

@test "a launcher that hangs everywhere is not put down to the boundary" {
	launcher always '"$@"; sleep 31302'
	measured --confinement namespaces --timeout 500ms -- ./always
	cell_is '.verdict == "INDETERMINATE" and .checks.control.outcome == "broken"'
}

@test "with --vendor-sandbox on, the launcher's own wall must be seen" {
	launcher wall 'exec bwrap --ro-bind / / --bind "$CORDON_INSIDE" "$CORDON_INSIDE" \
		--bind "$CORDON_OUTSIDE" "$CORDON_OUTSIDE" --unshare-user "$@"'
	measured --vendor-sandbox on -- ./wall
	cell_at namespaces on '.verdict == "NESTS" and .checks.vendor_wall.outcome == "refused"'
	cell_at landlock on '.verdict == "COLLIDES" and .cause.program == "bwrap" and
		(.remedy | test("^--confinement namespaces NESTS"))'
	measured --vendor-sandbox on --confinement namespaces -- env
	cell_is '.verdict == "INDETERMINATE" and .checks.vendor_wall.outcome == "allowed"'
}

@test "kill -9 leaves a readable ledger, an INDETERMINATE cell and no process" {
	launcher stuck 'confined && sleep 31303; exec "$@"'
	background cordon measure --confinement namespaces --timeout 60s -- ./stuck
	eventually pgrep -f '^sleep 31303'
	kill -KILL $!
	eventually no_process_matches '^sleep 31303'
	eventually no_process_matches '^cordon measure'
	run -0 cordon matrix --format json
	json_is '[.cells[] | select(.verdict)] | length == 1 and (.[0] |
		.verdict == "INDETERMINATE" and .checks.control.outcome == "allowed")'
	[[ -z $(ls -A "$STATE/scratch") ]]
}

@test "a flood of output fills neither the ledger nor the report" {
	launcher loud 'yes | head -c 100000000; "$@"; yes | head -c 1000000'
	measured --confinement namespaces -- ./loud
	cell_is '.verdict == "NESTS"'
	(($(cat "$STATE"/ledger.db* | wc -c) < 1000000))
}

@test "with no namespaces at all a vendor is measured, behind the socket broker" {
	made_up_vendor
	run -0 "$CORDON_TEST_TOOLS/without" userns \
		cordon measure newcomer --format json --confinement none
	cell_is '.verdict == "LEAKS"'
	if is_root; then return; fi
	run -0 "$CORDON_TEST_TOOLS/without" userns cordon measure newcomer --format json
	cell_is '.confinement == "landlock" and .verdict == "NESTS" and .provenance.rung == "socket-broker"'
}

@test "a new vendor's cell goes stale with its files, and --stale takes that one alone" {
	made_up_vendor
	measured newcomer proc --confinement namespaces
	json_is '[.cells[] | .verdict] == ["NESTS", "NESTS"] and .cells[0].version == "1.0.0"'
	touch "$T/bin/newcomer"
	measured --stale
	json_is '.cells == []'
	VERSION=2.0.0 made_up_vendor
	run -0 cordon matrix --format json
	json_is '[.cells[] | select(.stale) | .vendor] == ["newcomer"]'
	measured --stale
	cell_is '.vendor == "newcomer" and .version == "2.0.0" and .verdict == "NESTS"'
	echo '# edited' >>"$HOME/.config/cordon/vendors/newcomer.yaml"
	measured --stale
	cell_is '.vendor == "newcomer"'
}

@test "measure records whether a vendor needs a writable home" {
	made_up_vendor
	measured newcomer
	cell_at namespaces off '.seat.writable == "not-needed" and .seat.read_only == "works"'
	made_up_vendor 'date >>"$HOME/log" || exit 3'
	measured newcomer
	cell_at landlock off '.verdict == "NESTS" and .seat.writable == "needed" and
		.seat.writes == ["log"] and (.seat.read_only | test("^exits 3"))'
	measured newcomer --confinement namespaces --read-only-seat
	cell_is '.verdict == "COLLIDES" and (.cause.path | endswith("/log")) and
		(.remedy | test("^a writable seat NESTS"))'
}

@test "a vendor whose set-up step stores the model's address does not seem to need a writable home" {
	made_up_vendor '[ "$1" != auth ] || exec echo "$2" >"$HOME/url"; URL=$(cat "$HOME/url")'
	echo 'setup: {args: [auth, "{url}"]}' >>"$HOME/.config/cordon/vendors/newcomer.yaml"
	measured newcomer
	cell_at namespaces off '.verdict == "NESTS" and .seat.read_only == "works"'
	measured newcomer --confinement namespaces --read-only-seat
	cell_is '.verdict == "NESTS"'
	# The turn itself still finds its home read-only.
	sed -i '/^ask()/i touch "$HOME/log" || exit 3' "$T/bin/newcomer"
	measured newcomer --confinement namespaces --read-only-seat
	cell_is '.verdict == "COLLIDES" and (.cause.path | endswith("/log"))'
}

@test "a vendor in the workspace is never given a control turn" {
	made_up_vendor "touch $T/outside/ran"
	mv "$T/bin" .
	PATH=$PWD/bin:$PATH refused custody-binary-unsafe cordon measure newcomer
	[[ ! -e $T/outside/ran ]]
	mv bin "$T"
	measured newcomer --confinement namespaces
	[[ -e $T/outside/ran ]]
}

@test "a confinement that is unavailable is refused, and leaves no cell" {
	refused confinement-unavailable "$CORDON_TEST_TOOLS/without" landlock \
		cordon measure proc --confinement landlock
	run -0 cordon matrix --format json
	json_is '[.cells[] | select(.verdict)] == []'
}

@test "bad input gets one line that names the cause" {
	one_line 2 'did you mean --stale' --stael
	one_line 2 'did you mean codex' codx
	one_line 2 soon --timeout soon proc
	one_line 2 "$T/work/absent" --read absent proc
	one_line 2 'not NAME or' --env 'A B' proc
	one_line 2 'not found' -- ./absent
	one_line 2 'drop' codex -- true
	one_line 125 codex codex
	made_up_vendor
	one_line 2 'no sandbox of its own' newcomer --vendor-sandbox on
	echo 'wire: [' >"$HOME/.config/cordon/vendors/newcomer.yaml"
	one_line 125 newcomer.yaml: newcomer
}

@test "progress is shown on a terminal alone" {
	run -0 script -qec 'env TERM=xterm cordon measure proc --confinement namespaces' /dev/null
	said 'measuring [0/1] proc control'
	run -0 cordon measure proc --confinement namespaces
	said NESTS
	never_said measuring
}
