#!/usr/bin/env bats
# `cordon decide` for CI and for an auditor: several vendors, --require and --from.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/evidence
load ../lib/vendors

setup() {
	common_setup
	with_toy
	cordon run -q -- toy
	cordon probe >/dev/null
}

# Another home, with no ledger, profile or configuration, and no toy on PATH.
auditor() {
	mkdir -p "$T/auditor"
	env -u XDG_STATE_HOME -u XDG_CONFIG_HOME HOME="$T/auditor" PATH=/usr/bin:/bin "$CORDON" "$@"
}

# forge JQ-FILTER: passes each record of the export "out" through the filter, into "forged".
forge() { head -n -1 out | jq -c "$1" | seal forged; }

TOY='(.machine | objects | .decisions[] | select(.vendor == "toy"))'
LEAK='.checks.outside = {outcome: "allowed"} | del(.verdict)'

@test "several vendors give a list and the worst exit code, and one keeps its own object" {
	run -0 --separate-stderr cordon decide toy --format json
	json_is '.vendor == "toy" and .answer == "yes" and (has("decisions") | not)'
	run -3 --separate-stderr cordon decide toy agent-loop toy --format json
	json_is '[.decisions[] | [.vendor, .answer]] == [["toy", "yes"], ["agent-loop", "unknown"]]'
	configure 'vendors: {toy: {write: ~/}}'
	run -1 cordon decide agent-loop toy
	said "May agent-loop work"
	said "May toy work"
	run cordon decide toy no-such
	((status > 1 && status != 3))
	never_said "May toy"
}

@test "--require makes the named claims decide the exit code" {
	run -0 cordon decide toy --require host_can_jail,vendor_jailed,egress_cut,secrets_hidden
	echo TOKEN=abc >.env
	run -0 cordon decide toy
	run -0 cordon decide toy --require egress_cut
	run -1 --separate-stderr cordon decide toy --require 'egress_cut, secrets_hidden' --format json
	json_is '.answer == "yes" and .required == {claims: ["egress_cut", "secrets_hidden"], answer: "no"}'
	run -1 cordon decide toy --require secrets_hidden --require egress_cut
	run -0 cordon decide toy agent-loop --require host_can_jail
	run -3 cordon decide toy agent-loop --require vendor_jailed
	run -2 cordon decide toy --require egres_cut
	said "did you mean egress_cut"
	run -2 cordon decide toy --require ,
}

@test "an auditor gets the same decision from a signed export, and learns who signed it" {
	ssh-keygen -q -t ed25519 -N '' -C '' -f key
	echo "approver@example.test $(cat key.pub)" >signers
	run -0 --separate-stderr cordon decide toy --format json
	local facts='[.answer, .claims, .policy, .cell.id, .launch]' there
	there=$(jq -c "$facts" <<<"$output")
	cordon export -o out --sign key
	[[ $(head -n 1 out | jq .format) == 1 ]]
	mkdir -p "$T/auditor/.config/cordon"
	echo 'not: [valid' >"$T/auditor/.config/cordon/config.yaml"
	run -0 --separate-stderr auditor decide --from out toy --allowed-signers signers --format json
	json_is "$facts == $there"
	json_is '.signer == "approver@example.test" and .differences == []'
	run -0 auditor decide --from out toy --allowed-signers signers --require egress_cut
	said "signed by approver@example.test"
	[[ ! -e $T/auditor/.local/state/cordon/ledger.db ]]
	forge "$TOY.command = \"other\""
	cp out.sig forged.sig
	run -125 auditor decide --from forged toy --allowed-signers signers
	never_said "May toy"
	run -2 auditor decide --from out --confinement landlock
}

@test "the answer comes from the evidence and the policy, whatever the record says" {
	cordon export -o out
	forge .
	run -0 auditor decide --from forged
	said "May toy work"
	said "left out unless you name them: agent-loop"
	said unsigned
	never_said Warning
	forge "if .cell then .cell |= ($LEAK) else . end"
	run -1 auditor decide --from forged toy
	said "recorded as yes, but the evidence gives no"
	forge "., (select(.cell) | .cell |= ($LEAK | .id += \"x\"))"
	run -1 auditor decide --from forged toy
	said "a later one replaces"
	forge 'select(.cell | not)'
	run -3 auditor decide --from forged
	said "is not in the evidence"
	for change in '.cell.source = "hand"' '.cell.source = "imported"' '.cell.provenance.kernel = "0.1"'; do
		forge "if .cell then $change else . end"
		run -3 auditor decide --from forged toy
	done
	forge 'select(.probe | not)'
	run -3 auditor decide --from forged toy --require egress_cut

	echo 'run: {write: ~/}' >wide.yaml
	cordon export -o out --config wide.yaml
	forge "$TOY.answer = \"yes\""
	run -1 auditor decide --from forged toy
	forge "$TOY.policy.settings |= map(select(.key != \"write\"))"
	run -125 auditor decide --from forged toy
	said "digest does not match"
	forge "$TOY.format = 99"
	run -125 auditor decide --from forged toy
	said "newer format"
}

@test "an export without the decision gives unknown, and a faulty configuration still exports" {
	cordon export -o out
	run -3 auditor decide --from out toy no-such
	said "May toy work"
	said "no decision for no-such"
	run -2 auditor decide --from out --machine no-such
	configure 'not: [valid'
	run -0 cordon export -o out
	said "holds no decision"
	run -3 --separate-stderr auditor decide --from out --format json
	json_is '[.decisions[].answer] == ["unknown"]'
	run -0 auditor verify out
}

@test "an imported decision reaches the page and a further export, and goes with its machine" {
	configure 'run: {allow_net: "*.com"}'
	cordon run -q -- toy
	cordon export -o out --runs
	auditor import out
	local far
	far=$(auditor machine list --format json | jq -r '.machines[] | select(.local | not).name')
	run -0 auditor matrix --format html --machine "$far"
	said "<b>2</b> gated"
	said "Recomputed from an export"
	said "allows *.com"
	never_said Warning
	auditor export --machine all -o relayed
	run -0 --separate-stderr auditor decide --from relayed --machine "$far" toy --format json
	json_is '.relayed and .claims.egress_cut.answer == "no" and .differences == []'
	auditor machine remove "$far"
	[[ $(sqlite3 "$T/auditor/.local/state/cordon/ledger.db" 'SELECT count(*) FROM decisions') == 0 ]]
}
