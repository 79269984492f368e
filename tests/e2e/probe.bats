#!/usr/bin/env bats
# `cordon probe`, and the choice that `auto` makes from it.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/probe

# LeakSanitizer cannot work under ptrace.
TRACE=(env "ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0" strace -f --seccomp-bpf)

@test "three claims, each negative beside its control, and nothing left behind" {
	run -0 cordon machine probe-confinement --format json
	json_is '.claims | keys == ["egress_cut", "host_can_jail", "vendors_jailed"]'
	json_is '.finished and .claims.vendors_jailed == null and .claims.host_can_jail.landlock_abi > 0'
	for name in namespaces landlock; do
		entry_is $name '.answer == "yes" and .isolation == "full" and .gaps == []'
		entry_is $name '.checks.inside.outcome == "allowed"'
		entry_is $name '.checks | [.outside, .grandchild, .read, .chmod, .times, .truncate, .link,
			.rename, .socket, .read_socket, .abstract_socket, .signal, .shared_tmp, .shared_shm,
			.git_hooks, .outlive] | all(.outcome == "refused" and .control == "allowed")'
	done
	entry_is netns '.answer == "yes" and .checks.door.outcome == "allowed" and (.checks |
		[.tcp, .udp, .tcp6, .udp6, .beside_door] | all(.outcome == "refused" and .control == "allowed"))'
	entry_is seccomp '.answer == "yes" and (.has_door | not) and .checks.tcp.errno != null'
	entry_is container '.answer == "not-asked"'
	entry_is seatbelt '.answer == "not-asked"'
	for name in cgroup-v2 separate-uid; do
		if ! is_root; then
			entry_is $name '.answer == "not-asked" and .fix == "run as root"'
		elif [[ -n ${CGROUP-} ]]; then
			entry_is $name '.answer == "yes" and .checks.door.outcome == "allowed" and
				.checks.beside_door.outcome == "refused" and .checks.udp6.outcome == "refused"'
		fi
	done
	[[ -z $(ls -A "$STATE/scratch")$(ls -A .) ]]
	! is_root || [[ -z $(nft list ruleset) ]]
	run -0 cordon show "$(jq -r .id <<<"$output")"
	said "host can jail    yes: namespaces, landlock"
	said "vendors jailed   blank"
	said "egress cut       yes: netns"
}

@test "the probe addresses nothing but loopback" {
	run -0 "${TRACE[@]}" -o "$T/trace" -e trace=connect,sendto,sendmsg cordon probe
	sed -i /SOCK_DIAG_BY_FAMILY/d "$T/trace" # The socket broker's questions to the kernel.
	run -0 grep -o 'inet_addr("[^"]*"\|AF_INET6, "[^"]*"' "$T/trace"
	[[ $(cut -d'"' -f2 <<<"$output" | LC_ALL=C sort -u | xargs) == "127.0.0.1 127.0.0.2 ::1" ]]
}

@test "the vendors' claim comes from cells alone" {
	run -0 cordon measure agent-loop --confinement namespaces
	run -0 cordon probe --format json
	json_is '.claims.vendors_jailed | .vendors == ["agent-loop"] and .cells[0].verdict == "NESTS"'
}

@test "with no user namespaces, the gaps that it reports are the ones that a run has" {
	need_user
	run -0 without userns cordon probe --format json
	entry_is namespaces '.answer == "refused" and .call == "clone" and .errno == "EPERM" and .fix'
	entry_is netns '.answer == "refused" and .call == "clone"'
	entry_is landlock '.answer == "yes" and .isolation == "none" and (.passed_over | length) == 2'
	entry_is landlock '["chmod", "times", "tmp", "shared_shm", "git_hooks", "outlive"] - [.gaps[].name] == []'
	entry_is landlock '.checks.outside.errno == "EACCES" and .checks.rename.outcome == "refused"'
	touch "$T/outside/file"
	run -0 without userns cordon run chmod 604 "$T/outside/file"
	[[ $(stat -c %a "$T/outside/file") == 604 ]]
	said "fell back to landlock without namespaces"
	said "chmod"
	never_said privileged
}

@test "a wall is not inferred from a jail, nor a jail from a wall" {
	run -0 without userns,landlock cordon probe --format json
	json_is '.claims.host_can_jail | .answer == "refused" and .landlock_abi == 0'
	entry_is seccomp '.answer == "yes" and .confinement == "none" and any(.gaps[]; .name == "socket")'
	refused confinement-unavailable without userns,landlock cordon run touch ran
	said "clone: Operation not permitted"
	[[ ! -e ran ]]
	run -0 without userns,landlock cordon run --confinement none touch ran
	[[ -e ran ]]
}

@test "a claim is not refused while a rung that would serve is untried" {
	if is_root; then skip "needs an ordinary user: root is refused without user namespaces"; fi
	local bare=("$CORDON_TEST_TOOLS/without" "userns,listener" cordon)
	"${bare[@]}" measure agent-loop >/dev/null
	run -0 "${bare[@]}" matrix --format markdown
	said '| Egress is cut | unmeasured |'
	"${bare[@]}" probe >/dev/null
	run -0 "${bare[@]}" matrix --format markdown
	said '| Egress is cut | yes |'
}

@test "a boundary that silently does nothing is broken, and is not launched" {
	need_user
	# strace makes the call that applies Landlock's rules succeed without running.
	hollow=(without userns "${TRACE[@]}" -o /dev/null -e trace=landlock_restrict_self
		-e inject=landlock_restrict_self:retval=0)
	run -0 "${hollow[@]}" cordon probe --format json
	entry_is landlock '.answer == "broken" and .checks.outside.outcome == "allowed"'
	json_is '.claims.host_can_jail.answer == "broken"'
	refused confinement-unavailable "${hollow[@]}" cordon run touch ran
	said leaks
	[[ ! -e ran ]]
	run -0 without userns cordon run touch ran
}

@test "a masked /proc costs the run its own root directory, but not the door" {
	need_user
	run -0 with_masked_proc cordon run --allow-net ok.test sh -c 'echo "$http_proxy" >ran'
	said "fell back to landlock without mount or pid namespaces, with the network restricted by netns"
	said "systempaths=unconfined"
	never_said privileged
	[[ -s ran ]]
	refused confinement-unavailable with_masked_proc cordon run --confinement namespaces true
}

@test "namespaces that fail late are passed over, and a run that needs a door is refused" {
	need_user
	late=(without "mount=EACCES,fsopen=EACCES,open_tree=EACCES,ioctl=EPERM")
	run -0 "${late[@]}" cordon run touch ran
	said "fell back to landlock"
	said "network restricted by seccomp"
	# The broker's listener could not be read. Its trial must fail at once, and not at the deadline.
	run -0 "${late[@]}" cordon probe --format json
	entry_is socket-broker '.answer == "refused" and .call == "seccomp" and .errno == "EPERM"'
	refused egress-wall-unavailable "${late[@]}" cordon run --allow-net ok.test true
	said "netns: "
	said "--egress door-only"
	run -0 "${late[@]}" cordon run --allow-net ok.test --egress door-only true
}

@test "launches that race probe once, say nothing, and then leave the ledger closed" {
	pids=()
	for i in 1 2 3 4; do
		cordon run touch "ran$i" 2>"$T/said$i" &
		pids+=("$!")
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	[[ $(probes_recorded) == 1 ]]
	run ! grep -q 'fell back\|probing' "$T"/said?
	mv "$STATE/ledger.db" "$T/"
	run -0 cordon run touch ran
	[[ -e ran && ! -e $STATE/ledger.db ]]
}

@test "a boundary that stops working is refused once, and then probed anew" {
	if is_root; then skip "needs an ordinary user: root is refused without user namespaces"; fi
	run -0 without acct cordon run true
	refused confinement-unavailable without userns cordon run touch ran
	[[ ! -e ran ]]
	run -0 without userns cordon run touch ran
	said 'fell back to landlock'
}

@test "--rung overrides a file's egress, and contradicts a flag's" {
	echo 'run: {egress: open}' >"$T/config.yaml"
	run -0 cordon run --config "$T/config.yaml" --rung netns true
	said 'network: none'
	run -125 cordon run --egress open --rung netns true
	said 'drop one of them'
}

@test "another domain, or a damaged file, is probed anew" {
	run -0 cordon run true
	run -0 without landlock cordon run true
	[[ $(probes_recorded) == 2 ]]
	truncate -s 100 "$STATE"/probes/[0-9a-f]*
	run -0 cordon run true
	[[ $(probes_recorded) == 3 ]]
}

@test "it probes again before it refuses" {
	# One filter each time, so both are one domain.
	refused confinement-unavailable without userns cordon run --confinement namespaces true
	run -0 without acct cordon run --confinement namespaces touch ran
	[[ -e ran && $(find "$STATE/probes" -name '[0-9a-f]*' -type f | wc -l) == 1 ]]
}

@test "with loopback down a wall has no control, and is not claimed" {
	need_root
	refused egress-wall-unavailable unshare --net cordon run --rung netns touch ran
	said "bring the loopback interface up"
	[[ ! -e ran ]]
}

@test "a state directory with a long and odd name is measured in full" {
	XDG_STATE_HOME=$T/$'a; "b"\n'$(printf 'x%.0s' {1..120}) run -0 cordon probe --format json
	entry_is namespaces '.answer == "yes" and .checks.socket.outcome == "refused"'
}
