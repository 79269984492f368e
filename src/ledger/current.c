/* Finds the earlier cells that apply to what is installed now. Runs in the cordon process. */
#include "ledger/current.h"

#include "base/host.h"
#include "base/text.h"
#include "ledger/stale.h"

static const char *place_of(const struct cell *cell)
{
	const char *domain = cell->provenance.domain;

	return mem_printf("%s %d %s", cell_slot(&cell->key), cell->source, domain ? domain : "");
}

/* Returns the stale cell for which `earlier` could stand in, or NULL. */
static struct cell *stale_in_place_of(const struct cell *earlier, const json_t *places,
				      struct cells *cells)
{
	const json_t *index = json_object_get(places, place_of(earlier));
	struct cell *cell = index ? &cells->at[json_integer_value(index)] : NULL;

	return cell && cell->stale && earlier->finished && !text_equal(cell->id, earlier->id)
		       ? cell
		       : NULL;
}

int current_choose(const struct cell_query *query, stale_marker *mark, const void *context,
		   struct cells *cells, struct error *err)
{
	struct cells recent = { 0 }, candidates = { 0 };
	struct cell_query deeper = *query;
	auto_json *places = json_object();

	mark(cells, context);
	list_foreach(cell, cells)
		if (cell->stale)
			json_object_set_new_nocheck(places, place_of(cell),
						    json_integer(cell - cells->at));
	if (!json_object_size(places) || query->history)
		return 0;
	deeper.recent = true;
	deeper.output = false;
	if (ledger_cells(&deeper, &recent, err) < 0)
		return -1;
	list_foreach(earlier, &recent)
		if (stale_in_place_of(earlier, places, cells))
			list_push(&candidates, *earlier);
	mark(&candidates, context);
	list_foreach(earlier, &candidates) {
		struct cell *cell = stale_in_place_of(earlier, places, cells);

		if (!cell || earlier->stale)
			continue;
		*cell = *earlier;
		if (query->output && ledger_cell(earlier->id, cell, err) < 0)
			return -1;
	}
	return 0;
}

static void mark_here(struct cells *cells, const void *context)
{
	(void)context;
	stale_mark(cells);
}

int current_cells(const struct cell_query *query, struct cells *cells, struct error *err)
{
	if (ledger_cells(query, cells, err) < 0)
		return -1;
	return current_choose(query, mark_here, NULL, cells, err);
}

/* The programs that cells name, as they are installed now. `vendor` is NULL if one is gone. */
struct copies {
	struct copy {
		const char *program;
		const struct vendor *vendor;
		struct installation installation;
	} * at;
	size_t count;
};

static const struct copy *copy_of(const struct cell *cell, struct copies *known)
{
	struct copy copy = { .program = *cell->command.at };
	struct error ignored;

	list_foreach(each, known)
		if (text_equal(each->program, copy.program))
			return each;
	copy.vendor = vendor_find(cell->key.vendor, &ignored);
	if (copy.vendor &&
	    (!copy.vendor->command || copy.vendor->helper ||
	     vendor_locate(copy.vendor, copy.program, "/", &copy.installation, &ignored) < 0))
		copy.vendor = NULL;
	list_push(known, copy);
	return &known->at[known->count - 1];
}

static const char *files_and_place(const struct cell *cell)
{
	const char *digest = cell->provenance.vendor_digest;

	return mem_printf("%s %s", digest ? digest : "", cell_slot(&cell->key));
}

int current_other_copies(const struct cells *shown, struct cells *copies, struct error *err)
{
	const struct cell_query query = { .here = true, .domain = host()->domain, .recent = true };
	auto_json *covered = json_object();
	struct copies known = { 0 };
	struct cells recent = { 0 };

	if (ledger_cells(&query, &recent, err) < 0)
		return -1;
	list_foreach(cell, shown)
		json_object_set_new_nocheck(covered, files_and_place(cell), json_true());
	list_foreach(cell, &recent) {
		if (!cell->finished || !cell->command.count || cell->key.launcher ||
		    json_object_get(covered, files_and_place(cell)))
			continue;
		const struct copy *copy = copy_of(cell, &known);

		if (!copy->vendor || stale_against(cell, copy->vendor, &copy->installation))
			continue;
		json_object_set_new_nocheck(covered, files_and_place(cell), json_true());
		list_push(copies, *cell);
	}
	return 0;
}
