/*
 * Splits the text of `sh -c` into commands and words, without expanding anything. This header is
 * private to src/adapter, and its function runs in the supervisor.
 */
#pragma once

#include "base/strv.h"

struct shell_commands {
	struct strv *at;
	size_t count;
	/* The text is one command of literal words, so its words are just what a shell would run.
	 */
	bool literal;
};

/* Returns the commands in `text`, without their quotes, comments and redirections. */
struct shell_commands shell_split(const char *text);
