/*
 * Facts about this machine and the calling process, which decide whether a stored measurement still
 * applies. The supervisor and cordon-door both use them.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct host {
	const char *platform; /* "linux" or "macos". */
	const char *name;     /* The host name. */
	const char *kernel;   /* The kernel's release. */
	const char *arch;
	uid_t uid;
	gid_t gid;
	/* True for the machine's real root, and false for uid 0 of a user namespace. */
	bool root;
	int landlock_abi; /* The Landlock ABI version, or 0 without Landlock. */
	/* What already confines cordon, such as "a user namespace, seccomp"; "" for nothing. */
	const char *enclosure;
	/*
	 * The domain is a fingerprint of what confines cordon itself. It changes with `enclosure`,
	 * and with the kernel settings that govern namespaces.
	 */
	const char *domain;
	const char *run; /* The id of the cordon run that this process is inside, or NULL. */
};

/* Returns the facts. The first call gathers them, and its allocations must never be released. */
const struct host *host(void);

enum { HOST_NAME_SIZE = 65 };

/* Returns this machine's name in records: its host name, with "_" for each unsafe character. */
const char *host_machine_name(void);

/* Sets `root`, `landlock_abi`, `enclosure`, `domain` and `run` for host(), on each platform. */
void host_inspect(struct host *facts);

/*
 * A confined command finds its run's id in this variable, and also in this file if the run has its
 * own root directory.
 */
#define HOST_RUN_VARIABLE "CORDON_RUN"
#define HOST_RUN_FILE "/run/cordon/id"
