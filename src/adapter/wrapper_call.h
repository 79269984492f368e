/* Reads a wrapper's own words. This header is private to src/adapter, and its functions run in the
 * supervisor. */
#pragma once

#include "adapter/wrapper.h"
#include "adapter/wrapper_table.h"

/* One wrapper while its options are read. */
struct wrapper_call {
	const struct wrapper *wrapper;
	const char *name;
	size_t next;	  /* The index of the first word that has not been read. */
	const char *text; /* Text that holds the command, or NULL. */
	bool takes_text;  /* The first operand is such text. */
	bool unknown;	  /* An option was not understood, so any word could be the command. */
	bool final;
};

/* Records that cordon cannot see the vendor's arguments or variables, and why. */
void wrapper_obscure(struct invocation *state, const char *obstacle);
/* Reads all that precedes the wrapper's command. Returns false if it starts no command. */
bool wrapper_read_call(struct invocation *state, struct wrapper_call *call);
