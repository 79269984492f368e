/* How long journals are kept. Load the `audit:` settings first: see config/audit_section.h. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/strv.h"

/* These apply unless `audit.keep` is set. */
enum { RETENTION_DAYS = 90, RETENTION_COUNT = 5000 };

/* Returns true once an hour, or once in each `audit.keep` if that is shorter. */
bool retention_is_due(void);
/* Returns the ids of the finished runs whose journals are no longer to be kept. */
struct strv retention_expired(void);
/* Marks these runs as pruned, in the chain and the system's log, and removes their journals. */
int retention_remove(const struct strv *ids, struct error *err);
