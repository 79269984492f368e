/*
 * Runs on a Slurm partition. Slurm queues and places the job, and cordon only excludes the nodes
 * whose records do not permit the run. These functions run in the local cordon.
 */
#pragma once

#include "fleet/client.h"
#include "sandbox/config/settings.h"

/*
 * Appends a call for each node of the partition, and adds the nodes to the ledger. The call for a
 * node that accepts no jobs has its `failure` set.
 */
int slurm_calls(const char *partition, struct fleet_calls *calls, struct error *err);
/*
 * Sets the time limit of a route's job, if it has one, for work that may take `work_ms`. It sets
 * none if `work_ms` is 0, or if the user has given srun a limit in SLURM_TIMELIMIT.
 */
void slurm_limit_time(struct route *route, int64_t work_ms);
/* Fills a route to any node whose records permit this run. Refuses if there is no such node. */
int slurm_route(const char *partition, const struct settings *settings, struct route *route,
		struct error *err);
/*
 * Returns the node on which slurm_route()'s job was placed, or NULL if it is not a permitted one.
 * It asks the Slurm controller, and does not trust the node to name itself.
 */
const char *slurm_placed(const struct route *route, struct error *err);
