/*
 * Finds a credential's placeholder in a header's value and replaces it, in cordon-injector. The
 * placeholder may stand as it is, or inside the base64 of Basic authentication.
 */
#pragma once

#include "libexec/injector/redact.h"
#include "sandbox/net/http_head.h"

bool placeholder_is_in(const struct secret *secret, struct http_span value);
/*
 * Returns `value` with the real value in place of the first placeholder. If that had to be encoded,
 * `redactor` learns the encoded text.
 */
struct http_span placeholder_replace(const struct secret *secret, struct http_span value,
				     struct redactor *redactor);
