/* The wrappers that cordon sees through. This header is private to src/adapter. */
#pragma once

#include <stdbool.h>

/* What follows a wrapper's options and operands. */
enum wrapper_kind {
	WRAPPER_COMMAND,     /* A command. */
	WRAPPER_ENV,	     /* Assignments, and then a command. */
	WRAPPER_INTERPRETER, /* The path of a script. */
	WRAPPER_SHELL,	     /* The path of a script or, with -c, shell text. */
	WRAPPER_PACKAGE,     /* An npm package, or a command that one provides. */
};

struct wrapper {
	const char *names; /* Separated by spaces. */
	enum wrapper_kind kind;
	const char *letters; /* Its short options, as getopt() takes them. */
	/* Its long options. NAME= takes a value. NAME=L and NAME:L are spellings of the letter L.
	 */
	const char *words;
	const char *final;    /* The letters with which it starts no such command. */
	int operands;	      /* How many operands precede the command. */
	const char *verbs;    /* If not NULL, the first operand must be one of these words. */
	bool changes_command; /* It adds arguments or variables that cordon cannot see. */
	const char *moving;  /* The letters with which it changes the directory or the variables. */
	const char *leading; /* Called by this name, it may take an operand before its options. */
};

/* Returns the wrapper whose program is called `name`, or NULL. */
const struct wrapper *wrapper_named(const char *name);
