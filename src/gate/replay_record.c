/* Writes this machine's decisions in the form that an export holds. Runs in the cordon process. */
#include "base/clock.h"
#include "base/text.h"
#include "gate/replay.h"
#include "ledger/decisions.h"

/* The cell has a line of its own in the export, so only its key and id are repeated here. */
static json_t *citation(const struct cell *cell)
{
	json_t *cited =
		cell_to_json(&(struct cell){ .key = cell->key, .stale = cell->stale }, false);

	json_object_set_new(cited, "id", json_text(cell->id));
	json_object_del(cited, "verdict");
	json_object_del(cited, "reason");
	json_object_del(cited, "silent");
	return cited;
}

static json_t *record_of(const struct vendor_answer *answer)
{
	const struct decision_report *report = &answer->report;
	const struct cell_lookup *lookup = &report->lookup;
	json_t *claims = json_object();
	const char *probe = NULL;

	for (size_t i = 0; i < CLAIM_COUNT; i++) {
		const struct gate_claim *claim = &report->claims[i];

		json_object_set_new(claims, claim_keys[i],
				    json_pack("{ss}", "answer", decision_names[claim->decision]));
		if (claim->id && *claim->id == 'p')
			probe = claim->id;
	}
	return json_pack("{si ss so ss ss so so so so so so}", "format", DECISION_FORMAT, "vendor",
			 lookup->cell.key.vendor, "command", json_text(answer->command),
			 "decided_at", clock_now(), "answer", decision_names[report->decision],
			 "claims", claims, "policy", effective_to_json(&answer->policy), "cell",
			 citation(&lookup->cell), "collided", json_text(lookup->collided.id),
			 "probe", json_text(probe), "obstacle", json_text(report->obstacle));
}

static struct strv vendors_to_decide(const json_t *inventory, struct strv *skipped)
{
	struct strv names = { 0 };
	struct cells cells = { 0 };
	struct error err = { 0 };
	const json_t *installed;
	const char *name;

	json_object_foreach(json_object_get(inventory, "vendors"), name, installed)
		strv_push(&names, name);
	if (ledger_cells(&(struct cell_query){ .here = true }, &cells, &err) < 0)
		strv_push(skipped, mem_dup(err.text));
	list_foreach(cell, &cells)
		if (!cell->key.launcher)
			strv_push_once(&names, cell->key.vendor);
	strv_sort(&names);
	return names;
}

json_t *replay_record_all(const struct settings *settings, const json_t *inventory,
			  struct strv *skipped)
{
	const struct strv names = vendors_to_decide(inventory, skipped);
	json_t *records = json_array();

	strv_foreach(name, &names) {
		struct error err = { 0 };
		struct vendor_answer answer = { 0 };
		const struct vendor *vendor = vendor_find(name, &err);

		if (json_array_size(records) == DECISIONS_LIMIT)
			error_set(&err, "an export holds at most %d", DECISIONS_LIMIT);
		else if (vendor && answer_here(settings, vendor, &answer, &err) == 0) {
			json_array_append_new(records, record_of(&answer));
			continue;
		}
		strv_push(skipped, mem_printf("no decision for %s: %s", name, err.text));
	}
	return records;
}
