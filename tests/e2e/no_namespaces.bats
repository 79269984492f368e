#!/usr/bin/env bats
# A working day on a host with no user namespaces, such as a CI runner or a stock container.
# Runs as: user
# Needs: codex claude zsh tmux java
# shellcheck disable=SC2016,SC2153

load ../lib/common
load ../lib/vendors

DOCKER=userns,pidfd_getfd=EPERM,mount=EPERM,keyctl=EPERM,bpf=EPERM,io_uring_setup=EPERM

on_host() { "$CORDON_TEST_TOOLS/without" "$@"; }

# works VENDOR TOOL ARGUMENT_NAME HOST: with no flag for the boundary, its shell makes a file from an
# allowed server's answer, and is refused another server.
works() {
	with_real_vendors
	echo served >"$T/outside/page"
	for port in 8080 8081; do
		background python3 -m http.server --directory "$T/outside" $port 2>/dev/null >&2
		eventually curl -sf -o /dev/null "http://127.0.0.2:$port/page"
	done
	model --tool "$2" --arguments "$(jq -cn --arg name "$3" '{($name):
		"curl -sf http://127.0.0.2:8080/page >made; curl -sf --noproxy \\* http://127.0.0.2:8081/page >beside"}')"
	real_turn "$1"
	run -0 on_host "$4" cordon run --tools shell,edit --allow-net 127.0.0.2:8080 "${AGENT[@]}" </dev/null
	[[ $(<made) == served && -e beside && ! -s beside ]]
	said "added 2 files"
}

@test "codex launches, with cordon as the single boundary because its own sandbox cannot start" {
	works codex exec_command cmd userns
	said "codex's own sandbox cannot start on this machine, so it is off and only cordon confines it"
	echo "run: {tools: [shell, edit], allow_net: '127.0.0.2:8080', host_port: $PORT}" >"$T/same.yaml"
	run -0 on_host userns cordon decide --config "$T/same.yaml" codex
	said "with its own sandbox on it is INDETERMINATE"
	refused cell-unmeasured on_host userns cordon run --vendor-sandbox on --tools shell,edit "${AGENT[@]}" </dev/null
	rm made beside
	run -0 on_host $DOCKER cordon run --tools shell,edit --allow-net 127.0.0.2:8080 "${AGENT[@]}" </dev/null
	[[ $(<made) == served && -e beside && ! -s beside ]]
}

@test "claude-code launches under a filter like Docker's, with the sandbox that its settings ask for off" {
	mkdir "$HOME/.claude"
	echo '{"sandbox": {"enabled": true}}' >"$HOME/.claude/settings.json"
	works claude-code Bash command $DOCKER
	said "claude-code's own sandbox cannot start on this machine"
}

@test "zsh, tmux and the JVM make their temporary files, although /tmp is closed" {
	cat >Temp.java <<-'END'
		class Temp { public static void main(String[] a) throws Exception {
			System.out.println(java.io.File.createTempFile("abc", null).exists()); } }
	END
	run -0 --separate-stderr on_host userns cordon run -q -- sh -ec '
		printf "cat <<END\nhere\nEND\n" >script; zsh -f script
		tmux new-session -d "sleep 5"; tmux display -p tmux; tmux kill-server
		java Temp.java
		touch /tmp/direct 2>/dev/null || echo closed'
	[[ $(xargs <<<"$output") == "here tmux true closed" ]]
}

@test "settings are carried, a secret is withheld, and a run is undone with git's changes set aside" {
	local HOST=(on_host "$DOCKER" cordon)
	export TOKEN=real-canary-0123456789
	git config --global alias.greet '!echo carried'
	git init -q
	echo before >file
	run -0 "${HOST[@]}" run --checkpoint on --secret TOKEN@api.corp.test -- sh -ec '
		git greet; echo "holds $TOKEN"; cat /proc/*/environ 2>/dev/null || true
		echo after >file; git config core.fsmonitor "touch ran"'
	said carried
	said "holds "
	never_said real-canary
	said "core.fsmonitor"
	git status
	[[ ! -e ran ]]
	run -0 "${HOST[@]}" undo --yes
	[[ $(<file) == before ]]
}
