#!/usr/bin/env bats
# What format 1 wrote stays readable, whole. The fixtures are real output, and are never remade.
# Runs as: user

load ../lib/common
load ../lib/evidence

FIXTURES=$BATS_TEST_DIRNAME/../fixtures/format-1

# Every value of every record in the fixture's export comes out again. Later versions may add more.
exports_it_all() {
	run -0 cordon export -o - --machine "$(jq -r '.machine.name | values' "$FIXTURES/export.jsonl")"
	# shellcheck disable=SC2016
	json_is --slurp --slurpfile old "$FIXTURES/export.jsonl" '
		def records: map(.cell // .probe | values | del(.source, .signer, .reason));
		(records | INDEX(.id)) as $now | $old | records | length == 7 and all(.[];
			. as $was | all(paths(type != "object" and type != "array"); . as $path
				| ($now[$was.id] | getpath($path)) == ($was | getpath($path))))'
}

@test "a ledger of format 1 is read whole, and takes new records" {
	install -D -m 600 "$FIXTURES/ledger.db" "$STATE/ledger.db"
	exports_it_all
	cordon import "$FIXTURES/hand.json"
	exports_it_all
	run -0 cordon matrix --format json
	json_is '[.cells[].verdict | values] | sort == ["COLLIDES", "LEAKS", "NESTS", "NESTS"]'
}

@test "an export of format 1 is verified and read whole" {
	run -0 cordon import "$FIXTURES/export.jsonl" --allowed-signers "$FIXTURES/allowed_signers"
	said "signed by fixture@example.test"
	exports_it_all
}

@test "a journal of format 1 is read whole" {
	id=$(jq -r '.id | values' "$FIXTURES/journal.jsonl")
	install -D -m 600 "$FIXTURES/journal.jsonl" "$STATE/runs/$id.jsonl"
	run -0 cordon show "$id" --format json
	# shellcheck disable=SC2016
	json_is --slurpfile old "$FIXTURES/journal.jsonl" 'contains($old | add | del(.event, .at))'
	run -0 cordon show "$id"
	said "echo done >result"
}

@test "a configuration of format 1 is read whole" {
	mkdir -p "$HOME/shared/private" "$HOME/out"
	# Every key is understood, though a host may be unable to enforce the two limits.
	run cordon run --config "$FIXTURES/config.yaml" --dry-run -- true
	((status == 0)) || said "rule-unenforceable: --max-"
	grep -Ev 'max_(memory|processes)' "$FIXTURES/config.yaml" >"$HOME/config.yaml"
	run -0 --separate-stderr cordon run --config "$HOME/config.yaml" --dry-run --format json -- true
	json_is '[.. | scalars | tostring] | contains(["/shared/private", "/out", "GREETING",
		"*.example.test:8443", "18080", "18081", "/second", "90000", "/result"])'
}

@test "a newer format is refused, and left as it was" {
	install -D -m 600 "$FIXTURES/ledger.db" "$STATE/ledger.db"
	head -n -1 "$FIXTURES/export.jsonl" | sed '1s/"format":1/"format":3/' | seal newer
	sed 's/"format":1/"format":2/' "$FIXTURES/journal.jsonl" |
		install -D -m 600 /dev/stdin "$STATE/runs/rnewer.jsonl"
	before=$(cat "$STATE"/ledger.db* "$STATE"/runs/* | b2sum)
	for words in "import newer" "verify newer" "show rnewer"; do
		# shellcheck disable=SC2086
		run -125 cordon $words
		said "newer format"
	done
	[[ $(cat "$STATE"/ledger.db* "$STATE"/runs/* | b2sum) == "$before" ]]

	sqlite3 "$STATE/ledger.db" 'PRAGMA user_version = 2'
	before=$(b2sum "$STATE"/ledger.db*)
	for words in matrix "show c" "export -o out" "import $FIXTURES/hand.json" "measure proc" probe; do
		# shellcheck disable=SC2086
		run -125 cordon $words
		said "ledger.db has a newer format (2) than 1; upgrade cordon"
	done
	[[ $(b2sum "$STATE"/ledger.db*) == "$before" ]]
}
