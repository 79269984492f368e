# shellcheck shell=bash
# For the probe's and the walls' tests. Load it after common.

# Root's probe makes cgroups beneath its own, so root's tests start cordon in one that they made.
cgroup_setup() {
	local mount own
	PATH=$PATH:$CORDON_TEST_TOOLS
	is_root || return 0
	mount=$(findmnt -n -t cgroup2 -o TARGET | head -1)
	own=$(sed -n 's/^0:://p' /proc/self/cgroup)
	[[ -n $mount && -w $mount$own ]] || return 0
	CGROUP=$(mktemp -d "$mount${own%/}/cordon-test.XXXXXX")
	chmod 755 "$CGROUP"
	mkdir "$CGROUP/leaf" "$T/bin"
	printf '#!/bin/sh\necho 0 >%q && exec %q "$@"\n' "$CGROUP/leaf/cgroup.procs" "$CORDON" >"$T/bin/cordon"
	chmod 755 "$T/bin/cordon"
	PATH=$T/bin:$PATH
}

cgroup_is_empty() { ! grep -q 'populated 1' "$CGROUP/cgroup.events"; }

cgroup_teardown() {
	[[ -n ${CGROUP-} ]] || return 0
	echo 1 >"$CGROUP/cgroup.kill"
	eventually cgroup_is_empty
	find "$CGROUP" -depth -type d -delete
}

setup() {
	common_setup
	cgroup_setup
}

teardown() {
	common_teardown
	cgroup_teardown
}

need_root() { is_root || skip "needs root"; }
need_user() { ! is_root || skip "needs an ordinary user"; }

need_firewall() {
	need_root
	[[ -n ${CGROUP-} ]] || skip "no writable cgroup v2 hierarchy"
}

# Runs a command where a part of /proc is covered, as container engines leave it.
with_masked_proc() {
	# shellcheck disable=SC2016
	unshare --map-root-user --mount sh -c \
		'mount --bind /dev/null /proc/uptime && exec unshare --map-user=1000 --map-group=1000 "$@"' sh "$@"
}

# Whether a jq expression is true of the entry with this name in the last `run`'s probe.
entry_is() {
	json_is --arg name "$1" \
		"[.claims | .host_can_jail.confinements[], .egress_cut.rungs[]] | map(select(.name == \$name))[0] | $2"
}

probes_recorded() {
	python3 -c 'import sqlite3, sys
print(sqlite3.connect(sys.argv[1]).execute("select count(*) from probes").fetchone()[0])' "$STATE/ledger.db"
}
