/* Which of git's settings a run may have, and in what form. Runs in the supervisor. */
#pragma once

#include <stdbool.h>

#include "base/strv.h"

/* What a setting's value is. Settings from GIT_TEXT on are carried into the run. */
enum git_kind {
	GIT_DROPPED,   /* Left out. It does not change what git records. */
	GIT_MISSED,    /* Left out, which can change a result. */
	GIT_STRUCTURE, /* It says where git finds its files. cordon reads it, and carries nothing.
			*/
	GIT_TEXT,      /* Never taken for a secret. */
	GIT_PLAIN,     /* Left out if it looks like a secret, as the next three are. */
	GIT_COMMAND,   /* A shell command, whose failure the user sees. */
	GIT_DRIVER,   /* A shell command that decides a result, so it must fail if it cannot run. */
	GIT_FILTER,   /* A driver whose failure git passes over, unless the filter is required. */
	GIT_FILE,     /* The path of a file that git reads. */
	GIT_FILES,    /* The same, for a key that can have several values. */
	GIT_HOOKS,    /* A directory of hooks. */
	GIT_TEMPLATE, /* A directory that `git init` copies. */
	GIT_SIGNING_KEY /* A key's id, a public key, or the path of a public or private key. */
};

enum git_scope { GIT_SYSTEM, GIT_GLOBAL, GIT_REPOSITORY, GIT_ENVIRONMENT };

/* What was taken out of a setting because it may be secret. */
enum git_redaction { GIT_INTACT, GIT_NO_PASSWORD, GIT_NO_VALUE };

struct git_setting {
	enum git_scope scope;
	const char *file;  /* The file that sets it, or "" for a variable. */
	const char *key;   /* As git lists it: in lower case, but for the subsection. */
	const char *value; /* NULL for a key that has no "=", which git reads as true. */
	enum git_kind kind;
	enum git_redaction redaction;
};

/* Sets `kind` and `redaction`, and takes whatever may be secret out of `key` and `value`. */
void git_setting_screen(struct git_setting *setting);
/* Whether git reads the value as true. False for NULL. */
bool git_setting_is_on(const struct git_setting *setting);
/* Appends a setting, with its section, in the syntax of git's files. `value` may be NULL. */
void git_setting_write(struct buf *out, const char *key, const char *value);
/* Splits a shell command roughly into words. It is good enough to find paths and secrets. */
struct strv git_command_words(const char *command);
