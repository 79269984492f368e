/* Where the door listens, and what a plan needs so that clients find it there. */
#pragma once

#include "sandbox/net/allowlist.h"
#include "sandbox/net/door_protocol.h"
#include "sandbox/plan/plan.h"

struct door_listener {
	enum door_role role;
	struct address address; /* Where it listens. */
	uint16_t port;
	struct target target; /* Where it leads, for DOOR_DIRECT and DOOR_PUBLISH. */
	bool on_host;	      /* Otherwise it is in the run's namespace. */
	bool optional;	      /* A host may lack IPv6, or forbid an extra address. */
	int fd;
};

struct door_listeners {
	struct {
		struct door_listener *at;
		size_t count;
	} listeners;
	struct strv rules; /* The plan's, and those that --host-port implies. */
	struct strv env;   /* The door's own. */
};

/* Checks the plan's rules and ports. Leaves `listeners` empty where the plan has no door. */
int door_listeners_plan(struct plan *plan, struct door_listeners *layout, struct error *err);
/* Points the command at the proxy, which is the first entrance, once its port is known. */
void door_listeners_set_proxy_env(struct plan *plan, const struct door_listeners *layout);
/* Makes the run's name look-ups arrive at the address that this returns. */
struct address door_resolver_plan(struct plan *plan, const struct allow_list *rules);
