/*
 * What `cordon decide` prints for one vendor on one machine. `required` is as for
 * decision_report_outcome(). Runs in the cordon process.
 */
#pragma once

#include "base/buf.h"
#include "gate/answer.h"

/* Appends the answer with its claims, policy and advice. Untrusted text is escaped. */
void report_decision(struct buf *out, const struct vendor_answer *answer, unsigned required);
/* Returns a new object, which docs/reference/formats.md describes. */
json_t *report_decision_json(const struct vendor_answer *answer, unsigned required);
