/*
 * Decides which credentials a run may use, and keeps their real values out of it. The result is a
 * list of credentials in the request, which cordon-injector puts into requests to their hosts, and
 * a list of the keys that the run holds all the same. Runs in the supervisor, before the plan is
 * made.
 */
#pragma once

#include "adapter/vendor.h"

/*
 * Adds the hosts of --secret and --ssh-agent to the request's settings, as values of --allow-net.
 * Call it before the boundary is chosen, which depends on whether any host is allowed.
 */
int secrets_allow_hosts(struct request *request, struct error *err);
/*
 * Applies --secrets, --secret, --login and --ssh-agent to a request that has its boundary and its
 * adaptation. Refuses with `secret-unprotected`. A `dry_run` runs no command that prints a secret.
 */
int secrets_prepare(struct request *request, bool dry_run, struct error *err);
/*
 * Fills in `held_keys` as secrets_prepare() would, or refuses as it would, for a run that will not
 * start. It starts no process, and reads no login of the user's.
 */
int secrets_foresee(const struct vendor *vendor, struct request *request, struct error *err);
