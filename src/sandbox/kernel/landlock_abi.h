/*
 * A thin wrapper for Landlock's system calls, used by the command's process and by cordon-door. It
 * carries its own constants, because distributions' headers lag behind the kernel.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* The first Landlock ABI version that has each feature. */
enum {
	LANDLOCK_ABI_REFER = 2,
	LANDLOCK_ABI_TRUNCATE = 3,
	LANDLOCK_ABI_TCP = 4,
	LANDLOCK_ABI_IOCTL = 5,
	LANDLOCK_ABI_SCOPE = 6,
	LANDLOCK_ABI_UNIX = 9,
};

/* File access rights, with the values of the kernel's LANDLOCK_ACCESS_FS_* constants. */
enum {
	LANDLOCK_EXECUTE = 1 << 0,
	LANDLOCK_WRITE_FILE = 1 << 1,
	LANDLOCK_READ_FILE = 1 << 2,
	LANDLOCK_READ_DIR = 1 << 3,
	LANDLOCK_FIRST_RIGHTS = (1 << 13) - 1, /* Every right of ABI 1. */
	LANDLOCK_REFER = 1 << 13,
	LANDLOCK_TRUNCATE = 1 << 14,
	LANDLOCK_IOCTL_DEV = 1 << 15,
	LANDLOCK_RESOLVE_UNIX = 1 << 16,

	LANDLOCK_READ = LANDLOCK_EXECUTE | LANDLOCK_READ_FILE | LANDLOCK_READ_DIR,
	LANDLOCK_EVERYTHING = (1 << 17) - 1,
};

enum { LANDLOCK_BIND_TCP = 1 << 0, LANDLOCK_CONNECT_TCP = 1 << 1 };
enum { LANDLOCK_SCOPE_ABSTRACT = 1 << 0, LANDLOCK_SCOPE_SIGNALS = 1 << 1 };

/* The kinds of access that a ruleset restricts. Each is denied unless a rule allows it. */
struct landlock_handled {
	uint64_t files;
	uint64_t network;
	uint64_t scopes;
};

/* A ruleset that is being built. `fd` is -1 if the kernel supports nothing of what was wanted. */
struct landlock {
	int fd;
	struct landlock_handled handled;
};

/*
 * Creates a ruleset that restricts the part of `wanted` that ABI version `abi` supports. If it
 * supports none of it, this succeeds and the functions below add and enforce nothing.
 */
int landlock_begin(struct landlock *ruleset, int abi, struct landlock_handled wanted,
		   struct error *err);
/*
 * Allows `rights` at and beneath `fd`. Leaves out rights that the ruleset does not restrict, and
 * directory rights if `fd` is not a directory. Returns -1 with errno set on failure.
 */
int landlock_allow_fd(const struct landlock *ruleset, int fd, uint64_t rights);
/* Calls landlock_allow_fd() for `path`. A path that does not exist is skipped. */
int landlock_allow_path(const struct landlock *ruleset, const char *path, uint64_t rights,
			struct error *err);
/* Allows TCP connections to `port`, if the ruleset restricts them. */
int landlock_allow_port(const struct landlock *ruleset, uint16_t port, struct error *err);
/* Enforces the ruleset on the calling thread, which must have no_new_privs, and closes it. */
int landlock_commit(struct landlock *ruleset, struct error *err);
