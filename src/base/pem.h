/* Picks the certificates out of a PEM file, which may hold private keys too, for any process. */
#pragma once

#include "base/buf.h"

/* Appends each whole CERTIFICATE block of `text` to `out`. */
void pem_copy_certificates(const char *text, struct buf *out);
