/* Where the door listens, and what a plan needs so that clients find it there. */
#pragma once

#include "sandbox/net/allowlist.h"
#include "sandbox/net/door_protocol.h"
#include "sandbox/plan/plan.h"

struct entrance {
	enum door_role role;
	struct address address; /* Where it listens. */
	uint16_t port;
	struct target target; /* Where it leads, for DOOR_DIRECT and DOOR_PUBLISH. */
	bool on_host;	      /* Otherwise it is in the run's namespace. */
	bool optional;	      /* A host may lack IPv6, or forbid an extra address. */
	int fd;
};

struct layout {
	struct {
		struct entrance *at;
		size_t count;
	} entrances;
	struct strv rules; /* The plan's, and those that --host-port implies. */
	struct strv env;   /* The door's own. */
};

/* Checks the plan's rules and ports. Leaves `entrances` empty where the plan has no door. */
int layout_make(struct plan *plan, struct layout *layout, struct error *err);
/* Points the command at the proxy, which is the first entrance, once its port is known. */
void layout_announce(struct plan *plan, const struct layout *layout);
/* Makes the run's name look-ups arrive at the address that this returns. */
struct address layout_names(struct plan *plan, const struct allow_list *rules);
