#!/usr/bin/env bats
# Values as people type them, in flags and in configuration.
# shellcheck disable=SC2016

load ../lib/common

plan_of() { cordon run --dry-run "$@" true; }

@test "a value in plain words gives the same plan as its short form" {
	run -0 plan_of --timeout 5400 --egress door-only
	local expected=$output
	run -0 plan_of --timeout 5401 --egress door-only
	[[ $output != "$expected" ]]
	run -0 plan_of --timeout '1h 30m' --egress ' Door_Only '
	[[ $output == "$expected" ]]
	run -0 plan_of --timeout 90min --egress door-only
	[[ $output == "$expected" ]]
	# Whether the limit can be enforced depends on the machine, but not on its spelling.
	run plan_of --max-memory 2G
	expected=$output
	run plan_of --max-memory '2 gb'
	[[ $output == "$expected" ]]
}

@test "an ambiguous value is refused with its cause" {
	run ! plan_of --timeout 1:30
	said 'a colon could follow hours or minutes'
	run ! plan_of --max-memory 1,5G
	said 'a comma could mark decimals or thousands'
}

@test "a short flag takes an attached value, and a long name with one dash is not one" {
	run ! cordon measure -j0
	said "-j: bad value '0'"
	run ! cordon measure -j1 --no-such-flag
	said 'unknown option --no-such-flag'
	run -0 cordon export -oa=b.json
	[[ -s a=b.json ]]
	run ! cordon export -output
	said 'unknown option -output (did you mean --output?)'
	[[ ! -e utput ]]
}

@test "a URL allows its host, on the port of its scheme alone" {
	echo hello >hello
	background python3 -m http.server -b 127.0.0.1 8123
	eventually curl -fso /dev/null 127.0.0.1:8123/hello
	run -0 cordon run --allow-net ' HTTP://localhost:8123/ ' -- curl -fsS localhost:8123/hello
	said hello
	local status_of=(curl -so /dev/null -p -w '%{http_connect}' --noproxy '' localhost:80)
	run -56 cordon run --allow-net https://localhost/ -- "${status_of[@]}"
	said 403
	run -56 cordon run --allow-net http://localhost -- "${status_of[@]}"
	said 502
	run -125 cordon run --allow-net redis://localhost -- true
	said 'give localhost:PORT'
}

@test "a URL with a path, a query or credentials is refused, and no secret is repeated" {
	local url
	for url in https://a.test/s3cret 'https://a.test?key=s3cret' 'a.test/#s3cret' me:s3cret@a.test \
		https://me:s3cret@a.test/ https://me:s3cret,x@a.test https://me:s3cret/x@a.test; do
		run ! cordon run --allow-net "$url" -- touch started
		said 'a host is allowed whole'
		never_said s3cret
		printf 'run:\n  allow_net: "%s"\n' "$url" >"$T/config.yaml"
		run ! plan_of --config "$T/config.yaml"
		said 'a host is allowed whole'
		never_said s3cret
	done
	[[ ! -e started ]]
	run ! grep -rs s3cret "$HOME"
}

@test "an unquoted wildcard or a tab in YAML gets a hint that works" {
	printf 'run:\n  allow_net: [a.test, *.example.org]\n' >"$T/config.yaml"
	run ! plan_of --config "$T/config.yaml"
	said 'config.yaml:2: not valid YAML: put a value that starts with * in quotes, as in "*.example.org"'
	printf 'run:\n\tallow_net: [a.test, "*.example.org"]\n' >"$T/config.yaml"
	run ! plan_of --config "$T/config.yaml"
	said 'this line has a tab, so replace that with spaces'
	sed -i 's/\t/  /' "$T/config.yaml"
	run -0 plan_of --config "$T/config.yaml"
	said '*.example.org'
}
