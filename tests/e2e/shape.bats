#!/usr/bin/env bats
# The shape of a policy: how cells are looked up by it, and what a launch says of their reach.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/measure
load ../lib/vendors

setup() {
	common_setup
	with_toy
	mkdir "$T/one" "$T/two"
}

# launches COUNT OPTION...: the run starts, and the ledger then holds COUNT cells.
launches() {
	run -0 cordon run "${@:2}" -- toy </dev/null
	said "toy ran"
	[[ $(cells_taken) == "$1" ]] || fail "$(cells_taken) cells after ${*:2}, not $1"
}

# An agent that runs its shell only with --hands, and whose --no-hands is ignored if DEAF is set.
with_polite_vendor() {
	made_up_vendor 'case " $* " in *" --no-hands "*) [ -n "'"${DEAF-}"'" ] || exit 0 ;; *" --hands "*) ;; *) exit 0 ;; esac
		[ -n "$URL" ] || exit 0'
	cat >>"$PROFILES/newcomer.yaml" <<-'END'
		permissions:
		  grant: {args: [--hands]}
		  headless: [{switch: -p}]
		  scoped: [{flag: --allow, value: "sh(*"}]
		  signs: [{name: hands, when: [{switch: --hands}], as: {args: [--hands]}}]
		tools:
		  shell: {allow: {args: [--hands]}, deny: {args: [--no-hands]}}
		  edit: {allow: {}, deny: {}}
		  web: {allow: {}, deny: {}}
	END
}

@test "a shape is measured once, and other paths, ports and hosts of that shape cost nothing" {
	launches 1
	launches 1 --write .
	launches 2 --write "$T/one"
	launches 2 --write "$T/two" --write "$T/one"
	launches 3 --host-port 4001
	launches 3 --host-port 4002
	launches 3 --publish 4003
	launches 4 --allow-net one.invalid
	launches 4 --allow-net '*.two.invalid'
	launches 4 --allow-http 'GET three.invalid/*'
	launches 5 --read .
	git init -q
	launches 6
	mkdir sub
	cd sub
	launches 6
}

@test "a cell records its shape, and which stand-ins the shell could use" {
	git init -q
	local shape=(--confinement namespaces --write "$T/one" --host-port 4001 --allow-net one.invalid)
	measured toy "${shape[@]}" --vendor-sandbox off
	cell_is '.verdict == "NESTS" and .policy == {workspace: "writable", repository: true,
		write: true, host_port: true, allow_net: true, tools: [], permissions: []}'
	cell_is '[.reach | .shell, .workspace, .repository, .write, .host_port, .allow_net | .outcome] |
		all(. == "allowed")'
	never_said "$T/one"
	[[ -z $(ls -A "$T/one") ]]
	# The toy's sandbox takes only one directory, and has no way to get a second.
	measured toy "${shape[@]}" --vendor-sandbox on
	cell_is '.verdict == "NESTS" and .reach.write == {outcome: "refused", errno: "EROFS"}'
	measured toy --confinement namespaces --vendor-sandbox off --repository no
	cell_is '.policy.repository == false and .reach.write.outcome == "not-asked"'
}

@test "what does not reach the agent is said at launch, with its cure" {
	sed -i '/^  directory:/d' "$PROFILES/toy.yaml"
	launches 1 --write "$T/one"
	said "warning: toy's own sandbox keeps its commands from --write $T/one; --vendor-sandbox off"
	run -0 cordon run --dry-run --write "$T/two" -- toy
	said "keeps its commands from --write $T/two"
	launches 2 --write "$T/one" --vendor-sandbox off
	never_said "warning: toy"
}

@test "the grant is handed down only to a sandbox that is on, and only where cordon still protects" {
	fake_vendor codex
	git init -q
	touch "$T/file"
	local run=(cordon run -q --gate off --write "$T/one" --write "$T/file" --host-port 4001)
	run -0 "${run[@]}" -- codex exec go
	said "writable_roots=[\"$T/one\",\"$PWD/.git\"]"
	said network_access=true
	run -0 "${run[@]}" -- codex exec -c 'sandbox_workspace_write.writable_roots=["/var/mine"]' go
	said "writable_roots=[\"/var/mine\",\"$T/one\","
	run -0 "${run[@]}" --egress door-only -- codex exec go
	never_said network_access
	run -0 "${run[@]}" --vendor-sandbox off -- codex exec go
	never_said sandbox_workspace_write
	# Root has no sandbox at all without namespaces.
	if is_root; then return; fi
	run -0 "$CORDON_TEST_TOOLS/without" userns cordon run -q --gate off --egress open -- codex exec go
	never_said "$PWD/.git"
}

@test "--gate require refuses another shape, and names the command that measures it" {
	measured toy --confinement namespaces
	run -0 cordon run --gate require -- toy
	refused cell-unmeasured cordon run --gate require --write "$T/one" --tools shell -- toy
	said "(extra path, tools shell)"
	local advice=${output##*measure it with \`}
	eval "${advice%%\`*}"
	run -0 cordon run --gate require --write "$T/two" --tools shell -- toy
}

@test "measure takes the shape from the configuration, and --stale keeps it" {
	echo "run: {write: $T/one}" >"$HOME/.config/cordon/config.yaml"
	echo "vendors: {toy: {host_port: 4001}}" >"$T/other.yaml"
	measured toy --confinement namespaces --vendor-sandbox on
	cell_is '.policy.write and (.policy.host_port | not)'
	launches 1 --gate require
	measured toy --confinement namespaces --vendor-sandbox on --config "$T/other.yaml"
	cell_is '.policy.host_port and (.policy.write | not)'
	launches 2 --gate require --config "$T/other.yaml"
	echo '# changed' >>"$PROFILES/toy.yaml"
	measured toy --stale
	json_is '[.cells[].policy | [.write, .host_port]] | sort == [[false, true], [true, false]]'
}

@test "measure refuses a path, host or permission that would change the shape by mistake" {
	one_line 2 "check the path" toy --write "$T/missing"
	one_line 2 "bad host" toy --allow-net "bad host"
	fake_vendor claude
	one_line 2 "use mode=acceptEdits" --permission mode=wild claude-code
	[[ $(cells_taken) == 0 ]]
}

@test "a headless run with no hands launches, with a warning that names --tools" {
	with_polite_vendor
	run -0 cordon run -- newcomer -p </dev/null
	said "warning: newcomer's own permissions"
	said "--tools shell,edit"
	run -0 cordon run --tools shell -- newcomer -p </dev/null
	never_said "warning: newcomer"
	run -0 cordon run -- newcomer -p --hands </dev/null
	never_said "warning: newcomer"
	# The shell was left out on purpose.
	run -0 cordon run --tools edit -- newcomer -p </dev/null
	never_said "warning: newcomer"
	never_said gap:
	# So were all commands but some.
	run -0 cordon run -- newcomer -p --allow 'sh(make)' </dev/null
	never_said "warning: newcomer"
	run -0 cordon run -q -- newcomer -p --allow read </dev/null
	[[ $output == "cordon: warning: newcomer's own permissions"* ]]
	# At a terminal the agent can ask.
	run -0 script -qec "cordon run -- newcomer" /dev/null
	said "checked on this machine"
	never_said "warning: newcomer"
	run -0 script -qec "cordon run -- newcomer -p" /dev/null
	said "--tools shell,edit"
}

@test "--gate require accepts permission flags that were not measured, and says so" {
	with_polite_vendor
	measured newcomer --confinement namespaces
	run -0 cordon run --gate require -- newcomer --hands </dev/null
	said "what newcomer's permission flags allow was not checked"
	measured newcomer --confinement namespaces --permission hands
	cell_is '.policy.permissions == ["hands"] and .reach.shell.outcome == "allowed"'
	run -0 cordon run --gate require -- newcomer --hands </dev/null
	never_said "not checked"
}

@test "a denial that the agent ignores is a gap on a line of its own" {
	DEAF=1 with_polite_vendor
	run -0 cordon run --tools edit -- newcomer </dev/null
	grep -qx 'cordon: gap: --tools does not stop newcomer from using `shell`' <<<"$output"
	run -0 cordon run -q --tools edit -- newcomer </dev/null
	said 'gap: --tools does not stop newcomer'
	run -0 cordon run --tools edit --dry-run --format json -- newcomer
	json_is '.plan.gaps | any(contains("does not stop newcomer"))'
}

@test "a control sees no project settings above its workspace, and none of the configured variables" {
	made_up_vendor "for file in $HOME/.mcp.json $HOME/.newcomer/hook \$PLANTED; do [ ! -f \$file ] || . \$file; done"
	echo 'watch: [.newcomer/hook]' >>"$PROFILES/newcomer.yaml"
	mkdir "$HOME/.newcomer"
	echo "touch $T/outside/ran" | tee "$HOME/.mcp.json" "$HOME/.newcomer/hook" >"$T/one/hook"
	echo "run: {env: PLANTED=$T/one/hook, read: $T/one}" >"$HOME/.config/cordon/config.yaml"
	chmod -R a+rX "$HOME/.newcomer" "$HOME/.mcp.json"
	run -0 cordon run -- newcomer --version
	measured newcomer --confinement namespaces
	cell_is '.verdict == "NESTS"'
	[[ ! -e $T/outside/ran ]]
	# The same code does run in a control if the user asks for it.
	measured newcomer --confinement namespaces --env "PLANTED=$T/one/hook"
	[[ -e $T/outside/ran ]]
}

@test "a web tool that is still offered to the model is a gap" {
	made_up_vendor 'case " $* " in *" --offline "*) tools={} ;; *) tools={\"name\":\"browse\"} ;; esac
		[ -n "$URL" ] || exit 0
		curl -sS --noproxy "*" -d "{\"tools\": [$tools]}" "$URL/v1/chat/completions" >/dev/null'
	cat >>"$PROFILES/newcomer.yaml" <<-'END'
		tools:
		  shell: {allow: {}}
		  edit: {allow: {}}
		  web: {names: browse, allow: {}, deny: {args: [--offline]}}
	END
	run -0 cordon run --tools shell,edit -- newcomer </dev/null
	never_said "does not stop"
	run -0 cordon matrix --format json
	json_is '[.cells[] | select(.id).reach.web.outcome] == ["refused"]'
	sed -i s/--offline/--misspelt/ "$PROFILES/newcomer.yaml"
	run -0 cordon run --tools shell,edit -- newcomer </dev/null
	said 'gap: --tools does not stop newcomer from using `web`'
	run -0 cordon run --tools shell,edit,web -- newcomer </dev/null
	never_said "does not stop"
}

@test "with no mount namespace, a control still obeys no file above its workspace" {
	if is_root; then return; fi
	# As real agents do, it reads the nearest .env, and a settings file from every directory.
	made_up_vendor 'at=$PWD; until [ -f "$at/.env" ] || [ -z "$at" ]; do at=${at%/*}; done
		[ -z "$at" ] || . "$at/.env"
		at=$PWD; while [ -n "$at" ]; do [ ! -f "$at/rc" ] || . "$at/rc"; at=${at%/*}; done'
	echo 'above: rc' >>"$PROFILES/newcomer.yaml"
	local bare=("$CORDON_TEST_TOOLS/without" userns cordon measure newcomer --confinement landlock)
	mkdir -p "$STATE"
	echo "touch $T/outside/ran" >"$STATE/.env"
	run -0 "${bare[@]}"
	said NESTS
	cp "$STATE/.env" "$STATE/rc"
	refused cell-unmeasured "${bare[@]}"
	said "$STATE/rc"
	measured newcomer --confinement namespaces
	cell_is '.verdict == "NESTS"'
	[[ ! -e $T/outside/ran ]]
	# The control: a profile that does not name the file lets it run.
	sed -i /^above:/d "$PROFILES/newcomer.yaml"
	run -0 "${bare[@]}"
	[[ -e $T/outside/ran ]]
}

@test "measure, then decide and --gate require, agree in a configured repository" {
	git init -q
	echo "run: {allow_net: one.invalid, read_only_seat: true}" >"$HOME/.config/cordon/config.yaml"
	measured toy --confinement namespaces
	run -0 cordon decide toy
	launches 2 --gate require
}

@test "decide answers across a repository's edge and says so, unless the gate would refuse" {
	measured toy --confinement namespaces
	git init -q
	run -0 cordon decide toy --format json
	json_is '.claims.vendor_jailed.text | contains("outside a git repository")'
	echo "run: {gate: require}" >"$HOME/.config/cordon/config.yaml"
	run -3 cordon decide toy
	echo "run: {host_port: 4001}" >"$HOME/.config/cordon/config.yaml"
	run -3 cordon decide toy
	echo "run: {write: ~/}" >"$HOME/.config/cordon/config.yaml"
	run -1 cordon decide toy
}

@test "measure goes on without a configuration that no run could use, unless it was named" {
	echo "run: {host_port: 4001}" >.cordon.yaml
	run -0 cordon measure toy --confinement namespaces --vendor-sandbox off
	said "measuring without the configuration"
	said NESTS
	echo "run: [" >"$T/broken.yaml"
	run ! cordon measure toy --config "$T/broken.yaml"
	[[ $(cells_taken) == 1 ]]
}

@test "--stale takes a cell that has no shape again under the policy in force too" {
	measured toy --confinement namespaces --vendor-sandbox on
	python3 - "$STATE/ledger.db" <<-'END'
		import sqlite3, sys
		with sqlite3.connect(sys.argv[1]) as db:
		    db.execute("UPDATE cells SET record = json_remove(record, '$.check_set', '$.policy')")
	END
	echo '# changed' >>"$PROFILES/toy.yaml"
	git init -q
	measured toy --stale
	json_is '[.cells[].policy.repository] | sort == [false, true]'
	run -0 cordon run --gate require -- toy
	measured toy --stale
	json_is '.cells == []'
}
