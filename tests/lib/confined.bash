# shellcheck shell=bash
# Runs one case under each confinement. "bare" is landlock on a host with no user namespaces.

# each FUNCTION: calls it once a confinement, in a fresh workspace, with MODE set and with RUN as
# the words that start `cordon run`.
each() {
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
}

confined() { "${RUN[@]}" --quiet "$@"; }

# inside SCRIPT [ARGUMENT...]
inside() { confined -- sh -ec "$1" sh "${@:2}"; }

has_view() { [[ $MODE != bare ]]; }

# A launcher mounts by name, so it cannot hold a link in place.
pins_links() { [[ $MODE == namespaces || $MODE == landlock ]]; }

# denied [OPTION...] SCRIPT: the run starts, and SCRIPT fails in it.
denied() {
	run -0 confined "${@:1:$#-1}" -- sh -c "if (${*: -1}); then echo ALLOWED; else echo DENIED; fi"
	said DENIED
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
