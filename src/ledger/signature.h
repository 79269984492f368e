/* OpenSSH signatures over an export. The cordon process runs ssh-keygen to make and verify them. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define SIGNATURE_NAMESPACE "cordon"

/* Returns FILE.sig, the name that ssh-keygen gives to a signature. */
const char *signature_path(const char *file);
/*
 * Returns the signature of the rest of the open file `fd`, or NULL. `key` is the path of a private
 * key, or of a public key whose private half is in ssh-agent.
 */
const char *signature_make(int fd, const char *key, struct error *err);
/*
 * Returns the principal in the allowed-signers file `signers` whose key signed `bytes`, or NULL.
 * `signature` and `signers` are absolute paths.
 */
const char *signature_check(const struct buf *bytes, const char *signature, const char *signers,
			    struct error *err);
