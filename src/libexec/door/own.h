/*
 * Recognises, in cordon-door, the targets that mean "this machine". In a run that has its own
 * network namespace, they are the run's own servers. Clients disagree on what NO_PROXY can express,
 * so the door takes such requests and connects inside that namespace.
 */
#pragma once

#include "libexec/door/resolve.h"

enum own_kind {
	OWN_NOT,
	OWN_MACHINE, /* Loopback, 0.0.0.0, ::, localhost, a name beneath it, or the host's name. */
	OWN_ALIAS,   /* Another name to which /etc/hosts gives a loopback address. */
};

/* Takes the value of an "own=" argument. Until it is called, every target is OWN_NOT. */
int own_add(const char *value, struct error *err);
/* Classifies `target` with no I/O, and fills `found` with its loopback addresses. */
enum own_kind own_find(const struct target *target, struct addresses *found);
/* These two record and test that --publish names `port`, so that no rule may name it as well. */
void own_publish(uint16_t port);
bool own_is_published(uint16_t port);
