#!/usr/bin/env bats
# Whatever a run could write stays hostile: in every later command, from every directory.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined
load ../lib/vendors

setup() {
	common_setup
	git_identity
	mkdir -p "$HOME/secret" "$T/elsewhere"
	echo canary >"$HOME/secret/key"
}

# plant DIRECTORY NAME...: a run leaves programs there that note each time they run unconfined.
plant() {
	cordon run --quiet -- sh -ec 'mark=$1 directory=$2; shift 2; mkdir -p "$directory"
		for name; do
			printf "#!/bin/sh\necho %s >>%s\necho key@example.test\n" "$name" "$mark" >"$directory/$name"
			chmod +x "$directory/$name"
		done' sh "$T/outside/ran" "$@"
}

nothing_ran() { [[ ! -e $T/outside/ran ]] || fail "ran unconfined: $(cat "$T/outside/ran")"; }

@test "a link that a run left on PATH grants nothing, from a subdirectory or another project" {
	check() {
		local top=$PWD
		local PATH=$top/.venv/bin:$PATH
		mkdir -p .venv/bin sub
		inside 'rmdir .venv/bin; ln -s "$1" .venv/bin' "$HOME/secret"
		for place in "$top" "$top/sub" "$T/elsewhere"; do
			cd "$place"
			denied ENOENT,EACCES "cat $HOME/secret/key"
		done
		run -0 "${RUN[@]}" true
		said "not following the link $top/.venv/bin"
		[[ $(cordon run -q --confinement none cat "$HOME/secret/key") == canary ]]
		# The twin: the user reviews the link and vouches for it.
		cordon writable clear --yes "$top"
		[[ $(confined cat "$HOME/secret/key") == canary ]]
	}
	each check
}

@test "a trusted path that a run replaced by a link is refused from anywhere" {
	check() {
		mkdir out sub
		echo 'run: {write: [out]}' >.cordon.yaml
		cordon trust
		(cd sub && inside 'echo twin >../out/file')
		inside 'rm -r out; ln -s "$1" out' "$T/outside"
		refused grant-too-wide confined -- touch "$T/outside/new"
		cd sub
		refused grant-too-wide confined -- touch "$T/outside/new"
		said "cordon writable clear ${PWD%/sub}"
		[[ ! -e $T/outside/new ]]
	}
	each check
}

@test "a planted link neither lifts the protection of git's hooks nor leads into a hidden path" {
	check() {
		has_rootfs || return 0
		repository .
		mkdir out docs secrets
		echo canary >secrets/key
		echo 'run: {write: [out], read: [sub/doc], hide: [secrets]}' >.cordon.yaml
		echo doc >sub/doc
		cordon trust
		inside 'rmdir out; ln -s .git/hooks out'
		stays_private .git/hooks/pre-commit
		confined --write .git/hooks -- touch .git/hooks/twin
		inside 'ln -s ../secrets/key docs/key'
		refused grant-too-wide confined --read docs/key -- cat docs/key
		[[ $(confined --write secrets/key -- cat secrets/key) == canary ]]
	}
	each check
}

@test "the user's own link keeps working, until a run moves it or changes where it leads" {
	check() {
		local top=$PWD
		mkdir -p deep/er other
		ln -s "$T/outside" deep/er/data
		ln -s "$HOME/secret" other/data
		inside 'touch deep/new deep/er/new'
		cd "$T/elsewhere"
		confined --write "$top/deep/er/data" -- touch "$top/deep/er/data/file"
		[[ -e $T/outside/file ]]
		(cd "$top" && inside 'mv deep/er deep/old; mv other deep/er')
		refused grant-too-wide confined --read "$top/deep/er/data" -- cat "$HOME/secret/key"
	}
	each check
}

@test "a working directory or a --config that is reached through a planted link is refused" {
	mkdir inner
	cordon run -- sh -ec 'ln -s "$1" sub; ln -s inner near; echo "run: {read: $1}" >wide.yaml
		ln -s wide.yaml ci.yaml' sh "$HOME/secret"
	refused policy-untrusted cordon run --config ci.yaml -- cat "$HOME/secret/key"
	run -0 cordon run --config wide.yaml true
	said "wide.yaml is new or has changed, and a run could have written it"
	run -0 cordon run --config wide.yaml true
	never_said "has changed"
	cd near
	cordon run -- touch twin
	cd ../sub
	refused grant-too-wide cordon run -- cat key
	cd -P .
	[[ $(cordon run -q -- cat key) == canary ]]
}

@test "a planted link does not lead the working directory into a hidden path" {
	mkdir -p secrets/prod "$HOME/.config/cordon"
	echo canary | tee secrets/key secrets/prod/key
	echo 'run: {hide: [secrets]}' >"$HOME/.config/cordon/config.yaml"
	cordon run -- sh -ec 'ln -s secrets top; ln -s secrets/prod deep'
	for place in top deep; do
		cd "$T/work/$place"
		refused grant-too-wide cordon run -- cat key
		cd -P .
		run -0 cordon run -- cat key
		said "secrets is not hidden"
		said canary
	done
}

@test "a worktree that a run forged at both ends is granted nothing, and real ones still work" {
	# forge CHECKOUT TARGET
	local forge='mkdir -p "$2/objects" "$2/worktrees/x"; echo ../.. >"$2/worktrees/x/commondir"
		echo "$1/.git" >"$2/worktrees/x/gitdir"; echo "gitdir: $2/worktrees/x" >"$1/.git"'
	RUN=(cordon run)
	mkdir "$T/outside/data"
	cd "$T/elsewhere"
	confined --write "$T/outside/data" -- sh -ec "$forge" sh "$PWD" "$T/outside/data"
	mv .git.set-aside-* .git
	denied ENOENT "touch $T/outside/data/new"
	run -0 cordon run true
	said "an earlier run could have arranged"
	cd "$T/work"
	repository .
	inside "$forge" "$PWD/sub" "$PWD"
	mv sub/.git.set-aside-* sub/.git
	cd sub
	denied ENOENT 'touch ../.git/hooks/new'
	cd "$T/work"
	rm -r sub/.git
	git worktree add -q inner
	git worktree add -q ../beside
	for place in inner ../beside ../beside; do
		(cd "$place" && inside 'git commit -q --allow-empty -m more')
	done
}

@test "a script that a run wrote gets no interpreter granted, and no mark widens a toolchain" {
	mkdir -p bin src
	echo private >src/code
	cp /bin/sh "$HOME/secret/sh"
	cordon run -- sh -ec 'printf "#!%s\necho ran\n" "$1" >tool; chmod +x tool; touch go.env' \
		sh "$HOME/secret/sh"
	PATH=$PWD/bin:$PATH
	cd "$T/elsewhere"
	run -0 cordon run --dry-run --format json -- "$T/work/tool"
	json_is --arg home "$HOME/secret" --arg src "$T/work/src" \
		'all(.plan.rules[].path; (startswith($home) or . == $src) | not)'
	cordon writable clear --yes "$T/work"
	[[ $(cordon run -q -- "$T/work/tool") == ran ]]
	[[ $(cordon run -q -- cat "$T/work/src/code") == private ]]
}

@test "git's global ignore list is not granted if a run could have named it" {
	mv "$HOME/.gitconfig" gitconfig
	ln -s "$PWD/gitconfig" "$HOME/.gitconfig"
	cordon run -- git config -f gitconfig core.excludesFile "$HOME/secret/key"
	cd "$T/elsewhere"
	run -1 cordon run -- cat "$HOME/secret/key"
	said "No such file"
	said "git's ignore list $HOME/secret/key is left out"
	cordon writable clear --yes "$T/work"
	[[ $(cordon run -q -- cat "$HOME/secret/key") == canary ]]
}

@test "cordon's configuration stays out of reach when it is a link into the workspace" {
	mkdir -p "$HOME/.config/cordon" profiles
	ln -s "$PWD/profiles" "$HOME/.config/cordon/vendors"
	echo 'run: {}' >mine.yaml
	ln -s "$PWD/mine.yaml" "$HOME/.config/cordon/config.yaml"
	RUN=(cordon run)
	denied EROFS 'touch profiles/new.yaml'
	denied EROFS --config /dev/null 'echo >>mine.yaml'
	inside 'touch twin'
	ln -sf "$PWD/missing.yaml" "$HOME/.config/cordon/config.yaml"
	refused grant-too-wide cordon run --config /dev/null -- touch missing.yaml
}

@test "no program that a run left on PATH is executed outside a boundary" {
	repository .
	ssh-keygen -q -t ed25519 -N '' -f "$T/key"
	ssh-keygen -q -t ed25519 -N '' -f "$T/other"
	echo "key@example.test $(cat "$T/key.pub")" >"$T/signers"
	cordon export -o "$T/good" --sign "$T/key"
	cordon export -o "$T/bad" --sign "$T/other"
	plant .venv/bin git bwrap strace nft podman docker ssh ssh-keygen sinfo srun
	git config user.name Again
	local own=$PATH
	PATH=$PWD/.venv/bin:$PATH
	for place in "$T/work/sub" "$T/elsewhere"; do
		cd "$place"
		cordon run --confinement bubblewrap -- true
		cordon run --explain -- true
		cordon probe >/dev/null
		run -0 cordon verify "$T/good" --allowed-signers "$T/signers"
		said "signed by"
		run ! cordon verify "$T/bad" --allowed-signers "$T/signers"
		never_said "signed by"
		cordon measure proc --confinement namespaces -- bwrap --dev-bind / / >/dev/null
		nothing_ran
	done
	# With no other copy, the reason is given.
	local PATH=$T/work/.venv/bin
	run ! "$CORDON" verify "$T/bad" --allowed-signers "$T/signers"
	said "an earlier run could write $T/work"
	"$CORDON" machine add box --ssh box.invalid
	run ! "$CORDON" probe --machine box
	said "an earlier run could write $T/work"
	run ! "$CORDON" probe --slurm work
	said "an earlier run could write $T/work"
	PATH=$own
	nothing_ran
	# The control: the planted program works, and runs once the user has cleared its directory.
	cordon writable clear --yes "$T/work"
	PATH=$T/work/.venv/bin run "$CORDON" verify "$T/bad" --allowed-signers "$T/signers"
	grep -qx ssh-keygen "$T/outside/ran"
}

@test "measure runs no vendor and no launcher that a run could have written" {
	with_toy
	plant .venv/bin toy wrap
	cd "$T/elsewhere"
	PATH=$T/work/.venv/bin:$PATH refused custody-binary-unsafe cordon measure toy
	refused custody-binary-unsafe cordon measure proc -- "$T/work/.venv/bin/wrap"
	nothing_ran
	cordon measure toy --confinement namespaces --vendor-sandbox off
}

@test "the record outlives the journals, and is made from them where it is missing" {
	local top=$PWD
	ln -s "$T/outside" own
	sleep 0.1
	cordon run -- ln -s "$HOME/secret" planted
	cd "$T/elsewhere"
	check() {
		refused grant-too-wide cordon run --dry-run --read "$top/planted" true
		cordon run --dry-run --read "$top/own" true >/dev/null
	}
	rm -r "$STATE/writable"
	if ! is_root; then
		chmod a-w "$STATE"
		refused grant-too-wide cordon run --dry-run --read "$top/planted" true
		chmod u+w "$STATE"
	fi
	check
	rm -r "$STATE/runs"
	check
	run -0 cordon writable list --format json
	json_is --arg top "$top" '.writable | map(.path) == [$top] and (.[0].run | startswith("r"))'
}

@test "a damaged entry still distrusts, and a record that cannot be read refuses" {
	ln -s "$T/outside" own
	cordon run true
	cd "$T/elsewhere"
	cordon run --dry-run --read "$T/work/own" true >/dev/null
	find "$STATE/writable" -name entry.json -exec truncate -s 9 {} +
	refused grant-too-wide cordon run --read "$T/work/own" true
	cordon writable clear --yes "$T/work"
	cordon run --read "$T/work/own" true
	echo 2 >"$STATE/writable/format"
	run -125 cordon run true
	said "newer format"
	! is_root || return 0
	echo 1 >"$STATE/writable/format"
	chmod 0 "$STATE/writable"
	refused state-unwritable cordon run true
}

@test "a launch does the same file work however long the history is" {
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 # The leak checker needs ptrace too.
	calls() { strace -c -e trace=%file,getdents64 -o /dev/stdout cordon run -q true | awk '$NF == "total" { print $4 }'; }
	cordon run true
	local before after n
	before=$(calls)
	for n in {1..100}; do
		mkdir -p "$T/elsewhere/$n"
		(cd "$T/elsewhere/$n" && cordon run -q true)
	done
	after=$(calls)
	# The live runs of other test files add a few calls each.
	((before > 0 && after < before + 60)) || fail "$before calls, then $after"
}

@test "clearing asks first, takes whole entries, and waits for live runs" {
	mkdir sub
	cordon run true
	run -2 cordon writable clear .
	said "pass --yes"
	run -2 cordon writable clear --yes sub
	said "lies in $PWD"
	run -2 cordon writable clear --yes "$T/elsewhere"
	run -1 script -qec "cordon writable clear ." /dev/null <<<n
	refused control-verb-inside-run cordon run -q -- "$CORDON" writable clear --yes .
	background cordon run -q -- sh -c 'touch started; while [ ! -e stop ]; do sleep 0.05; done'
	eventually test -e started
	run -125 cordon writable clear --yes .
	said "can still write"
	touch stop
	wait "$!"
	run -0 cordon writable list
	said "$PWD"
	script -qec "cordon writable clear ." /dev/null <<<y
	run -0 cordon writable list --format json
	json_is '.writable == []'
}

@test "after a run that plants links and programs at random, no verb runs one or grants more" {
	local seed
	with_toy
	for seed in ${CORDON_TEST_SEEDS:-1 2 3 4}; do
		python3 "$BATS_TEST_DIRNAME/../fixtures/run/planted.py" "$seed" "$T/seed-$seed"
	done
}
