# shellcheck shell=bash
# For the journeys of the README: a developer's home, and a check of the output that the README shows.

put() { install -D -m "${2:-644}" /dev/stdin "$HOME/$1"; }

# Fills the home as months of work would, and enters ~/src/app. One mock plays the company's proxy,
# git server and registry, and the vendors' APIs.
lived_in_home() {
	start_service
	export ANTHROPIC_API_KEY=$TOKEN CODEX_API_KEY=$TOKEN
	git config --global user.name Test
	git config --global user.email test@corp.test
	git config --global init.defaultBranch main
	git config --global credential.helper store
	put .git-credentials 600 <<<"https://me:$TOKEN@git.corp.test"
	put .npmrc 600 <<-END
		registry=https://npm.corp.test/
		cafile=$S/ca.pem
		audit=false
		update-notifier=false
		//npm.corp.test/:_authToken=$TOKEN
	END
	mkdir -m 700 "$HOME/.ssh"
	ssh-keygen -q -t ed25519 -N '' -f "$HOME/.ssh/id_ed25519"
	put .claude/CLAUDE.md <<<'Write short commit messages.'
	put bin/after-turn 755 <<<$'#!/bin/sh\ntouch ~/.hook-ran'
	put .claude/settings.json <<-END
		{"permissions": {"allow": ["Bash", "Edit", "Write"]},
		 "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "$HOME/bin/after-turn"}]}]}}
	END
	put .codex/config.toml <<<$'model = "mock"\nsandbox_mode = "workspace-write"'
	put src/app/package.json <<<'{"name": "app", "version": "1.0.0"}'
	put src/app/index.js <<<'console.log("helo");'
	put src/app/.gitignore <<<$'.env\nnode_modules/'
	put src/app/.env 600 <<<DATABASE_PASSWORD=local
	cd "$HOME/src/app" || return
	git init -q --bare "$S/app.git"
	git init -q
	git add .
	git commit -qm 'Say hello'
	git remote add origin https://git.corp.test/app.git
	git push -qu origin main
}

# readme_under COMMAND: prints the lines that the README shows after "$ COMMAND".
readme_under() {
	awk -v command="\$ $1" '/^(\$ |```)/ { sub(/ +# .*/, ""); inside = $0 == command; found += inside; next }
		inside; END { exit !found }' "$BATS_TEST_DIRNAME/../../README.md"
}

# Whether the last `run` printed what the README shows for COMMAND, where "..." stands for any text.
# Line breaks and the widths of spaces do not count.
matches_readme() {
	local shown rest piece
	shown=$(readme_under "$1") || fail "the README does not show: $1" || return
	rest=$(tr -s ' \n' ' ' <<<"${output-}")
	while read -r piece; do
		[[ $rest == *"$piece"* ]] || fail "the README's '$piece' is not in: $output" || return
		rest=${rest#*"$piece"}
	done <<<"$(tr -s ' \n' ' ' <<<"$shown" | sed 's/\.\.\./\n/g')"
}

# as_in_readme STATUS COMMAND: runs a command that the README shows, and compares its output.
as_in_readme() {
	run "-$1" bash -c "$2" </dev/null
	matches_readme "$2"
}
