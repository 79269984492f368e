/*
 * The format of a profile, as tables of keys. This header is private to src/adapter, and its tables
 * are read in the supervisor or a measurement worker.
 */
#pragma once

#include <stdbool.h>

enum shape {
	SHAPE_TEXT,
	SHAPE_NAME,
	SHAPE_CHOICE,
	SHAPE_JSON,	/* The text of a JSON object. */
	SHAPE_INNER,	/* A relative path without "..". */
	SHAPE_ABSOLUTE, /* An absolute path. */
	SHAPE_VARIABLE, /* An environment variable's name. */
	SHAPE_VERSION,	/* Numbers with dots between them. */
	SHAPE_MAP,
};

/* A field holds one value, a list, or a map keyed by variable name, flag, exit status or path. */
enum plurality { ONE, LIST, BY_VARIABLE, BY_FLAG, BY_STATUS, BY_PATH };

struct profile_field {
	const char *key;
	enum shape shape;
	enum plurality plurality;
	const struct profile_field *fields;
	const char *const *choices;
	/* The {name} placeholders allowed in and beneath this field. NULL keeps the parent's. */
	const char *const *placeholders;
	bool required;
	/* A later layer's value replaces an earlier one's. Other lists and maps are joined. */
	bool replaced;
};

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Each table ends in a field with no key. */
extern const struct profile_field profile_fields[];
/* The keys of a detector, which is one entry of `bypass` or of a list of `signs`. */
extern const struct profile_field *const profile_detector_fields;
/* The keys of an entry of `bypass_unless`: a detector that looks at the command line alone. */
extern const struct profile_field *const profile_safeguard_fields;
/* The keys that say how a file, or an entry of its `versions`, is combined with other layers. */
extern const struct profile_field profile_file_fields[], profile_range_fields[];

/* Returns the field of `fields` that has `key`, or NULL. `fields` may be NULL. */
const struct profile_field *profile_field_find(const struct profile_field *fields, const char *key);
