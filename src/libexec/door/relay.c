/* Moves bytes for established connections in cordon-door, and passes on half-closes and resets. */
#include "libexec/door/relay.h"

#include <errno.h>
#include <event2/event_struct.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/fd.h"
#include "libexec/door/client.h"
#include "libexec/door/server.h"
#include "libexec/door/splice.h"
#include "libexec/door/traffic.h"
#include "sandbox/net/platform.h"

enum { UNSENT_POLL_MS = 20, TARGET_GROUPS = 4093 };

enum flow_state {
	FLOW_OPEN,
	/*
	 * The bytes can no longer be delivered. They are read and discarded, so that the sender
	 * does not block.
	 */
	FLOW_DROPPING,
	FLOW_ENDED,
	FLOW_RESET,
};

/*
 * A flow is one direction of a relay. It reads only when its buffer is empty, so a slow receiver
 * slows the sender and memory stays bounded.
 */
struct flow {
	struct door_relay *relay;
	struct flow *opposite;
	enum flow_state state;
	int from, to;
	struct event event;
	short waiting;
	char *preamble;
	size_t preamble_length, preamble_sent;
	struct splice_buffer buffer;
	uint64_t left;
	bool before_response;
};

struct door_relay {
	struct flow outbound, inbound;
	struct flow *request; /* This is the one of the two flows that comes from the client. */
	enum door_role role;
	struct target target;
	struct traffic traffic;
	struct head_buffer response; /* As much of the response's head as has arrived. */
	size_t group;		     /* This is a hash of the target, below TARGET_GROUPS. */
	bool flushed, half_closed;
	TAILQ_ENTRY(door_relay) link;
};

/*
 * These relays' clients have ended their streams, and the one that has been silent for longest
 * comes first. TCP shows the same FIN whether a client has closed its socket or still waits for an
 * answer, so these relays are kept until their room is needed.
 */
static TAILQ_HEAD(, door_relay) half_closed = TAILQ_HEAD_INITIALIZER(half_closed);
static size_t half_closed_in_group[TARGET_GROUPS];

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

static void set_preamble(struct flow *flow, const char *bytes, size_t length)
{
	free(flow->preamble);
	flow->preamble = length ? memcpy(server_alloc(length), bytes, length) : NULL;
	flow->preamble_length = length;
	flow->preamble_sent = 0;
}

static void start_dropping(struct flow *flow)
{
	set_preamble(flow, NULL, 0);
	splice_buffer_clear(&flow->buffer);
	flow->state = FLOW_DROPPING;
	wait_for(flow, EV_READ);
}

static int send_held(struct flow *flow)
{
	while (flow->preamble_sent < flow->preamble_length) {
		const ssize_t count = write(flow->to, flow->preamble + flow->preamble_sent,
					    flow->preamble_length - flow->preamble_sent);

		if (count < 0)
			return -1;
		flow->preamble_sent += (size_t)count;
	}
	set_preamble(flow, NULL, 0);
	return splice_buffer_drain(&flow->buffer, flow->to);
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

/*
 * Collects the head of a response, and passes it on with "Connection: close". The door asked the
 * server to close, but not every server tells the client that it will. Anything that is no whole
 * HTTP head is passed on unchanged.
 */
static ssize_t read_response_head(struct flow *flow)
{
	struct head_buffer *head = &flow->relay->response;
	struct buf text = { 0 };

	errno = 0;
	const enum head_state state = client_read_head(head, flow->from);
	const size_t length = head->length,
		     known = length < strlen("HTTP/") ? length : strlen("HTTP/");

	if (state == HEAD_INCOMPLETE && (!known || memcmp(head->bytes, "HTTP/", known) == 0)) {
		errno = EAGAIN;
		return -1;
	}
	if (!length)
		return errno ? -1 : 0;
	if (state != HEAD_COMPLETE)
		buf_add(&text, head->bytes, length);
	flow->before_response =
		state == HEAD_COMPLETE && !http_forward_response(head->bytes, length, &text);
	set_preamble(flow, text.data, text.length);
	free(head->bytes);
	*head = (struct head_buffer){ 0 };
	return (ssize_t)length;
}

static ssize_t receive(struct flow *flow)
{
	static char dropped[16384];

	if (flow->state == FLOW_DROPPING)
		return read(flow->from, dropped, sizeof(dropped));
	if (flow->before_response)
		return read_response_head(flow);
	return splice_buffer_fill(&flow->buffer, flow->from, (size_t)flow->left);
}

static void pull(struct flow *flow)
{
	const ssize_t count = receive(flow);

	if (count > 0 && flow->state == FLOW_OPEN) {
		const bool outbound = flow == &flow->relay->outbound;

		traffic_add(&flow->relay->traffic, outbound ? (uint64_t)count : 0,
			    outbound ? 0 : (uint64_t)count);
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

/* Takes the relay off the list, and puts it at the end if `member` is true. */
static void set_half_closed(struct door_relay *relay, bool member)
{
	if (relay->half_closed) {
		TAILQ_REMOVE(&half_closed, relay, link);
		half_closed_in_group[relay->group]--;
	}
	if (member) {
		TAILQ_INSERT_TAIL(&half_closed, relay, link);
		half_closed_in_group[relay->group]++;
	}
	relay->half_closed = member;
}

static void finish(struct door_relay *relay)
{
	struct flow *const flows[] = { &relay->outbound, &relay->inbound };

	for (size_t i = 0; i < COUNT(flows); i++)
		event_del(&flows[i]->event);
	for (size_t i = 0; i < COUNT(flows); i++) {
		set_preamble(flows[i], NULL, 0);
		splice_buffer_clear(&flows[i]->buffer);
		/*
		 * Pass a reset on, so that the receiver does not mistake a cut stream for a whole
		 * one.
		 */
		if (flows[i]->state == FLOW_RESET && !door_unsent(flows[i]->to))
			server_reset(&flows[i]->to);
		fd_close(&flows[i]->to);
	}
	set_half_closed(relay, false);
	traffic_report(&relay->traffic);
	server.connections--;
	server.unflushed -= !relay->flushed;
	free(relay->response.bytes);
	free(relay);
}

/*
 * Ends the relay once nothing more can be delivered. Closing a socket whose peer is still sending
 * resets it and discards its send queue, so in that case this polls until the queue is empty.
 */
static void finish_if_done(struct door_relay *relay)
{
	struct flow *over = is_over(&relay->outbound) ? &relay->outbound : &relay->inbound;

	set_half_closed(relay, relay->request->state == FLOW_ENDED);
	if (!relay->flushed && relay->outbound.state != FLOW_OPEN) {
		relay->flushed = true;
		server.unflushed--;
	}
	if (!is_over(over) || over->opposite->state == FLOW_OPEN)
		return;
	if (is_over(over->opposite) || !door_unsent(over->to))
		finish(relay);
	else
		server_wait(&over->event, -1, 0, UNSENT_POLL_MS, on_ready, over);
}

static void on_ready(int fd, short what, void *context)
{
	struct flow *flow = context;

	(void)fd;
	if (what & EV_READ)
		pull(flow);
	else if (what & EV_WRITE)
		push(flow);
	finish_if_done(flow->relay);
}

static void start_flow(struct door_relay *relay, struct flow *flow, const struct relay_side *from,
		       const struct relay_side *to)
{
	flow->relay = relay;
	flow->opposite = flow == &relay->inbound ? &relay->outbound : &relay->inbound;
	flow->from = from->fd;
	flow->to = to->fd;
	set_preamble(flow, to->preamble.data, to->preamble.length);
	push(flow);
}

static size_t group_of(const struct target *target)
{
	size_t hash = target->port;

	for (const char *at = target->host; *at; at++)
		hash = hash * 31 + (unsigned char)*at;
	return hash % TARGET_GROUPS;
}

void relay_start(const struct relay_setup *setup)
{
	struct door_relay *relay = server_alloc(sizeof(*relay));

	server.connections++;
	server.unflushed++;
	relay->request = setup->role == DOOR_PUBLISH ? &relay->inbound : &relay->outbound;
	relay->role = setup->role;
	relay->target = setup->target;
	relay->traffic = (struct traffic){ .role = setup->role, .target = &relay->target };
	traffic_add(&relay->traffic, setup->outside.preamble.length, 0);
	relay->group = group_of(&setup->target);
	relay->outbound.left = setup->outbound_limit;
	relay->inbound.left = UINT64_MAX;
	relay->inbound.before_response = setup->single_response;
	start_flow(relay, &relay->inbound, &setup->outside, &setup->inside);
	start_flow(relay, &relay->outbound, &setup->inside, &setup->outside);
	finish_if_done(relay);
}

/* Tells whether the relay only waits for its server, with no byte on its way in either direction.
 */
static bool is_silent(const struct door_relay *relay)
{
	const struct flow *answer = relay->request->opposite;

	return answer->waiting == EV_READ && !door_unsent(answer->to) && !door_unsent(answer->from);
}

/*
 * The relay is chosen from the target that has the most of them, so that a server which never
 * closes its connections does not cost another server's client its answer.
 */
bool relay_reclaim(void)
{
	struct door_relay *chosen = NULL;
	size_t most = 0;

	for (struct door_relay *each = TAILQ_FIRST(&half_closed); each;
	     each = TAILQ_NEXT(each, link)) {
		if (half_closed_in_group[each->group] > most && is_silent(each)) {
			chosen = each;
			most = half_closed_in_group[each->group];
		}
	}
	if (!chosen)
		return false;
	server_report(DOOR_FAILED, chosen->role, &chosen->target, NULL, DOOR_RECLAIMED);
	chosen->request->opposite->state = FLOW_RESET;
	finish(chosen);
	return true;
}
