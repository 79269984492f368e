/* A verb: what main() needs to parse its flags, print its help and call it. */
#pragma once

#include "sandbox/config/settings.h"

enum { EXIT_USAGE = 2 };

enum operands {
	OPERANDS_NONE,
	OPERANDS_WORDS,	  /* Words may stand among the flags. */
	OPERANDS_BOTH,	  /* Words, and a command after "--". */
	OPERANDS_COMMAND, /* The first word starts the command, as "--" does. */
};

struct verb {
	const char *name;  /* One word, or two: "machine add". */
	const char *usage; /* What follows the name. */
	const char *summary;
	enum operands operands;
	const struct opt *const *options[2]; /* Up to two lists, each ending in NULL. */
	bool configured;		     /* Configuration files are read, beneath the flags. */
	bool controls; /* It changes the ledger, trust or machines: refused inside a run. */
	/* Returns the exit code, or -1 with `err` filled. */
	int (*main)(const struct settings *settings, struct error *err);
};

/* --format: the number is an enum format. Only `matrix` takes the last two. */
enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_HTML };

extern const struct opt opt_format;

/* Every verb, in the order of --help, ending in NULL. */
extern const struct verb *const verbs[];
