/* Detached copies of the host's mounts: what a view is put together from. */
#pragma once

#include "sandbox/plan/plan.h"

/*
 * A private copy of `path` and the mounts beneath it, with MOUNT_ATTR_* `attributes` added.
 * A final link is not followed.
 */
int mount_clone(const char *path, uint64_t attributes, struct error *err);
/*
 * The same for a rule, as its access asks, and only if its path is still the file that was planned.
 * With `host_uid`, which only root can give, that uid appears to own what the rule's owner does.
 */
int mount_clone_rule(const struct rule *rule, uid_t host_uid, struct error *err);
/* Mounts a copy at `path`, and closes it. */
int mount_attach(int *tree, const char *path, struct error *err);
