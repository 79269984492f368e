/*
 * Lists the blank, stale and unfinished cells, and a machine that could measure each. Runs in the
 * cordon process.
 */
#include "adapter/vendor.h"
#include "base/text.h"
#include "gate/decision.h"
#include "probe/inventory.h"
#include "report/describe.h"
#include "report/json_stream.h"
#include "report/matrix.h"
#include "report/table.h"

struct fleet {
	struct machines machines;
	json_t *inventories; /* Keyed by machine name. */
	json_t *fillers;     /* A cache, keyed by pair_of(): an index in `machines`, or null. */
	json_t *met;	     /* The set of pair_of() each cell so far. */
	json_t *unknown;     /* The names of the machines that have no inventory. */
};

static const char *pair_of(const struct cell_key *key)
{
	return mem_printf("%s %s", key->vendor, key->confinement);
}

static bool has_both(const struct fleet *fleet, const char *machine, const struct cell_key *key)
{
	return inventory_has(json_object_get(fleet->inventories, machine), key);
}

/*
 * Returns the first machine that has both the vendor and the confinement. The answer is cached, or
 * the time would be quadratic in the number of machines.
 */
static const struct machine *any_filler(const struct fleet *fleet, const struct cell_key *key)
{
	const char *pair = pair_of(key);

	if (!json_object_get(fleet->fillers, pair)) {
		size_t i = 0;

		while (i < fleet->machines.count &&
		       !has_both(fleet, fleet->machines.at[i].name, key))
			i++;
		json_object_set_new(fleet->fillers, pair,
				    i < fleet->machines.count ? json_integer((json_int_t)i)
							      : json_null());
	}
	const json_t *index = json_object_get(fleet->fillers, pair);

	return json_is_null(index) ? NULL : &fleet->machines.at[json_integer_value(index)];
}

/* Users paste this command into a shell, so it never includes a launcher from another machine. */
static const char *command_for(const struct cell *cell, const struct machine *machine)
{
	const char *command = decision_command(&cell->key, "measure");

	if (machine->destination)
		command = mem_printf("%s --machine %s", command, machine->name);
	if (!cell->key.launcher)
		return command;
	return mem_printf("%s -- %s", command,
			  cell->source == SOURCE_HERE ? cell->key.launcher : "LAUNCHER");
}

static const char *state_of(const struct cell *cell)
{
	if (!cell->id)
		return "blank";
	return cell->stale ? "stale" : "unfinished";
}

static json_t *gap_of(const struct fleet *fleet, const struct cell *cell, const struct machine *own)
{
	const struct machine *machine =
		own && has_both(fleet, own->name, &cell->key) ? own : any_filler(fleet, &cell->key);

	return json_pack("{ss? ss ss ss sb ss ss? so so?}", "machine", own ? own->name : NULL,
			 "vendor", cell->key.vendor, "confinement", cell->key.confinement,
			 "vendor_sandbox", cell->key.vendor_sandbox ? "on" : "off", "root",
			 cell->key.root, "state", state_of(cell), "id", cell->id, "stale_reason",
			 json_text(cell->stale), "fill",
			 machine ? json_pack("{ss so}", "machine", machine->name, "command",
					     json_text(command_for(cell, machine)))
				 : NULL);
}

/* Returns a gap with no machine for each vendor and confinement that no matrix had together. */
static const json_t *unmet_gaps(const struct fleet *fleet)
{
	json_t *gaps = json_keep(json_array());
	const struct strv names = vendor_names();
	struct error broken;

	strv_foreach(name, &names) {
		const struct vendor *vendor = vendor_find(name, &broken);

		for (size_t i = CONFINEMENT_AUTO + 1; vendor && i < CONFINEMENT_NONE; i++) {
			struct cell blank = { .key = { .vendor = name,
						       .confinement = confinement_names[i] } };

			if (json_object_get(fleet->met, pair_of(&blank.key)))
				continue;
			json_array_append_new(gaps, gap_of(fleet, &blank, NULL));
			blank.key.vendor_sandbox = true;
			if (vendor->has_sandbox)
				json_array_append_new(gaps, gap_of(fleet, &blank, NULL));
		}
	}
	return gaps;
}

static const json_t *gaps_in(const struct fleet *fleet, const struct machine_matrix *matrix)
{
	json_t *gaps = json_keep(json_array());

	list_foreach(cell, &matrix->cells) {
		json_object_set(fleet->met, pair_of(&cell->key), json_true());
		if (!cell->id || cell->stale || !cell->finished)
			json_array_append_new(gaps, gap_of(fleet, cell, &matrix->machine));
	}
	return gaps;
}

static int fleet_load(struct fleet *fleet, struct error *err)
{
	*fleet = (struct fleet){ .inventories = json_keep(json_object()),
				 .fillers = json_keep(json_object()),
				 .met = json_keep(json_object()),
				 .unknown = json_keep(json_array()) };
	if (ledger_machines(&fleet->machines, err) < 0)
		return -1;
	list_foreach(machine, &fleet->machines) {
		json_object_set_new(fleet->inventories, machine->name,
				    machine->local ? inventory_take(DIGEST_NONE)
						   : json_loads(machine->inventory, 0, NULL));
		if (!json_object_get(fleet->inventories, machine->name))
			json_array_append_new(fleet->unknown, json_text(machine->name));
	}
	return 0;
}

int gaps_json(FILE *out, const struct machine_matrices *matrices, struct error *err)
{
	struct matrix_walk walk = { matrices, err };
	struct json_stream stream = { out };
	struct fleet fleet;

	if (fleet_load(&fleet, err) < 0)
		return -1;
	json_stream_list(&stream, "gaps");
	matrix_foreach(matrix, &walk)
		json_stream_extend(&stream, gaps_in(&fleet, matrix));
	if (walk.failed)
		return -1;
	json_stream_extend(&stream, unmet_gaps(&fleet));
	json_stream_list(&stream, "unknown_machines");
	json_stream_extend(&stream, fleet.unknown);
	json_stream_end(&stream);
	return 0;
}

static void put_gap(struct buf *out, const json_t *gap)
{
	const json_t *fill = json_object_get(gap, "fill");
	const char *machine = json_text_at(gap, "machine"),
		   *why = json_text_at(gap, "stale_reason");

	table_wrap(out, mem_printf("%s  ", json_text_at(gap, "state")),
		   mem_printf("%s%s%s under %s, sandbox %s%s%s%s", machine ? machine : "",
			      machine ? ": " : "", json_text_at(gap, "vendor"),
			      json_text_at(gap, "confinement"), json_text_at(gap, "vendor_sandbox"),
			      json_is_true(json_object_get(gap, "root")) ? ", as root" : "",
			      why ? ": " : "", why ? why : ""));
	if (json_is_object(fill))
		buf_printf(out, "       on %s: %s\n", json_text_at(fill, "machine"),
			   text_escape(json_text_at(fill, "command")));
	else
		buf_puts(out, "       no machine has both the vendor and the confinement\n");
}

static bool is_unmet(const json_t *gap)
{
	return json_is_null(json_object_get(gap, "machine")) &&
	       json_is_null(json_object_get(gap, "fill"));
}

static void put_unknown(struct buf *out, const json_t *machines)
{
	const struct strv names = json_to_strv(machines);

	if (!names.count)
		return;
	buf_puts(out, "\nLeft out, because they have not said what they have installed:\n");
	table_wrap(out, "  ", strv_join(&names, ", "));
}

/* Writes the gaps that concern some machine, and returns whether there were any. */
static bool put_gaps(FILE *out, const json_t *gaps)
{
	struct buf text = { 0 };
	const json_t *gap;
	size_t i;

	json_array_foreach(gaps, i, gap)
		if (!is_unmet(gap))
			put_gap(&text, gap);
	(void)fputs(buf_text(&text), out);
	return text.length > 0;
}

static void put_unmet(struct buf *out, const json_t *gaps)
{
	const char *heading = "Blank, and no machine has both the vendor and the confinement:\n";
	struct strv confinements = { 0 };
	const json_t *gap;
	size_t i;

	json_array_foreach(gaps, i, gap) {
		const char *vendor = json_text_at(gap, "vendor");

		if (is_unmet(gap))
			strv_push_once(&confinements, json_text_at(gap, "confinement"));
		if (!confinements.count ||
		    text_equal(vendor, json_text_at(json_array_get(gaps, i + 1), "vendor")))
			continue;
		if (heading)
			buf_printf(out, "\n%s", heading);
		table_wrap(out, mem_printf("  %-14s ", vendor), strv_join(&confinements, ", "));
		confinements = (struct strv){ 0 };
		heading = NULL;
	}
}

int gaps_text(FILE *out, const struct machine_matrices *matrices, struct error *err)
{
	struct matrix_walk walk = { matrices, err };
	struct buf end = { 0 };
	struct fleet fleet;
	bool any = false;

	if (fleet_load(&fleet, err) < 0)
		return -1;
	matrix_foreach(matrix, &walk)
		any |= put_gaps(out, gaps_in(&fleet, matrix));
	if (walk.failed)
		return -1;
	const json_t *unmet = unmet_gaps(&fleet);

	any |= put_gaps(out, unmet);
	buf_puts(&end, any ? "" : "No machine can fill a gap.\n");
	put_unmet(&end, unmet);
	put_unknown(&end, fleet.unknown);
	(void)fputs(buf_text(&end), out);
	return 0;
}
