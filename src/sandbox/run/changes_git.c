/* Walks the workspace in search of changed git repositories. Runs in the supervisor. */
#include "sandbox/run/changes_git.h"

#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/walk.h"

enum { ENTRIES_MIN = 100, ENTRIES_PER_MS = 5, ENTRIES_MAX = 500000, FOUND_LIMIT = 100 };

static const char *const obeyed[] = { "config", "config.worktree", "commondir", "hooks" };

struct nested_search {
	const char *top;
	struct timespec since;
	struct strv *found;
};

struct timespec nested_now(void)
{
	struct timespec now = { 0 };

	clock_gettime(PLATFORM_FILE_CLOCK, &now);
	return now;
}

/* Whether `path` changed at or after `since`. Uses ctime, which the run cannot set back. */
static bool changed(const char *path, struct timespec since)
{
	struct stat status;

	if (lstat(path, &status) < 0)
		return false;
	return status.st_ctim.tv_sec == since.tv_sec ? status.st_ctim.tv_nsec >= since.tv_nsec
						     : status.st_ctim.tv_sec > since.tv_sec;
}

static bool repository_changed(const char *gitdir, struct timespec since)
{
	for (size_t i = 0; i < COUNT(obeyed); i++)
		if (changed(path_join(gitdir, obeyed[i]), since))
			return true;
	const char *hooks = path_join(gitdir, "hooks");
	const struct strv names = file_list(hooks);

	strv_foreach(name, &names)
		if (changed(path_join(hooks, name), since))
			return true;
	return false;
}

static bool visit(const char *directory, const char *name, unsigned char type, void *context)
{
	const struct nested_search *search = context;

	if (strcmp(name, ".git") != 0)
		return true;
	if (strcmp(directory, search->top) == 0 || search->found->count == FOUND_LIMIT)
		return false;
	const void *mark = mem_mark();
	const char *dot_git = path_join(directory, name);
	const bool report = repository_changed(dot_git, search->since) ||
			    (type != DT_DIR && changed(dot_git, search->since));

	mem_release(mark);
	if (report)
		strv_push(search->found, directory);
	return false;
}

bool nested_find(const char *top, struct timespec since, int64_t duration_ms, struct strv *found)
{
	const int64_t budget = ENTRIES_MIN + duration_ms * ENTRIES_PER_MS;
	struct nested_search search = { top, since, found };
	const bool whole = walk_tree(top, (size_t)(budget < ENTRIES_MAX ? budget : ENTRIES_MAX),
				     visit, &search);

	strv_sort(found);
	return whole && found->count < FOUND_LIMIT;
}
