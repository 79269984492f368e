/*
 * How the socket broker gets at the command's sockets, and knows the run's servers from the host's.
 * These functions run in the supervisor.
 */
#pragma once

#include "sandbox/net/address.h"

enum {
	BROKER_KEPT_LIMIT = 128,
	/* A server is forgotten, and counts as foreign, after this many more were noted. */
	BROKER_BOUND_LIMIT = 65536,
};

struct notification;

struct broker_sockets {
	int diag; /* A sock_diag(7) socket, or -1 until it is needed. */
	/* A ring with the cookies of the sockets that the broker has bound. */
	uint64_t *bound;
	size_t bound_count;
	/* Where pidfd_getfd() is refused, a ring of sockets that are not yet bound or connected. */
	bool keeps;
	struct {
		int fd; /* -1 for a free slot. */
		uint64_t inode;
	} kept[BROKER_KEPT_LIMIT];
	size_t kept_count;
};

enum server { SERVER_NONE, SERVER_OWN, SERVER_FOREIGN, SERVER_UNKNOWN };

void broker_sockets_init(struct broker_sockets *sockets);
void broker_sockets_close(struct broker_sockets *sockets);

/*
 * Returns a new descriptor for the socket in the call's first argument. Returns -1 if the host does
 * not allow that, or if the socket is not a TCP socket that is tied to loopback.
 */
int broker_sockets_borrow(const struct notification *call);
/*
 * Docker's default filter refuses pidfd_getfd(), which broker_sockets_borrow() needs. On such a
 * host this takes `*fd` and keeps it until its first bind() or connect(); elsewhere it does
 * nothing. A socket cannot be kept any longer, because closing it in the run must close it.
 */
void broker_sockets_keep(struct broker_sockets *sockets, int *fd);
/* Returns the kept socket that the call's first argument names, and stops keeping it; or -1. */
int broker_sockets_take_kept(struct broker_sockets *sockets, const struct notification *call);

/* Records that a server on this socket is the run's own. */
void broker_sockets_note_bound(struct broker_sockets *sockets, int fd);
/* Asks the kernel which listener a connection over loopback to this address would reach. */
enum server broker_sockets_server_at(struct broker_sockets *sockets, const struct address *address,
				     uint16_t port);
