# shellcheck shell=bash
# Installs the groups of scripts/packages.txt.

packages_in() {
	awk -v groups=" $* " 'NF && index(groups, " " $1 " ") { for (i = 2; i <= NF; i++) print $i }' \
		scripts/packages.txt | sort -u
}

packages_missing() {
	local entry present
	present=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
	for entry in $(packages_in "$@"); do
		[[ $entry == *:* ]] && PATH=$SYSTEM_PATH type -P "${entry#*:}" >/dev/null && continue
		grep -qFx "installed ${entry%:*}" <<<"$present" || echo "${entry%:*}"
	done
}

# Run as root. The packages' scripts ask policy-rc.d before they start a service, and it says no.
# They also enable their services for the next boot, which is undone for each one that is new.
packages_install() {
	local policy=/usr/sbin/policy-rc.d units=/etc/systemd/system before status=0
	local apt=(apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3 -o Dpkg::Use-Pty=0)
	export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
	# Two of our scripts may run at once, and the first to end would remove the other's policy.
	exec 9</var/lib/dpkg
	flock 9
	if [[ ! -e $policy ]]; then
		trap 'rm -f /usr/sbin/policy-rc.d' EXIT
		printf '#!/bin/sh\nexit 101\n' >"$policy" && chmod 755 "$policy"
	fi
	before=$(find "$units" -path '*.wants/*' -type l 2>/dev/null)
	# One unreachable source fails the update, and need not matter.
	"${apt[@]}" update
	"${apt[@]}" install -y --no-install-recommends --no-remove "$@" || status=$?
	find "$units" -path '*.wants/*' -type l 2>/dev/null | grep -vFx -e "$before" |
		grep -E '/(ssh|squid|tinyproxy|slurm|munge|podman|redis)[^/]*$' | xargs -r rm
	return "$status"
}

# need GROUP...
need() {
	local missing elevate=()
	if ! type -P apt-get dpkg-query >/dev/null; then
		say "this is not Debian or Ubuntu; install your system's equivalents of:" \
			"$(packages_in "$@" | cut -d: -f1 | xargs)"
		return
	fi
	mapfile -t missing < <(packages_missing "$@")
	((${#missing[@]})) || return 0
	((EUID == 0)) || elevate=(sudo)
	say "installing with ${elevate[*]/%/ }apt-get, and starting no service: ${missing[*]}"
	((EUID == 0)) || type -P sudo >/dev/null ||
		die "there is no sudo; have root install those packages, then run this again"
	quietly "${elevate[@]}" bash -c "$(declare -f packages_install)"'; packages_install "$@"' - \
		"${missing[@]}"
}
