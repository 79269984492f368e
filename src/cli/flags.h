/* Parsing a verb's command line into settings. Runs in the `cordon` process. */
#pragma once

#include "cli/verb.h"

struct opt_list {
	const struct opt **at;
	size_t count;
};

/* Returns every option that `verb` takes: its own, then those that send it to another machine. */
struct opt_list flags_of(const struct verb *verb);
/*
 * Parses `args`, which follow the verb's name and end in NULL, into `settings`. Returns 0, or 1 if
 * they ask for --help, or -1 on an error. `flags` receives the flags to pass to a remote cordon,
 * each as "--NAME=VALUE" with the value as typed.
 */
int flags_parse(const struct verb *verb, const char *const *args, struct settings *settings,
		struct strv *flags, struct error *err);
