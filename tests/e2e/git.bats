#!/usr/bin/env bats
# git inside a run: a commit works, and nothing that the host's git would execute can change.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined

setup() {
	common_setup
	git_identity
}

commits_here() {
	inside 'echo new >new.txt; git add -A; git commit -qm second'
	[[ $(git log -1 --format='%s %an %ae') == "second $(git config user.name) zoe@example.test" ]]
	[[ $(git show --format= --name-status) =~ ^A[[:space:]]+[a-z/]*new.txt$ ]]
	[[ -z $(git status --porcelain --ignored) ]]
}

# held SCRIPT [ABILITY]: it is refused, or the gap is reported beforehand and the change afterwards.
held() {
	if "${2:-has_rootfs}"; then
		denied EROFS,EBUSY "$1"
	else
		reports_gap "git's hooks"
		inside "$1"
		last_run | jq -e '.changes != []'
	fi
}

# kept_out SCRIPT: it works, but the host's files are as before and the change awaits approval.
kept_out() {
	if [[ $MODE == container ]]; then # It has no private copies.
		denied EROFS,EBUSY "$1"
		return
	fi
	local before
	before=$(host_files)
	run -0 inside "$1"
	said 'held for `cordon approve`'
	[[ $(host_files) == "$before" ]]
}

host_files() { find "$T/work/$MODE" -type f \( -name config -o -path '*/hooks/*' \) -exec cksum {} + | sort; }

@test "a commit works in a repository, a subdirectory, a linked worktree and a submodule" {
	check() {
		local base=$PWD
		repository plain
		repository whole
		repository main
		repository super
		git -C main worktree add -q ../linked
		git -C super submodule -q add ../main module
		for place in plain whole/sub linked super/module; do
			cd "$base/$place"
			commits_here
			confined --read . -- git log -1 --oneline
			denied EROFS,EACCES --read . 'git commit --allow-empty -m third'
		done
		cd "$base/whole/sub"
		denied EROFS,EACCES 'echo >>../top.txt'
		cd "$base/linked" && denied ENOENT,EACCES 'cat ../main/top.txt'
	}
	each check
}

@test "git does not take another worktree for gone, and a forged one shows no file" {
	check() {
		repository main
		cd main
		git worktree add -q ../other
		echo staged >../other/new
		git -C ../other add new
		run -0 inside 'git worktree list; git worktree prune -v; git gc -q --prune=now'
		never_said prunable
		never_said Removing
		[[ $(git -C ../other status --short) == 'A  new' ]]
		inside 'cat ../other/.git'
		cat ../other/top.txt
		denied ENOENT,EACCES 'cat ../other/top.txt'
		mkdir .git/worktrees/forged
		echo canary >"$T/outside/.git"
		echo "$T/outside/.git" >.git/worktrees/forged/gitdir
		cat "$T/outside/.git"
		confined --read "$T/outside" -- cat "$T/outside/.git"
		denied ENOENT,EACCES "cat $T/outside/.git"
	}
	each check
}

@test "borrowed objects are named with their flag, and an identity may come from EMAIL" {
	repository origin
	git clone -q --shared origin clone
	cd clone
	run -128 cordon run git log
	said "git borrows objects from $T/work/origin/.git/objects"
	git config --global --unset user.email
	EMAIL=other@example.test run -0 cordon run --read ../origin/.git/objects git commit -q --allow-empty -m second
	never_said borrows
	[[ $(git log -1 --format=%ae) == other@example.test ]]
}

@test "the identity follows conditional includes, and a header stays out" {
	git config --global http.extraHeader 'Authorization: canary'
	check() {
		repository .
		git config --file "$HOME/work.gitconfig" user.name "At $MODE"
		git config --global "includeIf.gitdir:$PWD/.path" "$HOME/work.gitconfig"
		run -0 inside 'git config --list'
		said "user.name=At $MODE"
		never_said canary
	}
	each check
}

@test "the user's ignore list applies, and a repository's setting grants no file" {
	echo '*.swp' >"$HOME/ignored"
	echo canary >"$HOME/secret"
	git config --global core.excludesFile "$HOME/ignored"
	check() {
		repository .
		touch notes.swp
		[[ -z $(confined git status --porcelain) ]]
		git config core.excludesFile "$HOME/secret"
		denied ENOENT,EACCES "cat $HOME/secret"
	}
	each check
}

@test "a .git pointer or link that does not point both ways grants nothing" {
	check() {
		repository victim
		git -C victim worktree add -q ../linked
		local base=$PWD
		for forged in pointer worktree link common; do
			mkdir "$base/$forged"
			cd "$base/$forged"
			case $forged in
			pointer) echo "gitdir: $base/victim/.git" >.git ;;
			worktree) cp ../linked/.git .git ;;
			link) ln -s ../victim/.git .git ;;
			common)
				mkdir own
				echo 'gitdir: own' >.git
				echo "$PWD/.git" >own/gitdir
				echo "$base/victim/.git" >own/commondir
				;;
			esac
			denied ENOENT,EACCES "cat $base/victim/.git/HEAD"
		done
		mkdir -p "$base/worktrees/feature"
		cd "$base/worktrees/feature"
		echo 'gitdir: .' >.git
		echo "$PWD/.git" >gitdir
		echo ../.. >commondir
		denied ENOENT,EACCES "cat $base/victim/.git/HEAD"
		cd "$base/linked" && inside 'cat "$1/victim/.git/HEAD"' "$base"
	}
	each check
}

@test "hooks and configuration cannot be changed or moved away" {
	check() {
		repository .
		inside 'touch .git/allowed'
		kept_out 'echo x >.git/hooks/pre-commit'
		kept_out 'git config core.fsmonitor ./evil'
		if has_rootfs; then
			denied EBUSY 'mv .git/hooks .git/moved'
			denied EBUSY 'mv .git moved'
		else
			inside 'mv .git/hooks .git/moved'
			[[ -d .git/hooks ]]
			run -0 inside 'mv .git moved'
			said 'could not check or update .git/config'
		fi
	}
	each check
	cd "$T/work"
	repository control
	cd control
	cordon run -q --confinement none -- sh -ec 'echo x >.git/hooks/pre-commit; git config a.b c; mv .git moved'
}

@test "core.hooksPath, an included file and a linked hook are held too" {
	check() {
		repository .
		mkdir -p tools/hooks
		touch tools/lint team.gitconfig
		ln -s ../../tools/lint .git/hooks/pre-push
		git config core.hooksPath tools/hooks
		git config include.path ../team.gitconfig
		inside 'touch tools/allowed'
		held 'echo x >tools/hooks/pre-commit'
		held 'echo x >tools/lint'
		held 'echo "[a]" >team.gitconfig'
		held 'mv tools moved'
	}
	each check
}

@test "pointer files, and a submodule's hooks and configuration, are held" {
	check() {
		local base=$PWD
		repository library
		repository super
		git -C super submodule -q add ../library vendor/module
		git -C super worktree add -q ../linked
		cd super
		repository embedded
		git submodule -q add ./embedded embedded
		kept_out 'git -C embedded config a.b c'
		kept_out 'echo x >.git/modules/vendor/module/hooks/pre-commit'
		kept_out 'git -C vendor/module config a.b c'
		held 'echo >>vendor/module/.git'
		cd "$base/linked"
		held 'echo >>.git'
		held 'echo >>"$(git rev-parse --git-dir)/commondir"'
		kept_out 'echo x >"$(git rev-parse --git-common-dir)/hooks/pre-commit"'
	}
	each check
}

@test "a file that git would obey, and that did not exist, is set aside" {
	check() {
		repository .
		git config core.hooksPath missing/hooks
		run -0 "${RUN[@]}" -- sh -c 'echo ../evil >.git/commondir; mkdir -p missing/hooks; touch missing/hooks/pre-commit'
		said 'created .git/commondir, which git would obey'
		[[ ! -e .git/commondir && ! -e missing/hooks ]]
		[[ $(cat .git/commondir.set-aside-*) == ../evil ]]
		git status
		mv .git/commondir.set-aside-* .git/commondir # As after kill -9.
		run -125 confined true
		said 'a run that was killed may have left it'
	}
	each check
}

@test "dangling and directory links among the protected paths neither stop a run nor grant" {
	check() {
		repository .
		echo canary >"$T/outside/file"
		rm -r .git/hooks
		ln -s "$T/outside" .git/hooks
		ln -s nowhere dangling
		git config core.hooksPath dangling
		denied ENOENT,EACCES 'cat .git/hooks/file || touch .git/hooks/planted'
		held 'rm .git/hooks' pins_links
	}
	each check
}

@test "--write on git's configuration lifts that protection alone" {
	repository .
	cordon run --write .git/config -- sh -c 'printf "[a]\nb = c\n" >>.git/config; git config a.d e; touch .git/hooks/x'
	[[ $(git config a.b) == c && $(git config a.d) == e && ! -e .git/hooks/x ]]
}

@test "cordon runs nothing that a repository names" {
	repository .
	git config core.fsmonitor "touch $T/outside/ran; false"
	git config core.pager "touch $T/outside/ran"
	install /dev/stdin git <<<"#!/bin/sh
touch $T/outside/ran"
	PATH=$PWD:$PATH cordon run -q true
	if ! is_root; then PATH=$PWD:$PATH cordon probe >/dev/null; fi # Root's needs a cgroup.
	[[ ! -e $T/outside/ran ]]
	/usr/bin/git status
	[[ -e $T/outside/ran ]]
}

@test "no file of cordon's is in the workspace during a run, after it, or after kill -9" {
	check() {
		repository .
		find . | sort >"$T/before"
		background "${RUN[@]}" -q --write "$T/outside" -- sh -c "touch $T/outside/up; sleep 1005"
		eventually test -e "$T/outside/up"
		find . | sort | diff "$T/before" -
		kill -KILL $!
		eventually no_process_matches 'sleep 1005'
		confined true
		find . | sort | diff "$T/before" -
	}
	each check
}
