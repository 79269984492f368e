/* Reading a profile's tree, which vendor_parse() has checked. For the vendor_*.c files alone. */
#pragma once

#include "adapter/vendor.h"

/* A map's text under `key`, or NULL. `map` may be NULL, in each of these. */
const char *profile_text(const struct node *map, const char *key);
/* A list of texts, where one text stands for a list of itself. */
struct strv profile_list(const struct node *map, const char *key);
/* A member of the profile's section. */
const struct node *profile_get(const struct vendor *vendor, const char *section, const char *key);

/* Replaces each {name} by its value in `values`, NAME=VALUE. A value is never searched again. */
const char *profile_fill(const char *text, const struct strv *values);
/* Parses JSON, then fills its strings. "{turns}" or "{seconds}" alone becomes a number. */
json_t *profile_fill_json(const char *text, const struct strv *values);
