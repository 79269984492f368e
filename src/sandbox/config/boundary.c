/* The public names of the boundary's enums. Runs in the supervisor. */
#include "sandbox/config/boundary.h"

#include <stddef.h>

const char *const confinement_names[] = {
	"auto", "namespaces", "landlock", "bubblewrap", "container", "seatbelt", "none", NULL,
};
const char *const isolation_names[] = { "none", "network", "full", NULL };
const char *const egress_names[] = { "wall", "door-only", "open", NULL };
const char *const rung_names[] = {
	"netns",	 "cgroup-v2", "separate-uid", "seccomp", "seatbelt-network-deny",
	"socket-broker", NULL,
};
