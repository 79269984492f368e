#!/usr/bin/env bats
# Configuration files, trust, custody, and grants that are too wide.
# shellcheck disable=SC2016

load ../lib/common
load ../lib/confined

setup() {
	common_setup
	CONFIG=$HOME/.config/cordon/config.yaml
	mkdir -p "${CONFIG%/*}"
}

plan() { run -0 cordon run --dry-run --format json "$@" true; }

@test "flags are over the workspace's file, which is over the user's; lists add up" {
	printf 'run:\n  timeout: 1m\n  confinement: landlock\n  env: [A=user, B=user]\n' >"$CONFIG"
	printf 'run:\n  timeout: 2m\n  env: {B: workspace}\n  write: ../outside\n' >.cordon.yaml
	cordon trust
	plan
	json_is '.plan | .timeout_ms == 120000 and .confinement == "landlock"'
	json_is --arg o "$PWD/.cordon.yaml:4" 'any(.plan.rules[]; .access == "write" and .origin == $o)'
	plan --timeout 3m
	json_is '.plan.timeout_ms == 180000'
	[[ $(cordon run -q --env C=flag -- sh -c 'echo $A $B $C') == 'user workspace flag' ]]
	echo 'run: {confinement: namespaces}' >"$T/other.yaml"
	plan --config "$T/other.yaml"
	json_is '.plan.confinement == "namespaces"'
}

@test "the system's file is beneath the user's, and is masked inside" {
	is_root || skip "needs root, to give /etc other contents in a mount namespace"
	mkdir -p "$T/upper/cordon"
	echo 'run: {env: [A=system, B=system]}' >"$T/upper/cordon/config.yaml"
	echo 'run: {env: B=user}' >"$CONFIG"
	run -0 unshare -m sh -ec 'mount -t overlay -o "lowerdir=$T/upper:/etc" overlay /etc
		cordon run -q -- sh -c "echo \$A \$B; ls /etc/cordon"'
	[[ $output == 'system user' ]]
}

@test "the system's directory, made so that it can be masked, stays open to other users" {
	is_root || skip "needs root, to give /etc other contents in a mount namespace"
	mkdir "$T/etc"
	cp /etc/passwd /etc/group "$T/etc"
	cordon run -q -- true
	run -0 unshare -m sh -ec 'mount --bind "$T/etc" /etc; umask 077
		cordon run -q --write /etc -- sh -c "touch /etc/allowed; ! touch /etc/cordon/config.yaml"'
	[[ -e $T/etc/allowed && $(stat -c %a "$T/etc/cordon") == 755 ]]
}

@test "a workspace's file counts only while its digest is trusted" {
	git init -q .
	mkdir sub
	echo "run: {write: $T/outside}" >.cordon.yaml
	refused policy-untrusted cordon run touch started
	cd sub
	refused policy-untrusted cordon run touch started
	run -0 cordon trust
	said "--write $T/outside"
	cordon run touch "$T/outside/allowed"
	cd "$T/work"
	cordon run -q -- sh -c 'echo "# more" >>.cordon.yaml'
	refused policy-untrusted cordon run touch started
	said 'has changed'
	cordon trust
	cordon run true
	cordon trust --revoke
	refused policy-untrusted cordon run touch started
	[[ ! -e started && ! -e sub/started ]]
}

@test "a run cannot be rid of a trusted file's restrictions" {
	git init -q .
	mkdir sub
	echo canary >.env
	echo 'run: {hide: .env}' | tee "$T/original" >.cordon.yaml
	cordon trust
	for trick in ': >.cordon.yaml' 'rm .cordon.yaml'; do
		cordon run -q -- sh -c "$trick"
		refused policy-untrusted cordon run cat .env
		cp "$T/original" .cordon.yaml
	done
	cd sub
	cordon run -q -- git init -q .
	run -1 cordon run --read .. cat ../.env
	cordon run -q touch .cordon.yaml
	refused policy-untrusted cordon run true
	cd "$T/work"
	rm .cordon.yaml
	cordon trust --revoke
	cordon run cat .env
}

@test "a run cannot trust its own workspace" {
	run -125 cordon run --read "$LIBEXEC/../.." -- sh -c 'echo "run: {egress: open}" >.cordon.yaml; env -u CORDON_RUN cordon trust'
	said control-verb-inside-run
	refused policy-untrusted cordon run true
}

@test "files as people save them are read" {
	mkdir "$HOME/data"
	printf '\xef\xbb\xbf---\r\n# note\r\nrun:\r\n  read: ~/data\r\n  write:\r\n  host_port: 8080, 9090\r\n  quiet: Yes\r\n  hide: gone' >"$CONFIG"
	plan
	json_is --arg p "$HOME/data" 'any(.plan.rules[]; .path == $p) and .plan.host_ports == [8080, 9090]'
	echo 'run: {read: [outside]}' >"$T/relative.yaml"
	plan --config "$T/relative.yaml"
	json_is --arg p "$T/outside" 'any(.plan.rules[]; .path == $p)'
	for empty in '' '# nothing' 'run:'; do
		echo -n "$empty" | tee "$CONFIG" >.cordon.yaml
		cordon run -q true
	done
}

@test "a mistake names the file, the line, the key and a fix" {
	mistake() {
		printf '%b' "$1" >"$CONFIG"
		run -125 cordon run touch started
		[[ ${#lines[@]} == 1 && ! -e started ]]
		said "$CONFIG$2"
	}
	mistake 'run:\n  quiet: true\n  alow_net: x' ':3: unknown key run.alow_net (did you mean allow_net?)'
	mistake 'rnu: {}' ':1: unknown key rnu (did you mean run?)'
	mistake 'write: x' ':1: unknown key write (did you mean write, indented beneath `run:`?)'
	mistake 'run:\n  egress: wal' ":2: run.egress: bad value 'wal': expected wall, door-only or open (did you mean wall?)"
	mistake 'run:\n  timeout: [1, 2]' ':2: run.timeout takes a single value'
	mistake 'run:\n  seat: a\n  seat: b' ':3: seat is set twice'
	mistake 'run:\n\tseat: a' ':2: not valid YAML'
	mistake 'run:\n  read: &a [x]\n  write: *a' ':3: aliases'
	mistake "run: $(printf '[%.0s' {1..40})" ':1: nested deeper than the limit of 16'
	mistake "#$(printf '%070000d' 0)" ' is larger than the limit of 65536'
	rm "$CONFIG"
	mkfifo .cordon.yaml
	run -125 cordon run true
	said 'not a regular file'
}

@test "the home or / as the working directory is too wide, unless a flag asks" {
	for wide in / "$T" "$HOME"; do
		cd "$wide"
		refused grant-too-wide cordon run touch started
		said "--write $wide"
	done
	cordon run --read ~ -- sh -c 'ls && ! touch started'
	cordon run --write ~ -- touch started
	[[ -e started ]]
}

@test "cordon's state and configuration are masked where a grant covers them, or the run is refused" {
	rmdir "${CONFIG%/*}"
	check() {
		if ! has_rootfs; then
			refused rule-unenforceable confined --write ~ -- true
			return
		fi
		confined --write ~ -- sh -c "touch $HOME/allowed ~/in-seat"
		denied EROFS,EBUSY --write ~ "echo 'run: {egress: open}' >$CONFIG || mv $HOME/.config $HOME/moved"
		denied ENOENT,EROFS,EBUSY --write ~ "ls $STATE/runs || mkdir $STATE/trust || mv $HOME/.local $HOME/moved"
		refused grant-too-wide confined --write "$STATE/runs" -- true
		echo 'run: {}' >own.yaml
		denied EROFS --config own.yaml 'echo >>own.yaml'
	}
	each check
}

@test "cordon refuses to run from files that an agent or another user could replace" {
	cp -r "$LIBEXEC/../.." "$T/copy"
	local copy=$T/copy/bin/cordon
	"$copy" run true
	refused custody-binary-unsafe "$copy" run --write "$T/copy/libexec" touch started
	for open in "$T/copy" "$copy" "$T/copy/libexec/cordon/cordon-witness" "$T/copy/share/cordon/vendors"; do
		chmod o+w "$open"
		refused custody-binary-unsafe "$copy" run touch started
		said "$open can be changed by other users"
		chmod o-w "$open"
	done
	chmod 1777 "$T/copy"
	chmod g+w "$copy" # Sticky, and a private group.
	"$copy" run true
	mv "$T/copy" inside
	refused custody-binary-unsafe inside/bin/cordon run touch started
	[[ ! -e started ]]
}
