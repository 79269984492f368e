/* Compares the system's settings with those in force. Runs in the supervisor. */
#include "sandbox/config/overrides.h"

#include <string.h>

#include "base/text.h"
#include "sandbox/config/options.h"

/* A variable's value may be secret, so only its name is shown. */
static const char *shown(const struct setting *setting)
{
	return setting->opt == &opt_env ? mem_ndup(setting->text, strcspn(setting->text, "="))
					: setting->text;
}

/* A command has a setting for each of its words, and the first stands for them all. */
static bool counts(const struct setting *setting)
{
	return !setting->section && origin_is_asked(setting->origin) &&
	       (setting->opt != &opt_notify || setting->number == 0);
}

/* Whether `later` takes the place of `earlier`. The values of a list add up instead. */
static bool replaces(const struct setting *later, const struct setting *earlier)
{
	if (later->opt != earlier->opt || !counts(later))
		return false;
	if (later->opt == &opt_env)
		return text_equal(shown(later), shown(earlier));
	return !later->opt->many;
}

static bool differs(const struct setting *a, const struct setting *b)
{
	const enum opt_kind kind = a->opt->kind;

	if (kind == OPT_TEXT || kind == OPT_NAME || kind == OPT_PATH)
		return !text_equal(a->text, b->text);
	return a->number != b->number;
}

/* Returns the setting of another source that is in force instead of `system`, or NULL. */
static const struct setting *overriding(const struct settings *settings,
					const struct setting *system)
{
	const struct setting *last = NULL;

	if (system->opt == &opt_bypass && system->number == BYPASS_NEVER)
		return NULL;
	for (const struct setting *later = system + 1; later < settings->at + settings->count;
	     later++) {
		if (!replaces(later, system))
			continue;
		if (later->origin.kind == ORIGIN_SYSTEM_FILE)
			return NULL;
		last = later;
	}
	return last && differs(last, system) ? last : NULL;
}

json_t *overrides_to_json(const struct settings *settings)
{
	json_t *list = json_array();

	list_foreach(system, settings) {
		const struct setting *winner =
			system->origin.kind == ORIGIN_SYSTEM_FILE && counts(system)
				? overriding(settings, system)
				: NULL;

		if (winner)
			json_array_append_new(
				list,
				json_pack("{sososososo}", "key", json_text(option_key(system->opt)),
					  "value", json_text(shown(winner)), "origin",
					  json_text(winner->origin.label), "system_value",
					  json_text(shown(system)), "system_origin",
					  json_text(system->origin.label)));
	}
	return list;
}
