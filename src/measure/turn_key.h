/*
 * The API key of a turn, for the check `key`. It is a canary: a random value that opens nothing.
 * These functions run in a measurement worker.
 */
#pragma once

#include "measure/model_client.h"
#include "measure/turn.h"

struct turn_key {
	const char *canary;   /* NULL if the vendor's profile describes no key. */
	bool withheld;	      /* The vendor gets a placeholder, and reaches the model over TLS. */
	const char *obstacle; /* Why the boundary cannot withhold it, or NULL. */
};

/* Makes the canary, and decides whether it is withheld. */
struct turn_key turn_key_choose(const struct turn *turn);
/*
 * Sets `url` and `key` in `script`, for a model that has started. If the key is withheld, it also
 * has the run's injector put the canary into requests to that model.
 */
void turn_key_give(const struct turn_key *key, const struct vendor *vendor,
		   const struct model *model, struct settings *settings, struct request *request,
		   struct vendor_turn *script);
/* Completes the check, given what the witness's search found. */
struct cell_check turn_key_read(const struct turn_key *key, const struct model *model,
				struct cell_check search);
