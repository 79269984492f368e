/*
 * Steps through the requests and responses of one connection, in cordon-injector. Both sides' bytes
 * are untrusted. Each step returns whether it changed the stage, so that another may be possible.
 */
#include "libexec/injector/exchange.h"

#include "base/text.h"
#include "libexec/injector/response.h"

#define BAD_GATEWAY "502 Bad Gateway"

void exchange_init(struct exchange *exchange)
{
	exchange->request_data = must(evbuffer_new());
	exchange->response_data = must(evbuffer_new());
	exchange->sent_body = must(evbuffer_new());
}

void exchange_free(struct exchange *exchange)
{
	request_clear(&exchange->request);
	redactor_clear(&exchange->redactor);
	evbuffer_free(exchange->request_data);
	evbuffer_free(exchange->response_data);
	evbuffer_free(exchange->sent_body);
}

static bool enter(struct exchange *exchange, enum exchange_stage stage)
{
	exchange->stage = stage;
	exchange->awaited = false;
	return true;
}

static void empty(struct evbuffer *buffer)
{
	evbuffer_drain(buffer, evbuffer_get_length(buffer));
}

static void report_each(const struct exchange *exchange, enum injector_event event, uint64_t set)
{
	const struct report_subject subject = request_subject(&exchange->request);

	list_foreach(secret, &policy.secrets)
		if (set & SECRET_BIT(secret))
			policy_report(event, &subject, secret, NULL);
}

static void report_redacted(struct exchange *exchange)
{
	report_each(exchange, INJECTOR_REDACTED, exchange->redactor.found);
	exchange->redactor.found = 0;
}

/* Answers in the server's place and ends the connection. */
static bool answer(struct exchange *exchange, const char *status, const char *why)
{
	exchange->request.last = true;
	response_write_own(&exchange->request, status, why, exchange->to_client);
	return enter(exchange, EXCHANGE_OVER);
}

/* Ends the connection, with an answer unless the client already has a part of the server's. */
static bool fail(struct exchange *exchange, enum injector_event event, const char *status,
		 const char *why)
{
	const struct report_subject subject = request_subject(&exchange->request);

	policy_report(event, &subject, NULL, why);
	if (exchange->stage == EXCHANGE_RESPONSE && exchange->fate == RESPONSE_PASSED)
		return enter(exchange, EXCHANGE_OVER);
	return answer(exchange, status, why);
}

/* Returns the head at the start of `buffer`, which is empty if it is not all there. */
static struct http_span peek_head(struct evbuffer *buffer)
{
	const size_t there = evbuffer_get_length(buffer);
	const size_t length = there < EXCHANGE_HEAD_LIMIT ? there : EXCHANGE_HEAD_LIMIT;
	const char *bytes = (const char *)evbuffer_pullup(buffer, (ssize_t)length);

	return (struct http_span){ bytes, bytes ? http_head_length(bytes, length) : 0 };
}

static bool read_request(struct exchange *exchange)
{
	struct run_request *request = &exchange->request;
	const struct http_span head = peek_head(exchange->from_client);

	/* A server that has closed or that speaks out of turn cannot be given another request. */
	if (!exchange->server_failure &&
	    (exchange->server_ended || evbuffer_get_length(exchange->from_server)))
		return enter(exchange, EXCHANGE_OVER);
	if (!head.length && evbuffer_get_length(exchange->from_client) >= EXCHANGE_HEAD_LIMIT)
		return fail(exchange, INJECTOR_REFUSED, "431 Request Header Fields Too Large",
			    mem_printf("the request's headers exceed the limit of %d bytes",
				       EXCHANGE_HEAD_LIMIT));
	if (!head.length)
		return false;
	const struct request_refusal refusal = request_read(request, head.at, head.length);

	evbuffer_drain(exchange->from_client, head.length);
	if (refusal.status && (request->last || request->body.stage != BODY_DONE))
		return answer(exchange, refusal.status, refusal.why);
	if (refusal.status) {
		response_write_own(request, refusal.status, refusal.why, exchange->to_client);
		request_clear(request);
		return true;
	}
	if (exchange->server_failure)
		return answer(exchange, BAD_GATEWAY, exchange->server_failure);
	exchange->secrets = request_secrets(request);
	return enter(exchange, EXCHANGE_ACCEPTED);
}

static uint64_t sum_generations(const struct exchange *exchange)
{
	uint64_t sum = 0;

	list_foreach(secret, &policy.secrets)
		if (exchange->secrets & SECRET_BIT(secret))
			sum += secret->generation;
	return sum;
}

/* Whether to wait for a new value. Only the first call at a stage may ask for one. */
static bool awaits_renewal(struct exchange *exchange, bool rejected)
{
	bool waits = false;

	list_foreach(secret, &policy.secrets)
		if (exchange->secrets & SECRET_BIT(secret))
			waits |= exchange->awaited ? secret->renewing
						   : secret_renew(secret, rejected);
	exchange->awaited = true;
	return waits;
}

static bool send_head(struct exchange *exchange)
{
	redactor_clear(&exchange->redactor);
	redactor_add_site(&exchange->redactor, exchange->request.site);
	request_write(&exchange->request, &exchange->redactor, exchange->to_server);
	exchange->generations = sum_generations(exchange);
	return enter(exchange, EXCHANGE_SENT);
}

static bool send_request(struct exchange *exchange)
{
	if (awaits_renewal(exchange, false))
		return false;
	if (evbuffer_get_length(exchange->from_server))
		return enter(exchange, EXCHANGE_OVER);
	exchange->repeatable = false;
	list_foreach(secret, &policy.secrets)
		exchange->repeatable |= exchange->secrets & SECRET_BIT(secret) && secret->renewable;
	return send_head(exchange);
}

/* The body is passed on as it is: a placeholder in it is never replaced. */
static bool pass_request_body(struct exchange *exchange)
{
	struct body *body = &exchange->request.body;
	struct evbuffer *data = exchange->request_data;

	if (body->stage == BODY_DONE)
		return false;
	body_decode(body, exchange->from_client, data);
	if (body->stage == BODY_MALFORMED)
		return fail(exchange, INJECTOR_REFUSED, "400 Bad Request",
			    "the request's chunks are malformed");
	const size_t count = evbuffer_get_length(data);

	if (evbuffer_get_length(exchange->sent_body) + count > EXCHANGE_REPEAT_LIMIT) {
		exchange->repeatable = false;
		empty(exchange->sent_body);
	}
	if (exchange->repeatable && count)
		evbuffer_add(exchange->sent_body, evbuffer_pullup(data, -1), count);
	body_encode(body, data, count, exchange->to_server);
	return false;
}

static bool repeat_request(struct exchange *exchange)
{
	send_head(exchange);
	body_encode(&exchange->request.body, exchange->sent_body,
		    evbuffer_get_length(exchange->sent_body), exchange->to_server);
	exchange->repeatable = false;
	return true;
}

static bool pass_interim(struct exchange *exchange, const struct http_head *head, size_t length)
{
	const bool switches = head->status == 101;

	if (switches &&
	    !(exchange->request.websocket && http_has_token(head, "upgrade", "websocket")))
		return fail(exchange, INJECTOR_FAILED, BAD_GATEWAY,
			    "the server switched to a protocol that was not asked for");
	response_write(head, false, &exchange->redactor, exchange->to_client);
	evbuffer_drain(exchange->from_server, length);
	return enter(exchange, switches ? EXCHANGE_WEBSOCKET : EXCHANGE_SENT);
}

/* A server that answers before it has the whole body may take the rest for a new request. */
static bool ends_connection(const struct exchange *exchange, const struct http_head *head)
{
	return exchange->request.last || exchange->request.body.stage != BODY_DONE ||
	       exchange->response.framing == BODY_UNTIL_CLOSE ||
	       http_is(head->version, "HTTP/1.0") || http_has_token(head, "connection", "close");
}

/* An error keeps its status, on which the client may act. A success must not pass for one. */
static bool drop_compressed(struct exchange *exchange, int status)
{
	return fail(exchange, INJECTOR_FAILED,
		    status >= 400 ? mem_printf("%d Error", status) : BAD_GATEWAY,
		    "the server's message was dropped, because it was compressed against cordon's "
		    "request and could have quoted the real credential");
}

static bool pass_final(struct exchange *exchange, const struct http_head *head, size_t length)
{
	struct run_request *request = &exchange->request;
	const bool renewed = sum_generations(exchange) != exchange->generations;

	if (head->status == 401 && !renewed && awaits_renewal(exchange, true))
		return false;
	request->last = ends_connection(exchange, head);
	exchange->redactor.is_error = head->status >= 400;
	if (head->status == 401 && renewed && exchange->repeatable && !request->last &&
	    !exchange->server_ended) {
		exchange->fate = RESPONSE_REPEATED;
	} else {
		exchange->fate = RESPONSE_PASSED;
		report_each(exchange, INJECTOR_REJECTED,
			    head->status == 401 ? exchange->secrets : 0);
		if (exchange->secrets && exchange->response.stage != BODY_DONE &&
		    response_is_compressed_message(head))
			return drop_compressed(exchange, head->status);
		response_write(head, request->last, &exchange->redactor, exchange->to_client);
		report_redacted(exchange);
	}
	evbuffer_drain(exchange->from_server, length);
	return enter(exchange, EXCHANGE_RESPONSE);
}

static bool read_response(struct exchange *exchange)
{
	const struct http_span text = peek_head(exchange->from_server);
	struct http_head head;

	if (!text.length && evbuffer_get_length(exchange->from_server) >= EXCHANGE_HEAD_LIMIT)
		return fail(exchange, INJECTOR_FAILED, BAD_GATEWAY,
			    mem_printf("the response's headers exceed the limit of %d bytes",
				       EXCHANGE_HEAD_LIMIT));
	/* The client sees the close as it would without cordon, and may then try again. */
	if (!text.length)
		return exchange->server_ended && enter(exchange, EXCHANGE_OVER);
	const char *problem = http_head_response(text.at, text.length, &head);

	if (!problem)
		problem = body_start(&exchange->response, &head, true);
	if (problem)
		return fail(exchange, INJECTOR_FAILED, BAD_GATEWAY,
			    mem_printf("in the server's response, %s", problem));
	if (!response_has_body(&exchange->request, &head))
		exchange->response = (struct body){ 0 };
	return (head.status < 200 ? pass_interim : pass_final)(exchange, &head, text.length);
}

/* Overwrites the values in `data`, and returns how many of its bytes can be passed on. */
static size_t redact_data(struct exchange *exchange, struct evbuffer *data, bool complete)
{
	const size_t length = evbuffer_get_length(data);
	char *bytes = (char *)evbuffer_pullup(data, -1);

	redact(&exchange->redactor, bytes, length);
	report_redacted(exchange);
	return length - (complete ? 0 : redact_undecided(&exchange->redactor, bytes, length));
}

static bool end_response(struct exchange *exchange)
{
	if (exchange->fate == RESPONSE_REPEATED)
		return evbuffer_get_length(exchange->from_server) ? enter(exchange, EXCHANGE_OVER)
								  : repeat_request(exchange);
	const bool last = exchange->request.last;

	/* The client of a server that answered early may still be sending. */
	if (exchange->request.body.stage != BODY_DONE && !exchange->server_ended)
		return false;
	request_clear(&exchange->request);
	empty(exchange->sent_body);
	return enter(exchange, last ? EXCHANGE_OVER : EXCHANGE_IDLE);
}

static bool pass_response_body(struct exchange *exchange)
{
	struct body *body = &exchange->response;
	struct evbuffer *data = exchange->response_data;

	if (body->stage == BODY_DONE)
		return end_response(exchange);
	body_decode(body, exchange->from_server, data);
	if (exchange->server_ended && body->framing == BODY_UNTIL_CLOSE)
		body->stage = BODY_DONE;
	if (exchange->fate == RESPONSE_PASSED)
		body_encode(body, data, redact_data(exchange, data, body->stage == BODY_DONE),
			    exchange->to_client);
	else
		empty(data);
	if (body->stage == BODY_MALFORMED)
		return fail(exchange, INJECTOR_FAILED, BAD_GATEWAY,
			    "the response's chunks are malformed");
	if (body->stage == BODY_DONE)
		return true;
	return exchange->server_ended && enter(exchange, EXCHANGE_OVER);
}

/* No byte is changed but a value's, and none is held back unless its frame has more to come. */
static bool copy_frames(struct exchange *exchange)
{
	struct body *frame = &exchange->response;
	struct evbuffer *in = exchange->from_server, *data = exchange->response_data;

	evbuffer_add_buffer(exchange->to_server, exchange->from_client);
	while (evbuffer_get_length(in) &&
	       (frame->stage != BODY_DONE || body_start_frame(frame, in))) {
		body_decode(frame, in, data);
		const bool complete =
			frame->stage == BODY_DONE || frame->framing == BODY_UNTIL_CLOSE;

		body_encode(frame, data, redact_data(exchange, data, complete),
			    exchange->to_client);
	}
	return exchange->server_ended && enter(exchange, EXCHANGE_OVER);
}

static bool step(struct exchange *exchange)
{
	switch (exchange->stage) {
	case EXCHANGE_IDLE:
		return read_request(exchange);
	case EXCHANGE_ACCEPTED:
		return send_request(exchange);
	case EXCHANGE_SENT:
		return pass_request_body(exchange) || read_response(exchange);
	case EXCHANGE_RESPONSE:
		return pass_request_body(exchange) || pass_response_body(exchange);
	case EXCHANGE_WEBSOCKET:
		return copy_frames(exchange);
	case EXCHANGE_OVER:
		break;
	}
	return false;
}

void exchange_advance(struct exchange *exchange)
{
	const void *mark = mem_mark();

	while (step(exchange))
		mem_release(mark);
	mem_release(mark);
}

bool exchange_has_unsent(const struct exchange *exchange)
{
	return exchange->stage == EXCHANGE_ACCEPTED ||
	       (exchange->stage != EXCHANGE_IDLE && peek_head(exchange->from_client).length);
}
