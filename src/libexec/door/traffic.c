/* Keeps the connections that have unreported bytes, in cordon-door. */
#include "libexec/door/traffic.h"

#include <event2/event_struct.h>
#include <string.h>

enum { REPORT_EVERY_MS = 2000 };

static TAILQ_HEAD(, traffic) unreported = TAILQ_HEAD_INITIALIZER(unreported);
static bool timer_set;

static void on_timer(int fd, short what, void *context)
{
	(void)fd;
	(void)what;
	(void)context;
	timer_set = false;
	traffic_report_all();
}

void traffic_add(struct traffic *traffic, uint64_t sent, uint64_t received)
{
	static struct event timer;

	if (!sent && !received)
		return;
	if (!traffic->sent && !traffic->received)
		TAILQ_INSERT_TAIL(&unreported, traffic, link);
	traffic->sent += sent;
	traffic->received += received;
	if (!timer_set)
		server_wait(&timer, -1, 0, REPORT_EVERY_MS, on_timer, NULL);
	timer_set = true;
}

void traffic_report(struct traffic *traffic)
{
	struct door_report report = { .decision = DOOR_TRAFFIC,
				      .role = (uint8_t)traffic->role,
				      .port = traffic->target->port,
				      .sent = traffic->sent,
				      .received = traffic->received };

	if (!traffic->sent && !traffic->received)
		return;
	TAILQ_REMOVE(&unreported, traffic, link);
	traffic->sent = traffic->received = 0;
	memcpy(report.host, traffic->target->host, strlen(traffic->target->host));
	server_send_report(&report);
}

void traffic_report_all(void)
{
	while (!TAILQ_EMPTY(&unreported))
		traffic_report(TAILQ_FIRST(&unreported));
}
