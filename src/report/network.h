/* Words the network events of a run's journal, for `cordon show`. Runs in the cordon process. */
#pragma once

#include "base/json.h"

/*
 * Returns a new array of `events` in which repeated "door" events are one, which has the "count",
 * "sent" and "received" of its latest "door-total". A "credential" or "http" event gets the "count"
 * of its total likewise. Other events stay as they are.
 */
json_t *network_merge_events(const json_t *events);
/* Describes a "door" or "door-total" event in one line, which is not yet escaped. */
const char *network_decision(const json_t *event);
/* Whether the event is one of cordon-injector's about a request, or a total of those. */
bool network_is_request(const json_t *event);
/* Describes such an event likewise. */
const char *network_request(const json_t *event);
/* Describes the members "allow_net", "host_ports" and "published" of an "allow" event likewise. */
const char *network_widening(const json_t *event);
/* Returns each published port of a plan or an "allow" event, as --publish takes it. */
struct strv network_published(const json_t *object);
/* A published port, as --publish takes it. */
const char *network_port_pair(long long outside, long long inside);
