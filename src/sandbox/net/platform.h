/* What the door needs that POSIX lacks. */
#pragma once

#include "base/error.h"
#include "sandbox/net/address.h"

/* Both are non-blocking and close-on-exec; -1 with errno. */
int door_socket(int family, int type);
int door_accept(int listener);
/* Bytes written to a TCP socket that its peer has yet to acknowledge. */
int door_unsent(int socket);
/* Stops the calling thread's resolver from appending search domains to a name. */
void door_resolve_exactly(void);

/* In the run's network namespace: makes an IPv4 address local there. */
void door_claim_address(int control, const struct address *address);
/* There too: lets the door, which has no capability, listen on ports below 1024. */
void door_unlock_low_ports(void);

/* What door_confine() cannot do on this host, or NULL. */
const char *door_confine_gap(void);
