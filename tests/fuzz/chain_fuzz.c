/* The same bytes as a journal, as the chain, as a line of the system's log and as --since. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/moment.h"
#include "ledger/audit_lines.h"
#include "ledger/chain_read.h"
#include "ledger/journal_check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever text a line holds, it fits its digest, and no longer does once a byte is changed. */
static void seal_and_change(const char *text, size_t place)
{
	auto_json *entry = json_pack("{so}", "text", json_text(text));
	char *line = mem_dup(seal_line(entry, &(struct seal){ 0 }));
	const size_t length = strlen(line);

	for (int changed = 0; changed < 2; changed++) {
		struct journal_check check = journal_check(line, length);

		if ((check.bad_line != 0) != changed)
			abort();
		journal_check_free(&check);
		line[place % length] ^= 1;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	host(); /* Its first call allocates memory that must outlast the mark. */
	const void *mark = mem_mark();
	char *text = mem_ndup((const char *)data, size);
	struct journal_check check = journal_check((const char *)data, size);
	struct chain_index index = chain_index_new();
	FILE *chain = size ? fmemopen(text, size, "r") : NULL;
	auto_json *log = json_object();
	struct error err;
	int64_t time_ms;

	if (chain) {
		chain_index_feed(&index, chain, &err);
		(void)fclose(chain);
	}
	moment_parse(text, &time_ms);
	seal_and_change(text, size * 7);
	audit_lines_add(log, text);
	journal_check_free(&check);
	json_decref(index.runs);
	json_decref(index.links);
	mem_release(mark);
	return 0;
}
