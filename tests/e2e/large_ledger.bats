#!/usr/bin/env bats
# Reports and exports hold one machine in memory at a time, however many the ledger has.
# Runs as: user
# shellcheck disable=SC2016

load ../lib/common
load ../lib/evidence

# 32 machines of 32 cells. Each cell has 16 KiB of text, so the ledger holds 16 MiB.
machines() {
	{ machine && cell "$COLLIDES"; } | jq -cs '.[0].machine as $machine | .[1].cell as $cell
		| range(32) | "far\(.)" as $name
		| {machine: ($machine + {name: $name, identity: $name})},
			(range(32) | {cell: ($cell + {id: "c\($name)x\(.)", machine: $name, vendor: "v\(.)",
				remedy: ("r" * 4000), command: [range(3) | "w" * 4000]})})'
}

@test "a fleet is exported and reported in less memory than its cells would take" {
	echo '{"type":"cordon-evidence","format":1}' >fleet
	machines >>fleet
	echo "{\"end\":{\"digest\":\"$(b2sum -l 256 fleet | cut -d' ' -f1)\"}}" >>fleet
	cordon import fleet
	ssh-keygen -q -t ed25519 -N '' -f key
	echo "me $(cat key.pub)" >signers

	within 16 cordon export --machine all -o out --sign key
	run -0 cordon verify out --allowed-signers signers
	said "verified 1024 cells"
	for words in "--format text" "--format json" "--format markdown" "--format html" --history \
		"--gaps --format json"; do
		# shellcheck disable=SC2086
		within 16 cordon matrix $words >report
		grep -q cfar31x31 report
	done
}

@test "an export that cannot be written leaves the old one, and no draft" {
	{ machine && cell '.turns.confined.output = "o" * 60000'; } | import_records
	cordon export --machine far -o out
	before=$(b2sum out)
	run -125 bash -c 'trap "" XFSZ; ulimit -f 40; exec cordon export --machine far -o out'
	said "File too large"
	[[ $(b2sum out) == "$before" && $(ls) == out ]]
}

@test "an export hashes the files of the measured vendors only" {
	cordon measure proc --confinement namespaces
	run -0 --separate-stderr cordon export -o -
	json_is --slurp 'map(.machine | values)[0].inventory.vendors
		| length > 1 and (map_values(.vendor_digest | values) | keys == ["proc"])'
	# Without a digest, the version says whether a cell is stale.
	{ machine '.inventory.vendors.tool.vendor_digest = null' && cell &&
		cell '.id = "c2" | .confinement = "namespaces" | .version = "0.9"'; } | import_records
	run -0 cordon matrix --machine far --format json
	json_is '[.cells[] | select(.stale).id] == ["c2"]'
}
