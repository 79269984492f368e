#include "probe/record.h"

#include "base/clock.h"
#include "base/host.h"
#include "base/text.h"
#include "base/version.h"
#include "sandbox/egress/rung.h"
#include "ledger/ledger.h"
#include "probe/search.h"
#include "ledger/stale.h"

static void put_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, json_text(text));
}

static bool is_network(size_t attempt)
{
	return attempt == ATTEMPT_DOOR || attempts[attempt].role == ROLE_WALL;
}

static json_t *entry_json(const char *name, const struct reply *reply, const struct trial *trial,
			  bool for_rung)
{
	json_t *entry = json_pack("{s:s}", "name", name), *checks = json_object();
	json_t *gaps = json_array();
	const struct boundary *boundary = &trial->boundary;
	const bool ran = trial->launch.answer == ANSWER_YES;

	for (size_t i = 0; ran && i < ATTEMPT_COUNT; i++) {
		if (i != ATTEMPT_INSIDE && attempts[i].role != ROLE_SOCKET &&
		    is_network(i) != for_rung)
			continue;
		json_object_set_new(checks, attempts[i].name, finding_to_json(&trial->findings[i]));
		if (trial_has_gap(trial, i))
			json_array_append_new(gaps,
					      json_pack("{s:s, s:s}", "name", attempts[i].name,
							"text", attempts[i].gap));
	}
	json_object_update_new(entry, reply_to_json(reply));
	put_text(entry, "confinement", ran ? confinement_names[boundary->confinement] : NULL);
	put_text(entry, "isolation", ran ? isolation_names[boundary->isolation] : NULL);
	put_text(entry, "rung", ran ? rung_names[boundary->rung] : NULL);
	json_object_set_new(entry, "checks", checks);
	json_object_set_new(entry, "gaps", gaps);
	return entry;
}

/* A claim's entries so far. */
struct tally {
	enum answer best;
	bool open;
};

/* A claim is as good as its best entry; and a fault of ours must not read as the host's refusal. */
static void count(struct tally *tally, const struct reply *reply)
{
	if (tally->best != ANSWER_YES &&
	    (reply->answer == ANSWER_YES || reply->answer > tally->best))
		tally->best = reply->answer;
	tally->open = tally->open || search_is_open(reply);
}

/* Nor is it refused while something that might serve is untried. */
static const char *answer_of(const struct tally *tally)
{
	return answer_names[tally->best == ANSWER_REFUSED && tally->open ? ANSWER_NOT_ASKED
									 : tally->best];
}

static json_t *passed_over(struct book *book, const struct boundary *taken)
{
	const struct boundaries shapes = search_shapes(taken->confinement);
	json_t *list = json_array();
	struct trial trial;

	list_foreach(shape, &shapes) {
		if (taken->confinement == CONFINEMENT_AUTO || shape->isolation == taken->isolation)
			break;
		const struct reply reply = search_shape(book, shape, &trial);
		json_t *entry = reply_to_json(&reply);

		put_text(entry, "isolation", isolation_names[shape->isolation]);
		json_array_append_new(list, entry);
	}
	return list;
}

static json_t *jail_claim(struct book *book)
{
	struct tally tally = { ANSWER_NOT_ASKED };
	json_t *entries = json_array();
	struct trial trial;

	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_NONE; each++) {
		const struct reply reply = search_confinement(book, each, &trial);
		json_t *entry = entry_json(confinement_names[each], &reply, &trial, false);

		json_object_set_new(entry, "passed_over", passed_over(book, &trial.boundary));
		json_array_append_new(entries, entry);
		count(&tally, &reply);
	}
	return json_pack("{s:s, s:i, s:o}", "answer", answer_of(&tally), "landlock_abi",
			 host()->landlock_abi, "confinements", entries);
}

static json_t *egress_claim(struct book *book)
{
	struct tally tally = { ANSWER_NOT_ASKED };
	json_t *entries = json_array();
	struct trial trial;

	for (enum rung rung = RUNG_NETNS; rung < RUNG_NONE; rung++) {
		const struct reply reply = search_rung(book, rung, CONFINEMENT_AUTO, &trial);
		json_t *entry = entry_json(rung_names[rung], &reply, &trial, true);

		json_object_set_new(entry, "has_door", json_boolean(rung_has_door(rung)));
		json_array_append_new(entries, entry);
		count(&tally, &reply);
	}
	return json_pack("{s:s, s:o}", "answer", answer_of(&tally), "rungs", entries);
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

		if (key->launcher ||
		    text_equal(key->confinement, confinement_names[CONFINEMENT_NONE]))
			continue;
		if (verdict == VERDICT_NESTS && !cell->stale)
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
static int finish(json_t *record, struct book *book, struct error *err)
{
	json_t *vendors = vendor_claim(err);

	if (!vendors)
		return -1;
	json_object_set_new(record, "finished", json_true());
	json_object_set_new(record, "claims",
			    json_pack("{s:o, s:o, s:o}", "host_can_jail", jail_claim(book),
				      "vendors_jailed", vendors, "egress_cut", egress_claim(book)));
	return ledger_put_probe(record, err) < 0 ? -1 : book_save(book, err);
}

int probe_keep(struct book *book, struct error *err)
{
	auto_json *record = book->changed ? record_new(true) : NULL;

	return record ? finish(record, book, err) : book_save(book, err);
}

/* Its gaps are those of the boundary that a plain `cordon run` would get. */
static int survey_confinement(struct book *book, enum confinement confinement, struct error *err)
{
	const struct wish wish = { .wall = true, .rung = RUNG_NONE };
	struct trial trial;

	if (search_best(book, confinement, &wish, &trial, err) < 0)
		return -1;
	if (search_confinement(book, confinement, &trial).answer != ANSWER_YES)
		return 0;
	return book_complete(book, &trial, err);
}

/* A wall needs no jail: where no confinement works, it is tried around an unconfined witness. */
static int survey_rung(struct book *book, enum rung rung, struct error *err)
{
	const struct wish wish = { .wall = true, .rung = rung };
	struct trial trial;
	int found = 0;

	for (enum confinement each = CONFINEMENT_AUTO + 1; !found && each < CONFINEMENT_COUNT;
	     each++) {
		if (each != CONFINEMENT_NONE &&
		    search_confinement(book, each, &trial).answer != ANSWER_YES)
			continue;
		found = search_best(book, each, &wish, &trial, err);
	}
	return found;
}

static int survey(struct book *book, struct error *err)
{
	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_NONE; each++)
		if (survey_confinement(book, each, err) < 0)
			return -1;
	for (enum rung rung = RUNG_NETNS; rung < RUNG_NONE; rung++)
		if (survey_rung(book, rung, err) < 0)
			return -1;
	return 0;
}

json_t *probe_machine(const char *image, struct error *err)
{
	struct book book = { .image = image, .thorough = true };
	auto_json *record = record_new(false);
	const bool done = ledger_put_probe(record, err) == 0 && survey(&book, err) == 0 &&
			  finish(record, &book, err) == 0;

	book_close(&book);
	return done ? json_incref(record) : NULL;
}
