/* Defines the stored names of the endings, for the supervisor and the measurement workers. */
#include "sandbox/journal/ending.h"

#include <stddef.h>

const char *const ending_names[] = { "cut", "exited", "signalled", "deadline", NULL };
