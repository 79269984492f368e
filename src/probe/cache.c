#include "probe/cache.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/host.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/version.h"
#include "probe/select.h"
#include "sandbox/egress/rung.h"

#define DIRECTORY "probes"
#define LOCK "lock"

enum { LOCK_WAIT_MS = 120000, KEEP_SECONDS = 30 * 24 * 3600, PAGE_LIMIT = 24 };

static const char *file_path(void)
{
	const char *key = mem_printf("%s\n%s\n%s\n%s\n%s", host()->name, host()->kernel,
				     host()->domain, cordon_boundary, cordon_version);

	return mem_printf("%s/" DIRECTORY "/%s", dirs()->state, digest_key(key));
}

static struct probe_result blank_trial(const struct probe_cache *cache,
				       const struct boundary *boundary)
{
	struct probe_result trial = { .boundary = *boundary };

	trial.boundary.egress = boundary->rung == RUNG_NONE ? EGRESS_OPEN : EGRESS_WALL;
	trial.image = boundary->confinement == CONFINEMENT_CONTAINER ? cache->image : NULL;
	return trial;
}

static const char *name_of(const struct probe_result *trial)
{
	const struct boundary *boundary = &trial->boundary;

	return mem_printf("%s %s %s %s", confinement_names[boundary->confinement],
			  isolation_names[boundary->isolation],
			  boundary->rung == RUNG_NONE ? "-" : rung_names[boundary->rung],
			  trial->image ? digest_key(trial->image) : "-");
}

static struct probe_cache_entry *page_named(const struct probe_cache *cache, const char *name)
{
	list_foreach(page, cache)
		if (strcmp(page->name, name) == 0)
			return page;
	return NULL;
}

/* A damaged line, or a damaged file, is only a trial to take again. */
static void load(struct probe_cache *cache)
{
	const struct strv lines =
		strv_split(cache->ignore_cache ? NULL : file_text(file_path()), '\n');

	cache->loaded = true;
	cache->count = 0;
	cache->at = NULL;
	strv_foreach(line, &lines) {
		const char *tab = strchr(line, '\t');

		if (tab)
			list_push(cache, (struct probe_cache_entry){
						 mem_ndup(line, (size_t)(tab - line)), tab + 1 });
	}
}

static const struct probe_cache_entry *
find(struct probe_cache *cache, const struct boundary *boundary, struct probe_result *trial)
{
	*trial = blank_trial(cache, boundary);
	if (!cache->loaded)
		load(cache);
	const struct probe_cache_entry *page = page_named(cache, name_of(trial));
	auto_json *record = page ? json_loads(page->json, 0, NULL) : NULL;

	return record && probe_result_from_json(record, trial) ? page : NULL;
}

bool probe_cache_find(struct probe_cache *cache, const struct boundary *boundary,
		      struct probe_result *trial)
{
	return find(cache, boundary, trial);
}

static enum answer answer_of(const struct probe_result *trial)
{
	const enum answer jails = probe_result_jails(trial).answer;

	return jails == ANSWER_YES ? probe_result_cuts(trial).answer : jails;
}

static bool settled(struct probe_cache *cache, const struct boundary *boundary,
		    struct probe_result *trial)
{
	const struct probe_cache_entry *page = find(cache, boundary, trial);
	const enum answer answer = page ? answer_of(trial) : ANSWER_NOT_ASKED;

	return page && (page->fresh || answer == ANSWER_YES ||
			(answer == ANSWER_REFUSED && !cache->retry_failed));
}

static int begin(struct probe_cache *cache, struct error *err)
{
	const char *directory = dirs_state(DIRECTORY, err);

	if (!directory)
		return -1;
	cache->lock = file_lock(path_join(directory, LOCK), LOCK_WAIT_MS, err);
	if (cache->lock < 0)
		return text_equal(err->call, "open")
			       ? dirs_unwritable(err)
			       : error_advise(err, "another cordon is still probing");
	/* Under one name, so that each probe's repository does not add to the cache of git's
	 * answers. */
	if (scratch_create(cache->ignore_cache ? "probe" : clock_new_id('p'), &cache->scratch,
			   err) < 0) {
		cache->scratch.path = NULL;
		fd_close(&cache->lock);
		return -1;
	}
	cache->control.boundary =
		(struct boundary){ CONFINEMENT_NONE, ISOLATION_NONE, EGRESS_OPEN, RUNG_NONE };
	/* Whoever held the lock may have taken the very trial. */
	load(cache);
	return 0;
}

static int take_part(struct probe_cache *cache, struct probe_result *trial, enum part part,
		     struct error *err)
{
	const enum rung rung = trial->boundary.rung;
	const char *scratch = cache->scratch.path;
	const bool door = cache->ignore_cache && part == PART_MAIN && rung != RUNG_NONE &&
			  rung_has_door(rung);

	if (probe_result_launch(trial, part, door, scratch, &cache->agent_writable, err) < 0)
		return -1;
	/* A door that fails to start must not pass for a host that cannot jail. */
	if (door && trial->launch.answer != ANSWER_YES) {
		if (probe_result_launch(trial, part, false, scratch, &cache->agent_writable, err) <
		    0)
			return -1;
		trial->findings[PROBE_CHECK_DOOR].outcome = OUTCOME_BROKEN;
	}
	if (trial->launch.answer != ANSWER_YES)
		return 0;
	if (!cache->controlled[part] && probe_result_launch(&cache->control, part, false, scratch,
							    &cache->agent_writable, err) < 0)
		return -1;
	cache->controlled[part] = true;
	probe_result_compare(trial, &cache->control);
	return 0;
}

static void put(struct probe_cache *cache, const struct probe_result *trial)
{
	auto_json *record = probe_result_to_json(trial);
	const struct probe_cache_entry made = { name_of(trial), json_line(record), true };
	struct probe_cache_entry *page = page_named(cache, made.name);
	struct probe_result before;

	if (!find(cache, &trial->boundary, &before) || answer_of(&before) != answer_of(trial))
		cache->changed = true;
	if (page)
		*page = made;
	else
		list_push(cache, made);
}

int probe_cache_get(struct probe_cache *cache, const struct boundary *boundary,
		    struct probe_result *trial, struct error *err)
{
	if (settled(cache, boundary, trial))
		return 0;
	if (!cache->scratch.path) {
		if (begin(cache, err) < 0)
			return -1;
		if (settled(cache, boundary, trial))
			return 0;
	}
	*trial = blank_trial(cache, boundary);
	progress_step("probing %s", confinement_names[boundary->confinement]);
	if (take_part(cache, trial, PART_MAIN, err) < 0)
		return -1;
	put(cache, trial);
	return 0;
}

int probe_cache_complete(struct probe_cache *cache, struct probe_result *trial, struct error *err)
{
	if (take_part(cache, trial, PART_GIT, err) < 0 ||
	    take_part(cache, trial, PART_INIT, err) < 0)
		return -1;
	put(cache, trial);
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

int probe_cache_save(struct probe_cache *cache, struct error *err)
{
	struct buf text = { 0 };

	if (!cache->scratch.path)
		return 0;
	/* Images have no bound, and the file must stay within what file_text() reads. */
	for (size_t i = cache->count > PAGE_LIMIT ? cache->count - PAGE_LIMIT : 0; i < cache->count;
	     i++)
		buf_printf(&text, "%s\t%s\n", cache->at[i].name, cache->at[i].json);
	prune(path_parent(file_path()));
	if (file_replace(file_path(), buf_text(&text), text.length, 0600, err) < 0)
		return dirs_unwritable(err);
	return 0;
}

void probe_forget(void)
{
	unlink(file_path());
}

void probe_cache_close(struct probe_cache *cache)
{
	if (!cache->scratch.path)
		return;
	scratch_remove(&cache->scratch);
	fd_close(&cache->lock);
	cache->scratch.path = NULL;
	progress_done();
}
