/*
 * Defines the profile's format as tables. docs/reference/profiles.md describes each key. The tables
 * are read in the supervisor or a measurement worker.
 */
#include "adapter/profile_format.h"

#include "adapter/vendor.h"
#include "base/text.h"

static const char *const booleans[] = { "false", "true", NULL };

static const struct profile_field change[] = {
	{ "args", SHAPE_TEXT, LIST, .replaced = true },
	{ "lists", SHAPE_TEXT, BY_FLAG },
	{ "env", SHAPE_TEXT, BY_VARIABLE },
	{ "settings", SHAPE_JSON },
	{ "directories", SHAPE_INNER, LIST },
	{ "files", SHAPE_TEXT, BY_PATH },
	{ "only_with", SHAPE_TEXT, LIST, .replaced = true },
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

/* A detector that finds a text. Without a `key`, the text is the whole value or file. */
static const struct profile_field text_source[] = {
	{ "flag", SHAPE_TEXT, LIST },
	{ "variable", SHAPE_VARIABLE },
	{ "file", SHAPE_TEXT, LIST, .placeholders = WORDS("value") },
	{ "key", SHAPE_TEXT },
	{ "format", SHAPE_CHOICE, .choices = WORDS("json", "toml") },
	{ NULL },
};

static const struct profile_field note[] = {
	{ "args", SHAPE_TEXT, LIST, .replaced = true },
	{ "env", SHAPE_TEXT, BY_VARIABLE },
	{ "files", SHAPE_TEXT, BY_PATH },
	{ "joins", SHAPE_MAP, LIST, text_source },
	{ "unless", SHAPE_MAP, LIST, text_source },
	{ NULL },
};

static const struct profile_field shell[] = {
	{ "tool", SHAPE_TEXT },
	{ "arguments", SHAPE_JSON, .placeholders = WORDS("command") },
	{ NULL },
};

static const struct profile_field file_tool[] = {
	{ "tool", SHAPE_TEXT, .required = true },
	{ "arguments", SHAPE_JSON, .placeholders = WORDS("path", "content"), .required = true },
	{ "allow", SHAPE_MAP, ONE, change },
	{ "directory", SHAPE_MAP, ONE, change, .placeholders = WORDS("directory") },
	{ NULL },
};

static const struct profile_field finish[] = {
	{ "tool", SHAPE_TEXT, .required = true },
	{ "arguments", SHAPE_JSON, .required = true },
	{ NULL },
};

static const struct profile_field setup[] = {
	{ "args", SHAPE_TEXT, LIST, .required = true, .replaced = true },
	{ NULL },
};

static const struct profile_field safeguard[] = {
	{ "switch", SHAPE_TEXT, LIST },
	{ "flag", SHAPE_TEXT, LIST },
	{ "value", SHAPE_TEXT, LIST },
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
	{ "directories", SHAPE_MAP, ONE, change, .placeholders = WORDS("directories") },
	{ "own_directories", SHAPE_MAP, LIST, detector },
	{ "host", SHAPE_MAP, ONE, change, .placeholders = WORDS("host") },
	{ "network", SHAPE_MAP, ONE, change },
	{ "premade", SHAPE_NAME, LIST },
	{ "signs", SHAPE_MAP, LIST, detector },
	{ NULL },
};

static const struct profile_field permission_sign[] = {
	{ "name", SHAPE_NAME, .required = true },
	{ "when", SHAPE_MAP, LIST, detector, .required = true },
	{ "one_of", SHAPE_NAME, LIST },
	{ "as", SHAPE_MAP, ONE, change, .placeholders = WORDS("value"), .required = true },
	{ NULL },
};

static const struct profile_field permissions[] = {
	{ "grant", SHAPE_MAP, ONE, change },	       { "headless", SHAPE_MAP, LIST, detector },
	{ "attended", SHAPE_MAP, LIST, detector },     { "scoped", SHAPE_MAP, LIST, detector },
	{ "signs", SHAPE_MAP, LIST, permission_sign }, { NULL },
};

static const struct profile_field tool[] = {
	{ "allow", SHAPE_MAP, ONE, change },
	{ "deny", SHAPE_MAP, ONE, change },
	{ NULL },
};

static const struct profile_field web_tool[] = {
	{ "allow", SHAPE_MAP, ONE, change },
	{ "deny", SHAPE_MAP, ONE, change },
	{ "names", SHAPE_TEXT, LIST },
	{ NULL },
};

static const struct profile_field tools[] = {
	{ "shell", SHAPE_MAP, ONE, tool },
	{ "edit", SHAPE_MAP, ONE, tool },
	{ "web", SHAPE_MAP, ONE, web_tool },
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
	{ "members_with_login", SHAPE_INNER, LIST },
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

static const struct profile_field api_key[] = {
	{ "variable", SHAPE_VARIABLE, .required = true },
	{ "hosts", SHAPE_TEXT, LIST },
	{ "endpoints", SHAPE_TEXT, LIST },
	{ "headers", SHAPE_NAME, LIST },
	{ "prefixes", SHAPE_NAME, LIST },
	{ "signs_with", SHAPE_VARIABLE, LIST },
	{ "unless", SHAPE_VARIABLE, LIST },
	{ NULL },
};

static const struct profile_field renewal[] = {
	{ "args", SHAPE_TEXT, LIST, .required = true, .replaced = true },
	{ "input", SHAPE_TEXT },
	{ NULL },
};

static const struct profile_field login_endpoint[] = {
	{ "setting", SHAPE_TEXT, .required = true },
	{ "replaces", SHAPE_TEXT, .required = true },
	{ NULL },
};

static const struct profile_field borrow[] = {
	{ "file", SHAPE_INNER, .required = true },
	{ "token", SHAPE_INNER, .required = true },
	{ "expiry", SHAPE_INNER },
	{ "prefix", SHAPE_NAME },
	{ "stand_in", SHAPE_JSON, .required = true },
	{ "keep", SHAPE_INNER, LIST },
	{ "imitate", SHAPE_INNER, LIST },
	{ "claims", SHAPE_TEXT, LIST },
	{ "paths", SHAPE_TEXT, LIST, .required = true },
	{ "endpoints", SHAPE_MAP, LIST, login_endpoint },
	{ "renew", SHAPE_MAP, ONE, renewal, .required = true },
	{ "log_in", SHAPE_TEXT, .required = true },
	{ NULL },
};

const struct profile_field profile_fields[] = {
	{ "format", SHAPE_CHOICE, .choices = WORDS("1") },
	{ "command", SHAPE_NAME },
	{ "helper", SHAPE_NAME },
	{ "packages", SHAPE_TEXT, LIST },
	{ "files", SHAPE_TEXT, LIST },
	{ "version", SHAPE_TEXT, LIST, .replaced = true },
	{ "wire", SHAPE_CHOICE, .choices = wire_names },
	{ "shell", SHAPE_MAP, ONE, shell },
	{ "file_tool", SHAPE_MAP, ONE, file_tool },
	{ "side_channel", SHAPE_MAP, ONE, change, .placeholders = WORDS("command", "program") },
	{ "finish", SHAPE_MAP, ONE, finish },
	{ "hosts", SHAPE_TEXT, LIST },
	{ "variables", SHAPE_VARIABLE, LIST },
	{ "temporary_variables", SHAPE_VARIABLE, LIST },
	{ "managed_settings", SHAPE_ABSOLUTE, LIST },
	{ "unneeded_hosts", SHAPE_TEXT, LIST },
	{ "providers", SHAPE_MAP, LIST, provider },
	{ "endpoints", SHAPE_MAP, ONE, endpoints },
	{ "login", SHAPE_MAP, ONE, login },
	{ "keys", SHAPE_MAP, LIST, api_key },
	{ "borrow", SHAPE_MAP, ONE, borrow },
	{ "carry", SHAPE_MAP, ONE, carry },
	{ "add_dir", SHAPE_TEXT, LIST },
	{ "updates", SHAPE_INNER, LIST },
	{ "watch", SHAPE_INNER, LIST },
	{ "above", SHAPE_INNER, LIST },
	{ "subcommands", SHAPE_TEXT, LIST },
	{ "settings", SHAPE_MAP, ONE, settings, .replaced = true },
	{ "list_style", SHAPE_CHOICE, .choices = WORDS("joined", "separate", "repeated") },
	{ "always", SHAPE_MAP, ONE, change },
	{ "note", SHAPE_MAP, ONE, note, .placeholders = WORDS("note", "directory") },
	{ "turn", SHAPE_MAP, ONE, change,
	  .placeholders = WORDS("url", "key", "prompt", "command") },
	{ "setup", SHAPE_MAP, ONE, setup, .placeholders = WORDS("url", "key") },
	{ "sandbox", SHAPE_MAP, ONE, sandbox },
	{ "permissions", SHAPE_MAP, ONE, permissions },
	{ "tools", SHAPE_MAP, ONE, tools },
	{ "with_tools", SHAPE_MAP, ONE, change },
	{ "budgets", SHAPE_MAP, ONE, budgets },
	{ "bypass", SHAPE_MAP, LIST, detector },
	{ "bypass_unless", SHAPE_MAP, LIST, safeguard },
	{ NULL },
};

const struct profile_field *const profile_detector_fields = detector;
const struct profile_field *const profile_safeguard_fields = safeguard;

const struct profile_field profile_file_fields[] = {
	{ "extends", SHAPE_NAME },
	{ "without", SHAPE_TEXT, LIST },
	{ "versions", SHAPE_MAP, LIST },
	{ NULL },
};

const struct profile_field profile_range_fields[] = {
	{ "from", SHAPE_VERSION },
	{ "below", SHAPE_VERSION },
	{ "without", SHAPE_TEXT, LIST },
	{ NULL },
};

const struct profile_field *profile_field_find(const struct profile_field *fields, const char *key)
{
	for (; fields && fields->key; fields++)
		if (text_equal(fields->key, key))
			return fields;
	return NULL;
}
