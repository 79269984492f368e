#!/usr/bin/env bats
# The vendors: and projects: sections of configuration files, and trust in a linked worktree.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	CONFIG=$HOME/.config/cordon/config.yaml
	mkdir -p "${CONFIG%/*}"
}

value() { cordon run -q -- sh -c 'echo "${A-unset}"'; }

# Makes the working directory a checkout, with a linked worktree at the given path.
with_worktree() {
	git init -q .
	git add -A
	git -c user.name=t -c user.email=t@example.test commit -q --allow-empty -m first
	git worktree add -q "$1"
}

@test "an agent's section is over run and under projects, and reaches that agent alone" {
	fake_vendor codex 'echo "$A $B $C"'
	fake_vendor claude 'echo "$A $B $C"'
	cat >"$CONFIG" <<-END
		projects: {$T/work: {env: C=project}, $T: {env: C=parent}}
		vendors: {codex: {env: [B=vendor, C=vendor], quiet: true}}
		run: {gate: off, env: [A=run, B=run, C=run]}
	END
	[[ $(cordon run codex 2>&1) == 'run vendor project' ]]
	[[ $(cordon run -- timeout 60 codex 2>&1) == 'run vendor project' ]]
	[[ $(cordon run --env B=flag codex) == 'run flag project' ]]
	[[ $(cordon run -q claude) == 'run run project' ]]
	[[ $(cordon run -q -- sh -c 'echo $B') == run ]]
}

@test "an agent's section restricts it however it is started, and reaches decide" {
	with_toy
	cp "$T/bin/toy" "$T/bin/copied"
	cordon run --gate off -- toy --reckless
	echo 'vendors: {toy: {bypass: never, confinement: landlock}}' >"$CONFIG"
	refused bypass-refused cordon run --gate off -- toy --reckless
	refused bypass-refused cordon run --gate off -- copied --reckless
	refused bypass-refused cordon run --gate off --vendor proc -- toy --reckless
	run -3 cordon decide toy --format json
	json_is '.cell.confinement == "landlock"'
}

@test "a mistyped vendor, and projects in a project's file, are errors" {
	echo 'vendors: {claude: {timeout: 1m}}' >"$CONFIG"
	cordon run true
	echo 'vendors: {codx: {timeout: 1m}}' >"$CONFIG"
	run -125 cordon run true
	said "config.yaml:1: vendors: unknown vendor 'codx' (did you mean codex?)"
	run -125 cordon decide codex
	mv "$CONFIG" .cordon.yaml
	run -125 cordon trust
	echo "projects: {$T: {timeout: 1m}}" >.cordon.yaml
	run -125 cordon trust
	said 'only your own config.yaml'
}

@test "a project covers its subdirectories and worktrees, and nothing that only claims to be one" {
	with_worktree "$T/linked"
	mkdir sub "$T/linked/sub" "$T/work2" "$T/forged"
	echo "projects: {$T/work: {env: A=project}}" >"$CONFIG"
	cp "$T/linked/.git" "$T/forged/.git"
	ln -s "$T/linked/.git" "$T/work2/.git"
	for directory in work work/sub linked linked/sub; do
		[[ $(cd "$T/$directory" && value) == project ]]
	done
	for directory in work2 forged; do
		[[ $(cd "$T/$directory" && value) == unset ]]
	done
}

@test "a link that a run could have made wins no project's settings" {
	ln -s "$T/work" "$T/own"
	echo "projects: {$T/own: {env: A=project}}" >"$CONFIG"
	[[ $(value) == project ]]
	cordon run --write "$T/outside" -- ln -s "$T/work" "$T/outside/app"
	echo "projects: {$T/outside/app: {env: A=project}}" >"$CONFIG"
	run -0 cordon run -- sh -c 'echo "A is ${A-unset}"'
	said 'A is unset'
	said 'is not applied'
}

@test "trust extends to a worktree while its file is the same" {
	echo 'run: {env: A=trusted, write: ../outside}' >.cordon.yaml
	mkdir -p "$T/deep/outside" "$T/forged"
	with_worktree "$T/deep/linked"
	cp .cordon.yaml "$T/deep/linked/.git" "$T/forged"
	cd "$T/deep/linked"
	refused policy-untrusted cordon run true
	(cd "$T/work" && cordon trust)
	[[ $(value) == trusted ]]
	cordon run -- touch "$T/outside/approved"
	run -1 cordon run -- touch "$T/deep/outside/other"
	(cd "$T/forged" && refused policy-untrusted cordon run true)
	echo '# more' >>.cordon.yaml
	refused policy-untrusted cordon run true
	rm .cordon.yaml
	refused policy-untrusted cordon run true
	git checkout -q .cordon.yaml
	run -125 cordon trust --revoke
	said 'still trusted'
	(cd "$T/work" && cordon trust --revoke)
	refused policy-untrusted cordon run true
}

@test "a missing read path is a note in the user's file, and an error elsewhere" {
	echo "run: {read: $T/missing}" >"$CONFIG"
	run -0 cordon run true
	said "$T/missing ($CONFIG:1) is missing on this machine"
	run -125 cordon run --read "$T/missing" true
	mv "$CONFIG" .cordon.yaml
	cordon trust
	run -125 cordon run true
	rm .cordon.yaml
	cordon trust --revoke
	echo "run: {write: $T/missing}" >"$CONFIG"
	run -125 cordon run true
}
