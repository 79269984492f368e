#!/usr/bin/env bats
# A run on a real terminal behaves as the same command does in a plain shell.
# Needs: codex tmux
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined
load ../lib/screen
load ../lib/vendors

teardown() {
	screen_close
	common_teardown
}

@test "the terminal is there: its name, raw mode, its size and a resize" {
	check() {
		screen_open
		screen_type "${RUN[*]} -q sh -c 'tty && stty raw </dev/tty && stty -raw && echo hi >/dev/stdout && echo RAW-\$?
			trap \"stty size; exit\" WINCH; echo WAIT-\$?; while :; do sleep 0.1; done'"
		screen_shows WAIT-0
		screen_shows RAW-0
		screen resize-window -x 91 -y 37
		screen_shows '37 91'
		screen_close
	}
	each check
}

@test "Ctrl-C reaches a program that handles it, once, and ends one that does not" {
	check() {
		screen_open
		screen_type "${RUN[*]} -q python3 -c 'import signal; signal.signal(2, lambda *_: print(\"CAUGHT\" + \"-IT\")); print(\"UP\" + \"-NOW\"); print(input() * 2)'"
		screen_shows UP-NOW
		screen send-keys C-c
		screen_shows CAUGHT-IT
		screen_type alive
		screen_shows alivealive
		[[ $(screen_text | grep -c CAUGHT-IT) == 1 ]]
		screen_type "${RUN[*]} -q sh -c 'echo SLEEP-\$?; sleep 1008' | cat"
		screen_shows SLEEP-0
		screen send-keys C-c
		eventually no_process_matches '^sleep 1008'
		screen_type 'echo STATUS-${PIPESTATUS[0]}'
		screen_shows STATUS-130
		screen_close
	}
	each check
}

@test "Ctrl-C stops a script's loop of runs, and the run is recorded whole" {
	check() {
		screen_open
		screen_type "bash -c 'for i in 1 2; do ${RUN[*]} -q sh -c \"echo UP-\$i; exec sleep 1009\"; touch went-on; done'"
		screen_shows UP-1
		screen send-keys C-c
		screen_type 'echo STATUS-$?'
		screen_shows STATUS-130
		[[ ! -e went-on ]]
		cordon runs --limit 1 --format json | jq -e '.runs[0] | .ending == "signalled" and .exit_code == 130'
		screen_close
	}
	each check
}

@test "Ctrl-Z stops the job and fg brings it back, also in a pipeline" {
	stop_and_resume() {
		screen_open
		screen_type "${RUN[*]} -q sh -c 'read -r a; echo GOT-\$a; read -r a; echo GOT-\$a; exit 6' $1"
		screen_type first
		screen_shows GOT-first
		screen send-keys C-z
		screen_shows Stopped
		screen_type 'echo SHELL-$((1 + 1)); fg; echo STATUS-$?'
		screen_shows SHELL-2
		screen_type second
		screen_shows GOT-second
		screen_shows "STATUS-$2"
		screen_close
	}
	check() {
		stop_and_resume '' 6
		stop_and_resume '| cat' 0
	}
	each check
}

@test "an interactive shell has job control, and a script gets its terminal back" {
	check() {
		screen_open
		screen_type "sh -c '${RUN[*]} -q env PS1=inner: bash --norc; read -r a; echo BACK-\$a'"
		screen_shows '^inner:'
		screen_type "sh -c 'echo JOB-\$?; sleep 1009'"
		screen_shows JOB-0
		screen send-keys C-z
		screen_shows Stopped
		screen_type 'kill -9 %1; exec true'
		eventually no_process_matches '^bash --norc$'
		screen_type again
		screen_shows BACK-again
		run -1 grep -iE 'no job control|cannot set' <<<"$(screen_text)"
		screen_close
	}
	each check
}

@test "typing into the terminal is refused, whatever the request's high bits" {
	cat >"$T/push.py" <<'PY'
import ctypes, errno
libc = ctypes.CDLL(None, use_errno=True)
def ask(request):
    result = libc.ioctl(0, ctypes.c_ulong(request), ctypes.create_string_buffer(b" ", 64))
    return errno.errorcode[ctypes.get_errno()] if result < 0 else "ok"
print("RESULT", *map(ask, (0x5413, 0x5412, 0x5412 | 1 << 32, 0x541C, 0x541C | 1 << 32)))
PY
	check() {
		screen_open
		screen_type "${RUN[*]} -q --read $T/push.py python3 $T/push.py"
		screen_shows 'RESULT ok EPERM EPERM EPERM EPERM'
		# Unconfined, the call reaches the driver: it types, or says that the kernel has that off.
		screen_type "python3 $T/push.py"
		screen_shows 'RESULT ok (ok ok|EIO EIO) ENOTTY'
		screen_close
	}
	each check
}

@test "codex's own screen takes a prompt, runs a command, and lives through Ctrl-Z" {
	with_real_vendors
	model --tool exec_command --arguments '{"cmd": "touch made"}'
	real_turn codex
	git init -q .
	local settings=$STATE/seats/vendors/codex/default/.codex/config.toml
	install -D /dev/stdin "$settings" <<TOML
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.mock = {name = "mock", base_url = "$URL/v1", env_key = "KEY"}
projects."$PWD".trust_level = "trusted"
TOML
	screen_open
	screen_type "cordon run --gate off --host-port $PORT --env KEY=dummy -- codex --disable plugins -s workspace-write"
	screen_shows 'mock.*work'
	screen send-keys -l go
	screen_shows '. go *$'
	sleep 0.5 # It takes a quick Enter as part of a paste.
	screen send-keys Enter
	screen_shows DONE
	[[ -e made ]]
	screen send-keys C-z
	screen_shows Stopped
	screen_type 'clear; fg; echo STATUS-$?'
	screen_shows 'mock.*work'
	quits() { screen send-keys C-c && sleep 0.3 && screen_matches 'STATUS-[0-9]'; }
	eventually quits
	screen_shows STATUS-0
}
