/*
 * Parses the head (the first line and the headers) of an HTTP/1 message, in cordon-door and
 * cordon-injector. The bytes are untrusted. Nothing here allocates or does I/O.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A span points into the bytes that were parsed, and is not NUL-terminated. */
struct http_span {
	const char *at;
	size_t length;
};

/* The two arguments of "%.*s". */
#define HTTP_SPAN(span) (int)(span).length, (span).at

struct http_field {
	struct http_span name, value; /* The value has no blanks around it. */
};

struct http_head {
	struct http_span method, target; /* These are set for a request. */
	int status;			 /* These are set for a response. */
	struct http_span reason;
	struct http_span version, fields;
	/* How the head gives the body's length. At most one of these is true. */
	bool sized, encoded;
	uint64_t length;	 /* Content-Length's value. */
	struct http_span coding; /* Transfer-Encoding's value. */
};

struct http_span http_span_of(const char *text);
/*
 * Removes and returns the part of `rest` before `separator`, or all of it if there is no separator.
 * The separator is removed too.
 */
struct http_span http_cut(struct http_span *rest, char separator);
/* Removes `prefix` from the front of `span`, ignoring case. Returns whether it was there. */
bool http_skip(struct http_span *span, const char *prefix);
/* Whether `span` is `word`, ignoring case. */
bool http_is(struct http_span span, const char *word);
/* Whether `span` is one of the NULL-terminated `words`, ignoring case. */
bool http_is_one_of(struct http_span span, const char *const *words);
struct http_span http_trim(struct http_span span);
/* Whether `span` is valid as a method or as a header's name. */
bool http_is_token(struct http_span span);
/* Another parser might read a control character as the end of a line or of a word. */
bool http_has_control(struct http_span span, bool tabs_allowed);

/* Returns the length of the head at `bytes`, with its blank line, or 0 if it is incomplete. */
size_t http_head_length(const char *bytes, size_t length);
/* These two fill `head` from a complete head. They return NULL, or what is wrong with it. */
const char *http_head_request(const char *bytes, size_t length, struct http_head *head);
const char *http_head_response(const char *bytes, size_t length, struct http_head *head);

/* Removes the next header from `rest`, which starts as a head's `fields`. False at the end. */
bool http_next_field(struct http_span *rest, struct http_field *field);
/* Returns how many headers have this name, and sets `value` (unless NULL) to the last one's. */
size_t http_find_field(const struct http_head *head, const char *name, struct http_span *value);
/* Whether a header of this name has `token` in its comma-separated list. */
bool http_has_token(const struct http_head *head, const char *name, const char *token);
