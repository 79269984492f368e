#!/usr/bin/env bats
# What earlier versions stored in a home still opens. tests/fixtures/make-home made the fixtures:
# home-1 with the first release, and the others with formats that were added since.
# Runs as: user
# shellcheck disable=SC2016

load ../lib/common

FIXTURES=$BATS_TEST_DIRNAME/../fixtures

# Puts a fixture where it was made, with the repository that it had.
move_in() {
	export HOME=/run/lock/home
	STATE=$HOME/.local/state/cordon
	cp -r "$FIXTURES/$1" "$HOME"
	chmod -R go= "$HOME"
	install -D "$FIXTURES/vendors/toy" "$HOME/bin/toy"
	PATH=$HOME/bin:$PATH
	cd "$HOME/work" || return
	git init -q --template=
	mkdir .git/hooks
	cp ../git-config .git/config
}

teardown() {
	common_teardown
	rm -rf /run/lock/home
}

# Every value in each journal is in what `show` prints.
journals_are_whole() {
	local journal
	for journal in "$STATE"/runs/*.jsonl; do
		run -0 cordon show "$(basename "$journal" .jsonl)" --format json
		json_is --slurpfile lines "$journal" '. as $run | (.damage | not) and all($lines[];
			. as $line | del(.event, .at, .digest) as $facts
			| any($run, $run.events[]; contains($facts)))'
	done
}

@test "the first release's journals and ledger are read, and its runs' paths are distrusted" {
	move_in home-1
	journals_are_whole
	run -0 cordon verify --runs
	said "3 unchained"
	run -0 cordon matrix --machine fixture --format json
	json_is 'any(.cells[]; .vendor == "toy" and .verdict == "NESTS" and .check_set == 1)'
	run -0 cordon writable list --format json
	json_is --arg work "$PWD" 'any(.writable[]; .path == $work)'
}

@test "the first release's trust, configuration, seats and profiles are used" {
	move_in home-1
	run -0 --separate-stderr cordon run -- sh -c 'echo "$GREETING $(cat ~/note) $(cat "$0")"' "$HOME/data/file"
	[[ $output == "hello default shared" ]]
	said "trusted.test"
	run -0 --separate-stderr cordon run --seat second -- sh -c 'cat ~/note'
	[[ $output == second ]]
	run -0 cordon vendors --format json
	json_is '[.vendors[] | select(.source == "user" and .error == null).name] == ["codex", "toy"]'
	run -0 cordon run --vendor-sandbox off -- toy
	said "toy ran, wall off"
	run -0 cordon runs --limit 1 --format json
	[[ $(<"$(jq -r '.runs[0].plan.seat' <<<"$output")/note") == agent ]]
	run -0 cordon verify --runs
	said "3 intact, 3 unchained"
	echo '# changed' >>.cordon.yaml
	refused policy-untrusted cordon run -- true
}

@test "chained journals, a prune mark and the system log's lines verify, and the chain goes on" {
	move_in home-2
	journals_are_whole
	# A line counts only if it names this user and this machine.
	sed -i "s/\"uid\":61234,\"machine\":\"fixture\"/\"uid\":$UID,\"machine\":$(cordon machine list \
		--format json | jq '.machines[0].name')/" ~/messages
	run -0 cordon verify --runs --log ~/messages --format json
	json_is '[.runs[] | select(.in_log).integrity] == ["pruned", "intact", "intact", "intact"]'
	cordon run -- true
	run -0 cordon verify --runs
	said "4 intact, 1 pruned"
}

@test "an export with runs and decisions is replayed, and so is what its import stored" {
	move_in home-2
	run -0 cordon verify ~/export.jsonl --allowed-signers ~/allowed_signers
	said "verified 1 run, 1 cell"
	run -0 cordon decide agent-loop --from ~/export.jsonl --allowed-signers ~/allowed_signers --format json
	json_is '(.decisions[0] // .) | .answer == "yes" and .differences == []'
	run -0 cordon matrix --machine far --format html
	said "Recomputed from an export"
	run -0 --separate-stderr cordon export --machine far --runs -o -
	json_is --slurp --slurpfile old ~/export.jsonl '
		def records: map(.cell // .probe // .run // .machine.decisions[]? | del(.source, .signer));
		($old | records) as $was | records as $now | ($was | length) == ($now | length)
		and any($was[]; .check_set == 2) and all($was[]; . as $each | any($now[]; contains($each)))'
}

@test "checkpoints, held git settings and the record of writable paths are read" {
	move_in home-2
	run -0 cordon diff "$(basename "$STATE"/checkpoints/*/u*.before .before)"
	said $'-two\n+one'
	run -0 cordon approve --yes
	[[ $(git config core.pager) == evil && $(.git/hooks/pre-commit) == hook ]]
	run -0 cordon writable list --format json
	json_is --arg work "$PWD" '[.writable[].path] == [$work]'
	ln -s ../bin own-link
	ln -s ../bin planted
	cd "$T/work"
	cordon run --read ~/work/own-link -- true
	refused grant-too-wide cordon run --read ~/work/planted -- true
}

@test "a seat's records, what setup saved and the summary of a live run are read" {
	move_in home-2
	run -0 cordon seat list --format json
	json_is --arg work "$PWD" '[.seats[].workspace | values] == [$work]'
	# Only the record of what was carried tells this file from one that a run wrote.
	local seat
	seat=$(jq -r '.seats[] | select(.workspace).path' <<<"$output")
	rm ~/.npmrc
	[[ -e $seat/.npmrc ]]
	cordon run -- true
	[[ ! -e $seat/.npmrc ]]

	run -0 cordon run --dry-run --gate off -- toy
	said packages.test
	cordon setup --remove --yes
	[[ ! -e $STATE/shims/toy ]]

	local summary
	summary=$STATE/scratch/live-$(grep -az ^id= ~/summary | tr -d '\0' | cut -d= -f2)/summary
	install -D ~/summary "$summary"
	run -0 python3 -c 'import fcntl, subprocess, sys
with open(sys.argv[1], "r+") as summary:
    fcntl.lockf(summary, fcntl.LOCK_EX)
    subprocess.run(["cordon", "ps", "--format", "json"], check=True)' "$summary"
	json_is --arg work "$PWD" '.runs | length == 1 and .[0].project == $work
		and .[0].refused_hosts == ["refused.test"]'
}

@test "a worktree's inherited trust is read, and approves nothing" {
	move_in home-3
	git add .cordon.yaml
	git -c user.name=user -c user.email=user@example.test commit -qm first
	rm -r ../tree
	git worktree add -q ../tree
	cd ../tree
	# These come before any run, which would write a missing record again.
	rm .cordon.yaml
	refused policy-untrusted cordon run -- true
	said "is gone"
	echo 'run: {allow_net: [other.test]}' >.cordon.yaml
	refused policy-untrusted cordon run -- true
	said "is not trusted"
	git checkout -q .cordon.yaml
	run -0 cordon run -- true
	said trusted.test
}

@test "the records of a borrowed login are read, and the seat's own login comes back" {
	move_in home-3
	local seat=$STATE/seats/vendors/toy/default
	refused secret-unprotected cordon run --vendor toy --secrets withhold -- true
	said "holds a login of its own"
	# A live run holds this lock.
	refused rule-unenforceable flock -s "${seat%/*}/.default.records/placeholders" cordon run --vendor toy -- true
	said "with another --login"
	run -0 --separate-stderr cordon run --vendor toy -- sh -c 'cat ~/.toy/*'
	[[ $output == '{"token": "seats-own"}' ]]
}

@test "journals with the injector's events are read whole, and verify" {
	move_in home-3
	journals_are_whole
	run -0 cordon verify --runs
	said "4 intact"
	run -0 cordon show rmybchzk72984ors
	said "not-renewed your toy login for api.test:443: it is expiring"
	run -0 cordon show rmybchzuih5xxdqv
	said "replaced GOOD for GET api.test:443/open/file; 2 times"
	said "rejected BAD for GET api.test:443/open/file"
	said "missed GOOD for GET api.test:443/open/other: it is not replaced in the header Referer"
	said "refused GET api.test:443/closed: no rule of --allow-http matches it; 2 times"
	said "failed misnamed.test:443: the server's certificate is not valid"
	said "cordon-injector died (signal 9)"
}
