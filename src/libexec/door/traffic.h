/* Counts the bytes of each connection in cordon-door, and reports them to the supervisor. */
#pragma once

#include <sys/queue.h>

#include "libexec/door/server.h"

/* The bytes of one connection that are not yet reported. Set `role` and `target`, and zero the
 * rest. */
struct traffic {
	enum door_role role;
	const struct target *target;
	uint64_t sent, received; /* As the run sees them. */
	TAILQ_ENTRY(traffic) link;
};

/* Counts bytes, which are reported within a few seconds. */
void traffic_add(struct traffic *traffic, uint64_t sent, uint64_t received);
/* Reports what was counted. Call it before `traffic` is freed. */
void traffic_report(struct traffic *traffic);
/* Does that for every connection. Call it before the process exits. */
void traffic_report_all(void);
