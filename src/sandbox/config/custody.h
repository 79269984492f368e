/* Custody: nothing that cordon trusts may be a file that an agent or another user could replace. */
#pragma once

#include "sandbox/config/settings.h"

/*
 * Refuses with `custody-binary-unsafe` if `path`, or a link or directory on the way to it, lies in
 * a seat or in one of the real paths in `writable`, or can be replaced by another user. A directory
 * is checked with all that is beneath it. `what` names it for the message: "codex's program".
 */
int custody_check(const char *path, const char *what, const struct strv *writable,
		  struct error *err);
/*
 * Finds a host program, such as git or strace, on PATH, passing
 * over any copy that custody_check() would refuse. NULL if there is none.
 */
const char *custody_find(const char *program, const struct strv *writable);
/*
 * What the user's own run could write: the working directory, and each --write of the settings
 * given to custody_distrust(). custody_find() always passes over these, since a probe or a
 * measurement on the way to that run has a scratch workspace of its own.
 */
void custody_distrust(const struct settings *settings);
struct strv custody_suspects(void);
/* The real paths that a run in `workdir` could write: itself, and each --write. */
struct strv custody_writable(const struct settings *settings, const char *workdir);
