/* Decides what an undo will do, and what it must leave alone. Runs in the `cordon` process. */
#include "checkpoint/undo.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "checkpoint/classify.h"
#include "checkpoint/contents.h"
#include "checkpoint/git.h"
#include "checkpoint/repository.h"

enum { INDEX_TIME_LIMIT_MS = 10000 };

static const char changed_since[] = "changed again since";
static const char unlisted[] = "the run may not be what changed it; name it to revert it";

static bool holds_repository(const struct listing *listing, const char *directory)
{
	return listing_find(listing, path_join(directory, "HEAD")) &&
	       listing_find(listing, path_join(directory, "objects")) &&
	       listing_find(listing, path_join(directory, "refs"));
}

/* Like classify_git_directory(), but it also knows a bare repository, by its contents. */
static size_t git_directory_length(const struct undo *undo, const char *path)
{
	const struct listing *before = &undo->checkpoint->before;
	size_t length = classify_git_directory(&before->scope, path);
	const void *mark = mem_mark();

	for (const char *at = path; !length && at[1] && path_within(at, before->scope.workspace);
	     at = path_parent(at))
		if (holds_repository(before, at) || holds_repository(&undo->now, at))
			length = strlen(at);
	mem_release(mark);
	return length;
}

/* Returns the git directory whose store of objects holds `path`, or NULL. */
static const char *objects_owner(const struct undo *undo, const char *path)
{
	const struct listing *before = &undo->checkpoint->before;
	const size_t git = git_directory_length(undo, path);
	const char *at = git ? strstr(path + git, "/objects") : NULL;

	if (!at || (at[8] && at[8] != '/') || text_after(at, "/objects/info/") ||
	    strstr(at, "multi-pack-index"))
		return NULL;
	const char *owner = mem_ndup(path, (size_t)(at - path));

	return listing_find(before, path_join(owner, "HEAD")) &&
			       listing_find(before, path_join(owner, "objects"))
		       ? owner
		       : NULL;
}

static bool read_staged(const struct store *store, const struct listing *listing,
			const struct entry *index, struct capture *capture)
{
	static const char *const arguments[] = { "ls-files", "--stage", "-v", "-z", NULL };
	struct error ignored;
	struct buf bytes;
	const char *scratch = store_scratch(store, &ignored);

	*capture =
		(struct capture){ .limit = LISTING_NAMES_LIMIT, .timeout_ms = INDEX_TIME_LIMIT_MS };
	if (!scratch)
		return false;
	const bool read =
		contents_read(store, listing, index, &bytes, &ignored) == 0 &&
		file_replace_beneath(scratch, "index", bytes.data, bytes.length, &ignored) == 0 &&
		git_ask(&listing->scope, scratch, scratch, arguments, capture, &ignored) == 0;

	file_remove_tree(scratch, &ignored);
	return read && !capture->status;
}

/* `git status` rewrites the index with new timestamps. That is no change of the user's. */
static bool stages_the_same(const struct undo *undo, const struct listing *listing,
			    const struct entry *then, const struct entry *now)
{
	const struct store *store = &undo->checkpoint->store;
	struct capture a, b;

	return entry_is_file(then) && entry_is_file(now) && text_ends(now->path, "/index") &&
	       classify_git_directory(&undo->now.scope, now->path) &&
	       read_staged(store, listing, then, &a) && read_staged(store, &undo->now, now, &b) &&
	       buf_equal(&a.out, &b.out);
}

/* Whether an interrupted undo of this change can have left `now`. */
static bool is_half_undone(const struct change *change, const struct entry *now)
{
	if (now)
		return entry_is_directory(now) &&
		       (entry_is_directory(change->before) || entry_is_directory(change->after));
	return entry_is_directory(change->before) != entry_is_directory(change->after);
}

static const char *obstacle_to(const struct undo *undo, const struct change *change,
			       const struct entry *now, bool resumed)
{
	const struct entry *wanted = change->before;

	if (!listing_knows(&undo->now, change->path))
		return "it cannot be examined now";
	/* The user is told below to move such a file away. */
	const bool made_way = !now && entry_is_file(change->after) && !change->after->stored;

	if (!made_way && !compare_entries(now, change->after) &&
	    !(resumed && is_half_undone(change, now)) &&
	    !stages_the_same(undo, &undo->checkpoint->after, change->after, now))
		return changed_since;
	if (entry_is_file(wanted) && !wanted->stored)
		return mem_printf("the checkpoint left it out: %s", gap_reason(wanted->gap));
	if (entry_is_file(now) && !now->stored)
		return mem_printf("no copy of it could be kept: %s%s", gap_reason(now->gap),
				  wanted ? "; move it away, and undo again" : "");
	if (wanted && !S_ISREG(wanted->mode) && !S_ISDIR(wanted->mode) && !S_ISLNK(wanted->mode) &&
	    !S_ISFIFO(wanted->mode))
		return "a socket or a device cannot be made again";
	return NULL;
}

/* A chosen path needs the directories above it, if the run removed those. */
static bool is_chosen(const struct change *change, const struct strv *paths)
{
	if (!paths->count || path_within_any(change->path, paths))
		return true;
	strv_foreach(path, paths)
		if (path_within(path, change->path) && entry_is_directory(change->before) &&
		    !entry_is_directory(change->after))
			return true;
	return false;
}

static void add_step(struct undo *undo, const struct change *change, bool resumed)
{
	const struct listing *before = &undo->checkpoint->before;
	const struct entry *now = listing_find(&undo->now, change->path);

	/* Objects stay, because work in another worktree or since the run may refer to them. */
	if (!change->before && objects_owner(undo, change->path))
		return;
	if (compare_entries(now, change->before) && listing_knows(&undo->now, change->path))
		return;
	const char *obstacle = obstacle_to(undo, change, now, resumed);

	if (!obstacle || !stages_the_same(undo, before, change->before, now))
		list_push(undo, (struct undo_step){ change->path, now, change->before, obstacle });
}

/*
 * A run can flood the workspace, so that the second listing misses what it destroyed. Whoever
 * changed those paths, a missing one is put back. One that differs is reverted only if it is named.
 */
static void add_unlisted(struct undo *undo, const struct strv *paths)
{
	const struct checkpoint *checkpoint = undo->checkpoint;
	const struct changes changes = compare_listings(&checkpoint->before, &undo->now);

	list_foreach(change, &changes) {
		if (!change->before || listing_knows(&checkpoint->after, change->path) ||
		    !is_chosen(change, paths))
			continue;
		const char *obstacle = change->after && undo->whole
					       ? unlisted
					       : obstacle_to(undo, change, change->after, false);

		list_push(undo, (struct undo_step){ change->path, change->after, change->before,
						    obstacle });
	}
}

/* What a rename leaves as it was. */
static const char *identity_of(const struct entry *entry)
{
	return mem_printf("%llx:%llx:%llx.%lx", (unsigned long long)entry->inode,
			  (unsigned long long)entry->size,
			  (unsigned long long)entry->modified.tv_sec, entry->modified.tv_nsec);
}

/* A file that was left out cannot be restored, so it must not be removed from its new place. */
static void hold_renamed(struct undo *undo, const struct changes *changes)
{
	auto_json *left_out = json_object();

	list_foreach(change, changes)
		if (entry_is_file(change->before) && !change->before->stored &&
		    (!change->after || change->after->inode != change->before->inode))
			json_object_set_new(left_out, identity_of(change->before), json_null());
	list_foreach(step, undo)
		if (!step->obstacle && entry_is_file(step->now) &&
		    json_object_get(left_out, identity_of(step->now)))
			step->obstacle = "the run moved it here, and the checkpoint left it out";
}

/* An undo that was killed inside a directory has left it with its owner's permissions added. */
static void add_widened(struct undo *undo)
{
	const struct checkpoint *checkpoint = undo->checkpoint;

	list_foreach(wanted, &checkpoint->before) {
		if (!entry_is_directory(wanted) || (wanted->mode & S_IRWXU) == S_IRWXU)
			continue;
		const struct entry *now = listing_find(&undo->now, wanted->path);

		if (now && now->mode == (wanted->mode | S_IRWXU) &&
		    compare_entries(wanted, listing_find(&checkpoint->after, wanted->path)))
			list_push(undo, (struct undo_step){ wanted->path, now, wanted, NULL });
	}
}

static int by_path(const void *a, const void *b)
{
	return listing_order(((const struct undo_step *)a)->path,
			     ((const struct undo_step *)b)->path);
}

static const struct undo_step *find_step(const struct undo *undo, const char *path)
{
	return bsearch(&(struct undo_step){ .path = path }, undo->at, undo->count,
		       sizeof(*undo->at), by_path);
}

/* Whether the directory `top`, which the undo would remove, holds something that stays. */
static bool holds_more(const struct undo *undo, const struct entry *top)
{
	const struct entry *end = undo->now.at + undo->now.count;

	for (const struct entry *at = top + 1; at < end && path_within(at->path, top->path); at++) {
		const struct undo_step *step = find_step(undo, at->path);

		if (!step || step->obstacle)
			return true;
	}
	return top->gap != GAP_NONE;
}

static bool removes_directory(const struct undo_step *step)
{
	return !step->obstacle && entry_is_directory(step->now) &&
	       !entry_is_directory(step->wanted);
}

/* Settings and hooks describe no commit, and `cordon approve` changes them after the run. */
static bool is_setting(const char *in_git_directory)
{
	return path_within(in_git_directory, "/config") ||
	       path_within(in_git_directory, "/config.worktree") ||
	       path_within(in_git_directory, "/hooks");
}

/* Whether `path` is a ref, a log, an index or an object. No review sets those aside. */
static bool is_history(const struct undo *undo, const char *path)
{
	static const char *const patterns[] = { "*/HEAD",	 "*/index",
						"*/packed-refs", "*/refs/*",
						"*/reftable/*",	 "*/logs/*",
						"*/objects/*",	 NULL };
	const char *name = path_name(path);

	/* A submodule can have any of those names. */
	return text_matches(patterns, path + git_directory_length(undo, path), 0) &&
	       (text_equal(name, "HEAD") || !repository_name_matters(path_parent(path), name));
}

/*
 * If this run began while another was live, its checkpoint holds whatever the other had planted for
 * git to execute. A whole undo must not bring back what the other run's review set aside. This run
 * could have made up such a name, so a name never keeps git's history from being restored.
 */
static void hold_set_aside(struct undo *undo, const struct changes *changes)
{
	static const char mark[] = ".set-aside-";

	list_foreach(change, changes) {
		const char *at = change->before ? NULL : strstr(path_name(change->path), mark);

		if (!at || text_equal(at + strlen(mark), undo->checkpoint->id))
			continue;
		const char *original = mem_ndup(change->path, (size_t)(at - change->path));

		if (!git_directory_length(undo, original))
			continue;
		list_foreach(step, undo)
			if (!step->obstacle && step->wanted && !entry_is_directory(step->wanted) &&
			    path_within(step->path, original) && !is_history(undo, step->path))
				step->obstacle = "it was set aside after another run; name it to "
						 "bring it back";
	}
}

/*
 * A git directory is undone as a whole or not at all, since its refs, logs and index describe each
 * other. Lost objects are put back in any case, which can harm nothing.
 */
static void hold_git_directories(struct undo *undo)
{
	for (size_t first = 0, end; first < undo->count; first = end) {
		const char *path = undo->at[first].path;
		const size_t length = git_directory_length(undo, path);
		const char *top = length ? mem_ndup(path, length) : NULL;
		bool moved_on = false;

		for (end = first; top && end < undo->count && path_within(undo->at[end].path, top);
		     end++) {
			const struct undo_step *step = &undo->at[end];

			moved_on |=
				((step->obstacle == changed_since || step->obstacle == unlisted) &&
				 !is_setting(step->path + length)) ||
				(text_equal(step->path, top) && removes_directory(step) &&
				 holds_more(undo, step->now));
		}
		for (size_t i = first; moved_on && i < end; i++)
			if (!undo->at[i].obstacle && !objects_owner(undo, undo->at[i].path))
				undo->at[i].obstacle = "its repository was changed again since";
		end += !top;
	}
}

static bool will_have_parent(const struct undo *undo, const char *path)
{
	const void *mark = mem_mark();
	const char *parent = path_parent(path);
	const struct undo_step *step = find_step(undo, parent);
	const struct entry *then =
		step && !step->obstacle ? step->wanted : listing_find(&undo->now, parent);

	mem_release(mark);
	return entry_is_directory(then) || strv_has(&undo->now.scope.roots, path);
}

int undo_plan(struct undo *undo, const struct checkpoint *checkpoint, const struct strv *paths,
	      struct error *err)
{
	const struct changes changes = compare_listings(&checkpoint->before, &checkpoint->after);
	const bool resumed = path_exists(store_path(&checkpoint->store, checkpoint->id, UNDO_MARK));

	*undo = (struct undo){ .checkpoint = checkpoint,
			       .now = checkpoint->after,
			       .whole = !paths->count };
	if (!checkpoint->open_ended && checkpoint_present(checkpoint, &undo->now, err) < 0)
		return -1;
	list_foreach(change, &changes)
		if (is_chosen(change, paths))
			add_step(undo, change, resumed);
	if (!changes.complete)
		add_unlisted(undo, paths);
	if (resumed)
		add_widened(undo);
	if (!undo->count)
		return 0;
	qsort(undo->at, undo->count, sizeof(*undo->at), by_path);
	if (undo->whole)
		hold_set_aside(undo, &changes);
	hold_renamed(undo, &changes);
	hold_git_directories(undo);
	for (size_t i = undo->count; i-- > 0;)
		if (removes_directory(&undo->at[i]) && holds_more(undo, undo->at[i].now))
			undo->at[i].obstacle = "it holds files that stay";
	list_foreach(step, undo)
		if (!step->obstacle && step->wanted && !will_have_parent(undo, step->path))
			step->obstacle = "its directory is gone";
	return 0;
}
