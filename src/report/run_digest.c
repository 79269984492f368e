/* Reads the journals of a period, and classifies each run. Runs in the cordon process. */
#include "report/run_digest.h"

#include <errno.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/text.h"
#include "ledger/chain_verify.h"
#include "ledger/field.h"
#include "report/network.h"
#include "report/run.h"
#include "sandbox/journal/journal.h"

enum { FACT_LIMIT = 1024 };

const struct trait_name trait_names[TRAIT_COUNT] = {
	[TRAIT_ANY] = { "all", "in all" },
	[TRAIT_GATED] = { "gated", "gated" },
	[TRAIT_FLOORED] = { "floored", "under a floor" },
	[TRAIT_UNCONFINED] = { "unconfined", "unconfined" },
	[TRAIT_OPEN] = { "open", "egress not cut" },
	[TRAIT_WIDENED] = { "widened", "widened" },
	[TRAIT_OVERRIDING] = { "overriding", "overrode the system" },
	[TRAIT_IDLE] = { "idle", "did nothing" },
	[TRAIT_UNCHAINED] = { "unchained", "unchained" },
	[TRAIT_DOUBTFUL] = { "doubtful", "record in doubt" },
};

static const char *const change_kinds[] = { "added", "modified", "removed" };

static const char *copy_at(const json_t *object, const char *key, const char *fallback)
{
	const char *text = json_text_at(object, key);

	return text ? mem_dup(field_clip(text, FACT_LIMIT)) : fallback;
}

static void add_fact(struct run_digest *digest, const char *label, const char *text)
{
	if (text && *text)
		list_push(&digest->facts,
			  (struct fact){ label, mem_dup(field_clip(text, FACT_LIMIT)) });
}

static void mark(struct run_digest *digest, enum run_trait trait, bool holds)
{
	digest->traits |= (unsigned)holds << trait;
}

/* Returns how many changes a run made, or -1 if nobody listed all of them. */
static int64_t count_changes(const json_t *run)
{
	const json_t *changes = json_object_get(run, "workspace_changes");
	int64_t count = json_integer_at(changes, "commits") != 0;

	for (size_t i = 0; i < COUNT(change_kinds); i++)
		count += (int64_t)json_array_size(json_object_get(changes, change_kinds[i]));
	return count || json_is_true(json_object_get(changes, "complete")) ? count : -1;
}

/* Exit 0 is no evidence of work: a change in the workspace or an expected artefact is. */
static bool did_nothing(const json_t *run)
{
	const json_t *artefacts = json_object_get(run, "artefacts"), *artefact;
	const json_t *status = json_object_get(run, "status");
	const int64_t changes = count_changes(run);
	size_t i;

	json_array_foreach(artefacts, i, artefact)
		if (!json_is_false(json_object_get(artefact, "written")))
			return false;
	return text_equal(json_text_at(run, "ending"), "exited") && json_is_integer(status) &&
	       !json_integer_value(status) &&
	       (changes == 0 || (changes < 0 && json_array_size(artefacts)));
}

static void add_changes(struct run_digest *digest, const json_t *run)
{
	const json_t *changes = json_object_get(run, "workspace_changes");
	const int64_t count = count_changes(run);

	if (count <= 0)
		add_fact(digest, "changes", count ? "not known" : "none");
	for (size_t i = 0; i < COUNT(change_kinds); i++) {
		const struct strv paths = json_to_strv(json_object_get(changes, change_kinds[i]));

		add_fact(digest, change_kinds[i], strv_join(&paths, ", "));
	}
}

static void add_events(struct run_digest *digest, const json_t *run)
{
	auto_json *seen = json_object();
	struct strv refused = { 0 };
	const json_t *event;
	size_t i;

	json_array_foreach(json_object_get(run, "events"), i, event) {
		const char *kind = json_text_at(event, "event"),
			   *host = json_text_at(event, "host");
		const char *decision = json_text_at(event, "decision"),
			   *via = json_text_at(event, "via");
		const long long port = json_integer_at(event, "port");

		if (text_equal(kind, "allow")) {
			mark(digest, TRAIT_WIDENED, true);
			add_fact(digest, "widened", network_widening(event));
		}
		if (json_integer_at(event, "unrecorded"))
			add_fact(digest, "note", "it asked for more hosts than a journal names");
		/* A name that was only looked up, or a connection inwards, reaches no host. */
		if (!text_equal(kind, "door") || !host || text_equal(via, "publish") ||
		    (text_equal(via, "dns") && text_equal(decision, "allowed")))
			continue;
		const char *target =
			port ? mem_printf("%.255s:%lld", host, port) : mem_printf("%.255s", host);
		const char *key = mem_printf("%.16s %s", decision ? decision : "", target);

		if (json_object_get(seen, key))
			continue;
		json_object_set_new(seen, key, json_null());
		if (text_equal(decision, "allowed"))
			strv_push(&digest->hosts, target);
		else if (text_equal(decision, "refused"))
			strv_push(&refused, target);
	}
	add_fact(digest, "reached", strv_join(&digest->hosts, ", "));
	add_fact(digest, "refused", strv_join(&refused, ", "));
}

static const char *describe_override(const json_t *override)
{
	return mem_printf("%s: %s (%s), in place of %s (%s)", copy_at(override, "key", ""),
			  copy_at(override, "value", ""), copy_at(override, "origin", ""),
			  copy_at(override, "system_value", ""),
			  copy_at(override, "system_origin", ""));
}

static void add_plan(struct run_digest *digest, const json_t *plan, bool started)
{
	const struct strv command = json_to_strv(json_object_get(plan, "command"));
	const json_t *facts = json_object_get(plan, "facts"), *each;
	const bool open = json_is_false(json_object_get(plan, "egress_cut"));
	struct strv writable = { 0 };
	size_t i;

	digest->cell = copy_at(json_object_get(facts, "gate"), "cell", NULL);
	mark(digest, TRAIT_GATED, started && digest->cell);
	mark(digest, TRAIT_FLOORED, json_is_object(json_object_get(plan, "floor")));
	mark(digest, TRAIT_UNCONFINED, started && json_is_false(json_object_get(plan, "confined")));
	mark(digest, TRAIT_OPEN, started && open);
	add_fact(digest, "command", text_command(&command));
	add_fact(digest, "version", json_text_at(facts, "version"));
	add_fact(digest, "confinement", json_text_at(plan, "confinement"));
	add_fact(digest, "egress", json_text_at(plan, "egress"));
	json_array_foreach(json_object_get(plan, "rules"), i, each)
		if (text_equal(json_text_at(each, "access"), "write") && json_text_at(each, "path"))
			strv_push(&writable, json_text_at(each, "path"));
	add_fact(digest, "writable", strv_join(&writable, ", "));
	add_fact(digest, "floor", json_text_at(json_object_get(plan, "floor"), "file"));
	json_array_foreach(json_object_get(plan, "overrides"), i, each) {
		mark(digest, TRAIT_OVERRIDING, true);
		add_fact(digest, "override", describe_override(each));
	}
}

/*
 * `verified` is this machine's finding about its own run, and outranks whatever the journal says of
 * itself. An imported run carries its exporter's finding.
 */
static void add_integrity(struct run_digest *digest, const json_t *run, const json_t *verified)
{
	const bool imported =
		!verified && text_equal(json_text_at(run, "source"), source_names[SOURCE_IMPORTED]);
	const json_t *finding = imported ? run : verified;
	const char *integrity = json_text_at(finding, "integrity");

	mark(digest, TRAIT_UNCHAINED, text_equal(integrity, integrity_names[INTEGRITY_UNCHAINED]));
	mark(digest, TRAIT_DOUBTFUL,
	     json_text_at(run, "damage") || (integrity && chain_is_fault(integrity)));
	add_fact(digest, "record", integrity ? integrity : "not verified here");
	add_fact(digest, "record", json_text_at(finding, "detail"));
	add_fact(digest, "damage", json_text_at(run, "damage"));
	if (imported)
		add_fact(digest, "source",
			 describe_source(SOURCE_IMPORTED, json_text_at(run, "signer")));
}

static struct run_digest digest_of(const char *id, const json_t *run, const json_t *verified)
{
	const json_t *plan = json_object_get(run, "plan");
	struct run_digest digest = {
		.id = id,
		.machine = copy_at(run, "machine", host_machine_name()),
		.started_at = copy_at(run, "started_at", ""),
		.project = copy_at(plan, "workdir", ""),
		.outcome = mem_dup(report_outcome(run)),
		.vendor = copy_at(plan, "vendor", NULL),
		.traits = 1U << TRAIT_ANY,
	};

	add_plan(&digest, plan, !text_equal(json_text_at(run, "ending"), "refused"));
	add_fact(&digest, "error", json_text_at(run, "error"));
	add_events(&digest, run);
	add_changes(&digest, run);
	add_integrity(&digest, run, verified);
	mark(&digest, TRAIT_IDLE, did_nothing(run));
	return digest;
}

static void add_faults(struct run_index *index)
{
	const json_t *finding;
	const char *id;
	size_t pruned = 0;

	json_object_foreach(index->verified, id, finding) {
		const char *integrity = json_text_at(finding, "integrity");
		const int64_t time = clock_id_time(id);

		if (time && time < index->since)
			continue;
		/* Without a period the page claims only what is on record. */
		pruned += text_equal(integrity, integrity_names[INTEGRITY_PRUNED]) &&
			  (index->since > 0 || json_object_get(finding, "early"));
		if (chain_is_fault(integrity))
			strv_push(&index->problems, mem_printf("%s is %s: %s", id, integrity,
							       copy_at(finding, "detail", "")));
	}
	if (pruned)
		strv_push(&index->problems,
			  mem_printf("%zu of the period's runs %s pruned, and so not counted",
				     pruned, pruned == 1 ? "was" : "were"));
}

static void add_to_index(struct run_index *index, const char *id)
{
	const void *before = mem_mark();
	struct error err = { 0 };
	auto_json *run = journal_read(id, &err);

	if (run) {
		const char *machine = copy_at(run, "machine", host_machine_name());

		if (!json_object_get(index->machines, machine))
			json_object_set_new_nocheck(index->machines, machine, json_array());
		json_array_append_new(json_object_get(index->machines, machine), json_text(id));
	}
	mem_release(before);
	if (!run && err.errnum != ENOENT)
		strv_push(&index->problems, mem_dup(err.text));
}

struct run_index run_index_load(int64_t since)
{
	const struct strv ids = journal_list_all();
	struct error err = { 0 };
	struct run_index index = { since, json_keep(json_object()),
				   json_keep(chain_verify(NULL, &err)) };

	if (!index.verified)
		strv_push(&index.problems,
			  mem_printf("the record cannot be verified: %s", err.text));
	add_faults(&index);
	for (size_t i = ids.count; i-- > 0;)
		if (!clock_id_time(ids.at[i]) || clock_id_time(ids.at[i]) >= since)
			add_to_index(&index, ids.at[i]);
	return index;
}

struct run_period run_period_load(const struct run_index *index, const char *machine)
{
	const struct strv ids = json_to_strv(json_object_get(index->machines, machine));
	struct run_period period = { 0 };
	struct error ignored;

	strv_foreach(id, &ids) {
		const void *before = mem_mark();
		auto_json *run = journal_read(id, &ignored);

		mem_release(before);
		/* A run may have been pruned since it was indexed. */
		if (run)
			list_push(&period,
				  digest_of(id, run, json_object_get(index->verified, id)));
	}
	return period;
}
