/* What a listing knows about one file. Used in the `cordon` process, outside the boundary. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

enum { ENTRY_DIGEST_SIZE = 32 };

/* Why a part of a tree is not known. The numbers are stored, so add new ones at the end. */
enum gap {
	GAP_NONE,
	/* The entry is no part of the tree, and is never compared or restored. */
	GAP_HIDDEN,
	GAP_MOUNT,
	/* A directory's entries are not all listed, or a file's contents are not stored. */
	GAP_UNREADABLE,
	GAP_TOO_DEEP,
	GAP_TOO_MANY,
	GAP_TOO_LARGE,
	GAP_NO_ROOM,
	GAP_NO_TIME,
	GAP_COUNT,
};

struct entry {
	const char *path;   /* Absolute, and real up to its last component. It may hold any byte. */
	const char *target; /* A symbolic link's target; otherwise NULL. */
	uint32_t mode, uid, gid;
	enum gap gap;
	uint64_t size, inode;
	struct timespec modified, changed;
	/* The rest is set by contents_store(), and is zero in a plain listing. */
	bool stored;
	uint32_t pack; /* An index into the listing's `packs`. */
	uint64_t offset;
	unsigned char digest[ENTRY_DIGEST_SIZE];
};

/*
 * Fills in what lstat() tells about `name` in the open `directory`, or about that descriptor itself
 * if `name` is "". Sets `gap` to GAP_MOUNT for the root of a mount. Returns -1 with errno.
 */
int entry_stat(int directory, const char *name, struct entry *entry);

/* These three accept NULL, which stands for a path that does not exist. */
static inline bool entry_is_directory(const struct entry *entry)
{
	return entry && S_ISDIR(entry->mode);
}

static inline bool entry_is_file(const struct entry *entry)
{
	return entry && S_ISREG(entry->mode);
}

static inline bool entry_is_foreign(const struct entry *entry)
{
	return entry && (entry->gap == GAP_HIDDEN || entry->gap == GAP_MOUNT);
}
