#!/usr/bin/env bats
# The tarball, the .deb and a clone, each installed and used once its source is gone.
# Runs as: root
# Needs: package debian-guest.tar apparmor.tar

load ../lib/common

setup_file() {
	export FILES=$BATS_FILE_TMPDIR
	export HOME=$FILES ROOT=$FILES/root REPOSITORY=$FILES/repository DIST=$FILES/dist
	mkdir "$ROOT" "$REPOSITORY" "$FILES/apparmor"
	tar -c -C "$BATS_TEST_DIRNAME/../.." --anchored --exclude=./.git --exclude='./build*' . |
		tar -x -C "$REPOSITORY"
	git -C "$REPOSITORY" init -q
	git -C "$REPOSITORY" add -A
	git -C "$REPOSITORY" -c user.name=test -c user.email=test@example.invalid commit -qm test
	git -C "$REPOSITORY" config user.email test@example.invalid
	DEBFULLNAME='Build & Test a/s' "$REPOSITORY/scripts/package" "$DIST"
	tar -xf "$CORDON_TEST_CACHE/apparmor.tar" -C "$FILES/apparmor"
	tar -xf "$CORDON_TEST_CACHE/debian-guest.tar" -C "$ROOT"
	cp "$DIST"/*.deb "$ROOT/cordon.deb"
	in_root dpkg --install /cordon.deb
}

in_root() { "$BATS_TEST_DIRNAME/../enter-root" "$ROOT" "$@"; }

# As an ordinary user in the Debian root: measures, confines, and reads the result back.
does_its_job() {
	local user=(setpriv --reuid 61234 --regid 61234 --clear-groups env -C /srv/work HOME=/srv/home)
	rm -rf "${ROOT:?}"/srv/*
	install -d -o 61234 -g 61234 "$ROOT"/srv/{work,home,outside}
	run -0 in_root "${user[@]}" "$1" measure proc --format json
	run -0 --separate-stderr in_root "${user[@]}" "$1" matrix --format json
	json_is '[.cells[] | select(.vendor == "proc" and .verdict == "NESTS") | .confinement] |
		contains(["namespaces", "landlock"])'
	run -1 in_root "${user[@]}" "$1" run --read /srv/outside -- touch inside /srv/outside/file
	[[ -e $ROOT/srv/work/inside && ! -e $ROOT/srv/outside/file ]]
	in_root "${user[@]}" touch /srv/outside/file
}

apparmor_4_parser() {
	local libraries=("$FILES"/apparmor/usr/lib/*-linux-gnu*)
	local loader=("${libraries[0]}"/ld-linux*)
	"${loader[0]}" --library-path "${libraries[0]}" \
		"$FILES/apparmor/usr/sbin/apparmor_parser" --config-file /dev/null --skip-kernel-load \
		--skip-cache --base "$FILES/apparmor/etc/apparmor.d" \
		--kernel-features "$FILES/apparmor/etc/apparmor.d/abi/4.0" "$@"
}

@test "the tarball holds the committed files, and the .deb has cordon's version" {
	version=$(cordon --version)
	diff <(git -C "$REPOSITORY" ls-files | sort) \
		<(tar -tf "$DIST/${version/ /-}.tar.gz" | grep -v '/$' | cut -d/ -f2- | sort)
	[[ $(dpkg-deb --field "$DIST"/*.deb Version) == "${version#* }" ]]
}

@test "the maintainer is whoever builds the package, and nobody is made up" {
	[[ $(dpkg-deb --field "$DIST"/*.deb Maintainer) == 'Build & Test a/s <test@example.invalid>' ]]
	run -1 grep '@[A-Z]*@' <(dpkg-deb --field "$DIST"/*.deb)
	run -1 env GIT_CONFIG_NOSYSTEM=1 "$REPOSITORY/scripts/package" dist
	said 'set DEBFULLNAME and DEBEMAIL'
	[[ ! -e dist ]]
}

@test "installed from the .deb, cordon measures and confines" {
	does_its_job cordon
}

@test "the .deb has the man pages and both completions" {
	run -0 in_root dpkg --listfiles cordon
	said /usr/share/man/man1/cordon.1.gz
	said /usr/share/man/man5/cordon-config.5.gz
	said /usr/share/bash-completion/completions/cordon
	said /usr/share/zsh/vendor-completions/_cordon
}

@test "installed from a clone that is then deleted, cordon measures and confines" {
	git clone -q "file://$REPOSITORY" clone
	# The package has tested an optimised build, which takes three times as long.
	(umask 077 && CFLAGS=-O0 clone/scripts/install "$ROOT/opt/cordon")
	rm -rf clone
	does_its_job /opt/cordon/bin/cordon
}

@test "AppArmor 4 parses the profile, and rejects a mistyped one" {
	profile=$ROOT/usr/share/cordon/apparmor-profile
	apparmor_4_parser "$profile"
	sed 's/^  userns,/  usernz,/' "$profile" >mistyped
	run ! apparmor_4_parser mistyped
	said "syntax error"
}

@test "the profile is put in place only beside AppArmor 4, and leaves with the package" {
	[[ ! -L $ROOT/etc/apparmor.d/cordon ]]
	cp -R "$FILES/apparmor/etc/apparmor.d" "$ROOT/etc"
	in_root dpkg --install /cordon.deb
	in_root grep -q userns /etc/apparmor.d/cordon
	in_root dpkg --purge cordon
	[[ ! -L $ROOT/etc/apparmor.d/cordon && ! -e $ROOT/usr/libexec/cordon ]]
}
