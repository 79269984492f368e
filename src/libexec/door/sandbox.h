/* The door gives up all that it does not need. */
#pragma once

#include "base/error.h"

/* In cordon-door, before it reads a byte from the run: gives up all that it does not need. */
int door_confine(struct error *err);
