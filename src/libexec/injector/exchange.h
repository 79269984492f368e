/*
 * The HTTP/1.1 conversation on one connection, in cordon-injector. It moves bytes between four
 * buffers and knows nothing of sockets or TLS, so the tests can drive it directly.
 *
 * One request is in progress at a time. The next is not read until the response has ended, so the
 * two sides cannot disagree on which response answers which request.
 */
#pragma once

#include "libexec/injector/request.h"

enum {
	EXCHANGE_HEAD_LIMIT = 65536,
	/* After a 401 and a renewal, a request is sent again if its body is no longer than this. */
	EXCHANGE_REPEAT_LIMIT = 4 << 20,
};

enum exchange_stage {
	EXCHANGE_IDLE,	    /* The next request's head has not arrived. */
	EXCHANGE_ACCEPTED,  /* The request may go, once its credentials are renewed. */
	EXCHANGE_SENT,	    /* The response's head has not been passed on. */
	EXCHANGE_RESPONSE,  /* Its body is being passed on, or dropped. */
	EXCHANGE_WEBSOCKET, /* Bytes are copied both ways. */
	EXCHANGE_OVER,	    /* Deliver what is in `to_client`, and close. */
};

/* What becomes of a response's body. */
enum response_fate {
	RESPONSE_PASSED,
	RESPONSE_REPEATED, /* It is dropped, and the request is then sent with a new value. */
};

struct exchange {
	/* The caller sets these, and `request.site` and `request.tls`. */
	struct evbuffer *from_client, *to_client, *from_server, *to_server;
	bool server_ended; /* Nothing more will be added to `from_server`. */
	/* If not NULL, the first request is answered with this instead of being sent. */
	const char *server_failure;

	enum exchange_stage stage;
	struct run_request request;
	uint64_t secrets;     /* The credentials in the request, as a set of SECRET_BIT(). */
	uint64_t generations; /* The sum of their generations when it was sent. */
	bool awaited;	      /* A renewal has been waited for, at this stage. */
	bool repeatable;      /* `sent_body` holds all that was sent of the body. */
	struct body response;
	enum response_fate fate;
	struct redactor redactor;
	struct evbuffer *request_data, *response_data, *sent_body;
};

/* Call this once the caller's members are set, and all others are zero. */
void exchange_init(struct exchange *exchange);
/* Does all that the buffers allow. Call it whenever they or a credential have changed. */
void exchange_advance(struct exchange *exchange);
/* Whether a request or a part of one has still to be written to `to_server`. */
bool exchange_has_unsent(const struct exchange *exchange);
void exchange_free(struct exchange *exchange);
