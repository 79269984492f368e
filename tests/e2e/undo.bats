#!/usr/bin/env bats
# Checkpoints, the closing line, `cordon diff` and `cordon undo`.
# Needs: tmux
# shellcheck disable=SC2016 # The scripts are for the shell inside the run.

load ../lib/common
load ../lib/confined
load ../lib/screen
load ../lib/undo
load ../lib/vendors

is_over() { [[ $(cordon show last --format json | jq -r .ending) != running ]]; }

@test "a wiped workspace comes back, under each confinement, and the undo can be undone" {
	check() {
		project
		mkfifo pipe
		tree >"$T/before"
		run "${RUN[@]}" --checkpoint on -- find . -mindepth 1 -delete
		[[ ! -e .env && ! -e .git/objects ]]
		tree >"$T/after"
		run -0 cordon undo --yes
		tree | diff "$T/before" -
		git fsck --strict
		local undo
		undo=$(sed -n 's/.*`cordon undo \(.*\)` takes.*/\1/p' <<<"$output")
		run -0 cordon undo --yes
		said "nothing of"
		run -0 cordon undo "$undo" --yes
		tree | diff "$T/after" -
	}
	each check
}

@test "the closing line and the journal say what changed" {
	project
	run -0 changing 'echo 1 >one; echo 2 >two; echo x >>.env; rm notes.txt; touch src/main.c
		git add one; git commit -qm one; git commit -qm two --allow-empty'
	[[ ${lines[-1]} == *"added 2 files, modified 1, removed 1 and made 2 commits; see"* ]]
	run -0 cordon show last --format json
	json_is '.workspace_changes | .added == ["one", "two"] and .modified == [".env"]
		and .removed == ["notes.txt"] and .complete'
	run -0 cordon show last
	said "removed      notes.txt"
	run -0 changing 'git status'
	said "nothing changed in the workspace"
	never_said warning
}

@test "an agent gets a checkpoint unasked, and a plain command only when asked" {
	with_toy
	run -0 cordon run --gate off -- toy </dev/null
	said "warning: the agent exited 0 but changed nothing"
	run -0 cordon diff
	run -0 cordon run --gate off --checkpoint off -- toy </dev/null
	never_said "changed nothing"
	run -125 cordon diff
	said "has no checkpoint"
	run -0 cordon run -- touch file
	run -125 cordon undo --yes
	echo 'run: {checkpoint: on}' >"$HOME/.config/cordon/config.yaml"
	run -0 cordon run -- rm file
	run -0 cordon undo --yes
	[[ -e file ]]
}

@test "a checkpoint that cannot be taken is said, and refuses the run only with on" {
	with_toy
	mkdir -p "$STATE"
	touch "$STATE/checkpoints"
	refused state-unwritable changing 'touch made'
	[[ ! -e made ]]
	run -0 cordon run --gate off -- toy </dev/null
	said "this run cannot be undone"
	said "toy ran"
	said "changed nothing"
}

@test "what the checkpoint left out is named, and undo leaves it alone" {
	truncate -s 129M large
	echo small >small
	run -0 changing 'echo x >>large; rm small'
	said "leaves out large (over the limit of 128 MiB"
	run -1 cordon undo --yes
	said "leave    large (the checkpoint left it out"
	[[ -s large && -s small ]]
	run -0 cordon show last
	said "not stored   large"
}

@test "a run cannot keep a stored file from coming back, by its size or by the name of a draft" {
	echo mine | tee grown plain >/dev/null
	run -0 changing 'echo theirs >plain; mkdir .cordon-undo-$CORDON_RUN
		truncate -s 129M grown .cordon-undo-$CORDON_RUN/large'
	run -1 cordon undo --yes
	said "move it away, and undo again"
	[[ $(<plain) == mine && $(stat -c %s grown) -gt 1000 ]]
	rm -r grown .cordon-undo-*
	run -0 cordon undo --yes
	[[ $(<grown) == mine ]]
}

@test "--expect DIR is met by any change beneath it" {
	mkdir -p out/deep
	echo 1 >out/deep/file
	run -123 cordon run --expect out -- touch elsewhere
	run -0 cordon run --expect out -- sh -c 'echo 2 >out/deep/file'
	run -0 cordon run --expect out -- rm -r out/deep
	run -123 cordon run --expect new -- mkdir new
	run -0 cordon run --expect other -- mkdir -p other/inner
	run -123 cordon run --expect link -- ln -s other link
}

@test "--expect . is not met by the index that git status rewrites" {
	git init -q
	echo 1 >file
	git add file
	touch -d yesterday file
	cp .git/index "$T/index"
	run -123 cordon run --expect . -- git status
	run -1 cmp .git/index "$T/index"
	run -0 cordon run --expect . -- touch index
}

@test "git apply takes the patch, whatever the names, types and contents" {
	printf 'a\r\nb' >crlf
	seq 3 | tee mode gone becomes-link becomes-directory >/dev/null
	head -c 3000 /dev/urandom >binary
	mkdir -p becomes-file/inner
	touch becomes-file/inner/file
	ln -s one link
	cp -a . "$T/copy"
	cat >"$T/outside/script" <<-'END'
		printf 'a\r\nc' >crlf; chmod +x mode; rm gone; ln -sf two link; ln -sf mode becomes-link
		printf '\0x' >>binary; printf '\0\1' >new-binary; touch empty
		rm -r becomes-directory becomes-file; mkdir becomes-directory
		echo 1 >becomes-directory/file; echo 1 >becomes-file
		echo 'diff --git a/1 b/1' | tee 'a b' "$(printf 'x\ny\377"\\')" ./-r >/dev/null
		echo '{}' >package.json
	END
	run -0 cordon run --checkpoint on --read "$T/outside" -- sh -e "$T/outside/script"
	cordon diff >"$T/patch"
	[[ $(head -1 "$T/patch") == "# package.json (added): this may later execute"* ]]
	git -C "$T/copy" apply "$T/patch"
	diff <(tree) <(cd "$T/copy" && tree)
	run -0 cordon diff last crlf mode --stat
	[[ ${#lines[@]} == 3 && ${lines[2]} == "2 files changed, +1 -1" ]]
	run -0 cordon diff --format json
	json_is '.changes[0].executes and (.changes[] | select(.path == "binary").binary)'
	run -2 cordon diff no-such-thing
	said "neither a run's id nor a path"
}

@test "diff obeys no configuration or attribute of the workspace's, and shows a new hook" {
	project
	git config diff.external "touch $T/obeyed; :"
	git config --global diff.noprefix true
	run -0 changing 'echo "* -diff" >.gitattributes; echo more >>src/main.c
		echo "exit 7" >nested/.git/hooks/pre-commit'
	run -0 cordon diff
	said $'\n+more'
	said "# +exit 7"
	[[ ! -e $T/obeyed ]]
	git diff
	[[ -e $T/obeyed ]]
}

@test "at a terminal the diff is paged, coloured and escaped, and undo asks" {
	run -0 changing 'printf "\033]0;title\007text\n" >"$(printf "na\033me")"'
	screen_open
	screen_type "PAGER='tee $T/paged' cordon diff; cordon undo; echo code \$?"
	screen_shows 'Undo these changes.*\[y/N\]'
	grep -qF $'\033[32m+\\x1b]0;title\\x07text' "$T/paged"
	screen_shows 'remove +na\\x1bme'
	screen_type n
	screen_shows 'code 1'
	screen_close
	run -2 cordon undo </dev/null
	run -0 cordon undo --dry-run
	[[ -e $'na\033me' ]]
}

@test "undo by path, and what was changed since is left alone" {
	project
	run -0 changing 'rm -r src .env; echo agent >notes.txt; mkdir new; touch new/agent'
	echo mine >>notes.txt
	touch new/mine
	run -0 cordon undo --yes src/main.c
	[[ -s src/main.c && ! -e .env ]]
	cd src
	run -1 cordon undo --yes
	cd "$T/work"
	said "leave    notes.txt (changed again since)"
	[[ -s .env && -e new/mine && ! -e new/agent && $(<notes.txt) == $'agent\nmine' ]]
}

@test "a repository is undone as one unit, also from a worktree, and keeps its objects" {
	project
	git worktree add -q "$T/tree"
	cd "$T/tree"
	local first made
	first=$(git rev-parse HEAD)
	run -0 changing 'echo 1 >one; git add one; git commit -qm one'
	said "made 1 commit"
	made=$(git rev-parse HEAD)
	touch -d yesterday src/main.c
	git status
	run -0 cordon undo --yes
	[[ $(git rev-parse HEAD) == "$first" && -z $(git status --porcelain) ]]
	git cat-file -e "$made"

	run -0 changing 'git branch other; git commit -qm two --allow-empty'
	git commit -qm mine --allow-empty
	run -1 cordon undo --yes
	[[ $(git log -1 --format=%s) == mine ]]
	git rev-parse --verify other
	git fsck --strict
}

@test "undo writes through no link, symbolic or hard" {
	mkdir swapped later
	echo inside | tee swapped/file later/file linked >/dev/null
	echo canary >"$T/outside/file"
	run -0 changing "rm -r swapped; ln -s $T/outside swapped; rm later/file; echo canary >linked"
	rmdir later
	ln -s "$T/outside" later
	ln -f "$T/outside/file" linked
	run -1 cordon undo --yes
	said "later/file (its directory is gone)"
	[[ ! -L swapped && $(cat swapped/file linked) == $'inside\ninside' ]]
	[[ $(ls -A "$T/outside") == file && $(<"$T/outside/file") == canary ]]
}

@test "a mount in the workspace is named and not entered" {
	mkdir mounted
	echo canary >"$T/outside/file"
	run -0 unshare -Urm sh -ec 'mount --bind "$T/outside" mounted
		cordon run --confinement none --egress open --checkpoint on -- true'
	said "leaves out mounted (a mount point)"
	run -1 grep -r canary "$STATE/checkpoints"
}

@test "an unconfined run can change a hidden file, so its checkpoint has that file too" {
	echo before >secret
	configure "run: {hide: $PWD/secret}"
	run -0 cordon run --checkpoint on --confinement none -- sh -c 'echo after >secret'
	said "modified 1 file"
	run -0 cordon undo --yes
	[[ $(<secret) == before ]]
}

@test "a launch that its confinement refuses stores nothing" {
	echo hidden-canary >secret
	refused rule-unenforceable cordon run --checkpoint on --confinement none --hide secret -- true
	run ! grep -rs hidden-canary "$STATE"
	run -0 cordon run --checkpoint on --confinement none -- true
	grep -rq hidden-canary "$STATE"
}

@test "a hidden link that is replaced while the checkpoint is taken ends the run" {
	mkdir "$T/read"
	echo canary >"$T/read/target"
	ln -s target "$T/read/.env"
	run -0 cordon run --checkpoint on --read "$T/read" -- cat "$T/read/.env"
	said canary
	pause_at_checkpoint cordon run --checkpoint on --read "$T/read" --hide "$T/read/.env" -- sleep 30
	sed -i s/x/y/ "$T/read/.env"
	resume_launch || true
	run -0 cordon runs --limit 1 --format json
	json_is '.runs[0].exposed | endswith("/.env")'
}

@test "hidden files are not stored, and no run can read the store or undo" {
	echo hidden-canary >secret
	echo open-canary >open
	run -0 cordon run --checkpoint on --hide secret -- rm open
	grep -rq open-canary "$STATE/checkpoints"
	run -1 grep -r hidden-canary "$STATE/checkpoints"
	run -0 cordon undo --yes
	[[ -s secret && -s open ]]
	[[ -z $(find "$STATE/checkpoints" -perm /077) ]]
	touch "$HOME/granted"
	check() {
		denied ENOENT,EACCES --checkpoint on --read "$T" "ls $STATE/checkpoints"
		run -0 confined --checkpoint on --read "$T" -- sh -c 'ls "$0"; ls -l /proc/self/fd/' "$T/work/open"
		never_said checkpoints
	}
	CORDON_TEST_CONFINEMENTS='namespaces bubblewrap' each check
	refused control-verb-inside-run env CORDON_RUN=r0 cordon undo --yes
}

@test "a live run can be compared but not undone, and after kill -9 it can" {
	project
	tree >"$T/before"
	background cordon run --checkpoint on -- sh -c 'rm -r src .env; touch ready; sleep 100'
	local pid=$!
	eventually test -e ready
	run -0 cordon diff --stat
	said "is still going"
	said .env
	run -125 cordon undo --yes
	said "is still going"
	kill -KILL "$pid"
	eventually is_over
	run -0 cordon undo --yes
	tree | diff "$T/before" -
}

@test "the next checkpoint marks the end of a killed run" {
	background cordon run --checkpoint on -- sh -c 'touch killed; sleep 100'
	local pid=$! id
	eventually test -e killed
	kill -KILL "$pid"
	eventually is_over
	id=$(cordon show last --format json | jq -r .id)
	run -0 changing 'touch later'
	run -0 cordon undo "${id:0:14}" --yes
	[[ ! -e killed && -e later ]]
}

# killed_at CALLS N COMMAND...: kills the command as it enters the Nth of one of those system calls.
killed_at() {
	# The leak checker needs ptrace too.
	ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 \
		strace -o /dev/null -e "trace=$1" -e "inject=$1:signal=KILL:when=$2" "${@:3}"
}

@test "kill -9 at each write of a checkpoint leaves a store that works" {
	run -0 cordon run -- true
	local n
	for n in 1 2; do
		echo "$n" >file
		run -137 killed_at write "$n" cordon run -q --checkpoint on -- true
		run -0 changing 'rm file'
		run -0 cordon undo --yes
		[[ $(<file) == "$n" ]]
	done
}

@test "an undo that is killed at any step is finished by running it again" {
	mkdir -p shut directory/inner
	echo 1 | tee shut/file directory/inner/file file >/dev/null
	chmod 555 shut
	tree >"$T/before"
	local calls n kills=0
	for calls in '/^rename' unlinkat mkdirat fchmod; do
		for ((n = 1; n < 20; n++)); do
			run -0 changing 'echo 2 >shut/file; rm -r directory file; touch directory; mkdir -p file/in'
			run killed_at "$calls" "$n" cordon undo --yes
			local code=$status
			run -0 cordon undo --yes
			tree | diff "$T/before" -
			((code == 137)) || break
			kills=$((kills + 1))
		done
	done
	((kills >= 15))
}

@test "concurrent runs in one workspace each get a checkpoint that works" {
	seq 6 | xargs -I{} sh -c 'echo {} >file{}'
	tree >"$T/before"
	seq 6 | xargs -P6 -I{} cordon run -q --checkpoint on -- rm file{}
	[[ -z $(ls) ]]
	local id
	for id in $(cordon runs --format json | jq -r '.runs[].id'); do
		run -0 cordon undo "$id" --yes
	done
	tree | diff "$T/before" -
}

@test "a damaged store restores nothing wrong" {
	echo original >file
	run -0 changing 'echo changed >file'
	sed -i s/original/tampered/ "$STATE"/checkpoints/*/*.pack
	run -1 cordon undo --yes
	said "are damaged"
	[[ $(ls -A) == file && $(<file) == changed ]]
	truncate -s -1 "$STATE"/checkpoints/*/r*.before
	run -125 cordon diff
	said "the listing is damaged"
}

@test "a checkpoint in format 1 is still read" {
	local fixture=$BATS_TEST_DIRNAME/../fixtures/checkpoint-1
	mkdir -p "$STATE"
	cp -r "$fixture/checkpoints" "$STATE"
	cordon diff r | diff "$fixture/expected.patch" -
}
