/* Telling one installation from another: its stamp, its digest and its version. */
#pragma once

#include "adapter/vendor.h"

/* The first run of digits and dots in `text`, with any suffix but a platform's; or NULL. */
const char *fingerprint_version_in(const char *text);
/* Of the installation's `own` files, at one lstat() each. */
const char *fingerprint_stamp(const struct installation *installation, struct error *err);
/* What vendor_learn_version() last found for this stamp, or NULL. */
const char *fingerprint_recall_version(const struct installation *installation);
