#!/usr/bin/env bats
# The gate and the bypass policy follow the program, and what cannot be read is never "absent".
# shellcheck disable=SC2016

load ../lib/common
load ../lib/vendors

setup() {
	common_setup
	with_toy
}

never() { cordon run --gate off --bypass never "$@"; }

@test "a wrapped agent is gated and adapted in each confinement" {
	for confinement in namespaces landlock bubblewrap; do
		local options=(--confinement "$confinement" --vendor-sandbox off)
		refused cell-unmeasured cordon run "${options[@]}" --gate require -- env A=b timeout 60 toy
		refused bypass-refused never "${options[@]}" -- nice toy --reckless
		run -0 cordon run "${options[@]}" -- env A=b timeout 60 sh -c 'B="c d" toy'
		said "toy 1.0.0, checked on this machine"
		said "toy ran, wall off"
		run -0 cordon run "${options[@]}" --gate require -- nice toy
	done
}

@test "no spelling of a command hides an agent from a policy" {
	ln -s "$T/bin/toy" "$T/bin/linked"
	cp "$T/bin/toy" "$T/bin/copied"
	echo 'packages: ["@toys/cli"]' >>"$PROFILES/toy.yaml"
	local words
	for spelling in 'env -u A -- B=c toy' 'env -i toy' 'env -C / toy' 'timeout -k1 --sig TERM 9 toy' \
		'nice -5 nohup setsid -w stdbuf -oL ionice -c3 time -p toy' 'timeout --new 1 9 toy' \
		'npx -y toy@1' 'npx @toys/cli@latest' 'npm exec toy --' 'pnpm dlx toy' 'bunx toy' \
		"node --no-warnings $T/bin/toy" 'env -Stoy' 'xargs toy' 'flock f toy' \
		'setpriv --nnp --pdeathsig keep toy' 'prlimit -n64 --core=0 toy' 'setarch x86_64 -R toy' \
		'setarch -R toy' 'linux64 toy' 'unshare -Ur --wd=/ toy' linked copied 'env copied'; do
		read -ra words <<<"$spelling"
		refused cell-unmeasured cordon run --gate require -- "${words[@]}"
		refused bypass-refused never -- "${words[@]}" --reckless
	done
	for text in 'exec toy --reck"less"' 'cd . && toy $FLAG' 'if true; then 2>&1 toy -r; fi'; do
		refused cell-unmeasured cordon run --gate require -- sh -ec "$text"
		refused bypass-refused never -- bash -c "$text"
	done
	fake_vendor codex
	for vendor in proc codex; do
		refused cell-unmeasured cordon run --gate require --vendor "$vendor" -- toy
		refused bypass-refused never --vendor "$vendor" -- toy -r
	done
	run -0 never -- env -S 'A=b toy'
	said "toy ran"
	run -0 cordon run --gate require --bypass never -- env sh -c 'echo toy; command -v toy'
}

@test "a wrapper's variables count, and reach the agent" {
	fake_vendor copilot 'echo "ran: $COPILOT_ALLOW_ALL"'
	refused bypass-refused never -- env COPILOT_ALLOW_ALL=y copilot
	run -0 never -- env COPILOT_ALLOW_ALL=0 copilot
	said "ran: 0"
	run -0 never -- env COPILOT_AUTO_UPDATE=true copilot
	said "env changes COPILOT_AUTO_UPDATE"
	mkdir "$T/other"
	ln -s "$T/bin/toy" "$T/other/helper"
	refused bypass-refused never -- env "PATH=$T/other" helper -r
}

@test "by default an agent that cannot be checked still starts, and cordon says so" {
	fake_vendor npx
	run -0 cordon run -- npx toy@2 -r
	said "toy, not checked for this run (npx chooses the copy to run)"
	said "ran: toy@2 -r"
	run -0 cordon run --gate off --vendor toy -- npx toy
	last_run
	json_is '.plan.seat | tostring | contains("vendors/toy")'
	cp "$T/bin/toy" .
	for text in './toy' 'toy | cat'; do
		run -0 cordon run -- sh -c "$text"
		said "toy, not checked for this run"
		said "toy ran"
	done
}

@test "a user's profile cannot drop a built-in bypass sign" {
	fake_vendor codex
	for name in codex mine; do
		printf 'command: codex\nwire: chat\nturn: {}\n' >"$PROFILES/$name.yaml"
		refused bypass-refused never -- codex --yolo
		run -0 never -- codex
		rm "$PROFILES/$name.yaml"
	done
}

@test "the rarer spellings of a bypass are refused" {
	for name in qwen gemini copilot codex; do fake_vendor "$name"; done
	refused bypass-refused never -- qwen --y
	refused bypass-refused never -- gemini --y
	run -0 never -- gemini --y=false
	refused bypass-refused never -- codex -c sandbox_mode=danger-full-access
	run -0 never -- codex -c model=o3
	mkdir -p moved "$STATE/seats/vendors/copilot/default/.copilot"
	echo 'default_permissions = ":danger-full-access"' >moved/config.toml
	refused bypass-refused never -- env CODEX_HOME=moved codex
	echo '{"defaultPermissionMode": "allow-all"}' >"$STATE/seats/vendors/copilot/default/.copilot/settings.json"
	refused bypass-refused never -- copilot
}

@test "JSON settings are understood, or refused by name" {
	local file=.claude/settings.json
	fake_vendor claude
	mkdir .claude
	for form in '\xef\xbb\xbf{"permissions": {"defaultMode": "MODE"}}' \
		'{"permissions": {"defaultMode": "MODE",},}' \
		'// c\r\n{"permissions": {"defaultMode": "x", "default\\u004dode": "MODE"}}\r\n'; do
		printf %b "${form/MODE/bypassPermissions}" >"$file"
		refused bypass-refused never -- claude
		said "bypassPermissions in $file"
		printf %b "${form/MODE/plan}" >"$file"
		run -0 never -- claude
	done
	mv "$file" real.json
	ln -s ../real.json "$file"
	run -0 never -- claude
	sed -i s/plan/bypassPermissions/ real.json
	for confinement in namespaces landlock bubblewrap; do
		refused bypass-refused never --confinement "$confinement" -- claude
	done
	for damage in 'echo "{" >$0' 'printf "{}\0" >$0' 'mkfifo $0' 'truncate -s 2M $0' \
		'ln -s missing $0' 'ln -s /dev/stdin $0' 'echo "{" >$0; chmod 000 $0'; do
		rm -f "$file"
		bash -c "$damage" "$file"
		refused bypass-refused never -- claude
		said "$file"
		run -0 cordon run --gate off -- claude
	done
}

@test "TOML settings are understood, or refused by name" {
	fake_vendor codex
	mkdir .codex
	for form in '\xef\xbb\xbfsandbox_mode = "danger-full-END" # c\r\n' \
		'"sandbox_mode" = "danger\\u002dfull-END"' 'p . "a=b".m = """\ndanger-\\\n  full-END"""' \
		'[[p]]\nd = 2000-01-01 00:00:00Z\nq = {a = [1, {m = "danger-full-END"},\n]}'; do
		printf %b "${form/END/access}" >.codex/config.toml
		refused bypass-refused never -- codex
		said "danger-full-access in .codex/config.toml"
		printf %b "${form/END/stop}" >.codex/config.toml
		run -0 never -- codex
	done
	for form in 'a = "b' 'a = b' 'a = "\q"' '[a' 'a = 1 b = 2'; do
		echo "$form" >.codex/config.toml
		refused bypass-refused never -- codex
		said ".codex/config.toml is not valid TOML"
	done
}

@test "a broken profile never makes its agent a plain command" {
	fake_vendor claude
	mv "$PROFILES/toy.yaml" "$T/toy.yaml"
	sed 's/^command: /command:\t/; s/^wire:/\twire:/' "$T/toy.yaml" >"$PROFILES/mine.yaml"
	run -125 cordon run --gate require -- toy
	said "$PROFILES/mine.yaml"
	ln -sf missing "$PROFILES/mine.yaml"
	run -125 never -- toy
	said "$PROFILES/mine.yaml"
	rm "$PROFILES/mine.yaml"
	for text in 'hosts: [a.example]' 'wire: none' '{command: other, wire: chat, turn: {}}'; do
		echo "$text" >"$PROFILES/claude-code.yaml"
		run -125 cordon run --gate require -- env claude
		said "$PROFILES/claude-code.yaml"
		run -0 cordon run -- true
	done
	if ! is_root; then
		chmod 000 "$PROFILES"
		run -125 cordon run -- toy
		said "$PROFILES"
		chmod 700 "$PROFILES"
	fi
	rm -r "$PROFILES"
	ln -s missing "$PROFILES"
	run -125 cordon run -- toy
	said "$PROFILES"
}

@test "an agent with an update in its home is not announced as the measured version" {
	echo 'updates: [.toy/updates]' >>"$PROFILES/toy.yaml"
	run -0 cordon run -- toy
	said "toy 1.0.0, checked"
	mkdir -p "$STATE/seats/vendors/toy/default/.toy/updates/2"
	run -0 cordon run -- toy
	said "which is not checked"
	never_said 1.0.0
	refused cell-unmeasured cordon run --gate require -- toy
	run -0 cordon run --gate require --seat other -- toy
}

@test "--timeout bounds an agent that hangs when it is asked for its version" {
	fake_vendor toy '[ "$1" != --version ] || exec sleep 600'
	refused cell-unmeasured timeout 50 cordon run --timeout 1s -- toy
	said "did not print its version"
	refused cell-unmeasured timeout 50 cordon run --timeout 1s -- env toy
	said "did not print its version"
	run -0 timeout 50 cordon measure toy --timeout 1s --confinement namespaces --vendor-sandbox off
}

@test "the gate calls a state directory that it cannot write state-unwritable" {
	run -0 cordon run -- true
	mkdir -p "$STATE/locks/gate-toy"
	refused state-unwritable cordon run -- toy
	rmdir "$STATE/locks/gate-toy"
	for path in "$STATE" "$STATE/locks"; do
		if ! is_root; then
			chmod 500 "$path"
			refused state-unwritable cordon run -- toy
			chmod 700 "$path"
		fi
	done
	run -0 cordon run -- toy
}

@test "a shell's options and arguments do not hide an agent" {
	local words
	for options in '+e -c' '+o errexit -c' '-oc errexit' '-n +n -c' '+c' '-c -' '-c +x --'; do
		read -ra words <<<"$options"
		refused bypass-refused never -- bash "${words[@]}" 'toy --reckless'
		run -0 never -- bash "${words[@]}" toy
		said "toy ran"
	done
	refused bypass-refused never -- sh -c 'exec "$@"' sh toy --reckless
	refused bypass-refused never -- sh -c 'eval "$1"' sh 'toy --reckless'
	refused cell-unmeasured cordon run --gate require -- sh -c '"$0"' toy
	run -0 cordon run -- sh -c 'exec "$@"' sh toy
	said "toy, not checked for this run"
	said "toy ran"
	run -0 never -- sh -c 'exec "$@"' sh true
	run -0 never -- sh -c true sh toy --reckless
	run -0 never -- bash -n -c 'toy --reckless'
}

@test "a bypass is found at the top of the checkout, and after a -- that is a value" {
	fake_vendor claude
	refused bypass-refused never -- claude --append-system-prompt -- --dangerously-skip-permissions
	run -0 never -- claude --model=a -- --dangerously-skip-permissions
	mkdir -p .claude sub/deep
	echo '{"permissions": {"defaultMode": "bypassPermissions"}}' >.claude/settings.json
	cd sub/deep
	run -0 never -- claude
	git init -q ../..
	refused bypass-refused never -- claude
	said "/.claude/settings.json"
	mkdir ../.git
	refused bypass-refused never -- claude
	rmdir ../.git
	echo '{}' >../../.claude/settings.json
	run -0 never -- claude
}

@test "a broken profile that claims no command is named, and by default stops only its namesake" {
	fake_vendor draft
	for text in '' '# to do' '{'; do
		echo "$text" >"$PROFILES/draft.yaml"
		run -0 cordon run -- true
		said "$PROFILES/draft.yaml"
		run -125 cordon run -- draft
		said "$PROFILES/draft.yaml"
		run -125 cordon run --gate require -- true
		run -125 never -- true
	done
}

@test "the note on a wrapped agent that fails the gate is short" {
	fake_vendor toy '[ "$1" != --version ] || echo 1.0.0'
	run -0 cordon run -- env A=b toy
	said "toy, not checked for this run (its check gave no answer; start it directly to see why)"
}

@test "a Slurm node is chosen for the agent behind the wrappers" {
	fake_vendor sinfo 'echo n1 idle'
	fake_vendor srun 'exit 1'
	refused cell-unmeasured cordon run --slurm work -- env A=b nice toy
	said "cordon measure toy --slurm work"
	rm "$T/bin/toy"
	refused cell-unmeasured cordon run --slurm work -- nice toy
	said "cordon measure toy --slurm work"
	refused cell-unmeasured cordon run --slurm work -- nice true
	said "cordon probe --slurm work"
}
