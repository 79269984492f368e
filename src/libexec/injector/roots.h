/* The certificates that cordon-injector trusts when it verifies a server. */
#pragma once

#include <openssl/x509.h>

/* Has `store` trust each sound certificate in the PEM text `roots`. Call it only once. */
void roots_install(X509_STORE *store, const char *roots);
