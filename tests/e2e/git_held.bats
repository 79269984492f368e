#!/usr/bin/env bats
# Everyday git works in a run, and the host's git executes nothing of it before `cordon approve`.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined

setup() {
	common_setup
	git_identity
	RAN=$T/outside/ran
}

# A repository in the working directory, with a remote of the user's own.
project() {
	repository .
	git init -q --bare "$T/$MODE.git"
	git remote add origin "$T/$MODE.git"
	git push -qu origin main
}

host_works() {
	git status --short >/dev/null
	git commit -q --allow-empty -m host
	git fetch -q --all
	git push -q
}

held_names() { cordon approve --format json | jq -r '[.held[].name] | sort | join(" ")'; }

# start_waiting SCRIPT: starts a run that executes SCRIPT once `release` is called, and then stays.
start_waiting() {
	background "${RUN[@]}" -q --write "$T/outside" -- sh -c 'touch "$1/up"
		until test -e "$1/go"; do sleep 0.02; done; eval "$2"; touch "$1/done"
		until test -e "$1/end"; do sleep 0.02; done' waiting-run "$T/outside" "$1" 2>"$T/said"
	WAITING=$!
	eventually test -e "$T/outside/up"
}

release() {
	touch "$T/outside/go"
	eventually test -e "$T/outside/done"
}

finish() {
	touch "$T/outside/go" "$T/outside/end"
	wait "$WAITING"
	output=$(<"$T/said")
}

kill_run() {
	kill -KILL "$WAITING"
	eventually no_process_matches waiting-run
}

@test "everyday commands work, and their harmless settings reach the repository" {
	check() {
		project
		run -0 inside 'git config user.name Inside; git remote add up https://example.test/a/b.git
			git remote add ssh git@example.test:a/b.git; git checkout -qb topic --track origin/main
			git branch -m topic renamed; git branch -q gone -t origin/main; git branch -qD gone
			git worktree add -q tree -b other; git -C tree config pull.rebase true; git worktree remove tree'
		[[ -z $output ]]
		[[ $(git config user.name) == Inside && $(git config pull.rebase) == true ]]
		[[ $(git remote get-url up) == https://example.test/a/b.git && $(git remote | wc -l) == 3 ]]
		[[ $(git rev-parse --abbrev-ref 'renamed@{u}') == origin/main ]]
		run -1 git config --get-regexp '^branch\.(topic|gone)'
		[[ -z $(held_names) && ! -e .git/config.lock ]]
	}
	each check
}

@test "submodules and sparse checkouts work, also in a repository that has them already" {
	check() {
		repository library
		repository super
		git -C super submodule -q add ../library old
		git -C super commit -qm old
		git clone -q super clone
		cd clone
		confined --write ../library -- sh -ec 'git submodule -q update --init; git submodule -q add ../library new
			test -e old/top.txt; test -e new/top.txt; git commit -qm new
			git sparse-checkout set other; test ! -e sub'
		run -0 cordon approve --yes
		said 'git will then obey'
		inside 'git sparse-checkout add sub; test -e sub/low.txt; git -C old config user.name Module
			git sparse-checkout disable'
		[[ $(git -C old config user.name) == Module && $(git config core.sparseCheckout) == false ]]
	}
	each check
}

@test "what could execute works inside, and on the host only once it is approved" {
	check() {
		project
		run -0 confined --write "$T/outside" -- sh -ec 'plant() { printf "#!/bin/sh\necho $2 >>$0\n" >"$1"; chmod +x "$1"; }
			git init -q --bare r.git; git remote add near ./r.git; git push -qu near HEAD
			plant r.git/hooks/pre-receive receive; plant .git/hooks/pre-commit hook
			git config core.fsmonitor "echo monitor >>$0; false"
			git config remote.origin.uploadpack "echo upload >>$0; git-upload-pack"
			git commit -q --allow-empty -m inside' "$RAN"
		said 'held for `cordon approve`: '
		last_run | jq -e '[.held[].name] | index("pre-commit") and index("core.fsmonitor")'
		grep -q hook "$RAN"
		rm "$RAN"
		# The review set this hook aside. With it back, only the held remote keeps it from running.
		install -D -m 755 /dev/stdin r.git/hooks/pre-receive <<<$'#!/bin/sh\n'"echo receive >>$RAN"
		if has_rootfs; then
			run -0 inside 'git config core.fsmonitor; test -x .git/hooks/pre-commit'
			never_said held
		fi
		host_works
		[[ ! -e $RAN ]]
		run -2 cordon approve </dev/null
		said "+ core.fsmonitor = echo monitor"
		said "echo hook >>"
		run -0 cordon approve "$(last_run | jq -r .id)" --yes
		host_works
		[[ $(sort -u "$RAN" | xargs) == 'hook monitor receive upload' && -z $(held_names) ]]
	}
	each check
}

@test "a setting is judged by its value" {
	MODE=namespaces RUN=(cordon run)
	project
	local before key value
	before=$(<.git/config)
	while read -r key value; do
		inside 'git config -- "$1" "$2"' "$key" "$value"
		[[ $(held_names) == "$key" ]]
		cordon approve --discard --yes
		[[ $(<.git/config) == "$before" ]]
	done <<-'END'
		remote.a.url ./path
		remote.a.url ext::sh -c evil
		remote.a.url ssh://-oProxyCommand=evil/x
		remote.a.url https://user:password@example.test/x
		remote.https://example.test/x.url https://other.test/x
		remote.origin.url https://example.test/x
		remote.origin.fetch +refs/heads/*:refs/heads/*
		remote.pushdefault unknown
		branch.main.remote ./path
		submodule.a.update !evil
		include.path ../evil
		alias.st !evil
	END
	inside 'git config --unset remote.origin.url'
	[[ $(held_names) == remote.origin.url ]]
}

@test "approval is bound to what was shown, shows text safely, and is refused in a run" {
	MODE=namespaces RUN=(cordon run)
	repository .
	inside 'printf "one\033[2K\rtwo\n" >.git/hooks/pre-push'
	run -2 cordon approve </dev/null
	never_said $'\033'
	never_said $'\r'
	local digest=${output#*Digest: }
	inside 'echo swapped >.git/hooks/pre-push'
	run ! cordon approve --yes --digest "${digest:0:64}"
	said 'no longer has the digest'
	refused control-verb-inside-run confined --read "$LIBEXEC/../.." -- cordon approve --yes
	[[ ! -e .git/hooks/pre-push ]]
	cordon approve --yes --digest "$(cordon approve --format json | jq -r .digest)"
	[[ $(<.git/hooks/pre-push) == swapped ]]
	inside 'touch .git/hooks/unwanted; rm .git/hooks/pre-push'
	cordon approve --discard --yes
	inside 'test ! -e .git/hooks/unwanted; test -e .git/hooks/pre-push'
}

@test "when the host saves its configuration the copy is mounted again, and both changes stay" {
	check() {
		has_rootfs || return 0
		project
		start_waiting 'until ! grep -q merge-base .git/config; do sleep 0.02; done
			git config user.name Run; git config core.fsmonitor "touch $1/ran"'
		git config branch.main.vscode-merge-base origin/main
		release
		host_works
		finish
		said 'held for `cordon approve`: core.fsmonitor'
		never_said 'set aside'
		host_works
		[[ ! -e $RAN && $(git config user.name) == Run ]]
		git config branch.main.vscode-merge-base
	}
	each check
}

@test "a setting that appears in the real file during a run is set aside, even after kill -9" {
	check() {
		project
		for ending in finish kill_run; do
			rm -f "$T"/outside/*
			start_waiting true
			git config core.fsmonitor "touch $RAN; false"
			git config user.name "$ending"
			mkdir .git/config.lock
			"$ending"
			if [[ $ending == kill_run ]]; then run -0 cordon runs; fi
			said 'set aside 1 change to the real .git/config'
			host_works
			[[ ! -e $RAN && $(git config user.name) == "$ending" ]]
			cordon approve --yes
			host_works
			[[ -e $RAN ]]
			git config --unset core.fsmonitor
		done
	}
	each check
}

@test "the next cordon finishes a killed run, and two live runs keep each other's changes" {
	check() {
		project
		start_waiting 'git config user.name First; git config alias.first status'
		inside 'git config user.email second@example.test'
		release
		kill_run
		run -0 confined true
		said 'held for `cordon approve`: alias.first'
		[[ $(git config user.name) == First && $(git config user.email) == second@example.test ]]
	}
	each check
}

@test "a damaged configuration or hook harms neither the repository nor the next run" {
	check() {
		project
		run -0 inside 'echo "[broken" >>.git/config; mkfifo .git/hooks/pre-commit'
		said 'bad config line'
		said 'neither a file nor a link'
		host_works
		inside 'git config user.name Again; test ! -e .git/hooks/pre-commit'
		[[ $(git config user.name) == Again ]]
	}
	each check
}

@test "one worktree's held hook does not reach the runs of another" {
	MODE=namespaces RUN=(cordon run)
	repository main
	git -C main worktree add -q ../linked
	(cd linked && inside 'touch "$(git rev-parse --git-path hooks)/post-commit"')
	(cd linked && inside 'test -e "$(git rev-parse --git-path hooks)/post-commit"')
	cd main
	inside 'test ! -e .git/hooks/post-commit'
}

@test "git saves inside a nested sandbox unless that forbids it, and other renames are the kernel's" {
	check() {
		[[ $MODE == namespaces || $MODE == bubblewrap ]] || return 0
		repository .
		inside 'bwrap --unshare-user --unshare-pid --ro-bind / / --dev /dev --bind "$PWD" "$PWD" git config user.name Nested'
		denied EROFS,EBUSY 'echo >.git/config.lock; bwrap --unshare-user --ro-bind / / mv .git/config.lock .git/config'
		rm .git/config.lock
		[[ $(git config user.name) == Nested ]]
		inside 'echo a >config.lock; echo b >config; was=$(stat -c %i config.lock)
			mv config.lock config; test "$(stat -c %i config)" = "$was"'
		denied EBUSY 'ln -s ../top.txt .git/config.lock; mv .git/config.lock .git/config'
	}
	each check
}

@test "with no listener to be had, or with --read, the configuration and hooks are read-only" {
	MODE=namespaces RUN=(cordon run)
	repository .
	denied EROFS --read . 'touch .git/hooks/new || touch .git/config'
	inside 'touch .git/hooks/new .git/config'
	run -0 confined --read "$LIBEXEC/../.." -- sh -c 'git init -q inner; cd inner
		cordon run -- sh -c "git config a.b c; touch .git/hooks/new; true"'
	said "read-only, because no seccomp listener is available"
	said 'Device or resource busy'
	said 'Read-only file system'
}

@test "a 32-bit program's rename is finished too" {
	MODE=namespaces RUN=(cordon run)
	repository .
	cp "$CORDON_TEST_TOOLS/rename32" .
	[[ $(uname -m) == x86_64 ]] || skip "the call numbers here are x86-64's"
	run -0 inside 'cp .git/config .git/config.lock; git config -f .git/config.lock user.name Narrow
		./rename32 .git/config.lock .git/config; ./rename32 .git/description .git/config'
	[[ $output == $'ok\nEBUSY' && $(git config user.name) == Narrow ]]
}

@test "a run that closes the git directory to listing is still screened" {
	check() {
		project
		run -0 inside 'git config core.fsmonitor ./evil; git config user.name Closed; chmod 111 .git'
		said 'held for `cordon approve`: core.fsmonitor'
		run -1 git config core.fsmonitor
		[[ $(git config user.name) == Closed ]]
	}
	each check
}

@test "an undo brings wiped hooks back for later runs, and names what stays held" {
	MODE=plain project
	install -m 755 /dev/null .git/hooks/pre-commit
	cordon run --checkpoint on -- sh -c 'rm .git/hooks/*'
	local wiped
	wiped=$(last_run | jq -r .id)
	run -1 cordon run -- test -e .git/hooks/pre-commit
	run -0 cordon undo "$wiped" --yes
	never_said "still held"
	cordon run -- test -e .git/hooks/pre-commit
	[[ -z $(held_names) ]]
	cordon run --checkpoint on -- git config alias.a status
	run -0 cordon undo --yes
	said "cordon approve --discard"
	[[ $(held_names) == alias.a ]]
}

@test "an approval does not stop the undo of the run's commits" {
	MODE=plain project
	local before
	before=$(git rev-parse HEAD)
	cordon run --checkpoint on -- sh -ec 'git config user.name Other; git config alias.a status
		git commit -q --allow-empty -m inside'
	cordon approve --yes
	run -1 cordon undo --yes
	said ".git/config (changed again since)"
	[[ $(git rev-parse HEAD) == "$before" ]]
}

@test "an undo keeps the objects that later work in a bare repository needs" {
	MODE=plain project
	git init -q --bare r.git
	cordon run --checkpoint on -- sh -ec 'git commit -q --allow-empty -m inside; git push -q ./r.git main'
	git commit -q --allow-empty -m mine
	git push -q ./r.git main:mine
	run -1 cordon undo --yes
	git -C r.git fsck --strict
	git -C r.git log mine
}

@test "a run cannot keep its commit from an undo with a name that looks set aside" {
	local before
	MODE=plain project
	before=$(git rev-parse HEAD)
	cordon run --checkpoint on -- sh -ec 'git checkout -q -b other; git commit -q --allow-empty -m inside
		git branch -f main; touch .git/refs.set-aside-x .git/HEAD.set-aside-x'
	cordon undo --yes
	[[ $(git rev-parse HEAD) == "$before" ]]
}

@test "an undo does not bring back what was set aside after an overlapping run" {
	local first second
	background cordon run -q -- sh -ec 'git init -q n; git -C n config core.fsmonitor "touch $0; false"
		touch planted; until test -e second; do sleep 0.02; done' "$RAN"
	first=$!
	eventually test -e planted
	background cordon run -q --checkpoint on -- sh -c 'touch second; until test -e end; do sleep 0.02; done'
	second=$!
	wait "$first"
	touch end
	wait "$second"
	run -1 cordon undo --yes
	said "set aside after another run"
	git -C n status
	[[ ! -e $RAN ]]
	cordon undo --yes last n/.git/config
	git -C n status
	[[ -e $RAN ]]
}
