/* Examines a file with fstatat(2). Runs in `cordon` on macOS, where a mount has its own device. */
#include "checkpoint/entry.h"

#include <fcntl.h>

#include "base/platform.h"

int entry_stat(int directory, const char *name, struct entry *entry)
{
	struct stat status, parent;

	if ((*name ? fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW)
		   : fstat(directory, &status)) < 0)
		return -1;
	const bool mount = S_ISDIR(status.st_mode) &&
			   fstatat(directory, *name ? "." : "..", &parent, 0) == 0 &&
			   parent.st_dev != status.st_dev;

	entry->mode = status.st_mode;
	entry->uid = status.st_uid;
	entry->gid = status.st_gid;
	entry->size = (uint64_t)status.st_size;
	entry->inode = status.st_ino;
	entry->modified = status.st_mtim;
	entry->changed = status.st_ctim;
	entry->gap = mount ? GAP_MOUNT : GAP_NONE;
	return 0;
}
