/* Writes the matrix as terminal text and as JSON. Runs in the cordon process. */
#include "report/matrix.h"

#include "report/describe.h"
#include "report/table.h"

static void put_caveats(struct buf *out, const struct strv caveats)
{
	strv_foreach(caveat, &caveats)
		table_wrap(out, "* ", caveat);
}

static void put_copies(struct buf *out, const struct cells *copies)
{
	if (copies->count)
		buf_puts(out, "\nAlso installed, but not the copy on PATH:\n");
	list_foreach(cell, copies)
		table_wrap(out, "  ", describe_copy(cell));
}

static json_t *copy_json(const struct cell *cell)
{
	json_t *record = cell_to_json(cell, false);

	json_object_set_new(record, "other_copy", json_text(*cell->command.at));
	return record;
}

void matrix_text(struct buf *out, const struct machine_matrices *matrices)
{
	const bool colour = table_colour();
	unsigned int verdicts = 0;

	list_foreach(matrix, matrices) {
		buf_puts(out, matrix == matrices->at ? "" : "\n");
		if (!matrix->cells.count)
			buf_printf(out, "machine %s has no cells\n", matrix->machine.name);
		table_rows(out, &matrix->cells, colour);
		put_copies(out, &matrix->copies);
		verdicts |= table_verdicts(&matrix->cells) | table_verdicts(&matrix->copies);
		buf_puts(out, "\n");
		put_caveats(out, caveats_of(matrix));
	}
	buf_puts(out, matrices->count > 1 ? "\n" : "");
	put_caveats(out, caveats_overall(matrices));
	table_legend(out, verdicts);
}

json_t *matrix_json(const struct machine_matrices *matrices)
{
	const struct strv overall = caveats_overall(matrices);
	json_t *cells = json_array(), *machines = json_array();

	list_foreach(matrix, matrices) {
		const struct strv caveats = caveats_of(matrix);

		list_foreach(cell, &matrix->cells)
			json_array_append_new(cells, cell_to_json(cell, false));
		list_foreach(cell, &matrix->copies)
			json_array_append_new(cells, copy_json(cell));
		json_array_append_new(machines,
				      json_pack("{ss sb so ss? so}", "name", matrix->machine.name,
						"local", matrix->machine.local, "error",
						json_text(matrix->machine.error), "probe",
						json_text_at(matrix->probe, "id"), "limits",
						json_texts(&caveats)));
	}
	return json_pack("{so so so}", "cells", cells, "machines", machines, "limits",
			 json_texts(&overall));
}
