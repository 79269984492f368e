/* Examines a file with statx(2), which also recognises bind mounts. Runs in `cordon` on Linux. */
#include "checkpoint/entry.h"

#include <fcntl.h>

int entry_stat(int directory, const char *name, struct entry *entry)
{
	const int flags = AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | (*name ? 0 : AT_EMPTY_PATH);
	struct statx status;

	if (statx(directory, name, flags, STATX_BASIC_STATS, &status) < 0)
		return -1;
	entry->mode = status.stx_mode;
	entry->uid = status.stx_uid;
	entry->gid = status.stx_gid;
	entry->size = status.stx_size;
	entry->inode = status.stx_ino;
	entry->modified = (struct timespec){ status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec };
	entry->changed = (struct timespec){ status.stx_ctime.tv_sec, status.stx_ctime.tv_nsec };
	entry->gap = status.stx_attributes & STATX_ATTR_MOUNT_ROOT ? GAP_MOUNT : GAP_NONE;
	return 0;
}
