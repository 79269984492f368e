/* The TLS settings for both sides of a connection, in cordon-injector. */
#pragma once

#include <openssl/ssl.h>

#include "libexec/injector/policy.h"

/* Lets OpenSSL read its configuration. Call it before the process is confined. */
bool tls_init(void);
/* Sets the PEM certificates against which servers are verified. Any that is faulty is skipped. */
void tls_trust(const char *roots);

/* Returns the state for accepting a client of `site`, whose handshake must name no other host. */
SSL *tls_for_client(const struct target *site);
/* Returns the state for connecting to `site`. The handshake fails unless it proves that name. */
SSL *tls_for_server(const struct target *site);
/*
 * These two say why a handshake failed, given OpenSSL's error code or 0. The first returns NULL for
 * a client that merely went away.
 */
const char *tls_client_failure(unsigned long code);
const char *tls_server_failure(const SSL *ssl, unsigned long code);
