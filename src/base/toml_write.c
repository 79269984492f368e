/* Writes a tree from toml_parse() as TOML again. Runs in the supervisor. */
#include <string.h>

#include "base/buf.h"
#include "base/toml.h"

/* Each header repeats its parents' keys, so a table with a longer one is written inline. */
enum { HEADER_LIMIT = 1024 };

static const char *quoted(const char *text)
{
	struct buf out = { 0 };

	buf_puts(&out, "\"");
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		if (*at < ' ' || *at == 0x7f)
			buf_printf(&out, "\\u%04x", *at);
		else
			buf_printf(&out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
	buf_puts(&out, "\"");
	return buf_text(&out);
}

static const char *key_text(const char *key)
{
	return *key && !key[strspn(key, TOML_BARE_KEY)] ? key : quoted(key);
}

static void write_value(struct buf *out, json_t *value)
{
	const char *text = json_string_value(value), *separator = "", *key;
	json_t *member;
	size_t index;

	if (text) {
		buf_puts(out, !*text && json_string_length(value) ? text + 1 : quoted(text));
		return;
	}
	buf_puts(out, json_is_array(value) ? "[" : "{");
	json_array_foreach(value, index, member) {
		buf_puts(out, index ? ", " : "");
		write_value(out, member);
	}
	json_object_foreach(value, key, member) {
		buf_printf(out, "%s%s = ", separator, key_text(key));
		write_value(out, member);
		separator = ", ";
	}
	buf_puts(out, json_is_array(value) ? "]" : "}");
}

bool toml_is_table_array(const json_t *value)
{
	for (size_t i = 0; i < json_array_size(value); i++)
		if (!json_is_object(json_array_get(value, i)))
			return false;
	return json_array_size(value) > 0;
}

static bool has_header(const char *parent, const char *key, const json_t *value)
{
	return (json_is_object(value) || toml_is_table_array(value)) &&
	       strlen(parent) + strlen(key) < HEADER_LIMIT;
}

static void write_table(struct buf *out, json_t *table, const char *header)
{
	const char *key;
	json_t *value;

	json_object_foreach(table, key, value) {
		if (has_header(header, key, value))
			continue;
		buf_printf(out, "%s = ", key_text(key));
		write_value(out, value);
		buf_puts(out, "\n");
	}
	json_object_foreach(table, key, value) {
		if (!has_header(header, key, value))
			continue;
		const char *inner = mem_printf("%s%s%s", header, *header ? "." : "", key_text(key));

		if (json_is_object(value)) {
			buf_printf(out, "\n[%s]\n", inner);
			write_table(out, value, inner);
		}
		for (size_t i = 0; i < json_array_size(value); i++) {
			buf_printf(out, "\n[[%s]]\n", inner);
			write_table(out, json_array_get(value, i), inner);
		}
	}
}

const char *toml_write(json_t *tree)
{
	struct buf out = { 0 };

	write_table(&out, tree, "");
	return buf_text(&out);
}
