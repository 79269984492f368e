/* Recognising values that may be secret, so that no copy of a setting holds one. Runs in the
 * supervisor. */
#pragma once

#include <stdbool.h>

/* Whether a setting or a variable of this name is likely to hold a credential. */
bool secret_name_suggests(const char *name);
/* `text` without the user and password of each URL in it. An ssh URL keeps a bare user name. */
const char *secret_strip_urls(const char *text);
