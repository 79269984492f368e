#!/usr/bin/env bats
# Ordinary work, which must pass with no flags.
# Needs: cargo make node tmux
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined

@test "links and renames cross directories in the workspace" {
	check() {
		mkdir a b
		touch a/f a/h
		local work='ln a/f b/g && python3 -c "import os; os.rename(\"a/h\", \"b/h\")"'
		inside "$work"
		[[ a/f -ef b/g && -e b/h ]]
	}
	each check
}

@test "multiprocessing, asyncio, ptys and tmux work" {
	check() {
		cp "$BATS_TEST_DIRNAME/../fixtures/run/parallel.py" .
		[[ $(confined python3 parallel.py forkserver) == 'all work' ]]
		inside 'export TMUX_TMPDIR=$TMPDIR
			tmux new-session -d "echo ran >from-tmux; tmux wait-for -S done" \; wait-for done'
		[[ $(cat from-tmux) == ran ]]
	}
	each check
}

@test "temporary files, /proc/self, /dev/stdout and process substitution work" {
	check() {
		inside 'echo x >"$(mktemp)"; sh -c "sh -c \"grep -q Name /proc/self/status /proc/\\\$\\\$/status\""'
		[[ $(confined bash -c 'cat <(echo substituted) >/dev/stdout') == substituted ]]
		[[ $(echo piped | confined cat /dev/stdin) == piped ]]
		inside 'echo one >>/dev/stdout; echo two >>/dev/stderr; echo three' >>"$T/outside/log" 2>&1
		[[ $(cat "$T/outside/log") == $'one\ntwo\nthree' ]]
		literal_tmp_fails() { ! inside 'echo x >/tmp/cordon-test-$1' "${T##*.}"; }
		open_only_if_reported '/tmp is not writable' literal_tmp_fails
		[[ ! -e /tmp/cordon-test-${T##*.} ]]
	}
	each check
}

@test "a workspace beneath /tmp works, and its neighbours stay out of reach" {
	check() {
		local base
		base=$(mktemp -d "$BATS_TEST_TMPDIR/XXXX")
		mkdir "$base/work"
		cd "$base/work"
		confined touch mine
		confined --read /tmp mktemp
		denied EROFS,EACCES "touch $base/neighbour"
		[[ -e mine && ! -e $base/neighbour ]]
	}
	each check
}

@test "a workspace reached through a link works, and no link in it grants its target" {
	check() {
		echo canary >"$T/outside/file"
		mkdir real
		ln -s real link
		cd link
		ln -s "$T/outside" out
		ln -s nowhere .mcp.json
		inside 'touch made'
		[[ -e made ]]
		link_is_missing() { ! inside 'touch "$1/made"; test "$(pwd)" = "$1"' "$PWD"; }
		open_only_if_reported 'links that lead to granted paths' link_is_missing
		cat out/file
		PATH=$PWD/out:$PATH denied ENOENT,EACCES 'cat out/file'
		refused grant-too-wide confined --read out -- true
		confined --read "$T/outside" -- cat out/file
	}
	each check
}

@test "paths and arguments are bytes" {
	check() {
		local odd=$'a b[1]\'"!$x é*;\n\xff'
		[[ $MODE != container ]] || odd=${odd/$'\xff'/z} # Refused: see container.bats.
		mkdir "$odd"
		mkdir -m 777 "$T/outside/$odd"
		cd "$odd"
		confined --write "$T/outside/$odd" --expect "$odd" -- touch "$odd" "$T/outside/$odd/$odd"
		[[ -e $odd && -e $T/outside/$odd/$odd ]]
		[[ $(confined printf '<%s>' "$odd" '' --help) == "<$odd><><--help>" ]]
		last_run | jq -e .plan.workdir
	}
	each check
}

@test "the home is a seat that lasts, one a workspace and one a name" {
	check() {
		inside 'cd; mkdir lock; echo kept >draft; mv draft saved; rmdir lock'
		[[ $(inside 'cat ~/saved') == kept && ! -e $HOME/saved ]]
		confined --seat other -- sh -c 'test -d ~ -a ! -e ~/saved'
		confined --read-only-seat -- sh -c 'cat ~/saved'
		denied EROFS,EACCES --read-only-seat 'touch ~/new'
		local seat
		seat=$(confined --dry-run --format json true | jq -r .plan.seat)
		mkdir "$T/outside/project"
		cd "$T/outside/project"
		inside 'test -d ~ -a ! -e ~/saved'
		denied ENOENT,EACCES "cat $seat/saved || touch $seat/planted"
	}
	each check
}

@test "npm and make work with cold caches, which go to the seat" {
	check() {
		mkdir package
		echo '{"name":"local","version":"1.0.0"}' >package/package.json
		tar czf local.tgz package
		echo '{}' >package.json
		echo 'int main(void) { return 0; }' >hello.c
		inside 'npm install --offline --no-audit --no-fund ./local.tgz; test -d ~/.npm; make hello; ./hello'
		[[ -e node_modules/local/package.json && ! -e $HOME/.npm ]]
	}
	each check
}

@test "cargo builds with a cold cache" {
	check() {
		inside 'cargo init -q --vcs none --name hello; cargo build -q --offline'
		[[ $(target/debug/hello) == 'Hello, world!' ]]
	}
	each check
}

@test "toolchains under the home work, without their credentials" {
	tool() { install -D /dev/stdin "$HOME/$1" <<<"#!/bin/sh
$2"; }
	local node=.nvm/versions/node/v20
	tool $node/lib/node_modules/tool/cli 'echo nvm'
	mkdir -p "$HOME/$node"/{bin,etc} "$HOME/.local/share/keyrings"
	ln -s ../lib/node_modules/tool/cli "$HOME/$node/bin/from-nvm"
	tool .pyenv/shims/from-pyenv "exec $HOME/.pyenv/libexec/pyenv"
	tool .pyenv/libexec/pyenv "exec $HOME/.pyenv/versions/\$(cat $HOME/.pyenv/version)/bin/python"
	tool .pyenv/versions/3.11/bin/python 'echo pyenv'
	echo 3.11 >"$HOME/.pyenv/version"
	tool .cargo/bin/rustup 'exec "${RUSTUP_HOME:-$HOME/.rustup}/toolchains/stable/bin/cargo"'
	tool .rustup/toolchains/stable/bin/cargo 'echo rustup'
	tool .local/bin/from-local 'echo local'
	mkdir -p "$HOME/apps/tool/lib"
	tool apps/tool/bin/linked 'echo linked'
	tool .local/share/app/near 'echo near'
	ln -s "$HOME/apps/tool/bin/linked" ../share/app/near "$HOME/.local/bin"
	for n in {1..110}; do ln -s "$HOME/apps/tool/bin/linked" "$HOME/.local/bin/alias$n"; done
	ln -s ../.local/share/keyrings "$HOME/.cargo/share"
	ln -s "$HOME/.npmrc" "$HOME/.local/bin/no-program"
	local secrets=("$HOME"/{apps/tool/lib/key,.cargo/credentials.toml,"$node"/etc/npmrc,.local/share/keyrings/login,.pyenv/versions/3.11/pip.conf,.npmrc})
	echo canary | tee "${secrets[@]}" >/dev/null
	chmod 700 "$HOME" "$HOME/.pyenv/versions"
	PATH=$HOME/$node/bin:$HOME/.pyenv/shims:$HOME/.cargo/bin:$HOME/.local/bin:$HOME:$PATH
	from-local
	[[ $(grep -l canary "${secrets[@]}" | wc -l) == "${#secrets[@]}" ]]
	check() {
		if [[ $MODE == container ]]; then # An image takes their place.
			run -127 inside from-local
			said 'from-local: not found'
		else
			[[ $(inside 'from-nvm; from-pyenv; rustup; from-local; linked; near') == $'nvm\npyenv\nrustup\nlocal\nlinked\nnear' ]]
		fi
		denied ENOENT,EACCES "grep canary ${secrets[*]}"
		denied EROFS,EACCES,ENOENT "touch $HOME/.cargo/bin/planted"
	}
	each check
}

@test "a server on a random loopback port answers a client beside it" {
	check() {
		local shared=()
		has_rootfs || shared=(--egress door-only)
		confined "${shared[@]}" -- python3 -c '
import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
urllib.request.urlopen(f"http://localhost:{server.server_port}/").read()'
	}
	each check
}

@test "id, ssh -G and a linked resolv.conf work" {
	check() {
		[[ $(inside 'id -gn >/dev/null; id -un') == "$(id -un)" ]]
		inside 'ssh -G host.test >/dev/null; cat /etc/resolv.conf >/dev/null'
	}
	each check
}

@test "ssh accepts root's included configuration, and resolv.conf's target is readable" {
	is_root || skip "needs root, to give /etc other contents in a mount namespace"
	mkdir -p "$T/upper/ssh/ssh_config.d" /run/resolver
	echo 'Port 2222' >"$T/upper/ssh/ssh_config.d/test.conf"
	echo '# linked' >/run/resolver/resolv.conf
	ln -s ../run/resolver/resolv.conf "$T/upper/resolv.conf"
	check() {
		run -0 unshare -m sh -ec 'mount -t overlay -o "lowerdir=$T/upper:/etc" overlay /etc; "$@"' sh \
			"${RUN[@]}" --egress open -- sh -c 'ssh -G host.test; cat /etc/resolv.conf'
		said 'port 2222'
		said '# linked'
	}
	each check
}

@test "bubblewrap nests inside namespaces, and not inside landlock" {
	local nested=(bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev true)
	cordon run --confinement namespaces -- "${nested[@]}"
	run -1 cordon run --confinement landlock -- "${nested[@]}"
	said 'uid map'
}
