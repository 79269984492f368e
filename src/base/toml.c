/*
 * A strict reader for the syntax of TOML 1.1, for which Debian 12 has no C library. It stops at the
 * first thing that it does not understand. Runs in the supervisor or a measurement worker.
 */
#include "base/toml.h"

#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

#define BLANKS " \t"
#define DIGITS "0123456789"

enum { PREFIX_LIMIT = 256, DEPTH_LIMIT = 64 };

struct toml_reader {
	const char *at;
	struct strv *pairs;
	bool conflict; /* A key was given twice, so the tree lacks one of its values. */
};

/* Where a value goes: its dotted key, and its name in a table of the tree, which may be NULL. */
struct toml_slot {
	const char *dotted;
	json_t *table;
	const char *name;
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

/* Returns the table in `slot`, making it if need be. For an array of tables, that is the last. */
static json_t *table_in(struct toml_reader *reader, const struct toml_slot *slot)
{
	if (!json_object_get(slot->table, slot->name))
		json_object_set_new_nocheck(slot->table, slot->name, json_object());
	json_t *value = json_object_get(slot->table, slot->name);

	if (json_is_array(value))
		value = json_array_get(value, json_array_size(value) - 1);
	reader->conflict |= !json_is_object(value);
	return value;
}

/* Moves `slot` from a table to the member that the key names. */
static bool read_key(struct toml_reader *reader, struct toml_slot *slot)
{
	for (int depth = 0; depth < DEPTH_LIMIT; depth++) {
		skip_blanks(reader);
		slot->name = at_string(reader)
				     ? read_string(reader)
				     : read_run(reader, strspn(reader->at, TOML_BARE_KEY));
		if (!slot->name)
			return false;
		slot->dotted = toml_dotted(slot->dotted, slot->name);
		skip_blanks(reader);
		if (!take(reader, "."))
			return true;
		slot->table = table_in(reader, slot);
	}
	return false;
}

/* Reads a boolean, a number or a date, and returns it as it is written. */
static const char *read_scalar(struct toml_reader *reader)
{
	static const char *const words[] = { "true", "false", "inf",  "nan", "+inf",
					     "-inf", "+nan",  "-nan", NULL };
	static const char numeric[] = DIGITS "abcdefABCDEFxoTtZz_+-:.";
	const char *at = reader->at;
	size_t length = strspn(at, TOML_BARE_KEY "+:.");

	if (text_index(words, mem_ndup(at, length)) >= 0)
		return read_run(reader, length);
	if (strspn(at, numeric) != length || !strspn(at + (*at == '+' || *at == '-'), DIGITS))
		return NULL;
	/* A space may separate a date from its time. */
	if (length == strlen("2000-01-01") && at[length] == ' ' && strspn(at + length + 1, DIGITS))
		length += 1 + strspn(at + length + 1, numeric);
	return read_run(reader, length);
}

static json_t *read_value(struct toml_reader *reader, const char *key, int depth);

static bool read_member(struct toml_reader *reader, struct toml_slot slot, int depth)
{
	json_t *value = read_key(reader, &slot) && take(reader, "=")
				? read_value(reader, slot.dotted, depth)
				: NULL;

	if (!value)
		return false;
	reader->conflict |= json_object_get(slot.table, slot.name) != NULL;
	json_object_set_new_nocheck(slot.table, slot.name, value);
	return true;
}

/* Reads an array or an inline table, after its opening bracket. Returns a new reference or NULL. */
static json_t *read_items(struct toml_reader *reader, const char *key, bool is_table, int depth)
{
	const char *close = is_table ? "}" : "]";
	auto_json *items = is_table ? json_object() : json_array();

	do {
		skip_empty_lines(reader);
		if (take(reader, close))
			return json_incref(items);
		if (is_table ? !read_member(reader, (struct toml_slot){ key, items }, depth + 1)
			     : json_array_append_new(items, read_value(reader, key, depth + 1)) < 0)
			return NULL;
		skip_empty_lines(reader);
	} while (take(reader, ","));
	return take(reader, close) ? json_incref(items) : NULL;
}

static json_t *read_value(struct toml_reader *reader, const char *key, int depth)
{
	skip_blanks(reader);
	if (depth > DEPTH_LIMIT)
		return NULL;
	if (take(reader, "{"))
		return read_items(reader, key, true, depth);
	if (take(reader, "["))
		return read_items(reader, key, false, depth);
	const bool is_string = at_string(reader);
	const char *value = is_string ? read_string(reader) : read_scalar(reader);

	if (!value)
		return NULL;
	strv_push(reader->pairs, mem_printf("%s=%s", key, value));
	return is_string ? json_string_nocheck(value)
			 : json_stringn_nocheck(mem_printf("%c%s", 0, value), strlen(value) + 1);
}

/* Reads [KEY] or [[KEY]] after its first bracket, and moves `slot` from the root to that table. */
static bool read_header(struct toml_reader *reader, struct toml_slot *slot)
{
	const bool is_array = take(reader, "[");

	if (!read_key(reader, slot) || !take(reader, is_array ? "]]" : "]"))
		return false;
	if (is_array && !json_object_get(slot->table, slot->name))
		json_object_set_new_nocheck(slot->table, slot->name, json_array());
	if (is_array &&
	    json_array_append_new(json_object_get(slot->table, slot->name), json_object()) < 0)
		reader->conflict = true;
	slot->table = table_in(reader, slot);
	return true;
}

static bool read_document(struct toml_reader *reader, json_t *root)
{
	struct toml_slot slot = { "", root };

	for (skip_empty_lines(reader); *reader->at; skip_empty_lines(reader)) {
		const bool is_header = take(reader, "[");

		if (is_header)
			slot = (struct toml_slot){ "", root };
		if (!(is_header ? read_header(reader, &slot) : read_member(reader, slot, 0)) ||
		    (!take_line_end(reader) && *reader->at))
			return false;
	}
	return true;
}

bool toml_flatten(const char *text, struct strv *pairs)
{
	struct toml_reader reader = { text, pairs };

	return read_document(&reader, NULL);
}

json_t *toml_parse(const char *text)
{
	struct strv pairs = { 0 };
	const char *unmarked = text_after(text, "\xef\xbb\xbf");
	struct toml_reader reader = { unmarked ? unmarked : text, &pairs };
	auto_json *root = json_object();

	return read_document(&reader, root) && !reader.conflict ? json_incref(root) : NULL;
}
