/*
 * The effective policy: what the configuration would grant to one vendor's run, and what lies
 * within that grant on this machine. It is a plain value with a JSON form, so it can be judged
 * again without the machine. It holds no variable's value. Runs in the cordon process.
 */
#pragma once

#include "base/json.h"
#include "sandbox/plan/request.h"

/* The keys of a policy's `findings`. */
#define FINDING_EXECUTED "executed"	/* A granted path through which code runs unconfined. */
#define FINDING_CREDENTIAL "credential" /* A granted path that holds the user's credentials. */
#define FINDING_VARIABLE "variable"	/* A secret whose real value the run gets. */
#define FINDING_WORKSPACE_SECRET "workspace_secret"
#define FINDING_UNSEARCHED "unsearched" /* A workspace that could not be searched to its end. */
#define FINDING_HAS_KEY "has_key"	/* The vendor has an API key that cordon can withhold. */
/* Why a run is refused with the vendor's own sandbox in the state that `origin` names. */
#define FINDING_REFUSAL "refusal"
#define FINDING_BELOW_FLOOR "below_floor" /* Why the floor refuses every run. */

/* No member is NULL. */
struct policy_entry {
	const char *key, *value;
	const char *origin; /* Such as "FILE:LINE". */
};

struct policy_entries {
	struct policy_entry *at;
	size_t count;
};

struct effective_policy {
	/* The workspace is NULL where the working directory holds the home, and so cannot be one.
	 */
	const char *workspace, *seat;
	/*
	 * The options in force, under their names as flags. Paths are real, and `allow-net`
	 * includes the vendor's own hosts.
	 */
	struct policy_entries settings;
	struct policy_entries findings;
	json_t *floor; /* From floor_to_json(), or NULL if there is none. */
};

/* Loops over the entries that have the key `which`. */
#define policy_foreach(item, entries, which) \
	list_foreach(item, entries)          \
		if (text_equal((item)->key, which))

/* Returns the first entry with this key, or NULL. */
const struct policy_entry *policy_find(const struct policy_entries *entries, const char *key);
/* Returns the values of the entries with this key, each once. */
struct strv policy_values(const struct policy_entries *entries, const char *key);
/* Appends an entry, unless one has the same key, value and origin. */
void policy_add(struct policy_entries *entries, const char *key, const char *value,
		const char *origin);

/* Reads the `settings` of a request that has been adapted to its vendor. It adds no findings. */
int effective_read(const struct request *request, struct effective_policy *policy,
		   struct error *err);
/* Returns every path that a run can write, the workspace first. */
struct strv effective_writable(const struct effective_policy *policy);
/* Returns every host and local port that a run can reach through the door (the egress proxy). */
struct strv effective_hosts(const struct effective_policy *policy);
/*
 * Returns a digest of the settings' keys and values. It does not depend on their order or origin,
 * on the findings, or on the directory in which cordon was asked.
 */
const char *effective_digest(const struct effective_policy *policy);

/* Returns a new reference. docs/reference/formats.md describes it. */
json_t *effective_to_json(const struct effective_policy *policy);
/*
 * Validates and copies an untrusted record, but only borrows its floor. Fails if its digest is not
 * that of its settings.
 */
int effective_from_json(const json_t *record, struct effective_policy *policy, struct error *err);
