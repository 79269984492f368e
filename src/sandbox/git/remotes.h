/*
 * The record of the remotes that runs have added. Such a remote is harmless to git, but
 * --ssh-agent must not take it as the user's wish to reach its host. Runs in the `cordon` process.
 */
#pragma once

#include "sandbox/git/entries.h"

/* Records each remote's URL among the `changes` that a run made to git's settings. */
int git_remotes_record(const struct git_entries *changes, struct error *err);
/* Whether a run has given a remote this URL, in any repository. */
bool git_remote_is_by_run(const char *url);
