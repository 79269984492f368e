/*
 * Finds profiles by name, and the profile that a command belongs to. Runs in the supervisor or a
 * measurement worker.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/index.h"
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
static bool claims(const json_t *indexed, const char *name, const char *real)
{
	const struct strv commands = json_to_strv(json_object_get(indexed, "commands"));
	const struct strv packages = json_to_strv(json_object_get(indexed, "packages"));

	return strv_has(&commands, name) || strv_has(&commands, path_name(real)) ||
	       in_packages(&packages, real);
}

struct vendor_claims vendor_claims(void)
{
	struct vendor_claims all = { 0 };
	struct strv files = { 0 };
	struct error ignored; /* vendor_owner() reports it. */

	(void)profile_files(&files, &ignored);
	auto_json *index = index_load(&files);

	for (size_t i = 0; i < files.count; i++) {
		const struct strv commands =
			json_to_strv(json_object_get(json_array_get(index, i), "commands"));
		bool unknown = json_is_true(json_object_get(json_array_get(index, i), "unknown"));

		strv_extend(&all.commands, &commands);
		/* Another profile of the same name may say whose it is. */
		for (size_t j = 0; unknown && j < files.count; j++)
			unknown =
				!text_equal(profile_entry_name(files.at[j]),
					    profile_entry_name(files.at[i])) ||
				json_is_true(json_object_get(json_array_get(index, j), "unknown"));
		if (unknown)
			strv_push_once(&all.unclaimed, profile_entry_name(files.at[i]));
	}
	return all;
}

/*
 * Only a profile that may be the command's is loaded, so a broken profile stops the commands that
 * may be its own and no others. A hidden profile's claim passes to the profile that hides it.
 */
int vendor_owner(const char *name, const char *real, const struct vendor **vendor,
		 struct error *err)
{
	struct strv files = { 0 };
	int status = profile_files(&files, err);
	auto_json *index = status < 0 ? NULL : index_load(&files);

	*vendor = NULL;
	for (size_t i = 0; index && i < files.count; i++) {
		if (!text_equal(profile_entry_name(files.at[i]), name) &&
		    !claims(json_array_get(index, i), name, real))
			continue;
		const char *profile = profile_entry_name(files.at[i]),
			   *file = env_get(&files, profile);
		const struct vendor *candidate = profile_load(profile, file, err);
		const json_t *indexed = json_array_get(index, i);
		const struct strv commands = json_to_strv(json_object_get(indexed, "commands"));

		if (!candidate)
			return -1;
		if (!commands.count || !claims(indexed, name, real))
			continue;
		if (text_equal(candidate->command, *commands.at)) {
			*vendor = candidate;
			return 0;
		}
		status = error_set(err,
				   "%s hides the profile %s, but does not have its `command: %s`; "
				   "set that command, or give the file another name",
				   file, profile_entry_file(files.at[i]), *commands.at);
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

int vendor_original(const char *real, const struct vendor **vendor, struct error *err)
{
	struct strv files = { 0 };

	if (profile_files(&files, err) < 0)
		return -1;
	auto_json *index = index_load(&files);

	*vendor = NULL;
	for (size_t i = 0; i < files.count; i++) {
		const struct strv commands =
			json_to_strv(json_object_get(json_array_get(index, i), "commands"));
		const char *program = commands.count
					      ? shims_search_past(*commands.at, getenv("PATH"), "/")
					      : NULL;
		const char *original = program ? path_resolve(program, NULL) : NULL;

		/* A version manager's shims are links to one program, or copies of it. */
		if (original && !text_equal(original, real) &&
		    !text_ends(path_parent(original), "/shims") && same_contents(original, real))
			return vendor_owner(*commands.at, *commands.at, vendor, err);
	}
	return 0;
}

int vendor_relatives(const struct vendor *vendor, const struct request *request,
		     struct vendors *relatives, struct error *err)
{
	const char *program =
		shims_search_past(*request->argv.at, getenv("PATH"), request->workdir);
	const char *real = program ? path_resolve(program, NULL) : NULL;
	struct strv files = { 0 };

	if (profile_files(&files, err) < 0)
		return -1;
	auto_json *index = index_load(&files);

	for (size_t i = 0; i < files.count; i++) {
		const char *name = profile_entry_name(files.at[i]),
			   *file = profile_entry_file(files.at[i]);

		if (text_equal(file, vendor->profile->file) ||
		    (!text_equal(name, vendor->name) &&
		     !claims(json_array_get(index, i), vendor->command, real ? real : "")))
			continue;
		const struct vendor *relative = profile_load(name, file, err);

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
	if (text_is_name(name) && (vendor_owner(name, name, &vendor, err) < 0 || vendor))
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
	return vendor_owner(path_name(word), real ? real : path_name(word), vendor, err);
}
