/* What cordon and cordon-model share. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum { MODEL_REQUEST_LIMIT = 8 << 20, MODEL_RESULT_LIMIT = 16384 };

/* A listener on 127.0.0.1. A `*port` of 0 becomes a free one. */
int model_listen(uint16_t *port, struct error *err);
