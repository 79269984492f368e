/*
 * Judges the head of one request of the run, and writes the head that the server gets, in
 * cordon-injector. This is the only place where a real value is put into anything.
 */
#pragma once

#include "libexec/injector/body.h"
#include "libexec/injector/redact.h"

struct run_request {
	/* The caller sets these two. */
	const struct target *site;
	bool tls; /* The server has proved its name. */

	char *text; /* A copy of the head, into which the rest points. */
	struct http_head head;
	char *method, *path; /* The path has no query. */
	struct body body;
	bool websocket;
	bool last; /* No further request may follow it on this connection. */
};

/* Why a request is not sent on. */
struct request_refusal {
	const char *status; /* Such as "403 Forbidden". NULL if the request may go. */
	const char *why;
};

/* Copies and judges a complete head. A refusal has been reported to the supervisor. */
struct request_refusal request_read(struct run_request *request, const char *bytes, size_t length);
/* Returns the credentials whose values the request would get, as a set of SECRET_BIT(). */
uint64_t request_secrets(const struct run_request *request);
/*
 * Appends the head for the server to `out`, with the real values, and reports each replacement and
 * each miss. It adds the values as they were encoded to `redactor`.
 */
void request_write(const struct run_request *request, struct redactor *redactor,
		   struct evbuffer *out);
struct report_subject request_subject(const struct run_request *request);
/* Frees the copy, and zeroes all but `site` and `tls`. */
void request_clear(struct run_request *request);
