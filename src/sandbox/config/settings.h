/* What the user asked for, from flags and files: checked values, each with where it came from. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/strv.h"
#include "sandbox/config/origin.h"

enum { SETTINGS_LIMIT = 1024 };

enum opt_kind {
	OPT_SWITCH, /* number: 0 or 1. */
	OPT_TEXT,
	OPT_NAME,     /* Safe as a file name: see text_is_name(). */
	OPT_CHOICE,   /* number: the index in `choices`. */
	OPT_PATH,     /* text: absolute, with ~ expanded; it need not exist. */
	OPT_COUNT,    /* number: from 1. */
	OPT_PORT,     /* number: 1 to 65535. */
	OPT_DURATION, /* number: milliseconds. */
	OPT_SIZE,     /* number: bytes. */
};

/* One option. Its address is its identity, so a verb can define its own beside its code. */
struct opt {
	const char *name; /* The flag, without "--". */
	char letter;	  /* A short flag, or 0. */
	enum opt_kind kind;
	bool many;   /* Values add up, where otherwise the last one wins. */
	bool commas; /* One value may be a comma-separated list. */
	const char *const *choices;
	const char *value; /* The value's name in --help. */
	const char *help;
};

struct setting {
	const struct opt *opt;
	const char *text;
	int64_t number;
	struct origin origin;
};

/* Weakest first: the system's file, the user's, the workspace's, then flags. Start it zeroed. */
struct settings {
	struct setting *at;
	size_t count;
	struct strv words;   /* Arguments that are not options. */
	struct strv command; /* All that follows "--". */
};

/* Checks `text` and appends it. A relative path starts from `directory`. */
int settings_add(struct settings *settings, const struct opt *opt, const char *text,
		 const char *directory, struct origin origin, struct error *err);
/* The same for a value of cordon's own making, which cannot be wrong. Paths must be absolute. */
void settings_force(struct settings *settings, const struct opt *opt, const char *text);
/* A copy that can take more values, and one that has taken one by settings_force(). */
struct settings *settings_copy(const struct settings *settings);
const struct settings *settings_with(const struct settings *settings, const struct opt *opt,
				     const char *text);

/* The value in force, or NULL. */
const struct setting *settings_get(const struct settings *settings, const struct opt *opt);
const char *settings_text(const struct settings *settings, const struct opt *opt);
int64_t settings_number(const struct settings *settings, const struct opt *opt, int64_t fallback);
bool settings_on(const struct settings *settings, const struct opt *opt);
/* Whether it came from the command line, and not from a file or from cordon. */
bool setting_is_flag(const struct setting *setting);

#define settings_foreach(item, settings, which) \
	list_foreach(item, settings)            \
		if ((item)->opt == (which))
