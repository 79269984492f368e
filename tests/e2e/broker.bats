#!/usr/bin/env bats
# The socket-broker rung, as an ordinary user on a host with no user namespaces.
# Runs as: root
# shellcheck disable=SC2016

load ../lib/common

# The calls that Docker's default filter refuses, of those that cordon could use.
DOCKER=userns,pidfd_getfd=EPERM,mount=EPERM,keyctl=EPERM,bpf=EPERM,io_uring_setup=EPERM
WAYS=(tcp tcp6 mapped unspecified second_loopback other_address udp udp6 fast_open fast_open_message
	fast_open_later untie link_local bind_other_address share_port)
OWN=(own own6 own_unspecified own_thread own_free_port own_retry own_unbound own_asyncio own_busy)

# Root is needed only to give this test's network a second device. All else runs as USER.
setup() {
	common_setup
	USER_IS=(setpriv --reuid 61234 --regid 61234 --clear-groups)
	cp "$BATS_TEST_DIRNAME"/../fixtures/broker/* "$CORDON_TEST_TOOLS/connects" .
	chown -R 61234:61234 "$T"
	ip link add beside type veth peer name far
	ip address add 192.0.2.1/24 dev beside
	ip address add fe80::1/64 dev beside nodad
	ip link set beside up
	ip link set far up
	background "${USER_IS[@]}" python3 server.py 8000 serving
	eventually test -e serving
}

teardown() {
	ip link delete beside
	common_teardown
}

# on_host FEATURES COMMAND...: as the user, on a host that lacks those features.
on_host() { "${USER_IS[@]}" "$CORDON_TEST_TOOLS/without" "$@"; }

all_ok() { [[ $output == "$(printf '%s ok\n' "$@")" ]] || fail "$output"; }

@test "nothing beside the proxy is reached, by any kind of socket or address" {
	run -0 "${USER_IS[@]}" python3 attempts.py 8000 "${WAYS[@]}"
	all_ok "${WAYS[@]}"
	for host in userns $DOCKER; do
		run -0 on_host "$host" cordon run -q -- python3 attempts.py 8000 proxy undumpable_proxy "${WAYS[@]}"
		diff - <(echo "$output") <<-'END'
			proxy ok
			undumpable_proxy ok
			tcp EACCES
			tcp6 EACCES
			mapped EACCES
			unspecified EACCES
			second_loopback EACCES
			other_address ENETUNREACH
			udp EPERM
			udp6 EPERM
			fast_open ENOTSUP
			fast_open_message ENOTSUP
			fast_open_later ENOTSUP
			untie EPERM
			link_local EADDRNOTAVAIL
			bind_other_address EADDRNOTAVAIL
			share_port EADDRINUSE
		END
	done
}

@test "a server on :: does not share the port of the host's IPv4 server" {
	background "${USER_IS[@]}" python3 -c 'import socket, time
server = socket.create_server(("", 8002), reuse_port=True); open("up", "w"); time.sleep(60)'
	eventually test -e up
	run -0 "${USER_IS[@]}" python3 attempts.py 8000 share_port_dual
	all_ok share_port_dual
	run -0 on_host userns cordon run -q -- python3 attempts.py 8000 share_port_dual
	[[ $output == "share_port_dual EADDRINUSE" ]]
	# Another thread could clear IPV6_V6ONLY while cordon looks, so that makes no difference.
	local v6_only='import socket, sys; socket.create_server(("::", int(sys.argv[1])), family=socket.AF_INET6)'
	"${USER_IS[@]}" python3 -c "$v6_only" 8002
	on_host userns cordon run -q -- python3 -c "$v6_only" 8003
	run -1 on_host userns cordon run -q -- python3 -c "$v6_only" 8002
	said 'already in use'
}

@test "a port is not bound when the kernel cannot be asked who else has it" {
	local serve=(python3 -c 'import socket; socket.create_server(("127.0.0.1", 8004))')
	local traced=(env "ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0" strace -o /dev/null)
	"${USER_IS[@]}" "${serve[@]}"
	on_host userns "${traced[@]}" cordon run -q -- "${serve[@]}"
	run -1 on_host userns "${traced[@]}" -e inject=sendto:error=EPERM cordon run -q -- "${serve[@]}"
	said 'already in use'
}

# If the run closed its server during such a connect(), the host's would get the connection.
@test "the run's server is not reached once a server of the host's lies behind it" {
	background "${USER_IS[@]}" "$CORDON_TEST_TOOLS/without" userns cordon run -q -- sh -ec '
		python3 server.py 8002 own & until [ -e own ]; do sleep 0.1; done
		python3 attempts.py 8002 tcp tcp6 >alone
		until [ -e behind ]; do sleep 0.1; done
		python3 attempts.py 8002 tcp tcp6 >shared'
	local confined=$!
	eventually grep -qs tcp6 alone
	background "${USER_IS[@]}" python3 server.py 8002 behind
	wait "$confined"
	[[ $(cat alone shared | xargs) == "tcp ok tcp6 ok tcp EACCES tcp6 EACCES" ]]
	run -0 python3 attempts.py 8002 tcp tcp6
	all_ok tcp tcp6
}

# The kernel itself answers an empty name with EINVAL.
@test "no protocol can be put on top of a TCP socket" {
	run -0 python3 attempts.py 8000 upper_protocol
	[[ $output == "upper_protocol EINVAL" ]]
	run -0 on_host userns cordon run -q -- python3 attempts.py 8000 upper_protocol
	[[ $output == "upper_protocol ENOENT" ]]
}

# With no confinement the command can signal cordon, as every command can before Linux 6.12.
against_supervisor() {
	on_host userns sh -c 'exec cordon run -q --confinement none -- python3 supervisor.py "$1" $$' sh "$1"
}

@test "a process that outlives the supervisor cannot take its place" {
	run -0 "${USER_IS[@]}" python3 supervisor.py listen 0
	[[ $output == ok ]]
	run against_supervisor outlive
	eventually test -s outlived
	[[ $(<outlived) == EBUSY ]]
}

@test "a socket that lingers does not hold the supervisor up" {
	run -0 against_supervisor linger
	[[ $output == answered ]]
}

@test "an endless stream of socket calls does not keep the supervisor from starting the proxy" {
	run -0 on_host userns cordon run -q --timeout 60s --allow-net allowed.invalid -- sh -c '
		python3 -c "
import socket
open(\"began\", \"w\")
while True: socket.socket().close()" &
		until test -e began; do sleep 0.1; done
		curl -s -o /dev/null -w "%{http_code}" http://refused.invalid/'
	said 403
}

# Linux 6.18 and earlier end the call with 0 if a signal interrupts the handover.
@test "socket() returns a socket while the supervisor gets signals, as from a resized terminal" {
	run -0 against_supervisor signals
	[[ $output == "0 wrong" ]]
}

@test "a 32-bit program is behind the same boundary" {
	[[ $(uname -m) == x86_64 ]] || skip "the call numbers here are x86-64's"
	cp "$CORDON_TEST_TOOLS/socket32" .
	run -0 ./socket32 8000
	[[ $output == "tcp 0 connect 0 udp 0 socketcall 0 fast_open 0" ]]
	run -0 on_host userns cordon run -q -- ./socket32 8000
	[[ $output == "tcp 0 connect 13 udp 1 socketcall 1 fast_open 95" ]]
	run -0 on_host userns cordon run -q --host-port 8000 -- ./socket32 8000
	said "tcp 0 connect 0 udp 1"
}

@test "the boundary needs no access to the command's memory" {
	run -0 on_host userns,process_vm_readv=EPERM cordon run -q -- \
		python3 attempts.py 8000 proxy tcp tcp6 other_address udp link_local own
	[[ $(xargs <<<"$output") == "proxy ok tcp EACCES tcp6 EACCES other_address EACCES udp EPERM link_local EACCES own EACCES" ]]
}

@test "the run's own servers and clients work, with or without pidfd_getfd" {
	for host in userns $DOCKER; do
		run -0 on_host "$host" cordon run -q -- python3 attempts.py 8000 "${OWN[@]}"
		all_ok "${OWN[@]}"
	done
}

@test "curl reaches the run's server at 0.0.0.0, the address that it prints, but not the host's" {
	echo served >page
	run -0 on_host userns cordon run -q -- sh -c '
		python3 -m http.server 8001 >/dev/null 2>&1 &
		curl -sf --retry 20 --retry-delay 1 --retry-connrefused http://0.0.0.0:8001/page
		curl -s http://0.0.0.0:8000/; echo $?'
	[[ $(xargs <<<"$output") == "served 7" ]]
	run -0 on_host userns cordon run -q --allow-net 0.0.0.0:8000 -- printenv NO_PROXY
	never_said 0.0.0.0
}

@test "--explain says why there is no UDP" {
	run -0 on_host userns cordon run --explain -- python3 attempts.py 8000 udp
	said "socket-broker allows only TCP"
}

@test "an allowed host and a host port are reached, and their neighbours are not" {
	run -0 on_host userns cordon run -q --host-port 8000 -- python3 attempts.py 8000 tcp tcp6 other_address
	[[ $(xargs <<<"$output") == "tcp ok tcp6 ok other_address ENETUNREACH" ]]
	background "${USER_IS[@]}" python3 -m http.server 8080 2>/dev/null >&2
	eventually curl -sf -o /dev/null http://192.0.2.1:8080/
	run -0 on_host userns cordon run -q --allow-net 192.0.2.1:8080 -- sh -c '
		for port in 8080 8000; do curl -s -o /dev/null -w "%{http_code} " http://192.0.2.1:$port/; done'
	said "200 403"
}

@test "thousands of raced connections reach no other port" {
	run -0 "${USER_IS[@]}" ./connects 3000 127.0.0.1 8001 127.0.0.1 8000
	((output > 0))
	for host in userns $DOCKER; do
		# The race is against a port that the kernel connects to, and then against one that the
		# supervisor connects to.
		run -0 on_host "$host" cordon run -q -- sh -ec '
			./connects 3000 127.0.0.1 "${http_proxy##*:}" 127.0.0.1 8000
			rm -f own; python3 server.py 8001 own & until [ -e own ]; do sleep 0.1; done
			./connects 3000 127.0.0.1 8001 127.0.0.1 8000
			./connects 300 127.0.0.1 8000 127.0.0.1 8001 | grep -qvx 0'
		[[ $(xargs <<<"$output") == "0 0" ]]
	done
}

# The second host is a network namespace behind the veth pair.
@test "the proxy's own port is not reached on another host, or taken at another address" {
	background unshare --net sleep 120
	local far=$! port
	eventually sh -c '[ "$(readlink /proc/$1/ns/net)" != "$(readlink /proc/self/ns/net)" ]' sh "$far"
	ip link set far netns "$far"
	nsenter -t "$far" -n sh -ec 'ip address add 192.0.2.2/24 dev far; ip link set far up'
	background "${USER_IS[@]}" "$CORDON_TEST_TOOLS/without" userns cordon run -q -- sh -ec '
		port=${http_proxy##*:}; echo $port >port
		until [ -e far ]; do sleep 0.1; done
		./connects 2000 127.0.0.1 $port 192.0.2.2 $port >reached'
	local confined=$!
	eventually test -s port
	port=$(cat port)
	for address in 127.0.0.2 ::1 192.0.2.1; do
		run -1 python3 -c 'import socket, sys
socket.create_server((sys.argv[1], int(sys.argv[2])), family=10 if ":" in sys.argv[1] else 2)' $address "$port"
		said "Address already in use"
	done
	background nsenter -t "$far" -n python3 server.py "$port" far
	wait "$confined"
	[[ $(cat reached) == 0 ]]
	run -0 "${USER_IS[@]}" python3 -c 'import socket, sys
print(socket.create_connection(("192.0.2.2", int(sys.argv[1]))).recv(1))' "$port"
	[[ $output == "b'x'" ]]
}

@test "one run's server is reached from the host's localhost, but not by another run" {
	background "${USER_IS[@]}" "$CORDON_TEST_TOOLS/without" userns cordon run -q -- python3 server.py 8002 up
	eventually test -e up
	run -0 python3 attempts.py 8002 tcp other_address
	[[ $(xargs <<<"$output") == "tcp ok other_address ECONNREFUSED" ]]
	run -0 on_host userns cordon run -q -- python3 attempts.py 8002 tcp
	[[ $output == "tcp EACCES" ]]
}

@test "the probe measures the rung, and auto takes it" {
	run -0 on_host userns cordon probe --format json
	json_is '.. | objects | select(.name == "socket-broker") | .answer == "yes" and
		([.checks["tcp", "udp", "tcp6", "udp6", "beside_door"].outcome] | unique) == ["refused"]'
	run -0 on_host userns cordon run --dry-run --format json true
	json_is '.plan.rung == "socket-broker" and any(.plan.gaps[]; contains("UDP does not work"))'
	run -3 on_host userns cordon decide proc
	said "the socket-broker wall holds"
}

@test "where the listener is taken or Landlock is too old, the refusal says what to do" {
	run -125 on_host userns,landlock cordon run --confinement none --allow-net ok.test touch ran
	said "egress-wall-unavailable"
	said "Linux 6.7"
	run -125 on_host userns cordon run -q --read "$(dirname "$CORDON")/.." -- \
		cordon run --allow-net ok.test touch ran
	said "egress-wall-unavailable"
	said "has taken the only seccomp listener"
	run -125 on_host userns,listener cordon run --allow-net ok.test touch ran
	said "has taken the only seccomp listener"
	said "run cordon outside that sandbox, or allow user namespaces in it"
	[[ ! -e ran ]]
}
