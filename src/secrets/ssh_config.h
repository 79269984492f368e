/*
 * Copies the user's ssh configuration by an allow-list of keywords, so that host aliases work in a
 * run and nothing else comes along. Runs in the supervisor.
 */
#pragma once

#include "sandbox/plan/request.h"

struct ssh_copy {
	const struct strv *agent_writable;
	const char *home; /* How the copy names the run's home: "~" or "${HOME}". */
	struct buf config;
	struct carried_files files; /* The public keys and known hosts that `config` names. */
	struct strv known_hosts;    /* The paths of the originals of those lists of hosts. */
	struct omissions left_out;
	size_t includes;
};

/* Fills a copy whose first two members are set, from ~/.ssh. */
void ssh_copy_make(struct ssh_copy *copy);
