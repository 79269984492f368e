/*
 * Makes recorded decisions again, from the cells and probes of an export or of the ledger. A record
 * is untrusted: it chooses the question, and never the answer. Runs in the cordon process.
 */
#include "gate/replay.h"

#include "base/text.h"
#include "ledger/decisions.h"
#include "probe/inventory.h"

/* One decision, while its machine's records are searched for the evidence that it cites. */
struct pending {
	const json_t *record, *inventory, *probe;
	struct cell cited; /* Only its id, key and stale mark are set. */
	struct vendor_answer answer;
	struct replay *replay;
};

struct pendings {
	struct pending *at;
	size_t count;
};

/* Reads the key through the parser of whole cells, which also checks the decision's time. */
static int read_citation(const json_t *record, struct cell *cited, struct error *err)
{
	json_t *citation = json_object_get(record, "cell");
	auto_json *whole = json_copy(citation);
	struct cell parsed;

	json_object_set_new(whole, "id", json_string("c0"));
	json_object_set(whole, "measured_at", json_object_get(record, "decided_at"));
	if (cell_from_json(whole, &parsed, err) < 0)
		return error_prefix(err, "its cell or decided_at");
	if (!text_equal(parsed.key.vendor, json_text_at(record, "vendor")))
		return error_set(err, "it cites a cell of %s", parsed.key.vendor);
	*cited = (struct cell){ .id = json_text_at(citation, "id"),
				.key = parsed.key,
				.stale = json_text_at(citation, "stale_reason") };
	return 0;
}

/* `record` and `inventory` must outlast the answer. */
static int begin(const json_t *record, const char *machine, const json_t *inventory,
		 const char *signer, struct pending *pending, struct error *err)
{
	const json_int_t format = json_integer_at(record, "format");
	const int recorded = text_index(decision_names, json_text_at(record, "answer"));

	*pending =
		(struct pending){ record, inventory, .replay = mem_alloc(sizeof(struct replay)) };
	if (format > DECISION_FORMAT)
		return error_set(err, "it has a newer format (%lld) than %d; upgrade cordon",
				 (long long)format, DECISION_FORMAT);
	if (format < 1 || recorded < 0)
		return error_set(err, "it lacks its format or its answer");
	if (read_citation(record, &pending->cited, err) < 0 ||
	    effective_from_json(json_object_get(record, "policy"), &pending->answer.policy, err) <
		    0)
		return -1;
	*pending->replay = (struct replay){ json_text_at(record, "decided_at"), signer,
					    json_is_true(json_object_get(record, "relayed")),
					    (enum decision)recorded };
	pending->replay->measured = pending->cited.id != NULL;
	pending->cited.key.machine = pending->answer.machine = machine;
	pending->answer.command = json_text_at(record, "command");
	pending->answer.report.lookup.cell.key = pending->cited.key;
	return 0;
}

static int begin_all(const json_t *records, const char *machine, const json_t *inventory,
		     const char *signer, struct pendings *pendings, struct error *err)
{
	const json_t *record;
	struct pending pending;
	size_t i;

	json_array_foreach(records, i, record) {
		if (begin(record, machine, inventory, signer, &pending, err) < 0)
			return error_prefix(err, "decision %zu of %s", i + 1, machine);
		list_push(pendings, pending);
	}
	return 0;
}

/*
 * Offers a cell of the decision's machine, and returns whether it was taken. Cells must come oldest
 * first. A later measurement of the same thing replaces the cited one, so that a record cannot rest
 * on a pass that has since been overturned.
 */
static bool offer_cell(struct pending *pending, struct cell cell)
{
	struct cell_lookup *lookup = &pending->answer.report.lookup;

	if (cell.source == SOURCE_HAND || !text_equal(cell.key.vendor, pending->cited.key.vendor))
		return false;
	pending->replay->measured |= !cell.key.launcher;
	if (text_equal(cell.id, json_text_at(pending->record, "collided"))) {
		lookup->collided = cell;
		return true;
	}
	if (!text_equal(cell_slot(&cell.key), cell_slot(&pending->cited.key)))
		return false;
	inventory_mark_stale(pending->inventory, &(struct cells){ &cell, 1 });
	if (text_equal(cell.id, pending->cited.id))
		cell.stale = pending->cited.stale ? pending->cited.stale : cell.stale;
	else if (!lookup->cell.id || lookup->cell.stale || cell.stale || !cell.finished ||
		 !text_equal(cell.provenance.domain, lookup->cell.provenance.domain))
		return false;
	lookup->cell = cell;
	return true;
}

/* Returns whether the probe was taken, and so must be kept. */
static bool offer_probe(struct pending *pending, const json_t *probe)
{
	const char *cited = json_text_at(pending->record, "probe");

	if (cited && text_equal(cited, json_text_at(probe, "id")) &&
	    !inventory_outdates(pending->inventory, json_text_at(probe, "kernel"),
				json_text_at(probe, "boundary_digest")))
		pending->probe = probe;
	return pending->probe == probe;
}

static void compare(struct replay *replay, const char *what, const json_t *recorded,
		    enum decision found)
{
	const char *word = json_text_at(recorded, "answer");

	if (!text_equal(word, decision_names[found]))
		strv_push(&replay->differences,
			  mem_printf("%s was recorded as %.20s, but the evidence gives %s", what,
				     word ? word : "nothing", decision_names[found]));
}

static struct vendor_answer finish(struct pending *pending)
{
	struct decision_report *report = &pending->answer.report;
	const struct cell *cell = &report->lookup.cell;
	const json_t *claims = json_object_get(pending->record, "claims");
	struct replay *replay = pending->replay;

	report->lookup.decision = claims_cell_decision(cell);
	/* Neither the unconfined control nor a launcher's cell shows that a vendor is jailed. */
	if (report->lookup.decision == DECISION_YES && !claims_cell_counts(cell))
		report->lookup.decision = DECISION_UNKNOWN;
	decision_report_judge(&pending->answer.policy, pending->probe, report);
	if (report->decision == DECISION_UNKNOWN && json_text_at(pending->record, "obstacle"))
		report->obstacle = json_text_at(pending->record, "obstacle");
	compare(replay, "the answer", pending->record, report->decision);
	for (size_t i = 0; i < CLAIM_COUNT; i++)
		compare(replay, claim_keys[i], json_object_get(claims, claim_keys[i]),
			report->claims[i].decision);
	if (pending->cited.id && !text_equal(pending->cited.id, cell->id))
		strv_push(&replay->differences,
			  mem_printf("it cites the cell %.64s, which %s", pending->cited.id,
				     cell->id ? "a later one replaces" : "is not in the evidence"));
	pending->answer.replay = replay;
	return pending->answer;
}

struct export_replay {
	const char *signer;
	struct pendings pendings;
	size_t first; /* The decisions of the machine whose records are being read start here. */
	struct strv *machines;
	json_t *held;
};

static int visit_machine(struct export_replay *state, json_t *record, struct error *err)
{
	const char *name = mem_dup(json_text_at(record, "name"));
	const json_t *records = json_object_get(record, "decisions");

	state->first = state->pendings.count;
	strv_push_once(state->machines, name);
	if (!json_array_size(records))
		return 0;
	json_array_append(state->held, record);
	return begin_all(records, name, json_object_get(record, "inventory"), state->signer,
			 &state->pendings, err);
}

static int visit_cell(struct export_replay *state, const json_t *record, struct error *err)
{
	const void *mark = mem_mark();
	const char *source = json_text_at(record, "source");
	bool taken = false;
	struct cell cell;

	if (cell_from_json(record, &cell, err) < 0)
		return -1;
	cell.source = text_equal(source, source_names[SOURCE_HAND]) ? SOURCE_HAND : SOURCE_IMPORTED;
	cell.signer = state->signer;
	for (size_t i = state->first; i < state->pendings.count; i++) {
		struct pending *pending = &state->pendings.at[i];

		/* A machine decides only by what it measured itself. */
		if (pending->replay->relayed || text_equal(source, source_names[SOURCE_HERE]))
			taken |= offer_cell(pending, cell);
	}
	if (!taken)
		mem_release(mark);
	return 0;
}

static int visit(const char *kind, json_t *record, void *context, struct error *err)
{
	struct export_replay *state = context;

	if (text_equal(kind, "machine"))
		return visit_machine(state, record, err);
	if (text_equal(kind, "cell"))
		return visit_cell(state, record, err);
	for (size_t i = state->first; text_equal(kind, "probe") && i < state->pendings.count; i++)
		if (offer_probe(&state->pendings.at[i], record))
			json_array_append(state->held, record);
	return 0;
}

int replay_export(const struct buf *bytes, const struct export_origin *origin,
		  struct vendor_answers *answers, struct strv *machines, struct error *err)
{
	struct export_replay state = { origin->signer, .machines = machines, .held = json_array() };

	answers->held = state.held;
	if (export_visit(bytes, origin, &(struct export_visitor){ visit, &state }, err) < 0)
		return -1;
	list_foreach(pending, &state.pendings)
		list_push(answers, finish(pending));
	return 0;
}

static int offer_stored(struct pending *pending, struct error *err)
{
	const char *machine = pending->answer.machine;
	const char *probe_id = json_text_at(pending->record, "probe");
	const struct cell_query query = { machine, .vendor = pending->cited.key.vendor,
					  .history = true };
	struct cells cells = { 0 };
	auto_json *probe = NULL;

	if (ledger_cells(&query, &cells, err) < 0 ||
	    (probe_id && ledger_probe(probe_id, &probe, err) < 0))
		return -1;
	for (size_t i = cells.count; i-- > 0;)
		offer_cell(pending, cells.at[i]);
	if (text_equal(json_text_at(probe, "machine"), machine))
		offer_probe(pending, json_keep(json_incref(probe)));
	return 0;
}

int replay_stored(const struct machine *machine, struct vendor_answers *answers, struct error *err)
{
	struct stored_decisions stored;
	struct pendings pendings = { 0 };

	if (ledger_decisions(machine->name, &stored, err) < 0 ||
	    begin_all(stored.records, machine->name,
		      json_keep(json_loads(machine->inventory, 0, NULL)), stored.signer, &pendings,
		      err) < 0)
		return -1;
	list_foreach(pending, &pendings) {
		if (offer_stored(pending, err) < 0)
			return -1;
		list_push(answers, finish(pending));
	}
	return 0;
}

const char *replay_signature(const struct replay *replay)
{
	return mem_printf("%s%s",
			  replay->signer ? mem_printf("signed by %s", replay->signer) : "unsigned",
			  replay->relayed ? ", and passed on from an earlier export" : "");
}
