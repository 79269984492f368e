/*
 * The run's DNS server in cordon-door, for clients that ignore the proxy variables. It never
 * forwards a query. Each allowed name gets its own loopback address in the run's namespace, where
 * the door then listens on the ports allowed for that name. No port is therefore bound until a
 * client asks for the name.
 */
#pragma once

enum {
	/* Beyond this many names, the least recently queried one is evicted. */
	DNS_SERVER_NAME_LIMIT = 256,
	DNS_SERVER_PORT_LIMIT = 16, /* A name can have this many listening ports. */
};

/* Starts answering queries on the bound datagram socket `fd`. Call it at most once. */
void dns_server_start(int fd);
