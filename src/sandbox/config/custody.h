/*
 * Custody is an ownership and permission check: cordon does not trust or run a file that an agent
 * or another user could replace. Runs in the supervisor.
 */
#pragma once

#include "sandbox/config/settings.h"

/*
 * Refuses with `custody-binary-unsafe` if `path`, or a link or directory on the way to it, lies in
 * a seat or in one of the real paths in `agent_writable`, or can be replaced by another user. A
 * directory is checked with everything beneath it. `what` names the file in the message, as in
 * "codex's program".
 */
int custody_check(const char *path, const char *what, const struct strv *agent_writable,
		  struct error *err);
/*
 * Finds a host program, such as git or strace, on PATH, passing
 * over any copy that custody_check() would refuse. NULL if there is none.
 */
const char *custody_find(const char *program, const struct strv *agent_writable);
/*
 * The real paths that a run started here with `settings` (or NULL for none) could write: the
 * working directory, and each --write. These are the `agent_writable` of the functions above.
 */
struct strv custody_agent_writable(const struct settings *settings);
