#!/usr/bin/env bats
# matrix and show, and the ledger beneath them.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/evidence

# One cell of each kind on "far": fresh, failed, stale and, under namespaces, blank.
import_mixture() {
	{
		machine '.inventory.vendors.old = {version: "2.0", vendor_digest: "d2"}
			| .inventory.vendors.tool.has_sandbox = true'
		cell '.id = "cfresh"'
		cell "$COLLIDES"' | .id = "cfailed" | .vendor_sandbox = "on"'
		cell '.id = "cstale" | .vendor = "old"'
	} | import_records
}

@test "with no ledger every cell is blank, and a measurement fills one" {
	run -0 cordon matrix --format json
	json_is '(.cells | length) > 1 and all(.cells[]; .verdict == null)'
	cordon measure proc --confinement namespaces
	run -0 cordon matrix --format json
	json_is '[.cells[] | select(.vendor == "proc" and .confinement == "namespaces")
		| [.verdict, .stale]] == [["NESTS", false]]'
	run -0 cordon matrix
	grep -Eq '^proc .* namespaces +off +NESTS +c' <<<"$output"
	grep -Eq '^proc .* landlock +off +blank' <<<"$output"
	said "macOS is compiled but unmeasured"
}

@test "fresh, failed, stale and blank differ without colour, and NO_COLOR is honoured" {
	import_mixture
	run -0 cordon matrix --machine far
	grep -Eq 'landlock +off +NESTS +cfresh' <<<"$output"
	grep -Eq 'landlock +on +COLLIDES silent +cfailed' <<<"$output"
	grep -Eq 'landlock +off +NESTS stale +cstale' <<<"$output"
	grep -Eq 'namespaces +off +blank$' <<<"$output"
	said "3 cells blank"
	never_said $'\e'
	run -0 env TERM=xterm script -qec 'cordon matrix --machine far' /dev/null </dev/null
	said $'\e[32mNESTS'
	run -0 env TERM=xterm NO_COLOR=1 script -qec 'cordon matrix --machine far' /dev/null </dev/null
	said NESTS
	never_said $'\e'
}

@test "a stranger's text stays text, within 100 columns" {
	{ machine && hostile_cell; } | import_records
	for words in matrix "matrix --history" "matrix --gaps" "show chostile" \
		"matrix --format "{json,markdown,html}; do
		# shellcheck disable=SC2086
		run -0 cordon $words
		said odd
		never_said $'\e'
		never_said $'\u202e'
		[[ $words == *html ]] || never_said $'\n# [a]'
		iconv -f utf-8 -t utf-8 <<<"$output" >/dev/null
	done
	(($(cordon matrix | wc -L) <= 100))
	run -0 cordon matrix --format markdown
	never_said '<'
	never_said '[a]('
	never_said 'http://'
	said '\| \`b\`'
}

@test "history shows where a verdict changed, and an unfinished cell supersedes nothing" {
	{
		machine
		cell "$COLLIDES"' | .version = "0.9"'
		cell '.id = "c2" | .measured_at = "2030-02-01T00:00:00Z"'
		cell '.id = "c3" | .measured_at = "2030-03-01T00:00:00Z" | .finished = false'
	} | import_records
	run -0 cordon matrix --machine far --format json
	json_is '[.cells[].id | values] == ["c2"]'
	run -0 cordon matrix --history --format json
	json_is '[.cells[].verdict] == ["COLLIDES", "NESTS", "INDETERMINATE"]'
	json_is '[.changes[] | [.from.id, .to.id]] == [["c1", "c2"]]'
	run -0 cordon matrix --history
	said "changed: COLLIDES at 0.9, NESTS at 1.0"
}

@test "gaps name the machine that has both, and its command fills the gap" {
	{
		machine '.inventory.confinements = [] | .inventory.kernel = "6.2"'
		cell
		cell '.id = "c2" | .confinement = "container"'
		machine '.name = "near" | .identity = "n1"'
	} | import_records
	run -0 cordon matrix --gaps --format json
	json_is '[.gaps[] | select(.machine == "far") | [.state, .confinement, .fill.machine]]
		== [["stale", "landlock", "near"], ["stale", "container", null]]'
	json_is 'any(.gaps[]; .vendor == "proc" and .confinement == "seatbelt" and .fill == null)'
	here='.gaps[] | select(.vendor == "proc" and .confinement == "namespaces")'
	sh -c "$(jq -r "$here | .fill.command" <<<"$output")"
	run -0 cordon matrix --gaps --format json
	json_is "[$here] == []"
	run -0 cordon matrix --gaps
	said "on near: cordon measure tool --confinement landlock --vendor-sandbox off"
	said "no machine has both"
}

@test "show finds a cell, a probe or a run by the start of its id" {
	import_mixture
	run -0 cordon show cfr
	said "| kept words"
	said "tool go"
	run -0 cordon show cs --format json
	json_is '.cells[0] | .stale and .turns.confined.output == "kept words"'
	run -2 cordon show cf
	said "cfailed, cfresh"
	run -2 cordon show 'c%'
	said "no run, measurement or probe"

	cordon run -- echo marker
	run -0 cordon show r
	said marker
	cordon probe
	probe=$(cordon matrix --format json | jq -r '.machines[0].probe')
	run -0 cordon show "$probe" --format json
	json_is --arg id "$probe" '.id == $id and .source == "here"'
	run -0 cordon show "$probe"
	said namespaces
	run -0 cordon matrix --machine local --format markdown
	said "| The host can jail | yes |"
	said "| The vendor is jailed | unmeasured |"
	said "| Egress is cut | yes |"
}

@test "bad options get one line" {
	for words in "--machine nowhere" "--gaps --history" "--gaps --format html" "--format pdf"; do
		# shellcheck disable=SC2086
		run -2 cordon matrix $words
		[[ ${#lines[@]} == 1 ]]
	done
}

@test "a read-only ledger can be read, and a write is refused by name" {
	! is_root || skip "needs an ordinary user, whom a directory's mode binds"
	import_mixture
	{ machine && cell; } | write_export more
	chmod -R a-w "$STATE"
	run -0 cordon matrix --machine far
	said cfresh
	refused state-unwritable cordon import more
}

@test "a full disk is refused by name, and the ledger stays whole and readable" {
	is_root || skip "needs root, to mount a small disk"
	mkdir -p "$STATE"
	{ machine && cell; } | write_export more
	export -f import_records write_export seal machine cell
	# shellcheck disable=SC2016
	run -0 unshare --mount bash -ec 'mount -t tmpfs -o size=512k tmpfs "$STATE"
		{ machine && cell ".id = \"cfirst\""; } | import_records
		head -c 1M /dev/zero >"$STATE/ballast" || true
		cordon import more || echo "status $?"
		cordon matrix --machine far
		rm "$STATE/ballast"
		cordon import more'
	said "refused: state-unwritable"
	said "status 125"
	said cfirst
	said "1 new"
}

@test "a file that is no ledger is named and left alone" {
	mkdir -p "$STATE"
	seq 1000 >"$STATE/ledger.db"
	{ machine && cell; } | write_export more
	for words in matrix "import more"; do
		# shellcheck disable=SC2086
		run -125 cordon $words
		said "ledger.db: file is not a database; move it aside"
	done
	seq 1000 | cmp - "$STATE/ledger.db"
}
