#!/usr/bin/env bats
# The confinement tests on Debian's older kernels, under QEMU with no network device.
# Runs as: user
# Needs: qemu debian-guest.tar kernels

load ../lib/common

# unpack RELEASE TAR_ARGUMENT...: extracts files of that kernel's package.
unpack() {
	dpkg-deb --fsys-tarfile "$CORDON_TEST_CACHE/kernels/linux-image-$1".*.deb | tar -x --wildcards "${@:2}"
}

# The disk is a Debian root with this cordon and these tests in it.
setup_file() {
	[[ $(uname -m) == x86_64 ]] || return 0
	export DISK=$BATS_FILE_TMPDIR/disk
	local root=$BATS_FILE_TMPDIR/root tests=$BATS_TEST_DIRNAME/..
	mkdir -p "$root/cordon/tools" "$root/cordon/modules-6.12"
	tar -xpf "$CORDON_TEST_CACHE/debian-guest.tar" -C "$root" --exclude='./dev/*'
	echo "127.0.0.1 localhost" >"$root/etc/hosts"
	cp -R "$(dirname "$CORDON")/.." "$root/cordon/prefix"
	cp -R "$tests" "$root/cordon/tests"
	for tool in "$tests"/tools/*.c; do
		cp "$CORDON_TEST_TOOLS/$(basename "$tool" .c)" "$root/cordon/tools"
	done
	[[ ! -d $CORDON_TEST_CACHE/jq ]] || cp -R "$CORDON_TEST_CACHE/jq" "$root/cordon"
	# The socket broker needs the first two, and its tests the third.
	unpack 6.12 -C "$root/cordon/modules-6.12" --transform 's|.*/||' '*/'{inet_diag,tcp_diag,veth}.ko.xz
	# A guest has all that the tests of cgroups ask for.
	sed -i /cgroup/d "$root/cordon/tests/expected-skips"
	# In a user namespace of its own, this user's files are root's.
	unshare --map-root-user mke2fs -q -t ext4 -O ^has_journal -d "$root" "$DISK" 2G
	rm -rf "$root"
}

# passes_on RELEASE. With addresses that do not change, QEMU translates each program only once.
passes_on() {
	[[ -n ${DISK-} ]] || skip "the guests are x86-64"
	unpack "$1" -O './boot/vmlinuz-*' >kernel
	timeout 1140 qemu-system-x86_64 -accel tcg -cpu qemu64,+rdrand -m 2G -nodefaults -nic none \
		-display none -serial stdio -no-reboot -kernel kernel \
		-drive "file=$DISK,format=raw,if=none,id=disk,snapshot=on" -device nvme,drive=disk,serial=0 \
		-append "root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet loglevel=1 panic=-1 \
			no_timer_check norandmaps mitigations=off init_on_alloc=0 \
			init=/cordon/tests/heavy/guest/init" \
		</dev/null | tee console
	grep -qF "guest: Linux $1." console
	grep -qx "guest: status 0" console
}

@test "the confinements hold on Linux 6.1, with Landlock ABI 2" {
	passes_on 6.1
}

@test "the confinements hold on Linux 6.12, with Landlock ABI 6" {
	passes_on 6.12
}
