/*
 * The calls that the door (the egress proxy) needs and that POSIX lacks. They serve cordon-door and
 * the processes that open its listeners: the supervisor, init and the shim.
 */
#pragma once

#include "base/error.h"
#include "sandbox/net/address.h"

/* These two return a non-blocking, close-on-exec socket, or -1 with errno. */
int door_socket(int family, int type);
int door_accept(int listener);
/* Returns how many bytes written to a TCP socket its peer has not yet acknowledged. */
int door_unsent(int socket);
/* Stops the calling thread's resolver from appending search domains to a name. */
void door_resolve_exactly(void);

/*
 * Adds an IPv4 address to the loopback interface of the network namespace that the socket `control`
 * belongs to. Pass only a socket of the run's namespace.
 */
void door_claim_address(int control, const struct address *address);
/*
 * Lets cordon-door, which has no capability, listen on ports below 1024. It changes the caller's
 * network namespace, so call it only inside the run's.
 */
void door_unlock_low_ports(void);
/* Does the same from the supervisor, in the namespace of `socket`, which must be the run's. */
void door_unlock_low_ports_of(int socket);
/* Whether `socket` belongs to the caller's own network namespace, and the caller has power there.
 */
bool door_socket_is_of_host(int socket);

/* Returns a sentence on what door_confine() cannot enforce on this host, or NULL. */
const char *door_confine_gap(void);

/* On Linux the loopback device has this index in every network namespace. */
enum { LOOPBACK_INDEX = 1 };

/*
 * Makes a socket send and receive through the loopback device alone. Any process may do this once,
 * and only one with CAP_NET_RAW can undo it. Returns -1 with errno, as it always does on macOS.
 */
int socket_tie_to_loopback(int socket);
