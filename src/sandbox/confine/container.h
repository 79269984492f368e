/* Turns a plan into the arguments of podman or docker. Runs in the supervisor. */
#pragma once

#include "sandbox/confine/container_engine.h"
#include "sandbox/plan/plan.h"

enum { CONTAINER_PROCESSES = 4096 }; /* The process limit without --max-processes. */

#define CONTAINER_LABEL "cordon.run"
/*
 * The subdirectory of the run's directory that is mounted in the container, and the name of the
 * socket in it to which cordon-entry connects.
 */
#define CONTAINER_SHARED "shared"
#define CONTAINER_SOCKET "line"

struct container {
	const struct engine *engine;
	const char *directory; /* The run's directory on the host. */
	const char *entry;     /* The host's path of cordon-entry. */
	struct strv mounts;    /* The host's mount points. */
};

/*
 * Returns the arguments that follow the engine's name. They include none of the command's arguments
 * or variables, which go to cordon-entry over its socket.
 */
struct strv container_arguments(const struct plan *plan, const struct container *container);
/* The name of the container of the run `id`. */
const char *container_name(const char *id);
/* The host path of the empty file or directory that is mounted over a hidden `rule`. */
const char *container_cover(const struct container *container, const struct plan *plan,
			    const struct rule *rule);
/* The host path that holds the contents of the plan's injected file number `index`. */
const char *container_injected_file(const struct container *container, size_t index);
