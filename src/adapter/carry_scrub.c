/*
 * Takes the values that may be secret out of a vendor's settings. Runs in the supervisor.
 *
 * Each has a name. If the user passes `--env NAME`, the value goes into that run's environment, and
 * the copy only refers to it: other runs share the seat, and vendors keep backups of their
 * settings.
 */
#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/carry.h"
#include "adapter/detect.h"
#include "adapter/profile.h"
#include "adapter/provider.h"
#include "adapter/redact.h"
#include "adapter/settings_tree.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/config/secret.h"
#include "sandbox/config/secret_entry.h"

enum { HARMLESS_DIGITS = 7 };

/* Every member of these maps is presumed to be secret. */
static const char *const variable_maps[] = { "env", "environment", "set", NULL };
static const char *const header_maps[] = { "headers",	   "http_headers", "customHeaders",
					   "extraHeaders", "query_params", NULL };
/* Changing a rule in one of these would let through what it forbids. */
static const char *const denials[] = {
	"deny", "ask", "exclude", "excludeTools", "commandDenylist", "deniedUrls", NULL
};
static const char *const commands[] = { "command", "args", "bash", "notify", "allow", NULL };
static const char *const harmless_words[] = {
	"",
	"true",
	"false",
	"yes",
	"no",
	"on",
	"off",
	"auto",
	"allow",
	"deny",
	"ask",
	"none",
	"read",
	"write",
	"info",
	"warn",
	"error",
	"production",
	"development",
	"debug",
	"oauth",
	"application/json",
	NULL,
};

struct place {
	struct carrier *carrier;
	const struct original *file;
	const char *dotted; /* The keys that lead to the value. */
	const char *key;
	const char *parent;  /* The key of the map that holds it, or "". */
	const char *owner;   /* The key above that, or "". */
	json_t *map, *outer; /* The map that holds the value, and the map that holds that one. */
	struct secret_scan *scan; /* In a list of arguments, what the earlier ones say. */
};

static bool is_variable(const struct place *place)
{
	return text_index(variable_maps, place->parent) >= 0 && env_is_entry(place->key);
}

static bool is_header(const struct place *place)
{
	return text_index(header_maps, place->parent) >= 0;
}

/* Returns a variable's own name, or else one such as DOCS_AUTHORIZATION. */
static const char *name_of(const struct place *place)
{
	const char *owner = is_header(place) ? place->owner : place->parent;

	if (is_variable(place))
		return place->key;
	return text_variable_name(mem_printf("%s%s%s%s", isdigit((unsigned char)*owner) ? "_" : "",
					     owner, *owner ? "_" : "", place->key));
}

static bool was_asked(const struct place *place, const char *name)
{
	settings_foreach(setting, place->carrier->request->settings, &opt_env)
		if (text_equal(mem_ndup(setting->text, strcspn(setting->text, "=")), name))
			return true;
	return secret_entries_name(place->carrier->request->settings, name);
}

/* Returns the profile's entry on how the vendor takes this value from a variable, or NULL. */
static const struct node *find_reference(const struct place *place)
{
	const struct node *entries = profile_get(place->carrier->vendor, "carry", "references");

	for (size_t i = 0; entries && i < entries->count; i++) {
		const struct strv keys = profile_list(&entries->at[i], "keys");

		if (fnmatch(profile_text(&entries->at[i], "file"), place->file->name, 0) == 0 &&
		    (!keys.count || strv_has(&keys, place->key) || strv_has(&keys, place->parent)))
			return &entries->at[i];
	}
	return NULL;
}

static void name_omission(const struct place *place, const char *part, bool can_pass)
{
	carry_leave_out(
		place->carrier, mem_printf("%s%s in %s", part, place->dotted, place->file->shown),
		can_pass ? mem_printf("it may be secret; bring it in with --env %s", name_of(place))
			 : "it may be secret, and no variable can stand in for it; set it inside a "
			   "run, where later runs can read it too");
	if (!can_pass || *part)
		return;
	const struct omissions *left_out = &place->carrier->out->left_out;
	struct omission *omission = &left_out->at[left_out->count - 1];
	const char *url = is_header(place) ? json_text_at(place->outer, "url") : NULL;

	omission->variable = name_of(place);
	omission->url = url ? mem_dup(url) : NULL;
	omission->header = url ? place->key : NULL;
}

/* A setting that only names a variable is carried, but the variable does not come with it. */
static void check_reference(const struct place *place, const char *name)
{
	const struct carrier *carrier = place->carrier;

	if (env_is_entry(name) && getenv(name) && !text_equal(name, "HOME") &&
	    !text_equal(name, "PATH") && !was_asked(place, name) &&
	    !detect_variable(carrier->vendor, carrier->request->settings, name))
		carry_leave_out(place->carrier, mem_printf("$%s for %s", name, place->dotted),
				mem_printf("it may be secret; bring it in with --env %s", name));
}

static bool is_harmless_variable(const struct place *place, const char *text)
{
	const bool secret =
		(secret_name_suggests(place->key) || secret_names_password(place->key)) &&
		!text_ends(place->key, "_TOKENS");
	const size_t digits = strspn(text, "0123456789");

	if (!text[digits] && digits <= (secret ? 1 : HARMLESS_DIGITS))
		return true;
	return !secret && !strstr(place->key, "HEADERS") &&
	       (provider_knows_variable(place->carrier->vendor, place->key) ||
		(*text == '/' && path_exists(text)));
}

static bool names_variable(const struct place *place)
{
	return text_equal(place->key, "env_key") || text_equal(place->key, "envKey") ||
	       text_ends(place->key, "_env_var") || text_equal(place->key, "env_vars") ||
	       text_equal(place->parent, "env_http_headers");
}

static bool is_secret(const struct place *place, const char *text)
{
	if (text_index(harmless_words, text) >= 0)
		return false;
	if (text_index(variable_maps, place->parent) >= 0)
		return !is_harmless_variable(place, text);
	/* A helper's command prints a credential, and often holds it. */
	return is_header(place) || redact_names_secret(place->key) ||
	       text_ends(place->key, "Helper") || text_ends(place->key, "CredentialExport");
}

/*
 * Gives the run `text` in a variable, and returns the variable's name. If `replaceable`, a value
 * that the run has already wins. Values that share a name are numbered.
 */
static const char *pass_value(const struct place *place, const char *text, bool replaceable)
{
	struct carrier *carrier = place->carrier;
	const char *base = name_of(place), *name = base;

	for (size_t number = 2;; number++) {
		const char *own =
			detect_variable(carrier->vendor, carrier->request->settings, name);
		const char *held = own ? own : env_get(&carrier->out->env, name);

		if (!held)
			env_set(&carrier->out->env, name, text);
		if (!held || text_equal(held, text) || (own && replaceable))
			return name;
		name = mem_printf("%s_%zu", base, number);
	}
}

/* Returns the member `key` of `map`, which becomes `empty` if it is missing. Takes over `empty`. */
static json_t *member_or(json_t *map, const char *key, json_t *empty)
{
	if (!json_object_get(map, key))
		json_object_set(map, key, empty);
	json_decref(empty);
	return json_object_get(map, key);
}

/* Returns false if `value` is to be removed, because the vendor finds the variable without it. */
static bool pass_asked(const struct place *place, json_t *value, bool whole)
{
	const struct node *reference = find_reference(place);
	const char *name = pass_value(place, json_string_value(value), whole);
	const char *form = profile_text(reference, "form"),
		   *beside = profile_text(reference, "beside");
	struct strv values = { 0 };

	if (form) {
		env_set(&values, "name", name);
		json_string_set_nocheck(value, profile_fill(form, &values));
	} else if (beside && is_header(place)) {
		json_object_set_new(member_or(place->outer, beside, json_object()), place->key,
				    json_string(name));
	} else if (!text_equal(name, place->key)) {
		carry_leave_out(
			place->carrier, mem_printf("%s in %s", place->dotted, place->file->shown),
			"another setting gives this variable another value; rename one of them");
	} else if (beside) {
		json_array_append_new(member_or(place->outer, beside, json_array()),
				      json_string(name));
	}
	return form != NULL;
}

/* Returns false if the string `value` is to be removed. */
static bool scrub_text(const struct place *place, json_t *value, const char *previous)
{
	const char *text = json_string_value(value);
	const char *variable = names_variable(place) && env_is_entry(text) && !strchr(text, '=')
				       ? text
				       : redact_reference(text);

	if (variable) {
		check_reference(place, variable);
		return true;
	}
	const bool whole = is_secret(place, text);
	struct secret_scan alone = { 0 };
	const char *redacted =
		redact_passwords(redact_text(text, previous, text_index(commands, place->key) >= 0),
				 place->scan ? place->scan : &alone);

	if (!whole && text_equal(redacted, text))
		return true;
	const bool can_pass = is_variable(place) || find_reference(place);

	if (can_pass && was_asked(place, name_of(place)))
		return pass_asked(place, value, whole);
	name_omission(place, whole ? "" : "part of ", can_pass);
	json_string_set_nocheck(value, redacted);
	return !whole;
}

static bool scrub(const struct place *place, json_t *value, const char *previous);

static void scrub_list(const struct place *place, json_t *list)
{
	const char *program = json_string_value(json_object_get(place->map, "command"));
	const char *previous = "";
	struct secret_scan scan = { 0 };
	struct place inner = *place;

	inner.scan = text_index(commands, place->key) >= 0 && !text_equal(place->key, "allow")
			     ? &scan
			     : NULL;
	if (program)
		(void)secret_password_in(&scan, program);
	for (size_t i = 0; i < json_array_size(list);) {
		json_t *member = json_array_get(list, i);
		const char *text = json_is_string(member) ? mem_dup(json_string_value(member)) : "";

		if (scrub(&inner, member, *previous == '-' ? previous : ""))
			i++;
		else
			json_array_remove(list, i);
		previous = strchr(text, '=') ? "" : text;
	}
}

/* Returns false if `value` is to be removed. */
static bool scrub(const struct place *place, json_t *value, const char *previous)
{
	const char *key;
	json_t *member;
	void *next;

	if (json_is_string(value))
		return scrub_text(place, value, previous);
	if (json_is_array(value) && text_index(denials, place->key) < 0)
		scrub_list(place, value);
	json_object_foreach_safe(value, next, key, member)
	{
		/* A key can hold a secret too, as the patterns in a map of permissions do. */
		const char *shown =
			redact_passwords(redact_text(key, "", false), &(struct secret_scan){ 0 });
		const struct place inner = {
			.carrier = place->carrier,
			.file = place->file,
			.dotted = mem_printf("%.200s%s%s", place->dotted, *place->dotted ? "." : "",
					     shown),
			.key = mem_dup(shown),
			.parent = place->key,
			.owner = place->parent,
			.map = value,
			.outer = place->map,
		};
		const bool exposes =
			!text_equal(shown, key) && text_equal(json_string_value(member), "allow");

		if (exposes)
			name_omission(&inner, "", false);
		if (exposes || !scrub(&inner, member, ""))
			json_object_del(value, mem_dup(key));
	}
	return true;
}

void carry_scrub(struct carrier *carrier, const struct original *file, json_t *tree)
{
	const struct place top = { carrier, file, "", "", "", "" };

	(void)scrub(&top, tree, "");
}

/* Data, schemas and rules are not searched, because a "key" in them is seldom a secret. */
static bool is_settings_file(const char *name)
{
	static const char *const kinds[] = { "json", "jsonc", "toml", "yaml", "yml",
					     "ini",  "cfg",   "conf", NULL };
	static const char *const words[] = { "conf", "settings", "mcp", "env" };
	const char *base = path_name(name), *dot = strrchr(base, '.');

	if (!dot || text_index(kinds, dot + 1) < 0 || strstr(base, "schema") ||
	    (text_ends(base, ".toml") && !strstr(name, "/skills/")))
		return false;
	for (size_t i = 0; i < COUNT(words); i++)
		if (strcasestr(base, words[i]))
			return true;
	return *base == '.' || (secret_name_suggests(base) && strstr(name, "/skills/"));
}

bool carry_holds_secret(const struct carrier *carrier, const struct original *file,
			const char *text)
{
	if (!is_settings_file(file->name))
		return false;
	auto_json *tree = tree_parse(text, vendor_settings_format(NULL, file->name));
	auto_json *scrubbed = json_deep_copy(tree);
	struct adaptation discarded = { 0 };
	struct carrier trial =
		carry_begin(carrier->vendor, carrier->request, carrier->seat, &discarded);

	if (!tree)
		return !text_equal(redact_text(text, "", false), text);
	carry_scrub(&trial, file, scrubbed);
	return !json_equal(tree, scrubbed);
}
