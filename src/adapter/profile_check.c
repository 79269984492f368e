/*
 * Validates a profile against the tables of its format. Every key is checked once here, so other
 * code can rely on its type. Runs in the supervisor or a measurement worker.
 */
#include "adapter/profile.h"

#include <string.h>

#include "adapter/profile_format.h"
#include "base/number.h"
#include "base/text.h"

static const char *const no_placeholders[] = { NULL };

static bool is_variable(const char *text)
{
	return text_is_name(text) && !strpbrk(text, ".-") && (*text < '0' || *text > '9');
}

static bool is_inner(const char *text)
{
	const struct strv parts = strv_split(text, '/');

	return *text != '/' && parts.count && !strv_has(&parts, "..");
}

static bool is_version(const char *text)
{
	return *text && !text[strspn(text, "0123456789.")] && *text != '.' &&
	       !text_ends(text, ".") && !strstr(text, "..");
}

static bool is_object(const char *text)
{
	auto_json *value = json_loads(text, JSON_REJECT_DUPLICATES, NULL);

	return json_is_object(value);
}

/* Returns NULL if `text` is valid for `field`, and otherwise a phrase for what it must be. */
static const char *fault_in(const char *text, const struct profile_field *field)
{
	switch (field->shape) {
	case SHAPE_NAME:
		return text_is_name(text + (field->plurality == LIST && *text == '.'))
			       ? NULL
			       : "a name of letters, digits and \"._-\"";
	case SHAPE_CHOICE:
		return text_index(field->choices, text) >= 0 ? NULL : text_choices(field->choices);
	case SHAPE_JSON:
		return is_object(text) ? NULL : "a JSON object, as text";
	case SHAPE_INNER:
		return is_inner(text) ? NULL : "a relative path without \"..\"";
	case SHAPE_ABSOLUTE:
		return *text == '/' ? NULL : "an absolute path";
	case SHAPE_VARIABLE:
		return is_variable(text) ? NULL : "a variable's name";
	case SHAPE_VERSION:
		return is_version(text) ? NULL : "a version such as 1.2.0";
	default:
		return NULL;
	}
}

static int check_text(const struct node *node, const struct profile_field *field,
		      const char *const *placeholders, struct error *err)
{
	const char *fault = node->text ? fault_in(node->text, field) : "text; put it in quotes";

	if (fault)
		return node_error(node, err, "%s must be %s", field->key, fault);
	for (const char *at = node->text; (at = strchr(at, '{')); at++) {
		const char *placeholder = profile_placeholder_at(at);

		if (placeholder && text_index(placeholders, placeholder) < 0)
			return node_error(node, err, "{%s} means nothing here; %s%s", placeholder,
					  *placeholders ? "use " : "remove it",
					  *placeholders ? text_choices(placeholders) : "");
	}
	return 0;
}

static int check_key(const struct node *member, enum plurality plurality, struct error *err)
{
	int64_t status;

	if (plurality == BY_VARIABLE && !is_variable(member->key))
		return node_error(member, err, "%s is not a variable's name", member->key);
	if (plurality == BY_FLAG && *member->key != '-')
		return node_error(member, err, "%s is not a flag", member->key);
	if (plurality == BY_PATH && !is_inner(member->key))
		return node_error(member, err, "%s is not a relative path without \"..\"",
				  member->key);
	if (plurality == BY_STATUS && !number_parse(member->key, 1, 255, &status))
		return node_error(member, err, "%s is not an exit code from 1 to 255", member->key);
	return 0;
}

static int check_detector(const struct node *node, struct error *err)
{
	const bool flag = node_get(node, "flag"), file = node_get(node, "file");
	const bool variable = node_get(node, "variable");
	const int sources =
		flag + variable + (file && !flag && !variable) + !!node_get(node, "switch");

	if (sources != 1)
		return node_error(node, err,
				  "name one place to look: switch, flag, variable or file");
	if (file && !node_get(node, "key"))
		return node_error(node, err, "a file needs the key to look for in it");
	if (node_get(node, "format") && !node_get(node, "key"))
		return node_error(node, err,
				  "format has no effect without a key; add one or remove it");
	return 0;
}

static int check_map(const struct node *map, const struct profile_field *fields,
		     const char *const *placeholders, struct error *err);

static int check_one(const struct node *node, const struct profile_field *field,
		     const char *const *placeholders, struct error *err)
{
	if (field->shape != SHAPE_MAP)
		return check_text(node, field, placeholders, err);
	if (check_map(node, field->fields, placeholders, err) < 0)
		return -1;
	if (field->fields == profile_safeguard_fields &&
	    !node_get(node, "switch") == !node_get(node, "flag"))
		return node_error(node, err, "name either a switch or a flag");
	return field->fields == profile_detector_fields ? check_detector(node, err) : 0;
}

static int check_field(const struct node *node, const struct profile_field *field,
		       const char *const *placeholders, struct error *err)
{
	const bool listed = field->plurality == LIST;

	if (field->plurality == ONE || (listed && node->text))
		return check_one(node, field, placeholders, err);
	if (node->kind != (listed ? NODE_LIST : NODE_MAP))
		return node_error(node, err, "%s must hold %s", field->key,
				  listed ? "a list" : "`key: value` lines");
	list_foreach(member, node)
		if (check_key(member, field->plurality, err) < 0 ||
		    check_one(member, field, placeholders, err) < 0)
			return -1;
	return 0;
}

static int check_map(const struct node *map, const struct profile_field *fields,
		     const char *const *placeholders, struct error *err)
{
	struct strv keys = { 0 };

	for (const struct profile_field *field = fields; field->key; field++)
		strv_push(&keys, field->key);
	if (node_check_keys(map, keys.at, err) < 0)
		return -1;
	for (const struct profile_field *field = fields; field->key; field++)
		if (field->required && !node_get(map, field->key))
			return node_error(map, err, "%s lacks the key %s",
					  map->key ? map->key : "this entry", field->key);
	list_foreach(member, map) {
		const struct profile_field *field = &fields[text_index(keys.at, member->key)];

		if (check_field(member, field,
				field->placeholders ? field->placeholders : placeholders, err) < 0)
			return -1;
	}
	return 0;
}

static int require(const struct node *map, const char *const *keys, struct error *err)
{
	for (; map && *keys; keys++)
		if (!node_get(map, *keys))
			return node_error(map, err, "%s lacks the key %s",
					  map->key ? map->key : "the profile", *keys);
	return 0;
}

static const struct node *find_settings_change(const struct node *node)
{
	if (text_equal(node->key, "settings") && node->text)
		return node;
	list_foreach(child, node) {
		const struct node *found = find_settings_change(child);

		if (found)
			return found;
	}
	return NULL;
}

/* Checks the rules that involve more than one key. */
static int check_whole(const struct node *root, struct error *err)
{
	const struct node *channel = node_get(root, "settings"), *user = find_settings_change(root);
	const bool runnable = !text_equal(profile_text(root, "wire"), wire_names[WIRE_NONE]);

	if (require(root, WORDS("wire"), err) < 0 ||
	    (runnable && require(root, WORDS("command", "turn"), err) < 0) ||
	    require(node_get(root, "shell"), WORDS("tool", "arguments"), err) < 0 ||
	    require(node_get(root, "sandbox"), WORDS("default", "on", "off"), err) < 0)
		return -1;
	if (!runnable && node_get(root, "command"))
		return node_error(node_get(root, "wire"), err,
				  "a command needs a wire to be measured");
	if (channel ? channel->count != 1 : user != NULL)
		return node_error(
			channel ? channel : user, err,
			"the profile's own `settings` must name one flag, variable or file");
	return 0;
}

int profile_check(const struct node *map, const struct profile_field *fields, struct error *err)
{
	if (check_map(map, fields, no_placeholders, err) < 0)
		return -1;
	return fields == profile_fields ? check_whole(map, err) : 0;
}
