/*
 * Takes the values that may be secret out of a vendor's settings. Each has a name, and stays in if
 * the user passes `--env NAME`. Runs in the supervisor.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/carry.h"
#include "adapter/detect.h"
#include "adapter/profile.h"
#include "adapter/provider.h"
#include "adapter/redact.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/config/secret.h"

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
	const char *parent; /* The key of the map that holds it, or "". */
	const char *owner;  /* The key above that, or "". */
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
	char *name = mem_printf("%s%s%s%s", isdigit((unsigned char)*owner) ? "_" : "", owner,
				*owner ? "_" : "", place->key);

	for (char *at = name; *at; at++)
		*at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
	return name;
}

static bool was_asked(const struct place *place, const char *name)
{
	settings_foreach(setting, place->carrier->request->settings, &opt_env)
		if (text_equal(mem_ndup(setting->text, strcspn(setting->text, "=")), name))
			return true;
	return false;
}

static void name_omission(const struct place *place, const char *part)
{
	carry_leave_out(place->carrier,
			mem_printf("%s%s in %s", part, place->dotted, place->file->shown),
			mem_printf("it may be secret; bring it in with --env %s", name_of(place)));
}

/* A setting that only names a variable is carried, but the variable does not come with it. */
static void check_reference(const struct place *place, const char *name)
{
	const struct carrier *carrier = place->carrier;

	if (env_is_entry(name) && getenv(name) && !text_equal(name, "HOME") &&
	    !text_equal(name, "PATH") &&
	    !detect_variable(carrier->vendor, carrier->request->settings, name))
		carry_leave_out(place->carrier, mem_printf("$%s for %s", name, place->dotted),
				mem_printf("it may be secret; bring it in with --env %s", name));
}

static bool is_harmless_variable(const struct place *place, const char *text)
{
	const bool secret = secret_name_suggests(place->key) && !text_ends(place->key, "_TOKENS");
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

/* The run's own value of the variable wins. An MCP server may inherit none, so it is written in. */
static bool keep_asked(const struct place *place, json_t *value)
{
	const struct carrier *carrier = place->carrier;
	const char *own =
		is_variable(place)
			? detect_variable(carrier->vendor, carrier->request->settings, place->key)
			: NULL;

	if (own && *place->owner)
		json_string_set_nocheck(value, own);
	return !own || *place->owner;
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
	const char *redacted = redact_text(text, previous, text_index(commands, place->key) >= 0);

	if (!whole && text_equal(redacted, text))
		return true;
	if (was_asked(place, name_of(place)))
		return keep_asked(place, value);
	name_omission(place, whole ? "" : "part of ");
	json_string_set_nocheck(value, redacted);
	return !whole;
}

/* Returns false if `value` is to be removed. */
static bool scrub(const struct place *place, json_t *value, const char *previous)
{
	const char *key;
	json_t *member;
	void *next;

	if (json_is_string(value))
		return scrub_text(place, value, previous);
	if (json_is_array(value) && text_index(denials, place->key) >= 0)
		return true;
	for (size_t i = 0; i < json_array_size(value);) {
		member = json_array_get(value, i);
		const char *text = json_is_string(member) ? mem_dup(json_string_value(member)) : "";

		if (scrub(place, member, *previous == '-' ? previous : ""))
			i++;
		else
			json_array_remove(value, i);
		previous = strchr(text, '=') ? "" : text;
	}
	json_object_foreach_safe(value, next, key, member)
	{
		/* A key can hold a secret too, as the patterns in a map of permissions do. */
		const char *shown = redact_text(key, "", false);
		const struct place inner = {
			place->carrier,
			place->file,
			mem_printf("%.200s%s%s", place->dotted, *place->dotted ? "." : "", shown),
			mem_dup(shown),
			place->key,
			place->parent,
		};
		const bool exposes = !text_equal(shown, key) &&
				     text_equal(json_string_value(member), "allow") &&
				     !was_asked(&inner, name_of(&inner));

		if (exposes)
			name_omission(&inner, "");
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
