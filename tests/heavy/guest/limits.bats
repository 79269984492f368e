#!/usr/bin/env bats
# A guest's cgroup v2 has the pids and memory controllers, so here a refused limit is a failure.
# Runs as: root

load ../../lib/common

@test "root's limits are enforced by a cgroup, which is removed afterwards" {
	local fill=(dd if=/dev/zero of=/dev/null bs=64M count=1)
	local five=(sh -c 'for i in 1 2 3 4; do sleep 30 >/dev/null 2>&1 & done')
	run -137 cordon run --max-memory 32M -- "${fill[@]}"
	run -0 cordon run --max-memory 128M -- "${fill[@]}"
	run -2 cordon run --max-processes 4 -- "${five[@]}"
	said "Cannot fork"
	run -0 cordon run --max-processes 5 -- "${five[@]}"
	[[ $(grep -ho '"means": *"[^"]*"' "$STATE"/runs/*.jsonl | cut -d'"' -f4 | sort -u) == cgroup-v2 ]]
	[[ -z $(find /sys/fs/cgroup -name 'cordon-*') ]]
}
