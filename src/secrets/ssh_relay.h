/*
 * Relays a run's requests to the user's ssh agent. It passes on those that list keys or sign, and
 * refuses those that add, remove or lock keys, or load a library into the agent. The relay is a
 * child of the supervisor, outside the boundary.
 */
#pragma once

#include "base/error.h"

/*
 * Starts a relay to the agent's socket at `agent`, and returns the path of the relay's own socket,
 * or NULL. The relay removes that socket and exits when the caller does.
 */
const char *ssh_relay_start(const char *agent, struct error *err);
/* Serves one client until either side closes or sends something malformed. */
void ssh_relay_serve(int client, int agent);
