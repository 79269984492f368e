/* Fuzzes the reader of an effective policy's JSON, and the rules that judge what it has read. */
#include <stdint.h>
#include <stdlib.h>

#include "gate/objection.h"
#include "report/policy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const void *mark = mem_mark();
	auto_json *record = json_loadb((const char *)data, size, 0, NULL);
	struct effective_policy policy;
	struct error err;

	/* A wrong digest is the last thing that is checked, so the entries are read either way. */
	(void)effective_from_json(record, &policy, &err);
	objection_to_jail(&policy);
	objection_to_egress(&policy);
	objection_to_secrets(&policy);
	describe_policy(&policy);
	auto_json *written = effective_to_json(&policy);

	if (effective_from_json(written, &policy, &err) < 0)
		abort();
	mem_release(mark);
	return 0;
}
