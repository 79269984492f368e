/*
 * Accessors for a profile that vendor_parse() has validated. This header is private to src/adapter,
 * and its functions run in the supervisor or a measurement worker. A `map` may be NULL.
 */
#pragma once

#include "adapter/vendor.h"

/* Reads `file` and passes it to vendor_parse(). Returns NULL on failure. */
const struct vendor *profile_load(const char *name, const char *file, struct error *err);
/* Validates `map` against `fields`, which is one of the tables in profile_format.h. */
struct profile_field;
int profile_check(const struct node *map, const struct profile_field *fields, struct error *err);

/* Returns the text under `key`, or NULL. */
const char *profile_text(const struct node *map, const char *key);
/*
 * Returns the list under `key`. A single text counts as a list of one, and a missing key as empty.
 */
struct strv profile_list(const struct node *map, const char *key);
/* Returns the member `key` of the profile's top-level map `section`, or NULL. */
const struct node *profile_get(const struct vendor *vendor, const char *section, const char *key);

/* Returns the name in the {name} placeholder that starts at `text`, or NULL if none does. */
const char *profile_placeholder_at(const char *text);
/*
 * Replaces each {name} by its value in `values` (NAME=VALUE). Inserted text is not expanded again.
 */
const char *profile_fill(const char *text, const struct strv *values);
/*
 * Parses JSON and then fills the placeholders in its strings, so that a value needs no escaping. A
 * string that is exactly "{turns}" or "{seconds}" becomes a number. Returns a new reference.
 */
json_t *profile_fill_json(const char *text, const struct strv *values);

struct vendors {
	const struct vendor **at;
	size_t count;
};

/*
 * Appends the other profiles that describe the same agent as `vendor`: those that it hides, and
 * those that claim its command or the request's program.
 */
int vendor_relatives(const struct vendor *vendor, const struct request *request,
		     struct vendors *relatives, struct error *err);
