/* Compares, escapes and quotes strings without depending on the locale, in any process. */
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdint.h>
#include <string.h>

#include "base/buf.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { NAME_LIMIT = 64 };
enum keep { KEEP_PRINTABLE, KEEP_LINES, KEEP_VALID };

bool text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool text_ends(const char *text, const char *suffix)
{
	const size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_is_name(const char *text)
{
	const size_t length = strspn(text, ALPHANUMERIC "._-");

	return length && length <= NAME_LIMIT && !text[length] && *text != '.' && *text != '-';
}

/*
 * Decodes the UTF-8 character at `at` into `*point`. Returns its length, or 0 if it is malformed.
 */
static size_t decode(const unsigned char *at, size_t left, uint32_t *point)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const size_t length = *at < 0x80 ? 1 : *at < 0xc0 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;

	if (!length || length > left || *at > 0xf4)
		return 0;
	*point = length == 1 ? *at : *at & (0xffU >> (length + 1));
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (at[i] & 0x3fU);
	}
	const bool surrogate = *point >= 0xd800 && *point <= 0xdfff;

	return *point < least[length] || *point > 0x10ffff || surrogate ? 0 : length;
}

/*
 * Returns whether `point` may stay unescaped. Unicode's line separators and bidirectional controls
 * may not, because they can make a terminal show text in a misleading order.
 */
static bool kept(uint32_t point, enum keep keep)
{
	if (keep == KEEP_VALID)
		return point != 0;
	if (point == '\n' || point == '\t')
		return keep == KEEP_LINES;
	const bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
	const bool reorders =
		(point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);

	return !control && !reorders;
}

static const char *escape(const char *bytes, size_t length, enum keep keep)
{
	static const char hex[] = "0123456789abcdef";
	const unsigned char *at = (const unsigned char *)bytes;
	struct buf out = { 0 };
	size_t pending = 0;

	for (size_t i = 0; i < length;) {
		uint32_t point = 0;
		const size_t size = decode(at + i, length - i, &point);

		if (size && kept(point, keep)) {
			i += size;
			continue;
		}
		buf_add(&out, bytes + pending, i - pending);
		buf_add(&out, (const char[]){ '\\', 'x', hex[at[i] >> 4], hex[at[i] & 15] }, 4);
		pending = ++i;
	}
	buf_add(&out, bytes + pending, length - pending);
	return buf_text(&out);
}

const char *text_escape(const char *text)
{
	return escape(text, strlen(text), KEEP_PRINTABLE);
}

const char *text_escape_lines(const char *text)
{
	return escape(text, strlen(text), KEEP_LINES);
}

const char *text_utf8(const char *bytes, size_t length)
{
	return escape(bytes, length, KEEP_VALID);
}

const char *text_quote(const char *word)
{
	struct buf out = { 0 };

	if (*word && !word[strspn(word, ALPHANUMERIC "%+,-./:@_")])
		return word;
	buf_puts(&out, "'");
	for (; *word; word++)
		buf_add(&out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
	buf_puts(&out, "'");
	return buf_text(&out);
}

const char *text_command(const struct strv *words)
{
	struct strv quoted = { 0 };

	strv_foreach(word, words)
		strv_push(&quoted, text_quote(word));
	return strv_join(&quoted, " ");
}

int text_index(const char *const *names, const char *text)
{
	for (int i = 0; text && names[i]; i++)
		if (strcmp(names[i], text) == 0)
			return i;
	return -1;
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Returns the edit distance between `a` and the first NAME_LIMIT bytes of `b`. */
static size_t distance(const char *a, const char *b)
{
	const size_t length = strnlen(b, NAME_LIMIT);
	size_t row[NAME_LIMIT + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			const size_t replace = diagonal + (*a != b[j - 1]);

			diagonal = row[j];
			row[j] = smaller(replace, smaller(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

/* Returns whether `a` and `b` differ only by a swap of two adjacent characters. */
static bool swapped(const char *a, const char *b)
{
	for (; *a && *a == *b; a++)
		b++;
	return *a && *b && a[0] == b[1] && a[1] == b[0] && strcmp(a + 2, b + 2) == 0;
}

const char *text_suggest(const char *const *names, const char *text)
{
	size_t best = strlen(text) < 4 ? 2 : 3;
	const char *nearest = NULL;

	for (; names && *names; names++) {
		const bool begun = strlen(text) > 3 && text_after(*names, text);
		const size_t score = begun || swapped(*names, text) ? 1 : distance(*names, text);

		if (score < best) {
			best = score;
			nearest = *names;
		}
	}
	return nearest ? mem_printf(" (did you mean %s?)", nearest) : "";
}

const char *text_choices(const char *const *names)
{
	struct buf out = { 0 };

	for (size_t i = 0; names[i]; i++)
		buf_printf(&out, "%s%s", !i ? "" : names[i + 1] ? ", " : " or ", names[i]);
	return buf_text(&out);
}

bool text_matches(const char *const *patterns, const char *text, int flags)
{
	for (; patterns && *patterns; patterns++)
		if (fnmatch(*patterns, text, flags) == 0)
			return true;
	return false;
}

const char *text_replace(const char *text, const char *mark, const char *value)
{
	struct buf out = { 0 };

	for (const char *at; (at = strstr(text, mark)); text = at + strlen(mark))
		buf_printf(&out, "%.*s%s", (int)(at - text), text, value);
	return out.length ? mem_printf("%s%s", out.data, text) : text;
}

const char *text_unquote(const char *text)
{
	const size_t length = strlen(text);

	return length >= 2 && strchr("\"'", *text) && text[length - 1] == *text
		       ? mem_ndup(text + 1, length - 2)
		       : text;
}

const char *text_first_line(const char *text)
{
	return mem_ndup(text, strcspn(text, "\n"));
}

char *text_lower(const char *text)
{
	char *lower = mem_dup(text);

	for (char *at = lower; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return lower;
}

const char *text_variable_name(const char *text)
{
	char *name = mem_dup(text);

	for (char *at = name; *at; at++)
		*at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
	return name;
}

const char *text_count(size_t count, const char *noun)
{
	return mem_printf("%zu %s%s", count, noun, count == 1 ? "" : "s");
}
