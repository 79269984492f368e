/*
 * Combines a profile's layers into one tree, as `extends`, `without` and `versions` ask. Runs in
 * the supervisor or a measurement worker.
 */
#include "adapter/profile_layers.h"

#include <stdlib.h>
#include <string.h>

#include "adapter/profile.h"
#include "adapter/profile_format.h"
#include "base/text.h"

/* These keys are needed to find a program and learn its version, so they cannot depend on it. */
static const char *const identifying_keys[] = { "format", "command", "helper", "packages",
						"files",  "version", NULL };

static bool is_digit(char character)
{
	return character >= '0' && character <= '9';
}

/* Returns the number at `*text` and passes it and its dot, or returns 0 if the numbers are over. */
static unsigned long long next_number(const char **text)
{
	char *end;

	if (!is_digit(**text))
		return 0;
	const unsigned long long number = strtoull(*text, &end, 10);

	*text = end + (*end == '.');
	return number;
}

/* Compares the numbers alone, so 1.2 equals both 1.2.0 and 1.2.0-rc.1. */
static int compare_versions(const char *a, const char *b)
{
	while (is_digit(*a) || is_digit(*b)) {
		const unsigned long long first = next_number(&a), second = next_number(&b);

		if (first != second)
			return first < second ? -1 : 1;
	}
	return 0;
}

static bool applies_to(const struct profile_layer *layer, const char *version)
{
	if (!layer->from && !layer->below)
		return true;
	return version && is_digit(*version) &&
	       (!layer->from || compare_versions(version, layer->from) >= 0) &&
	       (!layer->below || compare_versions(version, layer->below) < 0);
}

/* Returns a copy of `node` that has no children yet. */
static struct node emptied(const struct node *node)
{
	return (struct node){ node->kind, node->file, node->line, node->key };
}

static void add_items(struct node *list, const struct node *items)
{
	if (items->text)
		list_push(list,
			  (struct node){ NODE_TEXT, items->file, items->line, NULL, items->text });
	list_foreach(item, items)
		list_push(list, *item);
}

static bool is_list(const struct node *node)
{
	return node->kind == NODE_LIST || node->kind == NODE_TEXT;
}

static struct node merge_maps(const struct node *under, const struct node *over,
			      const struct profile_field *fields);

/* A value of the wrong kind is kept as it is, so that validation reports it where it stands. */
static struct node merge_values(const struct node *under, const struct node *over,
				const struct profile_field *field)
{
	struct node list = emptied(over);

	if (!field || field->replaced)
		return *over;
	if (field->plurality != LIST && under->kind == NODE_MAP && over->kind == NODE_MAP)
		return merge_maps(under, over, field->fields);
	if (field->plurality != LIST || !is_list(under) || !is_list(over))
		return *over;
	/* Where order matters the first entry wins, so the later layer's entries go first. */
	list.kind = NODE_LIST;
	add_items(&list, over);
	add_items(&list, under);
	return list;
}

static struct node merge_maps(const struct node *under, const struct node *over,
			      const struct profile_field *fields)
{
	struct node merged = emptied(over);

	list_foreach(old, under) {
		const struct node *new = node_get(over, old->key);

		list_push(&merged,
			  new ? merge_values(old, new, profile_field_find(fields, old->key))
			      : *old);
	}
	list_foreach(new, over)
		if (!node_get(under, new->key))
			list_push(&merged, *new);
	return merged;
}

/* Returns `map` without the member that the dotted `path` names. */
static struct node remove_path(const struct node *map, const char *path)
{
	struct node kept = emptied(map);

	list_foreach(member, map) {
		const char *rest = text_after(path, member->key);

		if (rest && *rest == '.' && member->kind == NODE_MAP)
			list_push(&kept, remove_path(member, rest + 1));
		else if (!rest || *rest)
			list_push(&kept, *member);
	}
	return kept;
}

const struct node *layers_merge(const struct profile_layers *layers, const char *version)
{
	struct node *merged = mem_alloc(sizeof(*merged));

	list_foreach(layer, layers) {
		const char *command = profile_text(&layer->keys, "command");

		if (!applies_to(layer, version))
			continue;
		strv_foreach(path, &layer->without)
			*merged = remove_path(merged, path);
		/* A profile for another command must not claim the extended agent's program. */
		if (command && !text_equal(command, profile_text(merged, "command")))
			*merged = remove_path(merged, "packages");
		*merged = merge_maps(merged, &layer->keys, profile_fields);
	}
	return merged;
}

int layers_check(const struct profile_layers *layers, struct error *err)
{
	struct strv bounds = { 0 };

	if (profile_check(layers_merge(layers, NULL), profile_fields, err) < 0)
		return -1;
	/* The set of layers that apply changes only at a bound. */
	list_foreach(layer, layers) {
		if (layer->from || layer->below)
			strv_push_once(&bounds, layer->from ? layer->from : "0");
		if (layer->below)
			strv_push_once(&bounds, layer->below);
	}
	strv_foreach(version, &bounds)
		if (profile_check(layers_merge(layers, version), profile_fields, err) < 0)
			return error_advise(err, "see what `versions` makes of version %s",
					    version);
	return 0;
}

/* Tells whether the dotted `path` names a key of the format, or a member of a map such as `env`. */
static bool is_known_path(const struct profile_field *fields, const char *path)
{
	const size_t length = strcspn(path, ".");
	const struct profile_field *field = profile_field_find(fields, mem_ndup(path, length));

	if (!field || !path[length])
		return field != NULL;
	if (field->plurality == ONE)
		return is_known_path(field->fields, path + length + 1);
	return field->plurality != LIST;
}

static int check_without(const struct node *map, const struct strv *paths, struct error *err)
{
	const struct node *without = node_get(map, "without");

	strv_foreach(path, paths) {
		if (text_equal(path, "bypass") || text_equal(path, "bypass_unless"))
			return node_error(without, err, "the signs of a bypass cannot be left out");
		if (!is_known_path(profile_fields, path))
			return node_error(without, err,
					  "'%.200s' is not a key of a profile; write a key such as "
					  "`hosts` or `sandbox.premade`",
					  path);
	}
	return 0;
}

/* Makes a layer of `map`, whose keys in `own` describe the layer itself. */
static int read_layer(const struct node *map, const struct profile_field *own,
		      struct profile_layer *layer, struct error *err)
{
	struct node about = emptied(map);
	struct strv keys = { 0 };

	for (const struct profile_field *field = profile_fields; field->key; field++)
		strv_push(&keys, field->key);
	for (const struct profile_field *field = own; field->key; field++)
		strv_push(&keys, field->key);
	if (node_check_keys(map, keys.at, err) < 0)
		return -1;
	layer->keys = emptied(map);
	list_foreach(member, map) {
		if (!profile_field_find(own, member->key))
			list_push(&layer->keys, *member);
		else if (!text_equal(member->key, "versions"))
			list_push(&about, *member);
	}
	if (profile_check(&about, own, err) < 0)
		return -1;
	layer->without = profile_list(&about, "without");
	layer->from = profile_text(&about, "from");
	layer->below = profile_text(&about, "below");
	return check_without(map, &layer->without, err);
}

static int add_range(struct profile_layers *layers, const struct node *entry, struct error *err)
{
	struct profile_layer layer;

	if (read_layer(entry, profile_range_fields, &layer, err) < 0)
		return -1;
	if (!layer.from && !layer.below)
		return node_error(entry, err, "give the range with `from`, `below` or both");
	if (layer.below && compare_versions(layer.from ? layer.from : "0", layer.below) >= 0)
		return node_error(entry, err, "no version is in this range; raise `below`");
	for (const char *const *key = identifying_keys; *key; key++)
		if (node_get(entry, *key) || strv_has(&layer.without, *key))
			return node_error(entry, err,
					  "%s cannot depend on the version; move it to the top",
					  *key);
	list_push(layers, layer);
	return 0;
}

int layers_add(struct profile_layers *layers, const struct node *root, struct error *err)
{
	struct profile_layer layer;

	if (read_layer(root, profile_file_fields, &layer, err) < 0)
		return -1;
	const struct node *ranges = node_get(root, "versions");

	if (layer.without.count && !node_get(root, "extends"))
		return node_error(node_get(root, "without"), err,
				  "without has no effect unless the profile extends another");
	list_push(layers, layer);
	if (!ranges)
		return 0;
	if (ranges->kind != NODE_LIST || ranges->count > PROFILE_RANGE_LIMIT)
		return node_error(ranges, err, "versions must hold a list of at most %d ranges",
				  PROFILE_RANGE_LIMIT);
	list_foreach(entry, ranges)
		if (add_range(layers, entry, err) < 0)
			return -1;
	return 0;
}
