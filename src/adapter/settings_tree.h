/*
 * A settings file as a tree, whether it is JSON or TOML, and the three-way merge of such files.
 * This header is private to src/adapter, and its functions run in the supervisor.
 */
#pragma once

#include "adapter/settings.h"

/* Returns a new reference, or NULL if `text` is not valid. Any format but TOML is read as JSON. */
json_t *tree_parse(const char *text, enum settings_format format);
const char *tree_write(json_t *tree, enum settings_format format);

/*
 * These two are the `merge` of a struct carried_file. What the user changed since `base` arrives,
 * and what the seat alone changed is kept. Where both changed one value, the user's wins.
 */
const char *tree_merge_json(const char *base, const char *in_seat, const char *original);
const char *tree_merge_toml(const char *base, const char *in_seat, const char *original);
/* Tells whether every value of `part` is still in `whole`. */
bool tree_contains(json_t *whole, json_t *part);
