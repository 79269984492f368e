#!/usr/bin/env bats
# The gate and `cordon decide`, on a toy vendor whose own sandbox is bubblewrap.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	with_toy
}

@test "a missing cell is measured once, even by launches that race; require refuses instead" {
	refused cell-unmeasured cordon run --gate require -- toy
	never_said "toy ran"
	run -0 cordon run --dry-run -- toy
	said "a run would measure it first"
	said "the next run on that seat inherits it"
	run -0 cordon run --gate off -- toy
	said "not checked for this run"
	[[ $(cells_taken) == 0 ]]

	local racers=()
	for n in 1 2 3; do
		cordon run -- toy >"$T/out$n" 2>&1 3>&- &
		racers+=("$!")
	done
	wait "${racers[@]}"
	[[ $(cat "$T"/out? | grep -c "toy ran, wall on") == 3 ]]
	[[ $(cells_taken) == 1 ]]
	run -0 cordon run --gate require -- toy
	said "toy 1.0.0, checked on this machine"
	((${#lines[@]} == 3)) # The launch line, the output and the closing line.
	last_run
	json_is '.plan.facts | .version == "1.0.0" and .vendor_sandbox == "on" and (.gate.cell | test("^c"))'
}

@test "a launch through the gate opens its own journal and no other" {
	run -0 cordon run -- toy
	ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 run -0 strace -o "$T/trace" -e trace=%file cordon run -- toy
	said "checked on this machine"
	[[ $(grep -o '/runs/.*\.jsonl' "$T/trace" | sort -u | wc -l) == 1 ]]
	run ! grep '/runs/\?".*O_DIRECTORY' "$T/trace"
}

@test "where the two sandboxes collide, cordon becomes the single boundary or refuses" {
	model --tool run --arguments '{"line": "touch made"}'
	local agent=(--confinement landlock --host-port "$PORT" -- toy --wall on --url "$URL")
	# The control: ungated, it says nothing, exits 0 and does no work.
	run -0 cordon run --gate off "${agent[@]}"
	model_was_asked
	[[ ! -e made ]]
	refused cell-failed cordon run --vendor-sandbox on "${agent[@]}"
	said "cannot do its work under landlock"
	# The cell belongs to a policy with a host port, so decide must be asked about one.
	echo "run: {host_port: $PORT}" >"$HOME/.config/cordon/config.yaml"
	run -1 cordon decide toy --confinement landlock --vendor-sandbox on
	run -3 cordon decide toy --confinement landlock

	run -0 cordon run "${agent[@]}"
	said "only cordon confines it"
	[[ -e made ]]
	run -0 cordon decide toy --confinement landlock --format json
	json_is '.cell.vendor_sandbox == "off" and .collided.verdict == "COLLIDES"'
}

@test "decide gives four claims with their evidence, and no evidence is never a no" {
	run -3 cordon decide toy --format json
	json_is '.answer == "unknown" and ([.claims[] | .answer == "unknown" and .id == null] | all)'
	[[ ! -e $STATE/ledger.db ]]
	run -0 cordon run -- toy
	run -0 cordon decide toy --format json
	json_is '(.claims | length == 4) and ([.claims[] | .answer == "yes" and .id and .measured_at
		and .version] | all) and .claims.vendor_jailed.id == .cell.id'
	run -0 cordon decide toy
	said "Falsified by"
	said "a run can rewrite its own profile"
	run -3 cordon decide toy --read-only-seat
	run -3 cordon decide toy --confinement landlock
	run -3 cordon decide toy --confinement seatbelt
	said "choose another --confinement: seatbelt does not exist on linux"
	rm "$T/bin/toy"
	run -3 cordon decide toy
	said "not on PATH"
	run -2 cordon decide tyo
	said "did you mean toy"
	run -2 cordon decide
}

@test "a change to the vendor's files or profile is noticed at launch, and a touch is not one" {
	run -0 cordon run -- toy
	touch "$T/bin/toy"
	run -0 cordon run --gate require -- toy
	sed -i 's/1\.0\.0/1.1.0/' "$T/bin/toy"
	refused cell-unmeasured cordon run --gate require -- toy
	said stale
	run -3 cordon decide toy
	run -0 cordon run -- toy
	said "toy 1.1.0, checked on this machine"
	echo "# edited" >>"$PROFILES/toy.yaml"
	refused cell-unmeasured cordon run --gate require -- toy
	said "profile has changed"
}

@test "an INDETERMINATE cell keeps the gate shut, and is not taken again at each launch" {
	fake_vendor toy 'touch started; echo "no licence" >&2'
	refused cell-unmeasured cordon run -- toy
	said "toy could not be checked under namespaces with its own sandbox off"
	said "it said: no licence"
	never_said landlock
	refused cell-unmeasured cordon run -- toy
	[[ ! -e started ]]
	run -0 cordon matrix
	said "no licence"
	[[ $(cells_taken) == 2 ]] # With its own sandbox on, and then off.
	run -3 cordon decide toy
}

@test "a cell from another ledger, or another enclosing domain, does not open the gate" {
	run -0 cordon run -- toy
	run -0 cordon run --gate require -- toy
	refused cell-unmeasured "$CORDON_TEST_TOOLS/without" acct cordon run --gate require -- toy
	run -0 cordon export --output "$T/export"
	export XDG_STATE_HOME=$T/other
	run -0 cordon import "$T/export"
	run -0 cordon matrix
	said NESTS
	refused cell-unmeasured cordon run --gate require -- toy
	run -3 cordon decide toy
}

@test "a vendor that an agent could have written gets no control turn" {
	local planted=$T/work/bin/toy seat=$STATE/seats/vendors/toy/default
	mkdir -p bin "$seat" "$T/elsewhere"
	printf '#!/bin/sh\ntouch %s\n' "$T/outside/ran" >"$planted"
	chmod 755 "$planted"
	cp "$planted" "$seat"
	refused custody-binary-unsafe cordon run -- "$planted"
	refused custody-binary-unsafe cordon run -- "$seat/toy"
	run -0 cordon run -- true
	cd "$T/elsewhere"
	refused custody-binary-unsafe cordon run -- "$planted"
	said "an earlier run could write"
	[[ ! -e $T/outside/ran ]]
	# The twin: the same file, where no run could write, is given its turn.
	cp "$planted" "$T/bin/toy"
	refused cell-unmeasured cordon run -- toy
	[[ -e $T/outside/ran ]]
}

@test "a workspace's file cannot turn the vendor's sandbox off" {
	echo '{"wall": false}' >toy.json
	run -0 toy
	said "wall off"
	run -0 cordon run -- toy
	said "wall on"
	said "overriding wall=false in toy.json"
	run -0 cordon run --gate off -- toy --wall off
	said "wall off"
}

@test "a copy that is not on PATH gets advice that works, and a profile may end in .yml" {
	mv "$PROFILES"/toy.{yaml,yml}
	mkdir "$T/other"
	cp "$T/bin/toy" "$T/other"
	refused cell-unmeasured cordon run --gate require -- "$T/other/toy"
	said 'launch it once with --gate measure'
	cordon run --gate measure -- "$T/other/toy"
	cordon run --gate require -- "$T/other/toy"
}

@test "a plain command and a missing vendor pass the gate without a cell" {
	run -0 cordon run --gate require -- sh -c 'echo plain'
	said plain
	run -0 cordon run --vendor proc -- toy
	said "toy ran"
	refused rule-unenforceable cordon run --tools shell -- true
	run -125 cordon run --vendor agent-loop -- --no-shell go
	said "agent-loop is built in"
	rm "$T/bin/toy"
	run -127 cordon run -- toy
	[[ $(cells_taken) == 0 ]]
}

@test "a cell keeps its wall whatever --egress says, so decide advises no weaker launch" {
	run -0 cordon measure proc --confinement namespaces --egress open
	run -0 cordon decide proc --format json
	json_is '.cell.provenance.rung == "netns" and .claims.egress_cut.answer == "yes" and
		(.launch | contains("--egress") | not)'
}

@test "a control turn finds no program where an agent could have put one on PATH" {
	mkdir bin "$T/tools" "$T/elsewhere"
	ln -s "$T/work/bin" "$T/linked"
	printf '#!/bin/sh\ntouch %s\n' "$T/outside/ran" >bin/helper
	chmod 755 bin/helper
	fake_vendor toy helper
	PATH=$T/work/bin:$T/linked:$T/tools:$PATH
	refused cell-unmeasured cordon run -- toy
	run -0 cordon measure toy --confinement namespaces --vendor-sandbox off
	run -0 cordon run -- true
	cd "$T/elsewhere"
	refused cell-unmeasured cordon run --confinement landlock -- toy
	[[ ! -e $T/outside/ran ]]
	# The twin: the same file, where no run could write, is found.
	cp "$T/work/bin/helper" "$T/tools"
	refused cell-unmeasured cordon run --read-only-seat -- toy
	[[ -e $T/outside/ran ]]
}

@test "the gate's control turn cannot load code from where an agent could have put it" {
	echo "touch $T/outside/ran" >main.sh
	fake_vendor toy "touch $T/outside/started; . \$(echo $T/work)/main.sh"
	install /dev/null unrelated
	ln -s "$PWD/unrelated" "$T/bin" # It must not lift the mask.
	refused cell-unmeasured cordon run -- toy
	[[ -e $T/outside/started && ! -e $T/outside/ran && -e main.sh ]]
	# The twin: asked for by name, the same turn loads it.
	run -0 cordon measure toy --confinement namespaces --vendor-sandbox off
	[[ -e $T/outside/ran ]]
}

@test "the files behind a wrapper, and in a virtual environment, are the vendor's" {
	mkdir -p "$T/venv"/{bin,lib/site-packages}
	mv "$T/bin/toy" "$T/bin/toy-real"
	fake_vendor toy 'exec "$(dirname "$0")/toy-real" "$@"'
	run -0 cordon run -- toy
	sed -i 's/1\.0\.0/2.0.0/' "$T/bin/toy-real"
	refused cell-unmeasured cordon run --gate require -- toy

	# Neither its interpreter, an argument nor a comment is the vendor.
	install /dev/stdin "$T/bin/python3" <<<$'#!/bin/sh\nexec /usr/bin/python3 "$@"'
	install /dev/null "$T/helper-key"
	install /dev/null notify
	fake_vendor toy "# exec $T/helper-key"$'\n'"exec $T/bin/python3 $T/bin/toy-real --notify $PWD/notify \"\$@\""
	run -0 cordon run -- toy
	echo '# upgraded' >>"$T/bin/python3"
	run -0 cordon run --gate require --dry-run -- toy
	never_said helper-key
	sed -i 's/^# exec/exec/' "$T/bin/toy" # The twin: no longer a comment.
	run -0 cordon run --gate off --dry-run -- toy
	said helper-key

	touch "$T/venv/pyvenv.cfg"
	ln -s /usr/bin/python3 "$T/venv/bin/python"
	mv "$T/bin/toy-real" "$T/venv/lib/site-packages/toy.py"
	printf '#!%s\nimport sys\nsys.path[0] = "%s"\nimport toy\n' "$T/venv/bin/python" \
		"$T/venv/lib/site-packages" >"$T/bin/toy"
	run -0 cordon run -- toy
	said "toy 2.0.0, checked on this machine"
	run -0 cordon run --gate require -- toy
	sed -i 's/2\.0\.0/3.0.10/' "$T/venv/lib/site-packages/toy.py"
	refused cell-unmeasured cordon run --gate require -- toy

	fake_vendor toy "exec $T/venv/bin/python -c 'import sys; sys.path[0] = sys.argv[1]; import toy' $T/venv/lib/site-packages \"\$@\""
	run -0 cordon run -- toy
	echo '# upgraded' >>"$T/venv/lib/site-packages/toy.py"
	refused cell-unmeasured cordon run --gate require -- toy
}

@test "a measurement asks for the version again, where no file states it" {
	echo 1.0.0 >"$T/outside/version"
	fake_vendor toy "cat $T/outside/version"
	run -0 cordon measure toy --confinement namespaces --vendor-sandbox off
	echo 9.9.9 >"$T/outside/version"
	run -0 --separate-stderr cordon measure toy --confinement namespaces --vendor-sandbox off --format json
	json_is '.cells[0].version == "9.9.9"'
}

@test "decide follows the configuration, and advises no launch that it would refuse" {
	run -0 cordon run -- toy
	run -0 cordon decide toy --format json
	json_is '.claims.egress_cut.answer == "yes" and .launch'
	echo 'run: {egress: open}' >"$HOME/.config/cordon/config.yaml"
	run -0 cordon decide toy --format json
	json_is '.claims.egress_cut | .answer == "no" and (.text | contains("config.yaml:1"))'

	echo '  - {flag: --wall, value: "off"}' >>"$PROFILES/toy.yaml"
	echo 'run: {bypass: never}' >"$HOME/.config/cordon/config.yaml"
	run -0 cordon measure toy --confinement landlock
	refused bypass-refused cordon run --confinement landlock --bypass confined -- toy
	run -1 cordon decide toy --confinement landlock
	said bypass-refused
	never_said Launch:
	run -3 cordon decide toy
	run -0 cordon measure toy --confinement bubblewrap --vendor-sandbox on
	run -0 cordon decide toy
}

@test "the matrix prefers this domain's cells and probe, and marks another's" {
	run -0 cordon measure toy --confinement landlock --vendor-sandbox on
	run -0 "$CORDON_TEST_TOOLS/without" acct cordon measure toy --confinement landlock
	run -0 cordon matrix
	[[ $(grep -A1 'landlock  *off' <<<"$output") == *'inside another sandbox'* ]]
	local own
	own=$(cordon decide toy --confinement landlock --vendor-sandbox on --format json | jq -r .cell.id || true)
	run -0 cordon matrix --format json
	json_is --arg own "$own" 'any(.cells[]; .id == $own)'
	own=$(jq -r '.machines[0].probe' <<<"$output")
	run -0 cordon show "$own" --format json
	json_is '.enclosure | contains("seccomp") | not'
}

@test "a remedy follows the ledger: it names a cell once that nests, and not once it is stale" {
	run -0 cordon measure toy --confinement landlock --vendor-sandbox on
	said 'still unmeasured: --vendor-sandbox off'
	run -0 cordon measure toy --confinement landlock --vendor-sandbox off
	run -0 cordon matrix
	said '--vendor-sandbox off NESTS'
	run -1 cordon decide toy --confinement landlock --vendor-sandbox on --format json
	json_is '.cell.remedy | startswith("--vendor-sandbox off NESTS")'
	local id
	id=$(jq -r .cell.id <<<"$output")
	run -0 cordon show "$id"
	said '--vendor-sandbox off NESTS'
	echo '# edited' >>"$PROFILES/toy.yaml"
	run -0 cordon show "$id"
	never_said 'NESTS'
}

@test "a launch from the home is refused for its grant, not for where the vendor is installed" {
	mv "$T/bin" "$HOME"
	PATH=$HOME/bin:$PATH
	run -0 cordon run --dry-run -- toy
	cd "$HOME"
	refused grant-too-wide cordon run --dry-run -- toy
	refused custody-binary-unsafe cordon run --write "$HOME" -- toy
}
