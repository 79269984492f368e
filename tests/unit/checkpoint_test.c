/* Checkpoints: undo on random trees, the limits, the stored format and pruning. */
#include "unit.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "checkpoint/contents.h"
#include "checkpoint/cursor.h"
#include "checkpoint/format.h"
#include "checkpoint/prune.h"
#include "checkpoint/undo.h"

enum { SEEDS = 60 };

static uint64_t state;
static struct error err;

static size_t below(size_t limit)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (size_t)(state >> 33) % limit;
}

/* There are few names, so that changes often meet at one path. */
static const char *random_path(const char *top)
{
	static const char *const names[] = { "a",	  "a.b",      "a b", "-r",
					     "new\nline", "\xff\xfe", ".git" };
	const char *path = path_join(top, names[below(COUNT(names))]);
	struct stat status;

	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && below(5) ? random_path(path)
										: path;
}

/* Any of these may fail, as it may for an agent. */
static void change_at_random(const char *top, const char *outside)
{
	static const mode_t modes[] = { 0, 0111, 0400, 0500, 0600, 0644, 0755, 01777 };
	const char *path = random_path(top), *text = mem_printf("%zu", below(20));
	struct stat status;
	const bool is_link = lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
	const size_t choice = below(12);

	if (choice < 3)
		(void)mkdir(path, 0755);
	else if (choice < 6)
		file_replace(path, text, below(strlen(text) + 1), 0644, &err);
	else if (choice == 6)
		(void)!symlink(below(2) ? outside : "a", path);
	else if (choice == 7)
		(void)mkfifo(path, 0640);
	else if (choice == 8 && !is_link)
		(void)chmod(path, modes[below(COUNT(modes))]);
	else if (choice == 9)
		(void)rename(path, random_path(top));
	else if (choice == 10)
		(void)!linkat(AT_FDCWD, path, AT_FDCWD, random_path(top), 0);
	else if (choice == 11)
		file_remove_tree(path, &err);
}

/* Describes a tree by path names, without the code under test. */
static void describe(const char *path, struct buf *out)
{
	char target[256] = "";
	struct stat status;

	assert_int_equal(lstat(path, &status), 0);
	buf_printf(out, "%s %o ", path, status.st_mode);
	if (S_ISLNK(status.st_mode)) {
		assert_true(readlink(path, target, sizeof(target) - 1) > 0);
		buf_printf(out, "%s\n", target);
		return;
	}
	assert_int_equal(chmod(path, 0700), 0);
	buf_printf(out, "%s\n", S_ISREG(status.st_mode) ? digest_file(path, &err) : "");
	const struct strv names = file_list(path);

	strv_foreach(name, &names)
		describe(path_join(path, name), out);
	assert_int_equal(chmod(path, status.st_mode & 07777), 0);
}

static const char *description(const char *path)
{
	struct buf out = { 0 };

	describe(path, &out);
	return buf_text(&out);
}

static struct scope new_scope(const char *name)
{
	struct scope scope = { .workspace = path_join(path_current(&err), name) };

	assert_int_equal(mkdir(name, 0755), 0);
	strv_push(&scope.roots, scope.workspace);
	return scope;
}

/* Returns the id of the undo's own checkpoint. */
static const char *undo_whole(const char *id)
{
	struct checkpoint checkpoint;
	struct undo undo;

	assert_int_equal(checkpoint_load(&checkpoint, id, &err), 1);
	assert_int_equal(undo_plan(&undo, &checkpoint, &(struct strv){ 0 }, &err), 0);
	assert_int_equal(undo_apply(&undo, &err), 0);
	list_foreach(step, &undo)
		if (step->obstacle)
			fail_msg("%s: %s", text_escape(step->path), step->obstacle);
	store_close(&checkpoint.store);
	return undo.id;
}

static void undo_gives_the_first_tree_back(void **unused)
{
	const char *outside = new_scope("outside").workspace;
	size_t changed = 0;

	(void)unused;
	unit_put("outside/a", "canary");
	const char *untouched = description(outside);

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		const struct scope scope = new_scope(mem_printf("seed-%d", (int)seed));
		struct checkpoint checkpoint;

		state = seed;
		for (size_t i = 0; i < 150; i++)
			change_at_random(scope.workspace, outside);
		const char *first = description(scope.workspace);

		assert_int_equal(checkpoint_begin(&checkpoint, clock_new_id('r'), &scope, &err), 0);
		for (size_t i = below(100) + 1; i; i--)
			change_at_random(scope.workspace, outside);
		/* Every other run is one that was killed. */
		if (seed % 2)
			assert_int_equal(checkpoint_end(&checkpoint, &err), 0);
		const char *second = description(scope.workspace),
			   *undo = undo_whole(checkpoint.id);

		changed += strcmp(first, second) != 0;
		assert_string_equal(description(scope.workspace), first);
		undo_whole(undo);
		assert_string_equal(description(scope.workspace), second);
	}
	assert_true(changed > SEEDS * 3 / 4);
	assert_string_equal(description(outside), untouched);
}

static const struct entry *entry_at(const struct listing *listing, const char *name)
{
	const struct entry *entry =
		listing_find(listing, path_join(listing->scope.workspace, name));

	assert_non_null(entry);
	return entry;
}

static void limits_leave_ignored_directories_out_first(void **unused)
{
	const struct scope scope = new_scope("work");
	auto_store struct store store = { .lock = -1 };

	(void)unused;
	unit_put("work/.gitignore", "build/\n");
	unit_put("work/build/deep/output", "0123456789");
	unit_put("work/large", "0123456789 0123456789");
	unit_put("work/source/main", "0123456789");
	struct listing listing = listing_take(&scope, 0), late = listing_take(&scope, 0);

	assert_int_equal(store_open(&store, scope.workspace, &err), 0);
	assert_int_equal(contents_store(&store, &listing, &(struct listing){ 0 },
					&(struct contents_limits){ 20, 20, 60000 }, &err),
			 0);
	assert_true(entry_at(&listing, "source/main")->stored);
	assert_int_equal(entry_at(&listing, "large")->gap, GAP_TOO_LARGE);
	assert_int_equal(entry_at(&listing, "build/deep/output")->gap, GAP_NO_ROOM);

	/* With no time to read anything, only what is stored already is covered. */
	listing.taken.tv_sec += 10;
	assert_int_equal(contents_store(&store, &late, &listing,
					&(struct contents_limits){ 99, 99, 0 }, &err),
			 0);
	assert_true(entry_at(&late, "source/main")->stored);
	assert_int_equal(entry_at(&late, "build/deep/output")->gap, GAP_NO_TIME);
}

static void a_tree_past_the_depth_limit_is_incomplete(void **unused)
{
	const struct scope scope = new_scope("work");
	const struct listing before = listing_take(&scope, 0);
	const char *path = "work";

	(void)unused;
	for (size_t i = 0; i <= CURSOR_DEPTH_LIMIT; i++)
		assert_int_equal(mkdir(path = path_join(path, "d"), 0755), 0);
	struct listing after = listing_take(&scope, 0);

	assert_int_equal(after.at[after.count - 1].gap, GAP_TOO_DEEP);
	assert_false(compare_listings(&before, &after).complete);
	assert_int_equal(rmdir(path), 0);
	after = listing_take(&scope, 0);
	assert_true(compare_listings(&before, &after).complete);
}

/* The paths alone fit. They are long, so that a few thousand links reach the limit. */
static void link_targets_count_towards_the_size_limit(void **unused)
{
	enum { DEPTH = 60, NAME = 250, TARGET = 1000, SPARE_LINKS = 100 };
	const struct scope scope = new_scope("work");
	const char *name = mem_printf("%0*d", NAME, 0);
	const size_t path = strlen(scope.workspace) + (size_t)DEPTH * (NAME + 1) + strlen("/00000");
	const size_t links = LISTING_NAMES_LIMIT / (path + TARGET) + SPARE_LINKS;
	size_t bytes = 0;

	(void)unused;
	assert_true((links + DEPTH) * path < LISTING_NAMES_LIMIT);
	assert_int_equal(chdir("work"), 0);
	for (size_t i = 0; i < DEPTH; i++)
		assert_int_equal(mkdir(name, 0755) || chdir(name), 0);
	assert_int_equal(symlink(mem_printf("%0*d", TARGET, 0), "00000"), 0);
	for (size_t i = 1; i < links; i++)
		assert_int_equal(linkat(AT_FDCWD, "00000", AT_FDCWD, mem_printf("%05zu", i), 0), 0);
	const void *mark = mem_mark();
	const int64_t start = clock_ms();
	const struct listing listing = listing_take(&scope, 0);

	/* On a busy machine the time limit may come first. */
	if (clock_ms() - start <= LISTING_TIME_LIMIT_MS) {
		assert_true(listing.count > DEPTH + 1);
		assert_int_equal(listing.at[DEPTH].gap, GAP_TOO_MANY);
	}
	list_foreach(entry, &listing)
		bytes += strlen(entry->path) + (entry->target ? strlen(entry->target) : 0);
	assert_true(bytes <= LISTING_NAMES_LIMIT + TARGET + strlen(scope.workspace));
	mem_release(mark);
}

/* Plans an undo of `name`, or of everything, and takes its steps. */
static struct undo undo_of(const struct checkpoint *checkpoint, const char *name)
{
	struct strv paths = { 0 };
	struct undo undo;

	if (name)
		strv_push(&paths, path_join(checkpoint->before.scope.workspace, name));
	assert_int_equal(undo_plan(&undo, checkpoint, &paths, &err), 0);
	assert_int_equal(undo_apply(&undo, &err), 0);
	return undo;
}

static void undo_keeps_the_only_copy_of_a_file_that_was_renamed(void **unused)
{
	const struct scope scope = new_scope("work");
	struct checkpoint checkpoint;

	(void)unused;
	unit_put("work/data", "mine");
	assert_int_equal(checkpoint_begin(&checkpoint, clock_new_id('r'), &scope, &err), 0);
	checkpoint.before.at[1].stored = false;
	checkpoint.before.at[1].gap = GAP_NO_TIME;
	assert_int_equal(rename("work/data", "work/moved"), 0);
	unit_put("work/new", "the run's");
	assert_int_equal(checkpoint_end(&checkpoint, &err), 0);
	undo_of(&checkpoint, NULL);
	assert_true(path_exists("work/moved"));
	assert_false(path_exists("work/new"));
}

/* Ends a run as if its second listing had met the limit on files at the root. */
static void end_flooded(struct checkpoint *checkpoint)
{
	assert_int_equal(checkpoint_end(checkpoint, &err), 0);
	checkpoint->after.count = 1;
	checkpoint->after.at->gap = GAP_TOO_MANY;
}

static void undo_restores_what_a_flooded_second_listing_missed(void **unused)
{
	const struct scope scope = new_scope("work");
	struct checkpoint checkpoint;

	(void)unused;
	unit_put("work/changed", "mine");
	unit_put("work/source/removed", "mine");
	assert_int_equal(checkpoint_begin(&checkpoint, clock_new_id('r'), &scope, &err), 0);
	unit_put("work/changed", "theirs");
	unit_put("work/added", "theirs");
	assert_int_equal(file_remove_tree("work/source", &err), 0);
	end_flooded(&checkpoint);
	undo_of(&checkpoint, NULL);
	assert_true(text_equal(file_text("work/source/removed"), "mine"));
	assert_string_equal(file_text("work/changed"), "theirs");
	undo_of(&checkpoint, "changed");
	assert_string_equal(file_text("work/changed"), "mine");
	assert_true(path_exists("work/added"));
}

/* A loose ref that came back would hide the newer, packed one. */
static void undo_restores_no_part_of_an_unlisted_repository_that_moved_on(void **unused)
{
	const struct scope scope = new_scope("work");
	struct checkpoint checkpoint;

	(void)unused;
	unit_put("work/.git/packed-refs", "");
	unit_put("work/.git/refs/heads/main", "old");
	assert_int_equal(checkpoint_begin(&checkpoint, clock_new_id('r'), &scope, &err), 0);
	end_flooded(&checkpoint);
	unit_put("work/.git/packed-refs", "new");
	assert_int_equal(remove("work/.git/refs/heads/main"), 0);
	undo_of(&checkpoint, NULL);
	assert_false(path_exists("work/.git/refs/heads/main"));
	undo_of(&checkpoint, ".git");
	assert_true(path_exists("work/.git/refs/heads/main"));
}

static void a_listing_that_is_damaged_or_leaves_its_root_is_refused(void **unused)
{
	const struct scope scope = new_scope("work");
	struct listing decoded;

	(void)unused;
	unit_put("work/file", "text");
	const struct listing listing = listing_take(&scope, 0);
	struct buf bytes = format_encode(&listing);

	assert_int_equal(format_decode(&bytes, &decoded, &err), 0);
	for (size_t i = 0; i < bytes.length; i++) {
		bytes.data[i] ^= 4;
		assert_int_equal(format_decode(&bytes, &decoded, &err), -1);
		bytes.data[i] ^= 4;
	}
	const char *const escapes[] = { "work/../x", "work//x", "work/.", "workshop", NULL };

	for (const char *const *name = escapes; *name; name++) {
		listing.at[1].path = path_join(path_current(&err), *name);
		bytes = format_encode(&listing);
		assert_int_equal(format_decode(&bytes, &decoded, &err), -1);
	}
}

static void pruning_keeps_what_the_remaining_checkpoints_need(void **unused)
{
	const struct scope scope = new_scope("work");
	struct checkpoint taken[3];

	(void)unused;
	unit_put("work/constant", "in the first pack");
	for (size_t i = 0; i < COUNT(taken); i++) {
		unit_put("work/file", mem_printf("%zu", i));
		usleep(2000); /* Ids sort by the millisecond. */
		assert_int_equal(checkpoint_begin(&taken[i], clock_new_id('r'), &scope, &err), 0);
	}
	const char *directory = taken[0].store.directory, *expected = description("work");

	prune_store(&prune_limits, NULL);
	assert_int_equal(file_list(directory).count, 6);
	prune_store(&(struct prune_limits){ INT64_MAX, UINT64_MAX, 2, 0 }, NULL);
	assert_string_equal(*store_ids(directory).at, taken[1].id);
	prune_store(&(struct prune_limits){ INT64_MAX, 1, 100, 0 }, taken[2].id);
	assert_int_equal(file_list(directory).count, 3);
	assert_int_equal(file_remove_tree("work", &err), 0);
	undo_whole(taken[2].id);
	assert_string_equal(description("work"), expected);
	prune_store(&(struct prune_limits){ -1, UINT64_MAX, 100, 0 }, NULL);
	assert_false(path_exists(directory));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		unit_scratch_test(undo_gives_the_first_tree_back),
		unit_scratch_test(limits_leave_ignored_directories_out_first),
		unit_scratch_test(a_tree_past_the_depth_limit_is_incomplete),
		unit_scratch_test(link_targets_count_towards_the_size_limit),
		unit_scratch_test(undo_keeps_the_only_copy_of_a_file_that_was_renamed),
		unit_scratch_test(undo_restores_what_a_flooded_second_listing_missed),
		unit_scratch_test(undo_restores_no_part_of_an_unlisted_repository_that_moved_on),
		unit_scratch_test(a_listing_that_is_damaged_or_leaves_its_root_is_refused),
		unit_scratch_test(pruning_keeps_what_the_remaining_checkpoints_need),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
