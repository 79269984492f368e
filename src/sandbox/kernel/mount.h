/* Detached copies of the host's mounts: what a view is put together from. */
#pragma once

#include "sandbox/plan/plan.h"

/*
 * A private copy of `path` and the mounts beneath it, with MOUNT_ATTR_* `attributes` added.
 * A final link is not followed.
 */
int tree_copy(const char *path, uint64_t attributes, struct error *err);
/*
 * The same for a rule, as its access asks, and only if its path is still the file that was planned.
 * With `stand_in`, which only root can give, that uid appears to own what the rule's owner does.
 */
int tree_copy_rule(const struct rule *rule, uid_t stand_in, struct error *err);
/* Mounts a copy at `path`, and closes it. */
int tree_attach(int *tree, const char *path, struct error *err);
