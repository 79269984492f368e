/*
 * cordon's own output. Notices go to standard error, with all text escaped for a terminal. Runs in
 * the `cordon` process.
 */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Prints one line that starts with "cordon: ". */
void say(const char *format, ...) PRINTF(1);
/* Prints an error, with "refused: NAME: " before it if it is a refusal. */
void say_error(const struct error *err);
/*
 * Shows progress (see base/progress.h) on one line that is rewritten in place, and only on a
 * terminal. NULL erases the line.
 */
void say_progress(const char *text);
/* Prints `value` on standard output, and takes its reference. */
void print_json(json_t *value);
