#!/usr/bin/env bats
# --ssh-agent, with a real agent and a real sshd on loopback.
# Needs: sshd
# shellcheck disable=SC2016

load ../lib/common

listening() { [[ $(ss -Hltn 'sport = :2222') ]]; }

setup() {
	common_setup
	! is_root || mkdir -p /run/sshd
	mkdir -m 700 "$HOME/.ssh"
	ssh-keygen -q -t ed25519 -N '' -f "$T/host"
	ssh-keygen -q -t ed25519 -N '' -f "$HOME/.ssh/work"
	export SSH_AUTH_SOCK=$T/agent
	background ssh-agent -D -a "$SSH_AUTH_SOCK" >/dev/null
	eventually ssh-add -q "$HOME/.ssh/work"
	git config --global user.name me
	git config --global user.email me@corp.test
	git init -q -b main
	git commit -q --allow-empty -m first
}

# The alias `forge` leads to an sshd, through an included file.
with_server() {
	background /usr/sbin/sshd -D -f /dev/null -E "$T/sshd.log" -h "$T/host" -o ListenAddress=127.0.0.1:2222 \
		-o "AuthorizedKeysFile=$HOME/.ssh/work.pub" -o StrictModes=no -o PermitUserRC=no -o PidFile=none \
		-o "SetEnv=HOME=$T/outside"
	eventually listening
	echo "[127.0.0.1]:2222 $(<"$T/host.pub")" >"$HOME/.ssh/known_hosts"
	printf '%s\r\n' '# CANARY' 'Include hosts/*' "Match exec \"touch $T/executed\"" ' Port 1' 'Host *' \
		' SetEnv TOKEN=CANARY' ' StrictHostKeyChecking=yes' ' KexAlgorithms curve25519-sha256' >"$HOME/.ssh/config"
	install -D -m 600 /dev/stdin "$HOME/.ssh/hosts/forge" <<-END
		Host forge
		  HostName 127.0.0.1
		  Port 2222
		  User $(id -un)
		  IdentityFile ~/.ssh/work
		  IdentitiesOnly yes
	END
	git init -q --bare "$T/app.git"
}

@test "one flag makes a push to an ssh alias work, and the run gets no private key" {
	with_server
	git remote add origin "forge:$T/app.git"
	run -128 cordon run --allow-net 127.0.0.1:2222 -- git push origin main
	for confinement in namespaces landlock bubblewrap; do
		run -0 cordon run --confinement "$confinement" --ssh-agent -- git push origin "main:$confinement"
		said 'the run can use every key in your ssh agent while it lasts'
		[[ $(git -C "$T/app.git" rev-parse "$confinement") == "$(git rev-parse main)" ]]
	done
	grep -rq 'PRIVATE KEY' "$HOME/.ssh"
	run -1 cordon run --ssh-agent -- sh -c 'grep -rs -e CANARY -e "PRIVATE KEY" ~/.ssh/'
	[[ ! -e $T/executed ]]
	cordon run -- sh -c 'test ! -e ~/.ssh/config && test -z "$SSH_AUTH_SOCK"'
}

@test "without a root directory of its own, git's ssh still finds the aliases" {
	! is_root || skip "needs an ordinary user"
	with_server
	git remote add origin "forge:$T/app.git"
	run -0 "$CORDON_TEST_TOOLS/without" userns cordon run --confinement landlock --egress open --ssh-agent -- \
		git push origin main
	[[ $(git -C "$T/app.git" rev-parse main) == "$(git rev-parse main)" ]]
}

@test "a remote that a run added, or whose host is unknown, is not allowed" {
	with_server
	cordon run -- git remote add added "ssh://$(id -un)@127.0.0.1:2222$T/app.git"
	git remote add unknown git@unknown.test:app.git
	run -128 cordon run --ssh-agent -- git push added main
	said '127.0.0.1:2222 is not allowed, because a run added it'
	said 'unknown.test:22 is not allowed, because it is not in your known_hosts'
	cordon run --ssh-agent --allow-net 127.0.0.1:2222 -- git push added main
}

@test "commits are signed through the agent, however the key is named" {
	git config --global gpg.format ssh
	git config --global commit.gpgsign true
	echo "me@corp.test $(<"$HOME/.ssh/work.pub")" >"$T/signers"
	# shellcheck disable=SC2088
	for key in '~/.ssh/work.pub' "$HOME/.ssh/work" "key::$(<"$HOME/.ssh/work.pub")"; do
		git config --global user.signingkey "$key"
		run -128 cordon run -- git commit --allow-empty -m unsigned
		run -0 cordon run --ssh-agent -- git commit --allow-empty -m signed
		never_said 'signing key stays outside'
		git -c "gpg.ssh.allowedSignersFile=$T/signers" verify-commit HEAD
	done
	[[ $(git rev-list --count HEAD) == 4 ]]
}

@test "a run can list keys, cannot change the agent's, and loses the socket when it ends" {
	ssh-keygen -q -t ed25519 -N '' -f other
	run -0 cordon run -q --ssh-agent -- sh -c 'echo "$SSH_AUTH_SOCK"; ssh-add -l && ! ssh-add -D && ! ssh-add other'
	[[ $(ssh-add -l) == "${lines[1]}" ]]
	eventually test ! -e "${lines[0]%/*}"
	ssh-add other
	ssh-add -D
}

@test "the relay's arguments do not show a secret that was typed in the command" {
	! is_root || skip "needs an ordinary user: root is refused with no namespaces"
	local look='cat /proc/[0-9]*/cmdline | tr "\0" " "'
	export TOKEN=CANARY0123456789abcdef
	run -0 "$CORDON_TEST_TOOLS/without" userns cordon run -q --ssh-agent --secret TOKEN@forge.test -- sh -c "$look" "$TOKEN"
	said ssh-agent
	never_said CANARY
	run -0 "$CORDON_TEST_TOOLS/without" userns cordon run -q --ssh-agent -- sh -c "$look" "$TOKEN"
	said CANARY
}

@test "without an agent the flag is an error, and a file's default is a note" {
	SSH_AUTH_SOCK='' run -125 cordon run --ssh-agent -- true
	said 'SSH_AUTH_SOCK is not set; start an agent'
	ln -s "$SSH_AUTH_SOCK" link
	SSH_AUTH_SOCK=$PWD/link run -125 cordon run --ssh-agent -- true
	said 'a run could have replaced the socket'
	install -D -m 644 /dev/stdin "$HOME/.config/cordon/config.yaml" <<<'run: {ssh_agent: true}'
	SSH_AUTH_SOCK=$T/gone run -0 cordon run -- true
	said 'no ssh agent'
	cordon run -- ssh-add -l
}
