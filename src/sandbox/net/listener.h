/* Listening sockets, for the supervisor, the keeper and the door alike. */
#pragma once

#include "sandbox/net/address.h"

/* Binds `fd`, and listens if it is a stream socket. Returns `fd`, or closes it and returns -1. */
int listener_bind(int fd, int type, const struct address *address, uint16_t port);
/* The port that the kernel chose, or 0. */
uint16_t listener_port(int fd);
