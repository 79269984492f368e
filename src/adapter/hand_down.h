/*
 * Hands cordon's grant down to a vendor's own sandbox, which would otherwise keep the agent's
 * commands from it. A measured turn does the same with stand-ins. Runs in the supervisor or a
 * measurement worker.
 */
#pragma once

#include "adapter/policy.h"

struct command_builder;

struct handed_grant {
	struct strv directories;
	struct strv hosts; /* Each is a name, *.DOMAIN or an address, with no port. */
	bool network;	   /* The vendor's sandbox may stop blocking the network. */
	/* What is not handed down, in words such as "--write FILE". */
	struct strv withheld;
};

/*
 * Chooses what can be handed down without losing a protection that `boundary` does not give.
 * `fixed` is as in struct vendor_sandbox_state.
 */
struct handed_grant hand_down_choose(const struct vendor *vendor, const struct policy_grant *grant,
				     const struct boundary *boundary, bool fixed);
/* Applies the changes that the profile has for `handed`. Call it only with the sandbox on. */
void hand_down_apply(struct command_builder *builder, const struct handed_grant *handed);
