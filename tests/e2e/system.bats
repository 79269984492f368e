#!/usr/bin/env bats
# The parts of a Linux system that everyday programs count on are there in a run.
# Needs: fakeroot screen tmux
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined

# The host's copy of the file that a run made in its /var/tmp under this test's own name.
on_host() { compgen -G "/var/tmp/cordon-$(id -u)/*/tmp/${T##*/}.mark"; }

# Starts a run that lasts until it is killed. Its pid is in $!.
start_waiting() {
	rm -f ready
	background "${RUN[@]}" -q -- sh -c 'touch "/var/tmp/$0.mark" 2>&-; touch ready; exec sleep 170' "${T##*/}"
	eventually test -e ready
}

@test "/var/tmp is on the host's disk, private, and gone after the run" {
	check() {
		has_rootfs || return 0
		[[ $(inside 'stat -fc %T /var/tmp; stat -c %a /var/tmp') == "$(stat -fc %T /var/tmp)"$'\n1777' ]]
		inside 'cd /var/tmp; cp /bin/true "$1.mark"; "./$1.mark"; mkdir -p a/b; ln -s "$2" a/b/link; chmod 0 a/b a' "${T##*/}" "$T/outside"
		run ! on_host
		[[ -d $T/outside ]]
		inside 'chmod 700 /var/tmp 2>&- || :'
		[[ $(inside 'stat -c %a /var/tmp') == 1777 ]]
		start_waiting
		local pid=$! file
		file=$(on_host)
		inside 'test ! -e "/var/tmp/$1.mark"' "${T##*/}"
		cat "$file"
		confined --read /var/tmp -- test -d "$T/outside"
		denied ENOENT,EACCES --read /var/tmp "cat $file"
		kill -KILL "$pid"
		wait "$pid" || true
		cordon runs >/dev/null
		eventually test ! -e "$file"
	}
	each check
}

@test "a launch that needs no mount point in /var/tmp gets it empty, whatever the last run did" {
	local HOME work
	HOME=$(mktemp -d) work=$(mktemp -d)
	cd "$work"
	local script status=0
	for script in true 'touch /var/tmp/left' 'python3 -c "import os; os.setxattr(\"/var/tmp\", \"user.left\", b\"\")"'; do
		env PATH=/usr/bin "$CORDON" run -q -- sh -c "$script" || is_root # Root's run cannot set attributes.
		env PATH=/usr/bin "$CORDON" run -q -- python3 -c 'import os; assert not os.listdir("/var/tmp") + os.listxattr("/var/tmp")' || status=1
	done
	rm -rf "$HOME" "$work"
	((status == 0))
}

@test "the launch line names a live run in the same workspace, above it or beneath it" {
	check() {
		mkdir -p app/sub app2
		cd app
		start_waiting
		local pid=$! directory
		run -0 "${RUN[@]}" true
		said 'another run is working here (r'
		said 'in this directory)'
		for directory in sub ..; do
			run -0 env -C "$directory" "${RUN[@]}" true
			said "in $PWD)"
		done
		run -0 env -C ../app2 "${RUN[@]}" true
		never_said 'another run'
		kill -KILL "$pid"
		wait "$pid" || true
		run -0 "${RUN[@]}" true
		never_said 'another run'
	}
	each check
}

@test "fakeroot pretends to give a file to another user" {
	check() { [[ $(confined fakeroot sh -ec 'touch f; chown 12:34 f; stat -c %u:%g f') == 12:34 ]]; }
	each check
}

@test "screen and tmux start on the inherited terminal" {
	check() {
		local command
		for command in 'screen -q touch' 'tmux new touch'; do
			mkfifo keys
			TERM=xterm script -qec "${RUN[*]} -q --timeout 30 -- $command started" /dev/null <>keys
			rm keys started
		done
	}
	each check
}

@test "apt-cache knows the packages that it knows outside" {
	local outside
	outside=$(apt-cache policy bash)
	check() { [[ $(confined apt-cache policy bash) == "$outside" ]]; }
	CORDON_TEST_CONFINEMENTS=namespaces each check
}

@test "a login shell finds the programs on the caller's PATH" {
	mkdir "$HOME/tools"
	install /dev/stdin "$HOME/tools/mine" <<<$'#!/bin/sh\necho found'
	PATH=$HOME/tools:$PATH
	check() {
		has_rootfs || return 0
		[[ $(confined bash -lc mine) == found && $(confined sh -lc mine) == found ]]
		[[ $(confined env -i /bin/bash -lc 'echo "$PATH"') != *:.* ]] # bash's own default ends in "."
	}
	each check
}

@test "the account has its own shell, unless that refuses logins or is missing" {
	local pair
	own_mounts 'mount -n --bind "$T/passwd" /etc/passwd'
	for pair in /bin/bash:/bin/bash /bin/false:/bin/sh /bin/no-such-shell:/bin/sh; do
		echo "me:x:$(id -u):$(id -g)::$HOME:${pair%:*}" >"$T/passwd"
		run -0 "${MOUNTED[@]}" cordon run -q getent passwd me
		[[ ${output##*:} == "${pair#*:}" ]]
	done
}
