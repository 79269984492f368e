#!/usr/bin/env bats
# The user's git settings in a run: the same commit as outside, no secret, and no silent difference.
# Needs: lfs
# shellcheck disable=SC2016,SC2088,SC2030,SC2031

load ../lib/common
load ../lib/confined

setup() {
	common_setup
	export GIT_CONFIG_NOSYSTEM=1
	git_identity
}

# script PATH BODY
script() { install -D /dev/stdin "$1" <<<"#!/bin/sh"$'\n'"$2"; }

# same_commit SCRIPT: it makes the same commit in ./run, confined, as in ./host.
same_commit() {
	local whole="export GIT_AUTHOR_DATE='1000000000 +0000' GIT_COMMITTER_DATE='1000000000 +0000'
		{ $1; } >&2; git rev-parse HEAD" outside within
	mkdir host run
	outside=$(cd host && git init -q && sh -ec "$whole")
	within=$(cd run && git init -q && inside "$whole")
	[[ $within == "$outside" ]]
}

# left_out NAME: the plan lists it.
left_out() {
	cordon run --dry-run --format json true |
		jq -e --arg name "$1" 'any(.plan.left_out[]; .name | contains($name))' >/dev/null
}

@test "line ends, filters, attributes, templates, aliases and hooks give the same commit" {
	script "$HOME/tools/shout" 'tr a-z A-Z'
	script "$HOME/dotfiles/trailer" 'echo "Checked: yes" >>"$1"'
	chmod 744 "$HOME/dotfiles/trailer"
	mkdir -p "$HOME/hooks" "$HOME/.config/git"
	ln -s ../dotfiles/trailer "$HOME/hooks/commit-msg"
	echo '*.up filter=sh"out' >"$HOME/.config/git/attributes"
	echo '*.swp' >"$HOME/.config/git/ignore"
	echo 'From the template' >"$HOME/message"
	printf '[core]\nautocrlf\n' >"$HOME/more"
	git config --global include.path more
	git config --global 'filter.sh"out.clean' '~/tools/shout'
	git config --global core.hooksPath '~/hooks'
	git config --global commit.template '~/message'
	git config --global core.editor 'sed -i s/From/Out\ of/'
	git config --global alias.save 'commit -q --author="A <a@example.test>"'
	check() {
		same_commit 'printf "a\r\n" >crlf; echo low >a.up; touch a.swp; git add -A
			git save'
		[[ $(git -C run show HEAD:a.up HEAD:crlf) == $'LOW\na' ]]
		[[ $(git -C run log --format=%B) == "Out of the template"*"Checked: yes" ]]
	}
	each check
}

@test "--carry none gives the name, the address and the ignore list alone" {
	echo '*.swp' >"$HOME/ignored"
	git config --global core.excludesFile '~/ignored'
	git config --global core.autocrlf input
	run -0 cordon run -q --carry none -- git config --list
	said user.email=zoe@example.test
	said "core.excludesfile=$HOME/ignored"
	never_said autocrlf
	[[ $(cordon run -q -- git config core.autocrlf) == input ]]
}

@test "after git lfs install, a run commits the pointer" {
	git lfs install --skip-repo
	check() {
		same_commit 'echo "*.bin filter=lfs" >.gitattributes; echo big >a.bin
			git add -A; git commit -qm big'
		git -C run cat-file blob HEAD:a.bin | grep '^oid sha256:'
		# The package may have put the same filter in the system's file.
		run -0 confined git config --show-origin filter.lfs.process
		never_said /etc/gitconfig
	}
	each check
}

@test "git init in a run uses the user's branch name and template" {
	script "$HOME/template/hooks/pre-commit" 'echo refused; exit 1'
	git config --global init.templateDir '~/template'
	check() {
		run -1 inside 'git init -q new; cd new; git branch --show-current
			git commit --allow-empty -m x'
		said main
		said refused
	}
	each check
}

@test "the precedence is git's own, and git config --global lasts in the run's home" {
	repository .
	export XDG_CONFIG_HOME=$HOME/xdg
	mkdir -p "$HOME/xdg/git"
	printf '[pull]\nff = only\n[push]\ndefault = nothing\n[safe]\ndirectory = /a\n' >"$HOME/xdg/git/config"
	git config --global push.default current
	git config --global safe.directory /b
	git config --global merge.ff false
	git config --global diff.context 1
	git config merge.ff only
	git config diff.context 2
	git config --file "$HOME/team" rebase.autoSquash true
	git config include.path "$HOME/team"
	export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=diff.context GIT_CONFIG_VALUE_0=3
	ask='for key in pull.ff push.default merge.ff diff.context rebase.autoSquash; do
		git config $key; done; git config --get-all safe.directory'
	[[ $(cordon run -q -- sh -c "$ask" | xargs) == "only current only 3 true /a /b" ]]
	cordon run -q -- git config --global push.default upstream
	[[ $(cordon run -q -- git config push.default) == upstream ]]
	[[ $(git config push.default) == current ]]
	git config --file "$HOME/other" pull.ff false
	[[ $(GIT_CONFIG_GLOBAL=../home/other cordon run -q -- git config pull.ff) == false ]]
}

@test "no secret in the settings reaches the run or cordon's state, and each is named" {
	git config --global http.https://u:canary@example.test.extraHeader 'X: canary'
	git config --global credential.helper '!echo password=canary'
	git config --global url.https://u:canary@example.test/.insteadOf ex:
	git config --global lfs.url https://canary@example.test/lfs
	git config --global lfs.accessToken canary
	git config --global alias.api '!curl -H "Authorization: canary" example.test'
	git config --global alias.up '!curl -u me:canary example.test'
	git config --global alias.get '!curl https://u:a/canary@example.test'
	git config --global alias.db '!mysql -pcanary'
	git config --global alias.in '!sshpass -p canary ssh example.test'
	git config --global alias.id '!tool canary0123456789abcdefgh'
	git config --global filter.seal.clean 'seal --password canary'
	git config --global unheard.canary.of canary
	export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=http.extraHeader GIT_CONFIG_VALUE_0=canary
	git config --list | grep -q canary
	check() {
		repository .
		run -0 "${RUN[@]}" -- sh -c 'git config --list; env'
		said url.https://example.test/.insteadof=ex:
		said "left out: git's"
		never_said canary
	}
	each check
	run -1 grep -r canary "$STATE"
	for name in credential.helper http.extraheader alias.api 'unheard.*.of' "the login in git's lfs.url"; do
		left_out "$name"
	done
}

@test "a commit that must be signed fails, the launch line says why, and the key stays out" {
	ssh-keygen -qN '' -t ed25519 -f "$HOME/id"
	check() {
		repository .
		git config --global gpg.format ssh
		git config --global user.signingKey "$HOME/id"
		git config --global commit.template "$HOME/id"
		git config --global commit.gpgSign true
		git commit -q --allow-empty -m outside
		run ! "${RUN[@]}" -- git commit --allow-empty -m inside
		said "git is set to sign each commit"
		said "it holds a private key"
		denied ENOENT,EACCES "cat $HOME/id"
		confined git commit --no-gpg-sign --allow-empty -m unsigned
	}
	each check
	run -0 cordon run --read "$HOME/id" -- git commit --allow-empty -m signed
	never_said "set to sign"
	git cat-file commit HEAD | grep ^gpgsig
}

@test "a hook or filter that a run could have named is not granted, and is not skipped in silence" {
	script "$HOME/tools/shout" 'tr a-z A-Z'
	script "$HOME/hooks/pre-commit" 'echo hook ran'
	git config --global filter.shout.clean "$HOME/tools/shout"
	git config --global core.hooksPath "$HOME/hooks"
	mkdir dotfiles
	mv "$HOME/.gitconfig" dotfiles/gitconfig
	ln -s "$PWD/dotfiles/gitconfig" "$HOME/.gitconfig"
	(cd dotfiles && cordon run -q true)
	check() {
		repository .
		echo '*.up filter=shout' >.gitattributes
		echo low >a.up
		run -128 "${RUN[@]}" -- git add a.up
		said "--read $HOME/tools/shout grants it"
		said "git's core.hookspath $HOME/hooks is left out"
		denied ENOENT,EACCES "cat $HOME/hooks/pre-commit"
		run -0 "${RUN[@]}" --read "$HOME/tools/shout" --read "$HOME/hooks" -- \
			sh -ec 'git add a.up; git commit -qm up'
		said "hook ran"
		never_said "is left out"
		[[ $(git show HEAD:a.up) == LOW ]]
	}
	each check
}

@test "a repeat launch runs no git, yet follows an included file and a change of branch" {
	repository .
	git config --global include.path '~/first'
	git config --global includeIf.onbranch:topic.path '~/second'
	git config --file "$HOME/second" pull.ff only
	script "$HOME/bin/git" "echo >>$T/calls; exec $(command -v git) \"\$@\""
	value() { PATH=$HOME/bin:$PATH cordon run -q -- /usr/bin/git config --default none pull.ff; }
	[[ $(value) == none ]]
	rm "$T/calls"
	[[ $(value) == none && ! -e $T/calls ]]
	git config --file "$HOME/first" pull.ff false
	[[ $(value) == false ]]
	git switch -qc topic
	[[ $(value) == only ]]
	left_out "includeIf for other branches"
}

@test "the launch line says that the rest of a checkout is read-only, and its flag cures that" {
	repository .
	run -0 cordon run true
	never_said subdirectory
	cd sub
	run -0 cordon run true
	said "read-only outside this subdirectory (start at its top, or add --write $T/work)"
	run -0 cordon run --write "$T/work" -- touch ../top.txt
	never_said subdirectory
}

@test "a configuration that a run could write brings in no file from elsewhere" {
	mkdir "$HOME/dotfiles"
	mv "$HOME/.gitconfig" "$HOME/dotfiles/gitconfig"
	ln -s dotfiles/gitconfig "$HOME/.gitconfig"
	git config --file "$HOME/private" user.name canary
	git config --file "$HOME/private" include.path deeper
	git config --file "$HOME/deeper" alias.deep canary
	git config --file "$HOME/dotfiles/more" pull.ff only
	git config --global include.path '~/private'
	git config --global --add include.path '~/dotfiles/more'
	run -0 cordon run -- git config --list
	said user.name=canary
	(cd "$HOME/dotfiles" && cordon run true)
	for carry in none auto; do
		run -0 cordon run --carry "$carry" -- git config --list
		never_said canary
	done
	said pull.ff=only
	left_out "git's settings in $HOME/private"
	run -0 cordon run --read "$HOME/private" -- git config --list
	said user.name=canary
	(cd "$HOME/dotfiles" && cordon run -- ln -sf ../private gitconfig)
	run -0 cordon run -- git config --list
	never_said canary
}

@test "the caller's dates reach a commit" {
	repository .
	GIT_AUTHOR_DATE='1000000000 +0000' GIT_COMMITTER_DATE='1100000000 +0000' \
		cordon run -- git commit -q --allow-empty -m dated
	[[ $(git log -1 --format='%at %ct') == '1000000000 1100000000' ]]
}
