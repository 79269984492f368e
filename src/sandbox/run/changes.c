/*
 * Compares files before and after a run. Runs in the supervisor, on files that the run could write.
 */
#include "sandbox/run/changes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"
#include "base/walk.h"

enum { COMPARE_LIMIT = 65536, ENTRY_LIMIT = 1000, DEPTH_LIMIT = 4, EXPECT_LIMIT = 1000000 };

/* The stamp of a directory starts with this, and an empty directory's has nothing more. */
#define DIRECTORY_STAMP "directory"

/* Whether the run could have planted a link on the way to `path`. */
static bool through_planted_link(const struct plan *plan, const char *path)
{
	struct path_links links = { 0 };

	path_resolve(path, &links);
	list_foreach(link, &links)
		if (path_within(link->path, plan->workdir) ||
		    rule_is_writable(plan_rule_for(plan, link->path)))
			return true;
	return false;
}

/* Even `git status` rewrites the index, and agents run that as they start. */
static bool is_git_index(const char *directory, const char *name, unsigned char type)
{
	return type == DT_REG && text_equal(name, "index") &&
	       (text_ends(directory, "/.git") || strstr(directory, "/.git/"));
}

/* Adds an entry to the sum at `context`, which does not depend on the order of the entries. */
static bool add_to_sum(const char *directory, const char *name, unsigned char type, void *context)
{
	if (is_git_index(directory, name, type))
		return false;
	const void *mark = mem_mark();
	const char *path = path_join(directory, name);
	struct stat status = { 0 };

	(void)lstat(path, &status);
	/* A directory's times move even for a file that came and went. */
	const char *stamp = type == DT_DIR ? mem_printf("%o", status.st_mode) : file_stamp(&status);

	*(uint64_t *)context += strtoull(digest_key(mem_printf("%s %s", stamp, path)), NULL, 16);
	mem_release(mark);
	return true;
}

static const char *directory_stamp(const char *path)
{
	uint64_t sum = 0;

	walk_tree(path, EXPECT_LIMIT, add_to_sum, &sum);
	return sum ? mem_printf(DIRECTORY_STAMP " %" PRIx64, sum) : DIRECTORY_STAMP;
}

/*
 * Returns a stamp that changes when the regular file `path` is written, but not when only its mode
 * changes; or for a directory, when anything beneath it changes. Returns "" for any other kind of
 * file, or one behind a link that the run could make.
 */
static const char *write_stamp(const struct plan *plan, const char *path)
{
	struct stat status;

	if (lstat(path, &status) < 0 || through_planted_link(plan, path))
		return "";
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? directory_stamp(path) : "";
	status.st_mode = 0;
	status.st_ctim = status.st_mtim;
	return file_stamp(&status);
}

/* Making an empty directory changes nothing beneath it, but emptying one does. */
static bool was_written(const char *before, const char *now)
{
	return *now && strcmp(now, before) != 0 &&
	       (strcmp(now, DIRECTORY_STAMP) != 0 || text_after(before, DIRECTORY_STAMP));
}

/*
 * Returns a text that changes when `path` does, or "" if it is missing. Small files are compared by
 * content, because agents often rewrite their settings unchanged. `budget` bounds the number of
 * directory entries that are examined.
 */
static const char *state_of(const char *path, int depth, size_t *budget)
{
	struct buf text = { 0 };
	struct stat status;
	struct error ignored;

	if (lstat(path, &status) < 0)
		return "";
	if (S_ISREG(status.st_mode) && status.st_size <= COMPARE_LIMIT &&
	    file_read(path, COMPARE_LIMIT, &text, &ignored) == 0)
		return mem_printf("%o %s", status.st_mode, digest_bytes(text.data, text.length));
	const char *target = S_ISLNK(status.st_mode) ? path_resolve(path, NULL) : NULL;

	if (target && !path_is_directory(target))
		return mem_printf("%s %s", target, state_of(target, depth, budget));
	if (!S_ISDIR(status.st_mode) || depth == DEPTH_LIMIT)
		return file_stamp(&status);
	const struct strv names = file_list(path);

	strv_foreach(name, &names) {
		buf_printf(&text, "%s/%s\n", name,
			   *budget ? state_of(path_join(path, name), depth + 1, budget) : "");
		*budget -= *budget ? 1 : 0;
	}
	return digest_bytes(text.data, text.length);
}

static const char *watch_stamp(const char *path)
{
	size_t budget = ENTRY_LIMIT;

	return state_of(path, 0, &budget);
}

struct snapshot changes_before(const struct plan *plan)
{
	struct snapshot before = { 0 };

	strv_foreach(path, &plan->expect)
		strv_push(&before.expect, write_stamp(plan, path));
	strv_foreach(path, &plan->watch)
		strv_push(&before.watch, watch_stamp(path));
	return before;
}

static const char *display_name(const struct plan *plan, const char *path)
{
	if (path_within(path, plan->seat))
		return mem_printf("the seat's %s", path + strlen(plan->seat) + 1);
	return path_within(path_parent(path), plan->workdir) ? path + strlen(plan->workdir) + 1
							     : path;
}

void changes_after(const struct plan *plan, const struct snapshot *before,
		   struct run_result *result)
{
	for (size_t i = 0; i < before->expect.count; i++) {
		const char *now = write_stamp(plan, plan->expect.at[i]);

		if (!was_written(before->expect.at[i], now))
			strv_push(&result->unwritten, plan->expect.at[i]);
	}
	for (size_t i = 0; i < before->watch.count; i++) {
		const char *was = before->watch.at[i], *now = watch_stamp(plan->watch.at[i]);

		if (strcmp(was, now) != 0)
			strv_push(&result->changes,
				  mem_printf("%s %s",
					     !*was   ? "created"
					     : !*now ? "removed"
						     : "changed",
					     display_name(plan, plan->watch.at[i])));
	}
}
