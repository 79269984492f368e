/*
 * --machine and --slurm: which verbs take them, and sending such a verb to a remote cordon. Runs in
 * the `cordon` process.
 */
#pragma once

#include "cli/verb.h"

/* remote_dispatch() returns this when the verb is for this machine. */
enum { REMOTE_IS_LOCAL = -2 };

/* The definition of --slurm. */
extern const struct opt opt_slurm;

/* Returns the options with which `verb` can be sent to another machine, ending in NULL. */
const struct opt *const *remote_options(const struct verb *verb);
/* Whether `opt` says where the verb runs, and so is not passed to the remote cordon. */
bool remote_owns(const struct opt *opt);
/*
 * Runs the verb on the machines that the settings name, and returns what a verb's main() would.
 * Returns REMOTE_IS_LOCAL, having run nothing, if the verb is for this machine. `flags` is what
 * flags_parse() collected.
 */
int remote_dispatch(const struct verb *verb, struct settings *settings, const struct strv *flags,
		    struct error *err);
/* Refuses settings that ask for a container, which cordon starts only for a local caller. */
int remote_check_container(const struct settings *settings, struct error *err);
