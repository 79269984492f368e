/*
 * Tables that map a struct's members to a JSON object's, for both writing and reading. They are
 * used in the cordon process and in measurement workers.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "base/json.h"

enum field_kind {
	FIELD_NAME,   /* const char *: required, and passes text_is_name(). */
	FIELD_TEXT,   /* const char *: at most CELL_TEXT_LIMIT bytes. */
	FIELD_OUTPUT, /* const char *: at most CELL_OUTPUT_LIMIT bytes. */
	FIELD_LIST,   /* struct strv: at most CELL_LIST_LIMIT texts. */
	FIELD_NUMBER, /* int64_t: -1 is null. */
	FIELD_FLAG,   /* bool */
	FIELD_SWITCH, /* bool, spelt as one of two `names`. */
	FIELD_CHOICE, /* An enum, spelt as one of `names`. */
	FIELD_GROUP,  /* An object of `members`. */
};

/* A table ends with a NULL name. */
struct ledger_field {
	const char *name;
	enum field_kind kind;
	size_t offset;
	const char *const *names;
	const struct ledger_field *members;
};

/*
 * Sets each of `fields` in `object` from the struct at `base`. A group omits its null members, and
 * is null if that leaves it empty. A FIELD_OUTPUT is null unless `output` is set.
 */
void field_write(const struct ledger_field *fields, const void *base, bool output, json_t *object);
/*
 * Validates `object` and copies it into the struct at `base`. An absent or null value leaves its
 * member unchanged, except that a number becomes -1 and a name is an error. Unknown keys are
 * ignored.
 */
int field_read(const struct ledger_field *fields, const json_t *object, void *base,
	       struct error *err);
/* Returns `text` as it is stored: valid UTF-8, without its middle if it is over `limit` bytes. */
const char *field_clip(const char *text, size_t limit);
/* Checks a record's "id", which must start with `kind`, and its RFC 3339 "measured_at". */
int field_check_record(const json_t *record, char kind, struct error *err);
