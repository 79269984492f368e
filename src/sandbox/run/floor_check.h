/*
 * Refuses, with `policy-floor`, whatever goes below the floor (see sandbox/config/floor.h). Without
 * a floor in the settings every check passes. Runs in the supervisor.
 */
#pragma once

#include "sandbox/config/floor.h"
#include "sandbox/plan/plan.h"

/* Checks a finished plan. Every launch passes through here. */
int floor_check_plan(const struct request *request, const struct plan *plan, struct error *err);
/*
 * The part of floor_check_plan() that needs no plan. The gate calls it first, so that nothing is
 * probed, measured or fetched for a run that will be refused.
 */
int floor_check_settings(const struct settings *settings, const char *workdir, struct error *err);
/* Likewise for the hosts in `settings`, once the agent and so its `own_hosts` are known. */
int floor_check_asked_hosts(const struct settings *settings, const struct strv *own_hosts,
			    struct error *err);
/* Checks the `wider` plan that `cordon allow` would give a run, and the paths in `asked`. */
int floor_check_widening(const struct settings *settings, const struct plan *wider,
			 const struct settings *asked, struct error *err);
/* Whether the floor lets a run have the allow rule `text`, apart from its agent's own hosts. */
bool floor_allows_host(const struct settings *settings, const char *text);
