#!/usr/bin/env bats
# The run's home: its seat at the real home's path, with the granted paths in their places.
# shellcheck disable=SC2016,SC2088

load ../lib/common
load ../lib/confined

setup() {
	common_setup
	mkdir -p "$HOME/.ssh" "$HOME/.config/tool"
	echo canary >"$HOME/.ssh/id"
	echo setting | tee "$HOME/.config/tool/rc" >"$HOME/.toolrc"
}

seat() { confined --dry-run --format json true | jq -r .plan.seat; }

each_with_rootfs() { CORDON_TEST_CONFINEMENTS='namespaces landlock bubblewrap' each "$@"; }

@test "a granted path is where tools look for it, and the rest of the home is out of reach" {
	check() {
		local grants=(--read ~/.config/tool --read ~/.toolrc)
		[[ $(confined "${grants[@]}" -- sh -c 'cat ~/.config/tool/rc ~/.toolrc') == $'setting\nsetting' ]]
		denied EROFS,EACCES "${grants[@]}" 'echo >>~/.toolrc'
		denied ENOENT,EACCES "${grants[@]}" "cat $HOME/.ssh/id"
		[[ $(cordon run -q --confinement none cat "$HOME/.ssh/id") == canary ]]
		confined "${grants[@]}" -- sh -c 'mkdir ~/.config/own; echo own >~/.config/own/rc'
		[[ ! -e $HOME/.config/own ]]
		# Without the grant, nothing of it is left in the seat.
		[[ $(inside 'cd; find . -mindepth 1 ! -path "./.cordon*" | sort | xargs') == './.config ./.config/own ./.config/own/rc' ]]
		if has_rootfs; then
			[[ $(inside 'echo ~; getent passwd "$(id -u)" | cut -d: -f6') == "$HOME"$'\n'"$HOME" ]]
		else
			[[ $(inside 'echo ~') == "$(seat)" ]]
		fi
	}
	each check
}

@test "a project in the home works, and a write beside it fails or is named" {
	mkdir -p "$HOME/src/app" "$HOME/top"
	echo canary >"$HOME/src/other"
	check() {
		cd "$HOME/src/app"
		inside 'echo made >~/src/app/file'
		[[ $(<file) == made ]]
		denied ENOENT "cat $HOME/src/other"
		denied EROFS 'mkdir ../feature'
		cd "$HOME/top"
		run -0 "${RUN[@]}" --seat "$MODE" -- mkdir ../feature ../.cache
		said "the run created ~/feature in its own home directory"
		never_said .cache
		[[ ! -e $HOME/feature ]]
		run -0 "${RUN[@]}" --seat "$MODE" -- ls ../feature
		never_said created
	}
	each_with_rootfs check
}

@test "a link or a file that a run left at a mount point is kept aside, and never followed" {
	check() {
		local seat
		seat=$(seat)
		inside 'ln -s "$1" ~/.config; ln -s "$1/file" ~/.toolrc' "$T/outside"
		run -0 "${RUN[@]}" --read ~/.config/tool --read ~/.toolrc -- sh -c 'cat ~/.config/tool/rc ~/.toolrc'
		said $'setting\nsetting'
		said "the run's own ~/.config was in the way"
		[[ -z $(ls -A "$T/outside") ]]
		[[ $(readlink "$seat"/.config.set-aside-*) == "$T/outside" ]]
		# The seat's own file of the same kind is only covered, and is back afterwards.
		inside 'echo own >~/.toolrc'
		[[ $(confined --read ~/.toolrc -- sh -c 'cat ~/.toolrc') == setting ]]
		[[ $(inside 'cat ~/.toolrc') == own ]]
	}
	each_with_rootfs check
}

@test "a run that ends leaves another's mounts alone, and the next run tidies up after kill -9" {
	check() {
		local seat
		seat=$(seat)
		background "${RUN[@]}" -q --read ~/.toolrc -- sh -c 'touch started
			while [ ! -e go ]; do sleep 0.05; done; cat ~/.toolrc >tmp; mv tmp seen; sleep 100'
		eventually test -e started
		confined --read ~/.toolrc true
		touch go
		eventually test -e seen
		[[ $(<seen) == setting ]]
		kill -KILL "$!"
		wait "$!" || true
		[[ -e $seat/.toolrc ]]
		eventually inside 'test ! -e ~/.toolrc'
	}
	each check
}

@test "a seat from before keeps its files, and the paths that they hold" {
	check() {
		local seat
		seat=$(seat)
		mkdir -p "$seat/.tool" "$seat/src"
		printf '#!/bin/sh\ncat %s\n' "$seat/src/notes" >"$seat/.tool/script"
		echo kept >"$seat/src/notes"
		[[ $(inside 'sh ~/.tool/script') == kept ]]
		mkdir -p "$HOME/src/$MODE"
		[[ $(confined --write "$HOME/src/$MODE" -- sh -c 'sh ~/.tool/script; cat ~/src/notes') == $'kept\nkept' ]]
		[[ -z $(find -L "$seat" -name id 2>/dev/null) ]]
	}
	each check
	export XDG_STATE_HOME=$T/state
	rm -rf "$T"/work/*
	each check
}

@test "the seat's own files beneath a granted directory are named once, and kept" {
	RUN=(cordon run)
	inside 'mkdir -p ~/.config/tool; echo own >~/.config/tool/rc'
	run -0 cordon run --read ~/.config/tool true
	said "left out: the run's own ~/.config/tool"
	run -0 cordon run --read ~/.config/tool true
	never_said "left out"
	run -0 cordon run --read ~/.config/tool --dry-run true
	said "yours is mounted over it"
	[[ $(inside 'cat ~/.config/tool/rc') == own ]]
}

@test "a grant of the whole home shows the real one, and a linked home works" {
	check() {
		[[ $(confined --read ~ -- cat "$HOME/.toolrc") == setting ]]
		[[ $(confined --read ~ -- sh -c 'echo ~') == "$(seat)" ]]
		ln -sfn home "$T/linked"
		[[ $(HOME=$T/linked confined --read "$T/linked/.toolrc" -- sh -c 'echo ~; cat ~/.toolrc') == "$T/linked"$'\nsetting' ]]
		run -0 confined --dry-run --format json true
		json_is --arg home "$HOME" '.plan | .home == $home and (.seat as $seat |
			any(.rules[]; . == {access: "write", path: $seat, origin: "seat", at: $home}))'
	}
	each_with_rootfs check
}
