/* Adds to a YAML document that a person maintains, and keeps its comments and layout. */
#pragma once

#include "base/document.h"

/*
 * Changes `text` so that the list under the NULL-terminated `keys` holds `value`. Missing maps are
 * added, and a single value becomes a list. The result is parsed again, and if it differs in any
 * other way the function fails and leaves `text` as it was.
 */
int document_add_item(const char *file, struct buf *text, const char *const *keys,
		      const char *value, struct error *err);
