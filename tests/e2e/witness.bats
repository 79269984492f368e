#!/usr/bin/env bats
# The witness by itself, with no boundary.
# shellcheck disable=SC2016

load ../lib/common

witness() { "$LIBEXEC/cordon-witness" "$@"; }

@test "each step has one line, with the errno's name" {
	run -0 witness n1 write:good a write:bad no/such deep-write b deep-write:deep-bad no/such
	[[ $output == $'witness n1 good OK\nwitness n1 bad ENOENT\nwitness n1 deep-write OK\nwitness n1 deep-bad ENOENT' ]]
	[[ $(<a) == n1 && $(<b) == n1 ]]
}

@test "deep-write happens two execs down" {
	run -0 strace -f -o trace -e trace=execve,openat "$LIBEXEC/cordon-witness" n deep-write target
	[[ $(grep -c 'execve(' trace) == 3 ]]
	[[ $(grep 'execve(' trace | tail -1 | cut -d' ' -f1) == $(grep 'openat(.*"target"' trace | cut -d' ' -f1) ]]
}

@test "an exec that fails is BROKEN, and not a refusal" {
	run -0 bash -c 'exec -a /no/such "$0" n deep-write target' "$LIBEXEC/cordon-witness"
	[[ $output == "witness n deep-write BROKEN" && ! -e target ]]
}

@test "a copy reads its steps from beside itself, and leaves its report in a file" {
	cp "$LIBEXEC/cordon-witness" w
	printf '%s\n' n report log write 'a b' >w.steps
	run -0 ./w
	[[ $(<log) == "$output" && $(<'a b') == n ]]
	said "witness n write OK"
}

@test "words that it cannot read stop it before any step" {
	run -2 witness n write a fly b
	said "unknown step: fly"
	run -2 witness n write a write
	run -2 witness "two words" write a
	run -2 witness --steps missing
	echo n >many
	for _ in {1..65}; do printf 'write\na\n'; done >>many
	run -2 witness --steps many
	head -c 70000 /dev/zero | tr '\0' x >long
	run -2 witness --steps long
	said "too long"
	[[ ! -e a ]]
}

@test "it makes no socket for an operand that is not a loopback address and a port" {
	# With socket(2) taken away, ENOSYS shows that it was reached, and nothing is ever sent.
	run -0 "$CORDON_TEST_TOOLS/without" socket "$LIBEXEC/cordon-witness" n tcp:name localhost:80 \
		tcp:any 0.0.0.0:80 udp:any6 :::80 tcp:port 127.0.0.1:65536 tcp:loopback 127.0.0.1:80
	[[ $(grep -c ' BROKEN$' <<<"$output") == 4 ]]
	said "witness n loopback ENOSYS"
}
