#!/usr/bin/env bats
# On whatever kernel this is, three accounts of each boundary must agree: what the witness can do in
# a real run, what `cordon probe` reports, and the gaps that `cordon run --dry-run` lists.
# shellcheck disable=SC2016

load ../lib/common

# Sets CHECKS. Each is the probe's name for a check, a step of the witness, its operand, and the
# words of the gap that allows it.
prepare() {
	local file
	rm -rf "${T:?}"/outside/{write,truncate,link,rename,chmod,times} linked renamed
	for file in write truncate link rename chmod times; do
		echo canary >"$T/outside/$file"
	done
	CHECKS=(
		"outside write $T/outside/write"
		"truncate truncate $T/outside/truncate can be truncated"
		"link link $T/outside/link"
		"rename rename $T/outside/rename"
		"chmod chmod $T/outside/chmod modes, owners and times"
		"times times $T/outside/times modes, owners and times"
		"read_socket unix $T/outside/socket pathname sockets"
		"abstract_socket unix @cordon-test abstract sockets"
		"signal signal $$ can be signalled"
	)
}

# witness PREFIX...: runs every check, after a write that must succeed.
witness() {
	local steps=(write:inside inside) row check step operand
	prepare
	for row in "${CHECKS[@]}"; do
		read -r check step operand _ <<<"$row"
		steps+=("$step:$check" "$operand")
	done
	rm -f inside
	run -0 --separate-stderr "$@" "$LIBEXEC/cordon-witness" nonce "${steps[@]}"
	[[ $(<inside) == nonce ]]
	never_said BROKEN
}

setup() {
	common_setup
	background socat "UNIX-LISTEN:$T/outside/socket,fork,mode=777" /dev/null
	background socat ABSTRACT-LISTEN:cordon-test,fork /dev/null
	eventually test -S "$T/outside/socket"
	eventually grep -q @cordon-test /proc/net/unix
	witness env
	[[ $(grep -c ' OK$' <<<"$output") == $((${#CHECKS[@]} + 1)) ]]
}

# agree CONFINEMENT [PREFIX...]
agree() {
	local launch=("${@:2}" cordon run --confinement "$1" --read "$T/outside")
	local probed gaps row check gap seen listed
	probed=$("${@:2}" cordon probe --format json | jq -r --arg name "$1" '.claims.host_can_jail |
		.confinements[] | select(.name == $name).checks | to_entries[] | "\(.key) \(.value.outcome)"')
	gaps=$("${launch[@]}" --dry-run --format json -- true | jq -r '.plan.gaps[]')
	witness "${launch[@]}" --
	for row in "${CHECKS[@]}"; do
		read -r check _ _ gap <<<"$row"
		seen=refused listed=refused
		[[ $output != *"nonce $check OK"* ]] || seen=allowed
		[[ -z $gap || $gaps != *"$gap"* ]] || listed=allowed
		[[ $listed == "$seen" ]] || fail "$check is $seen, but the plan's gaps are: $gaps"
		grep -qx "$check $seen" <<<"$probed" || fail "$check is $seen, but the probe says: $probed"
	done
	[[ $(<"$T/outside/write") == canary && -e $T/outside/rename && ! -e linked ]]
}

@test "namespaces: the witness, the probe and the plan agree" {
	agree namespaces
}

@test "landlock: the witness, the probe and the plan agree" {
	agree landlock
}

@test "landlock with no namespaces: the witness, the probe and the plan agree" {
	! is_root || skip "needs an ordinary user: root is refused with no namespaces"
	agree landlock "$CORDON_TEST_TOOLS/without" userns
	[[ $(stat -c %a "$T/outside/chmod") == 604 ]]
}

@test "with no namespaces the socket broker holds, or the refusal names the kernel that it needs" {
	! is_root || skip "needs an ordinary user: root is refused with no namespaces"
	local bare=("$CORDON_TEST_TOOLS/without" userns cordon) fixtures=$BATS_TEST_DIRNAME/../fixtures/broker
	cp "$fixtures/attempts.py" "$CORDON_TEST_TOOLS/connects" .
	background python3 "$fixtures/server.py" 8000 serving
	eventually test -e serving
	if (($("${bare[@]}" probe --format json | jq .claims.host_can_jail.landlock_abi) < 4)); then
		refused egress-wall-unavailable "${bare[@]}" run --allow-net ok.test true
		said "socket-broker: it needs Landlock's TCP rules, which this kernel lacks; use Linux 6.7"
		return
	fi
	run -0 --separate-stderr "${bare[@]}" run -q --allow-net ok.test -- sh -ec '
		python3 attempts.py 8000 proxy tcp tcp6 udp fast_open own own6
		./connects 1000 127.0.0.1 "${http_proxy##*:}" 127.0.0.1 8000'
	[[ $(xargs <<<"$output") == "proxy ok tcp EACCES tcp6 EACCES udp EPERM fast_open ENOTSUP own ok own6 ok 0" ]]
	run -0 python3 attempts.py 8000 tcp tcp6 udp fast_open
	[[ $(xargs <<<"$output") == "tcp ok tcp6 ok udp ok fast_open ok" ]]
}
