/* Recognising values that may be secret, so that no copy of a setting holds one. Runs in the
 * supervisor. */
#pragma once

#include <stdbool.h>

/* Whether a setting or a variable of this name is likely to hold a credential. */
bool secret_name_suggests(const char *name);
/* `text` without the user and password of each URL in it. An ssh URL keeps a bare user name. */
const char *secret_strip_urls(const char *text);
/* Whether `text` has a long run of mixed letters and digits, as most tokens do. */
bool secret_looks_random(const char *text);
/*
 * As secret_strip_urls(), but returns NULL if a secret may remain: in a URL's path or query, in a
 * login that is not well formed, in an option such as --token, or behind an escape.
 */
const char *secret_clean(const char *text);
