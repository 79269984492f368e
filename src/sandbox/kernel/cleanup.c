/* Writes, locks and finds cleanup records. Runs in the supervisor. */
#include "sandbox/kernel/cleanup.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"

#define DIRECTORY "leases"

int cleanup_record_create(const char *id, const char *kind, const char *text,
			  struct cleanup_record *cleanup, struct error *err)
{
	const char *directory = dirs_state(DIRECTORY, err);

	if (!directory)
		return -1;
	const char *path = mem_printf("%s/%s.%s", directory, id, kind);
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	/*
	 * Take the lock before writing. Another cordon's sweep skips an empty file, so it never
	 * finds this record both filled in and unlocked.
	 */
	if (fd < 0 || flock(fd, LOCK_EX) < 0 || fd_write_all(fd, text, strlen(text)) < 0) {
		error_sys(err, "write", path);
		if (fd >= 0)
			unlink(path);
		return dirs_unwritable(err);
	}
	*cleanup = (struct cleanup_record){ path, text, fd_take(&fd) };
	return 0;
}

void cleanup_record_close(struct cleanup_record *cleanup, bool undone)
{
	if (!cleanup->path)
		return;
	if (undone)
		unlink(cleanup->path);
	fd_close(&cleanup->lock);
	cleanup->path = NULL;
}

struct cleanup_records cleanup_records_abandoned(void)
{
	const char *directory = path_join(dirs()->state, DIRECTORY);
	const struct strv names = file_list(directory);
	struct cleanup_records found = { 0 };

	strv_foreach(name, &names) {
		const char *path = path_join(directory, name);
		auto_close int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
		struct stat status;

		if (fd < 0 || fstat(fd, &status) < 0 || status.st_uid != geteuid() ||
		    !status.st_size || flock(fd, LOCK_EX | LOCK_NB) < 0)
			continue;
		const char *text = file_text(path);

		if (text)
			list_push(&found, (struct cleanup_record){ path, text, fd_take(&fd) });
	}
	return found;
}
