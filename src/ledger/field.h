/* A struct and its JSON object, described once by a table that serves both directions. */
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

/* Sets each of `fields` in `object`. A group leaves out its null members, and is null if empty. */
void field_write(const struct ledger_field *fields, const void *base, bool output, json_t *object);
/* Leaves a member alone if it is absent or null, but for a number. Unknown keys are passed over. */
int field_read(const struct ledger_field *fields, const json_t *object, void *base,
	       struct error *err);
/* `text` as it is stored: valid UTF-8, with its middle left out if it is over `limit` bytes. */
const char *field_clip(const char *text, size_t limit);
/* Checks a record's "id", which must start with `kind`, and its RFC 3339 "measured_at". */
int field_check_record(const json_t *record, char kind, struct error *err);
