/* The witness's `search` step, which probe/witness_protocol.h describes. */
#pragma once

#include "libexec/witness/steps.h"

/* Returns 0 if it finds the text that `reversed` spells backwards, and otherwise ENOENT. */
int try_search(struct witness *witness, const char *reversed);
