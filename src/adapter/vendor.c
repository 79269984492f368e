/*
 * Finds profiles by name, and the profile that a command belongs to. Runs in the supervisor or a
 * measurement worker.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/profile.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/*
 * Returns NAME=FILE for each profile: the user's, then the system's, then the built-in ones. A
 * profile hides any later one with the same name.
 */
static struct strv profile_files(void)
{
	const char *const roots[] = { dirs()->config, DIRS_SYSTEM_CONFIG, dirs()->data };
	struct strv files = { 0 };

	for (size_t i = 0; i < COUNT(roots); i++) {
		const char *directory = path_join(roots[i], "vendors");
		const struct strv entries = file_list(directory);

		strv_foreach(entry, &entries) {
			if (!text_ends(entry, ".yaml") && !text_ends(entry, ".yml"))
				continue;
			const char *name = mem_ndup(entry, (size_t)(strrchr(entry, '.') - entry));

			if (text_is_name(name) && !env_get(&files, name))
				env_set(&files, name, path_join(directory, entry));
		}
	}
	return files;
}

static const char *name_in(const char *entry)
{
	return mem_ndup(entry, strcspn(entry, "="));
}

struct strv vendor_names(void)
{
	const struct strv files = profile_files();
	struct strv names = { 0 };

	strv_foreach(entry, &files)
		strv_push(&names, name_in(entry));
	strv_sort(&names);
	return names;
}

bool vendor_owns(const struct vendor *vendor, const char *real)
{
	const struct strv packages = profile_list(vendor->profile, "packages");

	strv_foreach(package, &packages)
		if (fnmatch(mem_printf("*/node_modules/%s/*", package), real, 0) == 0)
			return true;
	return text_equal(vendor->command, path_name(real));
}

/*
 * Whether a profile is worth parsing for a program of this name. Every launch asks this of every
 * profile, and parsing them all would cost a plain command more than its namespaces do.
 */
static bool may_name(const char *text, const char *name)
{
	const char *line = strstr(text, "\ncommand: ");

	if (line)
		text = mem_ndup(line, 1 + strcspn(line + 1, "\n"));
	for (const char *at = text; (at = strstr(at, name)); at++)
		if (at > text && strchr(" \"'", at[-1]) && strchr(" \"',}\r\n", at[strlen(name)]))
			return true;
	return false;
}

/* The first vendor whose command is `name`, or that owns the program `real`. */
static int find_owner(const char *name, const char *real, const struct vendor **vendor,
		      struct error *err)
{
	const struct strv files = profile_files();
	const bool packaged = strstr(real, "/node_modules/");

	*vendor = NULL;
	strv_foreach(entry, &files) {
		const char *file = strchr(entry, '=') + 1;
		const void *mark = mem_mark();
		struct buf text = { 0 };
		struct error fault = { 0 };
		const bool read = file_read(file, DOCUMENT_SIZE_LIMIT, &text, &fault) == 0;
		const bool named = text_equal(name_in(entry), name) ||
				   may_name(buf_text(&text), name) ||
				   may_name(buf_text(&text), path_name(real));
		const struct vendor *candidate =
			read && (named || packaged)
				? vendor_parse(name_in(entry), file, &text, &fault)
				: NULL;

		/* A broken profile stops the commands that may be its own, and no others. */
		if (!candidate && named) {
			*err = fault;
			return -1;
		}
		if (candidate && candidate->command &&
		    (text_equal(candidate->command, name) || vendor_owns(candidate, real))) {
			*vendor = candidate;
			break;
		}
		if (!candidate)
			mem_release(mark);
	}
	return 0;
}

const struct vendor *vendor_find(const char *name, struct error *err)
{
	const struct strv files = profile_files();
	const char *file = text_is_name(name) ? env_get(&files, name) : NULL;
	const struct vendor *vendor = NULL;
	struct buf text = { 0 };

	if (file)
		return file_read(file, DOCUMENT_SIZE_LIMIT, &text, err) < 0
			       ? NULL
			       : vendor_parse(name, file, &text, err);
	if (text_is_name(name) && (find_owner(name, name, &vendor, err) < 0 || vendor))
		return vendor;
	const struct strv names = vendor_names();

	if (names.count)
		error_usage(err, "unknown vendor '%.200s'%s; use %s", name,
			    text_suggest(names.at, name), text_choices(names.at));
	else
		error_set(err, "%s holds no vendor's profile; install cordon again", dirs()->data);
	return NULL;
}

int vendor_recognise(const char *word, const char *workdir, const struct vendor **vendor,
		     struct error *err)
{
	const char *program = path_search(word, getenv("PATH"), workdir);
	const char *real = program ? path_resolve(program, NULL) : NULL;

	*vendor = NULL;
	if (!*path_name(word))
		return 0;
	return find_owner(path_name(word), real ? real : path_name(word), vendor, err);
}
