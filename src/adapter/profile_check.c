/*
 * Defines the profile's format as tables, and validates a profile against them. Every key is
 * checked once here, so other code can rely on its type. Runs in the supervisor or a measurement
 * worker.
 */
#include "adapter/profile.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

enum shape {
	SHAPE_TEXT,
	SHAPE_NAME,
	SHAPE_CHOICE,
	SHAPE_JSON,	/* The text of a JSON object. */
	SHAPE_INNER,	/* A relative path without "..". */
	SHAPE_VARIABLE, /* An environment variable's name. */
	SHAPE_MAP,
};

/* A field holds one value, a list, or a map keyed by variable name, flag or exit status. */
enum plurality { ONE, LIST, BY_VARIABLE, BY_FLAG, BY_STATUS };

struct profile_field {
	const char *key;
	enum shape shape;
	enum plurality plurality;
	const struct profile_field *fields;
	const char *const *choices;
	/* The {name} placeholders allowed in and beneath this field. NULL keeps the parent's. */
	const char *const *placeholders;
	bool required;
};

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char *const no_placeholders[] = { NULL };
static const char *const booleans[] = { "false", "true", NULL };

static const struct profile_field change[] = {
	{ "args", SHAPE_TEXT, LIST },
	{ "lists", SHAPE_TEXT, BY_FLAG },
	{ "env", SHAPE_TEXT, BY_VARIABLE },
	{ "settings", SHAPE_JSON },
	{ "directories", SHAPE_INNER, LIST },
	{ "only_with", SHAPE_TEXT, LIST },
	{ NULL },
};

static const struct profile_field detector[] = {
	{ "switch", SHAPE_TEXT, LIST },
	{ "flag", SHAPE_TEXT, LIST },
	{ "variable", SHAPE_VARIABLE },
	{ "file", SHAPE_TEXT, LIST, .placeholders = WORDS("value") },
	{ "key", SHAPE_TEXT },
	{ "format", SHAPE_CHOICE, .choices = WORDS("json", "toml") },
	{ "value", SHAPE_TEXT, LIST },
	{ "means", SHAPE_CHOICE, .choices = WORDS("off", "on", "unknown") },
	{ "fixed", SHAPE_CHOICE, .choices = booleans },
	{ NULL },
};

static const struct profile_field shell[] = {
	{ "tool", SHAPE_TEXT },
	{ "arguments", SHAPE_JSON, .placeholders = WORDS("command") },
	{ NULL },
};

static const struct profile_field settings[] = {
	{ "flag", SHAPE_TEXT },
	{ "variable", SHAPE_VARIABLE },
	{ "file", SHAPE_INNER },
	{ NULL },
};

static const struct profile_field sandbox[] = {
	{ "default", SHAPE_CHOICE, .choices = WORDS("off", "on") },
	{ "narrower", SHAPE_TEXT },
	{ "on", SHAPE_MAP, ONE, change },
	{ "off", SHAPE_MAP, ONE, change },
	{ "directory", SHAPE_MAP, ONE, change, .placeholders = WORDS("directory") },
	{ "premade", SHAPE_NAME, LIST },
	{ "signs", SHAPE_MAP, LIST, detector },
	{ NULL },
};

static const struct profile_field tool[] = {
	{ "allow", SHAPE_MAP, ONE, change },
	{ "deny", SHAPE_MAP, ONE, change },
	{ NULL },
};

static const struct profile_field tools[] = {
	{ "shell", SHAPE_MAP, ONE, tool },
	{ "edit", SHAPE_MAP, ONE, tool },
	{ "web", SHAPE_MAP, ONE, tool },
	{ NULL },
};

static const struct profile_field budgets[] = {
	{ "turns", SHAPE_MAP, ONE, change, .placeholders = WORDS("turns") },
	{ "time", SHAPE_MAP, ONE, change, .placeholders = WORDS("seconds") },
	{ "exits", SHAPE_TEXT, BY_STATUS },
	{ NULL },
};

static const struct profile_field carried_settings[] = {
	{ "file", SHAPE_INNER, .required = true },
	{ "members", SHAPE_INNER, LIST, .placeholders = WORDS("project") },
	{ NULL },
};

static const struct profile_field move[] = {
	{ "path", SHAPE_INNER, .required = true },
	{ "variable", SHAPE_VARIABLE, .required = true },
	{ "beneath", SHAPE_INNER },
	{ NULL },
};

static const struct profile_field reference[] = {
	{ "file", SHAPE_INNER, .required = true },
	{ "keys", SHAPE_TEXT, LIST },
	{ "form", SHAPE_TEXT, .placeholders = WORDS("name") },
	{ "beside", SHAPE_TEXT },
	{ NULL },
};

static const struct profile_field carry[] = {
	{ "references", SHAPE_MAP, LIST, reference },
	{ "settings", SHAPE_MAP, LIST, carried_settings },
	{ "files", SHAPE_INNER, LIST },
	{ "directories", SHAPE_INNER, LIST },
	{ "parents", SHAPE_INNER, LIST },
	{ "offered", SHAPE_INNER, LIST },
	{ "moved", SHAPE_MAP, LIST, move },
	{ NULL },
};

static const struct profile_field provider[] = {
	{ "when", SHAPE_VARIABLE, .required = true },
	{ "variables", SHAPE_VARIABLE, LIST },
	{ "withheld", SHAPE_VARIABLE, LIST },
	{ "region", SHAPE_VARIABLE, LIST },
	{ "default_region", SHAPE_NAME },
	{ "hosts", SHAPE_TEXT, LIST, .placeholders = WORDS("region") },
	{ NULL },
};

static const struct profile_field endpoints[] = {
	{ "variables", SHAPE_VARIABLE, LIST },
	{ "keys", SHAPE_TEXT, LIST, .placeholders = WORDS("value") },
	{ "chosen_by", SHAPE_TEXT },
	{ "flag", SHAPE_TEXT, LIST },
	{ NULL },
};

static const struct profile_field login[] = {
	{ "command", SHAPE_TEXT, .required = true },
	{ "variable", SHAPE_VARIABLE, .required = true },
	{ "files", SHAPE_INNER, LIST },
	{ "signs", SHAPE_MAP, LIST, detector },
	{ NULL },
};

static const struct profile_field profile[] = {
	{ "format", SHAPE_CHOICE, .choices = WORDS("1") },
	{ "command", SHAPE_NAME },
	{ "helper", SHAPE_NAME },
	{ "packages", SHAPE_TEXT, LIST },
	{ "files", SHAPE_TEXT, LIST },
	{ "version", SHAPE_TEXT, LIST },
	{ "wire", SHAPE_CHOICE, .choices = wire_names },
	{ "shell", SHAPE_MAP, ONE, shell },
	{ "hosts", SHAPE_TEXT, LIST },
	{ "variables", SHAPE_VARIABLE, LIST },
	{ "unneeded_hosts", SHAPE_TEXT, LIST },
	{ "providers", SHAPE_MAP, LIST, provider },
	{ "endpoints", SHAPE_MAP, ONE, endpoints },
	{ "login", SHAPE_MAP, ONE, login },
	{ "carry", SHAPE_MAP, ONE, carry },
	{ "add_dir", SHAPE_TEXT, LIST },
	{ "updates", SHAPE_INNER, LIST },
	{ "watch", SHAPE_INNER, LIST },
	{ "subcommands", SHAPE_TEXT, LIST },
	{ "settings", SHAPE_MAP, ONE, settings },
	{ "always", SHAPE_MAP, ONE, change },
	{ "turn", SHAPE_MAP, ONE, change,
	  .placeholders = WORDS("url", "key", "prompt", "command") },
	{ "sandbox", SHAPE_MAP, ONE, sandbox },
	{ "tools", SHAPE_MAP, ONE, tools },
	{ "budgets", SHAPE_MAP, ONE, budgets },
	{ "bypass", SHAPE_MAP, LIST, detector },
	{ NULL },
};

static bool is_variable(const char *text)
{
	return text_is_name(text) && !strpbrk(text, ".-") && (*text < '0' || *text > '9');
}

static bool is_inner(const char *text)
{
	const struct strv parts = strv_split(text, '/');

	return *text != '/' && parts.count && !strv_has(&parts, "..");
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
	case SHAPE_VARIABLE:
		return is_variable(text) ? NULL : "a variable's name";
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
	return field->fields == detector ? check_detector(node, err) : 0;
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

int profile_check(const struct node *root, struct error *err)
{
	return check_map(root, profile, no_placeholders, err) < 0 ? -1 : check_whole(root, err);
}
