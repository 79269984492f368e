/* Finds the files that hold profiles. Runs in the supervisor or a measurement worker. */
#include "adapter/profile_files.h"

#include <string.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

enum { CHAIN_LIMIT = 8 };

const char *const profile_source_names[] = { "user", "system", "built-in", NULL };

static const char *directory_of(enum profile_source source)
{
	const char *const roots[] = { dirs()->config, DIRS_SYSTEM_CONFIG, dirs()->data };

	return path_join(roots[source], "vendors");
}

static int list_directory(const char *directory, struct strv *files, struct error *err)
{
	struct strv entries = { 0 };
	struct stat status;

	if (lstat(directory, &status) == 0 && !path_is_directory(directory))
		return error_set(err, "%s is not a directory of profiles; repair or remove it",
				 directory);
	if (file_list_checked(directory, &entries, err) < 0)
		return error_advise(err, "make this directory of profiles readable, or remove it");
	strv_foreach(entry, &entries) {
		if (!text_ends(entry, ".yaml") && !text_ends(entry, ".yml"))
			continue;
		const char *name = mem_ndup(entry, (size_t)(strrchr(entry, '.') - entry));

		if (text_is_name(name))
			strv_push(files, mem_printf("%s=%s", name, path_join(directory, entry)));
	}
	return 0;
}

int profile_files(struct strv *files, struct error *err)
{
	int status = 0;

	for (enum profile_source source = PROFILE_USER; source <= PROFILE_BUILT_IN; source++)
		if (list_directory(directory_of(source), files, err) < 0)
			status = -1;
	return status;
}

const char *profile_entry_file(const char *entry)
{
	return strchr(entry, '=') + 1;
}

const char *profile_entry_name(const char *entry)
{
	return mem_ndup(entry, strcspn(entry, "="));
}

enum profile_source profile_source_of(const char *file)
{
	if (path_within(file, directory_of(PROFILE_BUILT_IN)))
		return PROFILE_BUILT_IN;
	return path_within(file, directory_of(PROFILE_SYSTEM)) ? PROFILE_SYSTEM : PROFILE_USER;
}

/*
 * A profile never builds on one from an earlier directory, so no user's file can alter the base of
 * the system's. The files of the chain are passed over, which lets a profile extend the one that it
 * hides, and ends any circle.
 */
const char *profile_extended_file(const struct node *extends, const struct strv *chain,
				  struct error *err)
{
	const enum profile_source own = profile_source_of(extends->file);
	struct strv files = { 0 }, others = { 0 };

	if (chain->count >= CHAIN_LIMIT) {
		node_error(extends, err, "a chain of profiles may be at most %d long", CHAIN_LIMIT);
		return NULL;
	}
	if (profile_files(&files, err) < 0)
		return NULL;
	strv_foreach(entry, &files) {
		const char *file = profile_entry_file(entry);

		if (strv_has(chain, file) || profile_source_of(file) < own)
			continue;
		if (text_equal(profile_entry_name(entry), extends->text))
			return file;
		strv_push_once(&others, profile_entry_name(entry));
	}
	strv_sort(&others);
	node_error(extends, err,
		   "there is no other profile named '%.200s' to extend%s; see `cordon vendors`",
		   extends->text, others.count ? text_suggest(others.at, extends->text) : "");
	return NULL;
}
