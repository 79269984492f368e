#include "probe/cache.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/host.h"
#include "base/path.h"
#include "base/places.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/version.h"
#include "sandbox/egress/rung.h"
#include "probe/select.h"

#define DIRECTORY "probes"
#define LOCK "lock"

enum { LOCK_WAIT_MS = 120000, KEEP_SECONDS = 30 * 24 * 3600, PAGE_LIMIT = 24 };

static const char *file_path(void)
{
	const char *key = mem_printf("%s\n%s\n%s\n%s\n%s", host()->name, host()->kernel,
				     host()->domain, cordon_boundary, cordon_version);

	return mem_printf("%s/" DIRECTORY "/%s", places()->state, digest_key(key));
}

static struct trial blank_trial(const struct book *book, const struct boundary *boundary)
{
	struct trial trial = { .boundary = *boundary };

	trial.boundary.egress = boundary->rung == RUNG_NONE ? EGRESS_OPEN : EGRESS_WALL;
	trial.image = boundary->confinement == CONFINEMENT_CONTAINER ? book->image : NULL;
	return trial;
}

static const char *name_of(const struct trial *trial)
{
	const struct boundary *boundary = &trial->boundary;

	return mem_printf("%s %s %s %s", confinement_names[boundary->confinement],
			  isolation_names[boundary->isolation],
			  boundary->rung == RUNG_NONE ? "-" : rung_names[boundary->rung],
			  trial->image ? digest_key(trial->image) : "-");
}

static struct page *page_named(const struct book *book, const char *name)
{
	list_foreach(page, book)
		if (strcmp(page->name, name) == 0)
			return page;
	return NULL;
}

/* A damaged line, or a damaged file, is only a trial to take again. */
static void load(struct book *book)
{
	const struct strv lines = strv_split(book->thorough ? NULL : file_text(file_path()), '\n');

	book->loaded = true;
	book->count = 0;
	book->at = NULL;
	strv_foreach(line, &lines) {
		const char *tab = strchr(line, '\t');

		if (tab)
			list_push(book,
				  (struct page){ mem_ndup(line, (size_t)(tab - line)), tab + 1 });
	}
}

static const struct page *find(struct book *book, const struct boundary *boundary,
			       struct trial *trial)
{
	*trial = blank_trial(book, boundary);
	if (!book->loaded)
		load(book);
	const struct page *page = page_named(book, name_of(trial));
	auto_json *record = page ? json_loads(page->json, 0, NULL) : NULL;

	return record && trial_from_json(record, trial) ? page : NULL;
}

bool book_find(struct book *book, const struct boundary *boundary, struct trial *trial)
{
	return find(book, boundary, trial);
}

static enum answer answer_of(const struct trial *trial)
{
	const enum answer jails = trial_jails(trial).answer;

	return jails == ANSWER_YES ? trial_cuts(trial).answer : jails;
}

static bool settled(struct book *book, const struct boundary *boundary, struct trial *trial)
{
	const struct page *page = find(book, boundary, trial);
	const enum answer answer = page ? answer_of(trial) : ANSWER_NOT_ASKED;

	return page &&
	       (page->fresh || answer == ANSWER_YES || (answer == ANSWER_REFUSED && !book->doubt));
}

static int begin(struct book *book, struct error *err)
{
	const char *directory = places_state(DIRECTORY, err);

	if (!directory)
		return -1;
	book->lock = file_lock(path_join(directory, LOCK), LOCK_WAIT_MS, err);
	if (book->lock < 0)
		return text_equal(err->call, "open")
			       ? places_unwritable(err)
			       : error_advise(err, "another cordon is still probing");
	/* Under one name, so that each probe's repository does not add to the cache of git's
	 * answers. */
	if (scratch_create(book->thorough ? "probe" : clock_new_id('p'), &book->scratch, err) < 0) {
		book->scratch.path = NULL;
		fd_close(&book->lock);
		return -1;
	}
	book->control.boundary =
		(struct boundary){ CONFINEMENT_NONE, ISOLATION_NONE, EGRESS_OPEN, RUNG_NONE };
	/* Whoever held the lock may have taken the very trial. */
	load(book);
	return 0;
}

static int take_part(struct book *book, struct trial *trial, enum part part, struct error *err)
{
	const enum rung rung = trial->boundary.rung;
	const char *scratch = book->scratch.path;
	const bool door =
		book->thorough && part == PART_MAIN && rung != RUNG_NONE && rung_has_door(rung);

	if (trial_launch(trial, part, door, scratch, err) < 0)
		return -1;
	/* A door that fails to start must not pass for a host that cannot jail. */
	if (door && trial->launch.answer != ANSWER_YES) {
		if (trial_launch(trial, part, false, scratch, err) < 0)
			return -1;
		trial->findings[ATTEMPT_DOOR].outcome = OUTCOME_BROKEN;
	}
	if (trial->launch.answer != ANSWER_YES)
		return 0;
	if (!book->controlled[part] && trial_launch(&book->control, part, false, scratch, err) < 0)
		return -1;
	book->controlled[part] = true;
	trial_compare(trial, &book->control);
	return 0;
}

static void put(struct book *book, const struct trial *trial)
{
	auto_json *record = trial_to_json(trial);
	const struct page made = { name_of(trial), json_line(record), true };
	struct page *page = page_named(book, made.name);
	struct trial before;

	if (!find(book, &trial->boundary, &before) || answer_of(&before) != answer_of(trial))
		book->changed = true;
	if (page)
		*page = made;
	else
		list_push(book, made);
}

int book_get(struct book *book, const struct boundary *boundary, struct trial *trial,
	     struct error *err)
{
	if (settled(book, boundary, trial))
		return 0;
	if (!book->scratch.path) {
		if (begin(book, err) < 0)
			return -1;
		if (settled(book, boundary, trial))
			return 0;
	}
	*trial = blank_trial(book, boundary);
	progress_step("probing %s", confinement_names[boundary->confinement]);
	if (take_part(book, trial, PART_MAIN, err) < 0)
		return -1;
	put(book, trial);
	return 0;
}

int book_complete(struct book *book, struct trial *trial, struct error *err)
{
	if (take_part(book, trial, PART_GIT, err) < 0 ||
	    take_part(book, trial, PART_KEEPER, err) < 0)
		return -1;
	put(book, trial);
	return 0;
}

/* Each kernel and each build of cordon leaves a file behind. */
static void prune(const char *directory)
{
	const struct strv names = file_list(directory);
	struct stat status;

	strv_foreach(name, &names) {
		const char *path = path_join(directory, name);

		if (strcmp(name, LOCK) != 0 && lstat(path, &status) == 0 &&
		    status.st_mtime < time(NULL) - KEEP_SECONDS)
			unlink(path);
	}
}

int book_save(struct book *book, struct error *err)
{
	struct buf text = { 0 };

	if (!book->scratch.path)
		return 0;
	/* Images have no bound, and the file must stay within what file_text() reads. */
	for (size_t i = book->count > PAGE_LIMIT ? book->count - PAGE_LIMIT : 0; i < book->count;
	     i++)
		buf_printf(&text, "%s\t%s\n", book->at[i].name, book->at[i].json);
	prune(path_parent(file_path()));
	if (file_replace(file_path(), buf_text(&text), text.length, 0600, err) < 0)
		return places_unwritable(err);
	return 0;
}

void probe_forget(void)
{
	unlink(file_path());
}

void book_close(struct book *book)
{
	if (!book->scratch.path)
		return;
	scratch_remove(&book->scratch);
	fd_close(&book->lock);
	book->scratch.path = NULL;
	progress_done();
}
