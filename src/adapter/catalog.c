/* Finds a profile's origin, installation and faults. Runs in the `cordon` process. */
#include "adapter/catalog.h"

#include <errno.h>

#include "adapter/profile.h"
#include "adapter/profile_files.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/net/allowlist.h"

static int check_hosts(const struct vendor *vendor, struct error *err)
{
	struct allow_list rules = { 0 };

	strv_foreach(host, &vendor->hosts)
		if (allow_add(&rules, host, err) < 0)
			return error_prefix(err, "%s: hosts", vendor->profile->file);
	return 0;
}

/* A launch also reads the profiles that this one hides, and requires them to share its command. */
static int check_hidden(const struct catalog_entry *entry, struct error *err)
{
	strv_foreach(file, &entry->hidden) {
		const struct vendor *hidden = profile_load(entry->name, file, err), *owner;

		if (!hidden || (hidden->command && vendor_owner(index_load(), hidden->command,
								hidden->command, &owner, err) < 0))
			return -1;
	}
	return 0;
}

static int check_owner(struct catalog_entry *entry, struct error *err)
{
	const char *command = entry->vendor->command;
	const struct vendor *owner = NULL;

	if (command && vendor_recognise(command, "/", &owner, err) < 0)
		return -1;
	if (owner && !text_equal(owner->name, entry->name))
		entry->outranked_by = owner->name;
	return 0;
}

static int examine(struct catalog_entry *entry, struct error *err)
{
	entry->vendor = profile_load(entry->name, entry->file, err);
	if (!entry->vendor)
		return -1;
	entry->installed = vendor_locate(entry->vendor, NULL, "/", &entry->installation, err) == 0;
	if (!entry->installed && err->errnum != ENOENT)
		return -1;
	*err = (struct error){ 0 };
	if (entry->installed)
		entry->vendor = vendor_for_version(entry->vendor, entry->installation.version);
	strv_foreach(file, &entry->vendor->files)
		if (profile_source_of(file) != PROFILE_BUILT_IN &&
		    custody_check(file, mem_printf("%s's profile", entry->name), NULL, err) < 0)
			return -1;
	if (check_hosts(entry->vendor, err) < 0 || check_hidden(entry, err) < 0)
		return -1;
	return check_owner(entry, err);
}

int catalog_describe(const char *name, struct catalog_entry *entry, struct error *err)
{
	struct strv files = { 0 };
	struct error fault = { 0 };

	(void)profile_files(&files, &fault); /* catalog_check_directories() reports a failure. */
	if (!text_is_name(name) || !env_get(&files, name)) {
		const struct vendor *by_command = vendor_find(name, err);

		if (!by_command)
			return -1;
		name = by_command->name;
	}
	*entry = (struct catalog_entry){ .name = name, .file = env_get(&files, name) };
	entry->source = profile_source_of(entry->file);
	strv_foreach(listed, &files)
		if (text_equal(profile_entry_name(listed), name) &&
		    !text_equal(profile_entry_file(listed), entry->file))
			strv_push(&entry->hidden, profile_entry_file(listed));
	fault = (struct error){ 0 };
	if (examine(entry, &fault) < 0)
		entry->error = mem_dup(fault.text);
	return 0;
}

int catalog_check_directories(struct error *err)
{
	struct strv files = { 0 };

	return profile_files(&files, err);
}
