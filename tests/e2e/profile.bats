#!/usr/bin/env bats
# What a profile does to a run. Fake vendors print what the real one would have been given.

load ../lib/common
load ../lib/vendors

ungated() { cordon run --gate off "$@"; }

bypass_is_refused() {
	refused bypass-refused cordon run --confinement none "$@"
	never_said "ran:"
}

@test "a broken profile names its file and line, and stops its own command alone" {
	with_toy
	run -0 ungated -- toy
	sed -i 's/^variables:/varables:/' "$PROFILES/toy.yaml"
	run -125 ungated -- toy
	said "$PROFILES/toy.yaml:7: unknown key varables (did you mean variables?)"
	((${#lines[@]} == 1))
	fake_vendor to
	run -0 cordon run -- to
	run -125 cordon measure
	said "toy.yaml:7"
	run -0 cordon matrix
	said agent-loop
}

@test "a vendor is recognised under another name, and its hoisted package is in its digest" {
	local modules=$T/npm/node_modules/@openai
	mkdir -p "$modules/codex/bin" "$modules/codex-linux-x64" "$T/bin"
	echo '{"version": "9.8.7", "optionalDependencies": {"@openai/codex-linux-x64": "*"}}' \
		>"$modules/codex/package.json"
	echo '{}' >"$modules/codex-linux-x64/package.json"
	echo native >"$modules/codex-linux-x64/program"
	printf '#!/bin/sh\ncat %s\n' "$modules/codex-linux-x64/program" >"$modules/codex/bin/cli"
	chmod 755 "$modules/codex/bin/cli"
	ln -s "$modules/codex/bin/cli" "$T/bin/assistant"
	run -0 ungated -- "$T/bin/assistant"
	said "codex 9.8.7"
	said native

	# Through a shell shim, as pnpm writes them.
	# shellcheck disable=SC2016
	fake_vendor codex 'exec "$basedir/../npm/node_modules/@openai/codex/bin/cli"'
	sed -i "1a basedir=$T/bin" "$T/bin/codex"
	run -0 cordon measure codex --confinement landlock --vendor-sandbox off --format json
	json_is '.cells[0].version == "9.8.7"'
	run -3 cordon decide codex --confinement landlock --vendor-sandbox off
	never_said stale
	echo NATIVE >"$modules/codex-linux-x64/program"
	run -3 cordon decide codex --confinement landlock --vendor-sandbox off
	said stale
}

@test "bypass spellings are refused with no boundary, and recorded inside one" {
	for name in codex claude qwen copilot; do fake_vendor "$name"; done
	run -0 cordon run --confinement none -- codex exec -- --yolo
	said "ran: exec"
	bypass_is_refused -- codex exec --yolo
	bypass_is_refused -- codex -sdanger-full-access
	bypass_is_refused -- codex -c 'sandbox_mode = "danger-full-access"'
	bypass_is_refused --vendor-sandbox off -- codex
	bypass_is_refused -- claude --permission-mode=bypassPermissions
	bypass_is_refused -- qwen -yp hello
	bypass_is_refused --env COPILOT_ALLOW_ALL=Y -- copilot
	run -0 cordon run --confinement none --env COPILOT_ALLOW_ALL=no -- copilot
	mkdir .claude
	echo '{"permissions": /* why not */ {"defaultMode": "bypassPermissions"}}' >.claude/settings.json
	bypass_is_refused -- claude
	said .claude/settings.json

	run -0 ungated -- codex exec --yolo
	said "ran: exec --yolo"
	last_run
	json_is '.plan.facts.bypass | index("--yolo")'
	mkdir -p "$HOME/.config/cordon"
	echo 'run: {bypass: never}' >"$HOME/.config/cordon/config.yaml"
	refused bypass-refused ungated -- codex exec --yolo
	run -0 ungated -- codex exec
}

@test "our arguments go before -- and replace those that contradict --vendor-sandbox" {
	local always='-c features.daemon_auto_start=false'
	fake_vendor codex
	run -0 ungated -q --agent-note off -- codex exec -s read-only hello
	[[ $output == "ran: exec -s read-only hello $always" ]]
	run -0 ungated -q --agent-note off --vendor-sandbox off -- codex exec -s read-only -- -s read-only
	[[ $output == "ran: exec $always"' -c sandbox_mode="danger-full-access" -- -s read-only' ]]
	run -0 ungated -q --agent-note off --vendor-sandbox off --tools shell -- codex login
	[[ $output == "ran: login $always" ]]
	# With its settings moved, cordon cannot tell the state, so it sets it.
	run -0 ungated -q --agent-note off --env CODEX_HOME=elsewhere -- codex
	[[ $output == "ran: $always"' -c sandbox_mode="workspace-write"' ]]
}

@test "the user's own --settings survive, and a file's contents stay off the command line" {
	# shellcheck disable=SC2016
	fake_vendor claude 'echo "$2"; [ ! -f "$2" ] || cat "$2"'
	run -0 ungated -q --agent-note off -- claude --settings '{"model": "m"}'
	json_is '. == {model: "m", sandbox: {enabled: false}}'
	echo '{"env": {"A": "canary"}}' | tee mine.json >"$T/outside/secret.json"
	run -0 ungated -q --agent-note off -- claude --settings mine.json
	[[ ${lines[0]} == "$HOME"/.cordon/* && ${lines[1]} == *canary*enabled* ]]
	run ! grep -r canary "$STATE/runs"
	ln -s "$T/outside/secret.json" planted.json
	run -125 ungated -- claude --settings planted.json
	never_said canary
}

@test "settings put in the seat last for one run, and the user's come back as they were" {
	local file=$STATE/seats/vendors/gemini/default/.gemini/settings.json
	fake_vendor gemini 'cat ~/.gemini/settings.json'
	mkdir -p "${file%/*}"
	printf '// mine\n{"tools": {"exclude": ["x"]}}\n' | tee "$file" >"$T/before"
	run -0 ungated -q --tools shell,edit --max-turns 7 -- gemini
	json_is '.model.maxSessionTurns == 7 and .tools.exclude == ["x", "web_fetch", "google_web_search"]'
	run -0 ungated -q -- gemini
	cmp "$file" "$T/before"

	run -0 ungated --max-turns 7 -- gemini
	sed -i '1a "theme": "dark",' "$file"
	run -0 ungated -q -- gemini
	json_is '. == {theme: "dark", tools: {exclude: ["x"]}}'
	[[ -z $(ls -A) ]]

	echo '{broken' >"$file"
	refused rule-unenforceable ungated --max-turns 7 -- gemini
	[[ $(cat "$file") == '{broken' ]]
	echo '{"canary": 1}' >"$T/outside/secret.json"
	ln -sf "$T/outside/secret.json" "$file"
	run -0 ungated --max-turns 7 -- gemini
	never_said canary
	run ! grep -r canary "$STATE/seats"
}

@test "a workspace's setting that cordon cannot outrank is reported, or refused" {
	fake_vendor gemini
	mkdir .gemini
	echo '{"security": {"toolSandboxing": true}}' >.gemini/settings.json
	run -0 ungated -- gemini
	said "own sandbox is on, by security.toolSandboxing=true in .gemini/settings.json"
	refused rule-unenforceable ungated --vendor-sandbox off -- gemini
	fake_vendor opencode
	refused rule-unenforceable ungated --vendor-sandbox on -- opencode
}

@test "a budget that does not reach the vendor is said, and our deadline stands in for time" {
	fake_vendor codex 'exec sleep 30'
	run -124 ungated --max-turns 3 --max-time 200ms --tools shell -- codex
	said "codex has no setting for --tools without edit, or for --max-turns, or for --max-time"
	run -124 ungated --max-time 200ms -- codex login
	fake_vendor qwen 'echo "$*"; exit 55'
	run -55 ungated --max-turns 3 --max-time 1.5s -- qwen
	said "--max-session-turns=3 --max-wall-time=2"
	never_said "no setting"
	last_run
	json_is '.budget_exit == "time or tool-call budget" and .plan.timeout_ms == 11500'
}

@test "a login stays in its own named seat, and only the vendor's variables are passed" {
	with_toy
	# shellcheck disable=SC2016
	fake_vendor toy '[ "$1" != login ] || echo "$2" >~/token; echo "as $(cat ~/token) $TOY_KEY$OTHER"'
	run -0 ungated -- toy login home
	run -0 ungated --seat job -- toy login office
	cd "$T/outside"
	TOY_KEY=key OTHER=canary run -0 ungated -q -- toy
	[[ $output == "as home key" ]]
	run -0 ungated -q --seat job -- toy
	[[ $output == "as office " && ! -e $HOME/token ]]
}
