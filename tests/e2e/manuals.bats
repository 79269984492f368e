#!/usr/bin/env bats
# The installed man pages and completions, against the installed --help.
# Runs as: user
# Needs: tmux zsh

load ../lib/common

setup() {
	common_setup
	[[ -z ${CORDON_TEST_SANITIZED-} ]] || skip "the sanitizers' build has no manuals"
	SHARE=$(dirname "$CORDON")/../share
	mapfile -t VERBS < <(cordon --help | sed -n 's/^  \([a-z-]*\( [a-z-]\+\)\?\)  .*/\1/p')
	((${#VERBS[@]} > 0))
}

flags_of() {
	# shellcheck disable=SC2086 # A verb may be two words.
	cordon $1 --help | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' | grep -vx -- --help | sort
}

# What bash offers for the last of these words.
offers() {
	# shellcheck disable=SC2016 # The inner shell expands it.
	bash -c 'source "$0"; COMP_WORDS=(cordon "$@") COMP_CWORD=$#; _cordon
		printf "%s\n" "${COMPREPLY[@]}"' "$SHARE/bash-completion/completions/cordon" "$@" | sort -u
}

page() { sed 's/\\f[BIR]//g; s/\\&//g; s/\\-/-/g' "$SHARE/man/$1"; }

@test "cordon(1) has each verb, with exactly its options" {
	for verb in "${VERBS[@]}"; do
		page man1/cordon.1 | sed -n "/^\.SS cordon $verb\( \|$\)/,/^\.S[SH] /p" >section
		[[ -s section ]]
		diff <(flags_of "$verb") <(sed -n 's/^\(-., \)\?\(--[a-z-]*\).*/\2/p' section | sort)
	done
}

@test "cordon accepts each key of cordon-config(5)" {
	{
		echo run:
		page man5/cordon-config.5 | sed -n '/^\.SH KEYS/,/^\.SH /s/^\([a-z_]*:\).*/  \1/p'
	} >keys.yaml
	grep -qx '  allow_net:' keys.yaml
	cordon run --config keys.yaml --dry-run -- true
}

@test "bash completes each verb's options" {
	for verb in "${VERBS[@]}"; do
		read -ra words <<<"$verb"
		offers "" | grep -qx "${words[0]}"
		diff <(flags_of "$verb") <(offers "${words[@]}" -- | grep -vx -- --help)
	done
}

@test "bash completes choices, paths and the command" {
	touch a-file
	[[ $(offers run --confinement la) == landlock ]]
	[[ $(offers run --confinement = la) == landlock ]]
	[[ $(offers run --read a-f) == a-file ]]
	[[ $(offers run --allow-net host : 443 --qui) == --quiet ]]
	[[ $(offers run --quiet -- sha256s) == sha256sum ]]
	[[ $(offers run cat --qui) == "" ]]
}

screen_shows() { tmux -S "$T/tmux" capture-pane -p | grep -qF -- "$1"; }

@test "zsh completes a verb, an option, its choice and the command" {
	echo "fpath=($SHARE/zsh/site-functions \$fpath); autoload compinit; compinit -u; PS1='ready '" \
		>"$HOME/.zshrc"
	tmux -S "$T/tmux" new-session -d -x 120 zsh 3>&-
	eventually screen_shows ready
	tmux -S "$T/tmux" send-keys "cordon run --confin" Tab la Tab sha256s Tab
	eventually screen_shows "cordon run --confinement=landlock sha256sum"
	tmux -S "$T/tmux" send-keys C-u "cordon tru" Tab
	eventually screen_shows "cordon trust"
	tmux -S "$T/tmux" kill-server
}
