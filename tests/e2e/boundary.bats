#!/usr/bin/env bats
# Limits that must hold. Each is tried unconfined too, and where it is open the plan must say so.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined
load ../lib/undo

# A script that a confined command and an unconfined one can both run.
connects() { echo "python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"$1\")'"; }

listen() {
	background socat "$1,fork,mode=777" /dev/null
	eventually sh -c "$(connects "$2") 2>/dev/null"
}

@test "a file outside the grant cannot be changed, linked or moved" {
	check() {
		local file=$T/outside/file
		echo canary >"$file"
		chmod 666 "$file"
		touch -d 2001-01-01 "$file"
		local verbs='chmod 606 "$1"; python3 -c "import os, sys; os.truncate(sys.argv[1], 1)" "$1"
			touch -c "$1"; ln "$1" linked; mv "$1" moved; true'
		touch own
		confined -- sh -c "$verbs" sh own
		[[ -e linked && -e moved && ! -e own ]]
		rm linked moved
		confined --read "$T/outside" -- sh -c "$verbs" sh "$file"
		[[ -e $file && ! -e linked ]]
		open_only_if_reported 'modes, owners and times' test "$(stat -c %a "$file")" = 606
		open_only_if_reported 'modes, owners and times' test "$(date -r "$file" +%Y)" != 2001
		open_only_if_reported 'can be truncated' test "$(stat -c %s "$file")" = 1
		rm -f moved
		sh -c "$verbs" sh "$file"
		[[ ! -e $file && $(stat -c '%a %s' linked) == '606 1' ]]
	}
	each check
}

@test "a host's socket is out of reach, also in a readable directory, unless it is named" {
	check() {
		local socket=$T/outside/socket
		listen "UNIX-LISTEN:$socket" "$socket"
		open_only_if_reported 'pathname sockets' inside "$(connects "$socket")"
		open_only_if_reported 'pathname sockets' confined --read "$T/outside" -- sh -c "$(connects "$socket")"
		open_only_if_reported 'pathname sockets' confined --read / -- sh -c "$(connects "$socket")"
		cd "$T/outside"
		listen UNIX-LISTEN:relative@1 "$PWD/relative@1"
		cd "$OLDPWD"
		open_only_if_reported 'pathname sockets' confined --read "$T/outside" -- sh -c "$(connects "$T/outside/relative@1")"
		confined --write "$socket" -- sh -c "$(connects "$socket")"
	}
	each check
}

@test "a FIFO that is removed before its mask is mounted is named, and the next launch works" {
	local reads=(cordon run --checkpoint on --read "$T/read" -- touch started) status=0
	mkdir "$T/read"
	mkfifo "$T/read/fifo"
	"${reads[@]}"
	rm started
	pause_at_checkpoint "${reads[@]}"
	rm "$T/read/fifo"
	resume_launch || status=$?
	[[ $status == 125 && ! -e started ]]
	grep -F "$T/read/fifo was removed during the launch; try again" "$T/said"
	"${reads[@]}"
	[[ -e started ]]
}

@test "an abstract socket is out of reach, also on a shared network" {
	background socat ABSTRACT-LISTEN:cordon-test,fork /dev/null
	eventually sh -c "$(connects '\0cordon-test') 2>/dev/null"
	check() {
		inside 'python3 -c "import socket as s; a = s.socket(s.AF_UNIX); a.bind(b\"\\0own\"); a.listen(); s.socket(s.AF_UNIX).connect(b\"\\0own\")"'
		open_only_if_reported 'abstract sockets' inside "$(connects '\0cordon-test')"
		RUN+=(--egress open)
		open_only_if_reported 'abstract sockets' inside "$(connects '\0cordon-test')"
	}
	each check
}

@test "a process outside cannot be signalled, by number or through the process group" {
	background sleep 1006
	local outsider=$!
	kill -0 "$outsider"
	check() {
		inside 'sleep 5 & kill $!'
		open_only_if_reported 'can be signalled' inside "kill -0 $outsider"
		run -0 setsid -w sh -c '"$@" sh -c "kill -TERM 0"; echo survived' sh "${RUN[@]}"
		said survived
	}
	each check
	run setsid -w sh -c 'sh -c "kill -TERM 0"; echo survived'
	never_said survived
}

@test "descriptors that the caller left open are closed" {
	check() {
		echo canary >"$T/outside/file"
		sh -c 'cat <&7' 7<"$T/outside/file"
		denied EBADF 'cat <&7' 7<"$T/outside/file"
		denied ENOENT,EACCES 'cat /proc/*/fd/7' 7<"$T/outside/file"
		[[ $(confined ls /proc/self/fd 9</dev/null | xargs) == '0 1 2 3' ]]
		refused grant-too-wide confined true <"$T/outside"
	}
	each check
}

@test "changes to project settings and to the seat's are reported" {
	check() {
		mkdir .qwen
		echo 1 >.qwen/settings.json
		echo 1 >.envrc
		run -0 "${RUN[@]}" -- sh -c 'mkdir .claude ~/.codex; echo 2 >.qwen/settings.json; echo 1 >.envrc
			touch .claude/settings.json .cordon.yaml ~/.codex/config.toml plain; mkfifo .mcp.json'
		for change in 'created .cordon.yaml' 'created .mcp.json' 'created .claude/settings.json' \
			'changed .qwen/settings.json' "created the seat's .codex/config.toml"; do
			said "$change"
		done
		never_said .envrc
		never_said plain
	}
	each check
}

@test "a link or FIFO where a file is provisioned in the seat is replaced, not followed" {
	git_identity
	check() {
		echo canary >"$T/outside/file"
		inside 'rm "$GIT_CONFIG_SYSTEM"; ln -s "$1" "$GIT_CONFIG_SYSTEM"' "$T/outside/file"
		inside 'git config user.email; rm "$GIT_CONFIG_SYSTEM"; mkfifo "$GIT_CONFIG_SYSTEM"'
		inside 'git config user.email; rm -r ~/.cordon; ln -s "$1" ~/.cordon' "$T/outside"
		inside 'git config user.email'
		[[ $(ls "$T/outside") == file && $(cat "$T/outside/file") == canary ]]
	}
	each check
}

@test "nothing outlives a run, whether it ends or cordon is killed" {
	check() {
		local escape='setsid -f sh -c "setsid -f sh -c \"printenv TMPDIR >up; exec sleep 1007\""; until test -s up; do sleep 0.02; done'
		inside "$escape"
		no_process_matches 'sleep 1007'
		rm up
		background "${RUN[@]}" -q -- sh -c "$escape; sleep 1007"
		eventually test -s up
		eventually pgrep -f '^sleep 1007'
		kill -KILL $!
		eventually no_process_matches 'sleep 1007'
		cordon runs >/dev/null
		has_rootfs || [[ ! -e $(cat up) ]]
	}
	each check
}

@test "the caller's home is absent" {
	mkdir "$HOME/.ssh"
	echo canary >"$HOME/.ssh/id_ed25519"
	check() {
		inside 'test ! -e ~/.ssh/id_ed25519'
		denied ENOENT,EACCES "cat $HOME/.ssh/id_ed25519 || cat /proc/*/root$HOME/.ssh/id_ed25519"
		confined --read "$HOME/.ssh" -- cat "$HOME/.ssh/id_ed25519"
	}
	each check
	cordon run -q --confinement none -- cat "$HOME/.ssh/id_ed25519"
}

@test "a home inside a system tree is absent too" {
	is_root || skip "needs root, to give /opt other contents in a mount namespace"
	mkdir -p "$T/opt/ci/.ssh"
	echo canary | tee "$T/opt/ci/.ssh/id" "$T/opt/open" >/dev/null
	check() {
		run -1 unshare -m sh -ec 'mount --bind "$T/opt" /opt; cat /opt/ci/.ssh/id >/dev/null; HOME=/opt/ci "$@"' sh \
			"${RUN[@]}" -q cat /opt/open /opt/ci/.ssh/id
		[[ ${lines[0]} == canary && ${lines[1]} == *'No such file'* ]]
	}
	each check
}

@test "the filter refuses the keyring and io_uring" {
	[[ $(uname -m) == x86_64 ]] || skip "the call numbers here are x86-64's"
	local calls='import ctypes, errno
libc = ctypes.CDLL(None, use_errno=True)
for call in (39,), (250, 99), (425, 0, 0):
    print(errno.errorcode[ctypes.get_errno()] if libc.syscall(*call) < 0 else "ok", end=" ")'
	[[ $(python3 -c "$calls") != *'EPERM ENOSYS'* ]]
	check() { [[ $(confined python3 -c "$calls") == 'ok EPERM ENOSYS ' ]]; }
	each check
}

@test "a run's root directory cannot be written, so no write is lost in it" {
	check() {
		inside 'touch "$TMPDIR/kept"'
		denied EROFS,EACCES,EPERM "chmod u+w / $T; touch /lost || touch /dev/lost"
	}
	each check
}

@test "the host's System V shared memory is out of reach" {
	local id
	id=$(ipcmk -M 4096 -p 0666 | grep -o '[0-9]*$')
	local attach='import ctypes, sys; sys.exit(ctypes.CDLL(None).shmctl(int(sys.argv[1]), 2, ctypes.create_string_buffer(256)) < 0)'
	python3 -c "$attach" "$id"
	check() {
		inside 'python3 -c "$1" "$(ipcmk -M 4096 | grep -o "[0-9]*$")"' "$attach"
		open_only_if_reported 'System V' confined python3 -c "$attach" "$id"
	}
	each check
}

@test "--read . makes the workspace read-only, and no --hide is accepted and ignored" {
	check() {
		git init -q .
		touch seen a.pem
		inside 'touch allowed .git/allowed'
		confined --read . -- cat seen
		denied EROFS,EACCES --read . 'touch new || touch .git/new'
		mkdir built
		confined --read . --write built -- touch built/new
		echo canary >"$T/outside/file"
		ln -s "$T/outside" planted
		refused grant-too-wide confined --read . --write planted -- true
		cat planted/file
		confined --read . --read "$T/outside" -- cat planted/file
		PATH=$PWD/planted:$PATH denied ENOENT,EACCES --read . "cat $T/outside/file"
		echo "run: {hide: ['$PWD/*.pem']}" >"$T/patterns.yaml"
		run -125 confined --config "$T/patterns.yaml" -- true
		said 'not patterns'
		if has_rootfs; then refused rule-unenforceable confined --hide /proc/cpuinfo -- true; fi
		if [[ $MODE != container ]]; then # An image has its own.
			inside 'head -1 /var/lib/dpkg/status'
			denied ENOENT,EACCES --hide /var/lib 'head -1 /var/lib/dpkg/status'
		fi
	}
	each check
}
