/*
 * Encodes a request in the local cordon, and decodes it in `cordon serve`. A request is NAME=VALUE
 * words, an empty word, and then the arguments. Each word ends in a NUL, so it may hold any other
 * byte.
 */
#include "fleet/request.h"

#include <string.h>

#include "base/number.h"

void fleet_request_write(const struct fleet_request *request, struct queue *out)
{
	struct strv words = { 0 };

	env_set(&words, "since", mem_printf("%lld", (long long)request->since));
	if (request->workdir)
		env_set(&words, "workdir", request->workdir);
	if (request->terminal)
		env_set(&words, "terminal", request->terminal);
	if (request->insist)
		env_set(&words, "insist", "");
	if (request->errors_on_terminal)
		env_set(&words, "errors_on_terminal", "");
	strv_push(&words, "");
	strv_extend(&words, &request->arguments);
	strv_foreach(word, &words)
		queue_add(out, word, strlen(word) + 1);
}

struct fleet_request fleet_request_read(const struct queue *in)
{
	const char *at = queue_front(in), *end = at + in->length;
	struct strv words = { 0 }, arguments = { 0 };
	int64_t since = 0;

	for (; at < end && *at; at += strlen(at) + 1)
		strv_push(&words, mem_dup(at));
	for (at += at < end; at < end; at += strlen(at) + 1)
		strv_push(&arguments, mem_dup(at));
	if (env_get(&words, "since"))
		number_parse(env_get(&words, "since"), 0, INT64_MAX / 1000, &since);
	return (struct fleet_request){
		.arguments = arguments,
		.workdir = env_get(&words, "workdir"),
		.insist = env_get(&words, "insist") != NULL,
		.terminal = env_get(&words, "terminal"),
		.errors_on_terminal = env_get(&words, "errors_on_terminal") != NULL,
		.since = since,
	};
}
