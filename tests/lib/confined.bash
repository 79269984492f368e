# shellcheck shell=bash
# Runs one case under each confinement. "bare" is landlock on a host with no user namespaces.

# each FUNCTION: calls it once a confinement, in a fresh workspace, with MODE set and with RUN as
# the words that start `cordon run`.
each() {
	reuse_probes
	for MODE in ${CORDON_TEST_CONFINEMENTS:-namespaces landlock bubblewrap bare}; do
		if [[ $MODE == bare ]]; then
			if is_root; then continue; fi # Refused: see root.bats.
			RUN=("$CORDON_TEST_TOOLS/without" userns cordon run --confinement landlock)
		elif [[ $MODE == container ]]; then # See tests/heavy/container.bats.
			RUN=(cordon run --image "$CORDON_TEST_IMAGE" --read /usr --read /etc/alternatives)
		else
			RUN=(cordon run --confinement "$MODE")
		fi
		echo "under $MODE"
		rm -rf "$T/outside"
		mkdir -m 777 "$T/outside"
		mkdir "$T/work/$MODE"
		cd "$T/work/$MODE" || return
		"$@"
	done
	keep_probes
}

confined() { "${RUN[@]}" --quiet "$@"; }

# inside SCRIPT [ARGUMENT...]
inside() { confined -- sh -ec "$1" sh "${@:2}"; }

# Whether the run has a mount namespace, and so a root directory of its own.
has_rootfs() { [[ $MODE != bare ]]; }

# bwrap and podman mount by name, so they cannot hold a link in place.
pins_links() { [[ $MODE == namespaces || $MODE == landlock ]]; }

declare -gA ERRNO_TEXT=(
	[EACCES]='Permission denied' [EBADF]='Bad file descriptor' [EBUSY]='Device or resource busy'
	[ENOENT]='No such file or directory' [EPERM]='Operation not permitted'
	[EROFS]='Read-only file system'
)

# denied ERRNO[,ERRNO...] [OPTION...] SCRIPT: the run starts, SCRIPT fails in it, and every line of
# its standard error ends in the text of one of these errors. Confinements differ in the error: a
# path that is not mounted gives ENOENT, a read-only mount EROFS, and Landlock alone EACCES.
denied() {
	local script=${*: -1} report line
	# shellcheck disable=SC2016
	report=$(confined "${@:2:$#-2}" -- sh -c '(eval "$1") 2>&1 >/dev/null; echo $?' sh "$script") ||
		fail "the run did not start: $script" || return
	case ${report##*$'\n'} in
	0) fail "allowed: $script" || return ;;
	126 | 127) fail "a command did not start: $report" || return ;;
	esac
	[[ $report == *$'\n'* ]] || fail "failed with no message: $script" || return
	while IFS= read -r line; do
		is_denial "$1" "$line" || return
	done <<<"${report%$'\n'*}"
}

# is_denial ERRNO[,ERRNO...] MESSAGE
is_denial() {
	local name
	for name in ${1//,/ }; do
		[[ $2 == *": ${ERRNO_TEXT[$name]:?is not in ERRNO_TEXT}" ]] || continue
		[[ $name != ENOENT ]] || exists_outside "${2%: *}" || fail "missing outside too: $2" || return
		return 0
	done
	fail "expected $1, and got: $2"
}

# A mistyped path gives ENOENT too. So the path or pattern in this start of a message must exist
# outside the run, or its directory must, if the command was to create it.
exists_outside() {
	local path=${1##* }
	[[ ! $1 =~ \'(.*)\' ]] || path=${BASH_REMATCH[1]}
	[[ ! $1 =~ cannot\ (touch|create) ]] || path=$(dirname "$path")
	compgen -G "$path" >/dev/null
}

# Whether the plan reports a gap that holds this text.
reports_gap() { confined --dry-run --format json true | jq -e --arg gap "$1" 'any(.plan.gaps[]; contains($gap))' >/dev/null; }

# open_only_if_reported GAP COMMAND...: COMMAND, which tells whether a limit was passed, is true
# exactly when the plan reports that gap.
open_only_if_reported() {
	local passed=no reported=no
	if "${@:2}"; then passed=yes; fi
	if reports_gap "$1"; then reported=yes; fi
	[[ $passed == "$reported" ]] || fail "'$1': passed $passed, reported $reported"
}

# stays_private FILE: a run can write it, and the host's file does not get the text.
stays_private() {
	if [[ $MODE == container ]]; then # It has no private copies.
		denied EROFS "touch '$1'"
		return
	fi
	# shellcheck disable=SC2016
	inside 'printf "[private]\nmark = 1\n" >>"$1"; grep -q private "$1"' "$1" || return
	! grep -qs private "$1" || fail "the run wrote the real $1"
}

git_identity() {
	git config --global user.name 'Zoë "Z" O'\''Test'
	git config --global user.email zoe@example.test
	git config --global protocol.file.allow always
	git config --global init.defaultBranch main
}

# repository DIRECTORY: with one commit.
repository() {
	git init -q "$1"
	mkdir -p "$1/sub"
	echo one >"$1/top.txt"
	echo one >"$1/sub/low.txt"
	git -C "$1" add -A
	git -C "$1" commit -qm first
}

last_run() { cordon runs --limit 1 --format json | jq '.runs[0]'; }
