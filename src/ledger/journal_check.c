/* Follows a journal's digests from line to line, in the cordon process. */
#include "ledger/journal_check.h"

#include <string.h>

#include "base/json_bounded.h"
#include "base/text.h"

static bool is_json(const char *text, size_t length)
{
	struct error ignored;
	auto_json *value = json_load_bounded(text, length, JSON_DISABLE_EOF_CHECK, &ignored);

	return value != NULL;
}

/*
 * A digest vouches only for the lines up to it, and anyone can seal one more. journal_read() merges
 * each start and end into the run, so such a line could replace the plan that was vouched for.
 */
static bool may_follow(const struct journal_check *check, json_t *entry)
{
	static const char *const after_end[] = { "checkpoint", "explain", NULL };
	static const char *const in_every_line[] = { "event", "at", "digest", NULL };
	const char *event = json_text_at(entry, "event"), *key;
	const json_t *value;

	if (*check->end.hex)
		return text_index(after_end, event) >= 0;
	if (!text_equal(event, "end"))
		return !text_equal(event, "start");
	json_object_foreach(entry, key, value)
		if (json_object_get(check->start, key) && text_index(in_every_line, key) < 0)
			return false;
	return true;
}

static void add_entry(struct journal_check *check, json_t *entry, const struct seal *seal)
{
	if (!check->lines++)
		check->start = json_incref(entry);
	else if (!check->misplaced && !may_follow(check, entry))
		check->misplaced = check->lines;
	if (text_equal(json_text_at(entry, "event"), "end"))
		check->end = *seal;
}

struct journal_check journal_check(const char *text, size_t length)
{
	struct journal_check check = { .digests = json_object() };
	size_t allowance = json_allowance(length);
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
		auto_json *entry = json_load_within(at, size, 0, &allowance, &ignored);

		add_entry(&check, entry, &seal);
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
