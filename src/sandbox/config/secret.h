/* Recognising values that may be secret, so that no copy of a setting holds one. Runs in the
 * supervisor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether a setting or a variable of this name is likely to hold a credential. */
bool secret_name_suggests(const char *name);
/* Whether a variable's name says that it holds a key, as API_KEY does and KEYMAP does not. */
bool secret_name_is_key(const char *name);
/* Whether `name` ends in the word "pass" or "pwd", as DB_PASS and --pass do. */
bool secret_names_password(const char *name);

/* What the earlier words of a command say about the next one. It starts as all zeros. */
struct secret_scan {
	const char *before;
	const struct password_option *option; /* How the program takes a password, or NULL. */
};

/*
 * Call it for each word of a command in turn. Returns where a password starts in `word`, or NULL.
 * It knows USER:PASSWORD by a host after it or an option before it, and options such as mysql's -p.
 */
const char *secret_password_in(struct secret_scan *scan, const char *word);
/* `text` without the user and password of each URL in it. An ssh URL keeps a bare user name. */
const char *secret_strip_urls(const char *text);
/* Whether `text` has a run of `length` letters and digits, with some of each. */
bool secret_has_mixed_run(const char *text, size_t length);
/* Whether `text` has a long run of that kind, as most tokens do. */
bool secret_looks_random(const char *text);
/*
 * As secret_strip_urls(), but returns NULL if a secret may remain: in a URL's path or query, in a
 * login that is not well formed, in an option such as --token, or behind an escape.
 */
const char *secret_clean(const char *text);
