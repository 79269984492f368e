#!/usr/bin/env bats
# What only other kinds of host have, shown with stand-ins: Slurm's node states, Docker's contexts,
# a Mac's managed settings, and the large PATH directories of WSL.
# Runs as: user
# shellcheck disable=SC2016

load ../lib/common
load ../lib/vendors

@test "only Slurm nodes in ordinary service get a job, which fits the partition's time limit" {
	local serving=(idle mixed allocated allocated+ mixed- completing planned)
	local out=('idle~' 'idle$' 'reboot^' 'idle#' 'idle%' 'idle!' 'mixed@' 'idle*' 'allocated+*' reserved
		maint powered_down reboot_issued draining down unknown)
	printf '%s\n' "${serving[@]}" | awk '{ print "in" NR, $0 }' >"$T/nodes"
	printf '%s\n' "${out[@]}" | awk '{ print "out" NR, $0 }' >>"$T/nodes"
	fake_vendor sinfo "case \$* in *%l*) cat $T/limit ;; *) cat $T/nodes ;; esac"
	fake_vendor srun "echo \"\$*\" >>$T/jobs; exit 1"
	echo infinite >"$T/limit"
	run cordon probe --slurm work
	said 'Slurm has it as idle~'
	[[ $(grep -c -- '--time=15 --nodelist=in' "$T/jobs") == "${#serving[@]}" ]]
	run ! grep -q nodelist=out "$T/jobs"
	echo 2:30:00 >"$T/limit"
	run cordon measure agent-loop --slurm work
	[[ $(grep -c -- --time=150 "$T/jobs") == "${#serving[@]}" ]]
}

# docker_at ADDRESS: the only engine on PATH is a Docker client whose context has that address.
docker_at() {
	fake_vendor docker "case \$1 in
		context) echo '[{\"Name\": \"box\", \"Endpoints\": {\"docker\": {\"Host\": \"$1\"}}}]' ;;
		*) echo \"\$1\" >>$T/contacted; exit 1 ;;
	esac"
}

@test "a Docker context on another machine is refused before it is contacted" {
	local contained=(env PATH="$T/bin" "$CORDON" run --image base -- /bin/true)
	docker_at ssh://box
	refused container-over-ssh "${contained[@]}"
	said 'DOCKER_CONTEXT=default'
	docker_at tcp://box:2376
	refused confinement-unavailable "${contained[@]}"
	said 'another machine'
	[[ ! -e $T/contacted ]]
	docker_at "unix://$T/socket"
	refused confinement-unavailable "${contained[@]}"
	grep -qx info "$T/contacted"
}

@test "the matrix tells a container that was refused from one that nobody tried" {
	cordon measure agent-loop --confinement namespaces
	run -0 cordon matrix
	never_said 'tried and refused'
	fake_vendor podman "case \$1 in
		info) echo '{\"ServerVersion\": \"28\"}' ;;
		image) echo '[{\"Id\": \"$(printf %064d 1)\"}]' ;;
		*) echo 'not permitted' >&2; exit 1 ;;
	esac"
	cordon probe --image base
	run -0 --separate-stderr cordon matrix --format markdown
	grep -q 'tried and refused.*container' <<<"$output"
	run ! grep -q 'no agent was measured.*container' <<<"$output"
}

@test "a profile's managed settings are readable, and its own variable for TMPDIR is set" {
	local toy=("$CORDON_TEST_TOOLS/without" userns cordon run --quiet --gate off -- toy)
	with_toy
	mkdir "$T/Application Support"
	echo managed | tee "$T/Application Support/policy" >"$T/outside/policy"
	fake_vendor toy "cat '$T/Application Support/policy'; cat $T/outside/policy; touch '$T/Application Support/new'
		touch \"\${TOY_TMPDIR:-/nowhere}/made\" && [ -e \"\$TMPDIR/made\" ] && echo temporary"
	run "${toy[@]}"
	never_said managed
	never_said temporary
	printf 'managed_settings: [%s, /absent]\ntemporary_variables: [TOY_TMPDIR]\n' "$T/Application Support" >>"$PROFILES/toy.yaml"
	run -0 "${toy[@]}"
	said managed
	said "$T/outside/policy: Permission denied"
	said temporary
	[[ ! -e "$T/Application Support/new" ]]
	sed -i 's|/absent|relative|' "$PROFILES/toy.yaml"
	run -125 cordon run --gate off -- toy
	said 'managed_settings must be an absolute path'
}

@test "a launch reads the links of a PATH directory, and not its other entries" {
	[[ -z ${CORDON_TEST_SANITIZED-} ]] || export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
	mkdir "$T/many"
	touch "$T"/many/file{1..200}
	install -m 755 /dev/stdin "$T/outside/tool" <<<$'#!/bin/sh\necho linked'
	ln -s "$T/outside/tool" "$T/many/tool"
	PATH=$PATH:$T/many run -0 strace -o "$T/trace" -e trace=%file "$CORDON" run --quiet -- sh -c tool
	said linked
	grep -q "readlink.*many/tool" "$T/trace"
	run ! grep -q many/file "$T/trace"
}
