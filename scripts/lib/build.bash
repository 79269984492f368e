# shellcheck shell=bash
# Builds, installs and stages cordon. Ubuntu 22.04's Ninja 1.10 has no --quiet, and its Meson 0.61
# has no `install --strip`.

# configure DIRECTORY [MESON OPTION...]. cordon can be moved, so every build has the prefix /.
configure() {
	local again=() strict=false
	[[ ! -e $1/build.ninja ]] || again=(--reconfigure)
	[[ -z ${CI-} ]] || strict=true
	quietly meson setup "${again[@]}" "$1" --prefix / -Dwerror=$strict "${@:2}"
}

# configure_kind release|sanitize [DIRECTORY]: sets BUILD to its directory. The usual one is kept
# for the next time.
configure_kind() {
	BUILD=${2:-$TOP/build-$1}
	case $1 in
	release) configure "$BUILD" -Dtests=enabled ;;
	sanitize)
		CC=clang configure "$BUILD" -Dtests=enabled -Dfuzzers=true -Dmanuals=disabled \
			-Doptimization=1 -Db_sanitize=address,undefined -Db_lundef=false -Ddebug=false \
			-Dc_args='-fno-sanitize-recover=all -gline-tables-only'
		;;
	esac
}

# build release|sanitize
build() {
	say "building ($1)"
	configure_kind "$1"
	quietly ninja -C "$BUILD" -k 0
}

# install_into BUILD PREFIX [OPTION...]
install_into() {
	quietly meson install -C "$1" --no-rebuild --destdir "$2" "${@:3}"
}

# install_release PREFIX [MESON OPTION...]: leaves nothing in the checkout, so sudo may run it.
install_release() {
	configure "$SCRATCH/build" -Dtests=disabled -Ddebug=false -Dstrip=true "${@:2}"
	quietly ninja -C "$SCRATCH/build"
	install_into "$SCRATCH/build" "$1"
}

# Copies the checkout, without what git ignores, into a new directory.
copy_checkout() {
	mkdir -p "$1"
	tar -c --anchored --exclude=./.git --exclude='./build*' --exclude=./dist --exclude=./.cache . |
		tar -x --no-same-owner -C "$1"
	chmod -R a+rX,go-w "$1"
}

# Puts the last build where another user can read it and cordon's custody check accepts it,
# wherever the checkout is, and moves there.
stage() {
	make_scratch
	install_into "$BUILD" "$SCRATCH/prefix"
	copy_checkout "$SCRATCH/source"
	mkdir "$SCRATCH/programs"
	find "$BUILD/tests" -maxdepth 1 -type f -perm -u+x -exec install -t "$SCRATCH/programs" {} +
	export CORDON=$SCRATCH/prefix/bin/cordon CORDON_TEST_TOOLS=$SCRATCH/programs
	cd "$SCRATCH/source" || exit
}
