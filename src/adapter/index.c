/* Builds the index of profiles and caches it. Runs in the supervisor or a measurement worker. */
#include "adapter/index.h"

#include <string.h>

#include "adapter/profile.h"
#include "adapter/profile_files.h"
#include "base/file.h"
#include "base/text.h"
#include "base/version.h"
#include "sandbox/config/cache.h"

#define CACHE_ENTRY "profiles"

/* The cache holds fields that end in a NUL. Each starts with one of these letters. */
enum field { FIELD_COMMAND = 'c', FIELD_PACKAGE = 'p', FIELD_BROKEN = 'b', FIELD_END = 'e' };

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

static void add_field(struct buf *fields, enum field kind, const char *text)
{
	buf_printf(fields, "%c", kind);
	buf_add(fields, text, strlen(text) + 1);
}

/* Appends the fields of one profile. Returns false if the profile could not be loaded. */
static bool describe(const struct index_entry *entry, struct buf *fields)
{
	struct error ignored; /* The profile is loaded again, and reported, if it is needed. */
	const struct vendor *vendor = profile_load(entry->name, entry->file, &ignored);
	const struct node *profile = vendor ? vendor->profile : NULL;
	const struct strv packages = profile_list(profile, "packages");
	struct strv commands = profile_list(profile, "command");

	if (!vendor) {
		salvage_commands(entry->file, &commands);
		add_field(fields, FIELD_BROKEN, "");
	}
	strv_foreach(command, &commands)
		add_field(fields, FIELD_COMMAND, command);
	strv_foreach(package, &packages)
		add_field(fields, FIELD_PACKAGE, package);
	add_field(fields, FIELD_END, "");
	return vendor != NULL;
}

/* Returns text that changes whenever a profile, the set of profiles or their parser does. */
static const char *stamp_files(const struct profile_index *index)
{
	struct buf stamps = { 0 };
	struct stat status;

	buf_puts(&stamps, cordon_boundary);
	list_foreach(entry, index)
		buf_printf(&stamps, "\n%s %s", entry->file,
			   stat(entry->file, &status) == 0 ? file_stamp(&status) : "");
	return buf_text(&stamps);
}

static struct strv load_fields(const struct profile_index *index)
{
	/* Stamp before reading, so that an edit made meanwhile leaves the new cache stale. */
	const char *stamps = stamp_files(index);
	struct buf fields = { 0 };
	bool all_loaded = true;

	if (cache_load(CACHE_ENTRY, stamps, &fields))
		return strv_split_nul(&fields);
	list_foreach(entry, index)
		all_loaded &= describe(entry, &fields);
	/* A failure is never cached, because its cause may pass without changing any stamp. */
	if (all_loaded)
		cache_store(CACHE_ENTRY, stamps, &fields);
	return strv_split_nul(&fields);
}

static void add_claims(struct profile_index *index)
{
	const struct strv fields = load_fields(index);

	for (size_t i = 0, done = 0; i < fields.count && done < index->count; i++) {
		struct index_entry *entry = &index->at[done];
		const char kind = *fields.at[i], *text = fields.at[i] + 1;

		if (kind == FIELD_COMMAND)
			strv_push(&entry->commands, text);
		else if (kind == FIELD_PACKAGE)
			strv_push(&entry->packages, text);
		else if (kind == FIELD_BROKEN)
			entry->broken = true;
		else
			done++;
	}
}

const struct profile_index *index_load(void)
{
	struct profile_index *index = mem_alloc(sizeof(*index));
	struct error *fault = mem_alloc(sizeof(*fault));
	struct strv files = { 0 };

	if (profile_files(&files, fault) < 0)
		index->fault = fault;
	strv_foreach(file, &files)
		list_push(index, (struct index_entry){ profile_entry_name(file),
						       profile_entry_file(file) });
	add_claims(index);
	return index;
}

int index_check(const struct profile_index *index, struct error *err)
{
	if (!index->fault)
		return 0;
	*err = *index->fault;
	return -1;
}

const struct index_entry *index_find(const struct profile_index *index, const char *name)
{
	list_foreach(entry, index)
		if (text_equal(entry->name, name))
			return entry;
	return NULL;
}

struct strv index_commands(const struct profile_index *index)
{
	struct strv commands = { 0 };

	list_foreach(entry, index)
		strv_extend(&commands, &entry->commands);
	return commands;
}

/* Any profile of that name, even a hidden one, may say whose it is. */
static bool is_claimed(const struct profile_index *index, const char *name)
{
	list_foreach(entry, index)
		if (text_equal(entry->name, name) && (!entry->broken || entry->commands.count))
			return true;
	return false;
}

struct strv index_unclaimed(const struct profile_index *index)
{
	struct strv names = { 0 };

	list_foreach(entry, index)
		if (entry->broken && !is_claimed(index, entry->name))
			strv_push_once(&names, entry->name);
	return names;
}
