/* The proxy that cordon itself is behind, as the caller's variables describe it. */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "sandbox/net/target.h"

struct upstream_proxy {
	struct target target; /* With an empty host if there is none. */
	const char *fields;   /* A Proxy-Authorization line, or "". */
};

struct upstream {
	struct upstream_proxy http, https;
	struct strv exempt; /* The entries of no_proxy. */
};

/* Copies to `env` those of our own variables that upstream_parse() reads. */
void upstream_inherit(struct strv *env);
/* An error never repeats a value, which may hold a password. */
int upstream_parse(const struct strv *env, struct upstream *upstream, struct error *err);
/* The proxy for `target`, or NULL to dial it directly, as loopback always is. */
const struct upstream_proxy *upstream_for(const struct upstream *upstream,
					  const struct target *target, bool plain_http);
/* "Basic ...", for USER:PASSWORD. */
const char *upstream_basic(const char *credentials, size_t length);
