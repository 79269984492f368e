#!/usr/bin/env bats
# Listing and removing seats, and cordon prune.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/live

# fill SCRIPT: runs it with the working directory's seat as the home, and sets SEAT.
fill() {
	cordon run -q -- sh -ec "cd; $1"
	SEAT=$(cordon seat path)
}

@test "seat list gives sizes, last use and owners, and counts nothing behind a link" {
	run -0 cordon seat list --format json
	json_is '. == {seats: []}'
	head -c 9M /dev/urandom >"$T/outside/large"
	fill "head -c 2M /dev/urandom >data; ln data twin; ln -s $T/outside link; mkfifo fifo"
	[[ -f $SEAT/data ]]
	touch -d 2020-02-03T04:05:06Z "${SEAT%/*}/.default.records/placeholders"
	run -0 cordon seat list --format json
	json_is --arg work "$T/work" --arg path "$SEAT" '.seats[0] | .workspace == $work and
		.path == $path and .bytes >= 2097152 and .bytes < 3e6 and .in_use == false and
		.last_used == "2020-02-03T04:05:06.000Z"'
	run -0 env TZ=UTC cordon seat list
	[[ ${lines[1]} == work-*/default*"2."?" MiB"*"2020-02-03 04:05"*"$T/work" ]]
	cordon run -q true
	run -0 cordon seat list --format json
	json_is '.seats[0].last_used > "2021"'
}

@test "seat path names what a run gets" {
	cordon run -q --seat second true
	run -0 cordon seat path second
	[[ $output == "$(cordon run --seat second --dry-run --format json true | jq -r .plan.seat)" ]]
	[[ $output == "$(cordon seat path --seat second)" ]]
	[[ $(cordon seat path claude) == "$STATE/seats/vendors/claude-code/default" ]]
	[[ $(cordon seat path --vendor codex --seat b) == "$STATE/seats/vendors/codex/b" ]]
	run -2 cordon seat path ../..
	said "no seat is named"
}

@test "seat remove asks, spares a seat in use and follows no link" {
	echo kept >"$T/outside/canary"
	cordon run -q --seat other true
	fill "ln -s $T/outside link; mkdir -p locked/in; ln -s $T/outside locked/in/link; chmod 0 locked"
	run -2 cordon seat remove --yes
	for word in .. "$T/outside" "$SEAT/link" "$SEAT/.." ''; do
		run -2 cordon seat remove --yes "$word"
	done
	run -2 cordon seat remove default </dev/null
	said "pass --yes"
	start_run -- :
	run -125 cordon seat remove --yes other default
	said "in use by a live run"
	[[ -L $SEAT/link && -d ${SEAT%/*}/other ]]
	cordon stop last </dev/null
	run -0 cordon seat remove --yes --format json default
	json_is --arg path "$SEAT" '[.seats[].path] == [$path]'
	[[ ! -e $SEAT && -d ${SEAT%/*}/other && $(<"$T/outside/canary") == kept ]]
	run -0 cordon run -q -- sh -c 'test ! -L ~/link'
}

@test "prune removes the seats of deleted workspaces and caches, and nothing in use" {
	mkdir "$T/gone" "$T/busy" "$T/outside/_cacache"
	echo kept >"$T/outside/_cacache/canary"
	cd "$T/gone"
	fill "ln -s $T/outside link"
	local gone=$SEAT
	cd "$T/busy"
	start_run -- 'mkdir ~/.cache; touch ~/.cache/file'
	local busy
	busy=$(cordon seat path)
	cd "$T/work"
	fill "mkdir -p .cache; touch .cache/file history; rm -rf .npm; ln -s $T/outside .npm"
	rm -r "$T/gone" "$T/busy"
	run -0 cordon prune --dry-run
	said "of the deleted $T/gone"
	never_said busy
	run -2 cordon prune </dev/null
	[[ -d $gone && -e $SEAT/.cache/file ]]
	run -0 cordon prune --yes --format json
	json_is --arg path "$gone" '[.pruned[] | select(.kind == "seat").path] == [$path]'
	[[ ! -e ${gone%/*} && ! -e $SEAT/.cache && -e $SEAT/history && -e $busy/.cache/file ]]
	[[ -e $T/outside/_cacache/canary ]]
	run -0 cordon prune </dev/null
	said "nothing to remove"
}

@test "prune keeps the seat of a workspace whose disk is not mounted" {
	local user=(--user --map-current-user --keep-caps) drop="setpriv --inh-caps=-all --ambient-caps=-all"
	! is_root || user=() drop=
	mkdir -p "$T"/{disk,bound,source/kept,media/stick,media/other}
	run -0 unshare "${user[@]}" --mount sh -ec "cd $T; mount -n --bind source bound
		for top in disk media/stick; do mount -n -t tmpfs -o mode=755 tmpfs \$top; done
		for name in disk/kept disk/deleted bound/kept media/stick; do
			mkdir -p $T/\$name; cd $T/\$name; $drop cordon run -q true
		done
		cd /; rmdir $T/disk/deleted; $drop cordon prune --yes"
	said "of the deleted $T/disk/deleted"
	never_said kept
	rmdir "$T/media/stick"
	# Another disk is mounted in the first one's place.
	run -0 unshare "${user[@]}" --mount sh -ec "mount -n -t tmpfs tmpfs $T/disk; $drop cordon prune --yes"
	never_said deleted
	run -0 cordon seat list --format json
	json_is '.seats | map(.workspace_gone) == [false, false, false]'
	# An older cordon kept no records.
	rm -r "$STATE"/seats/workspaces/kept-*/.default.records
	run -0 cordon prune --yes
	never_said deleted
}

@test "a seat is removed however deep its tree is" {
	echo kept >"$T/outside/canary"
	cordon run -q python3 -c 'import os, sys
os.chdir(os.environ["HOME"])
for _ in range(1600):
    os.symlink(sys.argv[1], "link")
    os.mkdir("d")
    os.chdir("d")' "$T/outside"
	SEAT=$(cordon seat path)
	run -0 cordon seat remove --yes default
	[[ ! -e $SEAT && -e $T/outside/canary ]]
}

@test "an older cordon's seat is known by its journals, and is kept if none tells of it" {
	mkdir "$T/gone"
	cd "$T/gone"
	fill "touch file"
	cd "$T/work"
	rm -r "$T/gone" "${SEAT%/*}/.default.records"
	mv "$STATE/runs" "$T/runs"
	run -0 cordon prune --yes
	[[ -e $SEAT/file ]]
	mv "$T/runs" "$STATE/runs"
	run -0 cordon prune --yes
	[[ ! -e $SEAT ]]
}

@test "prune removes an old checkpoint and keeps a recent one" {
	cordon run -q --checkpoint on touch first
	local recent=("$STATE"/checkpoints/*/*.before)
	local old=${recent[0]%/*}/r000000010000000.before
	cp "${recent[0]}" "$old"
	run -0 cordon prune --yes
	said r000000010000000
	[[ ! -e $old ]]
	run -0 cordon diff --stat
	said first
}
