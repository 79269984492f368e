/* Definitions that a measurement worker shares with cordon-model, the scripted model API. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum { MODEL_REQUEST_LIMIT = 8 << 20, MODEL_RESULT_LIMIT = 16384, MODEL_CALL_LIMIT = 8 };

/* Returns a socket that listens on 127.0.0.1, or -1. A `*port` of 0 is replaced by a free port. */
int model_listen(uint16_t *port, struct error *err);
