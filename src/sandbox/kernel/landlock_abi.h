/* Landlock's interface. Distributions' headers lag the kernel, so the definitions are carried. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* The first version that has each. */
enum {
	LANDLOCK_ABI_REFER = 2,
	LANDLOCK_ABI_TRUNCATE = 3,
	LANDLOCK_ABI_TCP = 4,
	LANDLOCK_ABI_IOCTL = 5,
	LANDLOCK_ABI_SCOPE = 6,
	LANDLOCK_ABI_UNIX = 9,
};

enum {
	LANDLOCK_EXECUTE = 1 << 0,
	LANDLOCK_WRITE_FILE = 1 << 1,
	LANDLOCK_READ_FILE = 1 << 2,
	LANDLOCK_READ_DIR = 1 << 3,
	LANDLOCK_FIRST_RIGHTS = (1 << 13) - 1, /* All that ABI 1 has. */
	LANDLOCK_REFER = 1 << 13,
	LANDLOCK_TRUNCATE = 1 << 14,
	LANDLOCK_IOCTL_DEV = 1 << 15,
	LANDLOCK_RESOLVE_UNIX = 1 << 16,

	LANDLOCK_READ = LANDLOCK_EXECUTE | LANDLOCK_READ_FILE | LANDLOCK_READ_DIR,
	LANDLOCK_EVERYTHING = (1 << 17) - 1,
};

enum { LANDLOCK_CONNECT_TCP = 1 << 1 };
enum { LANDLOCK_SCOPE_ABSTRACT = 1 << 0, LANDLOCK_SCOPE_SIGNALS = 1 << 1 };

/* What a domain governs. Whatever it governs is denied, but for its rules. */
struct landlock_handled {
	uint64_t files;
	uint64_t network;
	uint64_t scopes;
};

struct landlock {
	int fd;
	struct landlock_handled handled;
};

/* Starts a ruleset for as much of `wanted` as `abi` has. With nothing left, the rest do nothing. */
int landlock_begin(struct landlock *ruleset, int abi, struct landlock_handled wanted,
		   struct error *err);
/* Rights that the ruleset does not govern, or that do not apply to a file, are left out. */
int landlock_allow_fd(const struct landlock *ruleset, int fd, uint64_t rights);
/* A path that does not exist is passed over. */
int landlock_allow_path(const struct landlock *ruleset, const char *path, uint64_t rights,
			struct error *err);
int landlock_allow_port(const struct landlock *ruleset, uint16_t port, struct error *err);
/* Enters the domain. It needs no_new_privs. */
int landlock_commit(struct landlock *ruleset, struct error *err);
