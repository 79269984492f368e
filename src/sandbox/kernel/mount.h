/*
 * Detached mounts, from which a run's root directory is assembled. Init makes them, except that the
 * supervisor clones the host's when root starts the run.
 */
#pragma once

#include "sandbox/plan/plan.h"

/*
 * Clones `path` and the mounts beneath it with open_tree(), and returns the detached mount's
 * descriptor, or -1. The clone is private and nosuid, and has the MOUNT_ATTR_* flags in
 * `attributes`. A symbolic link in the last component is not followed.
 */
int mount_clone(const char *path, uint64_t attributes, struct error *err);
/*
 * Clones a rule's path, read-only unless the rule is writable. Fails if the path is no longer the
 * inode that was planned. With a `host_uid`, which only root can pass, the mount is idmapped: the
 * files of the path's owner appear to belong to `host_uid`.
 */
int mount_clone_rule(const struct rule *rule, uid_t host_uid, struct error *err);
/* Attaches a detached mount at `path` with move_mount(). Always closes `*mount_fd`. */
int mount_attach(int *mount_fd, const char *path, struct error *err);
/* As mount_attach(), but on the file that is open as `point`. `path` is only for a message. */
int mount_attach_at(int *mount_fd, int point, const char *path, struct error *err);
