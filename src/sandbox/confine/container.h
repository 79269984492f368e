/* A plan as a container engine's arguments. */
#pragma once

#include "sandbox/confine/container_engine.h"
#include "sandbox/plan/plan.h"

enum { CONTAINER_PROCESSES = 4096 }; /* Unless --max-processes says otherwise. */

#define CONTAINER_LABEL "cordon.run"
/* In the run's directory: the part that the container sees, and the entry's socket in that. */
#define CONTAINER_SHARED "shared"
#define CONTAINER_SOCKET "line"

struct container {
	const struct engine *engine;
	const char *directory; /* The run's own, on the host. */
	const char *entry;     /* The host's cordon-entry. */
	struct strv mounts;    /* The host's mount points. */
};

/* What follows the engine's name. They hold nothing of the command's arguments or variables. */
struct strv container_arguments(const struct plan *plan, const struct container *container);
const char *container_name(const char *id);
/* What covers a hidden path, and what is shown as an overlay: both in the run's directory. */
const char *container_cover(const struct container *container, const struct plan *plan,
			    const struct rule *rule);
const char *container_injected_file(const struct container *container, size_t index);
