/* What the door sends on must parse as one request, for the same target and body as it checked. */
#include <stdlib.h>
#include <string.h>

#include "base/mem.h"
#include "libexec/door/http.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_forwarded(const struct http_request *request)
{
	struct http_request again;
	struct buf out = { 0 };

	http_forward(request, "", &out);
	if (http_head_length(out.data, out.length) != out.length ||
	    http_parse_request(out.data, out.length, &again) || again.body != request->body ||
	    again.target.port != request->target.port ||
	    strcmp(again.target.host, request->target.host) != 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const void *mark = mem_mark();
	const char *bytes = (const char *)data;
	const size_t length = http_head_length(bytes, size);
	struct http_request request;
	struct buf response = { 0 };

	http_parse_status(bytes, length);
	if (length)
		http_forward_response(bytes, length, &response);
	if (!http_parse_request(bytes, length, &request) && request.kind == HTTP_PLAIN)
		check_forwarded(&request);
	mem_release(mark);
	return 0;
}
