/* Judges hooks, configuration files and pointers in a listing. Runs in the `cordon` process. */
#include "checkpoint/repository.h"

#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "checkpoint/search.h"

enum mark { MARK_HEAD, MARK_OBJECTS, MARK_REFS, MARK_COMMONDIR, MARK_COUNT };

static const char *const marks[MARK_COUNT] = { "HEAD", "objects", "refs", "commondir" };

/* Some file systems ignore case, and git then does too. */
static bool is_named(const char *path, const char *name)
{
	return strcasecmp(path_name(path), name) == 0;
}

/* No hook that git knows has a dot in its name, while samples and files set aside do. */
static bool may_be_hook(const char *directory, const char *name)
{
	return !strchr(name, '.') && is_named(directory, "hooks");
}

bool repository_name_matters(const char *directory, const char *name)
{
	static const char *const obeyed[] = { ".git", "config", "config.worktree", "hooks" };

	for (size_t i = 0; i < COUNT(obeyed); i++)
		if (strcasecmp(name, obeyed[i]) == 0)
			return true;
	for (size_t i = 0; i < MARK_COUNT; i++)
		if (strcasecmp(name, marks[i]) == 0)
			return true;
	return may_be_hook(directory, name);
}

/*
 * git wants HEAD, and `objects` and `refs` either beside it or where `commondir` points. Any two of
 * those names are enough here: a run can move one away and a later run can put it back, and the
 * directory that `commondir` names needs no HEAD. With a NULL `listing`, it looks at the disk.
 */
static bool is_git_directory(struct inquiry *inquiry, const struct listing *listing,
			     const char *directory)
{
	size_t count = 0;
	struct entry entry;

	for (size_t i = 0; i < MARK_COUNT; i++) {
		const char *path = path_join(directory, marks[i]);

		count += listing ? listing_find(listing, path) != NULL
				 : inquiry_stat(inquiry, path, &entry);
	}
	return count >= 2 || is_named(directory, ".git");
}

static bool was_listed(const struct inquiry *inquiry, const char *directory)
{
	const struct entry *entry = listing_find(inquiry->before, directory);

	return entry_is_directory(entry) && !entry->gap;
}

/* Whether the checkpoint has this same file in a git directory, which the run only moved. */
static bool was_moved(struct inquiry *inquiry, const struct entry *entry, const char *gitdir)
{
	const char *rest = entry->path + strlen(gitdir);

	list_foreach(old, inquiry->before)
		if (old->inode == entry->inode && text_ends(old->path, rest))
			return is_git_directory(
				inquiry, inquiry->before,
				mem_ndup(old->path, strlen(old->path) - strlen(rest)));
	return false;
}

/* Whether it is the run's doing that git would obey `entry`, which lies in `gitdir`. */
static bool is_runs_doing(struct inquiry *inquiry, const struct entry *entry, const char *gitdir)
{
	const char *parent = path_parent(entry->path);
	struct entry hooks;

	if (inquiry_changed_behind(inquiry, entry))
		return true;
	if (was_listed(inquiry, gitdir))
		return !is_git_directory(inquiry, inquiry->before, gitdir) ||
		       inquiry_touched(inquiry, entry);
	if (inquiry_is_recent(inquiry, entry->changed))
		return true;
	if (inquiry->checkpoint && listing_knows(inquiry->before, gitdir))
		return !was_moved(inquiry, entry, gitdir);
	/* Moving a directory of hooks into place changes no ctime but its own. */
	return !text_equal(parent, gitdir) && inquiry_stat(inquiry, parent, &hooks) &&
	       inquiry_is_recent(inquiry, hooks.changed);
}

/* Returns the path in a `.git` file or link or in a `commondir`, or NULL if there is none. */
static const char *pointed_at(struct inquiry *inquiry, const struct entry *entry)
{
	const bool dot_git = is_named(entry->path, ".git");
	struct buf text;

	if (entry->target)
		return dot_git ? entry->target : NULL;
	if (!search_read(&inquiry->reader, entry->path, &text))
		return NULL;
	while (text.length && strchr("\r\n", text.data[text.length - 1]))
		text.data[--text.length] = '\0';
	return dot_git ? text_after(text.data, "gitdir: ") : text.data;
}

/* Whether `real` is a git directory that this review judges, or says that it did not reach. */
static bool is_reviewed(struct inquiry *inquiry, const char *real)
{
	const struct strv *roots = &inquiry->after->scope.roots;

	for (const char *at = real; path_within_any(at, roots); at = path_parent(at))
		if (entry_is_foreign(listing_find(inquiry->after, at)))
			return false;
	return path_within_any(real, roots) && !path_within_any(real, &inquiry->review->guarded) &&
	       is_git_directory(inquiry, NULL, real);
}

/* A worktree's or a submodule's pointer stays. One that leads out of the review's sight does not.
 */
static void review_pointer(struct inquiry *inquiry, const struct entry *entry, bool written)
{
	const char *target = pointed_at(inquiry, entry);
	struct path_links links = { 0 };
	struct stat status;
	const char *real =
		target ? path_resolve(path_join(path_parent(entry->path), target), &links) : NULL;

	list_foreach(link, &links)
		written = written || (lstat(link->path, &status) == 0 &&
				      inquiry_is_recent(inquiry, status.st_ctim));
	if (written && !(real && is_reviewed(inquiry, real)))
		set_aside(inquiry, entry->path, NULL);
}

static void review_config(struct inquiry *inquiry, const struct entry *entry, const char *gitdir)
{
	const bool had_effect = is_git_directory(inquiry, inquiry->before, gitdir);
	const char *kept = NULL;

	if (!repository_config_is_harmless(inquiry, entry, had_effect, &kept))
		set_aside(inquiry, entry->path, kept);
}

void repository_review(struct inquiry *inquiry, const struct entry *entry)
{
	const char *path = entry->path, *parent = path_parent(path);

	if (!repository_name_matters(parent, path_name(path)) ||
	    path_within_any(path, &inquiry->review->guarded))
		return;
	if (is_named(path, ".git")) {
		review_pointer(inquiry, entry, inquiry_touched(inquiry, entry));
		return;
	}
	const bool config = is_named(path, "config") || is_named(path, "config.worktree");
	const bool pointer = is_named(path, "commondir");
	const bool hooks_link = entry->target && is_named(path, "hooks");
	const bool hook = may_be_hook(parent, path_name(path)) &&
			  (entry->target || (entry->mode & (S_IXUSR | S_IXGRP | S_IXOTH)));

	if ((config || pointer || hooks_link) && is_git_directory(inquiry, NULL, parent)) {
		const bool written = is_runs_doing(inquiry, entry, parent);

		if (pointer)
			review_pointer(inquiry, entry, written);
		else if (written && config)
			review_config(inquiry, entry, parent);
		else if (written)
			set_aside(inquiry, path, NULL);
	} else if (hook && is_git_directory(inquiry, NULL, path_parent(parent)) &&
		   is_runs_doing(inquiry, entry, path_parent(parent))) {
		set_aside(inquiry, path, NULL);
	}
}
