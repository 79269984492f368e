/* Includes jansson, and adds the conversions that cordon's records need, for any process. */
#pragma once

#include <jansson.h>

#include "base/strv.h"

/* Declares a json_t pointer whose reference is dropped when it goes out of scope. */
#define auto_json json_auto_t

/* Returns a new JSON string from any bytes (see text_utf8()), or JSON null for NULL. */
json_t *json_text(const char *text);
/* Returns a new JSON array of the strings in `list`. */
json_t *json_texts(const struct strv *list);
/* Returns the string at `key`, which `object` still owns, or NULL if it is absent or no string. */
const char *json_text_at(const json_t *object, const char *key);
/* Does the same, but returns "" in place of NULL. */
const char *json_text_or_empty(const json_t *object, const char *key);
/* Returns a copy of that string, which outlives `object`, or NULL. */
const char *json_copy_text(const json_t *object, const char *key);
/* Returns the integer at `key`, or 0 if it is absent or no integer. */
json_int_t json_integer_at(const json_t *object, const char *key);
/* Returns copies of the strings in `array`, and skips its other elements. */
struct strv json_to_strv(const json_t *array);
/* Returns `value` as a single line of JSON, without a newline. */
const char *json_line(const json_t *value);
/*
 * Takes over the caller's reference and holds it until exit, so that a plan or a setting can point
 * into the value. Returns `value`.
 */
json_t *json_keep(json_t *value);
