/* Looks up and compares entries. Runs in the `cordon` process. */
#include "sandbox/git/entries.h"

#include <string.h>

const struct buf *git_entries_get(const struct git_entries *entries, const char *name)
{
	static const struct buf none;

	list_foreach(entry, entries)
		if (strcmp(entry->name, name) == 0)
			return &entry->value;
	return &none;
}

struct git_entry *git_entries_at(struct git_entries *entries, const char *name)
{
	list_foreach(entry, entries)
		if (strcmp(entry->name, name) == 0)
			return entry;
	list_push(entries, (struct git_entry){ name });
	return &entries->at[entries->count - 1];
}

struct git_entries git_entries_compare(const struct git_entries *earlier,
				       const struct git_entries *later)
{
	struct git_entries changes = { 0 };

	list_foreach(entry, earlier)
		if (!git_entries_get(later, entry->name)->length)
			list_push(&changes, (struct git_entry){ entry->name });
	list_foreach(entry, later)
		if (!buf_equal(git_entries_get(earlier, entry->name), &entry->value))
			list_push(&changes, *entry);
	return changes;
}
