#!/usr/bin/env bats
# export, verify and import.
# Runs as: user

load ../lib/common
load ../lib/evidence

elsewhere() { XDG_STATE_HOME=$T/elsewhere "$@"; }

stored() { sqlite3 "$STATE/ledger.db" 'SELECT count(*) FROM cells' 2>/dev/null || echo 0; }

# not_imported FILE TEXT [OPTION...]
not_imported() {
	run -125 cordon verify "$1" "${@:3}"
	said "$2"
	run -125 cordon import "$1" "${@:3}"
	said "$2"
	[[ ${#lines[@]} == 1 && $(stored) == 0 ]]
}

make_key() {
	ssh-keygen -q -t ed25519 -N '' -C '' -f "$1"
	echo "$1@example.test $(cat "$1.pub")" >"$1.signers"
}

@test "a real cell travels signed, whole and once, and opens no gate" {
	make_key key
	run -0 elsewhere cordon measure proc --confinement namespaces --format json
	id=$(jq -r '.cells[0].id' <<<"$output")
	elsewhere cordon decide proc --confinement namespaces
	elsewhere cordon export -o out --sign key
	ssh-keygen -Y verify -f key.signers -I key@example.test -n cordon -s out.sig <out

	run -0 cordon verify out --allowed-signers key.signers
	said "signed by key@example.test"
	said "1 NESTS"
	[[ ! -e $STATE/ledger.db ]]
	run -0 cordon import out --allowed-signers key.signers --format json
	json_is '.cells == 1 and .added == .cells + .probes'
	run -0 cordon import out --allowed-signers key.signers --format json
	json_is '.added == 0'

	facts='.cells[0] | del(.machine, .source, .signer)'
	there=$(elsewhere cordon show "$id" --format json | jq "$facts")
	run -0 cordon show "$id" --format json
	json_is '.cells[0] | .source == "imported" and .signer == "key@example.test"'
	[[ $(jq "$facts" <<<"$output") == "$there" ]]
	run -3 cordon decide proc --confinement namespaces
}

@test "importing one's own export demotes nothing" {
	cordon measure proc --confinement namespaces
	cordon export -o out
	run -0 cordon import out --format json
	json_is '.added == 0 and .signed == false'
	run -0 cordon matrix --format json
	json_is '(.machines | length) == 1 and ([.cells[].source | values] == ["here"])'
}

@test "a changed, cut, extended or oversized file is refused with nothing imported" {
	{ machine && cell && cell '.id = "c2"'; } | write_export good
	sed 's/kept words/other words/' good >changed
	not_imported changed "was changed"
	head -n -1 good >no-end
	not_imported no-end "cut short"
	head -c -1 good >no-newline
	not_imported no-newline "cut short"
	cp good extended
	cell >>extended
	not_imported extended "follows its end"
	truncate -s 1025M huge
	not_imported huge "larger than the limit"
	: >empty
	not_imported empty "neither an export"
	mkfifo pipe
	not_imported pipe "not a regular file"
	cordon import good
	[[ $(stored) == 2 ]]
}

@test "one bad record refuses the good ones before it" {
	while IFS='|' read -r change complaint; do
		{ machine && cell && cell ".id = \"c2\" | $change"; } | write_export bad
		not_imported bad "line 4: $complaint"
	done <<-'END'
		.verdict = "COLLIDES"|cell c2 says COLLIDES, but its checks give NESTS
		.machine = "other"|machine: must be far
		.vendor = "a b"|vendor: must be a name
		.checks.inside.outcome = "fine"|checks: inside: outcome: must be not-asked
		.measured_at = "2030-13-01T00:00:00Z"|measured_at: must be a time
		.turns.confined.output = "x" * 65537|turns: confined: output: must be text of at most
		.id = "r2"|id: must be
	END
}

@test "a long file is read whole, and a bad line far into it is named and undoes the rest" {
	machine >lines
	cell | jq -c 'range(1000) as $n | .cell.id = "c\($n)"' >>lines
	sed '900s/^/x/' lines | write_export broken
	run -125 cordon import broken
	said 'line 901: not JSON'
	write_export whole <lines
	run -0 cordon import whole --format json
	json_is '.cells == 1000 and .added == 1000'
}

@test "a signature must be there, by a listed key, and over these bytes" {
	make_key key
	make_key other
	{ machine && cell; } | elsewhere import_records
	elsewhere cordon export -o out --sign key --machine far
	not_imported out "signer is not found" --allowed-signers other.signers
	not_imported out "there is no"

	head -n -1 out | sed 's/kept words/other words/' | seal resealed
	not_imported resealed ".sig file is not beside it"
	mkfifo resealed.sig
	not_imported resealed "resealed.sig is not a regular file" --allowed-signers key.signers
	rm resealed.sig
	cp out.sig resealed.sig
	not_imported resealed "does not match its signature" --allowed-signers key.signers

	head -n -1 out | sed 's/"signed":true/"signed":false/' | seal stripped
	not_imported stripped "has no signature" --allowed-signers key.signers
	install -D key.signers "$HOME/.config/cordon/allowed_signers"
	run -125 cordon verify stripped
	said "has no signature"

	cordon import stripped
	cordon import out
	cordon import stripped
	run -0 cordon show c1
	said "imported, signed by key@example.test"
}

@test "a record cannot claim to have been taken here, or to be signed" {
	cordon measure proc --confinement landlock
	cordon export -o own
	head -n -1 own | jq -c 'if .cell then .cell += {id: "cforged", confinement: "namespaces",
		source: "here", signer: "someone"} else . end' | seal forged
	cordon import forged
	run -0 cordon show cforged --format json
	json_is '.cells[0] | .verdict == "NESTS" and .source == "imported" and .signer == null'
	cordon decide proc --confinement landlock
	run -3 cordon decide proc --confinement namespaces
}

@test "two machines with one name stay two" {
	{ machine && cell; } | import_records
	{ machine '.identity = "f2"' && cell "$COLLIDES"; } | import_records
	run -0 cordon matrix --format json
	json_is '[.cells[] | select(.id == "c1") | [.machine[:4], .verdict]]
		== [["far", "NESTS"], ["far-", "COLLIDES"]]'
}

@test "a cell taken by hand is marked everywhere, even after another export" {
	cell 'del(.id, .turns, .finished, .provenance)' | jq '{cells: [.cell]}' >hand.json
	cordon import hand.json
	run -0 cordon import hand.json
	said "0 new"
	for format in text markdown html; do
		run -0 cordon matrix --machine far --format $format
		said "by hand, unsigned"
	done
	cordon export -o out --machine far
	elsewhere cordon import out
	run -0 elsewhere cordon matrix --machine far --format json
	json_is '[.cells[] | [.source, .verdict, .provenance.boundary]]
		== [["hand", "NESTS", "supplied"]]'
}

@test "a misspelt check is refused, and this machine's cell by hand goes stale with what it states" {
	by_hand() { cell "del(.id, .provenance) | .machine = \"local\" | .vendor = \"proc\" | $1" | jq '{cells: [.cell]}' >hand.json; }
	by_hand '.checks |= (.insde = .inside | del(.inside))'
	run -125 cordon import hand.json
	said "unknown check 'insde'"
	by_hand ".version = \"$(cordon --version | cut -d' ' -f2)\""
	cordon import hand.json
	by_hand '.version = "0.0.1" | .confinement = "namespaces"'
	cordon import hand.json
	run -0 cordon matrix --format json
	json_is '[.cells[] | select(.id) | [.confinement, .stale]] == [["namespaces", true], ["landlock", false]]'
}

@test "another verdict under a known id is counted as disputed, and history follows the clock" {
	{ machine && cell; } | import_records
	run -0 cordon import "$T/records" --format json
	json_is '.added == 0 and .disputed == 0'
	{ machine && cell "$COLLIDES" && cell "$COLLIDES"' | .id = "c0" | .measured_at = "2030-01-01T04:00:00+05:00"'; } | write_export other
	run -0 cordon import other
	said 'disputed: for 1 cell'
	run -0 cordon matrix --history
	said 'changed: COLLIDES at 1.0, NESTS at 1.0'
}

@test "an export is not written over cordon's own state" {
	cordon measure proc --confinement namespaces >/dev/null
	run -2 cordon export -o "$STATE/ledger.db"
	said "among cordon's own"
	run -0 cordon matrix
	said NESTS
}

@test "an imported probe says so, and only what it saw refused is a no" {
	{ machine && jq -cn '{probe: {id: "p1", machine: "far", measured_at: "2030-01-01T00:00:00Z",
		claims: {host_can_jail: {answer: "refused"}, egress_cut: {answer: "broken"}}}}'; } |
		import_records
	run -0 cordon show p1
	said "imported, unsigned"
	said "host can jail    no: refused"
	said "egress cut       unmeasured: broken"
}

@test "a failed export leaves what was there" {
	make_key key
	echo before >out
	run -125 cordon export -o out --sign missing
	said "cannot sign with"
	[[ $(cat out) == before ]]
	run -2 cordon export -o key --sign key
	ln -s out link
	run -2 cordon export -o link
	said "not a regular file"
	run -2 cordon export
	cordon export -o - >piped
	cordon verify piped
}
