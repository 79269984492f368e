/*
 * Reads and edits a git configuration file. `git config` does all the parsing and editing, on a
 * private draft and without following includes. Runs in the `cordon` process.
 */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/git/entries.h"
#include "sandbox/plan/plan.h"

enum {
	OPEN_FLAGS = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
	SETTING_LIMIT = 10000,
	EDIT_LIMIT = 1000, /* Each edit starts git once. */
	ANSWER_LIMIT = 16 << 20,
	ANSWER_TIMEOUT_MS = 10000,
	GIT_EXIT_NO_SUCH_KEY = 5,
};

static int read_settings(int parent, const char *name, struct buf *image, struct error *err)
{
	auto_close int fd = openat(parent, name, O_RDONLY | OPEN_FLAGS);
	struct stat status;

	*image = (struct buf){ 0 };
	if (fd < 0 || fstat(fd, &status) < 0)
		return error_sys(err, "open", name);
	if (!S_ISREG(status.st_mode) || status.st_size > GIT_CONFIG_SIZE_LIMIT)
		return error_set(err, "%s is not a regular file of at most %d bytes", name,
				 GIT_CONFIG_SIZE_LIMIT);
	char *bytes = mem_alloc((size_t)status.st_size + 1);
	const ssize_t length = fd_read_all(fd, bytes, (size_t)status.st_size);

	if (length < 0)
		return error_sys(err, "read", name);
	buf_add(image, bytes, (size_t)length);
	return 0;
}

static const char *stamp_settings(int parent, const char *name)
{
	struct error ignored;
	struct buf image;

	return read_settings(parent, name, &image, &ignored) < 0
		       ? NULL
		       : digest_bytes(buf_text(&image), image.length);
}

/* A shorter text is padded with newlines first, so that the file is valid between the two calls. */
static int write_settings(int parent, const char *name, const struct buf *image, struct error *err)
{
	auto_close int fd = openat(parent, name, O_WRONLY | O_CREAT | OPEN_FLAGS, 0644);
	struct buf padded = { 0 };
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return error_sys(err, "open", name);
	if (!S_ISREG(status.st_mode) || status.st_nlink != 1)
		return error_set(err, "%s is not a regular file with a single name", name);
	buf_add(&padded, buf_text(image), image->length);
	while ((off_t)padded.length < status.st_size && padded.length < GIT_CONFIG_SIZE_LIMIT)
		buf_puts(&padded, "\n");
	if (fd_write_all(fd, buf_text(&padded), padded.length) < 0 ||
	    ftruncate(fd, (off_t)image->length) < 0)
		return error_sys(err, "write", name);
	return 0;
}

/* Runs `git config --file FILE ARGUMENTS...`, where no other configuration is read. */
static int run_git(const struct git_tool *tool, const char *file, const char *const *arguments,
		   struct capture *call, struct error *err)
{
	const char *git = custody_find("git", tool->agent_writable, err);
	struct strv argv = { 0 }, *env = mem_alloc(sizeof(*env));

	if (!git)
		return -1;
	strv_add(env, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=/dev/null", NULL);
	strv_add(&argv, git, "-C", "/", "--no-pager", "config", "--file", file, NULL);
	strv_add_array(&argv, arguments);
	call->env = env;
	call->limit = ANSWER_LIMIT;
	call->timeout_ms = ANSWER_TIMEOUT_MS;
	if (process_capture(&argv, call, err) < 0)
		return -1;
	if (call->status == 0 || (call->status == GIT_EXIT_NO_SUCH_KEY && !call->errors.length))
		return 0;
	return error_set(err, "git config: %s", text_first_line(buf_text(&call->errors)));
}

/* git lists "KEY\nVALUE", or only "KEY" for a switch that is on. */
static int parse_settings(const struct git_tool *tool, const struct buf *image,
			  struct git_entries *entries, struct error *err)
{
	static const char *const list[] = { "--no-includes", "--null", "--list", NULL };
	struct capture call = { .input = image };

	*entries = (struct git_entries){ 0 };
	if (image->length && run_git(tool, "-", list, &call, err) < 0)
		return -1;
	const struct strv listed = strv_split_nul(&call.out);

	if (listed.count > SETTING_LIMIT)
		return error_set(err, "it has more than the limit of %d settings", SETTING_LIMIT);
	strv_foreach(setting, &listed) {
		const size_t length = strcspn(setting, "\n");
		const char *value = setting[length] ? setting + length + 1 : "true";

		buf_add(&git_entries_at(entries, mem_ndup(setting, length))->value, value,
			strlen(value) + 1);
	}
	return 0;
}

static int edit(const struct git_tool *tool, const char *action, const char *key, const char *value,
		struct error *err)
{
	const char *const arguments[] = { action, "--", key, value, NULL };

	return run_git(tool, tool->draft, arguments, &(struct capture){ 0 }, err);
}

static int apply_settings(const struct git_tool *tool, struct buf *image,
			  const struct git_entries *changes, struct error *err)
{
	size_t edits = 0;

	if (!changes->count)
		return 0;
	unlink(mem_printf("%s.lock", tool->draft)); /* A git that was killed leaves this. */
	if (file_replace(tool->draft, buf_text(image), image->length, 0600, err) < 0)
		return -1;
	list_foreach(change, changes) {
		const struct strv values = strv_split_nul(&change->value);

		edits += values.count ? values.count : 1;
		if (edits > EDIT_LIMIT)
			return error_set(err, "more than the limit of %d settings changed",
					 EDIT_LIMIT);
		if (!values.count && edit(tool, "--unset-all", change->name, NULL, err) < 0)
			return -1;
		for (size_t i = 0; i < values.count; i++)
			if (edit(tool, i ? "--add" : "--replace-all", change->name, values.at[i],
				 err) < 0)
				return -1;
	}
	*image = (struct buf){ 0 };
	return file_read(tool->draft, GIT_CONFIG_SIZE_LIMIT, image, err);
}

const struct git_format git_settings_format = { stamp_settings, read_settings, write_settings,
						parse_settings, apply_settings };
