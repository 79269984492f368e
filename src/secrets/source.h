/* Reads a secret from the file or the command that its entry names. Runs in the supervisor. */
#pragma once

#include "sandbox/config/secret_entry.h"

/*
 * Refuses with `custody-binary-unsafe` if a run or another user could have chosen what the source
 * is, or what its command executes. Starts nothing.
 */
int source_check(const struct secret_entry *entry, const struct strv *agent_writable,
		 struct error *err);
/* Returns the value, or NULL. No error quotes the source's contents or output. */
const char *source_read(const struct secret_entry *entry, const struct strv *agent_writable,
			struct error *err);
/* Returns the value of the last line KEY=VALUE in `text`, without quotes around it, or NULL. */
const char *source_find_key(const char *text, const char *key);
