/* Applies the allow-list to a client's request, and connects it, in cordon-door. */
#pragma once

#include "libexec/door/client.h"

/* Takes a connection whose request is known, and in time passes it to a relay or ends it. */
void route_start(struct connection *connection);
