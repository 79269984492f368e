/*
 * --machine, which several verbs share. ledger_select() says which machines a value names. Runs in
 * the `cordon` process.
 */
#pragma once

#include "sandbox/config/settings.h"

/* The definition of --machine. A verb whose default differs has a struct opt_wording for it. */
extern const struct opt opt_machine;
