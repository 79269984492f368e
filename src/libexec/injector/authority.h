/*
 * The run's own certificate authority, in cordon-injector. It may vouch only for the hosts in
 * `policy.sites`. It signs one certificate for each when the run starts, and its key is then
 * destroyed.
 */
#pragma once

#include <openssl/ssl.h>

#include "libexec/injector/policy.h"

/* Makes the certificates. Returns the authority's own as PEM, or NULL if OpenSSL failed. */
const char *authority_create(void);
/* Gives `ssl` the certificate and key for an element of `policy.sites`. */
bool authority_equip(SSL *ssl, const struct target *site);
