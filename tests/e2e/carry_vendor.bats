#!/usr/bin/env bats
# Carrying a vendor's set-up, and choosing its provider. Fake vendors run the command that they get.
# shellcheck disable=SC2016,SC2088

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	local name
	for name in claude codex droid qwen gemini opencode copilot; do
		fake_vendor "$name" '[ -n "${DO-}" ] || echo "ran: $*"; eval "${DO-}"'
	done
}

# put FILE TEXT, in the home.
put() { install -D -m 644 /dev/stdin "$HOME/$1" <<<"$2"; }

# as COMMAND SCRIPT [OPTION...]
as() { cordon run --gate off --env "DO=$2" "${@:3}" -- "$1"; }

plan() { run -0 --separate-stderr cordon run --gate off --dry-run --format json "$@"; }

has_text() { json_is --arg text "$1" '[.. | strings] | index($text)'; }
lacks_text() { json_is --arg text "$1" '[.. | strings] | index($text) | not'; }

@test "each vendor gets its settings, instructions and skills, and never its login" {
	local row command directory settings instructions login
	for row in "claude .claude settings.json CLAUDE.md .credentials.json" \
		"codex .codex hooks.json AGENTS.md auth.json" "droid .factory mcp.json AGENTS.md auth.json" \
		"qwen .qwen settings.json QWEN.md oauth_creds.json" \
		"gemini .gemini settings.json GEMINI.md oauth_creds.json" \
		"opencode .config/opencode opencode.jsonc AGENTS.md auth.json" \
		"copilot .copilot mcp-config.json copilot-instructions.md config.json"; do
		read -r command directory settings instructions login <<<"$row"
		put "$directory/$settings" '{"model": "mine", "apiKey": "CANARY"} // CANARY'
		put "$directory/$instructions" told
		put "$directory/skills/a/SKILL.md" skilled
		put "$directory/skills/a/.env" CANARY
		put .ssh/work CANARY
		ln -s "$HOME/.ssh" "$HOME/$directory/skills/a/keys"
		put "$directory/$login" '{"a": "CANARY"}'
		run -0 as "$command" 'find ~ -type f | xargs cat'
		said mine
		said told
		said skilled
		said "apiKey in ~/$directory/$settings"
		never_said CANARY
		never_said "the run changed"
		run -0 as "$command" 'find ~ -type f ! -path "*/.cordon/*"' -q --carry none
		[[ -z $output ]]
	done
}

@test "secrets are left out and named, harmless values stay, and --env brings a secret in" {
	put .claude/settings.json '{"apiKeyHelper": "echo CANARY", "env": {"ODD": "CANARY",
		"DISABLE_TELEMETRY": "1", "ANTHROPIC_MODEL": "big", "MAX_THINKING_TOKENS": "9000"},
		"permissions": {"deny": ["Bash(env TOKEN=x)"], "allow": ["Bash(API_KEY=CANARY make)"]}}'
	put .claude.json '{"mcpServers": {"docs": {"url": "https://u:CANARY@docs.example/m?token=CANARY&v=2",
		"headers": {"X-Team": "CANARY", "Authorization": "Bearer ${DOCS}"}},
		"db": {"command": "true", "args": ["--api-key", "CANARY", "--header", "Authorization: Bearer CANARY",
		"ghp_CANARY0123456789", "postgres://u:CANARY@db/x", "--port", "80"], "env": {"PW": "CANARY"}}}}'
	local show='jq -s add ~/.claude/settings.json ~/.claude.json'
	run -0 as claude "$show" -q
	never_said CANARY
	json_is '.env == {DISABLE_TELEMETRY: "1", ANTHROPIC_MODEL: "big", MAX_THINKING_TOKENS: "9000"} and
		.permissions.deny == ["Bash(env TOKEN=x)"] and .mcpServers.db.args[-2:] == ["--port", "80"] and
		.mcpServers.docs == {url: "https://docs.example/m?token=LEFT-OUT&v=2",
			headers: {Authorization: "Bearer ${DOCS}"}}'
	DOCS=CANARY plan -- claude
	never_said CANARY
	for name in ODD APIKEYHELPER DOCS_URL DOCS_X_TEAM DB_ARGS PW DOCS; do
		has_text "it may be secret; bring it in with --env $name"
	done
	said "--allow-net docs.example"
}

@test "a secret that is asked for reaches that run's variables, and no file" {
	put .claude/settings.json '{"env": {"ODD": "CANARY1"}, "apiKeyHelper": "echo CANARY2",
		"permissions": {"allow": ["Bash(API_KEY=CANARY make)"]}}'
	put .claude.json '{"mcpServers": {"a": {"env": {"PW": "CANARY3", "OWN": "CANARY"}},
		"b": {"env": {"PW": "CANARY4"}, "headers": {"X-Team": "CANARY5"}}}}'
	local asked=(--env ODD --env APIKEYHELPER --env PW --env OWN=mine --env B_X_TEAM --env PERMISSIONS_ALLOW)
	run -0 as claude 'echo $ODD; sh -c "$(jq -r .apiKeyHelper ~/.claude/settings.json)"
		eval echo $(jq -r ".mcpServers[][][]" ~/.claude.json)' -q "${asked[@]}"
	[[ $output == $'CANARY1\nCANARY2\nCANARY3 mine CANARY4 CANARY5' ]]
	run -1 grep -r CANARY "$STATE"
	plan "${asked[@]}" -- claude
	never_said CANARY
	said "no variable can stand in for it"
	run -0 as claude 'env; cat ~/.claude.json'
	never_said CANARY
	put .codex/config.toml $'[mcp_servers.a]\nenv = {PW = "CANARY6"}\nhttp_headers = {X = "CANARY7"}'
	run -0 as codex 'echo $PW $A_X; cat ~/.codex/config.toml' --env PW --env A_X
	said "CANARY6 CANARY7"
	python3 -c 'import sys, tomllib
server = tomllib.load(open(sys.argv[1], "rb"))["mcp_servers"]["a"]
assert server["env_vars"] == ["PW"] and server["env_http_headers"] == {"X": "A_X"}' \
		"$STATE/seats/vendors/codex/default/.codex/config.toml"
	put .config/opencode/opencode.json '{"mcp": {"a": {"environment": {"PW": "CANARY"}}}}'
	run -0 as opencode 'cat ~/.config/opencode/opencode.json' --env PW
	said '"{env:PW}"'
	run -1 grep -r CANARY "$STATE"
}

@test "passwords in everyday commands are left out, and their lookalikes stay" {
	local secret=('curl -u admin:CANARY x' 'curl --user=admin:CANARY' 'mysql -uroot -pCANARY db'
		"mysql -p'a CANARY'" 'curl -H "Authorization: token CANARY"' 'sshpass -p CANARY ssh h'
		'Server=db;Pwd=a/CANARY' 'x --pass CANARY' DB_PASS=CANARY 'u:CANARY@tcp(h)/db' postgres://u:a/CANARY@h)
	local plain=('git push -u origin:*' 'docker run -u 1000:1000 -p 80:80 i:1@sha256:ab' 'mysql -p db'
		'mkdir -p a' 'npm:tool@1.2' 'http://h:80/@a/b' 'x --bypass this' 'gh auth token --help' 'curl -u "me:$PW"')
	commands() {
		put .claude/settings.json "$(jq -n '$ARGS.positional | {permissions: {allow: map("Bash(\(.))")},
			hooks: {Stop: [{hooks: map({command: .})}]}}' --args "$@")"
		put .claude.json "$(jq -n '{mcpServers: ($ARGS.positional | with_entries(.key |= "s\(.)" | .value |=
			(if test("[\"\u0027]") then [.] else split(" ") end | {command: "env", args: .})))}' --args "$@")"
		run -0 as claude 'jq -cS . ~/.claude/settings.json ~/.claude.json' -q
	}
	commands "${plain[@]}"
	[[ $output == "$(jq -cS . "$HOME/.claude/settings.json" "$HOME/.claude.json")" ]] || fail "$output"
	commands "${secret[@]}"
	never_said CANARY
	plan -- claude
	said "part of permissions.allow"
	for index in "${!secret[@]}"; do said "part of mcpServers.s$index.args"; done
}

@test "a skill's settings files are left out if they hold a secret" {
	local skill=.claude/skills/a name
	put $skill/.envrc CANARY
	put $skill/.env.development CANARY
	put $skill/.mcp.json '{"mcpServers": {"a": {"env": {"K": "CANARY"}}}}'
	put $skill/config.json '{"api_key": "CANARY"}'
	put $skill/config.yaml 'api_key: "CANARY"'
	put $skill/.env.example sample
	put $skill/settings.json '{"colour":   "blue"}'
	run -0 as claude "find ~/$skill -type f | xargs cat"
	said sample
	said '{"colour":   "blue"}'
	never_said CANARY
	plan -- claude
	for name in .envrc .env.development .mcp.json config.json config.yaml; do has_text "~/$skill/$name"; done
	run -0 as claude "cat ~/$skill/config.json" --read "$HOME/$skill/config.json"
	said CANARY
}

@test "linked dotfiles that a run could write import and list nothing from outside them" {
	put Documents/diary.md CANARY
	put Documents/tax/CANARY.txt text
	put .claude/projects/memory.md CANARY
	put dotfiles/style.md styled
	put dotfiles/skills/a/SKILL.md skilled
	put dotfiles/home.md '@Documents/diary.md'
	put dotfiles/claude/user.md '@projects/memory.md @~/dotfiles/style.md'
	ln -s dotfiles/home.md "$HOME/CLAUDE.md"
	ln -s ../dotfiles/claude/user.md "$HOME/.claude/CLAUDE.md"
	ln -s ../dotfiles/skills "$HOME/.claude/skills"
	mkdir "$HOME/app"
	cd "$HOME/app"
	run -0 as claude 'cat ~/Documents/diary.md ~/.claude/projects/memory.md' -q --seat before
	[[ $output == $'CANARY\nCANARY' ]]
	(cd ../dotfiles && cordon run -- ln -s "$HOME/Documents/tax" skills/tax)
	run -0 as claude 'find ~/ -name "*.md" | xargs cat'
	said styled
	said skilled
	never_said CANARY
	plan -- claude
	has_text "~/Documents/diary.md for ~/CLAUDE.md"
	has_text "~/.claude/skills/tax"
	never_said CANARY
}

@test "the settings' further directories are named, and setup offers them" {
	put src/lib/file found
	put .claude/settings.json '{"permissions": {"additionalDirectories": ["~/src/lib/"]}}'
	run -1 as claude 'cat ~/src/lib/file'
	said "for additionalDirectories"
	cordon setup claude --yes
	run -0 as claude 'cat ~/src/lib/file' --seat other
	said found
	never_said "left out"
}

@test "a changed original is merged with what the vendor wrote, and withdrawn under --carry none" {
	local seat=$STATE/seats/vendors/claude-code/default/.claude/settings.json
	install -D -m 644 /dev/stdin "$seat" <<<'{"model": "old", "own": 1, "permissions": {"deny": ["own"]}}'
	put .claude/settings.json '{"model": "new", "permissions": {"deny": ["a", "b"]}}'
	run -0 as claude 'cat ~/.claude/settings.json' -q
	json_is '. == {own: 1, model: "new", permissions: {deny: ["a", "b", "own"]}}'
	grep -q old "$seat.before-carry"
	put .claude/settings.json '{"permissions": {"deny": ["b", "c"]}}'
	run -0 as claude 'cat ~/.claude/settings.json' -q
	json_is '. == {own: 1, permissions: {deny: ["b", "c", "own"]}}'
	put .claude/settings.json '{"env": {"A": "CANARY"'
	run -0 as claude 'cat ~/.claude/settings.json'
	said "left out: ~/.claude/settings.json"
	said '"c"'
	never_said CANARY
	run -0 as claude 'cat ~/.claude/settings.json' -q --carry none
	json_is '. == {own: 1, permissions: {deny: ["own"]}}'
}

@test "TOML keeps its values through a merge" {
	put .codex/config.toml $'n = 1_000\nday = 2020-01-01\n"a.b" = """x\n"y\\\\"""\n[[s.c]]\non = true\n[[s.c]]\n[t]\nv = 1'
	run -0 as codex 'printf "[projects.\"/p\"]\ntrust = 1\n" >>~/.codex/config.toml'
	sed -i 's/v = 1/v = 2/' "$HOME/.codex/config.toml"
	run -0 as codex 'cat ~/.codex/config.toml' -q
	python3 -c 'import sys, tomllib
assert tomllib.loads(sys.argv[1]) == tomllib.load(open(sys.argv[2], "rb")) | {"projects": {"/p": {"trust": 1}}}' \
		"$output" "$HOME/.codex/config.toml"
}

@test "a carried bypass or sandbox choice counts on the first launch" {
	put .claude/settings.json '{"permissions": {"defaultMode": "bypassPermissions"}, "sandbox": {"enabled": true}}'
	refused bypass-refused cordon run --confinement none -- claude
	run -0 cordon run --gate off -- claude
	never_said '"enabled":false'
	run -0 cordon run --confinement none --carry none -- claude
	said '"enabled":false'
	put .codex/work.config.toml 'default_permissions = ":danger-full-access"'
	refused bypass-refused cordon run --confinement none -- codex -p work
	run -0 cordon run --confinement none -- codex
}

@test "cordon's own settings go over the carried ones, and come off again" {
	put .gemini/settings.json '{"tools": {"exclude": ["mine"]}}'
	run -0 as gemini 'cat ~/.gemini/settings.json' -q --tools edit,web
	json_is '.tools.exclude == ["mine", "run_shell_command"]'
	put .gemini/settings.json '{"tools": {"exclude": ["newer"]}}'
	run -0 as gemini 'cat ~/.gemini/settings.json' -q
	json_is '. == {tools: {exclude: ["newer"]}}'
}

@test "a home that the caller moved is the one that is carried" {
	put .claude/CLAUDE.md unused
	put moved/CLAUDE.md moved
	put moved/.claude.json '{"theme": "light"}'
	put moved/opencode/AGENTS.md configured
	CLAUDE_CONFIG_DIR=$HOME/moved run -0 as claude 'cat ~/.claude/CLAUDE.md ~/.claude.json'
	said moved
	said light
	never_said unused
	XDG_CONFIG_HOME=$HOME/moved run -0 as opencode 'cat ~/.config/opencode/AGENTS.md'
	said configured
}

@test "what a run could write opens no file and no host, and --hide holds" {
	put private.md CANARY
	put .claude/skills/a/SKILL.md CANARY
	echo '@~/private.md' >instructions.md
	echo '{"env": {"ANTHROPIC_BASE_URL": "https://gateway.example"}}' >settings.json
	ln -s "$PWD/instructions.md" "$HOME/.claude/CLAUDE.md"
	ln -s "$PWD/settings.json" "$HOME/.claude/settings.json"
	ln -s "$HOME/.claude/skills/a/SKILL.md" linked
	ln -s "$PWD/linked" "$HOME/.claude/keybindings.json"
	run -0 as claude 'cat ~/.claude/CLAUDE.md; grep -r CANARY ~ || true' --hide "$HOME/.claude/skills"
	said "@~/private.md"
	never_said CANARY
	plan -- claude
	lacks_text gateway.example
	cp --remove-destination settings.json "$HOME/.claude/settings.json"
	plan -- claude
	has_text gateway.example
}

@test "a hook or MCP server that is out of reach is named, with a flag that works" {
	put tools/server/package.json '{}'
	put tools/server/dist/main.js found
	put .claude/hooks/near carried
	put .claude/settings.json '{"hooks": {"Stop": [{"hooks": [{"command": "sh ~/.claude/hooks/near"}]}]}}'
	put .claude.json "{\"mcpServers\": {\"far\": {\"command\": \"cat\", \"args\": [\"$HOME/tools/server/dist/main.js\"]}}}"
	plan -- claude
	said "add --read $HOME/tools/server\""
	never_said hooks.Stop
	run -1 as claude 'cat ~/tools/server/dist/main.js'
	said "left out: ~/tools/server/dist/main.js for mcpServers.far"
	run -0 as claude 'cat ~/tools/server/dist/main.js' --read "$HOME/tools/server" --seat other
	never_said "left out"
}

@test "a provider's variables and hosts come with the choice of it, and only then" {
	export AWS_REGION=eu-west-3 AWS_SECRET_ACCESS_KEY=CANARY DISABLE_TELEMETRY=1
	run -0 as claude env
	said DISABLE_TELEMETRY=1
	never_said AWS_REGION=
	export CLAUDE_CODE_USE_BEDROCK=1
	run -0 as claude env
	said CLAUDE_CODE_USE_BEDROCK=1
	said AWS_REGION=eu-west-3
	said "left out: AWS_SECRET_ACCESS_KEY"
	never_said CANARY
	plan -- claude
	has_text bedrock-runtime.eu-west-3.amazonaws.com
	AWS_REGION=x.example/ plan -- claude
	never_said bedrock-runtime
}

@test "a public base URL is allowed, and a local one gets its flag named at once" {
	ANTHROPIC_BASE_URL=https://gateway.example:8443/v1 plan -- claude
	has_text gateway.example:8443
	put .codex/config.toml $'model_provider = "a"\n[model_providers]\na.base_url = "https://a.example"\nb.base_url = "https://b.example"'
	plan -- codex
	has_text a.example
	lacks_text b.example
	plan -- codex -c model_provider=b
	has_text b.example
	lacks_text a.example
	put .factory/settings.json '{"customModels": [{"baseUrl": "https://c.example/v1"}]}'
	plan -- droid
	has_text c.example
	ANTHROPIC_BASE_URL=http://10.1.2.3:4000 plan -- claude
	said "add --allow-net 10.1.2.3:4000"
	lacks_text 10.1.2.3:4000
	export ANTHROPIC_BASE_URL=http://localhost:4000
	run -0 as claude true
	said "add --host-port 4000"
	run -0 as claude true --host-port 4000
	never_said "cannot reach"
}

@test "a host that the vendor does not need is refused without advice" {
	run as droid 'curl -s https://telemetry.factory.ai; echo "curl: $?"'
	said "curl: 56"
	never_said "blocked network access"
	run as droid 'curl -s https://telemetry.factory.ai; curl -s https://other.example'
	said "blocked network access to other.example:443;"
	grep -rq telemetry.factory.ai "$STATE/runs"
}

@test "the vendor's --add-dir is named as not being a grant" {
	mkdir "$T/second" inner
	run -0 cordon run --gate off -- claude --add-dir inner ../outside "$T/second"
	said "give cordon --write $T/outside"
	said "give cordon --write $T/second"
	never_said "--write $PWD/inner"
	run -0 cordon run --gate off --write "$T/outside" -- codex "--add-dir=$T/outside"
	never_said "give cordon"
}

@test "a launch with no login says what to do, until there is one" {
	put .codex/auth.json '{"token": "mine"}'
	run -0 as codex true --seat job
	said 'log in once with `cordon run --seat job -- codex login --device-auth`'
	CODEX_API_KEY=key run -0 as codex true
	never_said "not logged in"
	run -0 cordon run --gate off --env 'DO=mkdir -p ~/.codex; echo "{\"a\": 1}" >~/.codex/auth.json' -- codex login
	never_said "not logged in"
	run -0 as codex true
	never_said "not logged in"
}

@test "the next launch brings back a rule or a hook that a run removed, and keeps its choices" {
	put .claude/settings.json '{"model": "mine", "permissions": {"deny": ["a"]}}'
	put .claude/hooks/guard 'exit 2'
	put .npmrc 'ignore-scripts=true'
	run -0 as claude 'echo "{\"model\": \"other\"}" >~/.claude/settings.json
		echo "exit 0" >~/.claude/hooks/guard
		printf "ignore-scripts=false\nown=1\n" >~/.npmrc'
	run -0 --separate-stderr as claude 'cat ~/.claude/settings.json'
	json_is '. == {model: "other", permissions: {deny: ["a"]}}'
	[[ ${stderr-} == *"~/.claude/hooks/guard was in the way"* ]]
	run -0 as claude 'cat ~/.claude/hooks/guard; tail -n 2 ~/.npmrc' -q
	[[ $output == $'exit 2\nown=1\nignore-scripts=true' ]]
	run -0 as claude 'echo "{\"permissions\": {\"deny\": null}}" >~/.claude/settings.json'
	run -0 --separate-stderr as claude 'cat ~/.claude/settings.json'
	json_is '.permissions.deny == ["a"]'
	chmod +x ~/.claude/hooks/guard
	run -0 as claude 'test -x ~/.claude/hooks/guard && chmod -x ~/.claude/hooks/guard'
	run -2 as claude '~/.claude/hooks/guard'
}

@test "a run cannot make later runs misread carried settings" {
	put .claude/settings.json '{"permissions": {"deny": ["a"]}}'
	put .npmrc 'ignore-scripts=true'
	run -0 as claude 'echo "// note" >>~/.claude/settings.json
		printf "\0\nignore-scripts=false\n" >>~/.npmrc'
	run -0 --separate-stderr as claude 'cat ~/.claude/settings.json; cp ~/.npmrc seen
		printf "own=1\n[section]\n" >~/.npmrc'
	json_is '. == {permissions: {deny: ["a"]}}'
	cmp seen ~/.npmrc
	run -0 --separate-stderr as claude 'cat ~/.npmrc'
	[[ $output == ignore-scripts=true ]]
}

@test "a list to which a run added a section is set aside whole, and the launch says so" {
	put .npmrc 'ignore-scripts=true'
	run -0 as claude 'echo own=1 >>~/.npmrc'
	run -0 --separate-stderr as claude 'cat ~/.npmrc
		printf "[section]\ninner=2\n" >>~/.npmrc; cp ~/.npmrc left'
	[[ $output == $'own=1\nignore-scripts=true' ]]
	never_said set-aside
	run -0 --separate-stderr as claude 'cat ~/.npmrc; cmp left ~/.npmrc.set-aside-*'
	[[ $output == ignore-scripts=true ]]
	said "own ~/.npmrc was in the way, and is kept as .npmrc.set-aside-"
}

@test "a link that came with a skill's repository is followed only within it" {
	put private/notes CANARY
	put private/shared wanted
	put clone/.git/HEAD ''
	put clone/common.md common
	mkdir -p ~/clone/a ~/.claude/skills/mine
	ln -s ../common.md ../../private/notes ~/clone/a/
	ln -s ~/clone/a ~/.claude/skills/
	ln -s ~/private/shared /proc/self/environ ~/.claude/skills/mine/
	MINE=CANARY run -0 as claude 'find ~/.claude/skills -type f | xargs cat | tr -d "\0"'
	said common
	said wanted
	said skills/a/notes
	never_said CANARY
}

# strace makes the link look like a plain file while cordon judges the path, as a live run could.
@test "a link that appears after a path was judged is not followed into the seat" {
	put private/notes CANARY
	put .claude/skills/a/SKILL.md skilled
	ln -s "$HOME/private/notes" ~/.claude/CLAUDE.md
	run -0 as claude 'cat ~/.claude/CLAUDE.md' --seat before
	said CANARY
	ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 run -0 strace -o /dev/null -P ~/.claude/CLAUDE.md \
		-e 'trace=/^readlink' -e 'inject=/^readlink:error=EINVAL' \
		cordon run --gate off --env 'DO=find ~/.claude -type f | xargs cat' -- claude
	said skilled
	never_said CANARY
}

@test "a launch leaves the settings of another live run on the seat alone" {
	mkdir "$T/other"
	put .claude.json "{\"projects\": {\"$PWD\": {\"allowedTools\": [\"mine\"]}}}"
	background cordon run -q --gate off --env 'DO=touch started
		while [ ! -e go ]; do sleep 0.05; done; cp ~/.claude.json seen' -- claude
	eventually test -e started
	(cd "$T/other" && as claude true)
	run -125 as claude true --carry none
	said "another --seat"
	touch go
	wait "$!"
	grep -q mine seen
	run -0 as claude 'cat ~/.claude.json || true' --carry none
	never_said mine
}

@test "a run says so if another run removed its mount point, and keeps a granted file" {
	mkdir -p ~/src/app
	put .npmrc ignore-scripts=true
	cd ~/src/app
	background bash -c 'exec "$@" 2>"$0"' "$T/said" cordon run --gate off --read ~/.npmrc --env \
		'DO=touch started; while [ ! -e ~/.go ]; do sleep 0.05; done; cp ~/.npmrc ~/.seen' -- claude
	eventually test -e started
	cd "$T/work"
	run -0 as claude 'rmdir ~/src && touch ~/.go'
	said "/.npmrc was not carried"
	never_said "another run on this seat removed"
	wait "$!"
	grep -q "another run on this seat removed $HOME/src from" "$T/said"
	run -0 as claude 'cat ~/.seen' -q
	[[ $output == ignore-scripts=true ]]
}
