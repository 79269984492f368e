/* Drives cordon-injector's HTTP code without sockets, for its unit tests and its fuzz target. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "libexec/injector/exchange.h"

#define PLACEHOLDER "sk-placeholder-0123456789"
#define REAL "sk-real/value+abcdefghijk"

static inline void tell(enum injector_message_kind kind, int64_t number, const char *text)
{
	struct error err;

	if (policy_apply(&(struct injector_message){ kind, 0, number, text }, &err) < 0)
		abort();
}

/* One renewable credential for api.test, and a rule for limited.test. */
static inline void policy_reset(void (*report)(const struct injector_report *report))
{
	list_foreach(secret, &policy.secrets) {
		free(secret->value);
		free(secret->previous);
	}
	policy = (struct policy){ .report = report };
	tell(INJECTOR_CREDENTIAL, 1, PLACEHOLDER);
	tell(INJECTOR_HOST, 0, "api.test");
	tell(INJECTOR_HEADER, 0, "Authorization");
	tell(INJECTOR_VALUE, 0, REAL);
	tell(INJECTOR_RULE, 0, "GET,POST limited.test/open/*");
}

static inline struct exchange exchange_open(const char *host)
{
	struct exchange exchange = { evbuffer_new(), evbuffer_new(), evbuffer_new(), evbuffer_new(),
				     .request = { policy_site(host, 443), true } };

	exchange_init(&exchange);
	return exchange;
}

static inline void exchange_close(struct exchange *exchange)
{
	exchange_free(exchange);
	evbuffer_free(exchange->from_client);
	evbuffer_free(exchange->to_client);
	evbuffer_free(exchange->from_server);
	evbuffer_free(exchange->to_server);
}

/* Adds bytes to one of the exchange's inputs, `step` at a time. */
static inline void exchange_feed(struct exchange *exchange, struct evbuffer *input,
				 struct http_span bytes, size_t step)
{
	for (size_t at = 0; at < bytes.length; at += step) {
		evbuffer_add(input, bytes.at + at,
			     bytes.length - at < step ? bytes.length - at : step);
		exchange_advance(exchange);
	}
}

/* Empties a buffer, and returns what it held, followed by a NUL. */
static inline struct http_span take(struct evbuffer *buffer)
{
	const size_t length = evbuffer_get_length(buffer);
	char *bytes = mem_alloc(length + 1);

	evbuffer_remove(buffer, bytes, length);
	return (struct http_span){ bytes, length };
}
