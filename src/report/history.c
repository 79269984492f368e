/* Lists every cell in order of time, and where a verdict changed. Runs in the cordon process. */
#include "base/text.h"
#include "report/describe.h"
#include "report/matrix.h"
#include "report/table.h"

struct history_step {
	const struct cell *cell;
	bool first;		   /* It is the first cell of its cell_slot(). */
	const struct cell *before; /* The last finished cell, if this one's verdict differs. */
};

struct steps {
	struct history_step *at;
	size_t count;
};

static void add_steps(struct steps *steps, const struct cells *cells)
{
	const struct cell *last = NULL;
	const char *slot = NULL;

	list_foreach(cell, cells) {
		struct history_step step = { cell, !text_equal(slot, cell_slot(&cell->key)) };

		if (!cell->id)
			continue;
		if (step.first) {
			slot = cell_slot(&cell->key);
			last = NULL;
		}
		if (cell->finished && last && cell_judge(last).verdict != cell_judge(cell).verdict)
			step.before = last;
		if (cell->finished)
			last = cell;
		list_push(steps, step);
	}
}

static struct steps steps_of(const struct machine_matrices *matrices)
{
	struct steps steps = { 0 };

	list_foreach(matrix, matrices)
		add_steps(&steps, &matrix->cells);
	return steps;
}

static const char *version_of(const struct cell *cell)
{
	return cell->key.version ? cell->key.version : "unknown";
}

void history_text(struct buf *out, const struct machine_matrices *matrices)
{
	const struct steps steps = steps_of(matrices);
	unsigned int verdicts = 0;

	if (!steps.count)
		buf_puts(out, "Nothing is measured yet; see `cordon measure --help`.\n");
	list_foreach(step, &steps) {
		const struct cell *cell = step->cell, *before = step->before;
		const char *source = describe_marks(cell);

		if (step->first) {
			buf_puts(out, step == steps.at ? "" : "\n");
			table_wrap(
				out, "",
				mem_printf("%s: %s", cell->key.machine, describe_key(&cell->key)));
		}
		table_wrap(out, "  ",
			   mem_printf("%.10s  %s  %-12s  %s%s%s", cell->measured_at, cell->id,
				      version_of(cell), describe_verdict(cell), *source ? "  " : "",
				      source));
		if (before)
			table_wrap(out, "    changed: ",
				   mem_printf("%s at %s, %s at %s",
					      verdict_names[cell_judge(before).verdict],
					      version_of(before),
					      verdict_names[cell_judge(cell).verdict],
					      version_of(cell)));
	}
	list_foreach(matrix, matrices)
		verdicts |= table_verdicts(&matrix->cells);
	table_legend(out, verdicts);
}

json_t *history_json(const struct machine_matrices *matrices)
{
	const struct steps steps = steps_of(matrices);
	json_t *cells = json_array(), *changes = json_array();

	list_foreach(step, &steps) {
		json_array_append_new(cells, cell_to_json(step->cell, false));
		if (step->before)
			json_array_append_new(changes,
					      json_pack("{so so}", "from",
							cell_to_json(step->before, false), "to",
							cell_to_json(step->cell, false)));
	}
	return json_pack("{so so}", "cells", cells, "changes", changes);
}
