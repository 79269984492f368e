/* An export or a file of cells: read as it is, then with a header and a true digest around it. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "gate/replay.h"
#include "ledger/import.h"
#include "probe/inventory.h"
#include "report/decision.h"
#include "report/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What is accepted can be stored, read back with the same verdict, and printed. */
static void round_trip(const json_t *record)
{
	struct cell cell, again;
	struct buf out = { 0 };
	struct error err;

	if (cell_from_json(record, &cell, &err) < 0)
		return;
	auto_json *written = cell_to_json(&cell, true);

	if (cell_from_json(written, &again, &err) < 0 ||
	    cell_judge(&again).verdict != cell_judge(&cell).verdict)
		abort();
	table_cell(&out, &cell);
	table_cells(&out, &(struct cells){ &cell, 1 }, false);
}

/* A file of cells that is accepted is JSON, and no start of it is refused. */
static void check_plain(const struct buf *plain)
{
	const char *start = buf_text(plain);
	struct export_counts counts;
	struct error err;

	if (export_check(plain, &(struct export_origin){ 0 }, &counts, &err) < 0 ||
	    strstr(start, "\"type\""))
		return;
	auto_json *whole = json_loadb(start, plain->length, JSON_REJECT_DUPLICATES, NULL);

	if (!whole || cells_file_check_start(start, start + plain->length / 2, &err) < 0)
		abort();
}

static void replay(const struct buf *sealed)
{
	struct vendor_answers answers = { 0 };
	struct strv machines = { 0 };
	struct buf out = { 0 };
	struct error err;

	(void)replay_export(sealed, &(struct export_origin){ 0 }, &answers, &machines, &err);
	list_foreach(answer, &answers) {
		report_decision(&out, answer, 1);
		json_decref(report_decision_json(answer, 1));
	}
	json_decref(answers.held);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const void *mark = mem_mark();
	auto_json *line = json_loadb((const char *)data, size, JSON_DISABLE_EOF_CHECK, NULL);
	struct buf plain = { 0 }, sealed = { 0 };
	struct cells blanks = { 0 };
	struct export_counts counts;
	struct error err;

	buf_add(&plain, data, size);
	check_plain(&plain);
	buf_puts(&sealed, "{\"type\":\"" EXPORT_NAME "\",\"format\":1}\n");
	buf_add(&sealed, data, size);
	buf_printf(&sealed, "{\"end\":{\"digest\":\"%s\"}}\n",
		   digest_bytes(sealed.data, sealed.length));
	export_check(&sealed, &(struct export_origin){ .remote = size % 2 ? "far" : NULL }, &counts,
		     &err);
	replay(&sealed);
	round_trip(json_array_get(json_object_get(line, "cells"), 0));
	inventory_add_blanks(json_object_get(json_object_get(line, "machine"), "inventory"), "far",
			     &blanks);
	mem_release(mark);
	return 0;
}
