/* Matches command-line words against a verb's table of options. Runs in the `cordon` process. */
#include "cli/flags.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "cli/remote.h"

struct opt_list flags_of(const struct verb *verb)
{
	struct opt_list all = { 0 };

	for (size_t i = 0; i < COUNT(verb->options); i++)
		for (const struct opt *const *opt = verb->options[i]; opt && *opt; opt++)
			list_push(&all, *opt);
	for (const struct opt *const *opt = remote_options(verb); *opt; opt++)
		list_push(&all, *opt);
	return all;
}

/*
 * Finds an option by its exact name or letter. getopt_long() is not used because it accepts
 * abbreviations, each of which would have to keep working for ever.
 */
static const struct opt *find(const struct verb *verb, const char *flag)
{
	const struct opt_list all = flags_of(verb);

	list_foreach(opt, &all) {
		const bool letter = flag[1] && flag[1] == (*opt)->letter && !flag[2];

		if (letter || text_equal(text_after(flag, "--"), (*opt)->name))
			return *opt;
	}
	return NULL;
}

static int unknown_option(const struct verb *verb, const char *flag, struct error *err)
{
	const struct opt_list all = flags_of(verb);
	struct strv names = { 0 };

	list_foreach(opt, &all)
		strv_push(&names, mem_printf("--%s", (*opt)->name));
	return error_usage(err, "unknown option %.200s%s; see `cordon %s --help`", flag,
			   text_suggest(names.at, flag), verb->name);
}

/*
 * Splits an option's word into its flag, which is returned, and its attached value or NULL. The
 * forms are --jobs=1, -j=1 and -j1. A long name with one dash, such as -output, is left whole,
 * because nobody means "-o utput" by it.
 */
static const char *split(const struct verb *verb, const char *word, const char **value)
{
	const size_t length = strcspn(word, "=");
	const char *flag = length > 1 ? mem_ndup(word, length) : word, *letter = mem_ndup(word, 2);
	const struct opt *opt = length > 2 ? find(verb, letter) : NULL;

	if (opt && opt->kind != OPT_SWITCH && !find(verb, mem_printf("-%s", flag))) {
		*value = word + 2;
		return letter;
	}
	*value = word[length] ? word + length + 1 : NULL;
	return flag;
}

/* Consumes one option at `*args`, and leaves `*args` on the last word that it used. */
static int parse_option(const struct verb *verb, const char *const **args,
			struct settings *settings, struct strv *flags, struct error *err)
{
	const char *value;
	const char *flag = split(verb, **args, &value);
	const struct opt *opt = find(verb, flag);

	if (!opt)
		return unknown_option(verb, flag, err);
	if (!value && opt->kind == OPT_SWITCH)
		value = "true";
	if (!value && (*args)[1] && strcmp((*args)[1], "--") != 0)
		value = *++*args;
	if (!value)
		return error_usage(err, "%s needs a value: %s %s", flag, flag, opt->value);
	const char *directory = opt->kind == OPT_PATH ? path_current(err) : "/";

	if (!directory)
		return -1;
	if (settings_add(settings, opt, value, directory,
			 (struct origin){ ORIGIN_FLAG, mem_printf("--%s", opt->name) }, err) < 0)
		return error_usage(err, "%s: %s", flag, err->text);
	if (!remote_owns(opt))
		strv_push(flags, mem_printf("--%s=%s", opt->name, value));
	return 0;
}

int flags_parse(const struct verb *verb, const char *const *args, struct settings *settings,
		struct strv *flags, struct error *err)
{
	for (; *args; args++) {
		if (strcmp(*args, "--") == 0) {
			args++;
			break;
		}
		if (strcmp(*args, "--help") == 0 || strcmp(*args, "-h") == 0)
			return 1;
		if (**args == '-' && (*args)[1]) {
			if (parse_option(verb, &args, settings, flags, err) < 0)
				return -1;
		} else if (verb->operands == OPERANDS_COMMAND) {
			break;
		} else {
			strv_push(&settings->words, *args);
		}
	}
	for (; *args; args++)
		strv_push(verb->operands >= OPERANDS_BOTH ? &settings->command : &settings->words,
			  *args);
	if (verb->operands == OPERANDS_NONE && settings->words.count)
		return error_usage(err, "unexpected argument '%.200s'; see `cordon %s --help`",
				   *settings->words.at, verb->name);
	return 0;
}
