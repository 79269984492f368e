/* Finds the run, and the paths in its workspace, that a command line means. Runs in `cordon`. */
#include "cli/run_operand.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "sandbox/journal/journal.h"

static bool ran_in(const char *id, const char *here)
{
	const void *mark = mem_mark();
	struct error ignored;
	auto_json *run = journal_read(id, &ignored);
	const char *workdir = json_text_at(json_object_get(run, "plan"), "workdir");

	mem_release(mark);
	return workdir && path_within(here, workdir) &&
	       !text_equal(json_text_at(run, "ending"), "refused");
}

static int find_last(const struct strv *runs, const char **id, struct error *err)
{
	const char *here = path_current(err);

	if (!here)
		return -1;
	/* The journal's paths are valid UTF-8. */
	const char *recorded = text_utf8(here, strlen(here));

	for (size_t i = runs->count; i-- > 0;)
		if (ran_in(runs->at[i], recorded)) {
			*id = runs->at[i];
			return 1;
		}
	return error_usage(err, "there has been no run in %s; give an id from `cordon runs`", here);
}

int run_operand_resolve(const char *word, const struct strv *others, const char **id,
			struct error *err)
{
	const struct strv runs =
		text_equal(word, RUN_OPERAND_LAST) ? journal_list() : journal_list_all();
	struct strv all = { 0 }, ids = { 0 };

	if (text_equal(word, RUN_OPERAND_LAST))
		return find_last(&runs, id, err);
	strv_extend(&all, others);
	strv_extend(&all, &runs);
	strv_foreach(each, &all)
		if (text_after(each, word) && ids.count < RUN_OPERAND_CANDIDATES)
			strv_push_once(&ids, each);
	if (!ids.count)
		return 0;
	/* The ids are sorted, so an exact match comes before any longer id that starts with it. */
	if (ids.count > 1 && !text_equal(*ids.at, word))
		return error_usage(err, "'%s' starts several ids (%s%s); give more of it", word,
				   strv_join(&ids, ", "),
				   ids.count == RUN_OPERAND_CANDIDATES ? ", ..." : "");
	*id = *ids.at;
	return 1;
}

const char *run_operand_find(const char *word, bool *live, struct error *err)
{
	const char *id = NULL;
	const int found = *word ? run_operand_resolve(word, &(struct strv){ 0 }, &id, err) : 0;

	if (found == 0)
		error_usage(err, "no run has the id '%.200s'; see `cordon ps` or `cordon runs`",
			    word);
	if (found <= 0)
		return NULL;
	auto_json *run = journal_read(id, err);

	*live = text_equal(json_text_at(run, "ending"), "running");
	return run ? id : NULL;
}

const char *run_operand_live(const char *word, struct error *err)
{
	bool live = false;
	const char *id = run_operand_find(word, &live, err);

	if (!id || live)
		return id;
	error_set(err, "run %s has already ended; `cordon ps` lists the live runs", id);
	return NULL;
}

const char *run_operand_split(const struct settings *settings, struct strv *words,
			      struct error *err)
{
	const struct strv directories = store_directories();
	const char *first = settings->words.count ? *settings->words.at : "", *id = NULL;
	struct strv stored = { 0 };

	strv_foreach(directory, &directories) {
		const struct strv ids = store_ids(directory);

		strv_extend(&stored, &ids);
	}
	const bool is_path =
		!*first || (path_exists(first) && !text_equal(first, RUN_OPERAND_LAST) &&
			    !strv_has(&stored, first));
	const int named = is_path ? 0 : run_operand_resolve(first, &stored, &id, err);

	if (named < 0 || (!named && run_operand_resolve(RUN_OPERAND_LAST, &stored, &id, err) < 0))
		return NULL;
	for (size_t i = (size_t)named; i < settings->words.count; i++)
		strv_push(words, settings->words.at[i]);
	strv_extend(words, &settings->command);
	return id;
}

static bool is_listed(const struct checkpoint *checkpoint, const char *path)
{
	return path &&
	       (listing_find(&checkpoint->before, path) || listing_find(&checkpoint->after, path));
}

static const char *listed_path(const struct checkpoint *checkpoint, const char *word,
			       struct error *err)
{
	const char *here = *word == '/' ? "/" : path_current(err);

	if (!here)
		return NULL;
	/* Dots are applied as text, since what is on the disk is the run's work. */
	const char *typed = path_normalise(path_join(here, word));
	/* The workspace may have been named through a link above it. */
	const char *path = is_listed(checkpoint, typed) ? typed : path_resolve_missing(typed, NULL);

	if (*word && is_listed(checkpoint, path))
		return path;
	error_usage(err,
		    "'%.200s' is neither a run's id nor a path that %s had before or after %s; "
		    "see `cordon runs`",
		    word, checkpoint->before.scope.workspace, checkpoint->id);
	return NULL;
}

int run_operand_load(const char *id, const struct strv *words, struct checkpoint *checkpoint,
		     struct strv *paths, struct error *err)
{
	const int found = checkpoint_load(checkpoint, id, err);

	if (found == 0)
		error_set(err,
			  "run %s has no checkpoint: it took none, or that has been pruned; name "
			  "another from `cordon runs`. A command that is no agent takes one only "
			  "with "
			  "--checkpoint on",
			  id);
	if (found <= 0)
		return -1;
	strv_foreach(word, words) {
		const char *path = listed_path(checkpoint, word, err);

		if (!path)
			return -1;
		strv_push(paths, path);
	}
	return 0;
}
