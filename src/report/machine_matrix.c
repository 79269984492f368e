/*
 * Loads and sorts each machine's cells, and marks the blank and stale ones. Runs in the cordon
 * process.
 */
#include "report/machine_matrix.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/text.h"
#include "ledger/current.h"
#include "ledger/stale.h"
#include "measure/measure.h"
#include "measure/remedy.h"
#include "measure/subjects.h"
#include "probe/inventory.h"

/* The search for remedies is cubic in a vendor's cells, and another machine can send any number. */
enum { REMEDY_CELL_LIMIT = 200 };

static int compare_text(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

static int first_difference(const int *orders, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (orders[i])
			return orders[i];
	return 0;
}

static int compare_rows(const struct cell_key *a, const struct cell_key *b)
{
	const int orders[] = {
		strcmp(a->vendor, b->vendor),
		strcmp(a->platform, b->platform),
		compare_text(a->launcher, b->launcher),
		compare_text(a->image, b->image),
		a->root - b->root,
		a->read_only_seat - b->read_only_seat,
		strcmp(policy_shape_text(&a->policy), policy_shape_text(&b->policy)),
		b->vendor_sandbox - a->vendor_sandbox,
	};

	return first_difference(orders, COUNT(orders));
}

/* Sorts by preference. Unknown confinements, which only an import can name, come first. */
static int compare_confinements(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	const int order = text_index(confinement_names, a) - text_index(confinement_names, b);

	return order ? order : strcmp(a, b);
}

static int compare_cells(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;
	const int orders[] = {
		compare_rows(&a->key, &b->key),
		compare_confinements(&a->key.confinement, &b->key.confinement),
	};
	const int place = first_difference(orders, COUNT(orders));

	if (place)
		return place;
	const int64_t later = clock_parse(a->measured_at) - clock_parse(b->measured_at);

	return later ? (later > 0) - (later < 0) : compare_text(a->id, b->id);
}

static void sort(struct cells *cells)
{
	if (cells->count)
		qsort(cells->at, cells->count, sizeof(*cells->at), compare_cells);
}

/* Returns this machine's current inventory, or the last that another sent, or NULL. */
static json_t *inventory_of(const struct machine *machine)
{
	return machine->local ? inventory_of_host() : json_loads(machine->inventory, 0, NULL);
}

/* `inventory` is used only for the cells of another machine. */
static void mark_stale(struct cells *cells, const void *inventory)
{
	if (cells->count && cell_is_local(cells->at))
		stale_mark(cells);
	else
		inventory_mark_stale(inventory, cells);
}

int machine_matrix_renew(struct cell *cell, struct error *err)
{
	struct machine machine;

	if (ledger_machine(cell->key.machine, &machine, err) < 0)
		return -1;
	auto_json *inventory = inventory_of(&machine);

	mark_stale(&(struct cells){ cell, 1 }, inventory);
	return remedy_renew(cell, err);
}

/*
 * Gives each blank the shape of its vendor's first measured cell, so that it fills a hole in that
 * row and does not start an empty one. The cells are sorted, so the plain shape comes first.
 */
static void shape_blanks(struct machine_matrix *matrix)
{
	for (size_t next = 0; next < matrix->cells.count;) {
		struct cells vendor = machine_matrix_vendor(matrix, &next);
		const struct cell *first = NULL;

		list_foreach(cell, &vendor)
			if (!first && cell->id && !cell->key.launcher)
				first = cell;
		list_foreach(cell, &vendor)
			if (first && !cell->id)
				cell->key.policy = first->key.policy;
	}
}

static void add_blanks(struct machine_matrix *matrix, const json_t *inventory)
{
	if (matrix->machine.local)
		measure_blanks(&matrix->cells);
	else
		inventory_add_blanks(inventory, matrix->machine.name, &matrix->cells);
	sort(&matrix->cells);
	shape_blanks(matrix);
}

/*
 * Replaces each cell from another domain (measured while cordon was confined differently) with this
 * domain's, if there is one, since the gate accepts only that.
 */
static int prefer_domain(struct cells *cells, struct cell_query query, struct error *err)
{
	list_foreach(cell, cells) {
		struct cell own;

		if (!source_is_first_hand(cell->source) ||
		    text_equal(cell->provenance.domain, query.domain))
			continue;
		query.key = &cell->key;
		const int found = ledger_newest(&query, &own, err);

		if (found < 0)
			return -1;
		if (found && own.finished && source_is_first_hand(own.source))
			*cell = own;
	}
	return 0;
}

static void renew_remedies(struct machine_matrix *matrix)
{
	for (size_t next = 0; next < matrix->cells.count;) {
		struct cells vendor = machine_matrix_vendor(matrix, &next);

		list_foreach(each, &vendor)
			if (each->remedy && vendor.count <= REMEDY_CELL_LIMIT)
				remedy_renew_among(each, &vendor);
	}
}

static int load(struct machine_matrix *matrix, struct cell_query query, struct error *err)
{
	auto_json *inventory = inventory_of(&matrix->machine);

	query.machine = matrix->machine.name;
	struct cell_query own = query;

	/* The enclosing domain in which the machine's gate would be asked, if that is known. */
	own.domain = matrix->machine.local ? host()->domain : json_text_at(inventory, "domain");
	if (ledger_cells(&query, &matrix->cells, err) < 0 ||
	    (own.domain && !query.history && prefer_domain(&matrix->cells, own, err) < 0) ||
	    current_choose(&query, mark_stale, inventory, &matrix->cells, err) < 0)
		return -1;
	if (matrix->machine.local && !query.history &&
	    current_other_copies(&matrix->cells, &matrix->copies, err) < 0)
		return -1;
	add_blanks(matrix, inventory);
	sort(&matrix->cells);
	sort(&matrix->copies);
	if (!query.history)
		renew_remedies(matrix);
	int found = own.domain ? ledger_newest_probe(&own, &matrix->probe, err) : 0;

	if (found == 0)
		found = ledger_newest_probe(&query, &matrix->probe, err);
	if (found > 0) {
		const json_t *probe = json_keep(matrix->probe);

		matrix->probe_is_stale =
			inventory_outdates(inventory, json_text_at(probe, "kernel"),
					   json_text_at(probe, "boundary_digest"));
	}
	return found;
}

int machine_matrices_open(struct machine_matrices *matrices, struct error *err)
{
	if (ledger_select(matrices->query.machine, &matrices->machines, err) < 0)
		return -1;
	matrices->first = (struct machine_matrix){ .machine = *matrices->machines.at };
	return load(&matrices->first, matrices->query, err) < 0 ? -1 : 0;
}

/*
 * Only the first machine can be this one. What was allocated for it is never freed, because the
 * code that examines this machine caches its findings.
 */
const struct machine_matrix *matrix_walk_next(struct matrix_walk *walk)
{
	const struct machines *machines = &walk->matrices->machines;
	const size_t index = walk->count;

	if (index == 1)
		walk->lifetime = lifetime_begin();
	else if (index)
		lifetime_end(walk->lifetime);
	if (index == machines->count)
		return NULL;
	walk->count++;
	if (!index)
		return &walk->matrices->first;
	walk->current = (struct machine_matrix){ .machine = machines->at[index] };
	walk->failed = load(&walk->current, walk->matrices->query, walk->err) < 0;
	return walk->failed ? NULL : &walk->current;
}

struct strv machine_matrix_columns(const struct machine_matrix *matrix)
{
	struct strv columns = { 0 };

	list_foreach(cell, &matrix->cells)
		strv_push_once(&columns, cell->key.confinement);
	if (columns.count)
		qsort(columns.at, columns.count, sizeof(*columns.at), compare_confinements);
	return columns;
}

static int compare_vendors(const struct cell_key *a, const struct cell_key *b)
{
	return strcmp(a->vendor, b->vendor);
}

/* The cells are sorted, so those that `compare` finds equal lie together. */
static struct cells next_group(const struct machine_matrix *matrix, size_t *next,
			       int (*compare)(const struct cell_key *, const struct cell_key *))
{
	if (*next == matrix->cells.count)
		return (struct cells){ 0 };
	struct cells equal = { &matrix->cells.at[*next], 0 };

	for (; *next < matrix->cells.count && !compare(&equal.at->key, &equal.at[equal.count].key);
	     ++*next)
		equal.count++;
	return equal;
}

struct cells machine_matrix_row(const struct machine_matrix *matrix, size_t *next)
{
	return next_group(matrix, next, compare_rows);
}

struct cells machine_matrix_vendor(const struct machine_matrix *matrix, size_t *next)
{
	return next_group(matrix, next, compare_vendors);
}

const struct cell *machine_matrix_cell(const struct cells *row, const char *confinement)
{
	list_foreach(cell, row)
		if (text_equal(cell->key.confinement, confinement))
			return cell;
	return NULL;
}
