#!/usr/bin/env bats
# Started by root, the command is not root.
# Runs as: root
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined

@test "the command holds no capability, and cannot write /proc/sys" {
	local writable='import os; print(os.access("/proc/sys/kernel/core_pattern", os.W_OK))'
	[[ $(python3 -c "$writable") == True ]]
	check() {
		[[ $(inside 'grep -c "^Cap.*0000000000000000" /proc/self/status') == 5 ]]
		[[ $(confined python3 -c "$writable") == False ]]
	}
	each check
}

@test "a root-only file in a readable directory stays unread" {
	check() {
		echo canary | tee "$T/outside/open" "$T/outside/owner" "$T/outside/group" >/dev/null
		chmod 600 "$T/outside/owner"
		chmod 640 "$T/outside/group"
		confined --read "$T/outside" -- cat "$T/outside/open"
		denied EACCES --read "$T/outside" "cat $T/outside/owner || cat $T/outside/group"
		denied EACCES --read / "cat $T/outside/owner || unshare -Ur cat $T/outside/owner"
		cordon run -q --confinement none cat "$T/outside/owner"
	}
	each check
}

@test "--read / leaves a workspace beneath a closed directory usable" {
	check() {
		mkdir -m 700 closed
		mkdir closed/work
		echo canary >closed/secret
		cd closed/work
		confined --read / -- touch made
		denied ENOENT,EACCES --read / 'cat ../secret'
		[[ -e made ]]
	}
	each check
}

@test "no setuid, setgid or capability file can be made" {
	privileged() { find . -perm /6000 | grep -c . || true; }
	check() {
		cp "$BATS_TEST_DIRNAME/../fixtures/run/privileged.py" .
		run -0 confined python3 privileged.py
		said 'plain ok'
		[[ $(grep -c ' ok$' <<<"$output") == 2 && $(privileged) == 0 ]]
		rm made-*
		confined unshare -Ur python3 privileged.py || true
		[[ $(privileged) == 0 ]]
		run -1 python3 -c 'import os; os.getxattr("made-capability", "security.capability")'
		rm -f made-*
		run -0 python3 privileged.py
		never_said refused
		rm made-*
	}
	each check
}

@test "what the command makes belongs to the workspace's owner" {
	check() {
		mkdir theirs
		chown 4321:4322 theirs
		chmod 700 theirs
		inside 'touch mine ~/home'
		cd theirs
		inside 'mkdir made; touch made/file ~/home'
		[[ $(stat -c %u:%g ../mine made/file | xargs) == '0:0 4321:4322' ]]
	}
	each check
}

@test "git does not take root's files for changed because their uid differs" {
	git_identity
	check() {
		repository .
		touch -d 2001-01-01 top.txt sub/low.txt
		git status
		local index
		index=$(cksum <.git/index)
		confined git status
		[[ $(cksum <.git/index) == "$index" ]]
	}
	each check
}

@test "with no namespaces root is refused, never run as itself" {
	refused confinement-unavailable "$CORDON_TEST_TOOLS/without" userns cordon run --confinement landlock touch started
	refused confinement-unavailable unshare -Ur cordon run touch started
	[[ ! -e started ]]
}

# The recipe adds a user, so it gets an /etc and a /home of its own.
@test "in a stock container, root's refusal has a recipe that works" {
	local docker=("$CORDON_TEST_TOOLS/without" "userns,mount=EPERM,pidfd_getfd=EPERM") recipe
	refused confinement-unavailable "${docker[@]}" cordon run touch started
	recipe=$(grep -o 'useradd [^`]*' <<<"$output")
	mkdir "$T/upper" "$T/spare"
	run -0 unshare --mount sh -ec '
		mount -t overlay -o "lowerdir=/etc,upperdir=$T/upper,workdir=$T/spare" overlay /etc
		for hidden in /home /var/log /var/mail; do mount -t tmpfs tmpfs $hidden; done
		exec "$@"' sh "${docker[@]}" sh -c "${recipe/COMMAND/touch started}"
	[[ $(stat -c %u started) != 0 ]]
}
