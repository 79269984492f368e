/* File descriptor helpers, for any process. Every descriptor that cordon opens is close-on-exec. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

/* Closes `*fd` if it is open and sets it to -1. Keeps errno. */
void fd_close(int *fd);
/* Marks an int variable whose descriptor is closed when the variable goes out of scope. */
#define auto_close __attribute__((cleanup(fd_close)))
/* Returns `*fd` and sets it to -1, which moves a descriptor out of an auto_close variable. */
int fd_take(int *fd);

/* Creates a pipe, as pipe(2) does. */
int fd_pipe(int ends[2], struct error *err);
/* Creates a connected pair of unix stream sockets. */
int fd_pair(int ends[2], struct error *err);
/* Sets O_NONBLOCK. Returns -1 with errno on failure. */
int fd_nonblocking(int fd);
/*
 * These two retry after EINTR and short transfers, and return -1 with errno on failure.
 * fd_write_all() returns 0 on success. fd_read_all() returns the number of bytes read, which is
 * less than `length` only at end of file.
 */
int fd_write_all(int fd, const void *bytes, size_t length);
ssize_t fd_read_all(int fd, void *bytes, size_t length);
/* Closes every descriptor above 2 except the `count` listed in `keep`. An entry may be -1. */
int fd_close_others(const int *keep, size_t count);

/* A single SCM_RIGHTS message can carry this many descriptors on every platform. */
enum { FD_LIST_LIMIT = 250 };

struct fd_list {
	int at[FD_LIST_LIMIT];
	size_t count;
};

/*
 * Sends `length` bytes over a unix socket, with the descriptors in `fds` unless that is NULL. The
 * caller keeps its own copies. Returns 0, or -1 with errno.
 */
int fd_send(int socket, const void *bytes, size_t length, const struct fd_list *fds);
/*
 * Receives exactly `length` bytes, and into `fds` (unless NULL) any descriptors, which the caller
 * must close. Returns 1 for a whole message, 0 at end of file, or -1 with errno.
 */
int fd_receive(int socket, void *bytes, size_t length, struct fd_list *fds);
