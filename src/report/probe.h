/* Formats a probe record as text for a terminal. Runs in the cordon process. */
#pragma once

#include "base/buf.h"
#include "base/json.h"

/* Appends any probe record, even an imported or unfinished one, with its text escaped. */
void report_probe(struct buf *out, const json_t *probe);
/*
 * Lists the confinements or rungs that hold under the host or egress claim, as "a, b (with gaps)",
 * or returns "". The text is not escaped.
 */
const char *report_probe_holders(const json_t *claim);
