/*
 * What `cordon setup` leaves behind: grants in a configuration file of its own, and a shim for each
 * agent. It changes no other file. Runs in the `cordon` process.
 */
#pragma once

#include "adapter/vendor.h"

/* Adds `grants`, whose `opt` and `text` are set, to the vendor's section of the file. */
int saved_add_grants(const char *vendor, const struct settings *grants, struct error *err);
/* Returns the path of the vendor's shim, whether or not it exists. */
const char *saved_shim_path(const struct vendor *vendor);
/* Whether the shim is there, just as saved_add_shim() would write it. */
bool saved_has_shim(const struct vendor *vendor);
int saved_add_shim(const struct vendor *vendor, struct error *err);
/* Lists the vendors that have grants or a shim, even those whose profile is gone. */
int saved_vendors(struct strv *vendors, struct error *err);
/* Removes the vendor's grants and shim, and then the file and the directory if they are empty. */
int saved_remove(const char *vendor, struct error *err);
