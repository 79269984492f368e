/*
 * What the user asked for, from flags and configuration files: checked values, each with where it
 * came from. Used by the supervisor (the `cordon` process) before it makes a plan.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/strv.h"
#include "sandbox/config/origin.h"

/* The most values that flags and files may give in all. */
enum { SETTINGS_LIMIT = 1024 };

/* How a value is checked, and which member of struct setting holds the result. */
enum opt_kind {
	OPT_SWITCH, /* number: 0 or 1. */
	OPT_TEXT,
	OPT_NAME,      /* Safe as a file name: see text_is_name(). */
	OPT_CHOICE,    /* number: the index in `choices`. */
	OPT_PATH,      /* text: absolute, with ~ expanded; it need not exist. */
	OPT_COUNT,     /* number: from 1. */
	OPT_PORT,      /* number: 1 to 65535. */
	OPT_PORT_PAIR, /* PORT or HOSTPORT:PORT: see setting_port_pair(). */
	OPT_DURATION,  /* number: milliseconds. */
	OPT_SIZE,      /* number: bytes. */
};

/*
 * The definition of an option. Options are compared by address, so a verb can define its own beside
 * its code.
 */
struct opt {
	const char *name; /* The flag, without "--". */
	char letter;	  /* A short flag, or 0. */
	enum opt_kind kind;
	bool many;		    /* Values add up, where otherwise the last one wins. */
	bool commas;		    /* One value may be a comma-separated list. */
	const char *const *choices; /* For OPT_CHOICE: the names, ending in NULL. */
	/* The rest is for --help and the man pages, and has no effect on parsing. */
	const char *value; /* The name of the value, such as "PATH". NULL for a switch. */
	const char *help;
	const char *by_default;	     /* What holds without the option. NULL for a switch. */
	const char *const *meanings; /* A phrase for each of `choices`, or NULL. */
};

/* A port of the host, and the port inside a run to which it leads. */
struct port_pair {
	uint16_t host, inside;
};

/* A checked value of one option. */
struct setting {
	const struct opt *opt;
	const char *text;
	int64_t number;
	struct origin origin;
	const char *written; /* The value as it was typed. */
	/*
	 * The name of the `vendors:` section that holds the value, or NULL. Look-ups pass over such
	 * a value until gate/sections.h has found that its section applies.
	 */
	const char *section;
	/* The map in a configuration file of which `text` is a summary, or NULL. */
	const struct node *details;
};

/*
 * All values, weakest first: the system's file, the user's, the workspace's, then flags. Start it
 * zeroed.
 */
struct settings {
	struct setting *at;
	size_t count;
	struct strv words;   /* Arguments that are not options. */
	struct strv command; /* All that follows "--". */
	struct strv notes;   /* A sentence for each part of a file that was passed over. */
	/* The system's `require:`, or NULL: see sandbox/config/floor.h. */
	const struct floor *floor;
};

/* Returns the option's key in a configuration file, which has _ for each -. */
const char *option_key(const struct opt *opt);
/* Makes a path absolute: ~ is the home, and a relative path starts from `directory`. */
const char *settings_absolute(const char *text, const char *directory);
/* Checks `text` and appends it, or returns -1. A relative path starts from `directory`. */
int settings_add(struct settings *settings, const struct opt *opt, const char *text,
		 const char *directory, struct origin origin, struct error *err);
/* Appends a value that cordon chose itself, and aborts if it is invalid. Paths must be absolute. */
void settings_force(struct settings *settings, const struct opt *opt, const char *text);
/* Returns a copy to which values can be appended without changing `settings`. */
struct settings *settings_copy(const struct settings *settings);
/* Returns a copy of `settings` with one value appended by settings_force(). */
const struct settings *settings_with(const struct settings *settings, const struct opt *opt,
				     const char *text);

/* Returns the value in force, which is the last one given, or NULL if there is none. */
const struct setting *settings_get(const struct settings *settings, const struct opt *opt);
/* Returns the text of the value in force, or NULL if the option was not given. */
const char *settings_text(const struct settings *settings, const struct opt *opt);
/* Returns the number of the value in force, or `fallback` if the option was not given. */
int64_t settings_number(const struct settings *settings, const struct opt *opt, int64_t fallback);
/* Whether a switch is on. */
bool settings_on(const struct settings *settings, const struct opt *opt);
/* Returns the value of an OPT_PORT_PAIR option. */
struct port_pair setting_port_pair(const struct setting *setting);
/* Whether a value came from the command line, and not from a file or from cordon. */
bool setting_is_flag(const struct setting *setting);

/* Loops over every value of the option `which`, weakest first. */
#define settings_foreach(item, settings, which) \
	list_foreach(item, settings)            \
		if ((item)->opt == (which) && !(item)->section)
