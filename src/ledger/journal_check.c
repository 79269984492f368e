/* Follows a journal's digests from line to line, in the cordon process. */
#include "ledger/journal_check.h"

#include <string.h>

#include "base/json_bounded.h"
#include "sandbox/journal/seal.h"

static bool is_json(const char *text, size_t length)
{
	struct error ignored;
	auto_json *value = json_load_bounded(text, length, JSON_DISABLE_EOF_CHECK, &ignored);

	return value != NULL;
}

struct journal_check journal_check(const char *text, size_t length)
{
	struct journal_check check = { .digests = json_object() };
	struct seal seal = { 0 };
	struct error ignored;

	for (const char *at = text, *end = text + length; at < end;) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));
		const size_t size = (size_t)((newline ? newline : end) - at);
		const bool fits = seal_check(at, size, &seal);

		/* An interrupted write leaves the start of a true line, and never other JSON. */
		if (!newline && (fits || !is_json(at, size))) {
			check.torn = true;
			break;
		}
		if (!check.lines++)
			check.start = json_load_bounded(at, size, 0, &ignored);
		if (!fits && !check.bad_line)
			check.bad_line = check.lines;
		if (*seal.hex)
			json_object_set_new(check.digests, seal.hex, json_true());
		at += size + (newline != NULL);
	}
	return check;
}

void journal_check_free(struct journal_check *check)
{
	json_decref(check->digests);
	json_decref(check->start);
}
