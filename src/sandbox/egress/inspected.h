/*
 * The hosts whose HTTP requests cordon-injector reads: those that have a credential, and those that
 * --allow-http limits. Every other host is tunnelled unread. Runs in the supervisor.
 */
#pragma once

#include "sandbox/net/target.h"
#include "sandbox/plan/plan.h"

struct inspected_host {
	struct target target; /* It has a port. */
	bool limited;
};

struct inspected_hosts {
	struct inspected_host *at;
	size_t count;
};

/*
 * Validates the plan's credentials and its rules of --allow-http, and fills the zeroed `hosts`. It
 * adds each rule's host to the plan's allowed hosts, and refuses a plan that cannot enforce them.
 */
int inspected_plan(struct plan *plan, struct inspected_hosts *hosts, struct error *err);
/* Whether any of `hosts` is on the host's loopback, with this port unless that is 0. */
bool inspected_on_loopback(const struct inspected_hosts *hosts, uint16_t port);
/* Fails, without quoting it, if `value` is empty or too long, or cannot be sent in a header. */
int inspected_check_value(const char *name, const char *value, struct error *err);
