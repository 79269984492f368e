/*
 * The framing of an HTTP/1 body, in cordon-injector. A body is decoded and then framed afresh, so
 * the receiver never sees framing that the sender wrote. Chunk extensions and trailers are dropped.
 */
#pragma once

#include <event2/buffer.h>

#include "sandbox/net/http_head.h"

enum {
	BODY_LINE_LIMIT = 4096,	  /* For a chunk's size with its extensions, or a trailer. */
	BODY_TRAILER_LIMIT = 100, /* The most trailers. */
};

enum body_framing { BODY_SIZED, BODY_CHUNKED, BODY_UNTIL_CLOSE };

enum body_stage {
	BODY_DONE,
	BODY_DATA,
	BODY_CHUNK_SIZE,
	BODY_CHUNK_END,
	BODY_TRAILERS,
	BODY_MALFORMED,
};

/* A zeroed body is empty, and done. */
struct body {
	enum body_framing framing;
	enum body_stage stage;
	uint64_t left; /* The bytes left of the data or chunk, or the trailers still allowed. */
};

/*
 * Starts the body that follows `head`. A head with no length has no body, unless `until_close`.
 * Returns NULL, or what is wrong with the head.
 */
const char *body_start(struct body *body, const struct http_head *head, bool until_close);
/*
 * Starts, in place of a finished body, one that is the server's next WebSocket frame with its
 * header. If `in` starts with no plain frame, the body is the rest of the stream. Returns false if
 * the header is not all there.
 */
bool body_start_frame(struct body *body, struct evbuffer *in);
/* Moves what `in` holds of the body to `data`, without its framing. Updates `body->stage`. */
void body_decode(struct body *body, struct evbuffer *in, struct evbuffer *data);
/* Moves `count` bytes from `data` to `out` with framing, which it ends if the body is done. */
void body_encode(const struct body *body, struct evbuffer *data, size_t count,
		 struct evbuffer *out);
/* Appends the header line that announces `head`'s framing, if it has any. */
void body_announce(const struct http_head *head, struct evbuffer *out);
