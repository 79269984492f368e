#!/usr/bin/env bats
# A real slurmctld and munged, and two slurmd on this host.
# Needs: slurm
# shellcheck disable=SC2016

load ../lib/common

both_idle() { [[ $(sinfo -h -N -p work -o %T 2>/dev/null) == $'idle\nidle' ]]; }
no_jobs() { [[ -z $(squeue -h) ]]; }
pending() { [[ $(squeue -h -o %T) == *PENDING* ]]; }

node() { background unshare --uts sh -c 'hostname "$0" && exec slurmd -D -N "$0"' "$1"; }

# The prolog gives each node a state directory of its own, until a test empties it.
setup() {
	common_setup
	is_root || skip "needs root, to give Slurm an address and each node a host name"
	# Slurm resolves with AI_ADDRCONFIG, for which 127.0.0.1 alone is no address.
	ip address replace 127.0.0.2/8 dev lo
	local port=$((7000 + 10 * BATS_TEST_NUMBER)) S=$T/slurm
	mkdir "$S" "$S/state" "$S/n1" "$S/n2"
	printf '#!/bin/sh\necho "export XDG_STATE_HOME=%s/$SLURMD_NODENAME"\n' "$T" >"$S/prolog"
	chmod +x "$S/prolog"
	export SLURM_CONF=$S/slurm.conf
	cat >"$SLURM_CONF" <<-EOF
		ClusterName=test
		SlurmctldHost=$(hostname -s)(127.0.0.1)
		SlurmctldPort=$port
		SlurmUser=$(id -un)
		SlurmdUser=$(id -un)
		AuthInfo=socket=$S/munge
		StateSaveLocation=$S/state
		SlurmdSpoolDir=$S/%n
		SlurmctldPidFile=$S/ctld.pid
		SlurmdPidFile=$S/%n.pid
		SlurmctldLogFile=$S/ctld.log
		SlurmdLogFile=$S/%n.log
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		TaskProlog=$S/prolog
		MpiDefault=none
		MailProg=/bin/true
		NodeName=n1 NodeHostname=n1 NodeAddr=127.0.0.1 Port=$((port + 1)) CPUs=1
		NodeName=n2 NodeHostname=n2 NodeAddr=127.0.0.1 Port=$((port + 2)) CPUs=1
		PartitionName=work Nodes=n1,n2 State=UP
	EOF
	mungekey --create --keyfile "$S/key"
	{
		background munged --foreground --force --socket "$S/munge" --key-file "$S/key" \
			--pid-file "$S/munge.pid" --seed-file "$S/seed"
		eventually test -S "$S/munge"
		background slurmctld -D
		node n1
		node n2
	} >"$S/log" 2>&1
	eventually both_idle || fail "$(cat "$S/log")"
}

teardown() {
	if [[ ${SLURM_CONF-} ]]; then
		scancel --me
		eventually no_jobs
	fi
	common_teardown
}

measure() { cordon measure agent-loop --confinement namespaces --slurm work "$@"; }
agent() { cordon run --slurm work "$@" agent-loop --help; }
ran_on() { cordon runs --format json | jq -e --arg node "$1" '.runs[0].machine == $node'; }

@test "measure takes a cell on every node, and each becomes a machine" {
	run -0 --separate-stderr measure --format json
	json_is '[.cells[] | [.machine, .verdict]] == [["n1", "NESTS"], ["n2", "NESTS"]]'
	run -0 --separate-stderr cordon matrix --format json
	json_is '[.cells[] | select(.verdict) | [.machine, .source]] == [["n1", "remote"], ["n2", "remote"]]'
	run -0 cordon decide agent-loop --machine n2
	run -3 cordon decide agent-loop
	run -2 cordon measure --slurm absent
	said "no node in a partition 'absent'"
}

@test "an ordinary user measures the nodes, and runs on one" {
	local user=(setpriv --reuid daemon --regid daemon --clear-groups cordon)
	install -d -o daemon -g daemon "$HOME" "$T"/{work,n1,n2}
	refused cell-unmeasured "${user[@]}" run --slurm work agent-loop --help
	run -0 --separate-stderr "${user[@]}" measure agent-loop --confinement namespaces --slurm work --format json
	json_is '[.cells[] | [.machine, .verdict, .root]] == [["n1", "NESTS", false], ["n2", "NESTS", false]]'
	run -0 "${user[@]}" run --slurm work agent-loop --help
	run -0 "${user[@]}" runs --format json
	json_is '.runs[0] | (.machine | test("^n[12]$")) and .exit_code == 0 and .plan.identity.name == "daemon"'
}

@test "a run goes only where the answer is yes, and waits for that node" {
	refused cell-unmeasured agent
	scontrol update nodename=n1 state=drain reason=test
	run -0 --separate-stderr measure --format json
	json_is '[.cells[].machine] == ["n2"] and .errors == [{machine: "n1", error: "Slurm has it as drained"}]'
	scontrol update nodename=n1 state=resume
	eventually both_idle
	# Left to itself, Slurm takes the other.
	[[ $(srun -p work printenv SLURMD_NODENAME) == n1 ]]
	background srun -p work -w n2 sh -c 'touch busy; until [ -e free ]; do sleep 0.1; done'
	eventually test -e busy
	background agent >/dev/null
	eventually pending
	touch free
	wait $!
	ran_on n2
	[[ ! -e $T/n1/cordon/runs ]]
}

@test "a job has a time limit that fits its work and its partition" {
	limit_of() {
		background "$@" sh -c 'touch up; until [ -e go ]; do sleep 0.1; done'
		eventually test -e up
		squeue -h -o %l >"$T/limit"
		touch go
		wait $!
		rm up go
		eventually no_jobs
	}
	scontrol update partitionname=work maxtime=1-02:00:00 defaulttime=3
	cordon probe --slurm work
	limit_of cordon run --slurm work --timeout 90s
	[[ $(<"$T/limit") == 7:00 ]]
	limit_of cordon run --slurm work --timeout 48h
	[[ $(<"$T/limit") == 1-02:00:00 ]]
	limit_of env SLURM_TIMELIMIT=44 cordon run --slurm work --timeout 90s
	[[ $(<"$T/limit") == 44:00 ]]
	limit_of cordon run --slurm work
	[[ $(<"$T/limit") == 3:00 ]]
}

@test "inside an allocation, cordon uses that job's nodes and queues no other job" {
	run -0 --separate-stderr salloc -p work -w n2 cordon measure agent-loop --confinement namespaces --slurm work --format json
	json_is '[.cells[] | [.machine, .verdict]] == [["n2", "NESTS"]] and .errors == []'
	run -0 salloc -p work -N 2 cordon run --slurm work --timeout 1min agent-loop --help
	ran_on n2
	refused cell-unmeasured salloc -p work -w n1 cordon run --slurm work agent-loop --help
	# Here cordon is itself a step, which holds the job's only CPU.
	run -0 srun -p work -w n2 env -u XDG_STATE_HOME cordon probe --slurm work
	run -2 salloc -p work cordon probe --slurm absent
	said "has no node of a partition 'absent'"
}

@test "the node's own gate checks again, and what it finds comes back" {
	measure --quiet
	run -0 agent
	mkdir -p "$HOME/.config/cordon/vendors"
	sed 's/api.openai.com/api.example.com/' "$LIBEXEC/../../share/cordon/vendors/agent-loop.yaml" \
		>"$HOME/.config/cordon/vendors/agent-loop.yaml"
	for _ in n1 n2; do
		refused cell-unmeasured agent
		never_said "no node"
	done
	refused cell-unmeasured agent
	said "no node of work is known to support this run (n1: the measurement of agent-loop"
	run -125 agent --gate off
	said "always means --gate require"
}

@test "a plain command keeps its arguments, streams and exit code, and is confined" {
	refused cell-unmeasured cordon run --slurm work true
	cordon probe --slurm work
	head -c 3000000 /dev/urandom >"$T/in"
	cordon run -q --slurm work cat <"$T/in" >"$T/out"
	cmp "$T/in" "$T/out"
	run -9 --separate-stderr cordon run -q --slurm work --read "$T/outside" \
		sh -c 'printf %s "$0"; touch inside "$1/denied"; exit 9' '$HOME %N *' "$T/outside"
	[[ $output == '$HOME %N *' && -e inside && ! -e $T/outside/denied ]]
	said "$T/outside/denied"
	touch "$T/outside/denied"
	refused cell-failed cordon run --slurm work --confinement none true
}

@test "killing the caller ends the job, running or queued" {
	cordon probe --slurm work
	background cordon run --slurm work sh -c 'touch up; sleep 6003'
	eventually test -e up
	kill -KILL $!
	eventually no_process_matches 'sleep 6003'
	eventually no_jobs
	scontrol update partitionname=work state=down
	background cordon run --slurm work touch late
	eventually pending
	kill -TERM $!
	eventually no_jobs
	[[ ! -e late ]]
}

@test "nodes that share this home, and so this ledger, are measured at once and placed on" {
	echo '#!/bin/sh' >"$T/slurm/prolog"
	run -0 --separate-stderr measure --format json
	json_is '[.cells[] | [.machine, .verdict]] == [["n1", "NESTS"], ["n2", "NESTS"]]'
	run -0 agent
	run -0 cordon runs --format json
	json_is '[.runs[].exit_code] == [0]'
	run -3 cordon decide agent-loop
}

@test "two nodes may have one host name, and the caller may be on one of them" {
	echo '#!/bin/sh' >"$T/slurm/prolog"
	nsenter --uts --target "$(cat "$T/slurm/n2.pid")" hostname n1
	on_n1() { nsenter --uts --target "$(cat "$T/slurm/n1.pid")" cordon "$@"; }
	run -0 --separate-stderr on_n1 measure agent-loop --confinement namespaces --slurm work --format json
	json_is '[.cells[] | [.machine, .source]] == [["n1", "here"], ["n2", "remote"]]'
	scontrol update nodename=n2 state=drain reason=test
	run -0 on_n1 run --slurm work agent-loop --help
	scontrol update nodename=n2 state=resume
	eventually both_idle
	scontrol update nodename=n1 state=drain reason=test
	run -0 on_n1 run --slurm work agent-loop --help
}
