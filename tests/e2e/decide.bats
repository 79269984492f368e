#!/usr/bin/env bats
# `cordon decide` and the pages judge the configuration, and not only the measurements.
# shellcheck disable=SC2016,SC2088

load ../lib/common
load ../lib/measure
load ../lib/vendors

setup() {
	common_setup
	with_toy
}

# A launch measures the shape of the configuration in force.
launch() { run -0 cordon run -- toy; }

# claims_are HOST VENDOR EGRESS SECRETS: leaves the decision in $output.
claims_are() {
	run --separate-stderr cordon decide toy --format json
	json_is "[.claims | .host_can_jail, .vendor_jailed, .egress_cut, .secrets_hidden | .answer] |
		join(\" \") == \"$*\""
}

claim_is() {
	run --separate-stderr cordon decide toy --format json
	json_is ".claims.$1.answer == \"$2\"" || fail "with $(cat "$HOME/.config/cordon/config.yaml")"
}

@test "a writable home and a whole top-level domain undo three claims, and narrow grants none" {
	mkdir "$T/extra"
	configure "run: {write: $T/extra, allow_net: '*.example.com'}"
	launch
	claims_are yes yes yes yes
	json_is ".policy | (.writable | index(\"$T/extra\")) and (.hosts | index(\"*.example.com\"))"
	configure 'run:' '  write: ~/' '  allow_net: "*.com"'
	claims_are yes no no no
	json_is '.answer == "no" and .launch == null and (.claims | (.vendor_jailed.text |
		contains("config.yaml:2")) and (.egress_cut.text | contains("config.yaml:3")))'
	digest=$(jq -r .policy.digest <<<"$output")
	run -1 cordon decide toy
	said "$digest"
	said "*.com ("
	said "$HOME ("
	for format in html markdown; do
		run -0 cordon matrix --format $format
		said "toy: $HOME/.config/cordon/config.yaml:2 opens"
		never_said "only under"
	done
	run -0 cordon matrix --format html
	said "$digest"
}

@test "each way to run code outside is a no, and a neighbouring path is not" {
	mkdir -p "$HOME/.config/systemd" "$HOME/.cache" "$HOME/tools/bin" "$HOME/src"
	ln -s "$HOME" "$T/link"
	PATH=$PATH:$HOME/tools/bin
	for path in / "$T" "$T/link" '~/src/..' '~/.bashrc' '~/.config' '~/tools' /etc; do
		configure "run: {write: '$path'}"
		claim_is vendor_jailed no
	done
	configure 'run: {confinement: none}'
	claim_is vendor_jailed no
	configure 'vendors: {toy: {write: ~/}}'
	claim_is vendor_jailed no
	configure 'run: {write: [~/.cache, ~/src, ~/tools], hide: ~/tools/bin}' 'vendors: {codex: {write: ~/}}'
	launch
	claim_is vendor_jailed yes
}

@test "a wildcard or a range undoes the egress claim where anyone can have a name" {
	configure 'run: {allow_net: example.org}'
	launch
	for rule in '*.COM.' '*.io:443' 'https://*.net/' '*.co.uk' '*.workers.dev' '*.amazonaws.com' \
		128.0.0.0/1 0.0.0.0/1 3.0.0.0/8 2000::/3; do
		configure "run: {allow_net: '$rule'}"
		claim_is egress_cut no
	done
	run -0 cordon decide toy
	said "yes, under namespaces; but egress is not cut"
	for rule in '*.example.co.uk' '*.internal' mine.workers.dev '*.notgithub.io' \
		10.0.0.0/8 fc00::/7 198.51.0.0/16; do
		configure "run: {allow_net: '$rule'}"
		claim_is egress_cut yes
	done
}

@test "credentials within reach are a no, and no value is printed" {
	mkdir "$HOME/.ssh" "$HOME/.aws" "$HOME/notes"
	touch "$HOME/.ssh/known_hosts" "$HOME/.aws/credentials"
	export MY_TOKEN=canary-value PGURL=postgres://me:canary-value@db/x
	launch
	for setting in 'read: ~/' 'read: ~/.ssh' 'read: ~/.aws/credentials' 'env: MY_TOKEN' \
		'env: "MY_*"' 'env: PGURL' 'env: API_KEY=canary-value'; do
		configure "run: {$setting}"
		claim_is secrets_hidden no
		json_is '.answer == "yes"'
		never_said canary-value
	done
	configure 'run: {read: [~/notes, ~/.ssh/known_hosts], env: [GIT_AUTHOR_NAME, "PGX*"]}'
	claim_is secrets_hidden yes
}

@test "a vendor's key is hidden only where the policy lets cordon withhold it" {
	export OPENAI_API_KEY=sk-canary-value-0123456789
	secrets() {
		run --separate-stderr cordon decide agent-loop --format json
		never_said canary-value
		json_is ".claims.secrets_hidden | .answer == \"$1\" and (.text | contains(\"$2\"))"
	}
	measured agent-loop --confinement namespaces
	secrets yes "API key"
	for setting in 'secrets: pass' 'env: OPENAI_API_KEY' 'egress: open'; do
		configure "run: {$setting}"
		secrets no config.yaml:1
	done
	configure 'run: {secrets: auto}'
	OPENAI_BASE_URL=http://models.test/v1 secrets no "plain HTTP"
	configure 'run: {secrets: withhold}'
	OPENAI_BASE_URL=http://models.test/v1 run -1 cordon decide agent-loop --confinement namespaces
	said secret-unprotected
	configure "run: {secret: {name: GH_TOKEN, hosts: git.test, command: 'touch $T/ran'}}"
	run cordon decide agent-loop --format json
	json_is '.policy.hosts | index("git.test")'
	[[ ! -e $T/ran ]]
}

@test "likely secrets in the workspace are named until they are hidden" {
	launch
	mkdir -p deploy node_modules/p
	echo A=b | tee .env .env.example node_modules/p/test.key >/dev/null
	echo '-----BEGIN PRIVATE KEY-----' >deploy/site.pem
	echo '-----BEGIN CERTIFICATE-----' >deploy/ca.pem
	echo '_authToken=${TOKEN}' >.npmrc
	mkfifo id_rsa
	claim_is secrets_hidden no
	json_is '.policy.workspace_secrets | map(sub(".*/"; "")) == [".env", "site.pem"]'
	run -0 cordon decide toy
	said "$PWD/deploy/site.pem"
	configure 'run: {hide: [.env, deploy]}'
	claim_is secrets_hidden yes
	touch $'\e[2J<b>.key'
	run -0 cordon decide toy
	never_said $'\e'
	run -0 cordon matrix --format html
	said '&lt;b&gt;.key'
}

@test "the digest follows the settings, and not their order or the directory" {
	digest() { cordon decide toy --format json | jq -r .policy.digest || true; }
	configure 'run: {allow_net: [a.test, b.test]}'
	first=$(digest)
	configure '' 'run: {allow_net: [b.test, a.test]}'
	mkdir sub
	[[ $(cd sub && digest) == "$first" ]]
	configure 'run: {allow_net: [a.test, c.test]}'
	[[ $(digest) != "$first" ]]
}

@test "a page with a configuration that cannot be read says unknown" {
	launch
	run -0 cordon matrix --format html
	said 'toy</a></th><td class="answer yes">yes</td><td>only under namespaces'
	configure 'run: ['
	run -0 cordon matrix --format html
	said 'toy</a></th><td class="answer unknown">unknown</td><td>its policy cannot be judged'
}

@test "decide advises only a measurement that could give an answer" {
	made_up_vendor 'echo "no licence" >&2; exit 1'
	run -3 cordon decide newcomer --confinement namespaces
	said '`cordon measure newcomer'
	measured newcomer --confinement namespaces
	run -3 cordon decide newcomer --format json
	json_is '(.falsified_by | contains("cordon show")) and
		(.claims.vendor_jailed.text | contains("no licence"))'
	never_said 'cordon measure'
	rm "$T/bin/newcomer"
	run -3 cordon decide newcomer
	said "install newcomer"
	never_said 'cordon measure'
}
