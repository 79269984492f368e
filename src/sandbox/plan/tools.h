/*
 * What cordon knows about package managers, version managers and other tools: which of their
 * variables pass, which of their files are copied, and where their installations lie. Runs in the
 * supervisor.
 *
 * Each list is a text of shell patterns with a space between them.
 */
#pragma once

#include "base/strv.h"

enum tool_syntax {
	SYNTAX_PAIRS,	 /* KEY=VALUE lines, as in .npmrc. */
	SYNTAX_WORDS,	 /* KEY VALUE lines, as in .yarnrc and .tool-versions. */
	SYNTAX_SECTIONS, /* The format of Python's configparser. */
	SYNTAX_TOML,
	SYNTAX_YAML,
	SYNTAX_XML,
	SYNTAX_PRIVATE, /* The file holds credentials or code. It is named, and never read. */
};

struct tool_place {
	const char *path; /* The usual place, relative to the home. */
	/* A variable that moves it, or NULL. The XDG variables need no mention. */
	const char *variable;
	const char *beneath; /* The rest of the path, if that variable names a directory above. */
};

struct tool_file {
	struct tool_place place;
	enum tool_syntax syntax;
	const char *keys;	  /* The settings that are copied, with a dot between levels. */
	const char *certificates; /* The settings that name a file of trusted certificates. */
};

/* The directory in which a version manager keeps what it has installed. */
struct tool_root {
	struct tool_place place;
	const char *program; /* The root is granted if this is on PATH. May be NULL. */
	/* What is granted, as plain names. NULL for a root whose prefixes are granted one by one.
	 */
	const char *parts;
	/* Each installation lies `depth` directories beneath this part. May be NULL. */
	const char *installations;
	int depth;
};

enum { TOOL_FILE_LIMIT = 6, TOOL_ROOT_LIMIT = 5 };

struct known_tool {
	const char *name;
	const char *variables; /* These pass, without the passwords in their URLs. */
	const char *family;    /* A secret among these is announced when it is left out. */
	const char *paths;     /* These pass, and each path in them is granted. Plain names. */
	const char *prefixes;  /* These name an installation, whose known parts are granted. */
	struct tool_file files[TOOL_FILE_LIMIT + 1];
	struct tool_root roots[TOOL_ROOT_LIMIT + 1];
};

/* The last entry has no name. A tool's files and roots end with an entry that has no path. */
extern const struct known_tool known_tools[];

/* Whether `name` matches one of `patterns`, which may be NULL. Case is ignored. */
bool tool_matches(const char *patterns, const char *name);
/* Where a tool looks for `place`, given an environment and a home. */
const char *tool_locate(const struct tool_place *place, const struct strv *env, const char *home);
/* The caller's environment. */
const struct strv *tool_caller_environment(void);

/* Where `pip install --user` keeps its files. */
extern const struct tool_place tool_python_user_base;
/* Its place in a run whose ~/.local/bin or ~/.local/lib is the user's own, and so read-only. */
#define TOOL_PYTHON_RUN_BASE ".local/run-python"
/* Each lib/pythonX.Y/site-packages that `base` has, relative to it. */
struct strv tool_python_sites(const char *base);
