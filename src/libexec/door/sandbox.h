/*
 * cordon-door confines itself, because it parses an agent's bytes and can reach the host's network.
 */
#pragma once

#include "base/error.h"

/*
 * Drops the process's privileges, and restricts it to networking and to reading what the resolver
 * needs. Call it before reading any byte from the run, and before starting a thread.
 */
int door_confine(struct error *err);
