/*
 * Rules of thumb for finding secrets in an agent's settings. This header is private to src/adapter,
 * and its functions run in the supervisor.
 */
#pragma once

#include <stdbool.h>

#include "sandbox/config/secret.h"

/* What stands in a text where a secret was. */
#define REDACTED "LEFT-OUT"

/* Tells whether `name` ends in a word such as "key" or "token", as "apiKey" does. */
bool redact_names_secret(const char *name);
/*
 * Returns `text` without the credentials in its URLs, options and assignments. `previous` is the
 * argument before it, or "". If `is_command`, any long word that looks random is removed too.
 */
const char *redact_text(const char *text, const char *previous, bool is_command);
/* Returns `text` without the passwords that secret_password_in() finds, going on from `scan`. */
const char *redact_passwords(const char *text, struct secret_scan *scan);
/* Returns the variable that `text` only refers to, as "Bearer ${NAME}" does, or NULL. */
const char *redact_reference(const char *text);
