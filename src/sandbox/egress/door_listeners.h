/*
 * Decides, in the supervisor, where the door (the egress proxy) listens, and changes the plan so
 * that the command's clients find it there.
 */
#pragma once

#include "sandbox/egress/inspected.h"
#include "sandbox/net/allowlist.h"
#include "sandbox/net/door_protocol.h"
#include "sandbox/plan/plan.h"

struct door_listener {
	enum door_role role;
	struct address address; /* The address to bind. */
	uint16_t port;
	struct target target; /* The destination, for DOOR_DIRECT and DOOR_PUBLISH. */
	bool on_host;	      /* If false, it is in the run's network namespace. */
	/* Binding may fail, because a host may lack IPv6 or forbid an extra address. */
	bool optional;
	/*
	 * Take the port at every address of the host's loopback, and not only at `address`.
	 * Landlock allows the socket broker's clients a port whatever the address.
	 */
	bool whole_loopback;
	int fd;
};

struct door_listeners {
	struct {
		struct door_listener *at;
		size_t count;
	} listeners;
	struct strv rules; /* The plan's allow rules, and those that --host-port implies. */
	struct inspected_hosts inspected;
	struct strv env;  /* The environment of cordon-door. */
	bool own_network; /* The run has a network namespace of its own. */
};

/*
 * Validates the plan's rules and ports, and fills the zeroed `config`. It binds nothing, and leaves
 * `config->listeners` empty if the plan needs no door.
 */
int door_listeners_plan(struct plan *plan, struct door_listeners *config, struct error *err);
/*
 * Sets the command's proxy variables to the proxy, which is the first listener. Call this once that
 * listener's port is known.
 */
void door_listeners_set_proxy_env(struct plan *plan, const struct door_listeners *config);
/* Arranges for the run's DNS queries to go to one address, and returns that address. */
struct address door_resolver_plan(struct plan *plan, const struct allow_list *rules);
/* Appends cordon-door's "own=" arguments, which door_protocol.h describes. */
void door_resolver_own_arguments(struct strv *argv);
