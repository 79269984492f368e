/*
 * The three-way merge between a real path, a run's copy of it and their common base. Runs in the
 * `cordon` process. The copy is always hostile, and the real path and its directory may be.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/git/directory.h"
#include "sandbox/git/remotes.h"
#include "sandbox/git/store.h"

enum { IMAGE_LIMIT = 32 << 20 };

/* An image, and the entries that were parsed from it. */
struct version {
	struct buf image;
	struct git_entries entries;
};

struct merge {
	struct git_store *store;
	struct git_directory directory;
	struct version real;
	struct git_entries held;
	struct error *err;
};

static const char *trusted_file(const struct git_store *store)
{
	return path_join(store->directory, "trusted");
}

static int save_image(const char *file, const struct buf *image, struct error *err)
{
	struct buf saved = { 0 };

	if (file_read(file, IMAGE_LIMIT, &saved, err) == 0 && buf_equal(&saved, image))
		return 0;
	return file_replace(file, buf_text(image), image->length, 0600, err);
}

static int parse(const struct merge *merge, struct version *version)
{
	const struct git_store *store = merge->store;

	return store->format->parse(&store->tool, &version->image, &version->entries, merge->err);
}

static int apply(const struct merge *merge, struct buf *image, const struct git_entries *changes)
{
	return merge->store->format->apply(&merge->store->tool, image, changes, merge->err);
}

static int read_real(struct merge *merge)
{
	return merge->store->format->read(merge->directory.fd, merge->directory.name,
					  &merge->real.image, merge->err);
}

static int write_real(const struct merge *merge, const struct buf *image)
{
	return merge->store->format->write(merge->directory.fd, merge->directory.name, image,
					   merge->err);
}

static int read_copy(const struct merge *merge, struct buf *image)
{
	const struct git_store *store = merge->store;

	chmod(store->copy, store->hooks ? 0755 : 0644); /* The run may have closed it. */
	return store->format->read(AT_FDCWD, store->copy, image, merge->err);
}

static int write_copy(const struct merge *merge, const struct buf *image)
{
	return merge->store->format->write(AT_FDCWD, merge->store->copy, image, merge->err);
}

static int open_parent(struct merge *merge)
{
	return git_directory_open(&merge->directory, merge->store->path, merge->err);
}

static void close_merge(struct merge *merge)
{
	git_directory_close(&merge->directory);
}

static bool is_harmless(const struct merge *merge, const struct git_entry *change,
			const struct version *trusted, const struct version *later)
{
	return !merge->store->hooks &&
	       git_change_is_harmless(change, &trusted->entries, &later->entries);
}

/* Moves each change of the real path that is not harmless to the copy. */
static int move_to_copy(struct merge *merge, struct version *trusted)
{
	struct git_entries kept = { 0 }, moved = { 0 };
	struct buf copy, screened = trusted->image;

	if (parse(merge, &merge->real) < 0 || parse(merge, trusted) < 0)
		return -1;
	const struct git_entries changes =
		git_entries_compare(&trusted->entries, &merge->real.entries);

	list_foreach(change, &changes) {
		struct git_entries *list =
			is_harmless(merge, change, trusted, &merge->real) ? &kept : &moved;

		list_push(list, *change);
	}
	if (git_remotes_record(&kept, merge->err) < 0)
		return -1;
	if (!moved.count)
		return 0;
	if (apply(merge, &screened, &kept) < 0 || read_copy(merge, &copy) < 0 ||
	    apply(merge, &copy, &moved) < 0 || write_copy(merge, &copy) < 0 ||
	    write_real(merge, &screened) < 0)
		return -1;
	merge->real.image = screened;
	merge->store->told = "";
	strv_push(&merge->store->notices,
		  mem_printf("set aside %zu change%s to the real %s, which a run could have made",
			     moved.count, moved.count > 1 ? "s" : "",
			     git_store_name(merge->store)));
	return 0;
}

/*
 * Leaves the screened image in `real`. The real path is not read again afterwards, because a live
 * run could have changed it. If the changes cannot be told apart, all of them give way.
 */
static int screen_real(struct merge *merge, struct version *trusted)
{
	if (read_real(merge) == 0 &&
	    (buf_equal(&merge->real.image, &trusted->image) || move_to_copy(merge, trusted) == 0))
		return 0;
	const char *cause = mem_dup(merge->err->text);
	const char *aside =
		git_directory_set_aside(&merge->directory, merge->directory.name, merge->err);

	if ((!aside && merge->err->errnum != ENOENT) || write_real(merge, &trusted->image) < 0)
		return -1;
	merge->real.image = trusted->image;
	strv_push(&merge->store->notices,
		  mem_printf(
			  "put back the earlier %s, because the new one cannot be checked (%s)%s%s",
			  git_store_name(merge->store), cause, aside ? ", and kept that as " : "",
			  aside ? aside : ""));
	return 0;
}

/* Starts the copy again from `image`. A damaged copy is kept beside it. */
static int reset_copy(const struct merge *merge, const struct buf *image, const char *cause)
{
	struct git_store *store = merge->store;
	const char *kept = git_store_file(store, "damaged");
	const struct strv names = store->hooks ? file_list(store->copy) : (struct strv){ 0 };
	struct buf damaged = { 0 };
	struct error ignored;

	if (cause && store->hooks) {
		file_remove_tree(kept, &ignored);
		mkdir(kept, 0700);
		strv_foreach(name, &names)
			if (rename(path_join(store->copy, name), path_join(kept, name)) < 0)
				file_remove_tree(path_join(store->copy, name), &ignored);
	} else if (cause) {
		file_read(store->copy, IMAGE_LIMIT, &damaged, &ignored);
		save_image(kept, &damaged, &ignored);
	}
	if (cause)
		strv_push(&store->notices,
			  mem_printf("dropped the run's changes to %s (%s), and kept them as %s",
				     git_store_name(store), cause, kept));
	return write_copy(merge, image) < 0
		       ? -1
		       : save_image(git_store_file(store, "base"), image, merge->err);
}

/*
 * Sorts the copy's changes into `held` and those that go into `merged`, and makes `copy` anew on
 * top of that. Where the host has changed a harmless setting too, the host's value stays.
 */
static int combine(struct merge *merge, struct version *base, struct version *copy,
		   struct buf *merged)
{
	struct git_entries harmless = { 0 };

	if (read_copy(merge, &copy->image) < 0)
		return -1;
	if (buf_equal(&copy->image, &base->image)) {
		copy->image = *merged;
		return 0;
	}
	if (parse(merge, copy) < 0 || parse(merge, base) < 0 || parse(merge, &merge->real) < 0)
		return -1;
	const struct git_entries changes = git_entries_compare(&base->entries, &copy->entries);

	list_foreach(change, &changes) {
		const struct buf *real = git_entries_get(&merge->real.entries, change->name);

		if (buf_equal(real, &change->value))
			continue;
		if (!is_harmless(merge, change, &merge->real, copy))
			list_push(&merge->held, *change);
		else if (buf_equal(real, git_entries_get(&base->entries, change->name)))
			list_push(&harmless, *change);
	}
	if (git_remotes_record(&harmless, merge->err) < 0 || apply(merge, merged, &harmless) < 0)
		return -1;
	if (merge->held.count && buf_equal(merged, &base->image))
		return 0;
	copy->image = *merged;
	return apply(merge, &copy->image, &merge->held);
}

/* The base is saved last, so that a merge that is cut short is simply made again. */
static int merge_copy(struct merge *merge, struct version *base)
{
	const struct git_store *store = merge->store;
	struct version copy = { 0 };

	/* Without git nothing can be parsed, which must not pass for a damaged copy. */
	if (!store->hooks && !custody_find("git", store->tool.agent_writable, merge->err))
		return -1;
	struct buf merged = merge->real.image;

	if (combine(merge, base, &copy, &merged) < 0) {
		const char *cause = mem_dup(merge->err->text);

		merge->held = (struct git_entries){ 0 };
		return parse(merge, &merge->real) < 0
			       ? -1
			       : reset_copy(merge, &merge->real.image, cause);
	}
	if ((!buf_equal(&merged, &merge->real.image) && write_real(merge, &merged) < 0) ||
	    write_copy(merge, &copy.image) < 0)
		return -1;
	merge->real.image = merged;
	return save_image(git_store_file(store, "base"), &merged, merge->err);
}

/* Loads a saved image. Returns 1, or 0 if there is none yet, or -1. */
static int load(const char *file, struct buf *image, struct error *err)
{
	if (file_read(file, IMAGE_LIMIT, image, err) == 0)
		return 1;
	return err->errnum == ENOENT ? 0 : -1;
}

static const char *current_stamp(const struct merge *merge)
{
	const struct git_store *store = merge->store;
	const char *real = store->format->stamp(merge->directory.fd, merge->directory.name);
	const char *copy = store->format->stamp(AT_FDCWD, store->copy);
	struct stat trusted;

	return real && copy && stat(trusted_file(store), &trusted) == 0
		       ? mem_printf("%s %s %s", real, copy, file_stamp(&trusted))
		       : "";
}

static const char *digest_of(const struct git_entries *changes)
{
	struct buf all = { 0 };

	list_foreach(change, changes) {
		buf_printf(&all, "%zu %s %zu ", strlen(change->name), change->name,
			   change->value.length);
		buf_add(&all, buf_text(&change->value), change->value.length);
	}
	return digest_bytes(buf_text(&all), all.length);
}

/* `stamp` is from before the merge, so that a change made meanwhile is not taken as merged. */
static int merge_all(struct merge *merge, bool screen, const char *stamp)
{
	struct git_store *store = merge->store;
	struct version trusted = { 0 }, base = { 0 };
	const int has_trusted = load(trusted_file(store), &trusted.image, merge->err);
	const int has_base = load(git_store_file(store, "base"), &base.image, merge->err);

	merge->held = (struct git_entries){ 0 };
	if (has_trusted < 0 || has_base < 0)
		return -1;
	screen = screen && has_trusted;
	if ((!store->hooks && git_directory_lock(&merge->directory, screen, merge->err) < 0) ||
	    (!screen && read_real(merge) < 0))
		return -1;
	if (!has_base) {
		base.image = screen ? trusted.image : merge->real.image;
		if (reset_copy(merge, &base.image, NULL) < 0)
			return -1;
	}
	if ((screen && screen_real(merge, &trusted) < 0) || merge_copy(merge, &base) < 0 ||
	    save_image(trusted_file(store), &merge->real.image, merge->err) < 0)
		return -1;
	store->stamp = stamp;
	store->digest = digest_of(&merge->held);
	store->held = (struct strv){ 0 };
	list_foreach(change, &merge->held)
		strv_push(&store->held, change->name);
	if (!store->held.count)
		store->told = "";
	return git_store_save_state(store, merge->err);
}

static bool is_as_trusted(struct merge *merge)
{
	struct buf trusted = { 0 };

	return load(trusted_file(merge->store), &trusted, merge->err) > 0 &&
	       read_real(merge) == 0 && buf_equal(&merge->real.image, &trusted);
}

int git_reconcile(struct git_store *store, bool screen, struct error *err)
{
	__attribute__((cleanup(close_merge))) struct merge merge = { store, { -1 }, .err = err };

	git_store_load_state(store);
	if (open_parent(&merge) < 0)
		return -1;
	const char *stamp = current_stamp(&merge);

	/* A run can bring an earlier stamp back, so a stamp alone lets no real path pass. */
	if (*stamp && text_equal(stamp, store->stamp) && (!screen || is_as_trusted(&merge)))
		return 0;
	return merge_all(&merge, screen, stamp);
}

/* Merges for a caller that is not a run, and so may be the first cordon after a killed one. */
static int merge_outside_run(struct merge *merge)
{
	auto_close int users = git_store_open_users(merge->store, merge->err);

	git_store_load_state(merge->store);
	if (users < 0 || open_parent(merge) < 0 ||
	    merge_all(merge, git_store_is_exposed(users), "") < 0)
		return -1;
	git_store_release(users);
	return merge->held.count ? parse(merge, &merge->real) : 0;
}

int git_held_list(struct git_store *store, struct git_entries *changes, struct git_entries *real,
		  struct error *err)
{
	auto_close int lock = git_store_lock(store, err);
	__attribute__((cleanup(close_merge))) struct merge merge = { store, { -1 }, .err = err };

	if (lock < 0 || merge_outside_run(&merge) < 0)
		return -1;
	*changes = merge.held;
	*real = merge.real.entries;
	return 0;
}

int git_held_decide(struct git_store *store, const struct git_entries *changes, bool discard,
		    struct error *err)
{
	auto_close int lock = git_store_lock(store, err);
	__attribute__((cleanup(close_merge))) struct merge merge = { store, { -1 }, .err = err };

	if (lock < 0 || merge_outside_run(&merge) < 0)
		return -1;
	if (!text_equal(store->digest, digest_of(changes)))
		return error_set(err, "what is held has changed since it was shown; try again");
	struct buf image = merge.real.image;

	if (discard ? write_copy(&merge, &image) < 0
		    : apply(&merge, &image, changes) < 0 || write_real(&merge, &image) < 0 ||
			      save_image(trusted_file(store), &image, err) < 0)
		return -1;
	return merge_all(&merge, true, "");
}
