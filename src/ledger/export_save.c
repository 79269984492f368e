/* Writes an export to a file, and signs it. Runs in the cordon process. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "ledger/export.h"
#include "ledger/signature.h"

static const char *draft_of(const char *path)
{
	return mem_printf("%s.%s.tmp", path, clock_new_id('t'));
}

static int write_to(int fd, const struct export_choice *choice, struct export_counts *counts,
		    struct error *err)
{
	auto_close int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	FILE *stream = own < 0 ? NULL : fdopen(own, "w");

	if (!stream)
		return error_sys(err, "write", "the export");
	fd_take(&own);
	const int result = export_write(choice, stream, counts, err);

	return fclose(stream) != 0 && result == 0 ? error_sys(err, "write", "the export") : result;
}

/*
 * Returns a descriptor of the export, or -1. A live run may be able to change a file beside the
 * user's, so the copy that is signed lies in the state directory and has no name.
 */
static int write_private(const struct export_choice *choice, struct export_counts *counts,
			 struct error *err)
{
	const char *path = draft_of(path_join(dirs()->state, "export"));

	if (!dirs_state("", err))
		return -1;
	auto_close int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 || unlink(path) < 0)
		return error_sys(err, "write", path);
	if (write_to(fd, choice, counts, err) < 0)
		return error_prefix(err, "cannot make the copy to sign in %s", dirs()->state);
	return lseek(fd, 0, SEEK_SET) < 0 ? error_sys(err, "seek", path) : fd_take(&fd);
}

static int copy(int from, int to, struct error *err)
{
	char chunk[65536];
	ssize_t count = lseek(from, 0, SEEK_SET);

	while (count >= 0 && (count = fd_read_all(from, chunk, sizeof(chunk))) > 0)
		count = fd_write_all(to, chunk, (size_t)count);
	return count < 0 ? error_sys(err, "write", "the export") : 0;
}

/* Replaces `file` with the export that is open as `written`, or with a new one if that is -1. */
static int replace(const char *file, int written, const struct export_choice *choice,
		   struct export_counts *counts, struct error *err)
{
	const char *draft = draft_of(file);
	auto_close int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd < 0)
		return error_sys(err, "write", file);
	int result = written < 0 ? write_to(fd, choice, counts, err) : copy(written, fd, err);

	if (result == 0 && rename(draft, file) < 0)
		result = error_sys(err, "write", file);
	if (result < 0)
		unlink(draft);
	return result;
}

int export_save(const struct export_choice *choice, const char *file, const char *key,
		struct export_counts *counts, struct error *err)
{
	auto_close int written = key ? write_private(choice, counts, err) : -1;
	const char *signature = written < 0 ? NULL : signature_make(written, key, err);

	if ((key && !signature) || replace(file, written, choice, counts, err) < 0)
		return -1;
	if (signature)
		return file_replace(signature_path(file), signature, strlen(signature), 0644, err);
	unlink(signature_path(file)); /* An old signature would not match the new file. */
	return 0;
}
