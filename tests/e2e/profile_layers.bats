#!/usr/bin/env bats
# Profiles that extend others or differ by version, the keys that unusual agents need, and
# `cordon vendors`.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	with_toy
}

# profile NAME, from standard input.
profile() { cat >"$PROFILES/$1.yaml"; }

launch() { cordon run --gate off --quiet "$@"; }

measure() {
	run -0 --separate-stderr cordon measure "$1" --confinement namespaces --vendor-sandbox off \
		--format json
	output=$(jq '.cells[0]' <<<"$output")
}

# wrapped NAME SCRIPT: an agent that runs SCRIPT and then is the toy.
wrapped() { fake_vendor "$1" "$2"$'\n'"exec $T/bin/toy --wall off \"\$@\""; }

# rejected TEXT: the profile on standard input is an error that says TEXT.
rejected() {
	profile bad
	run -1 cordon vendors bad
	[[ $output == *"bad.yaml:"[0-9]*"$1"* ]] || fail "$output"
}

@test "a profile extends the one that it hides: lists grow, maps merge, and the rest is kept" {
	fake_vendor claude 'echo "$DISABLE_AUTOUPDATER $MINE $*"'
	profile claude-code <<-'EOF'
		extends: claude-code
		hosts: gateway.test
		always: {env: {MINE: mine}}
	EOF
	run -0 launch --dry-run -- claude
	[[ $output == *gateway.test* && $output == *api.anthropic.com* ]]
	run -0 launch --tools shell -- claude
	[[ $output == *"1 mine "*--allowedTools=Bash* ]]

	echo 'without: [hosts, always.env.DISABLE_AUTOUPDATER]' >>"$PROFILES/claude-code.yaml"
	run -0 launch --dry-run -- claude
	[[ $output == *gateway.test* && $output != *api.anthropic.com* ]]
	run -0 launch -- claude
	[[ $output == *" mine "* && $output != *"1 mine "* ]]
}

@test "a profile for another command takes neither the program nor fewer bypasses than its base" {
	mkdir -p "$T/node_modules/@qwen-code/qwen-code"
	fake_vendor qwen
	fake_vendor fork
	echo '{"version": "1.0.0"}' >"$T/node_modules/@qwen-code/qwen-code/package.json"
	mv "$T/bin/qwen" "$T/node_modules/@qwen-code/qwen-code/cli"
	ln -s "$T/node_modules/@qwen-code/qwen-code/cli" "$T/bin/qwen"
	profile fork <<<'{extends: qwen, command: fork, bypass: [{switch: --wild}]}'
	run -0 cordon vendors qwen --format json
	json_is '.vendors[0].outranked_by == null'
	run -0 launch --bypass never -- fork
	refused bypass-refused launch --bypass never -- fork --wild
	refused bypass-refused launch --bypass never -- fork --yolo

	profile fork <<<'extends: qwen'
	run -0 cordon vendors qwen --format json
	json_is '.vendors[0].outranked_by == "fork"'
}

@test "a cell names the user's profile, and goes stale when what it extends changes" {
	wrapped kid ''
	profile kid <<<'{extends: toy, command: kid}'
	measure kid
	json_is --arg file "$PROFILES/kid.yaml" \
		'.verdict == "NESTS" and .provenance.profile_source == "user" and .provenance.profile_file == $file'
	run -0 cordon show "$(jq -r .id <<<"$output")"
	[[ $output == *"a user's profile"*kid.yaml* ]]
	run -0 cordon matrix
	[[ $output == *"NESTS"*"a user's profile"* && $output != *"NESTS stale"* ]]
	echo '# changed' >>"$PROFILES/toy.yaml"
	run -0 cordon matrix
	[[ $output == *"NESTS stale"* ]]

	measure agent-loop
	json_is '.provenance.profile_source == "built-in" and .provenance.profile_file == null'
}

@test "an extended profile that others can write is refused, like the profile itself" {
	wrapped kid ''
	profile kid <<<'{extends: toy, command: kid}'
	run -0 cordon vendors kid
	chmod 666 "$PROFILES/toy.yaml"
	run -1 cordon vendors kid
	[[ $output == *error:*toy.yaml* ]]
	run ! cordon measure kid --confinement namespaces
	[[ $output == *refused*toy.yaml* ]]
}

@test "a range applies from its first version and below its last, by number" {
	local row version expected
	profile aged <<-'EOF'
		extends: toy
		command: aged
		without: sandbox
		always: {args: newest}
		versions:
		  - {below: 0.10, always: {args: oldest}}
		  - {from: 0.10, below: 1.2.3, always: {args: middle}}
	EOF
	mkdir -p "$T/node_modules/aged"
	fake_vendor aged
	mv "$T/bin/aged" "$T/node_modules/aged/cli"
	ln -s "$T/node_modules/aged/cli" "$T/bin/aged"
	for row in 0.9.0:oldest 0.10.0:middle 1.2.2:middle 1.2.3-rc.1:newest 1.10.0:newest none:newest; do
		IFS=: read -r version expected <<<"$row"
		echo "{\"version\": \"$version\"}" >"$T/node_modules/aged/package.json"
		run -0 launch -- aged
		[[ $output == *"ran: $expected" ]] || fail "$version: $output"
	done
}

@test "a version that is learned at the first launch chooses the range of that turn and that run" {
	wrapped aged 'case $* in *--new*) echo "no such flag" >&2; exit 2;; esac'
	profile aged <<-'EOF'
		extends: toy
		command: aged
		without: sandbox
		tools: {shell: {allow: {args: --new}}}
		turn: {args: [--new, --url, "{url}"]}
	EOF
	refused cell-unmeasured cordon run --tools shell -- aged
	cat >>"$PROFILES/aged.yaml" <<-'EOF'
		versions:
		  - below: 2.0
		    without: tools.shell.allow.args
		    turn: {args: [--url, "{url}"]}
	EOF
	rm -r "$STATE/installations"
	run -0 cordon run --tools shell -- aged
	[[ $output == *"toy ran"* ]]
}

@test "a version whose range has no sandbox is measured and judged without one" {
	wrapped kid ''
	profile kid <<<'{extends: toy, command: kid, versions: [{below: 2, without: sandbox}]}'
	measure kid
	run -0 --separate-stderr cordon measure kid --confinement namespaces --format json
	json_is '[.cells[] | [.vendor_sandbox, .verdict]] == [["off", "NESTS"]]'
	run -0 cordon run --gate require -- kid
	run cordon decide kid --format json
	[[ $output != *'"vendor_sandbox": "on"'* && $output == *NESTS* ]] || fail "$output"
}

@test "a key that only a range of versions names is withheld from those versions" {
	local range
	export TOY_KEY=real-canary-0123456789
	wrapped kid 'echo "holds $TOY_KEY"'
	for range in 'from: 0.1' 'below: 0.1'; do
		profile kid <<<"{extends: toy, command: kid, without: sandbox,
			versions: [{$range, keys: [{variable: TOY_KEY, hosts: api.toy.test}]}]}"
		run -0 cordon run -- kid
		said "holds "
		if [[ $range == from* ]]; then never_said real-canary; else said real-canary; fi
	done
}

@test "a profile's own keys beat the ranges of the profile that it extends" {
	echo 'versions: [{from: 0.1, always: {env: {A: range, B: range}}}]' >>"$PROFILES/toy.yaml"
	wrapped kid 'echo "A=$A B=$B"'
	profile kid <<<'{extends: toy, command: kid, without: sandbox, always: {env: {A: own}}}'
	run -0 cordon run -- kid
	[[ $output == *"A=own B=range"* ]]
}

@test "each mistake in extends, without or versions is named with its line" {
	rejected "no other profile named 'codx' to extend (did you mean codex?)" <<<'extends: codx'
	rejected "no other profile named 'bad'" <<<'extends: bad'
	rejected "extends must be text" <<<'extends: [toy]'
	rejected "cannot be left out" <<<'{extends: toy, without: bypass}'
	rejected "'sandbox.of' is not a key" <<<'{extends: toy, without: sandbox.of}'
	rejected "unless the profile extends" <<<'{wire: none, without: hosts}'
	rejected "hosts must hold a list" <<<'{extends: toy, hosts: {a: b}}'
	rejected "give the range" <<<'{extends: toy, versions: [{hosts: a.test}]}'
	rejected "a version such as" <<<'{extends: toy, versions: [{below: v2}]}'
	rejected "no version is in this range" <<<'{extends: toy, versions: [{from: 2, below: 2.0}]}'
	rejected "command cannot depend" <<<'{extends: toy, versions: [{from: 2, command: x}]}'
	rejected "wire must be" <<<'{extends: toy, versions: [{from: 2, wire: smoke}]}'
	rejected "lacks the key arguments" <<<'{extends: toy, versions: [{below: 2, finish: {tool: x}}]}'
	rejected "not a relative path" <<<'{extends: toy, always: {files: {../x: y}}}'
	rejected "either a switch or a flag" <<<'{extends: toy, bypass_unless: [{value: x}]}'

	profile other <<<'extends: bad'
	profile bad <<<'extends: other'
	run -1 cordon vendors bad
	[[ $output == *"other.yaml:1"*"no other profile named 'bad'"* ]]
}

@test "a turn gets several files in its home, and a set-up step before it" {
	fake_vendor fussy '[ "$1" != auth ] || { echo "$2" >~/url; exit; }
		[ "$1" != --version ] || exec echo 1.0
		grep -q "key: ." ~/a/one.yaml || exit 3
		grep -q "\"key\": *\"..*\"" ~/b/two.json || exit 4
		exec '"$T"'/bin/toy --wall off --url "$(cat ~/url)"'
	profile fussy <<-'EOF'
		extends: toy
		command: fussy
		without: [sandbox, turn]
		turn:
		  files: {a/one.yaml: "key: {key}", b/two.json: '{"key": "{key}"}'}
		setup: {args: [auth, "{url}"]}
	EOF
	measure fussy
	json_is '.verdict == "NESTS"'
	sed -i 's/auth,/wrong,/; /files:/s/two/three/' "$PROFILES/fussy.yaml"
	run cordon measure fussy --confinement namespaces
	[[ $output == *INDETERMINATE*"the setup step failed"* ]]
}

@test "a list is spelled in the profile's style, and an allow-list starts from with_tools" {
	local row
	fake_vendor lister
	for row in "joined:--use=read,sh,a,b" "separate:--use read,sh,a,b" \
		"repeated:--use read --use sh --use a --use b"; do
		profile lister <<-EOF
			extends: toy
			command: lister
			without: sandbox
			list_style: ${row%%:*}
			with_tools: {lists: {--use: read}}
			tools:
			  shell: {allow: {lists: {--use: sh}}, deny: {}}
			  edit: {allow: {lists: {--use: "a,b"}}, deny: {}}
			  web: {deny: {}}
		EOF
		run -0 launch --tools shell,edit -- lister
		[[ $output == *"ran: ${row#*:}" ]] || fail "$output"
	done
	run -0 launch --tools shell -- lister
	[[ $output == *"ran: --use read --use sh" ]]
	run -0 launch -- lister
	[[ $output != *--use* ]]
}

@test "an agent whose default is a bypass runs under \`never\` only with the flag that ends it" {
	fake_vendor cline
	refused bypass-refused launch --bypass never -- cline work
	[[ $output == *'unless it is given `--auto-approve false`'* ]]
	refused bypass-refused launch --confinement none -- cline work
	refused bypass-refused launch --bypass never -- cline --auto-approve false --auto-approve true work
	refused bypass-refused launch --bypass never -- cline -- --auto-approve false
	refused bypass-refused launch --bypass never -- cline --auto-approve false --yolo work
	run -0 launch --bypass never -- cline --auto-approve false work
	run -0 launch --bypass never -- cline --auto-approve=false work
	run -0 launch --bypass never -- cline auth
	run -0 launch -- cline work
	last_run
	[[ $output == *"no --auto-approve false"* ]]

	profile cline <<<'{command: cline, wire: chat, turn: {}}'
	refused bypass-refused launch --bypass never -- cline work
}

# ask RESULTS TOOLS: the names of the tools that the model calls after that many results.
ask() {
	jq -n --argjson results "$1" --argjson tools "$2" '{tools: [$tools[] | {function: {name: .}}],
		messages: [{role: "user"}, (range($results) | {role: "tool", content: "result \(.)"})]}' |
		curl -sf --data-binary @- "$URL/v1/chat/completions" |
		jq -c '[.choices[0].message.tool_calls[]?.function.name]'
}

@test "the scripted model calls a finishing tool once, last, and only if it is offered" {
	model --tool run --command x --finish stop --arguments '{}'
	[[ $(ask 0 '["run", "stop"]') == '["run"]' ]]
	[[ $(ask 1 '["run", "stop"]') == '["stop"]' ]]
	[[ $(ask 2 '["run", "stop"]') == '[]' ]]
	[[ $(ask 1 '["run"]') == '[]' ]]
	run -0 jq -s '.[2:]' "$MODEL_LOG"
	json_is 'all(.results == ["result 0"] and .repeat == false)'
}

@test "the scripted model lists the tools that each API offers, without their descriptions" {
	local row schema='{"properties": {"line": {"type": "string", "description": "PROSE"}}, "required": ["line"]}'
	local tool='"name": "run", "description": "PROSE"'
	model --list-tools
	for row in "v1/responses {$tool, \"parameters\": $schema}" \
		"v1/messages {$tool, \"input_schema\": $schema}" \
		"v1/chat/completions {\"function\": {$tool, \"parameters\": $schema}}" \
		"m:streamGenerateContent {\"functionDeclarations\": [{$tool, \"parametersJsonSchema\": $schema}]}"; do
		curl -sf -o /dev/null -d "{\"tools\": [${row#* }]}" "$URL/${row%% *}"
	done
	run -0 jq -s '.[1:]' "$MODEL_LOG"
	json_is 'length == 4 and all(.tools == [{name: "run", arguments: {line: "string"}, required: ["line"]}])'
}

@test "vendors gives each profile's origin and installation, and starts no agent" {
	fake_vendor codex "touch $T/started"
	profile codex <<<'extends: codex'
	run -0 cordon vendors
	[[ $output =~ codex\ +user\ +$T/bin/codex && $output =~ cline\ +built-in\ +no: ]]
	run -0 cordon vendors --format json
	json_is '[.vendors[] | select(.source == "built-in").name] | contains(["pi", "cn", "crush", "cline"])'
	json_is 'all(.vendors[]; .error == null)'
	json_is '.vendors[] | select(.name == "codex") | .installed and .source == "user" and
		.extends == .hides and (.extends[0] | endswith("share/cordon/vendors/codex.yaml"))'
	[[ ! -e $T/started ]]
	run -0 cordon vendors claude --format json
	json_is '[.vendors[].name] == ["claude-code"]'
	run -2 cordon vendors codx
	[[ $output == *"did you mean codex"* ]]
}

@test "vendors reports every broken profile as plain text, and still lists the others" {
	profile syntax <<<$'command: [\e[2J'
	profile host <<<'{extends: toy, command: host, hosts: "not a host"}'
	profile codex <<<'{extends: codex, command: mine}'
	run -1 cordon vendors
	[[ $output != *$'\e'* ]]
	run -1 cordon vendors --format json
	json_is '[.vendors[] | select(.error).name] == ["codex", "host", "syntax"]'
	json_is '[.vendors[].error | values] | (.[0] | contains("command: codex")) and
		(.[1] | contains("not a host")) and (.[2] | contains("syntax.yaml:"))'
	run -0 cordon vendors toy
}
