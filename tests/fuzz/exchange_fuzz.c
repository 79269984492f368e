/*
 * The input is two bytes of options, the client's bytes, 0xff and the server's bytes. Whatever they
 * are, the server gets well-formed requests for the right host, within the rules, with the real
 * value in Authorization alone. The client gets well-formed responses without that value.
 *
 * The value is made from a hash of the input, so that the client cannot know it. The server quotes
 * it by sending 0xfe, which stands for its next character.
 */
#include <sodium.h>

#include "../lib/exchange.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char value[2 * crypto_generichash_BYTES_MIN + 1];

static void require(bool condition)
{
	if (!condition)
		abort();
}

static bool has_value(struct http_span text)
{
	return text.length && memmem(text.at, text.length, value, strlen(value));
}

static void check_report(const struct injector_report *report)
{
	require(report->event < INJECTOR_EVENT_COUNT && !strchr(report->path, '?'));
}

/* Removes a body from `rest`, and returns its content. The last body may be cut short. */
static struct http_span cut_body(struct http_span *rest, const struct http_head *head)
{
	struct evbuffer *in = evbuffer_new(), *content = evbuffer_new();
	struct body body;

	require(!body_start(&body, head, head->status));
	evbuffer_add(in, rest->at, rest->length);
	body_decode(&body, in, content);
	require(body.stage != BODY_MALFORMED &&
		(body.stage == BODY_DONE || !evbuffer_get_length(in)));
	*rest = take(in);
	const struct http_span text = take(content);

	evbuffer_free(in);
	evbuffer_free(content);
	return text;
}

static struct http_span cut_head(struct http_span *rest)
{
	const struct http_span head = { rest->at, http_head_length(rest->at, rest->length) };

	*rest = (struct http_span){ rest->at + head.length, rest->length - head.length };
	return head;
}

static void check_requests(struct http_span rest, const struct target *site)
{
	while (rest.length) {
		const struct http_span text = cut_head(&rest);
		struct http_span host = { 0 };
		struct http_head head;
		struct target named;

		require(!http_head_request(text.at, text.length, &head));
		require(http_find_field(&head, "host", &host) == 1 &&
			!target_parse(host.at, host.length, &named) &&
			!strcmp(named.host, site->host));
		require(!has_value(head.target));
		struct http_span fields = head.fields;

		for (struct http_field field; http_next_field(&fields, &field);) {
			require(!has_value(field.value) || (http_is(field.name, "authorization") &&
							    !strcmp(site->host, "api.test")));
		}
		const struct http_span path = http_cut(&head.target, '?');

		if (!strcmp(site->host, "limited.test"))
			require(path.length >= 6 && !memcmp(path.at, "/open/", 6) &&
				!memmem(path.at, path.length, "/../", 4) &&
				(http_is(head.method, "GET") || http_is(head.method, "POST")));
		require(!has_value(cut_body(&rest, &head)));
		if (http_find_field(&head, "upgrade", NULL))
			return;
	}
}

static void check_responses(struct http_span rest, bool guarded)
{
	while (rest.length) {
		const struct http_span text = cut_head(&rest);
		struct http_head head;

		require(!http_head_response(text.at, text.length, &head));
		require(!guarded || !has_value(text));
		if (head.status == 101)
			return;
		if (head.status >= 200 && head.status != 204 && head.status != 304)
			require(!has_value(cut_body(&rest, &head)) || !guarded);
	}
}

static struct http_span with_value(struct http_span server)
{
	char *bytes = mem_ndup(server.at, server.length);

	for (size_t i = 0, quoted = 0; i < server.length; i++)
		if (bytes[i] == '\xfe')
			bytes[i] = value[quoted++ % strlen(value)];
	return (struct http_span){ bytes, server.length };
}

/* The server's bytes arrive only while a request waits for them, as a real server's would. */
static void converse(struct exchange *exchange, struct http_span client, struct http_span server,
		     size_t step)
{
	exchange_feed(exchange, exchange->from_client, client, step);
	while (server.length && exchange->stage != EXCHANGE_IDLE &&
	       exchange->stage != EXCHANGE_OVER) {
		const struct http_span piece = { server.at,
						 step < server.length ? step : server.length };

		exchange_feed(exchange, exchange->from_server, piece, step);
		server = (struct http_span){ server.at + piece.length,
					     server.length - piece.length };
		if (policy.secrets.at->renewing) {
			tell(INJECTOR_VALUE, 0, "a-renewed-value");
			exchange_advance(exchange);
		}
	}
	exchange->server_ended = true;
	exchange_advance(exchange);
	require(exchange->stage == EXCHANGE_OVER);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;
	const void *mark = mem_mark();
	const bool limited = data[0] & 1;
	struct http_span server = { (const char *)data + 2, size - 2 };
	const struct http_span client = http_cut(&server, '\xff');
	uint8_t hash[crypto_generichash_BYTES_MIN];

	crypto_generichash(hash, sizeof(hash), data, size, NULL, 0);
	sodium_bin2hex(value, sizeof(value), hash, sizeof(hash));
	policy_reset(check_report);
	tell(INJECTOR_VALUE, 0, value);
	struct exchange exchange = exchange_open(limited ? "limited.test" : "api.test");

	converse(&exchange, client, with_value(server), data[1] % 64 ? data[1] % 64 : size);
	check_requests(take(exchange.to_server), exchange.request.site);
	/* The response to HEAD has no body, which cannot be told from the response alone. */
	if (!memmem(data, client.length + 2, "HEAD", 4))
		check_responses(take(exchange.to_client), !limited);
	exchange_close(&exchange);
	free(policy.secrets.at->value);
	free(policy.secrets.at->previous);
	policy = (struct policy){ 0 };
	mem_release(mark);
	return 0;
}
