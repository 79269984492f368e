/* cordon-injector confines itself, because it parses an agent's bytes while it holds real keys. */
#pragma once

#include "base/error.h"

/*
 * Drops the process's privileges, and leaves it unable to open a file or a socket, to start a
 * program, or to dump core. Call it before reading any message.
 */
int injector_confine(struct error *err);
