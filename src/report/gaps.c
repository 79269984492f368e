/*
 * Lists the blank, stale and unfinished cells, and a machine that could measure each. Runs in the
 * cordon process.
 */
#include "adapter/vendor.h"
#include "base/text.h"
#include "gate/decision.h"
#include "probe/inventory.h"
#include "report/describe.h"
#include "report/matrix.h"
#include "report/table.h"

struct fleet {
	struct machines machines;
	json_t *inventories; /* Keyed by machine name. */
	json_t *fillers;     /* A cache, keyed by pair_of(): an index in `machines`, or null. */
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

/* Adds a gap with no machine for each vendor and confinement that no matrix has together. */
static void add_unmet(const struct fleet *fleet, const json_t *met, json_t *gaps)
{
	const struct strv names = vendor_names();
	struct error broken;

	strv_foreach(name, &names) {
		const struct vendor *vendor = vendor_find(name, &broken);

		for (size_t i = CONFINEMENT_AUTO + 1; vendor && i < CONFINEMENT_NONE; i++) {
			struct cell blank = { .key = { .vendor = name,
						       .confinement = confinement_names[i] } };

			if (json_object_get(met, pair_of(&blank.key)))
				continue;
			json_array_append_new(gaps, gap_of(fleet, &blank, NULL));
			blank.key.vendor_sandbox = true;
			if (vendor->has_sandbox)
				json_array_append_new(gaps, gap_of(fleet, &blank, NULL));
		}
	}
}

json_t *gaps_json(const struct machine_matrices *matrices, struct error *err)
{
	auto_json *inventories = json_object();
	auto_json *fillers = json_object();
	auto_json *met = json_object();
	struct fleet fleet = { .inventories = inventories, .fillers = fillers };

	if (ledger_machines(&fleet.machines, err) < 0)
		return NULL;
	json_t *gaps = json_array(), *unknown = json_array();

	list_foreach(machine, &fleet.machines) {
		json_object_set_new(inventories, machine->name,
				    machine->local ? inventory_take(false)
						   : json_loads(machine->inventory, 0, NULL));
		if (!json_object_get(inventories, machine->name))
			json_array_append_new(unknown, json_text(machine->name));
	}
	list_foreach(matrix, matrices)
		list_foreach(cell, &matrix->cells) {
			json_object_set(met, pair_of(&cell->key), json_true());
			if (!cell->id || cell->stale || !cell->finished)
				json_array_append_new(gaps, gap_of(&fleet, cell, &matrix->machine));
		}
	add_unmet(&fleet, met, gaps);
	return json_pack("{so so}", "gaps", gaps, "unknown_machines", unknown);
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

void gaps_text(struct buf *out, const json_t *report)
{
	const json_t *gaps = json_object_get(report, "gaps"), *gap;
	const char *heading = "Blank, and no machine has both the vendor and the confinement:\n";
	struct strv confinements = { 0 };
	size_t i;

	json_array_foreach(gaps, i, gap)
		if (!is_unmet(gap))
			put_gap(out, gap);
	buf_puts(out, out->length ? "" : "No machine can fill a gap.\n");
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
	put_unknown(out, json_object_get(report, "unknown_machines"));
}
