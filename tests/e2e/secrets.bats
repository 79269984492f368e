#!/usr/bin/env bats
# --secret and --secrets: what a run holds, what reaches a server, and what `cordon setup` offers.
# Needs: gh node
# shellcheck disable=SC2016,SC2030,SC2031,SC2088

load ../lib/common
load ../lib/secrets
load ../lib/vendors

KEY=sk-ant-api03-CANARY0123456789abcdefghijklmnopqrstuvwxyz0123456789

# With this script a run presents the variable $1 to the host $2, and prints the status.
PRESENT='curl -so /dev/null -w "%{http_code}\n" -H "${3:-Authorization: Bearer} $(printenv "$1")" "https://$2/"'
present() { cordon run -q "${@:3}" -- sh -c "$PRESENT" - "$1" "$2"; }

with_fake_claude() {
	configure 'run: {gate: off, checkpoint: off}'
	fake_vendor claude 'echo "key: $ANTHROPIC_API_KEY"; echo "arguments: $*"'
}

with_repository() {
	git init -q --bare "$S/app.git"
	git init -q -b main
	git -c user.name=me -c user.email=me@corp.test commit -q --allow-empty -m first
	git remote add origin "https://${1-}git.corp.test/app.git"
}

@test "an agent gets a placeholder of its key's shape, and the real key only with pass or --env" {
	with_fake_claude
	export ANTHROPIC_API_KEY=$KEY
	run -0 cordon run -- claude -p "use $KEY"
	never_said CANARY
	said 'kept outside the run: ANTHROPIC_API_KEY'
	local first
	first=$(sed -n 's/^key: //p' <<<"$output")
	[[ $first == sk-ant-api03-*CordonPlaceholder000 && ${#first} == "${#KEY}" ]]
	run -0 cordon run --secrets withhold -- claude
	never_said "$first"
	run -0 cordon run --dry-run -- claude
	[[ $output =~ withheld\ +ANTHROPIC_API_KEY\ +\(sent\ only\ to\ api.anthropic.com\) ]]
	no_canary_is_stored
	for way in --secrets=pass --env=ANTHROPIC_API_KEY '--env=ANTHROPIC_*'; do
		run -0 cordon run "$way" -- claude
		said "key: $KEY"
		said 'the agent holds the key ANTHROPIC_API_KEY'
	done
	unset ANTHROPIC_API_KEY
	run -0 cordon run --secrets withhold -- claude
	[[ $output == *$'key: \n'* ]]
}

@test "a key that was typed in the command is gone from the arguments of cordon's processes" {
	configure 'run: {gate: off, checkpoint: off}'
	fake_vendor claude 'tr "\0" " " </proc/1/cmdline; echo "other: $OTHER"'
	export ANTHROPIC_API_KEY=$KEY
	run -0 cordon run --confinement namespaces -- claude -p "use $KEY"
	said 'use *****'
	never_said CANARY
	run -0 cordon run --confinement namespaces --env "OTHER=$KEY" -- claude
	said "other: $KEY"
	run -0 cordon run --confinement namespaces --secrets pass -- claude -p "use $KEY"
	said "use $KEY"
}

@test "the restart command of cordon allow names a typed secret, and does not show it" {
	export ANTHROPIC_API_KEY=$KEY
	background cordon run -q --secret ANTHROPIC_API_KEY@api.corp.test -- sh -c 'touch up; sleep 60' "use $KEY"
	eventually test -e up
	run -125 cordon allow last "$T/outside" </dev/null
	said 'use ${ANTHROPIC_API_KEY}'
	never_said CANARY
	cordon stop last
}

@test "a prompt that looks like a setting does not bring the real key in" {
	with_fake_claude
	fake_vendor codex
	export ANTHROPIC_API_KEY=$KEY OPENAI_API_KEY=$KEY
	run -0 cordon run -- claude -p 'ANTHROPIC_API_KEY=x is rejected'
	said CordonPlaceholder000
	never_said CANARY
	CODEX_ACCESS_TOKEN=$TOKEN refused secret-unprotected cordon run --secrets withhold -- codex CODEX_ACCESS_TOKEN=x
	run -0 cordon run --dry-run --format json -- agent-loop -- --url=http://model.test
	json_is '.plan.held_keys == []'
	run -0 cordon run --dry-run --format json -- agent-loop --url=http://model.test go
	json_is '.plan.held_keys[0].name == "OPENAI_API_KEY"'
}

@test "a key that env sets is withheld if it is the caller's, and is never journalled" {
	with_fake_claude
	ANTHROPIC_API_KEY=$KEY run -0 cordon run -- env "ANTHROPIC_API_KEY=$KEY" claude
	said CordonPlaceholder000
	never_said CANARY
	never_said 'holds the key'
	run -0 cordon run -- env "ANTHROPIC_API_KEY=$KEY" claude
	said "key: $KEY"
	said 'the agent holds the key ANTHROPIC_API_KEY (the command line sets it)'
	no_canary_is_stored
}

@test "a withheld value that comes in under another name is announced, or refused" {
	with_fake_claude
	export ANTHROPIC_API_KEY=$KEY
	ANTHROPIC_CUSTOM_HEADERS='x-team: a' run -0 cordon run --secrets withhold -- claude
	never_said 'holds the key'
	export ANTHROPIC_CUSTOM_HEADERS="x-key: $KEY"
	run -0 cordon run -- claude
	said 'holds the key ANTHROPIC_CUSTOM_HEADERS (it contains the real value of ANTHROPIC_API_KEY)'
	refused secret-unprotected cordon run --secrets withhold -- claude
	never_said CANARY
	run -0 cordon run --secrets withhold --env ANTHROPIC_CUSTOM_HEADERS --dry-run --format json -- claude
	json_is '.plan.held_keys[0].name == "ANTHROPIC_CUSTOM_HEADERS"'
}

@test "--secret keeps the prefix that the agent checks" {
	configure 'run: {gate: off, checkpoint: off}'
	fake_vendor droid 'echo "key: $FACTORY_API_KEY"'
	FACTORY_API_KEY=fk-$TOKEN run -0 cordon run --secret FACTORY_API_KEY@gateway.corp.test -- droid
	said 'key: fk-'
	never_said CANARY
}

@test "a plain command's plan has no wrapper" {
	run -0 cordon run --dry-run --format json -- true
	json_is '.plan | .command == ["true"] and .wrapper == []'
}

@test "an agent that fails at a server which is not its key's is told how to send the key there" {
	start_service
	configure 'run: {gate: off, checkpoint: off}'
	fake_vendor claude 'curl -fso /dev/null -H "Authorization: Bearer $ANTHROPIC_API_KEY" https://gateway.corp.test/; exit ${STATUS-$?}'
	export ANTHROPIC_API_KEY=$TOKEN
	run -22 cordon run --allow-net gateway.corp.test -- claude
	said 'add --secret ANTHROPIC_API_KEY@HOST'
	run -0 cordon run --allow-net gateway.corp.test --env STATUS=0 -- claude
	never_said 'no request got'
	ANTHROPIC_BASE_URL=https://gateway.corp.test run -1 cordon run --env STATUS=1 -- claude
	never_said 'no request got'
	cordon run --secret ANTHROPIC_API_KEY@gateway.corp.test -- claude
}

@test "where a key cannot be withheld, auto says that the agent holds it and withhold refuses" {
	with_fake_claude
	export ANTHROPIC_API_KEY=$KEY
	for way in --egress=open --confinement=none --env=ANTHROPIC_BASE_URL=http://gateway.corp.test; do
		run -0 cordon run "$way" -- claude
		said "key: $KEY"
		said 'the agent holds the key ANTHROPIC_API_KEY'
		run -0 cordon run "$way" --dry-run --format json -- claude
		json_is '.plan | .credentials == [] and .held_keys[0].name == "ANTHROPIC_API_KEY"'
		refused secret-unprotected cordon run "$way" --secrets withhold -- claude
		never_said CANARY
	done
	ANTHROPIC_BASE_URL=https://gateway.corp.test:8443/v1 run -0 cordon run --secrets withhold --dry-run --format json -- claude
	json_is '.plan.credentials[0].hosts == ["api.anthropic.com", "gateway.corp.test:8443"]'
}

@test "signed requests leave the key with the agent, and a provider's bearer token does not" {
	with_fake_claude
	export CLAUDE_CODE_USE_BEDROCK=1 AWS_REGION=eu-west-1 AWS_SECRET_ACCESS_KEY=$KEY
	run -0 cordon run --env AWS_SECRET_ACCESS_KEY -- claude
	said 'the agent holds the key AWS_SECRET_ACCESS_KEY'
	refused secret-unprotected cordon run --secrets withhold --env AWS_SECRET_ACCESS_KEY -- claude
	AWS_BEARER_TOKEN_BEDROCK=$KEY run -0 cordon run --secrets withhold --dry-run --format json -- claude
	json_is '.plan.credentials[0].hosts | index("bedrock-runtime.eu-west-1.amazonaws.com")'
}

@test "a key for which the profile names no host is not passed silently" {
	with_fake_claude
	fake_vendor codex 'echo "key: $CODEX_ACCESS_TOKEN"'
	export CODEX_ACCESS_TOKEN=$KEY
	run -0 cordon run -- codex
	said 'the agent holds the key CODEX_ACCESS_TOKEN'
	refused secret-unprotected cordon run --secrets withhold -- codex
	run -0 cordon run --secrets withhold --secret CODEX_ACCESS_TOKEN@chatgpt.com -- codex
	never_said CANARY
}

@test "--secret allows its hosts, and only they get the value" {
	start_service
	export MY_TOKEN=$TOKEN
	[[ $(present MY_TOKEN a.corp.test --secret MY_TOKEN@a.corp.test) == 200 ]]
	[[ $(present MY_TOKEN b.corp.test:8443 --secret ' MY_TOKEN @ https://A.corp.test/ , b.corp.test:8443') == 200 ]]
	[[ $(present MY_TOKEN c.corp.test --secret MY_TOKEN@a.corp.test --allow-net c.corp.test) == 401 ]]
	service_saw '.[-1].token | test("^ghp_.*CordonPlaceholder000$")'
	run -0 cordon run --secret MY_TOKEN@a.corp.test --env 'MY_*' -- sh -c 'cat /proc/*/environ /proc/*/cmdline; env'
	never_said CANARY
	no_canary_is_stored
	for way in --secrets=pass --env=MY_TOKEN; do
		run -0 cordon run --secret MY_TOKEN@a.corp.test "$way" -- printenv MY_TOKEN
		said "$TOKEN"
		said 'the run holds the key MY_TOKEN'
	done
	refused secret-unprotected cordon run --secret MY_TOKEN@a.corp.test --egress open -- true
}

@test "a bad --secret is explained, and what may be a value is not repeated" {
	export MY_TOKEN=$TOKEN
	for bad in MY_TOKEN MY_TOKEN@ @a.test "MY_TOKEN=$TOKEN@a.test" "MY_TOKEN@me:$TOKEN@a.test" \
		'MY_TOKEN@*.a.test' MY_TOKEN@http://a.test MY_TOKEN@a.test:0 UNSET@a.test \
		MY_TOKEN@10.0.0.0/8 "$TOKEN@a.test" "$TOKEN@*.a.test" "${TOKEN}2@a.test"; do
		run -125 cordon run --secret "$bad" -- touch ran
		said --secret
		never_said CANARY
	done
	MY_TOKEN=$TOKEN$'\nHost: b.test' refused secret-unprotected cordon run --secret MY_TOKEN@a.test -- touch ran
	[[ ! -e ran ]]
	configure 'run: {secret: [UNSET@a.test]}'
	run -0 cordon run -- sh -c 'test -z "${UNSET+set}"'
	said 'left out: UNSET'
}

@test "git pushes over HTTPS with no token inside" {
	start_service
	with_repository me@
	export GIT_TOKEN=$TOKEN
	run -128 cordon run --allow-net git.corp.test -- git push origin main </dev/null
	cordon run --secret GIT_TOKEN@git.corp.test -- git push origin main
	[[ $(git -C "$S/app.git" rev-parse main) == "$(git rev-parse main)" ]]
	service_saw --arg token "$TOKEN" '.[-1] | .user == "me" and .token == $token'
	cordon run --secret GIT_TOKEN@git.corp.test -- git clone -q https://git.corp.test/app.git copy
	no_canary_is_stored
}

@test "gh works with no token inside" {
	start_service
	export GH_TOKEN=$TOKEN
	run -0 cordon run -q --secret GH_TOKEN@github.com,api.github.com -- sh -c 'gh api user --jq .login; gh auth token'
	[[ ${lines[0]} == me && ${lines[1]} == ghp_*CordonPlaceholder000 ]]
	service_saw --arg token "$TOKEN" 'any(.host == "api.github.com" and .token == $token)'
}

@test "npm installs from a private registry with no token inside" {
	start_service
	printf '%s\n' registry=https://npm.corp.test/npm/ "//npm.corp.test/npm/:_authToken=$TOKEN" \
		"cafile=$S/ca.pem" audit=false update-notifier=false fetch-retries=0 >"$HOME/.npmrc"
	echo '{}' >package.json
	run -1 cordon run --allow-net npm.corp.test -- npm install @corp/private
	said E401
	configure 'run:' '  secret:' \
		'    - {name: NPM_TOKEN, hosts: npm.corp.test, file: ~/.npmrc, key: "//npm.corp.test/npm/:_authToken"}'
	run -0 cordon run -- npm install @corp/private
	[[ -e node_modules/@corp/private/package.json ]]
	no_canary_is_stored
}

@test "a secret comes from a file or a command, and a granted file is hidden" {
	start_service
	printf '\xef\xbb\xbf%s\r\n' "$TOKEN" >"$HOME/token"
	printf 'OTHER=1\r\nexport MINE="%s"\r\n' "$TOKEN" >.env
	printf '#!/bin/sh\npwd >>%s/asked; cat ~/token\n' "$T" >"$HOME/vault"
	chmod 755 "$HOME/vault"
	for source in 'file: ~/token' "file: $PWD/.env, key: MINE" 'command: [~/vault, get]' 'command: ~/vault | cat'; do
		configure "run: {secret: [{name: MINE, hosts: [a.corp.test], $source}]}"
		cordon run --dry-run -- true >/dev/null
		[[ $(present MINE a.corp.test) == 200 ]] || fail "$source"
	done
	[[ $(<"$T/asked") == $'/\n/' ]]
	cordon run -- grep -q CANARY .env
	configure "run: {secret: [{name: MINE, hosts: a.corp.test, headers: X-Custom, file: $PWD/.env, key: MINE}]}"
	run -0 cordon run -- sh -c "cat .env; $PRESENT" - MINE a.corp.test X-Custom:
	said 200
	never_said CANARY
	[[ $(present MINE a.corp.test) == 401 ]]
	configure 'run: {secret: [{name: MINE, hosts: a.corp.test, command: "cat ~/token; cat ~/token >&2; exit 3"}]}'
	run -125 cordon run -- true
	said 'config.yaml:1): its command exited with 3'
	never_said CANARY
}

@test "a command that a run could have written is not executed" {
	mkdir bin
	printf '#!/bin/sh\ntouch %s/executed; echo value\n' "$T" | tee bin/vault >"$HOME/vault"
	chmod 755 bin/vault "$HOME/vault"
	for command in "[$PWD/bin/vault]" "[sh, $PWD/bin/vault]" "sh $PWD/bin/vault" '[vault]' vault; do
		configure "run: {secret: [{name: MINE, hosts: a.test, command: $command}]}"
		PATH=$PWD/bin:$PATH refused custody-binary-unsafe cordon run -- true
	done
	configure 'run: {secret: [{name: MINE, hosts: a.test, command: [~/vault]}]}'
	cp "$HOME/.config/cordon/config.yaml" own.yaml
	refused custody-binary-unsafe cordon run --config own.yaml -- true
	[[ ! -e $T/executed ]]
	cordon run -- true
	[[ -e $T/executed ]]
}

@test "a workspace's file needs trust, names no source, and adds no host to a stored secret" {
	export MINE=$TOKEN
	echo 'run: {secret: [MINE@b.test]}' >.cordon.yaml
	refused policy-untrusted cordon run -- true
	run -0 cordon trust
	said '--secret MINE@b.test'
	cordon run -- printenv MINE
	echo "$TOKEN" >"$HOME/token"
	configure 'run: {secret: [{name: MINE, hosts: a.test, file: ~/token}]}'
	refused policy-untrusted cordon run -- true
	said 'would send MINE to b.test'
	for way in 'env: [MINE]' 'secrets: pass'; do
		echo "run: {$way}" >.cordon.yaml
		cordon trust
		refused policy-untrusted cordon run -- printenv MINE
	done
	for source in 'file: ~/token' "command: touch $T/executed"; do
		echo "run: {secret: [{name: OTHER, hosts: b.test, $source}]}" >.cordon.yaml
		refused policy-untrusted cordon trust
		refused policy-untrusted cordon run -- true
	done
	[[ ! -e $T/executed ]]
}

@test "setup offers each token that it left out, stores no value, and they then work" {
	start_service
	with_repository
	configure 'run: {gate: off, checkpoint: off}'
	fake_vendor claude 'eval "$1"'
	for manager in npm pnpm yarn pip3 cargo go gem; do fake_vendor "$manager" true; done
	mkdir "$HOME/.config/gh"
	printf 'github.com:\n  oauth_token: %s\n  user: me\n' "$TOKEN" >"$HOME/.config/gh/hosts.yml"
	echo "https://me%40corp.test:$TOKEN@git.corp.test" >"$HOME/.git-credentials"
	echo "//npm.corp.test/:_authToken=$TOKEN" >"$HOME/.npmrc"
	jq -n --arg value "Bearer $TOKEN" '{mcpServers: {docs: {type: "http", url: "https://mcp.corp.test/v1",
		headers: {Authorization: $value}}}}' >"$HOME/.claude.json"
	export GITLAB_TOKEN=$TOKEN GITLAB_HOST=lab.corp.test
	run -0 cordon setup claude </dev/null
	said '--secret GITLAB_TOKEN@lab.corp.test, from your variables'
	never_said CANARY
	never_said borrow
	run -0 cordon setup claude --yes --format json
	json_is '.agents[0].secrets | length == 5'
	run -1 grep CANARY "$HOME/.config/cordon/setup.yaml"
	run -0 cordon run -q -- claude 'git push -q origin main; gh api user --jq .login
		curl -fso /dev/null -H "Authorization: $DOCS_AUTHORIZATION" https://mcp.corp.test/; cat ~/.npmrc'
	said '//npm.corp.test/:_authToken=${NPM_TOKEN_NPM_CORP_TEST}'
	service_saw 'map(select(.status == 200).host) | unique == ["api.github.com", "git.corp.test", "mcp.corp.test"]'
	service_saw 'any(.user == "me@corp.test")'
	no_canary_is_stored
	run -0 cordon setup claude --yes --format json
	json_is '.agents[0].secrets == [] and (.changed | not)'
	cordon setup --remove --yes
	[[ ! -e $HOME/.config/cordon/setup.yaml ]]
}
