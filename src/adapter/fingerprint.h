/*
 * Identifies an installation by its stamp (a hash of file metadata), its digest (a hash of file
 * contents) and its version. This header is private to src/adapter, and its functions run in the
 * supervisor or a measurement worker.
 */
#pragma once

#include "adapter/vendor.h"

/*
 * Returns the first dotted version number in `text`, or NULL. A suffix such as "-rc.1" is kept, but
 * a platform suffix such as "-linux-x64" is dropped.
 */
const char *fingerprint_version_in(const char *text);
/* Returns the stamp of the installation's `own` files, at one lstat() each. NULL means failure. */
const char *fingerprint_stamp(const struct installation *installation, struct error *err);
/* Returns the version that vendor_learn_version() cached for this stamp, or NULL. */
const char *fingerprint_recall_version(const struct installation *installation);
