/* Finds the private addresses of an internal name, for `cordon allow`. Runs in the `cordon`
 * process. */
#pragma once

#include "sandbox/net/allowlist.h"

/*
 * Resolves the rule's name as the proxy will. Returns a rule for each address that the proxy would
 * refuse, on the rule's ports alone. A link-local address gets a sentence in `notes` instead.
 * Call it for names without a dot first, because the others turn the search domains off.
 */
struct strv allow_addresses_of(const struct allow_rule *rule, struct strv *notes);
