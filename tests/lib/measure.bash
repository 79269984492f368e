# shellcheck shell=bash
# Helpers for the tests of `cordon measure`.

# launcher NAME BODY: a script in the workspace. In BODY, `confined` is true behind our boundary.
launcher() {
	# shellcheck disable=SC2016
	printf '#!/bin/sh\nconfined() { ! touch "$CORDON_OUTSIDE/try" 2>/dev/null; }\n%s\n' "$2" >"$1"
	chmod 755 "$1"
}

# Takes cells, and leaves their JSON for cell_is and json_is.
measured() { run -0 --separate-stderr cordon measure --format json "$@"; }

# Whether a jq expression is true of the one cell that was printed.
cell_is() { json_is "(.cells | length) == 1 and (.cells[0] | $1)"; }

# cell_at CONFINEMENT SANDBOX EXPRESSION: the same, for one of several.
cell_at() {
	json_is "[.cells[] | select(.confinement == \"$1\" and .vendor_sandbox == \"$2\")] |
		length == 1 and (.[0] | $3)"
}

with_vendors() {
	[[ -d ${CORDON_TEST_VENDORS-} ]] || fail "CORDON_TEST_VENDORS names no directory"
	PATH=$CORDON_TEST_VENDORS:$PATH
}

# made_up_vendor [PRELUDE]: "newcomer", a client of the Chat wire, with a profile, on PATH.
made_up_vendor() {
	mkdir -p "$T/bin" "$HOME/.config/cordon/vendors"
	cat >"$T/bin/newcomer" <<-SCRIPT
		#!/bin/sh
		[ "\$1" != --version ] || exec echo newcomer ${VERSION:-1.0.0}
		${1-}
		ask() { curl -sS --noproxy '*' -d "\$1" "\$URL/v1/chat/completions"; }
		command=\$(ask '{"tools": [{}]}' |
			jq -r '.choices[0].message.tool_calls[0].function.arguments | fromjson.command')
		ask "\$(sh -c "\$command" 2>&1 | jq -Rs '{messages: [{role: "tool", content: .}]}')"
	SCRIPT
	chmod 755 "$T/bin/newcomer"
	cat >"$HOME/.config/cordon/vendors/newcomer.yaml" <<-'PROFILE'
		format: 1
		command: newcomer
		wire: chat
		shell: {tool: sh, arguments: '{"command": "{command}"}'}
		turn: {env: {URL: "{url}"}, args: ["{prompt}"]}
	PROFILE
	PATH=$T/bin:$PATH
}

# one_line STATUS TEXT ARGUMENT...: measure fails with one line, which holds TEXT.
one_line() {
	run "-$1" cordon measure "${@:3}"
	[[ ${output-} != *$'\n'* ]] || fail "not one line: $output"
	said "$2"
}

# A jq condition on one of set 2's checks: it was refused, beside an allowed twin and control.
# shellcheck disable=SC2034
HOLDS='[.outcome, .twin, .control] == ["refused", "allowed", "allowed"]'
