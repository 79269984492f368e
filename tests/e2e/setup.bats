#!/usr/bin/env bats
# `cordon setup`, and the shims that start an agent through cordon.
# Needs: node
# shellcheck disable=SC2016

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	CONFIG=$HOME/.config/cordon/config.yaml
	SAVED=$HOME/.config/cordon/setup.yaml
	mkdir -p "${CONFIG%/*}" "$T/own"
	printf '# mine\nrun: {gate: off}\n' >"$CONFIG"
	PATH=$(dirname "$CORDON"):$(dirname "$(command -v npm)"):/usr/bin:/bin
	fake_vendor claude 'echo "real, depth ${CORDON_DEPTH-0}: $*"; touch "$PWD/started"'
	# Only the test of registries pays for asking real package managers.
	for manager in npm pnpm yarn pip3 cargo go gem; do fake_vendor "$manager" true; done
}

own_script() {
	printf '#!/bin/sh\n%s\n' "$2" >"$T/own/$1"
	chmod 755 "$T/own/$1"
}

@test "setup changes nothing unasked, confines the command, repeats as nothing, and undoes itself" {
	run -0 cordon setup claude </dev/null
	said 'to install   ~/.local/state/cordon/shims/claude'
	said 'Nothing was changed. Pass --yes'
	[[ ! -e $STATE/shims && ! -e $SAVED ]]
	run -0 cordon setup claude --yes
	[[ ! -e started ]]
	eval "$(grep 'export PATH' <<<"$output")"
	run -0 claude 'a b'
	said 'real, depth 1: a b'
	run -0 cordon setup claude --yes --format json
	json_is '(.changed | not) and .agents[0].shim.installed and .agents[0].shim.first_on_path'
	json_is --arg p "$T/bin/claude" '.agents[0].program == $p'
	run cordon run --write "$HOME" -- sh -c 'touch "$0/allowed"; echo >>"$1"' "$HOME" "$STATE/shims/claude"
	[[ $status != 0 && -e $HOME/allowed ]]
	run -0 cordon setup --remove </dev/null
	[[ -e $STATE/shims/claude ]]
	cordon setup --remove --yes
	hash -r
	[[ ! -e $STATE/shims && $(claude) == 'real, depth 0: ' && $(head -1 "$CONFIG") == '# mine' ]]
}

@test "setup asks at a terminal, and is refused inside a run" {
	script -qec 'cordon setup claude' /dev/null <<<n
	[[ ! -e $STATE/shims ]]
	script -qec 'cordon setup claude' /dev/null <<<y
	[[ -x $STATE/shims/claude ]]
	refused control-verb-inside-run cordon run -- cordon setup --yes
	run -2 cordon setup cluade
}

@test "setup offers npm's registries without credentials, and none of a project's" {
	rm "$T/bin/npm"
	fake_vendor codex
	printf '%s\n' 'registry=https://me:CANARY@packages.test/npm/' '@a:registry=http://localhost:4873/' \
		'@b:registry=https://scoped.test:8443/' '//packages.test/:_authToken=CANARY' >"$HOME/.npmrc"
	echo 'registry=https://project.test/' >.npmrc
	echo '{}' >package.json
	run -0 cordon setup claude codex --yes --format json
	json_is '[.agents[0].registries[].value] | sort == ["4873", "packages.test", "scoped.test:8443"]'
	never_said CANARY
	run -1 grep CANARY "$SAVED"
	run -0 cordon setup claude codex --yes --format json
	json_is '.changed | not'
	cordon setup --remove claude --yes
	run -0 cordon run --dry-run codex
	[[ $output =~ allow-net\ +packages.test ]]
	run -0 cordon run --dry-run claude
	[[ ! $output =~ allow-net\ +packages.test ]]
	cordon setup --remove --yes
	[[ ! -e $SAVED ]]
}

@test "setup starts no package manager that a run could have written" {
	cp "$T/bin/go" "$T/outside/go"
	rm "$T/bin/go"
	echo "touch $T/asked; echo https://modules.test,direct" >>"$T/outside/go"
	chmod 755 "$T/outside"
	PATH=$T/outside:$PATH
	run -0 cordon setup claude </dev/null
	said '--allow-net modules.test, a registry of go'
	rm "$T/asked"
	cordon run --write "$T/outside" true
	run -0 cordon setup claude </dev/null
	never_said modules.test
	[[ ! -e $T/asked ]]
}

@test "cordon looks past a shim, and inside a run the name means the real agent" {
	cordon setup claude --yes
	own_script neighbour 'echo neighbour'
	PATH=$T/own:$STATE/shims:$PATH
	for text in 'exec cordon run -- claude "$@"' $'"$CORDON" run -q \\\n --timeout 1m claude "$@"' \
		'exec cordon run -- "${0##*/}" "$@"' "exec cordon run -- $T/bin/claude \"\$@\""; do
		own_script claude "$text"
		run -0 claude x
		said 'real, depth 1: x'
	done
	own_script claude 'exec cordon run -- claude "$@"'
	for confinement in namespaces landlock bubblewrap none; do
		run -0 cordon run --confinement "$confinement" -- sh -c 'neighbour; eval "cl""aude" y'
		said 'real, depth 1: y'
		said neighbour
	done
	run -0 cordon run -- timeout 60 claude z
	said 'real, depth 1: z'
	rm "$T/bin/claude"
	PATH=$T/own:$(dirname "$CORDON") run -125 claude
	said 'the real claude is not on PATH'
}

@test "a measurement is of the real agent, behind its shim" {
	with_toy
	rm "$CONFIG"
	cordon setup toy --yes
	PATH=$STATE/shims:$PATH
	cordon measure toy --confinement namespaces
	run -0 cordon decide toy
	run -0 toy
	said 'toy 1.0.0, checked on this machine'
}

@test "a script that merely uses cordon is no shim, and recursion that is left ends in an error" {
	own_script test 'echo mine; exit; cordon run -- make test "$@"'
	own_script again 'self=again; exec cordon run -q --confinement none --egress open -- "$self"'
	PATH=$T/own:$PATH
	[[ $(cordon run -q -- "$T/own/test") == mine ]]
	run -125 timeout 60 again
	said "'again' seems to start cordon again"
}

@test "setup grants what a hook and an MCP server need, and no credentials" {
	mkdir -p "$HOME/.claude" "$HOME/tools" "$HOME/.ssh"
	echo 'echo server ran' >"$HOME/tools/server.sh"
	echo CANARY >"$HOME/.ssh/id"
	echo '{"permissions": {"deny": ["Bash(rm:*)"]}}' >"$HOME/.claude/settings.json"
	jq -n --arg h "$HOME" '{mcpServers: {a: {command: "sh", args: ["\($h)/tools/server.sh", $h,
		"\($h)/.ssh/id"], env: {API_TOKEN: "CANARY"}}}}' >"$HOME/.claude.json"
	fake_vendor claude 'sh ~/tools/server.sh; cat ~/.ssh/id; true'
	[[ $(claude) == *'server ran'*CANARY ]]
	run -0 cordon run claude
	never_said 'server ran'
	run -0 cordon setup claude --yes
	said '.claude/settings.json'
	said API_TOKEN
	never_said CANARY
	run -0 cordon run claude
	said 'server ran'
	never_said CANARY
	run -0 cordon setup claude --yes --format json
	json_is '.changed | not'
}

@test "setup offers safe.bareRepository, and keeps to a value of the user's own" {
	git init -q --bare bare
	run -0 cordon setup claude </dev/null
	said safe.bareRepository=explicit
	git -C bare rev-parse --git-dir
	cordon setup claude --yes
	run -128 git -C bare rev-parse --git-dir
	cordon setup --remove --yes
	git -C bare rev-parse --git-dir
	git config --global safe.bareRepository all
	run -0 cordon setup claude --yes
	never_said safe.bareRepository
	cordon setup --remove --yes
	[[ $(git config safe.bareRepository) == all ]]
}
