#!/usr/bin/env bats
# A damaged ledger row, a damaged journal or a hostile file costs little, and nothing is made up.
# shellcheck disable=SC2016,SC2154

load ../lib/common
load ../lib/evidence

sql() { sqlite3 "$STATE/ledger.db" "$1"; }

measure() { cordon measure agent-loop --confinement namespaces "$@"; }

decide() { cordon decide agent-loop --confinement namespaces; }

named_once() {
	[[ $(grep -c "damaged record in the ledger ($1, row" <<<"$stderr") == 1 ]] || fail "$stderr"
}

# Runs the command that the last message suggested.
repair() { sh -c "$(sed -n 's/.*to remove it, run: //p' <<<"$stderr")"; }

# items ITEM COUNT: that many items, with commas between them.
items() { python3 -c 'import sys; print(",".join([sys.argv[1]] * int(sys.argv[2])), end="")' "$@"; }

@test "a damaged newest cell counts as unmeasured, until it is measured again" {
	measure
	measure
	decide
	cp "$STATE/ledger.db" whole.db
	for change in "record = 'garbage'" "record = x'00ff'" "record = '[1]'" "record = 'null'" \
		"record = json_set(record, '\$.checks', 7)" "version = x'01'" "domain = NULL" \
		"slot = x'01'" "slot = 'junk'" "machine = x'01'" "source = 7" "finished = 'x'" \
		"finished = 0" "trust = -1" "trust = x'01'" "id = x''"; do
		echo "$change"
		cp whole.db "$STATE/ledger.db"
		sql "UPDATE cells SET $change WHERE rowid = (SELECT max(rowid) FROM cells)"
		run -3 --separate-stderr decide
		named_once cells
		run -0 --separate-stderr cordon matrix --format json
		named_once cells
		json_is '.cells | all(.verdict == null)'
		run -0 --separate-stderr measure
		decide
	done
}

@test "the gate does not fall back on an older cell, and every verb carries on" {
	measure
	id=$(measure --format json | jq -r '.cells[0].id')
	cordon run --gate require --confinement namespaces agent-loop --help
	sql "UPDATE cells SET record = '{' WHERE id = '$id'"
	refused cell-unmeasured cordon run --gate require --confinement namespaces agent-loop --help
	run -125 --separate-stderr cordon show "$id"
	named_once cells
	run -0 --separate-stderr cordon export -o out
	named_once cells
	run -0 cordon verify out
	said "verified 1 cell "
	run -0 --separate-stderr cordon measure proc --confinement namespaces
	named_once cells
	run -0 --separate-stderr cordon matrix --history
	named_once cells
	repair
	run -0 --separate-stderr cordon matrix --history
	never_said damaged
}

@test "a damaged probe, machine or output is named once, and the suggested command removes it" {
	probe() { echo '{"probe":{"id":"'"$1"'","machine":"far","measured_at":"2030-01-0'"$2"'T00:00:00Z"}}'; }
	{ machine && probe p1 1 && probe p2 2 && cell; } | import_records
	cp "$STATE/ledger.db" whole.db
	for change in "probes SET record = x'ff' WHERE id = 'p2'" "probes SET record = '7' WHERE id = 'p2'" \
		"cells SET output = 'junk'" "machines SET inventory = '{' WHERE name = 'far'" \
		"machines SET identity = x'ff' WHERE name = 'far'" \
		"machines SET destination = 7 WHERE name = 'far'" "machines SET name = x'ff' WHERE name = 'far'"; do
		echo "$change"
		cp whole.db "$STATE/ledger.db"
		sql "UPDATE $change"
		run -0 --separate-stderr cordon matrix --format json
		json_is '.machines | all(.probe != "p1")'
		run -0 --separate-stderr cordon matrix --format html
		named_once "${change%% *}"
		run -0 --separate-stderr cordon export -o out --machine all
		named_once "${change%% *}"
		cordon verify out
		repair
		run -0 --separate-stderr cordon export -o out --machine all
		never_said damaged
	done
}

@test "a journal that is cut at any length shows only what it holds" {
	whole=$BATS_TEST_DIRNAME/../fixtures/format-1/journal.jsonl
	mkdir -p "$STATE/runs"
	python3 - "$whole" "$STATE/runs" <<-'E'
		import json, subprocess, sys
		whole = open(sys.argv[1], "rb").read()
		first = whole.index(b"\n")
		def cordon(*words):
		    return subprocess.run(["cordon", *words], capture_output=True, text=True, check=True)
		def write(name, length):
		    with open(f"{sys.argv[2]}/{name}.jsonl", "wb") as out:
		        out.write(whole[:length])
		write("rcut", len(whole))
		true = set(cordon("show", "rcut").stdout.splitlines())
		assert any("uid" in line for line in true)
		for length in range(len(whole) - 1):
		    write("rcut", length)
		    shown = cordon("show", "rcut")
		    assert set(shown.stdout.splitlines()) - true == {"ended        cut"}, shown
		    assert ("uid" in shown.stdout) == (length >= first), shown
		    assert ("damaged" in shown.stderr) == (length not in (first, first + 1)), shown
		for length in range(len(whole) - 1):
		    write(f"r{length}", length)
		for run in json.loads(cordon("runs", "--limit", "5000", "--format", "json").stdout)["runs"]:
		    assert "exit_code" not in run and ("plan" in run or "damage" in run), run
	E
}

@test "a garbled journal is called damaged, and its missing facts are left out" {
	mkdir -p "$STATE/runs"
	printf '%s\n\0\377\n' '{"event":"start","plan":{"seat":"/s","egress":"wall","identity":{"uid":"x"}}}' \
		>"$STATE/runs/rodd.jsonl"
	run -0 cordon show rodd
	said "1 of its lines cannot be read"
	for word in uid writable "not cut" namespaces; do never_said "$word"; done
	run -0 --separate-stderr cordon runs --format json
	json_is '.runs[0] | .ending == "unknown" and .damage'
	run -0 cordon runs
	said "is damaged"
}

@test "a wrong file is refused before it is read whole" {
	echo "{\"cells\":[$(items {} 5000000)]}" >cells
	truncate -s 500M zeros
	echo '{"type":"cordon-evidence","format":1}' >headed
	truncate -s 500M headed
	for verb in verify import; do
		run -125 within 14 cordon "$verb" cells
		said "cell 1: "
		run -125 within 14 cordon "$verb" zeros
		said "neither an export"
		run -125 within 14 cordon "$verb" headed
		said "cut short"
	done
}

@test "no part of a file takes memory far beyond the file's size" {
	items {} 5000000 >many
	cat <(printf '{"cells":[{"x":[') many <(echo ']}]}') >in-cell
	cat <(printf '{"x":{"y":[') many <(echo ']},"cells":[]}') >in-member
	cat <(machine) <(printf '{"cell":[') many <(echo ']}') | write_export in-line
	for file in in-cell in-member in-line; do
		run -125 within 48 cordon import "$file"
		said "too many JSON values"
	done
	printf '{"cells":[%s,%s]}' "$(items '{"verdict":null}' 900000)" "$(cell | jq .cell)" >valid
	run -0 within 48 cordon import valid
	said "imported 1 cell"
}

@test "an inventory with long lists does not multiply in memory" {
	machine '.inventory.confinements = [range(15000) | "a"]
		| .inventory.vendors = ([range(128) | {key: "v\(.)", value: {}}] | from_entries)' | import_records
	run -0 within 48 cordon matrix --format json
}

@test "a file of cells must still be well-formed JSON" {
	for text in '{"cells":[],}' '{"cells":[]} x' '{"cells":[]' '{"cells":[],"cells":[]}' '{1:2,"cells":[]}' \
		'{"x":[1,],"cells":[]}' '{"x":[1 2],"cells":[]}' '{"x":[1},"cells":[]}' '{"cells":{}}' '[]'; do
		echo "$text" >file
		run -125 cordon verify file
		said "neither an export"
	done
	printf %s ' { "a\"]" : [ "],\\" , {"b":[1]} ] , "c\u0065lls" : [ ] , "z" : 1 } ' >file
	cordon verify file
}

@test "nothing that another machine sends takes memory far beyond its size" {
	mkdir "$T/reply" "$T/bin"
	cp "$BATS_TEST_DIRNAME/../fixtures/fleet/ssh" "$T/bin"
	PATH=$T/bin:$PATH
	cordon machine add box --ssh me@box.invalid
	machine | write_export "$T/reply/export"
	echo "{\"cells\":[$(items {} 2500000)]}" >"$T/reply/out"
	{
		printf '1000\n\0{"event":"start","id":"r00000001aaaaaaa"}\n{"event":"x","y":[%s]}\n' "$(items {} 2000000)"
		items '{"event":""}' 600000 | tr , '\n'
	} >"$T/reply/runs"
	run -125 within 128 cordon measure proc --machine box
	said "its answer cannot be read"
	run -0 within 128 cordon runs
	said "r00000001aaaaaaa is damaged"
	rm "$T/reply/runs"
	{ machine && echo "{\"probe\":[$(items {} 5000000)]}"; } | write_export "$T/reply/export"
	run -125 within 128 cordon probe --machine box
	said "too many JSON values"
}
