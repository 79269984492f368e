# shellcheck shell=bash
# What every end-to-end test starts from. CORDON names the installed binary.

bats_require_minimum_version 1.5.0

# bats traces every command, to say where a test failed. Tracing the inside of its own `run` says
# nothing, and would take a tenth of the tests' time.
declare -F untraced_run >/dev/null || eval "untraced_$(declare -f run)"
run() {
	local -
	set +o functrace
	untraced_run "$@"
}

# Debian 12's jq takes ten times as long to start as a newer one, which scripts/test may have fetched.
if [[ -x ${CORDON_TEST_CACHE-}/jq/bin/jq ]]; then
	jq() { "$CORDON_TEST_CACHE/jq/bin/jq" "$@"; }
fi

# A scratch home and a workspace in T, which is not beneath /tmp: a run has a /tmp of its own.
common_setup() {
	[[ $(ip -o link show up | wc -l) == 1 ]] || fail "run the tests through tests/isolate"
	T=$(mktemp -d /var/tmp/cordon-test.XXXXXX)
	chmod 755 "$T"
	export T HOME=$T/home
	mkdir "$HOME" "$T/work" "$T/outside"
	chmod 777 "$T/outside"
	PATH=$(dirname "$CORDON"):$PATH
	STATE=$HOME/.local/state/cordon
	LIBEXEC=$(dirname "$CORDON")/../libexec/cordon
	export STATE LIBEXEC
	BACKGROUND=()
	cd "$T/work" || return
}

common_teardown() {
	local pid
	for pid in "${BACKGROUND[@]}"; do
		kill -KILL "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
	cd / && eventually remove_scratch
}

# What a test killed may still be writing its last record, or cleaning up.
remove_scratch() {
	chmod -R u+rwX "$T"
	rm -rf "$T"
}

# For tests that are not about probing: the first to call keep_probes saves what cordon has probed,
# and the file's later tests start from that. cordon's cache of probes knows only how many seccomp
# filters cordon itself runs under, and not which, so these tests must all use the same ones.
keep_probes() {
	[[ -e $BATS_FILE_TMPDIR/probes || ! -d $STATE/probes ]] || cp -r "$STATE/probes" "$BATS_FILE_TMPDIR"
}

reuse_probes() {
	[[ -e $STATE || ! -e $BATS_FILE_TMPDIR/probes ]] || (umask 077 && mkdir -p "$STATE" && cp -r "$BATS_FILE_TMPDIR/probes" "$STATE")
}

setup() { common_setup; }
teardown() { common_teardown; }

fail() {
	echo "$*" >&2
	return 1
}

is_root() { [[ $(id -u) == 0 ]]; }

# Writes its arguments, a line each, as the user's configuration.
configure() {
	mkdir -p "$HOME/.config/cordon"
	printf '%s\n' "$@" >"$HOME/.config/cordon/config.yaml"
}

# own_mounts SCRIPT: sets MOUNTED to the words that run SCRIPT in a new mount namespace, and then
# a command there with no more privilege than the caller has.
own_mounts() {
	local user=(--user --map-current-user --keep-caps) drop=(setpriv --inh-caps=-all --ambient-caps=-all)
	! is_root || user=() drop=()
	# shellcheck disable=SC2034
	MOUNTED=(unshare "${user[@]}" --mount sh -ec "$1; exec \"\$@\"" - "${drop[@]}")
}

# Starts a command that teardown ends. Its pid is in $!.
background() {
	"$@" 3>&- &
	BACKGROUND+=("$!")
}

# Waits up to 20 s for a command to succeed.
eventually() {
	local deadline=$((SECONDS + 20))
	until "$@"; do
		((SECONDS < deadline)) || fail "never true: $*" || return
		sleep 0.05
	done
}

# Whether the output of the last `run`, either stream, holds this text.
said() {
	[[ "${output-}${stderr-}" == *"$1"* ]] || fail "expected '$1' in: ${output-} ${stderr-}"
}

never_said() {
	[[ "${output-}${stderr-}" != *"$1"* ]] || fail "did not expect '$1' in: ${output-} ${stderr-}"
}

# refused NAME COMMAND...
refused() {
	run -125 "${@:2}"
	said "cordon: refused: $1: "
}

# Whether a jq expression is true of the last `run`'s output.
json_is() {
	jq -e "$@" <<<"$output" >/dev/null || fail "not true: $* of $output"
}

no_process_matches() { ! pgrep -f -- "$1" >/dev/null; }
