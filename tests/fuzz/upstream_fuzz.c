/* Proxy variables, one a line. No password can add a line to a request, or send loopback away. */
#include <stdlib.h>
#include <string.h>

#include "sandbox/net/upstream.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const void *mark = mem_mark();
	const struct strv env = strv_split(mem_ndup((const char *)data, size), '\n');
	const struct target name = { "a.test", .port = 443 };
	const struct target local = target_of_address(address_localhost, 443);
	const struct address ten = address_v4((const uint8_t[]){ 10, 0, 0, 1 });
	const struct target literal = target_of_address(&ten, 443);
	struct upstream upstream;
	struct error err;

	if (upstream_parse(&env, &upstream, &err) == 0) {
		upstream_for(&upstream, &name, true);
		upstream_for(&upstream, &literal, false);
		if (upstream_for(&upstream, &local, false) ||
		    strchr(upstream.https.fields, '\n') != strrchr(upstream.https.fields, '\n'))
			abort();
	}
	mem_release(mark);
	return 0;
}
