#!/usr/bin/env bats
# The real mise and uv choose in a run what they choose outside.
# Needs: mise-and-uv
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined

setup() {
	common_setup
	PATH=$PATH:$CORDON_TEST_CACHE/mise-and-uv/bin
	export MISE_OFFLINE=1 UV_OFFLINE=1
}

@test "mise runs the version that the user chose, from wherever XDG puts it" {
	export XDG_DATA_HOME=$HOME/data XDG_CONFIG_HOME=$HOME/config
	install -D /dev/stdin ~/data/mise/installs/node/1.2.3/bin/node <<<$'#!/bin/sh\necho "chosen${TOKEN-}"'
	install -D /dev/stdin ~/config/mise/config.toml <<<$'[tools]\nnode = { version = "1.2.3" }\n[env]\nTOKEN = "canary"'
	mise reshim
	PATH=$HOME/data/mise/shims:$PATH
	[[ $(node) == chosencanary ]]
	check() { [[ $(inside node) == chosen ]]; }
	each check
}

@test "uv keeps the user's .venv, whether or not its interpreter is granted" {
	check() {
		local prefix
		printf '[project]\nname = "a"\nversion = "1"\n' >pyproject.toml
		for prefix in ~/.local/share/uv/python/own ~/elsewhere; do
			install -D /usr/bin/python3 "$prefix/bin/python3"
			ln -sfn /usr/lib "$prefix/lib"
			rm -rf .venv
			uv -q venv --python "$prefix/bin/python3"
			touch .venv/mine
			run -0 confined -- uv -q run python -c 'import sys; print(sys.prefix)'
			if [[ $prefix == */own ]]; then said "$PWD/.venv"; else said run-venv; fi
			[[ -e .venv/mine ]]
		done
	}
	each check
}
