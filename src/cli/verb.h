/*
 * A verb: what main() needs to parse its flags, print its help and call it. Every verb runs in the
 * `cordon` process.
 */
#pragma once

#include "sandbox/config/settings.h"

/* The exit code for a mistake on the command line, except under `cordon run`. */
enum { EXIT_USAGE = 2 };

/* What a verb accepts besides flags. */
enum operands {
	OPERANDS_NONE,
	OPERANDS_WORDS,	  /* Words may stand among the flags. */
	OPERANDS_BOTH,	  /* Words, and a command after "--". */
	OPERANDS_COMMAND, /* The first word starts the command, as "--" does. */
};

/* A command line for --help and the man page. */
struct example {
	const char *purpose; /* An imperative sentence without its full stop. */
	const char *command;
};

/*
 * What a shared option means to one verb, where that differs from its definition. A NULL text keeps
 * the definition's. The option's choices are then listed without their `meanings`.
 */
struct opt_wording {
	const struct opt *opt;
	const char *help, *by_default;
};

struct verb {
	const char *name;		   /* One word, or two: "machine add". */
	const char *usage;		   /* What follows the name. */
	const char *summary;		   /* A phrase for the list of verbs. */
	const char *about;		   /* The paragraph that opens the verb's --help. */
	const struct example *examples;	   /* At least one, and then a zeroed entry. */
	const struct opt_wording *wording; /* Ends in a zeroed entry; may be NULL. */
	enum operands operands;
	const struct opt *const *options[2]; /* Up to two lists, each ending in NULL. */
	bool configured;		     /* Configuration files are read, beneath the flags. */
	bool controls;	    /* The verb changes stored records, so it is refused inside a run. */
	bool sweeps_itself; /* main() does not call sweep_after_killed() for it. */
	/* Returns the exit code, or -1 with `err` filled. */
	int (*main)(const struct settings *settings, struct error *err);
};

/* The values of --format. Only `matrix` takes the last two. */
enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_HTML };

/* --format, for the verbs that print text or JSON. */
extern const struct opt opt_format;
bool format_is_json(const struct settings *settings);

/* Every verb, in the order of --help, ending in NULL. */
extern const struct verb *const verbs[];
