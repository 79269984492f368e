/*
 * Passes connections to cordon-injector, in cordon-door. The door judges and connects as for any
 * host, and then keeps no copy of either socket.
 */
#pragma once

#include "libexec/door/client.h"

/* Adds a HOST:PORT whose connections are handed over. With `limited`, --allow-http applies to it.
 */
int handover_add(const char *text, bool limited, struct error *err);
bool handover_takes(const struct target *target);
/*
 * If `target` is another name for a limited port of the host's loopback, returns the name under
 * which the limits apply. Otherwise returns NULL.
 */
const struct target *handover_limited_alias(const struct target *target);
/* Hands over a connection whose server is connected, or answers that it failed. It ends either way.
 */
void handover_start(struct connection *connection);
