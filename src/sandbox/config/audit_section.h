/* The `audit:` section of a configuration file. Runs in the cordon process. */
#pragma once

#include "base/document.h"
#include "sandbox/config/origin.h"

/* Checks `section`, which may be NULL, and passes it to audit_raise(). */
int audit_section_add(const struct node *section, enum origin_kind kind, struct error *err);
/* Reads only `audit:`, from the system's file and the user's own, whatever --config says. */
int config_load_audit(struct error *err);
/* Removes the journals that are past their time, when retention_is_due(). */
void config_prune_journals(void);
