/*
 * Finds the keys and values of a TOML file, for filter.h. It does not interpret values. An inline
 * table is written as dotted keys, so that each member is judged alone. Runs in the supervisor.
 */
#include <string.h>

#include "base/text.h"
#include "sandbox/home/filter.h"

#define BARE "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

struct reader {
	struct filter *filter;
	const char *at;
	const char *table;  /* The current table's name, without quotes. */
	const char *header; /* Its header, until a setting beneath it has been written. */
};

struct key {
	const char *written, *plain;
};

static void skip_blanks(struct reader *reader)
{
	reader->at += strspn(reader->at, " \t");
}

static void skip_lines(struct reader *reader)
{
	while (*(reader->at += strspn(reader->at, " \t\r\n")) == '#')
		reader->at += strcspn(reader->at, "\n");
}

static bool take(struct reader *reader, const char *mark)
{
	skip_blanks(reader);
	const char *rest = text_after(reader->at, mark);

	if (rest)
		reader->at = rest;
	return rest;
}

/* Returns a string with its quotes, or a run of `bare` characters, or NULL. */
static const char *read_word(struct reader *reader, const char *bare)
{
	skip_blanks(reader);
	const char *start = reader->at, *end = start + strspn(start, bare);

	if (*start == '"' || *start == '\'') {
		const bool triple = start[1] == *start && start[2] == *start;
		const size_t quotes = triple ? 3 : 1;

		for (end = start + quotes; strncmp(end, start, quotes) != 0; end++) {
			end += *start == '"' && *end == '\\';
			if (!*end || (*end == '\n' && !triple))
				return NULL;
		}
		end += quotes;
	}
	reader->at = end;
	return end == start ? NULL : mem_ndup(start, (size_t)(end - start));
}

/* Appends a dotted key to `key`. */
static bool read_key(struct reader *reader, struct key *key)
{
	for (int level = 0; level < FILTER_DEPTH_LIMIT; level++) {
		const char *word = read_word(reader, BARE);

		if (!word || strpbrk(word, "\\\n") || strlen(key->written) + strlen(word) > 512)
			return false;
		key->written = filter_key(key->written, word);
		key->plain = filter_key(key->plain, strchr("\"'", *word)
							    ? mem_ndup(word + 1, strlen(word) - 2)
							    : word);
		if (!take(reader, "."))
			return true;
	}
	return false;
}

/* Appends a value to `out` without its comments. Sets `nested` if it holds a table. */
static bool read_value(struct reader *reader, struct buf *out, bool *nested)
{
	int depth = 0;

	do {
		if (depth)
			skip_lines(reader);
		const char mark = *reader->at;
		const char *word = mark && strchr("[]{},=", mark) ? mem_ndup(reader->at++, 1)
								  : read_word(reader, BARE "+.:");

		if (!word)
			return false;
		depth += (mark == '[' || mark == '{') - (mark == ']' || mark == '}');
		*nested |= mark == '{';
		buf_printf(out, "%s%s", word, mark == ',' ? " " : "");
	} while (depth > 0);
	return depth == 0;
}

static void write_pair(struct reader *reader, const struct key *key, const char *value, bool nested)
{
	const char *whole = filter_key(reader->table, key->plain);
	const char *kept = nested ? NULL : filter_value(reader->filter, whole, value);

	if (nested)
		filter_drop(reader->filter, whole);
	if (!kept)
		return;
	buf_printf(&reader->filter->out, "%s%s = %s\n", reader->header, key->written, kept);
	reader->header = "";
}

static bool read_pair(struct reader *reader, struct key key, int depth)
{
	struct buf value = { 0 };
	bool nested = false;

	if (depth > FILTER_DEPTH_LIMIT || !read_key(reader, &key) || !take(reader, "="))
		return false;
	if (take(reader, "{")) {
		for (skip_lines(reader); !take(reader, "}"); skip_lines(reader)) {
			if (!read_pair(reader, key, depth + 1))
				return false;
			take(reader, ",");
		}
		return true;
	}
	if (!read_value(reader, &value, &nested))
		return false;
	write_pair(reader, &key, buf_text(&value), nested);
	return true;
}

static bool read_header(struct reader *reader)
{
	const bool list = take(reader, "[");
	struct key key = { "", "" };

	if (!read_key(reader, &key) || !take(reader, list ? "]]" : "]"))
		return false;
	reader->table = key.plain;
	reader->header = mem_printf(list ? "[[%s]]\n" : "[%s]\n", key.written);
	return true;
}

bool filter_toml(struct filter *filter, const char *text)
{
	struct reader reader = { filter, text, "", "" };

	for (skip_lines(&reader); *reader.at; skip_lines(&reader)) {
		if (!(take(&reader, "[") ? read_header(&reader)
					 : read_pair(&reader, (struct key){ "", "" }, 0)))
			return false;
		skip_blanks(&reader);
		if (!strchr("#\r\n", *reader.at))
			return false;
	}
	return true;
}
