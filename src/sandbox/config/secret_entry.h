/*
 * The values of --secret, and of `secret:` in a configuration file. An entry names a variable, the
 * hosts that may receive its value, and where the value comes from. Runs in the supervisor.
 */
#pragma once

#include "base/document.h"
#include "sandbox/config/settings.h"

struct secret_entry {
	const char *name;
	struct strv hosts;   /* As they were written. src/secrets checks them. */
	struct strv headers; /* Empty for the usual ones. */
	const char *user;    /* The user name that git sends with the value, or NULL. */
	/* The source is a file, a command or, with neither, the caller's variable. */
	const char *file;
	struct strv command;
	bool by_shell;	   /* `command` is one text, for /bin/sh. */
	const char *input; /* The command's standard input, or NULL. */
	const char *key;   /* Take the value of the source's line KEY=VALUE. NULL takes it all. */
	const struct setting *setting;
};

struct secret_entries {
	struct secret_entry *at;
	size_t count;
};

/* Checks an entry that is written as a map, and returns it as NAME@HOST[,...], or NULL. */
const char *secret_entry_text(const struct node *map, enum origin_kind kind, struct error *err);
/* Appends each entry of `settings`, weakest first. No error repeats text that could be a value. */
int secret_entries_parse(const struct settings *settings, struct secret_entries *entries,
			 struct error *err);
/* Whether an entry names the variable `name`. */
bool secret_entries_name(const struct settings *settings, const char *name);
bool secret_entry_has_source(const struct secret_entry *entry);
