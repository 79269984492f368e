/* Writes the heads of the responses that the run gets, in cordon-injector. */
#pragma once

#include "libexec/injector/request.h"

/* Appends a server's head to `out`, rebuilt from what was parsed and without any real value. */
void response_write(const struct http_head *head, bool last, struct redactor *redactor,
		    struct evbuffer *out);
/* Appends a whole response of cordon's own, whose body says `why`. */
void response_write_own(const struct run_request *request, const char *status, const char *why,
			struct evbuffer *out);
/* Whether the response to `request` has a body, if its head announces one. */
bool response_has_body(const struct run_request *request, const struct http_head *head);
/* Whether the body is compressed, so that a value in it could not be found, and is no archive. */
bool response_is_compressed_message(const struct http_head *head);
