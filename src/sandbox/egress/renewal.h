/*
 * Runs a credential's `renew` function in a child of the supervisor, so that the supervisor's loop
 * does not wait for it.
 */
#pragma once

#include <sys/types.h>

#include "sandbox/plan/credential.h"

struct renewal {
	pid_t pid; /* 0 if none is running. */
	int fd;	   /* It becomes readable when the child has finished. */
};

int renewal_start(struct renewal *renewal, const struct credential *credential, bool rejected,
		  struct error *err);
/*
 * Waits for the child, which lives at most CREDENTIAL_RENEWAL_MS. If it succeeded, this replaces
 * the credential's value.
 */
int renewal_finish(struct renewal *renewal, struct credential *credential, struct error *err);
