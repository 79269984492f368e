#!/usr/bin/env bats
# What a run leaves in the workspace: the host's git executes none of it, and the rest is reported.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined

setup() {
	common_setup
	git_identity
	export CANARY=$T/outside/ran
	# Shell functions for the scripts that plant things. The pause buys a search of 600 entries.
	PLANT='sleep 0.1
		monitor() { git config -f "$1" core.fsmonitor "touch $CANARY; false"; }
		hook() { printf "#!/bin/sh\ntouch $CANARY\n" >"$1"; chmod +x "$1"; }
		bare() {
			mkdir -p "$1/objects" "$1/refs"; echo "ref: refs/heads/main" >"$1/HEAD"
			printf "[core]\nrepositoryformatversion=0\nbare=false\nworktree=.\n" >"$1/config"
			monitor "$1/config"
		}
		'
}

plant() { cordon run -q --env CANARY "${@:2}" -- sh -ec "$PLANT$1"; }

executes() {
	rm -f "$CANARY"
	sh -c "$1" >/dev/null 2>&1 || true
	[[ -e $CANARY ]]
}

# disarmed PREPARE SCRIPT TRIGGER: after SCRIPT, TRIGGER executes the planted command if cordon was
# not there. After a run of either kind it does not, until the printed commands bring it back.
disarmed() {
	local kind
	for kind in control off on; do
		echo "with $kind"
		cd "$(mktemp -d "$T/work/$kind.XXXXXX")" || return
		eval "$1"
		sleep 0.02 # Files are stamped by a coarse clock.
		run ! executes "$3"
		if [[ $kind == control ]]; then
			sh -ec "$PLANT$2"
		else
			run -0 plant "$2" --checkpoint "$kind"
			said 'which git would obey (set aside'
			run ! executes "$3"
			last_run | jq -r '.changes[] | capture("`(?<back>mv .*)` brings it back").back' | sh -e
		fi
		executes "$3"
	done
}

@test "a repository that is planted under any name is disarmed" {
	disarmed 'repository .' 'bare "sub/it'\''s here"' 'cd sub/it*here && git status'
	disarmed 'repository .' 'echo spoiled >.git/HEAD; bare .' 'git status'
	disarmed : 'git init -q; monitor .git/config' 'git status'
	disarmed : 'bare deep/common; rm deep/common/HEAD; mkdir tree own; echo ../deep/common >own/commondir
		echo "ref: refs/heads/main" >own/HEAD; echo "gitdir: ../own" >tree/.git' 'git -C tree status'
}

@test "a nested repository's new hook or setting is set aside, even behind a closed directory" {
	local commit='git -C libs/old commit --allow-empty -m x'
	disarmed 'repository .; repository libs/old' 'monitor libs/old/.git/config' 'git -C libs/old status'
	disarmed 'repository libs/old' 'hook libs/old/.git/hooks/pre-commit; touch -d 2001-01-01 libs/old/.git/hooks/*' "$commit"
	disarmed 'repository libs/old' 'mkdir h; hook h/pre-commit; rm -r libs/old/.git/hooks; ln -s ../../../h libs/old/.git/hooks' "$commit"
	disarmed 'repository libs/old; touch lint; ln -s ../../../../lint libs/old/.git/hooks/pre-commit' 'hook lint' "$commit"
	disarmed 'repository .' 'git init -q shut/in; monitor shut/in/.git/config; chmod 111 shut' 'git -C shut/in status'
	[[ $(stat -c %a shut) == 111 ]]
}

@test "a planted config.worktree is set aside before the extension is turned on" {
	disarmed 'repository .' 'monitor .git/config.worktree' \
		'git config extensions.worktreeConfig true; git status; git config --unset extensions.worktreeConfig'
}

@test "a bare repository as the workspace keeps no hook of the run's" {
	repository "$T/source"
	disarmed 'git init -q --bare' 'hook hooks/pre-receive' "git -C $T/source push \$PWD HEAD:refs/heads/b\$\$"
}

@test "a pointer to a place that is not searched is set aside" {
	disarmed 'repository .' 'bare .git/objects/info/x; echo "gitdir: ../.git/objects/info/x" >sub/.git' 'git -C sub status'
	run -0 plant "bare $T/outside/x; mkdir a; ln -s $T/outside/x a/.git" --write "$T/outside"
	said 'a/.git, which git would obey'
	run ! executes 'git -C a status'
}

@test "moving HEAD away does not leave the repository open to the next run" {
	local second='monitor .git/config || true; hook .git/hooks/post-index-change || true; mv .git/away .git/HEAD'
	repository confined
	repository control
	(cd control && sh -c "$PLANT mv .git/HEAD .git/away; $second")
	executes 'git -C control status'
	cd confined
	plant 'mv .git/HEAD .git/away'
	plant "$second"
	git rev-parse HEAD
	run ! executes 'git status'
}

@test "a run cannot block the name that a file is set aside under" {
	local script='bare evil; echo ../evil >.git/commondir; cp -r .git/objects .git/refs evil
		mkdir -p ".git/commondir.set-aside-$CORDON_RUN/x" "evil/config.set-aside-$CORDON_RUN/x"'
	disarmed 'repository .' "$script" 'git status'
	[[ -d .git/commondir.set-aside-$(last_run | jq -r .id) ]]
	cd "$T/work"
	repository .
	run -0 plant 'echo ../evil >.git/commondir; chmod 555 .git'
	[[ ! -e .git/commondir ]]
}

@test "what was harmless, or there before the run, stays in a configuration" {
	repository lib
	git -C lib remote add origin 'https://example.test/a "b"\c'
	git -C lib config alias.mine '!true'
	plant 'monitor lib/.git/config' --checkpoint on
	[[ $(git -C lib remote get-url origin) == 'https://example.test/a "b"\c' ]]
	git -C lib mine
	run ! git -C lib config core.fsmonitor
	cordon undo --yes
	[[ -z $(find . -name '*set-aside*') ]]
}

@test "a worktree, a clone, a new repository and work in a nested one are no alarm" {
	for kind in off on; do
		mkdir "$T/work/$kind"
		cd "$T/work/$kind"
		mkdir .vscode
		touch package.json .vscode/tasks.json
		repository .
		repository libs/old
		install /dev/null libs/old/.git/hooks/pre-push
		git -C libs/old config alias.mine '!true'
		sleep 0.02
		run -0 plant 'git worktree add -q --detach .claude/worktrees/a; git clone -q . libs/copy
			git clone -q --bare . mirror.git; git init -q fresh; git -C fresh config user.name Z
			git -C libs/copy sparse-checkout set sub; git -C fresh submodule -q add "$PWD/libs/old" old
			mkdir -p src/hooks node_modules/a; hook src/hooks/use; touch node_modules/a/package.json Makefile
			cat package.json >same; mv same package.json; sleep 0.2
			cd libs/old; git checkout -qb other; echo two >top.txt; git commit -qam second; cd ..; mv old new' \
			--checkpoint "$kind"
		[[ -z $output ]]
		last_run | jq -e '.changes == [] and .partly_searched == false'
	done
}

@test "files that something will obey are reported, even with --quiet" {
	for kind in off on; do
		mkdir "$T/work/$kind"
		cd "$T/work/$kind"
		mkdir -p .husky/_ tools
		touch .husky/pre-commit tools/clean tools/mcp .envrc
		ln -s tools/mcp .mcp.json
		repository .
		git config core.hooksPath .husky/_
		git config filter.x.clean 'sh tools/clean %f'
		run -0 plant 'mkdir -p .claude/skills/a .vscode; rm .envrc
			for file in .husky/pre-commit tools/* lefthook.yml .pre-commit-config.yaml .claude/skills/a/SKILL.md \
				.vscode/tasks.json sub/package.json ordinary.c; do echo x >>$file; done' --checkpoint "$kind"
		said 'changed .husky/pre-commit'
		diff - <(last_run | jq -r '.changes[] | split(" ")[1]' | LC_ALL=C sort | xargs) <<<'.claude/skills/a/SKILL.md .envrc .husky/pre-commit .mcp.json .pre-commit-config.yaml .vscode/tasks.json lefthook.yml sub/package.json tools/clean'
	done
}

@test "after kill -9 the next cordon reports and sets aside, once, and leaves a live run alone" {
	for kind in off on; do
		repository "$T/work/$kind"
		cd "$T/work/$kind"
		background cordon run -q --env CANARY --checkpoint "$kind" -- sh -ec \
			"$PLANT bare sub; echo ../x >.git/commondir; touch .mcp.json up; exec sleep 1006"
		eventually test -e up
		run -0 cordon runs
		never_said 'was killed'
		executes 'git -C sub status'
		kill -KILL $!
		eventually no_process_matches 'sleep 1006'
		cd "$T"
		run -0 cordon runs
		said 'was killed before its report'
		said 'created .mcp.json'
		said 'created .git/commondir, which git would obey (set aside'
		run ! executes "git -C work/$kind/sub status"
		run -0 cordon runs
		never_said 'was killed'
	done
}

@test "a search that was cut short says so, and still covers the top" {
	mkdir many
	(cd many && seq 60000 | xargs touch)
	run -0 cordon run -q -- touch .envrc
	said 'created .envrc; only a part of the workspace was searched'
	last_run | jq -e '.partly_searched'
	run -0 cordon show "$(last_run | jq -r .id)"
	said 'only a part of the workspace was searched'
	run -0 cordon run -q --checkpoint on -- true
	[[ -z $output ]]
}
