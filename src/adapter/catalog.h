/*
 * Describes and checks a profile for `cordon vendors`, without starting its agent. Runs in the
 * `cordon` process.
 */
#pragma once

#include "adapter/vendor.h"

struct catalog_entry {
	const char *name, *file;
	enum profile_source source;
	struct strv hidden;	     /* The files of the same name that this one hides. */
	const struct vendor *vendor; /* NULL if the profile cannot be loaded. */
	bool installed;
	struct installation installation; /* Valid if `installed`. */
	/* The name of another profile that a launch of the same command would use, or NULL. */
	const char *outranked_by;
	const char *error; /* What would stop a launch or a measurement, or NULL. */
};

/*
 * Fills `entry` for the profile `name`. A fault of the profile goes in `entry->error`. It fails
 * only if there is no such profile.
 */
int catalog_describe(const char *name, struct catalog_entry *entry, struct error *err);
/* Checks that every directory of profiles can be read. */
int catalog_check_directories(struct error *err);
