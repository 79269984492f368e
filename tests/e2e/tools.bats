#!/usr/bin/env bats
# The user's tools find their settings and installations in a run, and none of their secrets.
# Needs: cargo maven node pip
# shellcheck disable=SC2016,SC2030,SC2031,SC2088

load ../lib/common
load ../lib/confined

setup() {
	common_setup
	export NPM_CONFIG_UPDATE_NOTIFIER=false
}

put() { install -D -m "${2:-644}" /dev/stdin "$HOME/$1"; }
script() { put "$1" 755 <<<"#!/bin/sh"$'\n'"$2"; }
plan() { cordon run --dry-run --format json "$@" -- true | jq .plan; }
left_out() { plan "$@" | jq -r '.left_out[].name | select(startswith("BATS_") | not)'; }
names() { for name; do grep -qFx -- "$name" <<<"$output" || fail "not named: $name in $output" || return; done; }

# No canary is in the run's environment or home, in the seat, in the journal or in --dry-run.
no_canary() {
	run -0 cordon run -- sh -c 'env; find ~/ -type f -exec cat {} +'
	never_said canary
	run -0 cordon run --dry-run true
	never_said canary
	run -1 grep -r canary "$STATE"
}

certificate() { printf -- '-----BEGIN CERTIFICATE-----\nQUJD\n-----END CERTIFICATE-----\n'; }
private_key() { printf -- '-----BEGIN %s KEY-----\ncanary\n-----END %s KEY-----\n' PRIVATE PRIVATE; }

# wheel NAME: a package with a module and a program of that name.
wheel() {
	python3 - "$1" <<'END'
import sys, zipfile
name = sys.argv[1]
info = f"{name}-1.dist-info"
with zipfile.ZipFile(f"{name}-1-py3-none-any.whl", "w") as wheel:
    wheel.writestr(f"{name}.py", f"def main(): print('{name}')")
    wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
    wheel.writestr(f"{info}/entry_points.txt", f"[console_scripts]\n{name}={name}:main\n")
    wheel.writestr(f"{info}/RECORD", "")
END
}

@test "npm and pip report the user's registries, and each token is left out and named" {
	put .npmrc <<'END'
; _authToken=canary
registry=https://me:canary@npm.test/ ; canary
@corp:registry = "https://corp.test/npm/"
//corp.test/npm/:_authToken=canary
ignore-scripts=true
cafile=~/ca.pem
canary
END
	{ private_key && certificate; } | put ca.pem
	export XDG_CONFIG_HOME=$HOME/moved
	put moved/pip/pip.conf <<'END'
[global]
index-url = https://canary@pip.test/simple
extra-index-url =
    https://a:canary@one.test/
    https://two.test/
proxy: http://a:canary@proxy.test
END
	[[ $(npm config get @corp:registry) == *corp.test* && $(python3 -m pip config list) == *canary* ]]
	check() {
		run -0 inside 'npm config get registry @corp:registry ignore-scripts
			cat "$(npm config get cafile)"; python3 -m pip config list'
		names registry=https://npm.test/ @corp:registry=https://corp.test/npm/ ignore-scripts=true QUJD \
			"global.index-url='https://pip.test/simple'"
		said 'https://one.test/\nhttps://two.test/'
	}
	CORDON_TEST_CONFINEMENTS='namespaces bare' each check
	no_canary
	run -0 left_out
	names '//corp.test/npm/:_authToken in ~/.npmrc' 'the login in registry in ~/.npmrc' \
		'a line that is no setting in ~/.npmrc' 'global.proxy in ~/moved/pip/pip.conf'
	run -0 cordon run --seat new true
	said 'left out: the login in registry'
	[[ $(cordon run -q --read ~/.npmrc -- cat ~/.npmrc) == *_authToken=canary* ]]
	[[ $(plan --carry none | jq '.carried | length') == 0 ]]
	[[ $(plan --hide ~/.npmrc | jq .carried) != *npmrc* ]]
}

@test "cargo and maven use the user's mirrors, without their tokens" {
	export CARGO_HOME=$HOME/rust
	put rust/config.toml <<'END'
[registries] # canary
corp = { index = "sparse+https://cargo.test/", token = "canary" }
[build]
rustflags = ['--cfg', 'feature="a"']
jobs = 2
[alias]
login = ["login", "--t\u006fken", "canary"]
push = "publish --token canary"
hello = [
	"version", # canary
]
[env]
NOTE = """
[alias]
leak = "canary"
"""
END
	put rust/credentials.toml <<<'token = "canary"'
	put .m2/settings.xml <<'END'
<?xml version="1.0"?>
<settings xmlns="urn:a>b"><!-- canary -->
  <servers><server><id>corp</id><password>canary</password></server></servers>
  <proxies/>
  <mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>https://a:canary@maven.test/</url></mirror></mirrors>
</settings>
END
	cargo hello
	run -0 cordon run -- sh -ec 'cargo hello; cat ~/.cargo/config.toml'
	names 'index = "sparse+https://cargo.test/"' 'jobs = 2'
	said '[registries.corp]'
	said '"feature=\"a\""'
	run -1 cordon run -- mvn --offline -B a:b:1:c
	said 'corp (https://maven.test/)'
	no_canary
	run -0 left_out
	names 'registries.corp.token in ~/rust/config.toml' '~/rust/credentials.toml' \
		'servers.server.password in ~/.m2/settings.xml'
}

@test "yarn's, uv's and go's settings are copied, and what is not understood is named instead" {
	put .yarnrc <<<$'registry "https://yarn.test/"\n_authToken canary'
	put .yarnrc.yml <<<'npmScopes: {corp: {npmRegistryServer: "https://yarn.test", npmAuthToken: canary}}'
	put .config/uv/uv.toml <<<$'[[index]]\nurl = "https://a:canary@uv.test/"\ndefault = true'
	put .config/go/env <<<$'GOPROXY=https://a:canary@go.test,direct\nGOAUTH=canary'
	put .cargo/config.toml <<<$'[alias]\na = "canary'
	put .m2/settings.xml <<<'<settings><offline><![CDATA[canary]]></offline></settings>'
	put .condarc <<<'channels: ["https://conda.test/t/canary/main"]'
	put .npmrc <<'END'
registry=https://npm.test/canary0123456789abcdef/
@a:registry=https://npm.test/?token=canary
@b:registry=https://me:can/ary-canary@npm.test/
@c:registry=https://me:canary too@npm.test/
@d:registry=me:canary@npm.test
//npm.test/canary0123456789abcdef/:_authToken=x
END
	run -0 cordon run -- sh -c 'cd; cat .yarnrc .yarnrc.yml .config/uv/uv.toml .config/go/env'
	names 'registry "https://yarn.test/"' '[[index]]' 'url = "https://uv.test/"' GOPROXY=https://go.test,direct \
		'{"npmScopes":{"corp":{"npmRegistryServer":"https://yarn.test"}}}'
	no_canary
	run -0 left_out
	names '~/.cargo/config.toml' '~/.m2/settings.xml' 'channels in ~/.condarc' {,@{a,c,d}:}'registry in ~/.npmrc' \
		'the login in @b:registry in ~/.npmrc'
}

@test "settings are not read through a link that an agent could have made" {
	put private <<<'registry=https://canary.test/'
	ln -s ~/private npmrc
	[[ $(NPM_CONFIG_USERCONFIG=$HOME/private cordon run -q --seat twin -- cat ~/.npmrc) == *canary.test* ]]
	export npm_config_userconfig=$PWD/npmrc
	run -1 cordon run -- cat ~/.npmrc
	never_said canary
	said "left out: $PWD/npmrc"
}

@test "registries' variables pass without passwords, patterns pass, and the rest is listed by name" {
	export PIP_INDEX_URL=https://a:canary@pip.test/ npm_config_registry=https://npm.test/ DO_NOT_TRACK=1 \
		NPM_TOKEN=canary PGHOST=db.test PGPASSWORD=canary UV_INDEX='https://uv.test/?canary'
	for n in {1..80}; do export "OTHER_$n=canary"; done
	run -0 cordon run -- env
	names PIP_INDEX_URL=https://pip.test/ npm_config_registry=https://npm.test/ DO_NOT_TRACK=1
	said NPM_TOKEN
	never_said PG
	no_canary
	run -0 left_out
	names PGHOST OTHER_80 UV_INDEX 'the login in PIP_INDEX_URL'
	grep -rq OTHER_80 "$STATE"
	(($(cordon run --dry-run true | grep -c '^left out') < 25))
	run -0 cordon run --env 'PG*' --env 'PIP_*' -- env
	names PGHOST=db.test PGPASSWORD=canary "PIP_INDEX_URL=$PIP_INDEX_URL"
	never_said OTHER_
	put .config/cordon/config.yaml <<<'run: {env: ["*HOST"]}'
	run -0 left_out
	names PGPASSWORD
	never_said PGHOST
	run ! cordon run --env 'PG*=x' true
	said "not a variable's name"
}

@test "pip finds the user's packages, and installs its own in the seat" {
	local install='python3 -m pip install -q --user --no-index --break-system-packages'
	wheel theirs
	$install theirs-*.whl
	check() {
		inside 'python3 -c "import theirs"'
		wheel ours
		PATH=$HOME/.local/bin:$PATH inside "$install ours-*.whl; theirs"
		[[ $(inside 'python3 -c "import ours, theirs; ours.main()"') == ours ]]
		! has_rootfs || [[ $(inside ours) == ours ]]
		run -1 python3 -c 'import ours'
	}
	CORDON_TEST_CONFINEMENTS='namespaces bare' each check
}

@test "cargo install and npm install -g fail aloud where the user's directory is granted" {
	mkdir -p ~/.cargo/bin ~/.npm-global/{bin,lib/node_modules}
	put .npmrc <<<'prefix=~/.npm-global'
	echo '{"name":"tool","version":"1.0.0"}' >package.json
	cargo init -q --vcs none --name tool
	local work
	for work in 'cargo install -q --debug --offline --path .' 'npm install -g --offline .'; do
		run ! env PATH="$PATH:$HOME/.cargo/bin:$HOME/.npm-global/bin" cordon run -- sh -c "$work"
		[[ $output == *[Rr]ead-only* || $output == *'npm'*ENOENT*.npm-global* ]]
		cordon run -- sh -c "$work"
	done
	[[ -z $(find ~/.cargo/bin ~/.npm-global ! -type d) ]]
}

@test "a .venv's interpreter is granted in a known toolchain, and nowhere else" {
	mkdir -p .venv/bin
	local known
	for known in .pyenv/versions/3.12 .local/share/uv/python/cpython miniforge3/envs/a; do
		script "$known/bin/python" 'echo known'
		ln -sf "$HOME/$known/bin/python" .venv/bin/python
		[[ $(cordon run -q -- sh -c .venv/bin/python) == known ]]
	done
	script private/bin/python 'echo canary'
	ln -sf "$HOME/private/bin/python" .venv/bin/python
	[[ $(.venv/bin/python) == canary ]]
	run -127 cordon run -- sh -c .venv/bin/python
	said 'left out: the interpreter of .venv'
	[[ $(cordon run -q --read ~/private -- sh -c .venv/bin/python) == canary ]]
}

@test "version managers find their versions where a variable moves them, without credentials" {
	export NVM_DIR=$HOME/node ASDF_DATA_DIR=$HOME/asdf
	put node/nvm.sh <<<'nvm() { "$NVM_DIR/versions/node/$(cat "$NVM_DIR/alias/default")/bin/node"; }'
	put node/alias/default <<<v9
	script node/versions/node/v9/bin/node 'echo nine'
	script asdf/installs/ruby/8/bin/ruby 'echo eight'
	put .tool-versions <<<'ruby 8 # canary'
	put node/versions/node/v9/etc/npmrc <<<canary
	check() {
		[[ $(inside '. "$NVM_DIR/nvm.sh"; nvm; read -r tool version <~/.tool-versions
			"$ASDF_DATA_DIR/installs/$tool/$version/bin/$tool"') == $'nine\neight' ]]
		denied ENOENT,EACCES "grep canary $NVM_DIR/versions/node/v9/etc/npmrc"
	}
	each check
}

@test "variables that name certificates, libraries, a JDK or terminals come with their files" {
	certificate | put ca.pem
	private_key | put key.pem
	put libraries/liba.so <<<library
	put terminals/x/x <<<terminal
	put .terminfo/y/y <<<own
	script jdk/bin/java 'cat "$JAVA_HOME/conf/a"'
	put jdk/release <<<''
	put jdk/conf/a <<<java
	put jdk/notes <<<canary
	export REQUESTS_CA_BUNDLE=$HOME/ca.pem CURL_CA_BUNDLE=$HOME/key.pem JAVA_HOME=$HOME/jdk TERMINFO_DIRS=:$HOME/terminals
	check() {
		ln -s "$HOME/jdk" planted
		export LD_LIBRARY_PATH=$HOME/libraries:$PWD/planted:$HOME
		run -0 inside 'cat "$REQUESTS_CA_BUNDLE" "${LD_LIBRARY_PATH%%:*}/liba.so" "${TERMINFO_DIRS#:}/x/x" \
			"$TERMINFO/y/y"; "$JAVA_HOME/bin/java"'
		names QUJD library terminal own java
		denied ENOENT,EACCES "cat $HOME/key.pem $HOME/jdk/notes"
	}
	each check
	run -0 left_out
	names "$HOME/key.pem, which CURL_CA_BUNDLE names"
}

@test "LD_LIBRARY_PATH reaches the command, and no program that makes the boundary" {
	check() {
		echo 'not a library' >libc.so.6
		run -127 confined --env "LD_LIBRARY_PATH=$PWD" -- /bin/true
		said '/bin/true: error while loading'
	}
	each check
}

@test "a script on PATH gets its interpreter, and that interpreter's packages" {
	python3 -m venv --without-pip ~/venvs/a
	echo 'print("module")' >"$(echo ~/venvs/a/lib/*/site-packages)/mine.py"
	put scripts/tool 755 <<<"#!$HOME/venvs/a/bin/python"$'\nimport mine'
	PATH=$HOME/scripts:$PATH
	check() { [[ $(confined tool) == module ]]; }
	each check
}
