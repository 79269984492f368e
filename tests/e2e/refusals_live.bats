#!/usr/bin/env bats
# How a user and an agent hear of a refusal while the run lasts, and what the journal counts.
# Needs: claude tmux
# shellcheck disable=SC2016

load ../lib/common
load ../lib/allow
load ../lib/screen
load ../lib/vendors

# Configures a notify command that logs its directory and arguments, and tries to draw on the screen.
with_notify() {
	mkdir -p "$HOME/bin" "$HOME/.config/cordon"
	printf '#!/bin/sh\necho DRAWN; echo DRAWN >&2; (echo DRAWN >/dev/tty)\n(IFS="|"; echo "$PWD|$*") >>%s\n' \
		"$T/notices" >"$HOME/bin/tell"
	chmod 755 "$HOME/bin/tell"
	echo 'run: {notify: [~/bin/tell, "two words"]}' >"$HOME/.config/cordon/config.yaml"
}

notices_are() { [[ -e $T/notices && $(wc -l <"$T/notices") == "$1" ]]; }

@test "thousands of connections to one host are one line, with their bytes, and a later host is named" {
	background python3 -c 'import socket
server = socket.create_server(("127.0.0.1", 8000))
while peer := server.accept()[0]:
    if peer.recv(9):
        peer.sendall(b"1234567")
    peer.close()'
	eventually bash -c ': >/dev/tcp/127.0.0.1/8000'
	run -0 cordon run --host-port 8000 python3 -c 'import os, socket
for _ in range(5010):
    with socket.create_connection(("127.0.0.1", 8000)) as peer:
        peer.sendall(b"abc")
        assert peer.makefile().read() == "1234567"
os.system("curl -s --noproxy \"\" -p -m 5 localhost:8000 late.test late.test")'
	run -0 cordon show last
	said "allowed localhost:8000 (direct); 5010 times; 15030 bytes sent, 35070 received"
	said "allowed localhost:8000 (proxy)"
	said "refused late.test:80 (proxy): is not on the allow-list; 2 times"
	[[ $(grep -c '^door' <<<"$output") == 3 ]]
	(($(cat "$STATE"/runs/*.jsonl | wc -l) < 200))
}

@test "the bytes of a connection that stays open reach the journal while the run lasts" {
	serve 8000
	start_agent cordon run --host-port 8000
	agent "bash -c 'exec 5<>/dev/tcp/127.0.0.1/8000; printf 12345 >&5; sleep 60' >/dev/null 2>&1 &"
	eventually events_are "$ID" 'any(.event == "door-total" and .sent == 5 and .count == 1)' 2>/dev/null
}

@test "show --follow prints each refusal as it happens, with a command that works, and ends with the run" {
	serve 8001 127.0.0.3
	start_agent cordon run
	background cordon show --follow >"$T/text"
	local follower=$! advice
	background cordon show "$ID" --follow --format json >"$T/json"
	run -22 agent 'curl -fs 127.0.0.3:8001 -p || curl -fs far.test'
	eventually grep -q 'refused far.test:80' "$T/text"
	advice=$(sed -n 's/.*refused 127.0.0.3.*to allow it: //p' "$T/text")
	run -0 sh -c "$advice" </dev/null
	run -0 agent 'curl -fs 127.0.0.3:8001'
	eventually grep -q 'widened: 127.0.0.3:8001' "$T/text"
	end_agent
	wait "$follower"
	grep -q 'exit code 0' "$T/text"
	eventually grep -q '"event":"end"' "$T/json"
	jq -se 'any(.host == "far.test")' "$T/json"
}

@test "the refusal of a tunnel says that the network is up, and what the user can type" {
	run -0 cordon run -q sh -c 'echo "allow $CORDON_RUN far.test" >wanted
		python3 -c "import urllib.request as u; u.urlopen(\"https://far.test\")"; true'
	said "the network is not down"
	said "$(<wanted)"
}

@test "the notify command gets its values as arguments, draws nothing, and is limited in rate" {
	with_notify
	start_agent cordon run
	agent 'curl -s first.test first.test https://first.test' || true
	eventually notices_are 1
	[[ $(<"$T/notices") == "/|two words|cordon blocked first.test:80|To allow it: cordon allow $ID first.test" ]]
	agent 'curl -s "h[1-50].test"'
	eventually grep -q 'blocked h[0-9]*.test:80 and [0-9]* more' "$T/notices"
	notices_are 4
	end_agent
	run ! grep DRAWN "$T/launch.log"
}

@test "the hosts that still wait for their notice get it when the run ends" {
	with_notify
	cordon run -q curl -s 'h[1-5].test' >/dev/null 2>&1
	# On a slow machine the rate may have let the last host's notice out already.
	eventually grep -Eq 'h4.test:80 and 1 more|h5.test' "$T/notices"
	grep -Eq 'has ended. To allow it next time: --allow-net h[45].test$|cordon allow r.* h[45].test$' "$T/notices"
}

@test "a notify command that hangs holds up nothing, and one that is missing is a note" {
	with_notify
	echo "echo \$\$ >$T/hanging; exec sleep 25" >>"$HOME/bin/tell"
	run -0 timeout 15 sh -c 'cordon run curl -s far.test 2>&1 | cat'
	eventually test -s "$T/hanging"
	notices_are 1
	kill "$(<"$T/hanging")"
	run -0 cordon run --notify no-such-notifier true
	said "no-such-notifier (--notify) is not installed"
}

@test "the notify command comes from no file that a run can write, and is none itself" {
	with_notify
	run -0 cordon run true
	cp "$HOME/bin/tell" tell
	refused custody-binary-unsafe cordon run --notify "$PWD/tell" true
	refused custody-binary-unsafe cordon run --notify "sh $PWD/tell" true
	PATH=$PWD:$PATH refused custody-binary-unsafe cordon run --notify tell true
	cp "$HOME/.config/cordon/config.yaml" named.yaml
	refused policy-untrusted cordon run --config named.yaml true
	for text in 'run: {notify: true}' 'vendors: {codex: {notify: [true]}}'; do
		echo "$text" >.cordon.yaml
		refused policy-untrusted cordon trust
		said "a workspace's file cannot set it"
		refused policy-untrusted cordon run true
	done
}

pane_shows() { screen capture-pane -p -J -t "$1" | grep -E -- "$2" >/dev/null; }

@test "claude-code: a fetch is refused, the notice arrives, and after allow the next fetch works" {
	with_real_vendors
	with_notify
	serve 8001 127.0.0.3
	with_hosts '127.0.0.3 docs.corp.test'
	local fetch='curl -sS http://docs.corp.test:8001/' seat=$STATE/seats/vendors/claude-code/default
	model --tool Bash --command "$fetch" --finish Bash --command "until test -e go; do sleep 0.1; done; $fetch >fetched"
	real_turn claude-code
	(umask 077 && mkdir -p "$seat")
	jq -n --arg here "$PWD" '{hasCompletedOnboarding: true, customApiKeyResponses: {approved: ["dummy"]},
		projects: {($here): {hasTrustDialogAccepted: true}}}' >"$seat/.claude.json"
	echo "exec ${NAMED[*]@Q} \"\$@\"" >"$T/named"
	printf '%q ' cordon run --gate off --vendor-sandbox off --tools shell "${AGENT[@]:0:${#AGENT[@]}-2}" --permission-mode default go >"$T/start"
	screen_open
	screen_type "bash $T/named bash $T/start"
	eventually grep -qs 'cordon allow r.* docs.corp.test:8001' "$T/notices" || fail "$(screen_text)"
	eventually grep -q 'is not on the allow-list' "$MODEL_LOG"
	screen split-window -c "$PWD" "env PS1=other: PATH='$PATH' bash --noprofile --norc"
	screen_shows '^other:'
	screen_type "bash $T/named $(sed -n '/docs.corp/s/.*To allow it: //p' "$T/notices")"
	screen_shows '\[y/N\]'
	screen_type y
	screen_shows 'can now reach docs.corp.test:8001'
	touch go
	eventually grep -qsx served fetched
	eventually pane_shows 0 DONE
	run ! pane_shows 0 DRAWN
	screen_close
}
