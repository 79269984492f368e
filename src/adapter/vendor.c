/*
 * Finds profiles by name, and the profile that a command belongs to. Runs in the supervisor or a
 * measurement worker.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/index.h"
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

/* Tells whether the real path `real` is inside an npm package that matches one of `packages`. */
static bool in_packages(const struct strv *packages, const char *real)
{
	strv_foreach(package, packages)
		if (fnmatch(mem_printf("*/node_modules/%s/*", package), real, 0) == 0)
			return true;
	return false;
}

bool vendor_owns(const struct vendor *vendor, const char *real)
{
	const struct strv packages = profile_list(vendor->profile, "packages");

	return in_packages(&packages, real) || text_equal(vendor->command, path_name(real));
}

/* Tells whether a profile's entry in the index claims the command `name` or the program `real`. */
static bool claims(const json_t *indexed, const char *name, const char *real)
{
	const struct strv commands = json_to_strv(json_object_get(indexed, "commands"));
	const struct strv packages = json_to_strv(json_object_get(indexed, "packages"));

	return strv_has(&commands, name) || strv_has(&commands, path_name(real)) ||
	       in_packages(&packages, real);
}

/*
 * Finds the first vendor whose command is `name`, or that owns the program `real`. Only a profile
 * that is called `name` or that claims the command is loaded, so a broken profile stops the
 * commands that may be its own and no others.
 */
static int find_owner(const char *name, const char *real, const struct vendor **vendor,
		      struct error *err)
{
	const struct strv files = profile_files();
	auto_json *index = index_load(&files);

	*vendor = NULL;
	strv_foreach(entry, &files) {
		const char *profile = name_in(entry);

		if (!text_equal(profile, name) &&
		    !claims(json_object_get(index, profile), name, real))
			continue;
		const struct vendor *candidate = profile_load(profile, strchr(entry, '=') + 1, err);

		if (!candidate)
			return -1;
		if (candidate->command &&
		    (text_equal(candidate->command, name) || vendor_owns(candidate, real))) {
			*vendor = candidate;
			break;
		}
	}
	return 0;
}

const struct vendor *vendor_find(const char *name, struct error *err)
{
	const struct strv files = profile_files();
	const char *file = text_is_name(name) ? env_get(&files, name) : NULL;
	const struct vendor *vendor = NULL;

	if (file)
		return profile_load(name, file, err);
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
