/* The input is a rule, a newline and a path. No rule but one for a whole host admits a "..". */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "sandbox/net/http_rule.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const void *mark = mem_mark();
	char *text = mem_ndup((const char *)data, size), *path = strchr(text, '\n');
	struct http_rules rules = { 0 };
	struct error err;

	if (path)
		*path++ = '\0';
	if (http_rule_add(&rules, text, &err) == 0 && path) {
		struct target target = rules.at->host.target;

		target.port = target.port ? target.port : 443;
		if (!*target.host || !http_rules_have_host(&rules, &target) ||
		    (http_rules_allow(&rules, &target, "GET", path) && strstr(path, "/../") &&
		     !text_equal(rules.at->path, "/*")))
			abort();
	}
	mem_release(mark);
	return 0;
}
