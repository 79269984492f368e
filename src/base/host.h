/* Facts about this machine and this process that decide whether a measurement still applies. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct host {
	const char *platform; /* "linux" or "macos". */
	const char *name;     /* The host name. */
	const char *kernel;   /* The release. */
	const char *arch;
	uid_t uid;
	gid_t gid;
	bool root;	  /* The machine's own root, not uid 0 of some user namespace. */
	int landlock_abi; /* 0 without Landlock. */
	/* What already confines cordon, such as "a user namespace, seccomp"; "" for nothing. */
	const char *enclosure;
	/* A key that changes with the enclosure, and with the settings that govern namespaces. */
	const char *domain;
	const char *run; /* The id of the cordon run that this process is inside, or NULL. */
};

const struct host *host(void);

enum { HOST_NAME_SIZE = 65 };

/* This machine's name in records: its host name, with "_" for each unsafe character. */
const char *host_machine_name(void);

/* The platform's part of host(): sets `root`, `landlock_abi`, `enclosure`, `domain` and `run`. */
void host_inspect(struct host *facts);

/* A run's id is in this variable, and in this file where the run has a view of its own. */
#define HOST_RUN_VARIABLE "CORDON_RUN"
#define HOST_RUN_FILE "/run/cordon/id"
