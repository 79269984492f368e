# shellcheck shell=bash
# A rootless podman whose storage, with one imported image, lasts for one file of tests.

podman_setup() {
	PODMAN_HOME=$(mktemp -d /var/tmp/cordon-podman.XXXXXX)
	export PODMAN_HOME CORDON_TEST_IMAGE=localhost/base HOME=$PODMAN_HOME
	export XDG_RUNTIME_DIR=$PODMAN_HOME/run XDG_DATA_HOME=$PODMAN_HOME/data
	export CONTAINERS_CONF=$PODMAN_HOME/containers.conf STORAGE_DRIVER=overlay
	mkdir -m 700 "$XDG_RUNTIME_DIR"
	# crun refuses a host with hybrid cgroups.
	printf '[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n' >"$CONTAINERS_CONF"
	podman import --quiet "$CORDON_TEST_CACHE/debian-base.tar" "$CORDON_TEST_IMAGE" 3>&-
}

# The images' files belong to subordinate uids, and a process holds the namespace that maps them.
podman_teardown() {
	podman rm --all --force --time 0
	# shellcheck disable=SC2016
	podman unshare sh -c 'umount "$1/containers/storage/overlay"; rm -rf "$1"' sh "$XDG_DATA_HOME"
	kill "$(<"$XDG_RUNTIME_DIR/libpod/tmp/pause.pid")"
	rm -rf "$PODMAN_HOME"
}
