/*
 * Finds profiles by name, and the profile that a command belongs to. Runs in the supervisor or a
 * measurement worker.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/profile.h"
#include "adapter/profile_files.h"
#include "base/digest.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/shims.h"

struct strv vendor_names(void)
{
	struct strv files = { 0 }, names = { 0 };
	struct error ignored; /* vendor_find() reports it. */

	(void)profile_files(&files, &ignored);
	strv_foreach(entry, &files)
		strv_push_once(&names, profile_entry_name(entry));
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
static bool claims(const struct index_entry *entry, const char *name, const char *real)
{
	return strv_has(&entry->commands, name) || strv_has(&entry->commands, path_name(real)) ||
	       in_packages(&entry->packages, real);
}

/*
 * Only a profile that may be the command's is loaded, so a broken profile stops the commands that
 * may be its own and no others. A hidden profile's claim passes to the profile that hides it.
 */
int vendor_owner(const struct profile_index *index, const char *name, const char *real,
		 const struct vendor **vendor, struct error *err)
{
	int status = 0;

	*vendor = NULL;
	if (index_check(index, err) < 0)
		return -1;
	list_foreach(entry, index) {
		if (!text_equal(entry->name, name) && !claims(entry, name, real))
			continue;
		const char *file = index_find(index, entry->name)->file;
		const struct vendor *candidate = profile_load(entry->name, file, err);

		if (!candidate)
			return -1;
		if (!entry->commands.count || !claims(entry, name, real))
			continue;
		if (text_equal(candidate->command, *entry->commands.at)) {
			*vendor = candidate;
			return 0;
		}
		status = error_set(err,
				   "%s hides the profile %s, but does not have its `command: %s`; "
				   "set that command, or give the file another name",
				   file, entry->file, *entry->commands.at);
	}
	return status;
}

static bool same_contents(const char *a, const char *b)
{
	struct stat first, second;
	struct error ignored;

	if (stat(a, &first) < 0 || stat(b, &second) < 0 || first.st_size != second.st_size)
		return false;
	const char *digest = digest_file(a, &ignored);

	return digest && text_equal(digest, digest_file(b, &ignored));
}

int vendor_original(const struct profile_index *index, const char *real,
		    const struct vendor **vendor, struct error *err)
{
	*vendor = NULL;
	if (index_check(index, err) < 0)
		return -1;
	list_foreach(entry, index) {
		const char *command = entry->commands.count ? *entry->commands.at : NULL;
		const char *program =
			command ? shims_search_past(command, getenv("PATH"), "/") : NULL;
		const char *original = program ? path_resolve(program, NULL) : NULL;

		/* A version manager's shims are links to one program, or copies of it. */
		if (original && !text_equal(original, real) &&
		    !text_ends(path_parent(original), "/shims") && same_contents(original, real))
			return vendor_owner(index, command, command, vendor, err);
	}
	return 0;
}

int vendor_relatives(const struct vendor *vendor, const struct request *request,
		     struct vendors *relatives, struct error *err)
{
	const char *program =
		shims_search_past(*request->argv.at, getenv("PATH"), request->workdir);
	const char *real = program ? path_resolve(program, NULL) : NULL;
	const struct profile_index *index = index_load();

	if (index_check(index, err) < 0)
		return -1;
	list_foreach(entry, index) {
		if (text_equal(entry->file, vendor->profile->file) ||
		    (!text_equal(entry->name, vendor->name) &&
		     !claims(entry, vendor->command, real ? real : "")))
			continue;
		const struct vendor *relative = profile_load(entry->name, entry->file, err);

		if (!relative)
			return -1;
		list_push(relatives, relative);
	}
	return 0;
}

const struct vendor *vendor_find(const char *name, struct error *err)
{
	const struct vendor *vendor = NULL;
	struct strv files = { 0 };

	if (profile_files(&files, err) < 0)
		return NULL;
	const char *file = text_is_name(name) ? env_get(&files, name) : NULL;

	if (file)
		return profile_load(name, file, err);
	if (text_is_name(name) &&
	    (vendor_owner(index_load(), name, name, &vendor, err) < 0 || vendor))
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
	const char *program = shims_search_past(word, getenv("PATH"), workdir);
	const char *real = program ? path_resolve(program, NULL) : NULL;

	*vendor = NULL;
	if (!*path_name(word))
		return 0;
	return vendor_owner(index_load(), path_name(word), real ? real : path_name(word), vendor,
			    err);
}
