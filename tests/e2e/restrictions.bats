#!/usr/bin/env bats
# A restriction applies, or the user is told; and what cannot be read never counts as absent.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined

setup() {
	common_setup
	git_identity
	CONFIG=$HOME/.config/cordon
	mkdir -p "$CONFIG"
	RUN=(cordon run)
}

# Runs a case under each confinement that can restrict a path beneath a writable one.
each_with_rootfs() { CORDON_TEST_CONFINEMENTS='namespaces landlock bubblewrap' each "$@"; }

@test "a relative hide in the user's file applies in the workspace, also from a subdirectory" {
	check() {
		repository .
		echo canary | tee .env sub/.env twin
		echo 'run: {hide: [.env, secrets]}' >"$CONFIG/config.yaml"
		denied EACCES 'cat .env'
		run -0 "${RUN[@]}" cat twin
		never_said "matches nothing"
		cd sub
		denied EACCES 'cat .env'
		denied EACCES 'cat ../.env'
		[[ $(confined --config /dev/null cat ../.env) == canary ]]
	}
	each_with_rootfs check
}

@test "a relative hide in the system's file applies in the workspace" {
	is_root || skip "needs root, to give /etc other contents in a mount namespace"
	echo canary >.env
	cp -a /etc "$T/etc"
	mkdir -p "$T/etc/cordon"
	with_etc() { unshare -m sh -c 'mount --bind "$0" /etc && exec "$@"' "$T/etc" "$@"; }
	[[ $(with_etc cordon run -q cat .env) == canary ]]
	echo 'run: {hide: [.env]}' >"$T/etc/cordon/config.yml"
	run -1 with_etc cordon run cat .env
	said "Permission denied"
}

@test "each hide that matches nothing is named, with the likely mistake" {
	touch .env
	mkdir secrets
	local entry
	for entry in '.env, secrets|write [.env, secrets]' '/.env|write .env' \
		'${PWD}/.env|variables are not expanded'; do
		printf 'run:\n  hide: %s\n' "${entry%|*}" | tee .cordon.yaml >"$T/user.yaml"
		cordon trust
		run -0 cordon run true
		said "hide '${entry%|*}' ($PWD/.cordon.yaml:2) matches nothing"
		said "${entry#*|}"
		cordon trust --revoke
		rm .cordon.yaml
		run -0 cordon run --config "$T/user.yaml" true
		said "${entry#*|}"
	done
	echo 'run: {hide: [.env, gone]}' >.cordon.yaml
	cordon trust
	echo 'run: {hide: [elsewhere]}' >"$CONFIG/config.yaml"
	run -0 cordon run true
	said "hide 'gone'"
	never_said "hide '.env'"
	never_said elsewhere
	run -0 cordon run --dry-run true
	[[ $output =~ no\ match\ +elsewhere.*no\ match\ +gone ]]
	run -0 cordon run --dry-run --format json true
	json_is '[.plan.hide_unmatched[].entry] == ["elsewhere", "gone"]'
}

@test "a hidden file that git tracks is named, and asking git runs nothing of the repository's" {
	repository .
	echo canary >.env
	git config core.fsmonitor "touch $T/outside/ran; false"
	run -0 cordon run --hide .env true
	never_said tracked
	git -c core.fsmonitor= add .env
	run -0 cordon run --hide .env true
	said '.env is hidden but tracked, so `git show` still prints it'
	run -0 cordon run --hide .env --hide sub true
	said '.env and 1 more are hidden but tracked'
	[[ ! -e $T/outside/ran ]]
	git ls-files
	[[ -e $T/outside/ran ]]
}

@test "an unconfined run names a file's hide, and refuses a flag's wherever it lies" {
	echo canary >.env
	echo 'run: {hide: [.env]}' >"$CONFIG/config.yaml"
	run -0 cordon run --confinement none cat .env
	said "not hidden, because the run is unconfined: $PWD/.env ($CONFIG/config.yaml:1)"
	refused rule-unenforceable cordon run --config /dev/null --confinement none --hide "$T/outside" true
	run -0 cordon run --config /dev/null --confinement none true
	never_said "not hidden"
}

@test "config.yml and .cordon.yml are read, and two spellings at once are an error" {
	echo canary | tee a b c
	echo 'run: {hide: [a]}' >"$CONFIG/config.yml"
	echo 'run: {hide: [b]}' >.cordon.yml
	refused policy-untrusted cordon run true
	cordon trust
	denied EACCES 'cat a'
	denied EACCES 'cat b'
	inside 'cat c'
	run -0 cordon run -- sh -c 'echo "run: {}" >.cordon.yaml'
	run -125 cordon run true
	said "merge them"
	mv .cordon.yml .cordon.yaml
	refused policy-untrusted cordon run true
	cordon trust
	denied EACCES 'cat b'
	touch "$CONFIG/config.yaml"
	run -125 cordon run true
	said "merge them"
	rm "$CONFIG"/config.y*
	ln -s moved "$CONFIG/config.yaml"
	run -125 cordon run true
	said "$CONFIG/config.yaml"
}

@test "a hidden file that the host replaces ends the run, and the journal says so" {
	# saved HIDDEN SCRIPT: the host runs SCRIPT while a run hides HIDDEN. Sets STATUS.
	saved() {
		rm -rf .env ./*
		mkdir dir
		echo canary | tee .env dir/key plain
		ln -s plain link
		confined --hide "$1" -- sh -c 'touch started; while [ ! -e stop ]; do sleep 0.05; done' \
			2>"$T/errors" 3>&- &
		eventually test -e started
		sh -ec "$2"
		STATUS=0
		wait "$!" || STATUS=$?
	}
	check() {
		local case
		for case in '.env|sed -i s/c/C/ .env' '.env|mv .env .env.old; echo new >.env' \
			'.env|rm .env; echo new >.env' 'link|sed -i s/c/C/ link' \
			'dir/key|mv dir old; cp -r old dir'; do
			if [[ $case == link* ]] && ! pins_links; then continue; fi
			saved "${case%%|*}" "${case#*|}"
			((STATUS == 137)) || fail "$case: exit $STATUS"
			grep -q "hidden path $PWD/${case%%|*} was replaced" "$T/errors"
			last_run | jq -e --arg path "$PWD/${case%%|*}" '.exposed == $path'
		done
		# The twins: a write in place, another file, and a file in a hidden directory.
		saved .env 'echo more >>.env; sed -i s/c/C/ plain; touch stop'
		((STATUS == 0))
		saved dir 'sed -i s/c/C/ dir/key; touch stop'
		((STATUS == 0))
	}
	each_with_rootfs check
}

@test "a directory that a run closed does not shed the restrictions beneath it" {
	! is_root || skip "needs an ordinary user: root reads any directory"
	check() {
		repository lib
		repository main
		cd main
		git submodule -q add ../lib lib
		mkdir secrets
		echo canary >secrets/key
		echo 'run: {hide: [secrets/key]}' >.cordon.yaml
		cordon trust
		local closed
		for closed in '0 secrets' '0 .git' '111 .git/modules' '0 .git/modules/lib'; do
			inside "chmod $closed"
			run -125 confined -- touch started
			said "${closed#* }"
			[[ ! -e started ]]
			chmod u+rwx "${closed#* }"
		done
		denied EACCES 'cat secrets/key'
		stays_private .git/modules/lib/hooks/new
	}
	each_with_rootfs check
}

@test "a submodule is protected however .gitmodules spells it, or if a run spoils it" {
	check() {
		repository .
		repository 'a b'
		local text
		for text in '[submodule "x"]\r\n\tpath = a b\r\n' '[submodule "x"]\npath=a b' \
			'[submodule "x"] PATH = "a b" ; comment' '\xef\xbb\xbf[submodule.x]\npath = a\\\n b'; do
			printf '%b' "$text" >.gitmodules
			stays_private 'a b/.git/hooks/new'
		done
		echo '[submodule' >.gitmodules
		run -0 "${RUN[@]}" touch 'a b/.git/hooks/twin'
		said "git cannot read $PWD/.gitmodules"
		git config 'submodule.a b.url' ./elsewhere
		stays_private 'a b/.git/hooks/new'
		rm .gitmodules
		stays_private 'a b/.git/hooks/new'
	}
	each_with_rootfs check
}

@test "a repository that one run disguises is still protected in the next" {
	check() {
		repository lib
		repository main
		cd main
		git submodule -q add ../lib lib
		mkdir hooks
		git config core.hooksPath hooks
		inside 'cd .git; mv HEAD H; mv modules/lib/HEAD modules/lib/H; touch modules/HEAD modules/config'
		rm -f "$STATE"/cache/git-*
		denied EROFS 'touch hooks/new'
		local file
		for file in .git/hooks/new .git/modules/lib/hooks/new .git/modules/lib/config; do
			stays_private "$file"
		done
		inside 'cd .git; mv H HEAD; mv modules/lib/H modules/lib/HEAD'
		git status
	}
	each_with_rootfs check
}

@test "with no git on PATH the gap is said, and a cut cache is not believed" {
	check() {
		repository .
		mkdir hooks
		git config core.hooksPath hooks
		mkdir -p "$T/few"
		ln -sf "$(type -P bwrap)" "$T/few"
		PATH=$T/few:${CORDON%/*} run -0 "${RUN[@]}" /bin/true
		said "no git that is safe to run is on PATH"
		run -0 "${RUN[@]}" true
		never_said "no git"
		local entry size
		entry=$(grep -l hookspath "$STATE"/cache/git-* | xargs grep -lF "$PWD/")
		for size in 0 16 17 40 -7; do
			truncate -s "$size" "$entry"
			denied EROFS 'touch hooks/pre-commit'
		done
	}
	each_with_rootfs check
}
