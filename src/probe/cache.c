/* Reads and writes the probe cache, and probes what it lacks. Runs in the cordon process. */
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

enum { LOCK_WAIT_MS = 120000, KEEP_SECONDS = 30 * 24 * 3600, ENTRY_LIMIT = 24 };

static const char *file_path(void)
{
	const char *key = mem_printf("%s\n%s\n%s\n%s\n%s", host()->name, host()->kernel,
				     host()->domain, cordon_boundary, cordon_version);

	return mem_printf("%s/" DIRECTORY "/%s", dirs()->state, digest_key(key));
}

static struct probe_result blank_result(const struct probe_cache *cache,
					const struct boundary *boundary)
{
	struct probe_result result = { .boundary = *boundary };

	result.boundary.egress = boundary->rung == RUNG_NONE ? EGRESS_OPEN : EGRESS_WALL;
	result.image = boundary->confinement == CONFINEMENT_CONTAINER ? cache->image : NULL;
	return result;
}

static const char *name_of(const struct probe_result *result)
{
	const struct boundary *boundary = &result->boundary;

	return mem_printf("%s %s %s %s", confinement_names[boundary->confinement],
			  isolation_names[boundary->isolation],
			  boundary->rung == RUNG_NONE ? "-" : rung_names[boundary->rung],
			  result->image ? digest_key(result->image) : "-");
}

static struct probe_cache_entry *entry_named(const struct probe_cache *cache, const char *name)
{
	list_foreach(entry, cache)
		if (strcmp(entry->name, name) == 0)
			return entry;
	return NULL;
}

/* A damaged line or file is not an error: the boundary is simply probed again. */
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
find(struct probe_cache *cache, const struct boundary *boundary, struct probe_result *result)
{
	*result = blank_result(cache, boundary);
	if (!cache->loaded)
		load(cache);
	const struct probe_cache_entry *entry = entry_named(cache, name_of(result));
	auto_json *record = entry ? json_loads(entry->json, 0, NULL) : NULL;

	return record && probe_result_from_json(record, result) ? entry : NULL;
}

bool probe_cache_find(struct probe_cache *cache, const struct boundary *boundary,
		      struct probe_result *result)
{
	return find(cache, boundary, result);
}

static enum answer answer_of(const struct probe_result *result)
{
	const enum answer jails = probe_result_jails(result).answer;

	return jails == ANSWER_YES ? probe_result_cuts(result).answer : jails;
}

static bool is_cached(struct probe_cache *cache, const struct boundary *boundary,
		      struct probe_result *result)
{
	const struct probe_cache_entry *entry = find(cache, boundary, result);
	const enum answer answer = entry ? answer_of(result) : ANSWER_NOT_ASKED;

	return entry && (entry->fresh || answer == ANSWER_YES ||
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
			       : error_advise(err, "another cordon is still checking this machine; "
						   "try again when it has finished");
	/*
	 * A full probe always uses the same directory name. Its git check makes a repository there,
	 * and each new path would add an entry to cordon's cache of git configuration.
	 */
	if (scratch_create(cache->ignore_cache ? "probe" : clock_new_id('p'), &cache->scratch,
			   err) < 0) {
		cache->scratch.path = NULL;
		fd_close(&cache->lock);
		return -1;
	}
	cache->control.boundary =
		(struct boundary){ CONFINEMENT_NONE, ISOLATION_NONE, EGRESS_OPEN, RUNG_NONE };
	/* The process that held the lock may have just probed the boundary that is wanted. */
	load(cache);
	return 0;
}

static int probe_part(struct probe_cache *cache, struct probe_result *result, enum part part,
		      struct error *err)
{
	const enum rung rung = result->boundary.rung;
	const char *scratch = cache->scratch.path;
	const bool door = cache->ignore_cache && part == PART_MAIN && rung != RUNG_NONE &&
			  rung_has_door(rung);

	if (probe_result_launch(result, part, door, scratch, &cache->agent_writable, err) < 0)
		return -1;
	/* Retry without the door, so that its failure is not blamed on the confinement. */
	if (door && result->launch.answer != ANSWER_YES) {
		if (probe_result_launch(result, part, false, scratch, &cache->agent_writable, err) <
		    0)
			return -1;
		result->findings[PROBE_CHECK_DOOR].outcome = OUTCOME_BROKEN;
	}
	if (result->launch.answer != ANSWER_YES)
		return 0;
	if (!cache->controlled[part] && probe_result_launch(&cache->control, part, false, scratch,
							    &cache->agent_writable, err) < 0)
		return -1;
	cache->controlled[part] = true;
	probe_result_compare(result, &cache->control);
	return 0;
}

static void put(struct probe_cache *cache, const struct probe_result *result)
{
	auto_json *record = probe_result_to_json(result);
	const struct probe_cache_entry made = { name_of(result), json_line(record), true };
	struct probe_cache_entry *entry = entry_named(cache, made.name);
	struct probe_result before;

	if (!find(cache, &result->boundary, &before) || answer_of(&before) != answer_of(result))
		cache->changed = true;
	if (entry)
		*entry = made;
	else
		list_push(cache, made);
}

int probe_cache_get(struct probe_cache *cache, const struct boundary *boundary,
		    struct probe_result *result, struct error *err)
{
	if (is_cached(cache, boundary, result))
		return 0;
	if (!cache->scratch.path) {
		if (begin(cache, err) < 0)
			return -1;
		if (is_cached(cache, boundary, result))
			return 0;
	}
	*result = blank_result(cache, boundary);
	progress_step("probing %s", confinement_names[boundary->confinement]);
	if (probe_part(cache, result, PART_MAIN, err) < 0)
		return -1;
	put(cache, result);
	return 0;
}

int probe_cache_complete(struct probe_cache *cache, struct probe_result *result, struct error *err)
{
	if (probe_part(cache, result, PART_GIT, err) < 0 ||
	    probe_part(cache, result, PART_INIT, err) < 0)
		return -1;
	put(cache, result);
	return 0;
}

/* Removes old cache files, since each kernel and each build of cordon leaves one behind. */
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
	/* Keep only the last entries: every image adds some, and file_text() limits the size. */
	for (size_t i = cache->count > ENTRY_LIMIT ? cache->count - ENTRY_LIMIT : 0;
	     i < cache->count; i++)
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
