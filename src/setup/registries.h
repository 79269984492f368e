/*
 * Asks the user's package managers which registries they use. Runs in the `cordon` process, and
 * starts each package manager outside any boundary.
 */
#pragma once

#include "sandbox/plan/request.h"

struct registry {
	const char *manager; /* The first package manager that reported it. */
	/* `opt_allow_net`, or `opt_host_port` for a registry on this machine. */
	const struct opt *opt;
	const char *value; /* A host or a port. It holds no path and no credentials. */
};

struct registries {
	struct registry *at;
	size_t count;
	struct omissions unasked; /* Each installed package manager that gave no answer, and why. */
};

/*
 * Fills a zeroed `found`. The working directory must be empty, so that no project's settings are
 * read. `agent_writable` is as for custody_find().
 */
void registries_ask(const struct strv *agent_writable, struct registries *found);
