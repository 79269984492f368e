#!/usr/bin/env bats
# The chain of runs: `verify --runs`, retention, and choosing and exporting runs.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/audit

FIXTURES=$BATS_TEST_DIRNAME/../fixtures/format-1

@test "each run follows the link before it, and the digests are those that the manual gives" {
	run -0 cordon verify --runs
	said 'verified 0 runs'
	three_runs
	run -0 cordon verify --runs
	said 'verified 3 runs: 3 intact'
	run -0 cordon show "$B" --format json
	json_is --arg link "$(sed -n 2p "$STATE/chain" | jq -r .digest)" '.previous == $link'
	before=$(cat "$STATE/chain" "$STATE"/runs/*.jsonl)
	rewrite_record absent absent
	[[ $(cat "$STATE/chain" "$STATE"/runs/*.jsonl) == "$before" ]]
}

@test "each way of changing the record names the run" {
	three_runs
	cp -a "$STATE" "$T/whole"
	local a=$STATE/runs/$A.jsonl b=$STATE/runs/$B.jsonl c=$STATE/runs/$C.jsonl chain=$STATE/chain
	while IFS='|' read -r id integrity change; do
		echo "$change"
		eval "$change"
		found "$id" "$integrity"
		rm -rf "$STATE"
		cp -a "$T/whole" "$STATE"
		cordon verify --runs
	done <<-E
		$B|edited|sed -i s/second/other/ $b
		$C|edited|sed -i '\$d' $c
		$B|edited|tac $T/whole/runs/$B.jsonl >$b
		$B|edited|sed -i 's/,"digest":"[0-9a-f]*"}\$/}/' $b
		$B|edited|: >$b
		$C|edited|printf '{"event":"end","exit_code":7}' >>$c
		$C|edited|printf x >>$c
		$B|edited|rm $b; mkfifo $b
		$B|edited|append_sealed $b '{"event":"start","plan":{"confined":true}}'
		$B|edited|append_sealed $b '{"event":"end","exit_code":7}'
		$B|edited|append_sealed $b '{"event":"door","host":"a.test"}'
		$C|edited|sed -i '\$d' $c $chain; append_sealed $c '{"event":"start","plan":{}}'
		$C|edited|sed -i '\$d' $c $chain; append_sealed $c '{"event":"end","plan":{}}'
		$A|removed|rm $a
		$B|removed|rm $b; append_sealed $chain '{"event":"refusal","run":"$B"}'
		$B|removed|rm $b; echo '{"event":"pruned","run":"r00000001aaaaaaa","runs":["$B"]}' >>$chain
		$C|removed|rm $c
		$B|removed|rm -r $STATE/runs
		$A|reordered|mv $a $T/x; mv $b $a; mv $T/x $b
		$B|reordered|sed -i '1,2{H;d};4G' $chain; sed -i '/^\$/d' $chain
		$C|reordered|rm $b; sed -i /$B/d $chain
		$C|unlinked|sed -i /$C/d $chain
		$A|unlinked|rm $chain
		r00000001aaaaaaa|unlinked|cp $a $STATE/runs/r00000001aaaaaaa.jsonl
	E
	append_sealed "$b" '{"event":"checkpoint"}'
	cordon verify --runs
}

@test "a byte changed at random is caught, in a finished run, a killed one and the chain" {
	cordon run -q true
	run cordon run -q --allow-net a.test -- sh -c 'curl -sm5 http://refused.test; exit 3'
	background cordon run -q -- sh -c 'touch up; sleep 60'
	eventually test -e up
	kill -KILL "$!"
	wait "$!" || true
	python3 - "$STATE" <<-'E'
		import pathlib, random, subprocess, sys
		state, chance = pathlib.Path(sys.argv[1]), random.Random(19)
		def verify():
		    return subprocess.run(["cordon", "verify", "--runs"], capture_output=True, text=True)
		for path in [*sorted(state.glob("runs/*.jsonl")), state / "chain"]:
		    whole = path.read_bytes()
		    places = [0, len(whole) - 1, len(whole) - 4, whole.index(b"\n")]
		    for place in places + [chance.randrange(len(whole)) for _ in range(40)]:
		        byte = chance.choice([b for b in (0, 10, 32, chance.randrange(256)) if b != whole[place]])
		        path.write_bytes(whole[:place] + bytes([byte]) + whole[place + 1:])
		        done = verify()
		        assert done.returncode == 1, (path, place, byte, done)
		        assert path.name == "chain" or f"{path.stem} edited" in done.stdout, (place, byte, done)
		    path.write_bytes(whole)
		    assert verify().returncode == 0
	E
}

@test "200 launches at once leave one chain, which verifies while they run" {
	local pids=() pid
	for _ in {1..200}; do
		cordon run -q true 3>&- &
		pids+=("$!")
		((${#pids[@]} % 40)) || cordon verify --runs >/dev/null
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	run -0 cordon verify --runs
	said 'verified 200 runs: 200 intact'
	run -0 cordon runs --format jsonl
	json_is --slurp 'map(.previous) | unique | length == 200'
}

@test "kill -9 at random moments leaves a chain that verifies" {
	cordon run -q true
	python3 - <<-'E'
		import random, subprocess, time
		chance, command = random.Random(19), ["cordon", "run", "-q", "true"]
		began = time.monotonic()
		subprocess.run(command, check=True)
		whole = time.monotonic() - began
		for _ in range(60):
		    with subprocess.Popen(command) as launch:
		        time.sleep(chance.uniform(0, whole * 1.2))
		        launch.kill()
	E
	cordon run -q true
	cordon verify --runs
}

@test "a kill at each write of a launch, or within one, leaves a chain that verifies" {
	cordon run -q true
	for nth in 1 2; do
		run -137 strace -o /dev/null -P "$STATE/chain" -e "inject=write:signal=KILL:when=$nth" cordon run -q true
		cordon verify --runs
	done
	printf '{"event":"start","at":"20' >>"$STATE/chain"
	cordon verify --runs
	cordon run -q true
	run -0 cordon verify --runs
	said '4 runs: 3 intact, 1 unchained'
	said 'its command was never started'
}

@test "a journal from before the chain is read, and is called unchained" {
	id=$(jq -r '.id | values' "$FIXTURES/journal.jsonl")
	install -D -m 600 "$FIXTURES/journal.jsonl" "$STATE/runs/$id.jsonl"
	cordon run -q true
	run -0 cordon verify --runs --format json
	json_is --arg id "$id" '.runs | map({(.integrity): .id}) | add | .unchained == $id and length == 2'
	run -0 cordon show "$id" --format json
	json_is 'has("previous") and .previous == null'
	run -0 cordon matrix --format html
	said '<b>1</b> unchained'
	cmp "$FIXTURES/journal.jsonl" "$STATE/runs/$id.jsonl"
}

@test "audit.keep sets retention, whatever --config says, and pruning leaves a mark" {
	own_config 'audit: {keep: 400d}'
	three_runs
	touch -d '401 days ago' "$STATE/runs/$A.jsonl" "$STATE/runs/.pruned"
	touch -d '399 days ago' "$STATE/runs/$B.jsonl"
	cordon run -q --config /dev/null true
	[[ ! -e $STATE/runs/$A.jsonl && -e $STATE/runs/$B.jsonl ]]
	own_config 'audit: {keep: [1d'
	run -0 cordon prune --yes
	said 'every journal is kept'
	own_config 'audit: {keep: 1 year}'
	run -0 cordon prune --dry-run
	said "$B"
	[[ -e $STATE/runs/$B.jsonl ]]
	cordon prune --yes
	run -0 cordon verify --runs
	said '4 runs: 2 intact, 2 pruned'
	said 'which is early'
	run -0 cordon matrix --format html
	said 'runs were pruned'
	sed -i "/pruned/s/$B/$C/" "$STATE/chain"
	found "$B" removed
}

@test "a mistake in audit: is named, and a workspace cannot have it" {
	for bad in 'keep: 400' 'keep: 6m' 'keep: soon' 'keep: [1d]' 'syslog: maybe' 'sylog: true'; do
		own_config "audit: {$bad}"
		run -125 cordon run true
		said 'config.yaml:1: '
	done
	own_config $'audit:\r\n  syslog: No\r\n  keep: Forever\r'
	cordon run true
	echo 'audit: {keep: 1s}' >.cordon.yaml
	run -125 cordon trust
	said "a workspace's file cannot have"
}

@test "runs chooses by time and agent, and prints one run a line" {
	mkdir -p "$STATE/runs"
	for day in {01..25}; do
		jq -nc --arg day "$day" '{event: "start", at: "2020-03-\($day)T12:00:00.000Z", format: 1,
			plan: {vendor: (if $day < "04" then "codex" else null end), command: ["a\nb\u009b"]}}' >"$STATE/runs/r$day.jsonl"
	done
	cordon run -q true
	while IFS='|' read -r count since; do
		run -0 env TZ=XXX-13 cordon runs --format jsonl --since "$since"
		((${#lines[@]} == count)) || fail "$since gave ${#lines[@]}"
		json_is --slurp 'all(has("id") and has("previous"))'
	done <<-E
		26|2020-01-01
		2|2020-03-25T12:00:00Z
		1|2020-03-25T12:00:00.001Z
		2|2020-03-25T14:00:00+02:00
		2|2020-03-26
		1|2020-03-26 01:01
		2|@1585137600
		1|1h
		1|2 Days ago
		1|yesterday
		26|99y
		0|2999-01-01
	E
	run -0 cordon runs --vendor codex --since 2020-03-02T00:00Z --format json
	json_is '[.runs[].id] == ["r03", "r02"]'
	run -0 cordon runs --vendor codex --limit 1 --format jsonl
	json_is '.id == "r03"'
	for bad in soon 2020 2020-02-30 03/04/2020 2020-03-01T; do
		run -2 cordon runs --since "$bad"
		said 'such as 7d'
	done
}
