/*
 * Has `git diff --no-index` compare stored contents. Runs in the `cordon` process. git sees only
 * regular files that are named by numbers, so no name, link or attribute of a run's reaches it. The
 * headers, with the real names and modes, are written here.
 */
#include "checkpoint/patch.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "checkpoint/classify.h"
#include "checkpoint/contents.h"
#include "checkpoint/git.h"

#define SECTION "diff --git "

enum {
	BATCH_FILES = 500,
	BATCH_BYTES = 16 << 20,
	OUTPUT_LIMIT = 1 << 30,
	TIME_LIMIT_MS = 120000,
	GIT_LINK = 0120000,
};

struct patches {
	struct patch *at;
	size_t count;
};

/* The part of git's output that is about one pair of files. */
struct section {
	const char *start, *end;
};

/* The mode that git would record, or 0 for what git does not track. */
static unsigned int git_mode(const struct entry *entry)
{
	if (entry_is_file(entry))
		return entry->mode & S_IXUSR ? 0100755 : 0100644;
	return entry && S_ISLNK(entry->mode) ? GIT_LINK : 0;
}

/* git shows a file that became a link, or the reverse, as a removal and then an addition. */
static bool is_split(const struct change *change)
{
	return (git_mode(change->before) == GIT_LINK) != (git_mode(change->after) == GIT_LINK);
}

static const char *quoted(const char *prefix, const char *name)
{
	struct buf out = { 0 };
	bool plain = true;

	for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
		const bool special = *at < ' ' || *at > '~' || *at == '"' || *at == '\\';

		plain &= !special && *at != ' ';
		if (special)
			buf_printf(&out, "\\%03o", *at);
		else
			buf_add(&out, at, 1);
	}
	return mem_printf(plain ? "%s%s" : "\"%s%s\"", prefix, buf_text(&out));
}

static const char *next_line(const char *line, const char *end)
{
	const char *newline = memchr(line, '\n', (size_t)(end - line));

	return newline ? newline + 1 : end;
}

static void add_body(struct patch *patch, struct section section, const char *from, const char *to)
{
	const char *line = section.start;

	for (;
	     line < section.end && !text_after(line, "@@") && !text_after(line, "GIT binary patch");
	     line = next_line(line, section.end))
		if (text_after(line, "index "))
			buf_printf(&patch->text, "index %.*s\n", (int)strcspn(line + 6, " \n"),
				   line + 6);
	if (line == section.end)
		return;
	const bool binary = *line != '@';

	patch->binary |= binary;
	if (!binary)
		buf_printf(&patch->text, "--- %s\n+++ %s\n", from, to);
	buf_add(&patch->text, line, (size_t)(section.end - line));
	for (; !binary && line < section.end; line = next_line(line, section.end)) {
		patch->insertions += *line == '+';
		patch->deletions += *line == '-';
	}
}

static void add_section(struct patch *patch, unsigned int earlier, unsigned int later,
			struct section section)
{
	const char *from = quoted("a/", patch->name), *to = quoted("b/", patch->name);

	if (earlier == later && !section.start)
		return;
	buf_printf(&patch->text, SECTION "%s %s\n", from, to);
	if (!earlier || !later)
		buf_printf(&patch->text, "%s file mode %o\n", earlier ? "deleted" : "new",
			   earlier | later);
	else if (earlier != later)
		buf_printf(&patch->text, "old mode %o\nnew mode %o\n", earlier, later);
	if (section.start)
		add_body(patch, section, earlier ? from : "/dev/null", later ? to : "/dev/null");
}

static const char *kind_of(const struct entry *entry)
{
	return S_ISDIR(entry->mode)    ? "directory"
	       : S_ISFIFO(entry->mode) ? "FIFO"
				       : "socket or device";
}

static const char *note_on(const struct change *change)
{
	const struct entry *earlier = change->before, *later = change->after;

	if (earlier && later && (earlier->mode & S_IFMT) == (later->mode & S_IFMT))
		return earlier->mode == later->mode || git_mode(earlier) != git_mode(later)
			       ? NULL
			       : mem_printf("its mode went from %04o to %04o",
					    earlier->mode & ALLPERMS, later->mode & ALLPERMS);
	if (later && !git_mode(later))
		return mem_printf("it is a %s", kind_of(later));
	return earlier && !git_mode(earlier) ? mem_printf("it was a %s", kind_of(earlier)) : NULL;
}

/* Writes one side of a pair as the file SIDE/NUMBER in `scratch`. */
static int write_side(const struct checkpoint *checkpoint, const struct entry *entry, bool after,
		      const char *scratch, size_t number, struct error *err)
{
	const struct listing *listing = after ? &checkpoint->after : &checkpoint->before;
	struct buf bytes = { 0 };

	if (!git_mode(entry))
		return 0;
	if (entry->target)
		buf_puts(&bytes, entry->target);
	else if (contents_read(&checkpoint->store, listing, entry, &bytes, err) < 0)
		return error_prefix(err, "%s", entry->path);
	return file_replace(mem_printf("%s/%c/%zu", scratch, after ? 'b' : 'a', number), bytes.data,
			    bytes.length, 0600, err);
}

static const struct entry *unstored_side(const struct change *change)
{
	if (entry_is_file(change->before) && !change->before->stored)
		return change->before;
	return entry_is_file(change->after) && !change->after->stored ? change->after : NULL;
}

/* Patch i has the numbers 2i and, for the second half of a split change, 2i + 1. */
static int run_git(const struct checkpoint *checkpoint, const struct patches *batch,
		   const char *scratch, struct capture *capture, struct error *err)
{
	static const char *const arguments[] = { "diff",
						 "--no-index",
						 "--binary",
						 "--full-index",
						 "--no-renames",
						 "--no-ext-diff",
						 "--no-textconv",
						 "--no-color",
						 "a",
						 "b",
						 NULL };

	if (file_make_beneath(scratch, "a", err) < 0 || file_make_beneath(scratch, "b", err) < 0)
		return -1;
	for (size_t i = 0; i < batch->count; i++) {
		const struct change *change = batch->at[i].change;

		if (!unstored_side(change) &&
		    (write_side(checkpoint, change->before, false, scratch, 2 * i, err) < 0 ||
		     write_side(checkpoint, change->after, true, scratch, 2 * i + is_split(change),
				err) < 0))
			return -1;
	}
	return git_ask(&checkpoint->before.scope, scratch, scratch, arguments, capture, err);
}

/* Every line of a file's contents gets a prefix, so none can be taken for the start of a section.
 */
static struct section *split_output(const struct buf *output, size_t count)
{
	struct section *sections = mem_alloc(count * sizeof(*sections)), *open = NULL;
	const char *end = buf_text(output) + output->length;

	for (const char *line = buf_text(output), *next; line < end; line = next) {
		next = next_line(line, end);
		if (text_after(line, SECTION)) {
			const size_t number = strtoul(line + strcspn(line, "0123456789"), NULL, 10);

			open = number < count ? &sections[number] : NULL;
			if (open)
				open->start = next;
		}
		if (open)
			open->end = next;
	}
	return sections;
}

static void fill(struct patch *patch, const struct section pair[2])
{
	const struct change *change = patch->change;
	const unsigned int earlier = git_mode(change->before), later = git_mode(change->after);
	const struct entry *unstored = unstored_side(change);

	patch->note =
		unstored ? mem_printf("its contents were not stored: %s", gap_reason(unstored->gap))
			 : note_on(change);
	if (unstored)
		return;
	add_section(patch, earlier, is_split(change) ? 0 : later, pair[0]);
	if (is_split(change))
		add_section(patch, 0, later, pair[1]);
}

static int fill_batch(const struct checkpoint *checkpoint, const struct patches *batch,
		      struct error *err)
{
	struct capture capture = { .limit = OUTPUT_LIMIT, .timeout_ms = TIME_LIMIT_MS };
	const char *scratch = store_scratch(&checkpoint->store, err);
	struct error ignored;

	if (!scratch)
		return -1;
	const int result = run_git(checkpoint, batch, scratch, &capture, err);

	file_remove_tree(scratch, &ignored);
	if (result < 0)
		return -1;
	if (capture.status && !capture.out.length)
		return error_set(err, "git diff failed: %.500s", buf_text(&capture.errors));
	const struct section *sections = split_output(&capture.out, 2 * batch->count);

	for (size_t i = 0; i < batch->count; i++)
		fill(&batch->at[i], &sections[2 * i]);
	return 0;
}

static bool is_named_in_git(const struct scope *scope, const struct strv *paths, const char *path)
{
	strv_foreach(each, paths)
		if (path_within(path, each) && classify_git_directory(scope, each))
			return true;
	return false;
}

static struct patches choose(const struct changes *changes, const struct strv *paths)
{
	const struct scope *scope = &changes->before->scope;
	struct patches first = { 0 }, rest = { 0 };

	list_foreach(change, changes) {
		if (change->implied || (paths->count && !path_within_any(change->path, paths)))
			continue;
		const struct patch patch = { .change = change,
					     .name = scope_name(scope, change->path),
					     .executes = classify_executes(scope, change->path),
					     .in_git = classify_git_directory(scope,
									      change->path) != 0 };

		if (patch.executes)
			list_push(&first, patch);
		else if (!patch.in_git || is_named_in_git(scope, paths, change->path))
			list_push(&rest, patch);
	}
	list_foreach(patch, &rest)
		list_push(&first, *patch);
	return first;
}

static uint64_t stored_size(const struct entry *entry)
{
	return entry && entry->stored ? entry->size : 0;
}

int patch_each(const struct checkpoint *checkpoint, const struct strv *paths,
	       void (*take)(void *context, const struct patch *patch), void *context,
	       struct error *err)
{
	const struct changes changes = compare_listings(&checkpoint->before, &checkpoint->after);
	const struct patches all = choose(&changes, paths);

	for (size_t done = 0; done < all.count;) {
		struct patches batch = { all.at + done, 0 };
		const void *mark = mem_mark();

		for (uint64_t bytes = 0;
		     done < all.count && batch.count < BATCH_FILES && bytes < BATCH_BYTES;
		     done++, batch.count++)
			bytes += stored_size(all.at[done].change->before) +
				 stored_size(all.at[done].change->after);
		if (fill_batch(checkpoint, &batch, err) < 0)
			return -1;
		list_foreach(patch, &batch)
			take(context, patch);
		mem_release(mark);
	}
	return 0;
}
