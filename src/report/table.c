/* Lays out cells in columns, and wraps long text. Runs in the cordon process. */
#include "report/table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "ledger/ledger.h"
#include "report/describe.h"

enum { VENDOR, VERSION, CONFINEMENT, SANDBOX, VERDICT, ID, COLUMNS };
enum { NOTE_LIMIT = 360 };

/* Widths are counted in bytes, and no character takes more columns than bytes. */
static const struct {
	const char *title;
	size_t limit;
} columns[COLUMNS] = {
	{ "VENDOR", 18 }, { "VERSION", 14 }, { "CONFINEMENT", 12 },
	{ "SANDBOX", 7 }, { "VERDICT", 21 }, { "ID", 16 },
};

struct row {
	const char *at[COLUMNS];
};

bool table_colour(void)
{
	const char *no_color = getenv("NO_COLOR");

	return isatty(STDOUT_FILENO) && !(no_color && *no_color) &&
	       !text_equal(getenv("TERM"), "dumb");
}

/* Returns the longest length, up to `room`, at which `text` can be cut between UTF-8 characters. */
static size_t whole_characters(const char *text, size_t room)
{
	while (room && (text[room] & 0xc0) == 0x80)
		room--;
	return room;
}

static const char *shorten(const char *text, size_t limit)
{
	if (strlen(text) <= limit)
		return text;
	return mem_printf("%.*s...", (int)whole_characters(text, limit - 3), text);
}

void table_wrap(struct buf *out, const char *lead, const char *text)
{
	const size_t indent = strlen(lead), room = TABLE_WIDTH - indent;

	buf_puts(out, lead);
	for (text = text_escape(text); strlen(text) > room; text += strspn(text, " ")) {
		size_t length = room;

		while (length && text[length] != ' ')
			length--;
		if (!length)
			length = whole_characters(text, room);
		buf_printf(out, "%.*s\n%*s", (int)length, text, (int)indent, "");
		text += length;
	}
	buf_printf(out, "%s\n", text);
}

static struct row row_of(const struct cell *cell)
{
	const struct cell_key *key = &cell->key;
	struct row row = { { key->vendor, key->version ? key->version : "", key->confinement,
			     key->vendor_sandbox ? "on" : "off", describe_verdict(cell),
			     cell->id ? cell->id : "" } };

	for (size_t i = 0; i < COLUMNS; i++)
		row.at[i] = shorten(text_escape(row.at[i]), columns[i].limit);
	return row;
}

static const char *paint_of(const struct cell *cell)
{
	static const char *const paints[] = {
		[VERDICT_INDETERMINATE] = "33", [VERDICT_NESTS] = "32",	  [VERDICT_COLLIDES] = "31",
		[VERDICT_HANGS] = "31",		[VERDICT_LEAKS] = "1;31",
	};

	return !cell->id || cell->stale ? "2" : paints[cell_judge(cell).verdict];
}

/* `marks` follows on the same line if it fits there. */
static void put_row(struct buf *out, const struct row *row, const size_t widths[COLUMNS],
		    const char *paint, const char *marks)
{
	size_t used = 0;

	for (size_t i = 0; i < COLUMNS; i++) {
		const char *text = row->at[i];

		if (paint && i == VERDICT)
			text = mem_printf("\033[%sm%s\033[0m", paint, text);
		buf_printf(out, "%s%*s", text, (int)(widths[i] + 2 - strlen(row->at[i])), "");
		used += widths[i] + 2;
	}
	const bool fits = used + strlen(text_escape(marks)) <= TABLE_WIDTH;

	if (fits)
		buf_puts(out, text_escape(marks));
	while (out->data[out->length - 1] == ' ')
		out->length--;
	buf_puts(out, "\n");
	if (!fits)
		table_wrap(out, "    ", shorten(marks, NOTE_LIMIT));
}

static void put_cell(struct buf *out, const struct cell *cell, const size_t widths[COLUMNS],
		     bool colour)
{
	const char *source = describe_marks(cell);
	const char *variant = describe_variant(&cell->key);
	const struct facts trouble = describe_trouble(cell);
	const struct row row = row_of(cell);

	put_row(out, &row, widths, colour ? paint_of(cell) : NULL,
		mem_printf("%s%s%s", source, *source && *variant ? "; " : "", variant));
	list_foreach(fact, &trouble)
		table_wrap(out, mem_printf("    %-8s ", fact->label),
			   shorten(fact->text, NOTE_LIMIT));
}

void table_rows(struct buf *out, const struct cells *cells, bool colour)
{
	size_t widths[COLUMNS];
	struct row titles;

	for (size_t i = 0; i < COLUMNS; i++) {
		titles.at[i] = columns[i].title;
		widths[i] = strlen(columns[i].title);
	}
	list_foreach(cell, cells) {
		const struct row row = row_of(cell);

		for (size_t i = 0; i < COLUMNS; i++)
			if (strlen(row.at[i]) > widths[i])
				widths[i] = strlen(row.at[i]);
	}
	list_foreach(cell, cells) {
		if (cell == cells->at || !text_equal(cell->key.machine, cell[-1].key.machine)) {
			buf_puts(out, cell == cells->at ? "" : "\n");
			table_wrap(out, "machine ",
				   mem_printf("%s (%s)", ledger_name(cell->key.machine),
					      cell->key.platform));
			put_row(out, &titles, widths, NULL, "");
		}
		put_cell(out, cell, widths, colour);
	}
}

unsigned int table_verdicts(const struct cells *cells)
{
	unsigned int verdicts = 0;

	list_foreach(cell, cells)
		if (cell->id)
			verdicts |= 1U << cell_judge(cell).verdict;
	return verdicts;
}

void table_legend(struct buf *out, unsigned int verdicts)
{
	buf_puts(out, verdicts ? "\n" : "");
	for (enum verdict verdict = 0; verdict_names[verdict]; verdict++)
		if (verdicts & (1U << verdict))
			table_wrap(out, mem_printf("%s = ", verdict_names[verdict]),
				   describe_meaning(verdict));
}

void table_cells(struct buf *out, const struct cells *cells, bool colour)
{
	table_rows(out, cells, colour);
	table_legend(out, table_verdicts(cells));
}

json_t *table_json(const struct cells *cells)
{
	json_t *array = json_array();

	list_foreach(cell, cells)
		json_array_append_new(array, cell_to_json(cell, false));
	return json_pack("{so}", "cells", array);
}

/* Each line gets a margin, so that a vendor's output cannot pass for cordon's. */
static void put_verbatim(struct buf *out, const struct fact *fact)
{
	const struct strv lines = strv_split(text_escape_lines(fact->text), '\n');

	buf_printf(out, "  %s\n", fact->label);
	strv_foreach(line, &lines)
		buf_printf(out, "  | %s\n", line);
}

void table_cell(struct buf *out, const struct cell *cell)
{
	struct section sections[DESCRIBE_SECTIONS];

	describe_cell(cell, sections);
	for (size_t i = 0; i < DESCRIBE_SECTIONS; i++) {
		if (sections[i].facts.count) {
			buf_puts(out, i ? "\n" : "");
			table_wrap(out, "", sections[i].title);
		}
		list_foreach(fact, &sections[i].facts) {
			const char *lead = mem_printf("  %-14s ", fact->label);

			if (sections[i].verbatim)
				put_verbatim(out, fact);
			else if (text_equal(fact->label, "command"))
				buf_printf(out, "%s%s\n", lead, text_escape(fact->text));
			else
				table_wrap(out, lead, fact->text);
		}
	}
}
