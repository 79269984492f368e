/* A pair of sockets that cordon-door handed over, until both are closed, in cordon-injector. */
#pragma once

#include <event2/event.h>

#include "libexec/injector/policy.h"
#include "sandbox/net/http_head.h"

enum {
	SESSION_LIMIT = 2048,
	/* From the hand-over, a client has this long to start, and both sides to shake hands. */
	SESSION_START_MS = 60000,
	/* Once the conversation is over, a client has this long to take the rest of the response.
	 */
	SESSION_END_MS = 60000,
};

/*
 * Takes over both sockets. `head` is empty, or the head of a plain HTTP request that the door has
 * already read from the client. `role` is only repeated in the reports of traffic.
 */
void session_start(struct event_base *base, const struct target *site, uint8_t role, int client,
		   int server, struct http_span head);
size_t session_count(void);
/* Lets the requests that wait for a renewal go on. */
void session_wake_all(void);
/* Reports the bytes that each connection has exchanged since its last report. */
void session_report_traffic(void);
