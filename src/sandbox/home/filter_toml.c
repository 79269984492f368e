/* Copies the allowed part of a TOML file, for filter.h. Each member of a table is judged alone, and
 * a list is kept whole or not at all. Runs in the supervisor. */
#include <string.h>

#include "base/toml.h"
#include "sandbox/home/filter.h"

/* This also limits the depth of tables, since each level adds to the key. */
enum { KEY_LIMIT = 512 };

static json_t *copy_scalar(struct filter *filter, const char *key, json_t *value)
{
	const char *text = json_string_value(value);
	const bool is_string = *text || !json_string_length(value);
	const char *kept = filter_value(filter, key, is_string ? text : text + 1);

	if (!kept)
		return NULL;
	return is_string ? json_string_nocheck(kept) : json_incref(value);
}

/* Returns what is kept of a scalar or a list, or NULL. toml_parse() has limited the depth. */
static json_t *copy_value(struct filter *filter, const char *key, json_t *value)
{
	if (json_is_string(value))
		return copy_scalar(filter, key, value);
	if (json_is_object(value)) {
		filter_drop(filter, key);
		return NULL;
	}
	auto_json *copy = json_array();
	json_t *item;
	size_t index;

	json_array_foreach(value, index, item)
		if (json_array_append_new(copy, copy_value(filter, key, item)) < 0)
			return NULL;
	return json_array_size(copy) || filter_value(filter, key, "") ? json_incref(copy) : NULL;
}

/* Returns what is kept of the member `key`, or NULL. */
static json_t *copy_member(struct filter *filter, const char *key, json_t *value)
{
	if (strlen(key) > KEY_LIMIT) {
		filter_drop(filter, key);
		return NULL;
	}
	if (!json_is_object(value) && !toml_is_table_array(value))
		return copy_value(filter, key, value);
	auto_json *copy = json_is_object(value) ? json_object() : json_array();
	const char *name;
	json_t *member;
	size_t index;

	/* Jansson adds nothing when it is given NULL. */
	json_array_foreach(value, index, member)
		json_array_append_new(copy, copy_member(filter, key, member));
	json_object_foreach(value, name, member)
		json_object_set_new_nocheck(
			copy, name,
			copy_member(filter, filter_key(key, *name ? name : "\"\""), member));
	return json_array_size(copy) || json_object_size(copy) ? json_incref(copy) : NULL;
}

bool filter_toml(struct filter *filter, const char *text)
{
	auto_json *tree = toml_parse(text);
	auto_json *copy = tree ? copy_member(filter, "", tree) : NULL;

	if (copy)
		buf_puts(&filter->out, toml_write(copy));
	return tree != NULL;
}
