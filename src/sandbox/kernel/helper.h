/* How cordon-door and cordon-injector confine themselves on Linux. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/*
 * A helper started by root takes one of these as its uid and gid. They differ from the command's
 * host uid, whose packets the firewall may reject, and lie outside the ranges that systems
 * allocate.
 */
enum { HELPER_DOOR_ID = 2147000000, HELPER_INJECTOR_ID };

/* This system call is allowed only when the numbered argument, masked, equals `value`. */
struct narrowed_call {
	const char *name;
	unsigned argument;
	uint32_t mask, value;
};

/* Gives up root for `id`, drops every capability, sets no_new_privs and becomes undumpable. */
int helper_drop_privileges(uid_t id, struct error *err);
/* Allows only these system calls from here on. Each list ends with a NULL name. */
int helper_restrict_calls(const char *const *plain, const struct narrowed_call *narrowed,
			  struct error *err);
