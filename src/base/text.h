/*
 * String helpers for any process: comparison, small edits, and the escaping that stops untrusted
 * bytes from acting as terminal controls or shell syntax.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/strv.h"

bool text_equal(const char *a, const char *b); /* Either argument may be NULL. */
/* Returns what follows `prefix` in `text`, or NULL if `text` does not start with it. */
const char *text_after(const char *text, const char *prefix);
/* Returns whether `text` ends with `suffix`. */
bool text_ends(const char *text, const char *suffix);
/*
 * Returns whether `text` is safe as a path component: 1 to 64 letters, digits and "._-", starting
 * with neither "." nor "-".
 */
bool text_is_name(const char *text);
/* Returns whether fnmatch() with `flags` matches one of the NULL-terminated `patterns`, if any. */
bool text_matches(const char *const *patterns, const char *text, int flags);

/* Returns `text` with each `mark`, which is not empty, replaced by `value`. */
const char *text_replace(const char *text, const char *mark, const char *value);
/* Returns `text` without a pair of single or double quotes that encloses it. */
const char *text_unquote(const char *text);
/* Returns a copy of what precedes the first newline. */
const char *text_first_line(const char *text);
/* Returns a copy in lower case. */
char *text_lower(const char *text);
/* Returns a copy in upper case, with "_" for all but letters and digits, to name a variable. */
const char *text_variable_name(const char *text);
/* Formats a count with a noun whose plural ends in "s", such as "1 file" or "2 files". */
const char *text_count(size_t count, const char *noun);

/*
 * Escapes `text` for a terminal: control characters, direction overrides and invalid UTF-8 become
 * \xNN.
 */
const char *text_escape(const char *text);
/* Works as text_escape() does, but keeps newlines and tabs. */
const char *text_escape_lines(const char *text);
/* Returns valid UTF-8 for JSON, in which only NUL and invalid bytes have become \xNN. */
const char *text_utf8(const char *bytes, size_t length);
/* These two quote a single word, or a whole command line, for a POSIX shell. */
const char *text_quote(const char *word);
const char *text_command(const struct strv *words);

/* Returns the index of `text` in the NULL-terminated `names`, or -1 if it is absent or NULL. */
int text_index(const char *const *names, const char *text);
/* Returns " (did you mean NAME?)" for the closest of `names`, or "" if none is close. */
const char *text_suggest(const char *const *names, const char *text);
/* Formats the NULL-terminated `names` as "a, b or c". */
const char *text_choices(const char *const *names);
