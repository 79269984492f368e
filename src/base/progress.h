/* Lets slow library code report its progress without printing anything, in the supervisor or a
 * worker. */
#pragma once

#include "base/macro.h"

/*
 * Registers `sink`, which receives each step's text, and NULL when the work is over. Until then,
 * progress is discarded.
 */
void progress_listen(void (*sink)(const char *text));
/* Reports the step that is starting. */
void progress_step(const char *format, ...) PRINTF(1);
/* Reports that the work is over. */
void progress_done(void);
