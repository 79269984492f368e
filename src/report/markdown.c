/* Writes the matrix as Markdown. Runs in the cordon process. */
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "report/answers.h"
#include "report/describe.h"
#include "report/matrix.h"

/* Escapes text for the middle of a line. Bare URLs are escaped too, as some renderers link them. */
static const char *escape(const char *text)
{
	const char *start = text_escape(text);
	struct buf out = { 0 };

	for (const char *at = start; *at; at++) {
		const bool links = text_after(at, "://") ||
				   (*at == '.' && at > start && (at[-1] == 'w' || at[-1] == 'W'));

		if (*at == '<' || *at == '>' || *at == '&')
			buf_puts(&out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
		else if (links || strchr("\\`*_[]|~#$@", *at))
			buf_add(&out, (const char[]){ '\\', *at }, 2);
		else
			buf_add(&out, at, 1);
	}
	return buf_text(&out);
}

static void put_entry(struct buf *out, const struct cell *cell)
{
	const char *source = cell ? describe_marks(cell) : "";

	if (!cell || !cell->id)
		buf_puts(out, " *blank*");
	else
		buf_printf(out, cell->stale ? " *%s* %s" : " **%s** %s", describe_verdict(cell),
			   escape(cell->key.version ? cell->key.version : ""));
	buf_puts(out, *source ? mem_printf(" (%s) |", escape(source)) : " |");
}

static void put_grid(struct buf *out, const struct machine_matrix *matrix)
{
	const struct strv columns = machine_matrix_columns(matrix);
	size_t next = 0;

	buf_puts(out, "\n| vendor | its sandbox |");
	strv_foreach(column, &columns)
		buf_printf(out, " %s |", escape(column));
	buf_puts(out, "\n|---|---|");
	for (size_t i = 0; i < columns.count; i++)
		buf_puts(out, "---|");
	for (struct cells row; (row = machine_matrix_row(matrix, &next)).count;) {
		const char *variant = escape(describe_variant(&row.at->key));

		buf_printf(out, "\n| %s%s%s | %s |", escape(row.at->key.vendor),
			   *variant ? ", " : "", variant,
			   row.at->key.vendor_sandbox ? "on" : "off");
		strv_foreach(column, &columns)
			put_entry(out, machine_matrix_cell(&row, column));
	}
	buf_puts(out, "\n");
}

static void put_cell(struct buf *out, const struct cell *cell)
{
	const struct facts trouble = describe_trouble(cell);
	const char *source = describe_marks(cell);

	buf_printf(out, "- `%s`, %.10s: %s: **%s**\n", cell->id, cell->measured_at,
		   escape(describe_key(&cell->key)), describe_verdict(cell));
	if (*source)
		buf_printf(out, "  - source: %s\n", escape(source));
	list_foreach(fact, &trouble)
		buf_printf(out, "  - %s: %s\n", fact->label, escape(fact->text));
}

static void put_machine(struct buf *out, const struct machine_matrix *matrix,
			const struct matrix_answers answers)
{
	const struct matrix_claims claims = claims_of(matrix, &answers);

	buf_printf(out, "\n## %s\n\n| claim | answer | evidence |\n|---|---|---|\n",
		   escape(matrix->machine.name));
	list_foreach(claim, &claims)
		buf_printf(out, "| %s | %s | %s |\n", escape(claim->claim), claim->answer,
			   escape(claim->evidence));
	if (!matrix->cells.count)
		return;
	put_grid(out, matrix);
	buf_puts(out, "\n");
	list_foreach(cell, &matrix->cells)
		if (cell->id)
			put_cell(out, cell);
	list_foreach(cell, &matrix->copies)
		buf_printf(out, "- Not the copy on PATH: %s\n", escape(describe_copy(cell)));
}

static void put_limits(FILE *out, const struct strv limits)
{
	(void)fputs("\n## Limits of this matrix\n\n", out);
	strv_foreach(limit, &limits)
		(void)fprintf(out, "- %s\n", limit);
}

int matrix_markdown(FILE *out, const struct machine_matrices *matrices, struct error *err)
{
	struct matrix_walk walk = { matrices, err };
	auto_json *limits = json_array();
	auto_json *seen = json_object();

	(void)fprintf(out, "# Confinement matrix\n\nWritten by cordon on %.10s.\n", clock_now());
	matrix_foreach(matrix, &walk) {
		const struct strv caveats = caveats_of(matrix);
		struct buf text = { 0 };

		put_machine(&text, matrix, answers_of(matrix, matrices));
		(void)fputs(buf_text(&text), out);
		strv_foreach(caveat, &caveats)
			json_array_append_new(
				limits,
				json_text(mem_printf("On %s: %s", escape(matrix->machine.name),
						     escape(caveat))));
		caveats_note(seen, matrix);
	}
	if (walk.failed)
		return -1;
	const struct strv overall = caveats_overall(seen);

	strv_foreach(caveat, &overall)
		json_array_append_new(limits, json_text(escape(caveat)));
	put_limits(out, json_to_strv(limits));
	return 0;
}
