/* Any request gets an answer on each wire, and leaves no more than a bounded result. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/mem.h"
#include "libexec/model/replies.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const paths[] = { "/responses", "/messages", "/chat/completions",
					     ":streamGenerateContent" };
	static const struct model_script script = {
		{ { "shell", "{}" } }, 1, "DONE", .lists_tools = true
	};
	const void *mark = mem_mark();

	for (size_t i = 0; i < COUNT(paths); i++) {
		struct model_reply reply;

		if (model_answer(&script, paths[i], (const char *)data, size, &reply) != 200)
			continue;
		if (!reply.body.length ||
		    (reply.results.count &&
		     (reply.calls || strlen(*reply.results.at) > MODEL_RESULT_LIMIT + 16)))
			abort();
	}
	mem_release(mark);
	return 0;
}
