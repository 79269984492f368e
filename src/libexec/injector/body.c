/* Decodes and encodes the framing of untrusted bodies, in cordon-injector. */
#include "libexec/injector/body.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE_DIGIT_LIMIT = 16 };

const char *body_start(struct body *body, const struct http_head *head, bool until_close)
{
	*body = (struct body){ 0 };
	if (head->encoded && !http_is(head->coding, "chunked"))
		return "Transfer-Encoding is not 'chunked'";
	if (head->encoded && http_is(head->version, "HTTP/1.0"))
		return "HTTP/1.0 has no Transfer-Encoding";
	if (head->encoded)
		*body = (struct body){ BODY_CHUNKED, BODY_CHUNK_SIZE };
	else if (head->length)
		*body = (struct body){ BODY_SIZED, BODY_DATA, head->length };
	else if (!head->sized && until_close)
		*body = (struct body){ BODY_UNTIL_CLOSE, BODY_DATA, UINT64_MAX };
	return NULL;
}

/* The layout of a frame's first bytes is in RFC 6455, section 5.2. */
bool body_start_frame(struct body *body, struct evbuffer *in)
{
	enum { RESERVED_BITS = 0x74, MASKED = 0x80, LENGTH_IN_2 = 126, LENGTH_IN_8 = 127 };
	unsigned char bytes[10] = { 0 };
	const ssize_t copied = evbuffer_copyout(in, bytes, sizeof(bytes));
	const int size = bytes[1] == LENGTH_IN_8 ? 10 : bytes[1] == LENGTH_IN_2 ? 4 : 2;
	uint64_t length = size == 2 ? bytes[1] : 0;

	for (int i = 2; i < size; i++)
		length = length << 8 | bytes[i];
	if (bytes[0] & RESERVED_BITS || bytes[1] & MASKED || length > INT64_MAX)
		*body = (struct body){ BODY_UNTIL_CLOSE, BODY_DATA, UINT64_MAX };
	else if (copied >= size)
		*body = (struct body){ BODY_SIZED, BODY_DATA, length + (uint64_t)size };
	return body->stage == BODY_DATA;
}

static enum body_stage read_size(struct body *body, const char *line)
{
	const size_t digits = strspn(line, "0123456789abcdefABCDEF");

	if (!digits || digits > SIZE_DIGIT_LIMIT || (line[digits] && line[digits] != ';'))
		return BODY_MALFORMED;
	body->left = strtoull(line, NULL, 16);
	if (body->left)
		return body->left > INT64_MAX ? BODY_MALFORMED : BODY_DATA;
	body->left = BODY_TRAILER_LIMIT;
	return BODY_TRAILERS;
}

static enum body_stage read_trailer(struct body *body, const char *line)
{
	struct http_span rest = http_span_of(line);
	struct http_field field;

	if (!http_next_field(&rest, &field))
		return BODY_DONE;
	return body->left-- && http_is_token(field.name) ? BODY_TRAILERS : BODY_MALFORMED;
}

/* Reads one line of framing, which must end in CRLF. Returns false if it is not all there yet. */
static bool read_line(struct body *body, struct evbuffer *in)
{
	char line[BODY_LINE_LIMIT];
	const ssize_t copied = evbuffer_copyout(in, line, sizeof(line));
	char *end = copied > 0 ? memchr(line, '\n', (size_t)copied) : NULL;

	if (!end && copied < BODY_LINE_LIMIT)
		return false;
	if (!end || end == line || end[-1] != '\r' ||
	    http_has_control((struct http_span){ line, (size_t)(end - line) - 1 }, true)) {
		body->stage = BODY_MALFORMED;
		return true;
	}
	evbuffer_drain(in, (size_t)(end - line) + 1);
	end[-1] = '\0';
	if (body->stage == BODY_CHUNK_SIZE)
		body->stage = read_size(body, line);
	else if (body->stage == BODY_CHUNK_END)
		body->stage = *line ? BODY_MALFORMED : BODY_CHUNK_SIZE;
	else
		body->stage = read_trailer(body, line);
	return true;
}

static bool read_data(struct body *body, struct evbuffer *in, struct evbuffer *data)
{
	const size_t there = evbuffer_get_length(in);
	const int moved =
		evbuffer_remove_buffer(in, data, there < body->left ? there : (size_t)body->left);

	if (moved <= 0)
		return false;
	body->left -= (uint64_t)moved;
	if (!body->left)
		body->stage = body->framing == BODY_CHUNKED ? BODY_CHUNK_END : BODY_DONE;
	return true;
}

void body_decode(struct body *body, struct evbuffer *in, struct evbuffer *data)
{
	while (body->stage != BODY_DONE && body->stage != BODY_MALFORMED)
		if (!(body->stage == BODY_DATA ? read_data(body, in, data) : read_line(body, in)))
			return;
}

/* The bytes are copied, so that they and their framing share a block, and so a TLS record. */
void body_encode(const struct body *body, struct evbuffer *data, size_t count, struct evbuffer *out)
{
	const bool chunked = body->framing == BODY_CHUNKED;

	if (count && chunked)
		evbuffer_add_printf(out, "%zx\r\n", count);
	if (count)
		evbuffer_add(out, evbuffer_pullup(data, (ssize_t)count), count);
	evbuffer_drain(data, count);
	if (count && chunked)
		evbuffer_add(out, "\r\n", 2);
	if (chunked && body->stage == BODY_DONE)
		evbuffer_add_printf(out, "0\r\n\r\n");
}

void body_announce(const struct http_head *head, struct evbuffer *out)
{
	if (head->encoded)
		evbuffer_add_printf(out, "Transfer-Encoding: chunked\r\n");
	else if (head->sized)
		evbuffer_add_printf(out, "Content-Length: %" PRIu64 "\r\n", head->length);
}
