/* The rule that the door suggests for a target must be a rule, and must allow that target. */
#include <stdlib.h>

#include "base/mem.h"
#include "sandbox/net/allowlist.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const void *mark = mem_mark();
	struct allow_list given = { 0 }, suggested = { 0 };
	struct target target;
	struct error err;

	allow_add(&given, mem_ndup((const char *)data, size), &err);
	if (!target_parse((const char *)data, size, &target)) {
		const struct target_text rule = allow_suggest(&target);

		if (!allow_target(&given, &target) || allow_add(&suggested, rule.text, &err) < 0 ||
		    !allow_target(&suggested, &target) ||
		    (target.literal && !allow_address(&given, &target, &target.address)))
			abort();
		/* A URL with a port is the same rule as its host and port. */
		const struct target_text whole = target_format(&target);
		struct allow_list url = { 0 };

		if (target.port &&
		    (allow_add(&url, mem_printf("https://%s/", whole.text), &err) < 0 ||
		     !allow_target(&url, &target)))
			abort();
	}
	mem_release(mark);
	return 0;
}
