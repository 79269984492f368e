/* TLS for cordon-model, so that a measured turn can go through the injector as a real one does. */
#pragma once

#include <event2/http.h>

/*
 * Makes `http` speak TLS, under a new self-signed certificate for localhost. Returns the
 * certificate as PEM, or NULL if OpenSSL failed.
 */
const char *tls_serve(struct evhttp *http);
