/* Fuzzes the probe's readers: a witness's report, a cached result, another machine's record. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "probe/result.h"
#include "report/probe.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const void *mark = mem_mark();
	const char *text = mem_ndup((const char *)data, size);
	auto_json *record = json_loads(text, 0, NULL);
	struct probe_result result = { .boundary.confinement = CONFINEMENT_NAMESPACES };
	struct buf out = { 0 };

	witness_result(text, "n", "inside", true);
	witness_result(text, "n", "inside", false);
	if (probe_result_from_json(record, &result)) {
		const struct probe_status jails = probe_result_jails(&result),
					  cuts = probe_result_cuts(&result);

		if ((jails.answer != ANSWER_YES && !jails.reason) ||
		    (cuts.answer != ANSWER_YES && !cuts.reason))
			abort();
	}
	report_probe(&out, record);
	if (strchr(buf_text(&out), '\033'))
		abort();
	mem_release(mark);
	return 0;
}
