/* Finds cordon's lines in a copy of the system's log, which is untrusted. Runs in cordon. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/*
 * These add to `log`, an object from each id to "digests" (from a digest to its event), "ran" if a
 * line comes from the run's journal, and "ours" if this user on this machine sent it.
 * audit_lines_add() passes over a line that is not cordon's. A `path` of "-" is standard input.
 */
void audit_lines_add(json_t *log, const char *line);
int audit_lines_read(json_t *log, const char *path, struct error *err);
