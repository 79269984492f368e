/*
 * Custody is an ownership and permission check: cordon does not trust or run a file that an agent
 * or another user could replace. Runs in the supervisor.
 */
#pragma once

#include "sandbox/config/settings.h"

/*
 * Refuses with `custody-binary-unsafe` if `path`, or a link or directory on the way to it, can be
 * replaced by another user or by an agent. An agent can write the seats, each path that an earlier
 * run could write (see writable.h), and the real paths in `agent_writable`, which may be NULL. A
 * directory is checked with everything beneath it. `what` names the file in the message, as in
 * "codex's program".
 */
int custody_check(const char *path, const char *what, const struct strv *agent_writable,
		  struct error *err);
/* Does the same for a program, and for the interpreter that its "#!" line names. */
int custody_check_program(const char *path, const char *what, const struct strv *agent_writable,
			  struct error *err);
/*
 * Finds a program that cordon will run outside any boundary, such as git, bwrap or ssh. This is the
 * only way in which cordon finds one. It searches PATH and passes over each copy that
 * custody_check() refuses. If none is left, `err` gives the first such refusal, or says that the
 * program is not on PATH.
 */
const char *custody_find(const char *program, const struct strv *agent_writable, struct error *err);
/* Whether an agent could write `path`, or replace a link on the way to it. */
bool custody_is_exposed(const char *path, const struct strv *agent_writable);
/* The outermost path at or above the real `path` that an agent could write, or NULL. */
const char *custody_exposed_root(const char *path, const struct strv *agent_writable);
/* The caller's PATH without the directories that are exposed, or relative. */
const char *custody_search_path(const struct strv *agent_writable);
/* The caller's environment with that PATH, for a host program that starts others by name. */
struct strv custody_environment(const struct strv *agent_writable);
/*
 * The real paths that a run started here with `settings` (or NULL for none) could write: the
 * working directory, and each --write. These are the `agent_writable` of the functions above.
 */
struct strv custody_agent_writable(const struct settings *settings);
