/* Finds a project's section in the user's file, and writes the file. Runs in the `cordon` process.
 */
#include "setup/project.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/document_edit.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/files.h"
#include "sandbox/config/worktree.h"
#include "sandbox/config/writable.h"

enum { LOCK_WAIT_MS = 10000 };

static const char *real_home(void)
{
	const char *real = path_resolve(dirs()->home, NULL);

	return real ? real : dirs()->home;
}

/* A repository of dotfiles in the home is no project: its section would cover every other. */
const char *project_of(const char *workdir)
{
	const struct worktrees worktrees = worktree_find(workdir);

	for (const char *at = workdir; !path_within(real_home(), at); at = path_parent(at)) {
		if (!path_exists(path_join(at, ".git")))
			continue;
		list_foreach(worktree, &worktrees)
			if (text_equal(worktree->top, at) && !worktree->doubt &&
			    !path_within(real_home(), worktree->checkout))
				return worktree->checkout;
		return at;
	}
	return workdir;
}

const char *project_file(void)
{
	const struct strv files = config_user_files();

	return !path_exists(files.at[0]) && path_exists(files.at[1]) ? files.at[1] : files.at[0];
}

static bool names_project(const char *key, const char *project)
{
	struct path_links links = { 0 };
	const char *real = path_resolve(settings_absolute(key, dirs()->config), &links);

	list_foreach(link, &links)
		if (writable_may_have_made(link))
			return false;
	return text_equal(real, project);
}

/* Prefers the spelling that the file already uses. */
static const char *section_key(const struct node *root, const char *project)
{
	const struct node *projects = node_get(root, "projects");

	if (projects && projects->kind == NODE_MAP)
		list_foreach(member, projects)
			if (names_project(member->key, project))
				return member->key;
	return path_abbreviate(project, real_home());
}

/*
 * A file behind a link may lie in a workspace, where a mount protects it from a live run. That
 * mount would be lost if the file were replaced, so it is written in place. The end goes first, so
 * that a full disk leaves the old text.
 */
static int write_in_place(const char *file, const struct buf *text, struct error *err)
{
	auto_close int fd = open(file, O_WRONLY | O_CLOEXEC);
	const off_t size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);

	if (size < 0)
		return error_sys(err, "open", file);
	if ((size_t)size < text->length &&
	    fd_write_all(fd, text->data + size, text->length - (size_t)size) < 0) {
		error_sys(err, "write", file);
		return ftruncate(fd, size) < 0 ? error_advise(err, "check the file's end") : -1;
	}
	if (lseek(fd, 0, SEEK_SET) < 0 || fd_write_all(fd, text->data, text->length) < 0 ||
	    ftruncate(fd, (off_t)text->length) < 0)
		return error_sys(err, "write", file);
	return 0;
}

static int store(const char *file, const struct buf *text, struct error *err)
{
	struct stat status;

	if (lstat(file, &status) < 0)
		return file_make_directories(dirs()->config, err) < 0
			       ? -1
			       : file_replace(file, text->data, text->length, 0600, err);
	if (S_ISLNK(status.st_mode) || status.st_nlink > 1)
		return write_in_place(file, text, err);
	return file_replace(file, text->data, text->length, status.st_mode & ACCESSPERMS, err);
}

static int add_entries(const char *file, struct buf *text, const char *project,
		       const struct strv *entries, struct error *err)
{
	const struct node *root = document_parse(file, text, err);

	if (!root)
		return -1;
	const char *section = section_key(root, project);

	strv_foreach(entry, entries) {
		const size_t length = strcspn(entry, "=");
		const char *const keys[] = { "projects", section, mem_ndup(entry, length), NULL };

		if (document_add_item(file, text, keys, entry + length + 1, err) < 0)
			return -1;
	}
	return 0;
}

int project_save(const char *project, const struct strv *entries, bool write, struct error *err)
{
	const char *file = project_file(), *locks = dirs_state("locks", err);
	auto_close int lock = locks ? file_lock(path_join(locks, "config"), LOCK_WAIT_MS, err) : -1;
	struct buf text = { 0 };

	if (lock < 0 ||
	    (file_read(file, DOCUMENT_SIZE_LIMIT, &text, err) < 0 && err->errnum != ENOENT))
		return -1;
	const char *before = mem_dup(buf_text(&text));

	if (add_entries(file, &text, project, entries, err) < 0)
		return -1;
	if (text_equal(before, buf_text(&text)))
		return 0;
	if (access(file, W_OK) < 0 && errno != ENOENT)
		return error_sys(err, "write", file);
	return write ? store(file, &text, err) : 0;
}
