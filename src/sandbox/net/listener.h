/* Listening sockets, for the supervisor, init, the shim and cordon-door. */
#pragma once

#include "sandbox/net/address.h"

/*
 * Binds `fd`, and listens if `type` is SOCK_STREAM. Returns `fd`, or closes it and returns -1 with
 * errno. A negative `fd` gives -1 and leaves errno as it was.
 */
int listener_bind(int fd, int type, const struct address *address, uint16_t port);
/* Returns the port that `fd` is bound to, or 0 if it is not bound. */
uint16_t listener_port(int fd);
/*
 * Listens on a free TCP port at every address that can be reached through the loopback device, so
 * that no other server can have that port at any of them. Returns the socket, or -1 with errno.
 */
int listener_bind_whole_loopback(void);
