/* Recognises shims by their text, which is read and never run. Runs in the supervisor. */
#include "sandbox/config/shims.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/number.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/options.h"

enum { DEPTH_LIMIT = 4 };

const char *shims_directory(void)
{
	return path_join(dirs()->state, "shims");
}

/* Splits a line into words, without its quotes and the braces around a variable. */
static struct strv words_of(const char *line)
{
	char *plain = mem_dup(line), *end = plain;

	for (; *line; line++)
		if (!strchr("\"'{}", *line))
			*end++ = (char)(strchr("\t\r;", *line) ? ' ' : *line);
	*end = '\0';
	return strv_split(plain, ' ');
}

static bool names_cordon(const char *word)
{
	return text_equal(path_name(word), "cordon") || strcasecmp(word, "$cordon") == 0 ||
	       text_equal(word, dirs()->self);
}

static bool takes_value(const char *word)
{
	const char *name = text_after(word, "--");

	for (const struct opt *const *opt = run_options; *opt; opt++)
		if (text_equal(name, (*opt)->name))
			return (*opt)->kind != OPT_SWITCH;
	return text_equal(name, opt_vendor.name) || text_equal(name, opt_config.name);
}

/* Returns the words from the command of a `cordon run` on, or NULL if `words` hold none. */
static const char *const *confined_command(const struct strv *words)
{
	size_t at = 2;

	if (!words->count || **words->at == '#')
		return NULL;
	while (at < words->count &&
	       !(names_cordon(words->at[at - 2]) && text_equal(words->at[at - 1], "run")))
		at++;
	for (size_t i = at; i + 1 < words->count; i++)
		if (text_equal(words->at[i], "--"))
			return words->at + i + 1;
	while (at < words->count && *words->at[at] == '-')
		at += takes_value(words->at[at]) ? 2 : 1;
	return at < words->count ? words->at + at : NULL;
}

/* Returns what the script at `path` gives to `cordon run`, if that has the script's own name. */
static const char *target_of(const char *path)
{
	const char *script = file_script(path), *name = path_name(path);
	char *joined = mem_dup(script && strcasestr(script, "cordon") ? script : "");

	for (char *at = joined; (at = strstr(at, "\\\n"));)
		at[0] = at[1] = ' ';
	const struct strv lines = strv_split(joined, '\n');

	strv_foreach(line, &lines) {
		const struct strv words = words_of(line);
		const char *const *command = confined_command(&words);

		if (!command)
			continue;
		const char *in_home = text_after(*command, "$HOME/");

		if (text_equal(*command, name) || text_equal(*command, "$0##*/") ||
		    (text_equal(*command, "$(basename") && text_equal(command[1], "$0)")))
			return name;
		if (text_equal(path_name(*command), name) && (in_home || strchr("/~", **command)))
			return settings_absolute(in_home ? in_home : *command, dirs()->home);
	}
	return NULL;
}

bool shims_recognise(const char *path)
{
	return target_of(path) != NULL;
}

const char *shims_search_past(const char *program, const char *search, const char *directory)
{
	const char *first = path_search(program, search, directory);
	const char *target = first ? target_of(first) : NULL;

	if (!target)
		return first;
	struct strv candidates = { 0 };
	const struct strv entries = strv_split(search, ':');

	strv_foreach(entry, &entries)
		strv_push(&candidates, path_join(entry, path_name(program)));
	if (*target == '/' && !shims_recognise(target))
		return path_search(target, search, directory);
	strv_foreach(candidate, &candidates) {
		const char *found = path_search(candidate, search, directory);
		const char *next = found ? target_of(found) : NULL;

		if (found && !next)
			return found;
		if (next && *next == '/' && !shims_recognise(next))
			return path_search(next, search, directory);
	}
	errno = ENOENT;
	return NULL;
}

int shims_depth(void)
{
	const char *text = getenv(SHIMS_DEPTH_VARIABLE);
	int64_t depth;

	return text && number_parse(text, 0, INT16_MAX, &depth) ? (int)depth : 0;
}

int shims_check_depth(const char *command, struct error *err)
{
	if (!command || shims_depth() < DEPTH_LIMIT)
		return 0;
	return error_set(
		err,
		"runs are nested %d deep, which is the limit, so '%.200s' seems to start "
		"cordon again each time; have it give `cordon run` the real program's path, "
		"or replace it with the script that `cordon setup` installs",
		DEPTH_LIMIT, command);
}
