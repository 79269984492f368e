/*
 * A growing list of strings, for any process. The list does not copy its strings. Start it zeroed;
 * once it has an element, `at` ends in NULL.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buf.h"
#include "base/mem.h"

struct strv {
	const char **at;
	size_t count;
};

#define strv_foreach(item, list)                                            \
	for (const char *const *item##_at = (list)->at, *item; /* NOLINT */ \
	     item##_at && ((item) = *item##_at); item##_at++)

/* Appends `text`, which must last as long as the list. */
void strv_push(struct strv *list, const char *text);
/* Appends each argument up to a NULL. */
void strv_add(struct strv *list, ...) __attribute__((sentinel));
/* Appends `text` unless the list already has an equal string. */
void strv_push_once(struct strv *list, const char *text);
/* Appends every string of `more`. */
void strv_extend(struct strv *list, const struct strv *more);
/* Appends every string of the NULL-terminated `more`. */
void strv_add_array(struct strv *list, const char *const *more);
/* Returns whether the list has a string equal to `text`. */
bool strv_has(const struct strv *list, const char *text);
/* Sorts the list in strcmp() order. */
void strv_sort(struct strv *list);
/* Splits at each `separator`, dropping empty pieces. NULL gives an empty list. */
struct strv strv_split(const char *text, char separator);
/* Splits a buffer into the strings that NULs end, empty ones too. They point into the buffer. */
struct strv strv_split_nul(const struct buf *bytes);
/* Returns the strings joined by `separator`, or "" for an empty list. */
const char *strv_join(const struct strv *list, const char *separator);
/* Joins at most `limit` strings with commas. If N are left, `last` and "N more" follow. */
const char *strv_join_first(const struct strv *list, size_t limit, const char *last);
/* Returns the list in the form that execve() takes. The result is never NULL. */
char *const *strv_vector(const struct strv *list);

/*
 * The env_*() functions treat a list as an environment of NAME=VALUE entries. The first two add a
 * variable, or replace the one of that name.
 */
void env_set(struct strv *env, const char *name, const char *value);
void env_put(struct strv *env, const char *entry);
/* Returns the value of `name`, or NULL if it is not set. */
const char *env_get(const struct strv *env, const char *name);
/* Returns whether `entry` is NAME or NAME=VALUE, with a name that is valid in a shell. */
bool env_is_entry(const char *entry);
