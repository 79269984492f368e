/* Converts between jansson's values and cordon's strings and lists, in any process. */
#include "base/json.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

json_t *json_text(const char *text)
{
	if (!text)
		return json_null();
	json_t *value = json_string(text);

	return value ? value : json_string(text_utf8(text, strlen(text)));
}

json_t *json_texts(const struct strv *list)
{
	json_t *array = json_array();

	strv_foreach(text, list)
		json_array_append_new(array, json_text(text));
	return array;
}

const char *json_text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

const char *json_text_or_empty(const json_t *object, const char *key)
{
	const char *text = json_text_at(object, key);

	return text ? text : "";
}

const char *json_copy_text(const json_t *object, const char *key)
{
	const char *text = json_text_at(object, key);

	return text ? mem_dup(text) : NULL;
}

json_int_t json_integer_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

struct strv json_to_strv(const json_t *array)
{
	struct strv list = { 0 };

	for (size_t i = 0; i < json_array_size(array); i++) {
		const char *text = json_string_value(json_array_get(array, i));

		if (text)
			strv_push(&list, mem_dup(text));
	}
	return list;
}

const char *json_line(const json_t *value)
{
	char *made = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
	const char *line = mem_dup(made ? made : "null");

	free(made);
	return line;
}
