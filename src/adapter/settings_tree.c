/* Parses, writes and merges settings. The seat's version is untrusted. Runs in the supervisor. */
#include "adapter/settings_tree.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/toml.h"

/* Comparing two lists takes quadratic time, so a longer list in the seat is not merged. */
enum { LIST_LIMIT = 10000 };

/* Lists in which the order carries the meaning, so that two of them cannot be joined. */
static const char *const sequences[] = { "args", "command", "notify", NULL };

json_t *tree_parse(const char *text, enum settings_format format)
{
	return format == SETTINGS_TOML ? toml_parse(text) : vendor_settings_parse(text);
}

const char *tree_write(json_t *tree, enum settings_format format)
{
	if (format == SETTINGS_TOML)
		return toml_write(tree);
	char *made = json_dumps(tree, JSON_INDENT(2));
	const char *text = mem_printf("%s\n", made ? made : "{}");

	free(made);
	return text;
}

static bool list_has(const json_t *list, const json_t *wanted)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (json_equal(json_array_get(list, i), wanted))
			return true;
	return false;
}

static json_t *merge_lists(const json_t *base, const json_t *own, const json_t *user)
{
	json_t *merged = user ? json_deep_copy(user) : json_array(), *item;
	size_t index;

	json_array_foreach(own, index, item)
		if (!list_has(base, item) && !list_has(user, item))
			json_array_append(merged, item);
	return merged;
}

static json_t *merge(const char *key, json_t *base, json_t *own, json_t *user);

static void merge_member(json_t *merged, const char *key, json_t *base, json_t *own, json_t *user)
{
	json_t *value = merge(key, json_object_get(base, key), json_object_get(own, key),
			      json_object_get(user, key));

	if (value)
		json_object_set_new_nocheck(merged, key, value);
}

/* The user's members come last and in their order, because some vendors obey the last match. */
static json_t *merge_objects(json_t *base, json_t *own, json_t *user)
{
	json_t *merged = json_object(), *unused;
	const char *key;

	json_object_foreach(own, key, unused)
		if (!json_object_get(user, key))
			merge_member(merged, key, base, own, user);
	json_object_foreach(user, key, unused)
		merge_member(merged, key, base, own, user);
	return merged;
}

/* Any of the three values may be NULL, for a missing member. Returns a new reference, or NULL. */
static json_t *merge(const char *key, json_t *base, json_t *own, json_t *user)
{
	if (!base && !user)
		return json_incref(own);
	if (json_equal(own, base))
		return json_incref(user);
	if (json_is_object(own) && (!user || json_is_object(user)))
		return merge_objects(base, own, user);
	const bool is_set = text_index(sequences, key) < 0;

	if (json_is_array(own) && (!user || json_is_array(user)) && is_set &&
	    json_array_size(own) <= LIST_LIMIT)
		return merge_lists(base, own, user);
	/* A value that cannot be merged, such as null, must not take the user's rules away. */
	if (json_is_object(user) || (json_is_array(user) && is_set))
		return json_incref(user);
	return json_incref(own && (!user || json_equal(base, user)) ? own : user);
}

static const char *merge_texts(const char *base, const char *in_seat, const char *original,
			       enum settings_format format)
{
	auto_json *before = base ? tree_parse(base, format) : NULL;
	auto_json *own = tree_parse(in_seat, format);
	auto_json *user = tree_parse(original, format);
	auto_json *merged = own && user ? merge_objects(before, own, user) : NULL;
	/* Some vendors ignore a whole file, with the user's rules, if it has a comment. */
	auto_json *strict =
		format == SETTINGS_TOML ? json_incref(own) : json_loads(in_seat, 0, NULL);

	if (json_equal(merged, strict))
		return in_seat;
	return merged ? tree_write(merged, format) : NULL;
}

const char *tree_merge_json(const char *base, const char *in_seat, const char *original)
{
	return merge_texts(base, in_seat, original, SETTINGS_JSON);
}

const char *tree_merge_toml(const char *base, const char *in_seat, const char *original)
{
	return merge_texts(base, in_seat, original, SETTINGS_TOML);
}

bool tree_contains(json_t *whole, json_t *part)
{
	const char *key;
	json_t *member;
	size_t index;

	json_object_foreach(part, key, member)
		if (!tree_contains(json_object_get(whole, key), member))
			return false;
	json_array_foreach(part, index, member)
		if (index == LIST_LIMIT || !list_has(whole, member))
			return false;
	return json_is_object(part) || json_is_array(part) || json_equal(whole, part);
}
