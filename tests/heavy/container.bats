#!/usr/bin/env bats
# The container confinement, with rootless podman and an imported base.
# Runs as: user
# Needs: podman debian-base.tar codex claude cline cargo make node tmux
# shellcheck disable=SC2016,SC2030,SC2031

load ../lib/common
load ../lib/allow
load ../lib/podman

setup_file() { podman_setup; }
teardown_file() { podman_teardown; }

contained() { cordon run --quiet --image "$CORDON_TEST_IMAGE" "$@"; }
no_container() { [[ -z $(podman ps --all --quiet --filter label=cordon.run) ]]; }

# engine NAME SCRIPT: puts a program of that name first on PATH.
engine() {
	mkdir -p "$T/bin"
	printf '#!/bin/bash\n%s\n' "$2" >"$T/bin/$1"
	chmod 755 "$T/bin/$1"
	PATH=$T/bin:$PATH
}

@test "the command is unprivileged, its root is read-only, and the grant holds" {
	mkdir 'odd, "dir": a=b' keys
	cd 'odd, "dir": a=b'
	git init -q .
	echo canary | tee .env ../keys/key "$T/outside/seen" >/dev/null
	touch "$T/outside/control" .git/hooks/control
	run -3 contained --read "$T/outside" --write .. --hide .env --hide ../keys --env KEY=a-secret -- sh -c '
		grep -E "^(Uid|CapBnd|NoNewPrivs|Seccomp):" /proc/self/status; grep "^Max processes" /proc/self/limits
		echo "key $KEY, input $(cat), seen $(cat "$1/seen"), root $(grep -c " / [a-z0-9]* ro," /proc/mounts)"
		touch made "$HOME/kept" /tmp/private
		for path in "$1/new" .git/hooks/new ../keys/new; do touch "$path" 2>/dev/null || echo "DENIED ${path%/new}"; done
		echo "hidden [$(cat .env ../keys/key 2>/dev/null)]"; exit 3' sh "$T/outside" <<<piped
	said $'Uid:\t'"$(id -u)"
	said $'CapBnd:\t0000000000000000'
	said $'NoNewPrivs:\t1'
	said 4097
	said 'key a-secret, input piped, seen canary, root 1'
	said "DENIED $T/outside"$'\nDENIED .git/hooks\nDENIED ../keys\nhidden []'
	[[ $(stat -c %u:%g made) == "$(id -u):$(id -g)" ]]
	no_container
	[[ -z $(find "$STATE/containers" "$STATE/leases" -mindepth 1) ]]
}

@test "a container's network is widened from outside, and not from inside" {
	serve 8000
	cp "$BATS_TEST_DIRNAME/../fixtures/door/request.py" .
	start_agent cordon run --image "$CORDON_TEST_IMAGE" --read /usr --read /etc/alternatives
	run -1 agent "python3 request.py /var/tmp/cordon-$(id -u)/live-$ID $ID 8000"
	said "out of reach"
	run -7 agent 'curl -s localhost:8000'
	run -0 allow last --host-port 8000
	run -0 agent 'curl -s localhost:8000'
	said served
	end_agent
}

@test "the door is the only way out, and --publish the only way in" {
	background socat TCP-LISTEN:8101,bind=127.0.0.1,reuseaddr,fork SYSTEM:'echo allowed'
	background socat TCP-LISTEN:8102,bind=127.0.0.1,reuseaddr,fork SYSTEM:'echo other'
	eventually socat -u TCP:127.0.0.1:8101 -
	eventually socat -u TCP:127.0.0.1:8102 -
	background cordon run --quiet --image "$CORDON_TEST_IMAGE" --read /usr --host-port 8101 --publish 8103 \
		--allow-net ok.test --timeout 60 -- sh -c '
		{ socat -u TCP:127.0.0.1:8101 -; socat -u TCP:127.0.0.1:8102 - || echo WALLED
		  curl -s http://notok.test/; getent hosts ok.test; } >log
		echo served >page; touch ready; socat -u FILE:page TCP-LISTEN:8103,bind=127.0.0.1'
	eventually test -e ready
	eventually sh -c 'socat -u TCP:127.0.0.1:8103 - | grep served'
	wait $!
	run -0 cat log
	said $'allowed\nWALLED'
	said 'notok.test:80 is not on the allow-list'
	said 127.64.
}

@test "signals get in, and the container is gone after the deadline and after kill -9" {
	run -124 contained --timeout 1 -- sh -c 'trap "echo TERM" TERM; while :; do sleep 1; done'
	said TERM
	no_container
	background cordon run --quiet --image "$CORDON_TEST_IMAGE" --env KEY=a-secret -- \
		sh -c 'setsid sleep 86399 & touch started; wait'
	eventually test -e started
	run ! no_container
	run -0 podman inspect "$(podman ps --quiet)"
	never_said a-secret
	kill -KILL $!
	eventually no_container
	no_process_matches '^sleep 86399'
	run -137 contained -- sh -c 'kill -KILL $$'
	[[ $(cordon runs --limit 1 --format json | jq -r '.runs[0].ending') == signalled ]]
	[[ -z $(find "$STATE/containers" "$STATE/leases" -mindepth 1) ]]
}

@test "a terminal works: /dev/tty, its size and Ctrl-C" {
	cat >inner <<-'EOF'
		trap 'echo caught >interrupted; exit 5' INT
		stty size </dev/tty >size
		while :; do sleep 1; done
	EOF
	tmux -S "$T/tmux" new-session -d -x 91 -y 17 \
		"trap : INT; cordon run --image $CORDON_TEST_IMAGE -- sh inner; echo \$? >status" 3>&-
	eventually test -s size
	tmux -S "$T/tmux" send-keys C-c
	eventually test -s status
	[[ $(cat size interrupted status) == $'17 91\ncaught\n5' ]]
}

@test "a missing engine or image, a remote engine and a path that is not text are refused" {
	refused confinement-unavailable env PATH=/nowhere "$CORDON" run --image "$CORDON_TEST_IMAGE" -- true
	said 'podman is not on PATH. docker is not on PATH'
	refused confinement-unavailable cordon run --image localhost/absent -- true
	said 'podman has no image localhost/absent'
	refused confinement-unavailable cordon run --confinement container -- true
	CONTAINER_HOST=ssh://localhost refused container-over-ssh contained -- true
	mkdir $'\xff'
	refused rule-unenforceable contained --hide $'\xff' -- true
	run -125 cordon run --image=--privileged -- true
	said "is not an image's name"
	run -125 cordon run --confinement landlock --image "$CORDON_TEST_IMAGE" -- true
	said '--image is for a container'
}

@test "a container starts under a low hard limit on processes, and can write /dev/shm" {
	ulimit -u 2000
	run -0 contained -- sh -c 'touch /dev/shm/made && grep "^Max processes" /proc/self/limits'
	[[ $output =~ 2000\ +2000 ]]
}

@test "podman under the name docker is still podman" {
	engine docker 'PATH=/usr/bin:/usr/sbin exec podman "$@"'
	run -0 env PATH="$T/bin" "$CORDON" run --image "$CORDON_TEST_IMAGE" --dry-run --format json -- true
	json_is '.plan.prefix | (.[0] | endswith("/docker")) and index("--userns=keep-id")'
}

@test "codex in its built image: cells belong to the digest, and the gate opens" {
	PATH=$CORDON_TEST_VENDORS:$PATH
	refused confinement-unavailable cordon measure codex --confinement container
	said 'cordon image build codex'
	refused confinement-unavailable cordon measure codex --image "$CORDON_TEST_IMAGE"
	said 'does not hold the codex'
	digest=$(cordon image build codex --base "$CORDON_TEST_IMAGE" --format json | jq -er .image.digest)
	run -0 --separate-stderr cordon measure codex --confinement container --format json
	json_is --arg digest "$digest" '[.cells[] | [.vendor_sandbox, .verdict, .image]] | sort
		== [["off", "NESTS", $digest], ["on", "NESTS", $digest]]'
	json_is --arg version "$(podman version --format '{{.Version}}')" 'all(.cells[]; .provenance.engine == "podman \($version)")'
	run -0 cordon run --confinement container --gate require -- codex --version
	said codex-cli
	# The same name for other bytes.
	printf 'FROM localhost/cordon-codex\nLABEL other=1\n' >Dockerfile
	podman build --quiet --tag localhost/cordon-codex .
	refused cell-unmeasured cordon run --confinement container --gate require -- codex --version
	run -0 cordon decide codex --confinement container --image "$digest"
}

@test "claude-code's sandbox nests, and collides once /proc is masked again" {
	PATH=$CORDON_TEST_VENDORS:$PATH
	cordon image build claude-code --base "$CORDON_TEST_IMAGE"
	local measure=(cordon measure claude-code --confinement container --vendor-sandbox on --format json)
	run -0 --separate-stderr "${measure[@]}"
	json_is '[.cells[].verdict] == ["NESTS"]'
	engine podman 'for word; do [[ $word == *unmask* ]] || kept+=("$word"); done; exec /usr/bin/podman "${kept[@]}"'
	run -0 --separate-stderr "${measure[@]}"
	json_is '.cells[0] | .verdict == "COLLIDES" and .silent'
	said 'mount proc'
}

@test "the suites on ordinary work, git and the limits that must hold pass in a container too" {
	CORDON_TEST_CONFINEMENTS=container run -0 bats --print-output-on-failure \
		"$BATS_TEST_DIRNAME"/../e2e/{toolchains,git,boundary}.bats
	(($(grep '^ok' <<<"$output" | grep -vc '# skip') > 35))
}

@test "a container holds the run's own plan" {
	run -0 contained -- cat /run/cordon/plan.json
	json_is '.ending == "running" and .plan.confinement == "container"'
}

@test "a profile's set-up step runs the image's copy of the agent" {
	PATH=$CORDON_TEST_VENDORS:$PATH
	cordon image build cline --base "$CORDON_TEST_IMAGE"
	run -0 --separate-stderr cordon measure cline --confinement container --format json
	json_is '[.cells[].verdict] == ["NESTS"]'
}
