#!/usr/bin/env bats
# Rollbacks, copies that are installed side by side, and measurements that are cut.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/measure
load ../lib/vendors

setup() {
	common_setup
	with_toy
	cp "$T/bin/toy" "$T/first"
}

HERE=(--confinement namespaces --vendor-sandbox off)

take() { cordon measure toy "${HERE[@]}" --format json | jq -r '.cells[0].id'; }

# The toy's measured cells in the matrix, in $output.
toy_cells() {
	run -0 cordon matrix --format json
	output=$(jq '[.cells[] | select(.vendor == "toy" and .id)]' <<<"$output")
}

@test "after a rollback the matrix, decide and the gate cite the earlier cell" {
	old=$(take)
	sed -i 's/"1.0.0"/"2.0.0"/' "$T/bin/toy"
	new=$(take)
	toy_cells
	json_is "map(.id) == [\"$new\"]"
	cp "$T/first" "$T/bin/toy"
	toy_cells
	json_is "map([.id, .stale]) == [[\"$old\", false]]"
	run -0 cordon decide toy "${HERE[@]}" --format json
	json_is ".cell.id == \"$old\""
	run -0 cordon matrix --gaps --format json
	json_is 'all(.gaps[]; .state == "blank")'
	measured toy --stale
	json_is '.cells == []'
	run -0 cordon run --gate require "${HERE[@]}" -- toy
	# The control: files that were never measured have no cell.
	echo '# changed' >>"$T/bin/toy"
	toy_cells
	json_is "map([.id, .stale]) == [[\"$new\", true]]"
	run -3 cordon decide toy "${HERE[@]}" --format json
	json_is ".cell.id == \"$new\""
}

@test "two copies of one version are each measured once, and the matrix shows both" {
	mkdir "$T/other"
	cp "$T/first" "$T/other/toy"
	echo '# patched' >>"$T/other/toy"
	for copy in bin other bin other; do
		run -0 cordon run "${HERE[@]}" -- "$T/$copy/toy"
	done
	[[ $(cells_taken) == 2 ]]
	toy_cells
	json_is "map([.stale, .other_copy]) == [[false, null], [false, \"$T/other/toy\"]]"
	run -0 cordon matrix
	said "Also installed"
	rm "$T/other/toy"
	toy_cells
	json_is 'map([.stale, .other_copy]) == [[false, null]]'
}

@test "a cut measurement keeps its finished cells, and --stale takes only the rest" {
	made_up_vendor "[ ! -e $T/hold/on ] || sleep 100"
	mkdir "$T/hold"
	touch "$T/hold/on"
	local options=("${HERE[@]}" --read "$T/hold" --jobs 1)
	"$CORDON" measure toy newcomer "${options[@]}" >"$T/log" 2>&1 3>&- &
	eventually grep -q '\[1/2\] toy under namespaces.*NESTS' "$T/log"
	kill -KILL $!
	wait $! || true
	run -0 cordon matrix --gaps --format json
	json_is '[.gaps[] | select(.id) | [.vendor, .state]] == [["newcomer", "unfinished"]]'
	rm "$T/hold/on"
	measured --stale "${options[@]}"
	cell_is '.vendor == "newcomer" and .verdict == "NESTS"'
	measured --stale
	json_is '.cells == []'
}

@test "the history shows what a new version writes in its home, and which hosts it asks for" {
	for version in 1.0.0 1.0.1; do
		VERSION=$version made_up_vendor 'touch "$HOME/old" "$HOME/log-$$"; curl -s http://old.test/'
		measured newcomer --confinement namespaces
	done
	run -0 cordon matrix --history --format json
	json_is '.differences == [] and .cells[0].turns.confined.hosts == ["old.test"]'
	VERSION=2.0.0 made_up_vendor 'touch "$HOME/new" "$HOME/log-x$$"; curl -s http://new.test/'
	measured newcomer --confinement namespaces
	run -0 cordon matrix --history --format json
	json_is '.changes == [] and (.differences | map([.seat_writes, .hosts])) ==
		[[["+new", "-old"], ["+new.test", "-old.test"]]]'
	run -0 cordon matrix --history
	said "hosts asked for: +new.test, -old.test"
}

@test "the history shows a grant that a new version no longer reaches" {
	mkdir "$T/extra"
	measured toy "${HERE[@]}" --write "$T/extra"
	cell_is '.reach.write.outcome == "allowed"'
	sed -i 's/"1.0.0"/"2.0.0"/; s/if walled():/if value("--url"):/' "$T/bin/toy"
	measured toy "${HERE[@]}" --write "$T/extra"
	run -0 cordon matrix --history
	said "write: allowed, then refused"
}
