/* --machine, for each verb that takes it. ledger_select() says which machines a value names. */
#pragma once

#include "sandbox/config/settings.h"

extern const struct opt opt_machine;
