#!/usr/bin/env bats
# `require:` in the system's file: each way to lower a key is refused, beside a run within it.
# shellcheck disable=SC2016,SC2088

load ../lib/common
load ../lib/allow
load ../lib/vendors

KEY=sk-proj-canary0123456789abcdefghij

setup() {
	common_setup
	CONFIG=$HOME/.config/cordon SYSTEM=$T/etc/cordon
	mkdir -p "$CONFIG/vendors" "$SYSTEM/vendors" "$T/allowed/deep" "$T/own"
	# The test's own /etc, in which this user's home is the scratch one.
	cp -RP /etc/{alternatives,group,hosts,ld.so.cache,nsswitch.conf,ssl} "$T/etc" 2>/dev/null || true
	echo "tester:x:$(id -u):$(id -g)::$HOME:/bin/sh" >"$T/etc/passwd"
	local user='--user --map-current-user --keep-caps' drop='setpriv --inh-caps=-all --ambient-caps=-all'
	! is_root || user='' drop=''
	cat >"$T/own/cordon" <<-SCRIPT
		#!/bin/sh
		exec unshare $user --mount sh -ec 'mount -n --bind "$T/etc" /etc; exec "\$@"' - $drop "$CORDON" "\$@"
	SCRIPT
	chmod 755 "$T/own/cordon"
	PATH=$T/own:$PATH
}

# The key is on line 3.
floor() { printf '# Ours.\nrequire:\n' >"$SYSTEM/config.yaml" && printf '  %s\n' "$@" >>"$SYSTEM/config.yaml"; }

below() {
	refused policy-floor "$@"
	said "/etc/cordon/config.yaml:"
}

# table KEY: each line of the input is a command. It works without a floor, and is refused with one
# that has this key. A line that starts with + works with both, and one with ! is only refused.
table() {
	local line rows
	mapfile -t rows
	for line in "${rows[@]}"; do
		echo "row: $line"
		rm -f "$SYSTEM/config.yaml"
		[[ $line == [+!]* ]] || run -0 bash -ec "$line"
		floor "$1"
		if [[ $line == +* ]]; then
			run -0 bash -ec "${line#+}"
		else
			below bash -ec "${line#!}"
		fi
		rm -f "$CONFIG"/*.yaml .cordon.yaml
	done
}

# every_source KEY VALUE COMMAND: prints a row for each place from which a setting can come.
every_source() {
	local set="{$1: \"$2\"}" run="cordon run --dry-run"
	cat <<-ROWS
		$run --${1//_/-} '$2' -- $3
		echo 'run: $set' >$CONFIG/config.yaml; $run -- $3
		echo 'run: $set' >$CONFIG/setup.yaml; $run -- $3
		echo 'projects: {$PWD: $set}' >$CONFIG/config.yaml; $run -- $3
		echo 'vendors: {agent-loop: $set}' >$CONFIG/config.yaml; $run -- agent-loop go
		echo 'run: $set' >$T/named.yaml; $run --config $T/named.yaml -- $3
		mkdir -p $T/xdg/cordon; echo 'run: $set' >$T/xdg/cordon/config.yaml; XDG_CONFIG_HOME=$T/xdg $run -- $3
		echo 'run: $set' >.cordon.yaml; cordon trust; trap 'cordon trust --revoke' EXIT; $run -- $3
	ROWS
}

plan() { run -0 --separate-stderr cordon run --dry-run --format json "$@"; }

@test "confinement: only the named kinds, among which auto chooses" {
	table 'confinement: [namespaces, bubblewrap]' <<-ROWS
		$(every_source confinement none true)
		cordon run --confinement landlock true
		! cordon run --image some/image true
		! cordon run --confinement container true
		! cordon run --config /dev/null --confinement none true
		! HOME=$T/outside cordon run --confinement none true
		! cordon measure -- env
		+ cordon run true
		+ cordon run --confinement bubblewrap true
	ROWS
	below cordon run --confinement none touch started
	said '/etc/cordon/config.yaml:3 requires `confinement: [namespaces, bubblewrap]`'
	[[ ! -e started ]]
	floor 'confinement: landlock'
	plan true
	json_is '.plan | .confinement == "landlock" and all(.notes[]; test("fell back") | not)'
}

@test "egress: nothing weaker than the named mode" {
	table 'egress: wall' <<-ROWS
		$(every_source egress open true)
		cordon run --egress door-only true
		+ cordon run true
		+ echo 'run: {egress: open}' >$CONFIG/config.yaml; cordon run --egress wall true
	ROWS
	table 'egress: door-only' <<-ROWS
		cordon run --egress open true
		+ cordon run --egress door-only true
		+ cordon run true
	ROWS
}

@test "gate: an agent starts only with a measurement, however it is started" {
	with_toy
	floor 'gate: require'
	refused cell-unmeasured cordon run -- toy
	run -0 cordon measure toy --confinement namespaces
	table 'gate: require' <<-ROWS
		$(every_source gate off toy)
		cordon run --gate measure -- toy
		cordon run --confinement none -- toy
		cordon run -- sh -c 'toy; true'
		cordon run --vendor proc -- toy
		+ cordon run -- toy
		+ cordon run -- env toy
		+ cordon run true
	ROWS
	table 'gate: measure' <<-ROWS
		cordon run --gate off -- toy
		cordon run -- sh -c 'toy; true'
		+ cordon run --gate require -- toy
	ROWS
}

@test "bypass: neither a flag nor a profile of the user's lets one through" {
	fake_vendor codex
	local run='cordon run --gate off'
	table 'bypass: never' <<-ROWS
		$(every_source bypass confined true)
		$run -- codex --yolo
		$run -- env codex --yolo
		$run --vendor proc -- codex --yolo
		echo '{command: codex, wire: chat, turn: {args: [x]}}' >$CONFIG/vendors/mine.yaml; $run --vendor mine -- codex --yolo
		mv $CONFIG/vendors/mine.yaml $CONFIG/vendors/codex.yaml || true; $run -- codex --yolo
		+ $run -- codex --version
	ROWS
}

@test "secrets: no real key reaches a run" {
	export OPENAI_API_KEY=$KEY GITHUB_TOKEN=ghp_canary0123456789
	local run='cordon run --dry-run --gate off'
	table 'secrets: withhold' <<-ROWS
		$(every_source secrets pass true)
		$run --secrets auto -- agent-loop go
		$run --env OPENAI_API_KEY -- agent-loop go
		$run --env 'OPENAI_*' -- agent-loop go
		$run --env OTHER=$KEY -- agent-loop go
		$run --env GITHUB_TOKEN -- true
		$run --secret GITHUB_TOKEN@git.example --env GITHUB_TOKEN -- true
		$run --egress open -- agent-loop go
		$run --confinement none -- agent-loop go
		OPENAI_BASE_URL=http://model.example $run -- agent-loop go
		+ $run --env KEYMAP=us -- agent-loop go
		+ cordon run --secret GITHUB_TOKEN@git.example -- sh -c '[ "\$GITHUB_TOKEN" != ghp_canary""0123456789 ]'
	ROWS
}

@test "vendors: no other agent starts, under any name" {
	fake_vendor codex
	fake_vendor qwen 'echo another'
	mkdir "$T/other"
	ln -s "$T/bin/qwen" "$T/other/linked"
	cp "$T/bin/qwen" "$T/other/copied"
	local run='cordon run --gate off'
	table 'vendors: [codex, claude]' <<-ROWS
		$run -- qwen
		$run -- timeout 9 qwen
		$run -- sh -c 'true; qwen'
		$run -- $T/other/linked
		$run -- $T/other/copied
		$run --vendor codex -- qwen
		$run --vendor proc -- qwen
		$run --vendor qwen -- codex
		echo 'extends: qwen' >$CONFIG/vendors/claude.yaml; $run --vendor claude -- qwen
		+ $run -- codex
		+ $run true
	ROWS
}

@test "hide: the paths stay hidden from any directory, and no grant uncovers them" {
	mkdir -p secrets/inner sub "$T/elsewhere" "$HOME/private"
	echo canary | tee .env twin secrets/inner/file "$T/elsewhere/.env" "$HOME/private/file"
	ln -s secrets/inner link
	git init -q .
	table 'hide: [.env, secrets, ~/private]' <<-ROWS
		cordon run --read .env true
		cordon run --write secrets/inner true
		cordon run --read $PWD/secrets/inner/file true
		cd secrets/inner; cordon run true
		cd secrets; cordon run true
		cordon run --confinement none true
		HOME=$T/outside cordon run --read $HOME/private true
		ln -sfn $HOME/private "\$(dirname "\$(cordon seat path)")/linked"; cordon run --seat linked true
		+ cordon run sh -c 'cat twin && ! cat .env && ! cat link/file'
		+ cd sub; cordon run sh -c 'cat ../twin && ! cat ../.env'
		+ cordon run --read $T/elsewhere sh -c 'ls $T/elsewhere && ! cat $T/elsewhere/.env'
		+ HOME=$T/outside cordon run --read $HOME sh -c 'ls $HOME && ! cat $HOME/private/file'
	ROWS
}

@test "allow_net: no host, port or address beyond the ceiling and the agent's own" {
	export TOKEN=canary0123456789
	local run='cordon run --dry-run --gate off'
	printf 'extends: agent-loop\nhosts: [far.example]\n' >"$CONFIG/vendors/mine.yaml"
	table 'allow_net: ["*.corp.example", 10.1.0.0/16, "localhost:8090"]' <<-ROWS
		$(every_source allow_net far.example true)
		$run --allow-net corp.example true
		$run --allow-net notcorp.example true
		$run --allow-net '*.example' true
		$run --allow-net git.corp.example:22 true
		$run --allow-net 10.0.0.0/8 true
		$run --allow-net 10.2.0.1 true
		$run --allow-net localhost true
		$run --allow-net api.openai.com true
		$run --allow-http 'GET far.example/*' true
		$run --secret TOKEN@far.example true
		$run --host-port 8091 true
		$run --egress open true
		$run --egress door-only true
		OPENAI_BASE_URL=https://far.example/v1 $run -- agent-loop go
		! $run --vendor mine -- agent-loop go
		+ $run --allow-net GIT.corp.example:443,'*.a.corp.example',10.1.2.0/24,10.1.0.9 --host-port 8090 true
		+ $run --allow-http 'GET git.corp.example/*' --secret TOKEN@git.corp.example true
		+ OPENAI_BASE_URL=https://model.corp.example/v1 $run -- agent-loop go
	ROWS
}

@test "cordon allow widens a live run as far as the ceiling, and no further" {
	serve 8090
	serve 8091
	floor 'allow_net: ["*.corp.example", "localhost:8090"]' "write: $T/allowed"
	start_agent cordon run
	below allow "$ID" far.example
	below allow "$ID" git.corp.example far.example --save
	below allow "$ID" --host-port 8090,8091
	below allow "$ID" --write "$T/outside"
	[[ ! -e $CONFIG/config.yaml ]]
	events_are "$ID" 'all(.event != "allow")'
	run -0 allow "$ID" --host-port 8090
	run -0 agent 'curl -sf http://127.0.0.1:8090/'
	run -7 agent 'curl -sf http://127.0.0.1:8091/'
	end_agent
}

@test "--save does not keep a host that the floor allows only as the live agent's own" {
	floor 'allow_net: "*.corp.example"'
	fake_vendor claude 'while [ "$1" != sh ]; do shift; done; exec "$@"'
	start_agent sh -c 'exec cordon run --gate off -- claude "$@"' -
	run -0 allow "$ID" api.anthropic.com
	below allow "$ID" api.anthropic.com --save
	[[ ! -e $CONFIG/config.yaml ]]
	run -0 allow "$ID" git.corp.example --save
	end_agent
}

@test "write: nothing beyond the ceiling and the workspace" {
	ln -s "$T/outside" "$T/allowed/link"
	ln -s "$T/outside" "$HOME/moved"
	mkdir "$HOME/cache" "$T/outside/cache" sub
	table "write: [$T/allowed, ~/cache, ~/moved]" <<-ROWS
		$(every_source write "$T/outside" true)
		cordon run --dry-run --write $T/allowed/link true
		cordon run --dry-run --write $T/allowed/../outside true
		cordon run --dry-run --write ~/moved true
		cd; cordon run --dry-run --write . true
		cd; HOME=$T/outside cordon run --dry-run true
		HOME=$T/outside cordon run --dry-run --write $T/outside/cache true
		cordon run --confinement none true
		ln -sfn $T/outside "\$(dirname "\$(cordon seat path)")/linked"; cordon run --seat linked true
		+ ln -sfn $T/allowed/deep "\$(dirname "\$(cordon seat path)")/linked"; cordon run --seat linked true
		+ cordon run --write $T/allowed/deep --write ~/cache --write sub touch $T/allowed/deep/made here
		+ cordon run --read $T/outside ls $T/outside
	ROWS
	[[ -e $T/allowed/deep/made ]]
}

@test "read: nothing beyond the ceiling, whether by a grant, a variable or a profile" {
	echo canary | tee "$T/outside/file" "$T/allowed/file"
	chmod 755 "$T/outside"
	fake_vendor mine
	echo "{command: mine, wire: chat, turn: {args: [x]}, files: [../outside]}" >"$CONFIG/vendors/mine.yaml"
	PATH=$PATH:$T/outside run -0 cordon run cat "$T/outside/file"
	table "read: $T/allowed" <<-ROWS
		$(every_source read "$T/outside" true)
		cordon run --dry-run --write $T/outside true
		cordon run --dry-run --read / true
		cordon run --dry-run --gate off -- mine
		cordon run --confinement none true
		+ cordon run --read $T/allowed --read . cat $T/allowed/file
		+ PATH=\$PATH:$T/outside JAVA_HOME=$T/outside cordon run sh -c '! cat $T/outside/file'
	ROWS
	PATH=$PATH:$T/outside plan true
	json_is --arg p "$T/outside" 'any(.plan.left_out[]; .name == $p and (.reason | test("config.yaml:3")))'
}

@test "read: a user's own profile has nothing copied from beyond the ceiling" {
	mkdir "$HOME"/{near,far}
	echo twin >"$HOME/near/file"
	echo canary | tee "$HOME/far/file" "$HOME/single"
	fake_vendor mine 'cat ~/near/file ~/far/file ~/single; true'
	echo '{command: mine, wire: chat, turn: {args: [x]}, carry: {files: [single], directories: [near, far]}}' \
		>"$CONFIG/vendors/mine.yaml"
	run -0 cordon run --gate off --seat control -- mine
	said $'twin\ncanary\ncanary'
	floor 'read: [~/near]'
	run -0 cordon run --gate off -- mine
	said twin
	never_said canary
	plan --gate off -- mine
	json_is 'any(.plan.left_out[]; .name == "~/single" and (.reason | test("config.yaml:3")))'
}

@test "tools: the others are denied unasked, and an agent that cannot be denied them is refused" {
	fake_vendor claude
	fake_vendor codex
	local run='cordon run --gate off'
	table 'tools: [shell]' <<-ROWS
		$(every_source tools web true | sed '1s/true$/agent-loop go/; s/--dry-run/& --gate off/')
		$run -- sh -c 'true; claude'
		$run -- codex
		+ $run --tools shell -- claude
		+ $run true
	ROWS
	run -0 cordon run --gate off -- claude
	said "WebFetch"
	said "--disallowedTools"
	never_said "--allowedTools"
}

@test "with every key at once an agent works, and a refusal names the floor before the gate" {
	floor 'confinement: [namespaces, bubblewrap]' 'egress: wall' 'gate: require' 'bypass: never' \
		'secrets: withhold' 'vendors: [agent-loop]' 'hide: [.env]' 'allow_net: ["localhost:8090"]' \
		'write: []' 'read: []' 'tools: [shell]'
	below cordon run --allow-net far.example -- agent-loop go
	below cordon run --write "$T/outside" -- agent-loop go
	run -0 cordon measure agent-loop --confinement namespaces --host-port 8090
	model --port 8090 --tool shell --arguments '{"command": "touch made"}'
	run -0 cordon run --host-port 8090 -- agent-loop --url "$URL/v1" --model scripted go
	[[ -e made ]]
}

@test "under a floor the system's and the built-in profiles win over the user's" {
	printf 'extends: agent-loop\nhosts: [user.example]\n' >"$CONFIG/vendors/agent-loop.yaml"
	printf 'extends: agent-loop\nhosts: [system.example]\n' >"$SYSTEM/vendors/agent-loop.yaml"
	plan --gate off -- agent-loop go
	json_is 'any(.plan.allow_net[]; .rule == "user.example")'
	floor 'allow_net: []'
	plan --gate off -- agent-loop go
	json_is '[.plan.allow_net[].rule] == ["system.example", "api.openai.com"]'
	said "agent-loop.yaml is not used"
	fake_vendor mine
	printf 'extends: agent-loop\ncommand: mine\nwithout: helper\nhosts: [user.example]\n' >"$CONFIG/vendors/mine.yaml"
	below cordon run --gate off -- mine
	said user.example
	XDG_CONFIG_HOME=/etc/cordon/vendors/../../..$HOME/.config below cordon run --gate off -- mine
}

@test "with --machine, the far side's floor applies" {
	# Only the far side has the test's /etc.
	fake_vendor ssh "exec '$T/own/cordon' serve"
	"$CORDON" machine add box --ssh box.invalid
	table 'egress: wall' <<-ROWS
		$CORDON run --machine box --egress open true </dev/null
		+ $CORDON run --machine box true </dev/null
	ROWS
}

@test "a floor that cannot be read refuses, and no other file can have one" {
	local text
	for text in 'egress: [' 'egress: wal' 'egres: wall' 'egress: [wall, open]' 'allow_net:' \
		'allow_net: "*"' 'confinement: auto' 'confinement: []' 'write: ["/srv/*"]'; do
		floor "$text"
		below cordon run true
	done
	echo 'requires: {egress: wall}' >"$SYSTEM/config.yaml"
	below cordon run true
	printf '\xef\xbb\xbfrequire:\r\n  egress: Wall\r\n' >"$SYSTEM/config.yaml"
	run -0 cordon run true
	below cordon run --egress open true
	if ! is_root; then
		chmod 0 "$SYSTEM/config.yaml"
		refused policy-floor cordon run true
	fi
	ln -sf missing "$SYSTEM/config.yaml"
	refused policy-floor cordon run true
	rm "$SYSTEM/config.yaml"
	echo 'require: {egress: open}' >"$CONFIG/config.yaml"
	run -125 cordon run true
	said "only /etc/cordon/config.yaml can have"
}

@test "the journal has the floor, and each override of a system setting" {
	echo 'run: {confinement: namespaces, egress: wall, timeout: 1h, env: A=one, hide: .env}' >"$SYSTEM/config.yaml"
	echo 'run: {timeout: 60m, env: A=private-value}' >"$CONFIG/config.yaml"
	run -0 cordon run --confinement landlock --egress open true
	run -0 cordon show last --format json
	json_is '.. | objects | select(has("overrides")) | .floor == null and
		[.overrides[].key] == ["confinement", "egress", "env"]'
	never_said private-value
	run -0 cordon show last
	said "egress: open (--egress) overrides wall (/etc/cordon/config.yaml:1)"
	floor 'egress: wall' 'vendors: codex'
	run -0 cordon run true
	run -0 cordon show last --format json
	json_is '.. | objects | select(has("overrides")) | .overrides == [] and
		.floor == {file: "/etc/cordon/config.yaml", line: 2, require: {egress: "wall", vendors: ["codex"]}}'
}

@test "decide says no below the floor, and an export and the page carry the floor" {
	with_toy
	mv "$PROFILES/toy.yaml" "$SYSTEM/vendors"
	floor 'confinement: [namespaces]' 'egress: wall' 'vendors: [toy]' 'allow_net: ["*.corp.example"]' \
		"write: [$T/allowed]"
	cordon run -q -- toy
	run -0 --separate-stderr cordon decide toy --format json
	json_is '.policy.floor.require.egress == "wall" and .refusal == null'
	run -1 cordon decide toy --confinement landlock
	said "below the floor"
	run -1 cordon decide agent-loop
	said 'vendors: [toy]'
	for setting in 'allow_net: git.corp.example' "write: $T/allowed/deep"; do
		echo "run: {$setting}" >"$CONFIG/config.yaml"
		run -3 --separate-stderr cordon decide toy --format json
		json_is '.refusal == null'
	done
	for setting in 'egress: open' 'allow_net: other.example' 'host_port: 8090' "write: $T/own"; do
		echo "run: {$setting}" >"$CONFIG/config.yaml"
		run -1 --separate-stderr cordon decide toy --format json
		json_is '.refusal | contains("policy-floor: /etc/cordon/config.yaml:")'
	done
	cordon export -o out
	run -0 cordon matrix --format html
	said '<dt>allow_net</dt><dd>*.corp.example</dd>'
	said '<b>1</b> under a floor'
	rm "$SYSTEM/config.yaml"
	run -1 cordon decide --from out toy
	said "below the floor"
	never_said Warning
}
