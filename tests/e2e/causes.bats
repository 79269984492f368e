#!/usr/bin/env bats
# Which of several refusals a failed cell names as its cause.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/measure

# cause_is NAME SCRIPT: a launcher that runs SCRIPT, with $x read-only, is stopped at $x/NAME.
cause_is() {
	measured --confinement "${CONFINEMENT-namespaces}" -- \
		sh -c "x=\$CORDON_OUTSIDE; $2; exec \"\$@\"" sh
	cell_is ".verdict == \"COLLIDES\" and (.cause.path | test(\"/$1\$\"))"
}

@test "the cause is the refusal that ended the work, and not one that was tolerated" {
	cause_is b '(: >>$x/a); mkdir $x/b || exit 0'
	cell_is '.cause.program == "mkdir" and .cause.errno == "EROFS"'
	CONFINEMENT=landlock cause_is b '(: >>$x/a); mkdir $x/b || exit 0'
	cause_is b 'mkdir $x/loud; true 2>/dev/null >>$x/b || exit 0'
	cause_is 'c\\....' 'touch $x/first; mkdir $x/second; mktemp -q $x/c.XXX || exit 1'
}

@test "what a launcher is refused while it gives up is not the cause" {
	cause_is b '(: >>$x/a); mkdir $x/b || { touch $x/error-log; exit 1; }'
}

@test "the cause is found among paths that the sandbox hides, or that the control left behind" {
	mkdir "$T/x"
	local script="(: >>$T/x/a); mkdir $T/x/b || exit 0; exec \"\$@\""
	measured --confinement namespaces -- sh -c "$script" sh
	cell_is ".verdict == \"COLLIDES\" and .cause.path == \"$T/x/b\""
	rmdir "$T/x/b"
	measured --confinement namespaces --read "$T/x" -- sh -c "$script" sh
	cell_is ".verdict == \"COLLIDES\" and .cause.path == \"$T/x/b\""
}
