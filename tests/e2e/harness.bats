#!/usr/bin/env bats
# The tests' own tools: each must fail when it should.
# Runs as: user
# Needs: shfmt
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined

TOP=$BATS_TEST_DIRNAME/../..

# no_denial TEXT ARGUMENT...: `denied` fails with these arguments, and says TEXT.
no_denial() {
	run -1 denied "${@:2}"
	said "$1"
}

@test "denied accepts the expected error, and no other failure" {
	check() {
		local file=$T/outside/file
		echo canary | tee "$file" own >/dev/null
		denied ENOENT "cat $file"
		denied ENOENT "touch $T/outside/new"
		denied EBUSY,EROFS --read . 'touch own'
		no_denial allowed ENOENT 'cat own'
		no_denial allowed ENOENT "cat $file || cat own"
		no_denial 'expected EACCES' EACCES "cat $file"
		no_denial 'missing outside too' ENOENT "cat $file-mistyped"
		no_denial 'missing outside too' ENOENT "touch $T/mistyped/new"
		no_denial 'a command did not start' ENOENT "mistyped $file"
		no_denial 'a command did not start' EACCES ./own
		no_denial 'mistyped: not found' ENOENT "mistyped $file || cat $file"
		no_denial 'expected ENOENT' ENOENT "cat --mistyped $file"
		no_denial 'Syntax error' ENOENT "cat '$file"
		no_denial 'no message' ENOENT false
		no_denial 'the run did not start' ENOENT --mistyped "cat $file"
	}
	CORDON_TEST_CONFINEMENTS=namespaces each check
}

# lint STATUS LINE...: checks a test that is made of these lines.
lint() {
	printf '%s\n' '@test "sample" {' "${@:2}" '}' >sample.bats
	run "-$1" "$TOP/scripts/check-assertions" sample.bats
}

@test "the linter finds a check whose status is ignored" {
	local line
	for line in '[[ -e a ]] && rm a' 'cd a && cd b' '! false' '! echo | false' 'a || b && c' \
		'a || ! b' '{ a && b; }' 'if a; then b && c; fi' 'if a; then b; else ! c; fi' \
		'case a in a) b && c ;; esac' 'check() { a && b; c; }' '(! a; b)' $'a &&\nb'; do
		lint 1 "$line" true
		said sample.bats:2:
	done
	lint 1 'for a in 1 2; do b && c; done'
}

@test "the linter accepts a check whose status is used" {
	local line
	for line in '[[ -e a && -e b ]]' 'a && b || fail c' '! a || skip' 'run ! a' "sh -c 'a && b'" \
		'if ! a && b; then c; fi' 'check() { a && b; }' 'check() { ! a; }' '(a && b)'; do
		lint 0 "$line" true
	done
	lint 0 true 'a && b'
	lint 0 true '! a'
}

@test "scripts/test asks for what the chosen files need, and no more" {
	run -0 "$TOP/scripts/test" --needs "$TOP/tests/unit/text_test.c"
	said $'vendors: none\ndownloads: none'
	never_said npm
	never_said bats
	run -0 "$TOP/scripts/test" --needs "$TOP/tests/heavy/hang.bats:a pattern: with a colon"
	said $'vendors: gemini\ndownloads: none'
	[[ ! $output =~ qemu|slurm|chromium|podman|mmdebstrap ]]
	run -0 "$TOP/scripts/test" --needs --all
	[[ $output =~ chromium.*mmdebstrap.*podman.*qemu.*slurmd.*copilot.*kernels ]]
	echo '# Needs: mistyped' >sample.bats
	run -1 "$TOP/scripts/test" --needs sample.bats
	said "names 'mistyped'"
}

@test "a pattern chooses tests by name in bats and cmocka files, and must match one" {
	printf '@test "%s" { %s; }\n' good true bad false >sample.bats
	cd "$TOP"
	run -0 tests/runner --in-place "$T/work/sample.bats:^go+d$"
	said '1 passed, 0 failed'
	run -0 tests/runner --in-place 'tests/unit/text_test.c:^escaping_leaves_nothing_that_a_terminal_obeys$'
	said '1 passed, 0 failed'
	run -1 tests/runner --in-place "$T/work/sample.bats:absent" tests/unit/text_test.c:absent
	said "no test's name matches 'absent'"
	said '0 passed, 2 failed'
}
