/* Reads and writes TOML, which may be hostile. Runs in the supervisor or a measurement worker. */
#pragma once

#include "base/json.h"

#define TOML_BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_-0123456789"

/*
 * Returns the dotted key of the member `key` of the table `prefix`, which is "" at the top. Each
 * member copies its prefix, so only the end of a long one is kept. A '=' in `key` becomes '_'.
 */
const char *toml_dotted(const char *prefix, const char *key);
/*
 * Appends each value in `text` to `pairs` as DOTTED.KEY=VALUE, with strings decoded. Each element
 * of an array is listed under the array's key, and a repeated key is listed each time. Returns
 * false if any part of `text` is not understood.
 */
bool toml_flatten(const char *text, struct strv *pairs);
/*
 * Returns a new reference to `text` as a tree, or NULL if it is not understood or repeats a key. A
 * boolean, number or date is a string that starts with NUL, followed by the value as it was
 * written.
 */
json_t *toml_parse(const char *text);
/* Tells whether `value` is an array that holds tables, at least one, and nothing else. */
bool toml_is_table_array(const json_t *value);
/* Returns a tree of that kind as TOML. */
const char *toml_write(json_t *tree);
