/* A plan as a Seatbelt profile. Nothing here asks the host, so it is built and tested anywhere. */
#pragma once

#include "sandbox/plan/plan.h"

#define SEATBELT_PROGRAM "/usr/bin/sandbox-exec"

enum { SEATBELT_PATH_LIMIT = 1024 }; /* Rules and links: they must fit on one command line. */

/*
 * sandbox-exec and its arguments, up to and with "--". A path is only ever a parameter's value.
 * For CONFINEMENT_NONE the profile is the wall alone.
 */
struct strv seatbelt_prefix(const struct plan *plan);
/* Whether IP is closed but for the plan's ports. */
bool seatbelt_fences(const struct plan *plan);
/* Refuses a plan that no profile can hold, and lists what its profile will leave open. */
int seatbelt_check(struct plan *plan, struct error *err);
/*
 * Two Mach services that do not exist. The run's profile allows one and denies the other, as no
 * other profile does, so the kernel can be asked whether a process is the run's.
 */
const char *seatbelt_mark(const struct plan *plan, bool allowed);
