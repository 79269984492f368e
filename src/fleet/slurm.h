/* Slurm queues and places. cordon tells it only where a run may not go. */
#pragma once

#include "fleet/client.h"
#include "sandbox/config/settings.h"

/* Appends a call for each node, which joins the ledger. One that takes no job has its `failure`. */
int slurm_calls(const char *partition, struct fleet_calls *calls, struct error *err);
/* A route to any node whose records say yes to this run. Refuses if there is none. */
int slurm_route(const char *partition, const struct settings *settings, struct route *route,
		struct error *err);
/* The node that slurm_route()'s job is on, by the controller's word and not the node's. */
const char *slurm_placed(const struct route *route, struct error *err);
