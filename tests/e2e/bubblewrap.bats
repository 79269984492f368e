#!/usr/bin/env bats
# Behaviour that only bubblewrap has. The other files cover it through `each`, in lib/confined.bash.
# Needs: codex
# shellcheck disable=SC2016

load ../lib/common

wrapped() { cordon run --quiet --confinement bubblewrap "$@"; }

# Puts a script named bwrap ahead of the real one.
shadow_bwrap() {
	mkdir "$T/bin"
	printf '#!/bin/sh\n%s\n' "$1" >"$T/bin/bwrap"
	chmod 755 "$T/bin/bwrap"
	PATH=$T/bin:$PATH
}

@test "--dry-run prints the bwrap prefix, and it holds no value and no argument" {
	run -0 wrapped --dry-run --format json --env CANARY=tweet --read "$T/outside" -- echo argument
	json_is --arg work "$PWD" --arg outside "$T/outside" '.plan.prefix | (.[0] | endswith("/bwrap"))
		and index(["--bind", $work, $work]) and index(["--ro-bind", $outside, $outside])
		and all(test("tweet|argument|new-session") | not)'
}

@test "the command is in bwrap's namespaces, filtered, and with no capability" {
	run -0 wrapped -- sh -c 'cat /proc/1/comm; grep -E "^(Seccomp|NoNewPrivs|CapEff):" /proc/self/status; ls /proc/1/fd || echo SHUT'
	[[ ${lines[0]} == cordon-entry ]]
	said $'CapEff:\t0000000000000000'
	said $'NoNewPrivs:\t1'
	said $'Seccomp:\t2'
	said SHUT
	[[ $(wrapped -- readlink /proc/self/ns/net) == net:* ]]
	[[ $(wrapped -- readlink /proc/self/ns/net) != "$(readlink /proc/self/ns/net)" ]]
}

@test "a variable reaches the command, and not bwrap" {
	run -0 wrapped --env LD_PRELOAD=/missing.so -- /bin/true
	[[ $(grep -c missing.so <<<"$output") == 1 ]]
	shadow_bwrap 'if [ -n "$CANARY" ]; then exit 9; fi; exec /usr/bin/bwrap "$@"'
	CANARY=tweet run -0 wrapped --env CANARY -- printenv CANARY
	said tweet
}

@test "the door listens in bwrap's network namespace, and nothing gets out beside it" {
	background socat TCP-LISTEN:8101,bind=127.0.0.1,reuseaddr,fork SYSTEM:'echo answered'
	eventually socat -u TCP:127.0.0.1:8101 -
	[[ $(wrapped --host-port 8101 -- socat -u TCP:127.0.0.1:8101 -) == answered ]]
	run -0 wrapped --allow-net ok.test -- sh -c 'socat -u TCP:127.0.0.1:8101 - || getent hosts ok.test'
	never_said answered
	said 127.64.
}

@test "a bwrap that fails is refused in its own words, and nothing runs" {
	shadow_bwrap 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1'
	refused confinement-unavailable wrapped -- touch ran
	said 'setting up uid map'
	[[ ! -e ran ]]
}

@test "a missing bwrap is refused by name, and one in the workspace is not run" {
	printf '#!/bin/sh\n: >%s/planted\n' "$T/outside" >bwrap
	chmod 755 bwrap
	refused confinement-unavailable env PATH="$PWD" "$CORDON" run --confinement bubblewrap -- /bin/true
	said 'install bubblewrap'
	[[ ! -e $T/outside/planted ]]
}

@test "a granted path that is swapped for a link during the launch is refused" {
	if is_root; then skip "needs an ordinary user: root's bwrap sees only the grant"; fi
	mkdir "$T/granted"
	shadow_bwrap "PATH=/usr/bin; if [ -e $T/swap ]; then rmdir $T/granted; ln -s outside $T/granted; fi; exec bwrap \"\$@\""
	wrapped --write "$T/granted" -- true
	touch "$T/swap"
	refused confinement-unavailable wrapped --write "$T/granted" -- touch "$T/granted/landed"
	said 'was replaced during the launch'
	[[ ! -e $T/outside/landed ]]
}

@test "--max-processes counts the run's processes alone" {
	local script='for i in 1 2 3 4 5 6 7 8; do sleep 5 & done; echo ALL'
	run -0 wrapped --max-processes 20 -- sh -c "$script"
	said ALL
	run ! wrapped --max-processes 4 -- sh -c "echo STARTED; $script"
	said STARTED
	never_said ALL
}

@test "--hide through a link that could be replaced is refused" {
	echo canary >secret
	ln -s secret link
	refused rule-unenforceable wrapped --hide link -- true
	run -1 wrapped --hide secret -- cat link
	said 'Permission denied'
}

@test "root gets no container, and no engine is asked" {
	is_root || skip "needs root"
	refused confinement-unavailable env PATH=/nowhere "$CORDON" run --image localhost/base -- /bin/true
	said 'run cordon as an ordinary user'
}

@test "codex nests, with its own sandbox on and off" {
	PATH=$CORDON_TEST_VENDORS:$PATH run -0 --separate-stderr cordon measure codex --confinement bubblewrap --format json
	json_is '[.cells[] | [.vendor_sandbox, .verdict, .provenance.rung]] | sort
		== [["off", "NESTS", "netns"], ["on", "NESTS", "netns"]]'
	json_is --arg version "$(bwrap --version)" 'all(.cells[]; .provenance.engine == $version)'
}
