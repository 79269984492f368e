/*
 * Turns a plan into a profile for Seatbelt, the macOS sandbox. The supervisor uses it, and init
 * uses seatbelt_mark(). Nothing here queries the host, so it is built and tested on Linux too.
 */
#pragma once

#include "sandbox/plan/plan.h"

#define SEATBELT_PROGRAM "/usr/bin/sandbox-exec"

/* The most rules and links in a profile, all of which must fit on one command line. */
enum { SEATBELT_PATH_LIMIT = 1024 };

/*
 * Returns sandbox-exec and its arguments, ending with "--". Paths appear only as the values of
 * parameters. For CONFINEMENT_NONE the profile restricts the network and nothing else.
 */
struct strv seatbelt_prefix(const struct plan *plan);
/* Whether the profile denies all IP traffic except on the plan's ports. */
bool seatbelt_fences(const struct plan *plan);
/* Refuses a plan that is too large for a profile, and adds Seatbelt's gaps to the plan. */
int seatbelt_check(struct plan *plan, struct error *err);
/*
 * Returns one of two made-up Mach service names. The run's profile allows one and denies the other,
 * which no other profile does. Init can therefore ask the kernel, with sandbox_check(), whether a
 * process belongs to the run.
 */
const char *seatbelt_mark(const struct plan *plan, bool allowed);
