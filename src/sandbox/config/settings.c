/* Validates and stores the values of options. Runs in the supervisor. */
#include "sandbox/config/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/dirs.h"
#include "base/number.h"
#include "base/path.h"
#include "base/text.h"
#include "base/typed.h"

static bool parse_switch(const char *text, int64_t *number)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };

	for (size_t i = 0; i < COUNT(words); i++) {
		*number = (int64_t)(i % 2);
		if (strcasecmp(text, words[i]) == 0)
			return true;
	}
	return false;
}

const char *settings_absolute(const char *text, const char *directory)
{
	if (text[0] == '~' && (!text[1] || text[1] == '/'))
		return mem_printf("%s%s", dirs()->home, text + 1);
	return path_join(directory, text);
}

/*
 * Returns the index of a choice, or -1. Case does not matter, '_' and ' ' stand for '-', and true
 * and false stand for the choices on and off.
 */
static int parse_choice(const char *const *choices, const char *text)
{
	char *plain = mem_dup(text);
	int64_t on;

	for (char *at = plain; *at; at++)
		*at = (char)(*at == '_' || *at == ' ' ? '-' : tolower((unsigned char)*at));
	for (int i = 0; choices[i]; i++)
		if (text_equal(choices[i], text) || text_equal(choices[i], plain))
			return i;
	return parse_switch(text, &on) ? text_index(choices, on ? "on" : "off") : -1;
}

/* Every port that an option names is one of localhost, so the text may say so. */
static bool parse_port(const char *text, int64_t *number)
{
	static const char *const prefixes[] = { "", ":", "localhost:", "127.0.0.1:" };

	for (size_t i = 0; i < COUNT(prefixes); i++) {
		const char *port = text_after(text, prefixes[i]);

		if (port && number_parse(port, 1, UINT16_MAX, number))
			return true;
	}
	return false;
}

/* The number has the host's port in its upper 16 bits. */
static bool parse_port_pair(const char *text, int64_t *number)
{
	const char *colon = strrchr(text, ':');
	int64_t host, inside;

	if (parse_port(text, &inside))
		host = inside;
	else if (!colon || !parse_port(typed_trim(mem_ndup(text, (size_t)(colon - text))), &host) ||
		 !number_parse(typed_trim(colon + 1), 1, UINT16_MAX, &inside))
		return false;
	*number = host << 16 | inside;
	return true;
}

struct port_pair setting_port_pair(const struct setting *setting)
{
	return (struct port_pair){ (uint16_t)(setting->number >> 16), (uint16_t)setting->number };
}

/* Returns a clause on why a rejected number has no one meaning, or "". */
static const char *ambiguity(const struct opt *opt, const char *text)
{
	const bool numeric = opt->kind == OPT_COUNT || opt->kind == OPT_PORT ||
			     opt->kind == OPT_DURATION || opt->kind == OPT_SIZE;
	const char *comma = strchr(text, ',');
	int64_t ignored;

	if (!numeric || !isdigit((unsigned char)*text))
		return "";
	if (comma && isdigit((unsigned char)comma[-1]) && isdigit((unsigned char)comma[1]))
		return "; a comma could mark decimals or thousands, so write 1.5 or 1500";
	if (opt->kind == OPT_PORT && strchr(text, ':'))
		return "; a port has the same number inside the run and outside, so give it alone";
	if (opt->kind != OPT_DURATION)
		return "";
	if (strchr(text, ':'))
		return "; a colon could follow hours or minutes, so give each number a unit";
	if (text[strspn(text, "0123456789.")] &&
	    number_parse_duration(mem_printf("%ss", text), &ignored))
		return "; the last number needs a unit too";
	return "";
}

/* Parses the setting's text in place. Returns NULL, or a description of a valid value. */
static const char *parse(struct setting *setting, const char *directory)
{
	const struct opt *opt = setting->opt;
	/* A blank can be part of a path, or of free text such as a variable's value. */
	const bool exact = opt->kind == OPT_PATH || (opt->kind == OPT_TEXT && !opt->commas);
	const char *text = exact ? setting->text : typed_trim(setting->text);
	int64_t *number = &setting->number;

	setting->written = setting->text = text;
	switch (opt->kind) {
	case OPT_SWITCH:
		return parse_switch(text, number) ? NULL : "true or false";
	case OPT_TEXT:
		return *text ? NULL : "a value that is not empty";
	case OPT_NAME:
		return text_is_name(text) ? NULL : "a name of up to 64 letters, digits and . _ -";
	case OPT_CHOICE:
		*number = parse_choice(opt->choices, text);
		if (*number < 0)
			return mem_printf("%s%s", text_choices(opt->choices),
					  text_suggest(opt->choices, text));
		setting->text = opt->choices[*number];
		return NULL;
	case OPT_PATH:
		setting->text = settings_absolute(text, directory);
		return *text ? NULL : "a path";
	case OPT_COUNT:
		return number_parse(text, 1, INT32_MAX, number) ? NULL : "a whole number from 1";
	case OPT_PORT:
		return parse_port(text, number) ? NULL : "a port from 1 to 65535";
	case OPT_PORT_PAIR:
		return parse_port_pair(text, number)
			       ? NULL
			       : "a port from 1 to 65535, or HOSTPORT:PORT, as in 3001:3000";
	case OPT_DURATION:
		return number_parse_duration(text, number)
			       ? NULL
			       : "a duration from 1ms to 365d, such as 90s, 5m or 1h30m";
	case OPT_SIZE:
		return number_parse_size(text, number) ? NULL : "a size, such as 512M or 2G";
	}
	return NULL;
}

int settings_add(struct settings *settings, const struct opt *opt, const char *text,
		 const char *directory, struct origin origin, struct error *err)
{
	/* A comma may be part of a URL's password, which must not be cut up and shown as a host. */
	struct strv values = strv_split(opt->commas && !strchr(text, '@') ? text : NULL, ',');

	if (!values.count)
		strv_push(&values, text);
	strv_foreach(value, &values) {
		struct setting setting = { opt, value, 0, origin };
		const char *wanted = parse(&setting, directory);

		if (wanted)
			return error_set(err, "bad value '%.200s': expected %s%s", value, wanted,
					 ambiguity(opt, setting.text));
		if (settings->count == SETTINGS_LIMIT)
			return error_set(err,
					 "past the limit of %d settings; grant a common parent "
					 "or a wildcard instead",
					 SETTINGS_LIMIT);
		list_push(settings, setting);
	}
	return 0;
}

void settings_force(struct settings *settings, const struct opt *opt, const char *text)
{
	struct setting setting = { opt, text, 0, origin_cordon("cordon") };

	if (parse(&setting, "/"))
		abort();
	list_push(settings, setting);
}

struct settings *settings_copy(const struct settings *settings)
{
	struct settings *copy = mem_alloc(sizeof(*copy));

	*copy = (struct settings){ .words = settings->words,
				   .command = settings->command,
				   .floor = settings->floor };
	strv_extend(&copy->notes, &settings->notes);
	list_foreach(setting, settings)
		list_push(copy, *setting);
	return copy;
}

const struct settings *settings_with(const struct settings *settings, const struct opt *opt,
				     const char *text)
{
	struct settings *copy = settings_copy(settings);

	settings_force(copy, opt, text);
	return copy;
}

const struct setting *settings_get(const struct settings *settings, const struct opt *opt)
{
	const struct setting *last = NULL;

	settings_foreach(setting, settings, opt)
		last = setting;
	return last;
}

const char *settings_text(const struct settings *settings, const struct opt *opt)
{
	const struct setting *setting = settings_get(settings, opt);

	return setting ? setting->text : NULL;
}

int64_t settings_number(const struct settings *settings, const struct opt *opt, int64_t fallback)
{
	const struct setting *setting = settings_get(settings, opt);

	return setting ? setting->number : fallback;
}

bool settings_on(const struct settings *settings, const struct opt *opt)
{
	return settings_number(settings, opt, 0) != 0;
}

const char *option_key(const struct opt *opt)
{
	char *key = mem_dup(opt->name);

	for (char *dash = key; (dash = strchr(dash, '-'));)
		*dash = '_';
	return key;
}

bool setting_is_flag(const struct setting *setting)
{
	return setting->origin.kind == ORIGIN_FLAG;
}
