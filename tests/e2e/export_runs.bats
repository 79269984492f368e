#!/usr/bin/env bats
# Runs in an export: signing, verifying and importing them.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/audit
load ../lib/evidence

auditor() { HOME=$T/auditor cordon "$@"; }

setup() {
	common_setup
	mkdir "$T/auditor"
	three_runs
}

@test "runs are signed with the cells, and an auditor verifies, imports and exports them whole" {
	ssh-keygen -q -t ed25519 -N '' -f "$T/key"
	echo "approver $(cat "$T/key.pub")" >"$T/signers"
	cordon export --runs -o "$T/file" --sign "$T/key"
	run -0 auditor verify "$T/file" --allowed-signers "$T/signers"
	said 'verified 3 runs, '
	for added in 3 0; do
		run -0 auditor import "$T/file" --allowed-signers "$T/signers" --format json
		json_is ".added_runs == $added and .disputed_runs == 0"
	done
	run -0 auditor runs --format jsonl
	json_is --slurp 'length == 3 and all(.signer == "approver" and .integrity == "intact" and .exit_code == 0)'
	run -0 auditor show "$B"
	said 'echo second'
	run -0 auditor verify --runs
	said 'verified 0 runs'
	run -2 auditor show last
	run -0 auditor writable list --format json
	json_is '.writable == []'
	auditor export --runs -o - | jq -j --arg id "$B" 'select(.run.id == $id).run.journal' | cmp - "$STATE/runs/$B.jsonl"
	run -0 cordon import "$T/file" --allowed-signers "$T/signers"
	said '0 runs added'
}

@test "without --runs an export has none and keeps format 1, and --since chooses among them" {
	run -0 cordon export -o -
	json_is --slurp '.[0].format == 1 and all(has("run") | not)'
	run -0 cordon export -o - --runs --since "$(head -1 "$STATE/runs/$C.jsonl" | jq -r .at)"
	json_is --slurp --arg id "$C" '.[0].format == 2 and map(.run.id | values) == [$id]'
}

@test "an export does not hide a run that was edited or removed" {
	sed -i s/second/other/ "$STATE/runs/$B.jsonl"
	rm "$STATE/runs/$C.jsonl"
	run -0 cordon export --runs -o "$T/file"
	said '2 of its runs do not verify'
	run -1 auditor verify "$T/file"
	said '2 runs did not verify'
	auditor import "$T/file"
	run -0 auditor runs --format json
	json_is '[.runs[].integrity] == ["removed", "edited", "intact"]'
}

@test "a forged run is rejected, and no import replaces a stored one" {
	cordon export --runs -o "$T/file"
	for change in s/second/other/ "s|\"id\":\"$B\"|\"id\":\"../escaped\"|" 's/"intact"/"fine"/'; do
		head -n -1 "$T/file" | sed "$change" | seal "$T/forged"
		run -125 auditor import "$T/forged"
		run -0 auditor runs --format json
		json_is '.runs == []'
	done
	auditor import "$T/file"
	rewrite_record second other
	cordon export --runs -o "$T/file"
	run -0 auditor import "$T/file"
	said 'disputed: for 2 runs'
	run -0 auditor show "$B"
	said 'echo second'
}
