/*
 * The run's name server, for clients that ignore the proxy variables. It forwards nothing. An
 * allowed name gets a loopback address of its own in the run's namespace, where the door then
 * listens on that name's ports. So no port is taken until a client asks for the name.
 */
#pragma once

enum {
	NAMES_LIMIT = 256,     /* At once; the one that was asked for longest ago makes room. */
	NAMES_PORT_LIMIT = 16, /* For each name. */
};

/* Answers queries on a bound datagram socket. */
void names_serve(int fd);
