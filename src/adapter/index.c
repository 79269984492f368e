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

/* Appends the top-level `command` of the YAML in `text`. Returns false if it is not valid YAML. */
static bool add_command(const char *text, struct strv *commands)
{
	struct buf yaml = { 0 };
	struct error ignored;

	buf_puts(&yaml, text);
	const struct node *root = document_parse("", &yaml, &ignored);

	if (profile_text(root, "command"))
		strv_push(commands, profile_text(root, "command"));
	return root != NULL;
}

/*
 * Appends the command of a profile that may be invalid. If the file is not even YAML, each line is
 * parsed by itself, and so is each member of a {flow, map}.
 */
static void salvage_commands(const char *file, struct strv *commands)
{
	const char *text = file_text(file);

	if (!text || add_command(text, commands))
		return;
	while (*text) {
		const size_t length = strcspn(text, "\n{,}");

		add_command(mem_ndup(text, length), commands);
		text += length + (text[length] != '\0');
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

	if (!vendor) {
		salvage_commands(file, &commands);
		salvage_commands(mem_printf("%s/vendors/%s.yaml", dirs()->data, name), &commands);
	}
	json_object_set_new(index, name,
			    json_pack("{so so}", "commands", json_texts(&commands), "packages",
				      json_texts(&packages)));
	return vendor != NULL;
}

/* Returns text that changes whenever a profile, the set of profiles or their parser does. */
static const char *stamp_files(const struct strv *files)
{
	struct buf stamps = { 0 };
	struct stat status;

	buf_puts(&stamps, cordon_boundary);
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
	json_t *index = json_object();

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
