/* Finds the files that hold profiles. Runs in the supervisor or a measurement worker. */
#include "adapter/profile_files.h"

#include <string.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/files.h"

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
	static const enum profile_source usual[] = { PROFILE_USER, PROFILE_SYSTEM,
						     PROFILE_BUILT_IN };
	/* A profile says how to apply the floor to its agent, so a user's must not replace one. */
	static const enum profile_source with_floor[] = { PROFILE_SYSTEM, PROFILE_BUILT_IN,
							  PROFILE_USER };
	const enum profile_source *order = config_may_have_floor() ? with_floor : usual;
	int status = 0;

	for (size_t i = 0; i < COUNT(usual); i++)
		if (list_directory(directory_of(order[i]), files, err) < 0)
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
	/* The whole name is compared, because XDG_CONFIG_HOME can start with either and add "..".
	 */
	for (enum profile_source source = PROFILE_BUILT_IN; source > PROFILE_USER; source--)
		if (text_equal(file, path_join(directory_of(source), path_name(file))))
			return source;
	return PROFILE_USER;
}

const char *vendor_outranked_file(const char *name)
{
	struct strv files = { 0 };
	struct error ignored; /* vendor_find() reports it. */

	(void)profile_files(&files, &ignored);
	strv_foreach(entry, &files) {
		const char *file = profile_entry_file(entry);

		if (text_equal(profile_entry_name(entry), name) &&
		    profile_source_of(file) == PROFILE_USER &&
		    !text_equal(file, env_get(&files, name)))
			return file;
	}
	return NULL;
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
