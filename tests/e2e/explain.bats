#!/usr/bin/env bats
# `cordon run --explain`. Each flag that it names is then tried.
# shellcheck disable=SC2016

load ../lib/common

@test "a refused read and write are listed with the narrowest flags, which are not applied" {
	echo secret >"$T/outside/note"
	mkdir -m 777 "$T/outside/drop box"
	script='cat ../outside/note; touch "../outside/drop box/new" fine; cat no-such-file; exit 9'
	for confinement in namespaces landlock; do
		run -9 cordon run --confinement $confinement --explain -- sh -c "$script"
		said "cat: openat $T/work/../outside/note: E"
		said "allow it with --read $T/outside/note"
		said "allow it with --write '$T/outside/drop box'"
		never_said "$T/work/no-such-file"
		never_said secret
		[[ -e fine && ! -e "$T/outside/drop box/new" ]]
		run -9 cordon run --confinement $confinement --explain --read "$T/outside/note" \
			--write "$T/outside/drop box" -- sh -c "$script"
		said secret
		never_said "allow it with --write"
		rm fine "$T/outside/drop box/new"
	done
	[[ -z $(ls -A "$STATE/scratch") ]]
	jq -se '[.[].explain.refusals[]? | select(.program == "cat" and .flag)] | length == 2' \
		"$STATE"/runs/*.jsonl
}

# pasted CONFINEMENT COMMAND...: COMMAND fails, and passes with the flags that --explain suggests.
pasted() {
	local start=(cordon run -q --confinement "$1") command=("${@:2}")
	run ! "${start[@]}" --explain -- "${command[@]}"
	said 'allow it with --'
	eval "set -- $(sed -n 's/.*; allow it with //p' <<<"$output" | tr '\n' ' ')"
	run -0 "${start[@]}" "$@" -- "${command[@]}"
}

@test "the flags work when pasted, for files in the home, behind links and with odd names" {
	local confinement path odd=$T/outside/$'a, b\e\'\\\n*'
	mkdir "$HOME/dotfiles"
	echo mine | tee "$HOME"/{notes,.toolrc,dotfiles/rc} "$odd"
	ln -s dotfiles/rc "$HOME/.linked"
	ln -s "$HOME/.linked" twice
	for confinement in namespaces landlock bubblewrap; do
		for path in "$HOME"/{notes,.toolrc,.linked} twice "$odd"; do
			pasted $confinement sh -c 'exec cat "$0" 2>&-' "$path"
			said mine
		done
	done
}

@test "no flag grants the home, a directory above it, or a top-level directory" {
	local start script='realpath -e /run/lock /home/.; ls /home /var ~/.config "$0" "$0/.."; touch /new /var/new "$0/../new"; exit 1'
	mkdir "$HOME/.config"
	for start in env "$CORDON_TEST_TOOLS/without userns"; do
		if is_root && [[ $start != env ]]; then continue; fi
		# shellcheck disable=SC2086
		run -1 $start cordon run --confinement landlock --explain -- sh -c "$script" "$HOME"
		said '/home holds too much to suggest'
		run ! grep -E "allow it with --(read|write) (/[^/]*|/var/tmp|$T|$HOME|$HOME/.config)\$" <<<"$output"
	done
}

@test "dotfiles that a shell only looked for share one line" {
	touch "$HOME"/{.bash_profile,.profile,.gitattributes,notes}
	run -1 cordon run --explain -- bash -lc 'test -e ~/.gitattributes; for _ in {1..200}; do : </dev/null; done; cat ~/notes'
	said "allow it with --read $HOME/notes"
	said "only for one that you miss: $HOME/.bash_profile"
	never_said "allow it with --read $HOME/."
}

@test "the flag for each address of this machine works when pasted" {
	local address
	background socat TCP-LISTEN:31312,fork,reuseaddr SYSTEM:'echo hello'
	eventually socat -u TCP:127.0.0.1:31312 -
	for address in 127.0.0.1 127.0.0.2 0.0.0.0; do
		pasted namespaces socat -u "TCP:$address:31312" -
		said hello
	done
	run -1 cordon run --explain --publish 31313 -- socat -u TCP:127.0.0.1:31313 -
	said 'no flag: that port is published'
}

@test "a port of the host's is named with --host-port" {
	background socat TCP-LISTEN:31310,bind=127.0.0.1,fork,reuseaddr SYSTEM:'echo hello'
	eventually socat -u TCP:127.0.0.1:31310 -
	run -1 cordon run --explain -- socat -u TCP:127.0.0.1:31310 -
	said "socat: connect 127.0.0.1:31310: ECONNREFUSED; allow it with --host-port 31310"
	run -7 cordon run --explain -- curl -s http://127.0.0.1:31310
	said "curl: connect 127.0.0.1:31310: ECONNREFUSED; allow it with --host-port 31310"
	run -0 cordon run --explain --host-port 31310 -- socat -u TCP:127.0.0.1:31310 -
	said hello
	never_said "allow it with --host-port"
}

@test "what no flag would allow says why" {
	git init -q
	mkdir hooks
	git config core.hooksPath hooks
	run cordon run --confinement namespaces --explain -- sh -c 'touch hooks/x'
	said "touch: openat $T/work/hooks/x: EROFS; no flag: protected"
	run ! cordon run --confinement namespaces --explain -- rm .git/config
	said "rm: unlinkat $T/work/.git/config: EBUSY; no flag: protected (git)"
	run -0 cordon runs --limit 1 --format json
	json_is '.runs[0].plan.command == ["rm", ".git/config"]'
}

@test "a link that leads out of the grant is named by its target, even as the command" {
	install /dev/stdin "$T/outside/tool" <<<'echo no first line'
	ln -s "$T/outside/tool" link
	run -1 cordon run --explain -- cat link
	said "allow it with --read $T/outside/tool"
	run -127 cordon run --explain -- ./link
	said "allow it with --read $T/outside/tool"
	run -0 cordon run --explain --read "$T/outside/tool" -- ./link
	said 'no first line'
}

@test "an allowed name on another port is not taken for a port of the host's" {
	run -1 cordon run --explain --allow-net db.test -- socat -u TCP4:db.test:5432 -
	said 'with --allow-net NAME:5432'
	never_said --host-port
}

@test "a path cannot reach the terminal as control characters" {
	touch "$T/outside/"$'a\e[31m"\n>b'
	run -1 cordon run --explain -- sh -c 'cat "$0/$(printf "a\033[31m\"\n>b")" 2>&-' "$T/outside"
	said "--read \$'$T/outside/a\\x1b[31m\"\\x0a>b'"
}

@test "the run keeps its input, output and exit code, and ends with its command" {
	run -0 --separate-stderr cordon run --explain -- sh -c 'sleep 31311 & cat' <<<typed
	[[ $output == typed ]]
	no_process_matches '^sleep 31311'
	run -143 cordon run --explain -- sh -c 'kill $$'
	run -127 cordon run --explain -- no-such-command
	run -124 cordon run --explain --timeout 300ms -- sleep 31311
}

@test "where strace cannot see, the command still runs and the list is not observed" {
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 # The leak checker needs ptrace too.
	run -0 "$CORDON_TEST_TOOLS/without" ptrace cordon run --explain -- touch made
	said "explain: not observed: strace does not work here"
	[[ -e made ]]
}
