/* Decides each run's integrity from its journal, its links and its log lines, in cordon. */
#include "ledger/chain_verify.h"

#include <errno.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "ledger/chain_read.h"
#include "ledger/journal_check.h"
#include "sandbox/journal/audit.h"
#include "sandbox/journal/chain.h"
#include "sandbox/journal/journal.h"

enum { ATTEMPTS = 4 };

const char *const integrity_names[] = { "intact",    "unchained", "pruned",    "edited", "removed",
					"reordered", "unlinked",  "rewritten", NULL };

struct finding {
	enum integrity integrity;
	const char *detail;
	bool early; /* It was pruned before it was as old as the mark says that runs are kept. */
	bool end_not_in_log;
};

/* All that is known of one run. */
struct evidence {
	const char *id;
	const struct chain_index *index;
	json_t *links;	/* Its entry in the index, or NULL. */
	json_t *logged; /* Its entry in the log, or NULL. */
};

bool chain_is_fault(const char *integrity)
{
	return text_index(integrity_names, integrity) >= INTEGRITY_EDITED;
}

/* Returns the event of the first of the `wanted` digests that neither set has, or NULL. */
static const char *first_missing(json_t *wanted, const json_t *one, const json_t *other)
{
	const char *digest;
	const json_t *event;

	json_object_foreach(wanted, digest, event)
		if (!json_object_get(one, digest) && !json_object_get(other, digest))
			return json_string_value(event);
	return NULL;
}

static struct finding against_log(const struct evidence *run, const json_t *digests)
{
	const char *event =
		first_missing(json_object_get(run->logged, "digests"), digests, run->index->links);

	if (!event)
		return (struct finding){ INTEGRITY_INTACT };
	return (struct finding){ INTEGRITY_REWRITTEN,
				 mem_printf("the system's log has another digest for its %s",
					    event) };
}

/*
 * Whoever can remove a journal can also add a mark for it, and send that mark to the log. So a mark
 * excuses a logged run only once the run is older than `audit.keep`.
 */
static struct finding judge_pruned(const struct evidence *run, const json_t *mark,
				   const json_t *log)
{
	const json_t *ids = json_object_get(mark, "runs");
	const json_t *logged = json_object_get(log, json_string_value(json_array_get(ids, 0)));
	const char *at = json_text_at(mark, "at");
	const bool ran = json_object_get(run->logged, "ran");

	if (ran &&
	    !json_object_get(json_object_get(logged, "digests"), json_text_at(mark, "digest")))
		return (struct finding){ INTEGRITY_REMOVED,
					 "the chain says that it was pruned, but the system's log "
					 "does not" };
	if (ran && clock_now_ms() - clock_id_time(run->id) < audit_settings().keep_ms)
		return (struct finding){ INTEGRITY_REMOVED,
					 "it was pruned, but audit.keep still requires it" };
	const bool early =
		clock_parse(at) - clock_id_time(run->id) < json_integer_at(mark, "keep_ms");

	return (struct finding){ INTEGRITY_PRUNED,
				 mem_printf("on %.24s%s", at ? at : "no date",
					    early ? ", which is early; its file's date was set "
						    "back, or there were too many journals"
						  : ""),
				 early };
}

/* A refusal to launch has a link of its own, and no journal. */
static bool is_refusal(const struct evidence *run)
{
	return json_object_get(run->links, "refusal") && !json_object_get(run->links, "previous") &&
	       !json_object_get(run->links, "fetched");
}

static struct finding judge_missing(const struct evidence *run, const json_t *log)
{
	const json_t *mark = json_object_get(run->links, "pruned");

	if (mark)
		return judge_pruned(run, mark, log);
	if (is_refusal(run))
		return against_log(run, NULL);
	return (struct finding){ INTEGRITY_REMOVED,
				 run->links ? "its journal is gone, and was not pruned"
					    : "the system's log has it, but the record does not" };
}

/* A journal is linked before its command starts, so until then it has one line at most. */
static struct finding judge_unlinked(const struct evidence *run, const struct journal_check *check)
{
	if (json_object_get(run->logged, "ran"))
		return (struct finding){ INTEGRITY_REWRITTEN,
					 "the system's log has it, but the chain does not" };
	if (!json_object_size(check->digests))
		return (struct finding){ INTEGRITY_UNCHAINED,
					 check->lines ? "its journal has no digests"
						      : "its journal has no whole line" };
	if (check->lines > 1 || check->bad_line || check->torn ||
	    !text_equal(json_text_at(check->start, "id"), run->id))
		return (struct finding){ INTEGRITY_UNLINKED,
					 "the chain does not have it, so it was added or the chain "
					 "was cut" };
	return (struct finding){ INTEGRITY_UNCHAINED, "its command was never started" };
}

static struct finding judge_lines(const struct evidence *run, const struct journal_check *check)
{
	const char *previous = json_text_at(run->links, "previous");
	const char *owner = json_text_at(check->start, "id");
	const char *lost =
		first_missing(json_object_get(run->links, "digests"), check->digests, NULL);

	if (!previous)
		return judge_unlinked(run, check);
	if (check->bad_line)
		return (struct finding){ INTEGRITY_EDITED,
					 mem_printf(
						 "line %zu of its journal was changed, or a line "
						 "before it was moved or removed",
						 check->bad_line) };
	if (owner && !text_equal(owner, run->id))
		return (struct finding){ INTEGRITY_REORDERED,
					 mem_printf("its journal is that of %.64s", owner) };
	if (lost)
		return (struct finding){ INTEGRITY_EDITED,
					 mem_printf(
						 "its journal lacks the %.20s line that the chain "
						 "has",
						 lost) };
	if (check->misplaced)
		return (struct finding){ INTEGRITY_EDITED,
					 mem_printf("line %zu was added to its journal",
						    check->misplaced) };
	if (check->torn && json_object_get(run->links, "ended"))
		return (struct finding){ INTEGRITY_EDITED, "text was added after its end" };
	if (!text_equal(json_text_at(check->start, "previous"), previous))
		return (struct finding){ INTEGRITY_REORDERED,
					 "the chain has something else before it than its journal "
					 "says" };
	const json_t *logged = json_object_get(run->logged, "digests");
	const struct finding found = against_log(run, check->digests);

	/* The line may have been lost, or be newer than the log. Or the end was made up. */
	if (found.integrity == INTEGRITY_INTACT && logged && *check->end.hex &&
	    !json_object_get(logged, check->end.hex))
		return (struct finding){ INTEGRITY_INTACT, "but the system's log lacks its end",
					 .end_not_in_log = true };
	return found;
}

static struct finding judge(const struct evidence *run, const json_t *log)
{
	const json_int_t broken = json_integer_value(json_object_get(run->links, "broken"));
	const char *fetched = json_text_at(run->links, "fetched");
	struct buf text = { 0 };
	struct error err;

	if (broken)
		return (struct finding){ INTEGRITY_REORDERED,
					 mem_printf("line %lld of the chain was changed, or a line "
						    "before it was moved or removed",
						    (long long)broken) };
	if (file_read(journal_path(run->id), JOURNAL_SIZE_LIMIT, &text, &err) < 0)
		return err.errnum == ENOENT
			       ? judge_missing(run, log)
			       : (struct finding){ INTEGRITY_EDITED, mem_dup(err.text) };
	if (fetched && !text_equal(fetched, digest_bytes(text.data, text.length)))
		return (struct finding){ INTEGRITY_EDITED, "it has changed since it was fetched" };
	if (fetched)
		return run->logged ? against_log(run, NULL)
				   : (struct finding){ INTEGRITY_INTACT, "since it was fetched" };
	struct journal_check check = journal_check(buf_text(&text), text.length);
	const struct finding found = judge_lines(run, &check);

	journal_check_free(&check);
	return found;
}

/*
 * No lock is held, so a run may start or be pruned between the reading of the chain and that of its
 * journal. A fault therefore counts only if the links that came since do not explain it.
 */
static int add_finding(json_t *findings, struct chain_index *index, const char *id,
		       const json_t *log, struct error *err)
{
	struct evidence run = { id, index, .logged = json_object_get(log, id) };
	const void *mark = mem_mark();
	struct finding found;

	for (int attempt = 1;; attempt++) {
		const size_t lines = index->lines;

		run.links = json_object_get(index->runs, id);
		/* A shared log has the original's digests, which a fetched copy lacks. */
		if (json_object_get(run.links, "fetched") && !json_object_get(run.logged, "ran"))
			run.logged = NULL;
		found = judge(&run, log);
		if (found.integrity < INTEGRITY_EDITED || attempt == ATTEMPTS)
			break;
		if (chain_index_update(index, err) < 0)
			return -1;
		if (index->lines == lines)
			break;
	}
	if (found.integrity != INTEGRITY_INTACT || !is_refusal(&run))
		json_object_set_new(
			findings, id,
			json_pack("{ss so so* so* so*}", "integrity",
				  integrity_names[found.integrity], "detail",
				  json_text(found.detail), "early",
				  found.early ? json_true() : NULL, "end_not_in_log",
				  found.end_not_in_log ? json_true() : NULL, "in_log",
				  log ? json_boolean(run.logged && !found.end_not_in_log) : NULL));
	mem_release(mark);
	return 0;
}

/* Returns a new object whose keys are the ids that the chain, a journal or the log has. */
static json_t *all_ids(const struct chain_index *index, const struct strv *journals, json_t *log)
{
	json_t *ids = json_copy(index->runs);
	const json_t *logged;
	const char *key;

	strv_foreach(id, journals)
		if (text_is_name(id))
			json_object_set_new(ids, id, json_true());
	/* Other users and other machines write to the same log. */
	json_object_foreach(log, key, logged)
		if (json_object_get(logged, "ours"))
			json_object_set_new(ids, key, json_true());
	return ids;
}

json_t *chain_verify(json_t *log, struct error *err)
{
	const struct strv journals = journal_list();
	struct chain_index index = chain_index_new();
	int result = chain_index_update(&index, err);
	auto_json *ids = all_ids(&index, &journals, log);
	auto_json *findings = json_object();

	for (void *at = json_object_iter(ids); at && result == 0;
	     at = json_object_iter_next(ids, at))
		result = add_finding(findings, &index, json_object_iter_key(at), log, err);
	json_decref(index.runs);
	json_decref(index.links);
	return result < 0 ? NULL : json_incref(findings);
}
