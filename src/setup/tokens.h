/*
 * Finds the user's tokens that a run is not given, and whose hosts are known, so that `cordon
 * setup` can offer each as a `secret`. It keeps no value. Runs in the `cordon` process.
 */
#pragma once

#include "adapter/vendor.h"

struct token_offer {
	const char *name;
	const char *from; /* Where the user has it, such as "~/.npmrc". */
	struct strv hosts;
	const char *entry; /* The entry for `secret:`, as JSON. */
};

struct token_offers {
	struct token_offer *at;
	size_t count;
};

/* Returns what an admitted request for `vendor` does not have yet. */
struct token_offers tokens_find(const struct vendor *vendor, const struct request *request);
