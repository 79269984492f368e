# shellcheck shell=bash
# A real terminal with an interactive bash in it, through a tmux server of the test's own.

screen() { tmux -S "$T/tmux" "$@"; }

screen_open() {
	screen -f /dev/null new-session -d -x 200 -y 50 -c "$PWD" "env PS1=outer: PATH='$PATH' bash --noprofile --norc" 3>&-
	screen_shows '^outer:'
}

screen_close() {
	screen kill-server 2>/dev/null || true
	eventually no_process_matches "tmux -S $T/tmux|^cordon run"
}

screen_text() { screen capture-pane -p -J -S -200; }

screen_type() {
	screen send-keys -l -- "$(tr -s '\n\t' ';' <<<"$1" | sed 's/;$//')"
	screen send-keys Enter
}

screen_matches() { screen_text | grep -E -- "$1" >/dev/null; }

# Waits for an extended regular expression to be on the screen.
screen_shows() { eventually screen_matches "$1" || fail "$(screen_text)"; }
