#include "probe/record.h"

#include "base/clock.h"
#include "base/host.h"
#include "base/text.h"
#include "base/version.h"
#include "ledger/ledger.h"
#include "ledger/stale.h"
#include "probe/claims.h"
#include "probe/search.h"
#include "sandbox/config/custody.h"
#include "sandbox/egress/rung.h"

static void put_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, json_text(text));
}

static bool is_network(size_t attempt)
{
	return attempt == PROBE_CHECK_DOOR || probe_checks[attempt].role == ROLE_WALL;
}

static json_t *entry_json(const char *name, const struct probe_status *reply,
			  const struct probe_result *trial, bool for_rung)
{
	json_t *entry = json_pack("{s:s}", "name", name), *checks = json_object();
	json_t *gaps = json_array();
	const struct boundary *boundary = &trial->boundary;
	const bool ran = trial->launch.answer == ANSWER_YES;

	for (size_t i = 0; ran && i < PROBE_CHECK_COUNT; i++) {
		if (i != PROBE_CHECK_INSIDE && probe_checks[i].role != ROLE_SOCKET &&
		    is_network(i) != for_rung)
			continue;
		json_object_set_new(checks, probe_checks[i].name,
				    finding_to_json(&trial->findings[i]));
		if (probe_result_has_gap(trial, i))
			json_array_append_new(gaps,
					      json_pack("{s:s, s:s}", "name", probe_checks[i].name,
							"text", probe_checks[i].gap));
	}
	json_object_update_new(entry, probe_status_to_json(reply));
	put_text(entry, "confinement", ran ? confinement_names[boundary->confinement] : NULL);
	put_text(entry, "isolation", ran ? isolation_names[boundary->isolation] : NULL);
	put_text(entry, "rung", ran ? rung_names[boundary->rung] : NULL);
	json_object_set_new(entry, "checks", checks);
	json_object_set_new(entry, "gaps", gaps);
	return entry;
}

/* A claim's entries so far. */
struct probe_counts {
	enum answer best;
	bool open;
};

/* A claim is as good as its best entry; and a fault of ours must not read as the host's refusal. */
static void count(struct probe_counts *counts, const struct probe_status *reply)
{
	if (counts->best != ANSWER_YES &&
	    (reply->answer == ANSWER_YES || reply->answer > counts->best))
		counts->best = reply->answer;
	counts->open = counts->open || search_is_open(reply);
}

/* Nor is it refused while something that might serve is untried. */
static const char *answer_of(const struct probe_counts *counts)
{
	return answer_names[counts->best == ANSWER_REFUSED && counts->open ? ANSWER_NOT_ASKED
									   : counts->best];
}

static json_t *passed_over(struct probe_cache *cache, const struct boundary *taken)
{
	const struct boundaries shapes = search_variants(taken->confinement);
	json_t *list = json_array();
	struct probe_result trial;

	list_foreach(shape, &shapes) {
		if (taken->confinement == CONFINEMENT_AUTO || shape->isolation == taken->isolation)
			break;
		const struct probe_status reply = search_variant(cache, shape, &trial);
		json_t *entry = probe_status_to_json(&reply);

		put_text(entry, "isolation", isolation_names[shape->isolation]);
		json_array_append_new(list, entry);
	}
	return list;
}

static json_t *jail_claim(struct probe_cache *cache)
{
	struct probe_counts counts = { ANSWER_NOT_ASKED };
	json_t *entries = json_array();
	struct probe_result trial;

	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_NONE; each++) {
		const struct probe_status reply = search_confinement(cache, each, &trial);
		json_t *entry = entry_json(confinement_names[each], &reply, &trial, false);

		json_object_set_new(entry, "passed_over", passed_over(cache, &trial.boundary));
		json_array_append_new(entries, entry);
		count(&counts, &reply);
	}
	return json_pack("{s:s, s:i, s:o}", "answer", answer_of(&counts), "landlock_abi",
			 host()->landlock_abi, "confinements", entries);
}

static json_t *egress_claim(struct probe_cache *cache)
{
	struct probe_counts counts = { ANSWER_NOT_ASKED };
	json_t *entries = json_array();
	struct probe_result trial;

	for (enum rung rung = RUNG_NETNS; rung < RUNG_NONE; rung++) {
		const struct probe_status reply =
			search_rung(cache, rung, CONFINEMENT_AUTO, &trial);
		json_t *entry = entry_json(rung_names[rung], &reply, &trial, true);

		json_object_set_new(entry, "has_door", json_boolean(rung_has_door(rung)));
		json_array_append_new(entries, entry);
		count(&counts, &reply);
	}
	return json_pack("{s:s, s:o}", "answer", answer_of(&counts), "rungs", entries);
}

/* From cells alone, and only those that could open the gate. With none it is a blank. */
static json_t *vendor_claim(struct error *err)
{
	const struct cell_query query = { .here = true, .domain = host()->domain };
	struct cells cells = { 0 };
	struct strv jailed = { 0 };

	if (ledger_cells(&query, &cells, err) < 0)
		return NULL;
	json_t *entries = json_array();

	stale_mark(&cells);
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

/* The ledger comes first: no launch may rest on a trial that is not on record. */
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

/* Its gaps are those of the boundary that a plain `cordon run` would get. */
static int survey_confinement(struct probe_cache *cache, enum confinement confinement,
			      struct error *err)
{
	const struct probe_requirements requirements = { .wall = true, .rung = RUNG_NONE };
	struct probe_result trial;

	if (search_best(cache, confinement, &requirements, &trial, err) < 0)
		return -1;
	if (search_confinement(cache, confinement, &trial).answer != ANSWER_YES)
		return 0;
	return probe_cache_complete(cache, &trial, err);
}

/* A wall needs no jail: where no confinement works, it is tried around an unconfined witness. */
static int survey_rung(struct probe_cache *cache, enum rung rung, struct error *err)
{
	const struct probe_requirements requirements = { .wall = true, .rung = rung };
	struct probe_result trial;
	int found = 0;

	for (enum confinement each = CONFINEMENT_AUTO + 1; !found && each < CONFINEMENT_COUNT;
	     each++) {
		if (each != CONFINEMENT_NONE &&
		    search_confinement(cache, each, &trial).answer != ANSWER_YES)
			continue;
		found = search_best(cache, each, &requirements, &trial, err);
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
