#!/usr/bin/env bats
# Builds cordon with gcc 11 against glibc 2.34, Linux 5.14's headers and OpenSSL 3.0, as on RHEL 9,
# and runs it on that glibc.
# Runs as: user
# Needs: old-toolchain
# shellcheck disable=SC2016

load ../lib/common

@test "cordon builds against glibc 2.34, and confines, proxies and measures on it" {
	local old=$CORDON_TEST_CACHE/old-toolchain program
	local libc=$old/x86_64-conda-linux-gnu/sysroot/lib64
	# Meson warns of any feature that is newer than the version that meson.build names.
	CC=$old/bin/x86_64-conda-linux-gnu-gcc PKG_CONFIG_LIBDIR=$old/lib/pkgconfig \
		meson setup "$T/build" "$BATS_TEST_DIRNAME/../.." --fatal-meson-warnings --prefix "$T/prefix" \
		-Doptimization=0 -Ddebug=false -Dwerror=true -Dtests=disabled -Dstatic_libraries=false \
		-Dc_link_args="-Wl,--dynamic-linker=$libc/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,$libc:$old/lib"
	meson install -C "$T/build" --quiet
	PATH=$T/prefix/bin:$PATH
	for program in "$T"/prefix/{bin/cordon,libexec/cordon/cordon-{door,injector,model,agent}}; do
		run -0 env LD_TRACE_LOADED_OBJECTS=1 "$program"
		said "libc.so.6 => $libc/libc.so.6"
	done

	run -1 cordon run --confinement namespaces --read "$T/outside" -- touch inside "$T/outside/denied"
	said 'Read-only file system'
	[[ -e inside && ! -e $T/outside/denied ]]
	touch "$T/outside/denied"

	# The built-in agent runs inside the sandbox, and needs its libraries there.
	run -0 --separate-stderr cordon measure agent-loop --confinement namespaces --read "$old" --format json
	json_is '[.cells[].verdict] == ["NESTS"]'
}
