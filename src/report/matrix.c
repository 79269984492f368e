/* Writes the matrix as terminal text and as JSON. Runs in the cordon process. */
#include "report/matrix.h"

#include "report/describe.h"
#include "report/json_stream.h"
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

int matrix_text(FILE *out, const struct machine_matrices *matrices, struct error *err)
{
	const bool colour = table_colour();
	struct matrix_walk walk = { matrices, err };
	auto_json *seen = json_object();
	unsigned int verdicts = 0;
	struct buf end = { 0 };

	matrix_foreach(matrix, &walk) {
		struct buf text = { 0 };

		buf_puts(&text, walk.count == 1 ? "" : "\n");
		if (!matrix->cells.count)
			buf_printf(&text, "machine %s has no cells\n", matrix->machine.name);
		table_rows(&text, &matrix->cells, colour);
		put_copies(&text, &matrix->copies);
		verdicts |= table_verdicts(&matrix->cells) | table_verdicts(&matrix->copies);
		buf_puts(&text, "\n");
		put_caveats(&text, caveats_of(matrix));
		caveats_note(seen, matrix);
		(void)fputs(buf_text(&text), out);
	}
	if (walk.failed)
		return -1;
	buf_puts(&end, walk.count > 1 ? "\n" : "");
	put_caveats(&end, caveats_overall(seen));
	table_legend(&end, verdicts);
	(void)fputs(buf_text(&end), out);
	return 0;
}

static json_t *machine_json(const struct machine_matrix *matrix)
{
	const struct strv caveats = caveats_of(matrix);

	return json_pack("{ss sb so ss? so}", "name", matrix->machine.name, "local",
			 matrix->machine.local, "error", json_text(matrix->machine.error), "probe",
			 json_text_at(matrix->probe, "id"), "limits", json_texts(&caveats));
}

int matrix_json(FILE *out, const struct machine_matrices *matrices, struct error *err)
{
	struct matrix_walk walk = { matrices, err };
	struct json_stream stream = { out };
	auto_json *machines = json_array();
	auto_json *seen = json_object();

	json_stream_list(&stream, "cells");
	matrix_foreach(matrix, &walk) {
		list_foreach(cell, &matrix->cells)
			json_stream_add(&stream, cell_to_json(cell, false));
		list_foreach(cell, &matrix->copies)
			json_stream_add(&stream, copy_json(cell));
		json_array_append_new(machines, machine_json(matrix));
		caveats_note(seen, matrix);
	}
	if (walk.failed)
		return -1;
	const struct strv overall = caveats_overall(seen);
	auto_json *limits = json_texts(&overall);

	json_stream_list(&stream, "machines");
	json_stream_extend(&stream, machines);
	json_stream_list(&stream, "limits");
	json_stream_extend(&stream, limits);
	json_stream_end(&stream);
	return 0;
}
