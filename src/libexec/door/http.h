/* The heads of proxy requests, and of a chained proxy's answers. All of it is pure. */
#pragma once

#include "base/buf.h"
#include "sandbox/net/target.h"

enum { HTTP_HEAD_LIMIT = 16384 };

/* A body that has no stated length: chunks, or another protocol after an upgrade. */
#define HTTP_UNFRAMED UINT64_MAX

enum http_kind { HTTP_CONNECT, HTTP_PLAIN, HTTP_PLAIN_FOR_TLS };

/* Borrowed from the head. */
struct http_span {
	const char *at;
	size_t length;
};

struct http_request {
	enum http_kind kind;
	struct target target; /* Always with a port. */
	struct http_span method, path, version, fields;
	struct http_span authorization; /* Proxy-Authorization's value. */
	uint64_t body;
	bool upgrade;
	bool bad_host; /* With a problem: the host is what is at fault. */
};

/* The length of the head that `bytes` starts with, blank line included; 0 if it is unfinished. */
size_t http_head_length(const char *bytes, size_t length);
/* Returns NULL, or what is wrong with the head. */
const char *http_parse_request(const char *head, size_t length, struct http_request *request);
/*
 * The head to send on for an HTTP_PLAIN request, made from what was parsed: to the server itself if
 * `proxy_fields` is NULL, and otherwise to a proxy, with those lines added.
 */
void http_forward(const struct http_request *request, const char *proxy_fields, struct buf *out);
/* A response's status, or 0 if `head` is not one. */
int http_parse_status(const char *head, size_t length);
