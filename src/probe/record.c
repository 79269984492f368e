/* Runs the full probe, and builds the probe record from the cache. Runs in the cordon process. */
#include "probe/record.h"

#include "base/clock.h"
#include "base/host.h"
#include "base/text.h"
#include "base/version.h"
#include "ledger/current.h"
#include "probe/claims.h"
#include "probe/search.h"
#include "sandbox/config/custody.h"
#include "sandbox/egress/rung.h"

static void put_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, json_text(text));
}

static bool is_network(size_t index)
{
	return index == PROBE_CHECK_DOOR || probe_checks[index].role == ROLE_WALL;
}

static json_t *entry_json(const char *name, const struct probe_status *status,
			  const struct probe_result *result, bool for_rung)
{
	json_t *entry = json_pack("{s:s}", "name", name), *checks = json_object();
	json_t *gaps = json_array();
	const struct boundary *boundary = &result->boundary;
	const bool ran = result->launch.answer == ANSWER_YES;

	for (size_t i = 0; ran && i < PROBE_CHECK_COUNT; i++) {
		if (i != PROBE_CHECK_INSIDE && probe_checks[i].role != ROLE_SOCKET &&
		    is_network(i) != for_rung)
			continue;
		json_object_set_new(checks, probe_checks[i].name,
				    finding_to_json(&result->findings[i]));
		if (probe_result_has_gap(result, i))
			json_array_append_new(gaps,
					      json_pack("{s:s, s:s}", "name", probe_checks[i].name,
							"text", probe_checks[i].gap));
	}
	json_object_update_new(entry, probe_status_to_json(status));
	put_text(entry, "confinement", ran ? confinement_names[boundary->confinement] : NULL);
	put_text(entry, "isolation", ran ? isolation_names[boundary->isolation] : NULL);
	put_text(entry, "rung", ran ? rung_names[boundary->rung] : NULL);
	json_object_set_new(entry, "checks", checks);
	json_object_set_new(entry, "gaps", gaps);
	return entry;
}

/* A summary of the confinements or rungs that have been counted towards a claim. */
struct probe_counts {
	enum answer best;
	bool untried;
};

/*
 * One yes makes the claim a yes. Otherwise "broken" outranks "refused", so that a fault in cordon
 * is not reported as the host's refusal.
 */
static void count(struct probe_counts *counts, const struct probe_status *status)
{
	if (counts->best != ANSWER_YES &&
	    (status->answer == ANSWER_YES || status->answer > counts->best))
		counts->best = status->answer;
	counts->untried = counts->untried || search_is_untried(status);
}

/* A claim is not "refused" while an entry that might work is still untried. */
static const char *answer_of(const struct probe_counts *counts)
{
	return answer_names[counts->best == ANSWER_REFUSED && counts->untried ? ANSWER_NOT_ASKED
									      : counts->best];
}

static json_t *passed_over(struct probe_cache *cache, const struct boundary *chosen)
{
	const struct boundaries variants = search_variants(chosen->confinement);
	json_t *list = json_array();
	struct probe_result result;

	list_foreach(variant, &variants) {
		if (chosen->confinement == CONFINEMENT_AUTO ||
		    variant->isolation == chosen->isolation)
			break;
		const struct probe_status status = search_variant(cache, variant, &result);
		json_t *entry = probe_status_to_json(&status);

		put_text(entry, "isolation", isolation_names[variant->isolation]);
		json_array_append_new(list, entry);
	}
	return list;
}

static json_t *jail_claim(struct probe_cache *cache)
{
	struct probe_counts counts = { ANSWER_NOT_ASKED };
	json_t *entries = json_array();
	struct probe_result result;

	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_NONE; each++) {
		const struct probe_status status = search_confinement(cache, each, &result);
		json_t *entry = entry_json(confinement_names[each], &status, &result, false);

		json_object_set_new(entry, "passed_over", passed_over(cache, &result.boundary));
		json_array_append_new(entries, entry);
		count(&counts, &status);
	}
	return json_pack("{s:s, s:i, s:o}", "answer", answer_of(&counts), "landlock_abi",
			 host()->landlock_abi, "confinements", entries);
}

static json_t *egress_claim(struct probe_cache *cache)
{
	struct probe_counts counts = { ANSWER_NOT_ASKED };
	json_t *entries = json_array();
	struct probe_result result;

	for (enum rung rung = RUNG_NETNS; rung < RUNG_NONE; rung++) {
		const struct probe_status status =
			search_rung(cache, rung, CONFINEMENT_AUTO, &result);
		json_t *entry = entry_json(rung_names[rung], &status, &result, true);

		json_object_set_new(entry, "has_door", json_boolean(rung_has_door(rung)));
		json_array_append_new(entries, entry);
		count(&counts, &status);
	}
	return json_pack("{s:s, s:o}", "answer", answer_of(&counts), "rungs", entries);
}

/*
 * Lists the cells that the gate could accept, which were measured here and in this domain, and the
 * vendors that passed. Returns JSON null if there are no such cells, and NULL on error.
 */
static json_t *vendor_claim(struct error *err)
{
	const struct cell_query query = { .here = true, .domain = host()->domain };
	struct cells cells = { 0 };
	struct strv jailed = { 0 };

	if (current_cells(&query, &cells, err) < 0)
		return NULL;
	json_t *entries = json_array();

	list_foreach(cell, &cells) {
		const struct cell_key *key = &cell->key;
		const enum verdict verdict = cell_judge(cell).verdict;

		if (!claims_cell_counts(cell))
			continue;
		if (claims_cell_decision(cell) == DECISION_YES)
			strv_push_once(&jailed, key->vendor);
		json_array_append_new(
			entries,
			json_pack("{s:s, s:s, s:o, s:s, s:s, s:s, s:b}", "id", cell->id, "vendor",
				  key->vendor, "version", json_text(key->version), "confinement",
				  key->confinement, "vendor_sandbox",
				  key->vendor_sandbox ? "on" : "off", "verdict",
				  verdict_names[verdict], "stale", cell->stale != NULL));
	}
	if (json_array_size(entries))
		return json_pack("{s:o, s:o}", "vendors", json_texts(&jailed), "cells", entries);
	json_decref(entries);
	return json_null();
}

static json_t *record_new(bool automatic)
{
	const struct host *facts = host();
	json_t *record = json_pack("{s:s, s:s, s:b, s:b, s:I, s:b}", "id", clock_new_id('p'),
				   "measured_at", clock_now(), "finished", false, "automatic",
				   automatic, "uid", (json_int_t)facts->uid, "root", facts->root);

	put_text(record, "machine", host_machine_name());
	put_text(record, "platform", facts->platform);
	put_text(record, "kernel", facts->kernel);
	put_text(record, "arch", facts->arch);
	put_text(record, "enclosure", facts->enclosure);
	put_text(record, "domain", facts->domain);
	put_text(record, "cordon_version", cordon_version);
	put_text(record, "boundary_digest", cordon_boundary);
	return record;
}

/* The ledger is written before the cache, so no launch relies on a result that is not on record. */
static int finish(json_t *record, struct probe_cache *cache, struct error *err)
{
	json_t *vendors = vendor_claim(err);

	if (!vendors)
		return -1;
	json_object_set_new(record, "finished", json_true());
	json_object_set_new(record, "claims",
			    json_pack("{s:o, s:o, s:o}", CLAIM_KEY_HOST, jail_claim(cache),
				      CLAIM_KEY_VENDORS, vendors, CLAIM_KEY_EGRESS,
				      egress_claim(cache)));
	return ledger_put_probe(record, err) < 0 ? -1 : probe_cache_save(cache, err);
}

int probe_keep(struct probe_cache *cache, struct error *err)
{
	auto_json *record = cache->changed ? record_new(true) : NULL;

	return record ? finish(record, cache, err) : probe_cache_save(cache, err);
}

/* A confinement's gaps are probed in the boundary that a plain `cordon run` would get. */
static int survey_confinement(struct probe_cache *cache, enum confinement confinement,
			      struct error *err)
{
	const struct probe_requirements requirements = { .wall = true, .rung = RUNG_NONE };
	struct probe_result result;

	if (search_best(cache, confinement, &requirements, &result, err) < 0)
		return -1;
	if (search_confinement(cache, confinement, &result).answer != ANSWER_YES)
		return 0;
	return probe_cache_complete(cache, &result, err);
}

/* A wall works without a confinement, so the last resort is to try it on an unconfined witness. */
static int survey_rung(struct probe_cache *cache, enum rung rung, struct error *err)
{
	const struct probe_requirements requirements = { .wall = true, .rung = rung };
	struct probe_result result;
	int found = 0;

	for (enum confinement each = CONFINEMENT_AUTO + 1; !found && each < CONFINEMENT_COUNT;
	     each++) {
		if (each != CONFINEMENT_NONE &&
		    search_confinement(cache, each, &result).answer != ANSWER_YES)
			continue;
		found = search_best(cache, each, &requirements, &result, err);
	}
	return found;
}

static int survey(struct probe_cache *cache, struct error *err)
{
	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_NONE; each++)
		if (survey_confinement(cache, each, err) < 0)
			return -1;
	for (enum rung rung = RUNG_NETNS; rung < RUNG_NONE; rung++)
		if (survey_rung(cache, rung, err) < 0)
			return -1;
	return 0;
}

json_t *probe_machine(const char *image, struct error *err)
{
	struct probe_cache cache = { .image = image,
				     .agent_writable = custody_agent_writable(NULL),
				     .ignore_cache = true };
	auto_json *record = record_new(false);
	const bool done = ledger_put_probe(record, err) == 0 && survey(&cache, err) == 0 &&
			  finish(record, &cache, err) == 0;

	probe_cache_close(&cache);
	return done ? json_incref(record) : NULL;
}
