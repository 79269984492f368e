/*
 * A strict reader for the syntax of TOML 1.1, for which Debian 12 has no C library. It stops at the
 * first thing that it does not understand. Runs in the supervisor or a measurement worker.
 */
#include "adapter/toml.h"

#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_-" DIGITS

enum { PREFIX_LIMIT = 256, DEPTH_LIMIT = 64 };

struct toml_reader {
	const char *at;
	struct strv *pairs;
};

const char *toml_dotted(const char *prefix, const char *key)
{
	const size_t length = strlen(prefix);
	char *dotted = mem_printf("%s%s%s", prefix, length ? "." : "", key);

	for (char *equals = dotted; (equals = strchr(equals, '='));)
		*equals = '_';
	return dotted + (strlen(dotted) > PREFIX_LIMIT ? strlen(dotted) - PREFIX_LIMIT : 0);
}

static bool take(struct toml_reader *reader, const char *token)
{
	const char *rest = text_after(reader->at, token);

	if (rest)
		reader->at = rest;
	return rest != NULL;
}

static void skip_blanks(struct toml_reader *reader)
{
	reader->at += strspn(reader->at, BLANKS);
}

static bool take_newline(struct toml_reader *reader)
{
	return take(reader, "\n") || take(reader, "\r\n");
}

/* Skips blanks, a comment and the end of the line. Returns false if the line does not end there. */
static bool take_line_end(struct toml_reader *reader)
{
	skip_blanks(reader);
	if (*reader->at == '#')
		reader->at += strcspn(reader->at, "\r\n");
	return take_newline(reader);
}

static void skip_empty_lines(struct toml_reader *reader)
{
	while (take_line_end(reader))
		continue;
}

static bool read_code_point(struct toml_reader *reader, size_t digits, struct buf *out)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	char hex[9] = { 0 };

	memcpy(hex, reader->at, strnlen(reader->at, digits));
	const unsigned long code = strtoul(hex, NULL, 16);
	const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	if (strspn(hex, DIGITS "abcdefABCDEF") != digits || !code || code > 0x10ffff)
		return false;
	reader->at += digits;
	for (int i = more; i >= 0; i--) {
		const unsigned long bits = code >> (6 * i);
		const unsigned char byte =
			(unsigned char)(i == more ? leads[more] | bits : 0x80 | (bits & 0x3f));

		buf_add(out, &byte, 1);
	}
	return true;
}

/* Reads what follows a backslash. At the end of a line, it joins the next text to this one. */
static bool read_escape(struct toml_reader *reader, bool multiline, struct buf *out)
{
	static const char letters[] = "btnfre\"\\", meanings[] = "\b\t\n\f\r\033\"\\";
	const char *letter = *reader->at ? strchr(letters, *reader->at) : NULL;

	if (letter) {
		buf_add(out, &meanings[letter - letters], 1);
		reader->at++;
		return true;
	}
	if (take(reader, "x"))
		return read_code_point(reader, 2, out);
	if (take(reader, "u"))
		return read_code_point(reader, 4, out);
	if (take(reader, "U"))
		return read_code_point(reader, 8, out);
	skip_blanks(reader);
	if (!multiline || !take_newline(reader))
		return false;
	reader->at += strspn(reader->at, BLANKS "\r\n");
	return true;
}

/* Reads a string of any of the four kinds, from its opening quote. Returns NULL if it is bad. */
static const char *read_string(struct toml_reader *reader)
{
	const bool basic = *reader->at == '"';
	const char *quote = basic ? "\"" : "'", *triple = basic ? "\"\"\"" : "'''";
	const bool multiline = take(reader, triple);
	struct buf text = { 0 };

	(void)(multiline ? take_newline(reader) : take(reader, quote));
	while (!take(reader, multiline ? triple : quote)) {
		if (!*reader->at || (!multiline && strchr("\r\n", *reader->at)))
			return NULL;
		if (!basic || !take(reader, "\\"))
			buf_add(&text, reader->at++, 1);
		else if (!read_escape(reader, multiline, &text))
			return NULL;
	}
	/* Up to two quotes may stand just inside the closing three. */
	for (int i = 0; multiline && i < 2 && take(reader, quote); i++)
		buf_puts(&text, quote);
	return buf_text(&text);
}

static bool at_string(const struct toml_reader *reader)
{
	return *reader->at == '"' || *reader->at == '\'';
}

static const char *read_run(struct toml_reader *reader, size_t length)
{
	reader->at += length;
	return length ? mem_ndup(reader->at - length, length) : NULL;
}

static const char *read_key(struct toml_reader *reader, const char *prefix)
{
	for (int depth = 0; depth < DEPTH_LIMIT; depth++) {
		skip_blanks(reader);
		const char *part = at_string(reader)
					   ? read_string(reader)
					   : read_run(reader, strspn(reader->at, BARE_KEY));

		if (!part)
			return NULL;
		prefix = toml_dotted(prefix, part);
		skip_blanks(reader);
		if (!take(reader, "."))
			return prefix;
	}
	return NULL;
}

/* Reads a boolean, a number or a date, and returns it as it is written. */
static const char *read_scalar(struct toml_reader *reader)
{
	static const char *const words[] = { "true", "false", "inf",  "nan", "+inf",
					     "-inf", "+nan",  "-nan", NULL };
	static const char numeric[] = DIGITS "abcdefABCDEFxoTtZz_+-:.";
	const char *at = reader->at;
	size_t length = strspn(at, BARE_KEY "+:.");

	if (text_index(words, mem_ndup(at, length)) >= 0)
		return read_run(reader, length);
	if (strspn(at, numeric) != length || !strspn(at + (*at == '+' || *at == '-'), DIGITS))
		return NULL;
	/* A space may separate a date from its time. */
	if (length == strlen("2000-01-01") && at[length] == ' ' && strspn(at + length + 1, DIGITS))
		length += 1 + strspn(at + length + 1, numeric);
	return read_run(reader, length);
}

static bool read_value(struct toml_reader *reader, const char *key, int depth);

static bool read_member(struct toml_reader *reader, const char *table, int depth)
{
	const char *key = read_key(reader, table);

	return key && take(reader, "=") && read_value(reader, key, depth);
}

/* Reads an array or an inline table, after its opening bracket. */
static bool read_items(struct toml_reader *reader, const char *key, bool is_table, int depth)
{
	const char *close = is_table ? "}" : "]";

	do {
		skip_empty_lines(reader);
		if (take(reader, close))
			return true;
		if (!(is_table ? read_member : read_value)(reader, key, depth + 1))
			return false;
		skip_empty_lines(reader);
	} while (take(reader, ","));
	return take(reader, close);
}

static bool read_value(struct toml_reader *reader, const char *key, int depth)
{
	skip_blanks(reader);
	if (depth > DEPTH_LIMIT)
		return false;
	if (take(reader, "{"))
		return read_items(reader, key, true, depth);
	if (take(reader, "["))
		return read_items(reader, key, false, depth);
	const char *value = at_string(reader) ? read_string(reader) : read_scalar(reader);

	if (value)
		strv_push(reader->pairs, mem_printf("%s=%s", key, value));
	return value != NULL;
}

bool toml_flatten(const char *text, struct strv *pairs)
{
	struct toml_reader reader = { text, pairs };
	const char *table = "";

	for (skip_empty_lines(&reader); *reader.at; skip_empty_lines(&reader)) {
		if (take(&reader, "[")) {
			const char *close = take(&reader, "[") ? "]]" : "]";

			table = read_key(&reader, "");
			if (!table || !take(&reader, close))
				return false;
		} else if (!read_member(&reader, table, 0)) {
			return false;
		}
		if (!take_line_end(&reader) && *reader.at)
			return false;
	}
	return true;
}
