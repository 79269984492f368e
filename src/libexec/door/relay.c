#include "libexec/door/relay.h"

#include <errno.h>
#include <event2/event_struct.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "libexec/door/server.h"
#include "libexec/door/splice.h"
#include "sandbox/net/platform.h"

enum { SETTLE_MS = 20, STATUS_LINE_LIMIT = 256 };

enum flow_state {
	FLOW_OPEN,
	FLOW_DROPPING, /* Nobody takes its bytes any more; reading them keeps the sender moving. */
	FLOW_ENDED,
	FLOW_RESET,
};

/* One direction. It reads only while it holds nothing, so a stalled reader stalls the sender. */
struct flow {
	struct door_relay *relay;
	struct flow *opposite;
	enum flow_state state;
	int from, to;
	struct event event;
	short waiting;
	char *preamble;
	size_t lead_length, lead_sent;
	struct splice_buffer buffer_state;
	uint64_t left;
	bool before_response;
};

struct door_relay {
	struct flow outbound, inbound;
	bool flushed;
};

static void on_ready(int fd, short what, void *context);

static bool is_over(const struct flow *flow)
{
	return flow->state == FLOW_ENDED || flow->state == FLOW_RESET;
}

static void wait_for(struct flow *flow, short what)
{
	if (flow->waiting != what)
		server_wait(&flow->event, what == EV_READ ? flow->from : flow->to,
			    (short)(what | EV_PERSIST), -1, on_ready, flow);
	flow->waiting = what;
}

static void set_lead(struct flow *flow, const char *bytes, size_t length)
{
	free(flow->preamble);
	flow->preamble = length ? memcpy(server_alloc(length), bytes, length) : NULL;
	flow->lead_length = length;
	flow->lead_sent = 0;
}

static void start_dropping(struct flow *flow)
{
	set_lead(flow, NULL, 0);
	splice_buffer_clear(&flow->buffer_state);
	flow->state = FLOW_DROPPING;
	wait_for(flow, EV_READ);
}

static int send_held(struct flow *flow)
{
	while (flow->lead_sent < flow->lead_length) {
		const ssize_t count = write(flow->to, flow->preamble + flow->lead_sent,
					    flow->lead_length - flow->lead_sent);

		if (count < 0)
			return -1;
		flow->lead_sent += (size_t)count;
	}
	set_lead(flow, NULL, 0);
	return splice_buffer_drain(&flow->buffer_state, flow->to);
}

static void push(struct flow *flow)
{
	const bool sent = send_held(flow) == 0;

	if (!sent && errno == EAGAIN)
		wait_for(flow, EV_WRITE);
	else if (sent && flow->left)
		wait_for(flow, EV_READ);
	else
		start_dropping(flow);
}

/* Not every server that is asked to close says that it will. */
static ssize_t read_status_line(struct flow *flow)
{
	static const char field[] = "Connection: close\r\n";
	char text[STATUS_LINE_LIMIT + sizeof(field)];
	const ssize_t count = read(flow->from, text, STATUS_LINE_LIMIT);

	if (count <= 0)
		return count;
	size_t length = (size_t)count;
	char *end = memchr(text, '\n', length);

	if (end && length > strlen("HTTP/") && memcmp(text, "HTTP/", strlen("HTTP/")) == 0) {
		end++;
		memmove(end + strlen(field), end, length - (size_t)(end - text));
		memcpy(end, field, sizeof(field) - 1);
		length += strlen(field);
	}
	set_lead(flow, text, length);
	flow->before_response = false;
	return count;
}

static ssize_t receive(struct flow *flow)
{
	static char dropped[16384];

	if (flow->state == FLOW_DROPPING)
		return read(flow->from, dropped, sizeof(dropped));
	if (flow->before_response)
		return read_status_line(flow);
	return splice_buffer_fill(&flow->buffer_state, flow->from, (size_t)flow->left);
}

static void pull(struct flow *flow)
{
	const ssize_t count = receive(flow);

	if (count > 0 && flow->state == FLOW_OPEN) {
		flow->left -= (uint64_t)count;
		push(flow);
	}
	if (count > 0 || (count < 0 && errno == EAGAIN))
		return;
	event_del(&flow->event);
	flow->state = count == 0 ? FLOW_ENDED : FLOW_RESET;
	if (count < 0 && !is_over(flow->opposite))
		start_dropping(flow->opposite);
	else if (count == 0 && !is_over(flow->opposite))
		shutdown(flow->to, SHUT_WR);
}

static void finish(struct door_relay *relay)
{
	struct flow *const flows[] = { &relay->outbound, &relay->inbound };

	for (size_t i = 0; i < COUNT(flows); i++)
		event_del(&flows[i]->event);
	for (size_t i = 0; i < COUNT(flows); i++) {
		set_lead(flows[i], NULL, 0);
		splice_buffer_clear(&flows[i]->buffer_state);
		/* A cut stream must not pass for a whole one. */
		if (flows[i]->state == FLOW_RESET && !door_unsent(flows[i]->to))
			server_reset(&flows[i]->to);
		fd_close(&flows[i]->to);
	}
	server.connections--;
	server.unflushed -= !relay->flushed;
	free(relay);
}

/*
 * Ends the relay once nothing more can be delivered. Closing a socket whose peer is still sending
 * resets it and discards what it has queued, so that case waits until the queue is empty.
 */
static void settle(struct door_relay *relay)
{
	struct flow *over = is_over(&relay->outbound) ? &relay->outbound : &relay->inbound;

	if (!relay->flushed && relay->outbound.state != FLOW_OPEN) {
		relay->flushed = true;
		server.unflushed--;
	}
	if (!is_over(over) || over->opposite->state == FLOW_OPEN)
		return;
	if (is_over(over->opposite) || !door_unsent(over->to))
		finish(relay);
	else
		server_wait(&over->event, -1, 0, SETTLE_MS, on_ready, over);
}

static void on_ready(int fd, short what, void *context)
{
	struct flow *flow = context;

	(void)fd;
	if (what & EV_READ)
		pull(flow);
	else if (what & EV_WRITE)
		push(flow);
	settle(flow->relay);
}

static void start_flow(struct door_relay *relay, struct flow *flow, const struct relay_side *from,
		       const struct relay_side *to)
{
	flow->relay = relay;
	flow->opposite = flow == &relay->inbound ? &relay->outbound : &relay->inbound;
	flow->from = from->fd;
	flow->to = to->fd;
	set_lead(flow, to->preamble.data, to->preamble.length);
	push(flow);
}

void relay_start(const struct relay_setup *setup)
{
	struct door_relay *relay = server_alloc(sizeof(*relay));

	server.connections++;
	server.unflushed++;
	relay->outbound.left = setup->outbound_limit;
	relay->inbound.left = UINT64_MAX;
	relay->inbound.before_response = setup->single_response;
	start_flow(relay, &relay->inbound, &setup->outside, &setup->inside);
	start_flow(relay, &relay->outbound, &setup->inside, &setup->outside);
	settle(relay);
}
