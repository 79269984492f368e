/*
 * --help, printed from the tables that parse the command line. Used by the `cordon` process, and at
 * build time by packaging/describe.c for the man pages and completions.
 */
#pragma once

#include "cli/verb.h"

struct help_options {
	struct opt *at;
	size_t count;
};

/* Returns copies of the options that `verb` takes, with the verb's own wording applied. */
struct help_options help_options_of(const struct verb *verb);
/* Returns an option's help, followed by whether it repeats and by its default. */
const char *help_describe(const struct opt *opt);
/* Prints `cordon VERB --help` on standard output. */
void help_print_verb(const struct verb *verb);
/* Prints `cordon --help` on standard output. */
void help_print_overview(void);
