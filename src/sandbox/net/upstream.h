/*
 * The upstream proxy is the one that cordon itself is behind, as the caller's proxy variables
 * describe it. The supervisor validates those variables, and cordon-door connects through the
 * proxy.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "sandbox/net/target.h"

struct upstream_proxy {
	struct target target; /* The host is empty if there is no proxy. */
	const char *fields;   /* A Proxy-Authorization line, or "". */
};

struct upstream {
	struct upstream_proxy http, https;
	struct strv exempt; /* The entries of no_proxy. */
};

/* Copies the variables that upstream_parse() reads from this process's environment to `env`. */
void upstream_inherit(struct strv *env);
/* Fills `upstream` from `env`. An error never quotes a value, because that may hold a password. */
int upstream_parse(const struct strv *env, struct upstream *upstream, struct error *err);
/* Returns the proxy for `target`, or NULL to connect directly. Loopback is always direct. */
const struct upstream_proxy *upstream_for(const struct upstream *upstream,
					  const struct target *target, bool plain_http);
/* Returns the HTTP authorization value "Basic ..." for the credentials USER:PASSWORD. */
const char *upstream_basic(const char *credentials, size_t length);
