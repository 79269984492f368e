/* Validates and stores the values of options. Runs in the supervisor. */
#include "sandbox/config/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/dirs.h"
#include "base/number.h"
#include "base/path.h"
#include "base/text.h"

static bool parse_switch(const char *text, int64_t *number)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };

	for (size_t i = 0; i < COUNT(words); i++) {
		*number = (int64_t)(i % 2);
		if (strcasecmp(text, words[i]) == 0)
			return true;
	}
	return false;
}

static const char *absolute(const char *text, const char *directory)
{
	if (text[0] == '~' && (!text[1] || text[1] == '/'))
		return mem_printf("%s%s", dirs()->home, text + 1);
	return path_join(directory, text);
}

/* Parses the setting's text in place. Returns NULL, or a description of a valid value. */
static const char *parse(struct setting *setting, const char *directory)
{
	const struct opt *opt = setting->opt;
	const char *text = setting->text;
	int64_t *number = &setting->number;

	setting->written = text;
	switch (opt->kind) {
	case OPT_SWITCH:
		return parse_switch(text, number) ? NULL : "true or false";
	case OPT_TEXT:
		return *text ? NULL : "a value that is not empty";
	case OPT_NAME:
		return text_is_name(text) ? NULL : "a name of up to 64 letters, digits and . _ -";
	case OPT_CHOICE:
		*number = text_index(opt->choices, text);
		return *number >= 0 ? NULL
				    : mem_printf("%s%s", text_choices(opt->choices),
						 text_suggest(opt->choices, text));
	case OPT_PATH:
		setting->text = absolute(text, directory);
		return *text ? NULL : "a path";
	case OPT_COUNT:
		return number_parse(text, 1, INT32_MAX, number) ? NULL : "a whole number from 1";
	case OPT_PORT:
		return number_parse(text, 1, UINT16_MAX, number) ? NULL : "a port from 1 to 65535";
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
	struct strv values = strv_split(opt->commas ? text : NULL, ',');

	if (!values.count)
		strv_push(&values, text);
	strv_foreach(value, &values) {
		struct setting setting = { opt, value + (opt->commas ? strspn(value, " ") : 0), 0,
					   origin };
		const char *wanted = parse(&setting, directory);

		if (wanted)
			return error_set(err, "bad value '%.200s': expected %s", value, wanted);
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

	*copy = (struct settings){ .words = settings->words, .command = settings->command };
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

bool setting_is_flag(const struct setting *setting)
{
	return setting->origin.kind == ORIGIN_FLAG;
}
