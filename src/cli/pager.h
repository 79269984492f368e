/* Shows long output a page at a time. Runs in the `cordon` process. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

struct pager {
	FILE *out;
	pid_t pid; /* 0 if `out` is the standard output itself. */
};

/*
 * At a terminal, starts $PAGER, or `less` if that is not set. The variable is split at spaces and
 * no shell reads it. Otherwise, or if custody_find() finds no such program, uses standard output.
 */
struct pager pager_open(void);
/* Waits until the user leaves the pager. */
void pager_close(struct pager *pager);
