#!/usr/bin/env bats
# The README's two journeys, with real agents and no flag that it or cordon does not suggest.
# Runs as: user
# Needs: claude codex node
# shellcheck disable=SC2016

load ../lib/common
load ../lib/journey
load ../lib/secrets
load ../lib/vendors

setup() {
	common_setup
	mkdir "$T/agents"
	ln -s "$CORDON_TEST_VENDORS"/{claude,codex} "$T/agents"
	PATH=$T/agents:$PATH
	lived_in_home
}

# model_orders claude|codex SCRIPT: in the next turn, the model has the agent run SCRIPT.
model_orders() {
	if [[ $1 == claude ]]; then
		model --tool Bash --command "$2"
	else
		model --tool exec_command --arguments "$(jq -n --arg cmd "$2" '{$cmd, yield_time_ms: 30000}')"
	fi
	echo "$PORT" >"$S/model"
}

pushed() { git --git-dir "$S/app.git" log -1 --format='%an: %s' main; }

reached() { service_saw --arg host "$1" 'any(.host == $host)'; }

@test "a working day: set up, edit, undo, allow a host, install, commit and push" {
	as_in_readme 0 'cordon setup --yes'
	eval "$(grep '^  export PATH=' <<<"$output")"

	model_orders claude 'sed -i s/helo/hello/ index.js; git clean -fx; curl https://docs.corp.test/'
	as_in_readme 0 'claude -p "fix the greeting"'
	never_said 'left out'
	local advice=${output##*to allow it: }
	[[ ! -e .env && -e $STATE/seats/vendors/claude-code/default/.hook-ran ]]
	run ! reached docs.corp.test
	as_in_readme 0 'cordon diff --stat'
	as_in_readme 0 'cordon undo --yes .env'
	never_said pushed
	[[ $(<.env) == DATABASE_PASSWORD=local && $(<index.js) == *hello* ]]

	run -0 bash -c "cordon allow last --save ${advice%%;*}" </dev/null
	model_orders claude 'curl https://docs.corp.test/; npm install @corp/private && git add . &&
		git commit -m "Add a library" && git push'
	run -0 claude -p 'add the library' </dev/null
	said 'made 1 commit'
	never_said blocked
	reached docs.corp.test
	[[ -e node_modules/@corp/private/package.json && $(pushed) == 'Test: Add a library' ]]

	# This turn waits for a host, which is allowed from another terminal.
	rm -r node_modules
	model_orders codex 'until curl -s https://wiki.corp.test/; do sleep 0.1; done
		npm install && echo "// More." >>index.js && git commit -am More && git push'
	background codex exec 'add more' </dev/null >"$T/codex.log" 2>&1
	local turn=$!
	until [[ $(cordon ps) == *wiki.corp.test* ]]; do
		kill -0 "$turn" || fail "$(cat "$T/codex.log")"
		sleep 0.1
	done
	cordon allow last wiki.corp.test </dev/null
	wait "$turn"
	[[ -e node_modules/@corp/private/package.json && $(pushed) == 'Test: More' ]] || fail "$(cat "$T/codex.log")"
	run -1 grep 'blocked network access to .*wiki' "$T/codex.log"
	run -0 cordon undo --yes
	said 'no remote was changed back'
	[[ ! -e node_modules && $(git log -1 --format=%s) == 'Add a library' && -z $(git status --porcelain) ]]
	no_canary_is_stored
}

# Puts a cordon first on PATH that sees $T/etc as /etc.
with_own_etc() {
	mkdir -p "$T/etc/cordon" "$T/own"
	cp -RP /etc/{alternatives,group,hosts,ld.so.cache,nsswitch.conf,ssl} "$T/etc" 2>/dev/null || true
	echo "tester:x:$(id -u):$(id -g)::$HOME:/bin/sh" >"$T/etc/passwd"
	install -m 755 /dev/stdin "$T/own/cordon" <<-SCRIPT
		#!/bin/sh
		exec unshare --user --map-current-user --keep-caps --mount sh -ec 'mount -n --bind "$T/etc" /etc
			exec setpriv --inh-caps=-all --ambient-caps=-all "\$@"' - "$CORDON" "\$@"
	SCRIPT
	PATH=$T/own:$PATH
}

@test "a sign-off: set a floor, measure, work, export, and replay elsewhere" {
	with_own_etc
	export GH_TOKEN=dummy
	run -0 cordon setup --yes claude-code
	said GH_TOKEN@github.com

	# The floor rules out a host that setup saved, and setup does not offer that one again.
	readme_under 'cat /etc/cordon/config.yaml' >"$T/etc/cordon/config.yaml"
	run -125 cordon setup claude-code
	said '`cordon setup --remove`'
	cordon setup --remove --yes
	run -0 cordon setup --yes claude-code
	said @git.corp.test
	never_said GH_TOKEN@github.com
	as_in_readme 125 'cordon run --egress open -- claude'

	refused cell-unmeasured cordon run -- claude -p go
	run -3 cordon decide claude-code
	run -0 bash -c "$(tr -s ' \n' ' ' <<<"${output##*Next: }" | cut -d'`' -f2)"
	as_in_readme 0 'cordon decide claude-code'
	model_orders claude 'cat .env index.js >copy'
	run -0 cordon run -- claude -p go </dev/null
	[[ $(<copy) == "$(<index.js)" ]]
	refused policy-floor cordon allow last --save far.test
	[[ ! -e ~/.config/cordon/config.yaml ]]
	as_in_readme 0 'cordon export -o ~/q3.cordon --runs --sign ~/.ssh/id_ed25519'

	# The auditor has the file and the signer's public key, and neither the agent nor the floor.
	mv ~/q3.cordon* "$T/outside"
	echo "test@corp.test $(<~/.ssh/id_ed25519.pub)" >"$T/outside/team.keys"
	mkdir "$T/auditor"
	cd "$T/outside"
	export HOME=$T/auditor PATH=${CORDON%/*}:/usr/bin:/bin
	as_in_readme 0 'cordon decide claude-code --from q3.cordon --allowed-signers team.keys'
	said '/etc/cordon/config.yaml:1'
	sed -i s/git.corp.test/git.evil.test/ q3.cordon
	run ! cordon decide claude-code --from q3.cordon --allowed-signers team.keys
	never_said 'yes, under'
}
