/* The far side: `cordon serve` takes one errand on standard input, and has a child cordon do it. */
#pragma once

#include "base/error.h"

/* Returns once the caller has its answer or has gone. Either way the child has ended. */
int serve(struct error *err);
/* In that child: takes its session, terminal and directory. Returns 0 in any other cordon. */
int serve_settle(const char *verb, const char **note, struct error *err);
