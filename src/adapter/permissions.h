/*
 * A vendor's own permission flags and settings, as the `permissions` section of its profile
 * describes them. Runs in the cordon process or a measurement worker.
 */
#pragma once

#include "adapter/vendor.h"

struct command_builder;

/* Returns the entries of `permissions.signs` that a run matches, each as NAME or NAME=VALUE. */
struct strv permissions_detect(const struct vendor *vendor, const struct request *request);
/* Sets `entries` to `named` in the profile's order. An entry that it lacks is a usage error. */
int permissions_select(const struct vendor *vendor, const struct strv *named, struct strv *entries,
		       struct error *err);
/*
 * Applies the profile's own equivalent of each of those entries to a measured turn. Nothing that
 * the user wrote is passed on, so no hook or server of theirs can come with it.
 */
void permissions_apply(struct command_builder *builder, const struct strv *entries);
/* Whether a measured turn gets permissions of its own, which a user's run does not. */
bool permissions_are_granted(const struct vendor *vendor);
/* Whether nobody could answer if the vendor asked for a permission in this run. */
bool permissions_headless(const struct vendor *vendor, const struct request *request);
/* Whether this run's own flags allow some commands by name, which no measured turn reproduces. */
bool permissions_scoped(const struct vendor *vendor, const struct request *request);
