/* Walks a directory tree breadth first, in the supervisor. */
#include "base/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"

/*
 * A queued directory counts as one more entry for each BYTES_PER_ENTRY bytes of its path, so that
 * the limit on entries also bounds memory.
 */
enum { BYTES_PER_ENTRY = 128 };

/* Some file systems report DT_UNKNOWN from readdir(), so fstatat() supplies the type. */
static unsigned char type_of(DIR *directory, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type == DT_UNKNOWN &&
	    fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		return (unsigned char)IFTODT(status.st_mode);
	return entry->d_type;
}

const struct dirent *walk_next(DIR *directory)
{
	const struct dirent *entry;

	do {
		errno = 0;
		entry = readdir(directory);
	} while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
	return entry;
}

bool walk_tree(const char *tree, size_t limit, walk_visit *visit, void *context)
{
	struct strv queue = { 0 };
	size_t spent = 0;
	bool readable = true;

	strv_push(&queue, tree);
	for (size_t next = 0; next < queue.count && spent <= limit; next++) {
		const char *path = queue.at[next];
		DIR *directory = opendir(path);

		if (!directory) {
			readable = false;
			continue;
		}
		for (const struct dirent *entry;
		     spent <= limit && (entry = walk_next(directory));) {
			const char *name = entry->d_name;

			if (++spent > limit)
				continue;
			const unsigned char type = type_of(directory, entry);

			if (visit(path, name, type, context) && type == DT_DIR) {
				strv_push(&queue, path_join(path, name));
				spent += strlen(path) / BYTES_PER_ENTRY;
			}
		}
		closedir(directory);
	}
	return readable && spent <= limit;
}
