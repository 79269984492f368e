/* Builds the index of profiles and caches it. Runs in the supervisor or a measurement worker. */
#include "adapter/index.h"

#include <string.h>

#include "adapter/profile.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "sandbox/config/cache.h"

#define CACHE_ENTRY "profiles"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"

/* Appends each name that follows the word "command" in a profile that need not even be YAML. */
static void salvage_commands(const char *file, struct strv *commands)
{
	for (const char *at = file_text(file); at && (at = strstr(at, "command"));) {
		at += strlen("command");
		at += strspn(at, " \t\"'");
		if (*at != ':' && *at != '=')
			continue;
		at += 1 + strspn(at + 1, " \t\"'[");
		const char *name = mem_ndup(at, strspn(at, NAME_CHARACTERS));

		if (text_is_name(name))
			strv_push(commands, name);
	}
}

/* Adds one profile to `index`. Returns false if the profile could not be loaded. */
static bool add_profile(json_t *index, const char *name, const char *file)
{
	struct error ignored; /* The profile is loaded again, and reported, if it is needed. */
	const struct vendor *vendor = profile_load(name, file, &ignored);
	const struct node *profile = vendor ? vendor->profile : NULL;
	const struct strv packages = profile_list(profile, "packages");
	struct strv commands = profile_list(profile, "command");

	if (!vendor)
		salvage_commands(file, &commands);
	json_array_append_new(index, json_pack("{so so sb}", "commands", json_texts(&commands),
					       "packages", json_texts(&packages), "unknown",
					       !vendor && !commands.count));
	return vendor != NULL;
}

/* Returns text that changes whenever a profile, the set of profiles or their parser does. */
static const char *stamp_files(const struct strv *files)
{
	struct buf stamps = { 0 };
	struct stat status;

	buf_printf(&stamps, "array %s", cordon_boundary);
	strv_foreach(entry, files)
		buf_printf(&stamps, "\n%s %s", entry,
			   stat(strchr(entry, '=') + 1, &status) == 0 ? file_stamp(&status) : "");
	return buf_text(&stamps);
}

json_t *index_load(const struct strv *files)
{
	/* Stamp before reading, so that an edit made meanwhile leaves the new cache stale. */
	const char *stamps = stamp_files(files);
	struct buf text = { 0 };
	bool all_loaded = true;

	if (cache_load(CACHE_ENTRY, stamps, &text))
		return json_loads(buf_text(&text), 0, NULL);
	json_t *index = json_array();

	strv_foreach(entry, files) {
		const void *mark = mem_mark();
		const size_t length = strcspn(entry, "=");

		all_loaded &= add_profile(index, mem_ndup(entry, length), entry + length + 1);
		mem_release(mark);
	}
	/* A failure is never cached, because its cause may pass without changing any stamp. */
	if (all_loaded) {
		buf_puts(&text, json_line(index));
		cache_store(CACHE_ENTRY, stamps, &text);
	}
	return index;
}
