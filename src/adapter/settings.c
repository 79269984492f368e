/*
 * Parses, flattens and patches the text of a vendor's settings. It opens no file. Runs in the
 * supervisor or a measurement worker.
 */
#include "adapter/settings.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "base/toml.h"

#define BLANKS " \t\r"

static const char *without_mark(const char *text)
{
	const char *rest = text_after(text, "\xef\xbb\xbf");

	return rest ? rest : text;
}

/* Returns the length of the comment at `text`, or 0 if none starts there. */
static size_t comment_at(const char *text)
{
	/* Vendors disagree on whether a lone CR ends a comment, so it is left for jansson to
	 * refuse. */
	if (text_after(text, "//")) {
		const size_t length = strcspn(text, "\r\n");

		return text[length] == '\r' && text[length + 1] != '\n' ? 0 : length;
	}
	const char *end = text_after(text, "/*") ? strstr(text + 2, "*/") : NULL;

	return end ? (size_t)(end + 2 - text) : 0;
}

/* Returns `text` with blanks in place of its comments and trailing commas. */
static const char *strict_json(const char *text)
{
	char *strict = mem_dup(without_mark(text)), *comma = NULL;
	bool quoted = false;

	for (char *at = strict; *at; at++) {
		const size_t comment = quoted ? 0 : comment_at(at);

		if (comment) {
			memset(at, ' ', comment);
		} else if (quoted) {
			quoted = *at != '"';
			at += *at == '\\' && at[1];
		} else if (*at == '/') {
			break;
		} else if (!strchr(BLANKS "\n", *at)) {
			if (comma && strchr("]}", *at))
				*comma = ' ';
			comma = *at == ',' ? at : NULL;
			quoted = *at == '"';
		}
	}
	return strict;
}

json_t *vendor_settings_parse(const char *text)
{
	const char *plain = strict_json(text);
	auto_json *value =
		plain[strspn(plain, BLANKS "\n")] ? json_loads(plain, 0, NULL) : json_object();

	return json_is_object(value) ? json_incref(value) : NULL;
}

static void flatten_json(json_t *object, const char *prefix, struct strv *pairs)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		const char *dotted = toml_dotted(prefix, key);

		for (size_t i = 0; i < json_array_size(value); i++)
			flatten_json(json_array_get(value, i), mem_printf("%s.%zu", dotted, i),
				     pairs);
		if (json_is_object(value))
			flatten_json(value, dotted, pairs);
		else
			strv_push(pairs, mem_printf("%s=%s", dotted,
						    json_is_string(value) ? json_string_value(value)
									  : json_line(value)));
	}
}

enum settings_format vendor_settings_format(const char *declared, const char *file)
{
	const char *extension = file ? strrchr(path_name(file), '.') : NULL;
	const char *name = declared ? declared : extension ? extension + 1 : NULL;

	if (text_equal(name, "json") || text_equal(name, "jsonc"))
		return SETTINGS_JSON;
	return text_equal(name, "toml") ? SETTINGS_TOML : SETTINGS_EITHER;
}

bool vendor_settings_flatten(const char *text, enum settings_format format, struct strv *pairs)
{
	auto_json *object = format == SETTINGS_TOML ? NULL : vendor_settings_parse(text);

	*pairs = (struct strv){ 0 };
	if (object || format == SETTINGS_JSON) {
		flatten_json(object, "", pairs);
		return object != NULL;
	}
	return toml_flatten(without_mark(text), pairs);
}

static void merge(json_t *target, json_t *patch)
{
	const char *key;
	json_t *value;

	json_object_foreach(patch, key, value) {
		json_t *old = json_object_get(target, key);

		if (json_is_object(value) && !json_is_object(old))
			json_object_set_new(target, key, old = json_object());
		if (json_is_object(value))
			merge(old, value);
		else if (json_is_array(value) && json_is_array(old))
			json_array_extend(old, value);
		else if (json_is_null(value))
			json_object_del(target, key);
		else
			json_object_set_new(target, key, json_deep_copy(value));
	}
}

void vendor_settings_merge(json_t *target, const struct strv *patches)
{
	strv_foreach(text, patches) {
		auto_json *patch = json_loads(text, 0, NULL);

		merge(target, patch);
	}
}
