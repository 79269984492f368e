/* Reads proxy requests and an upstream proxy's responses, in cordon-door. It does no I/O. */
#pragma once

#include "base/buf.h"
#include "sandbox/net/http_head.h"
#include "sandbox/net/target.h"

enum { HTTP_HEAD_LIMIT = 16384 };

/* The length of a body that states none: it is chunked, or follows CONNECT or an upgrade. */
#define HTTP_UNFRAMED UINT64_MAX

/*
 * A request is a CONNECT, names an http:// URL, or names an https:// URL, which the door declines.
 */
enum http_kind { HTTP_CONNECT, HTTP_PLAIN, HTTP_PLAIN_FOR_TLS };

struct http_request {
	enum http_kind kind;
	struct target target; /* The target always has a port. */
	struct http_span method, path, version, fields;
	struct http_span authorization; /* Proxy-Authorization's value. */
	uint64_t body;			/* The body's length, or HTTP_UNFRAMED. */
	bool upgrade;
	bool bad_host; /* Parsing failed because the host was invalid. */
};

/* Fills `request`, which points into `bytes`. Returns NULL, or what is wrong with the head. */
const char *http_parse_request(const char *bytes, size_t length, struct http_request *request);
/*
 * Appends to `out` the head to forward for an HTTP_PLAIN request, rebuilt from the parsed values.
 * If `proxy_fields` is NULL, the head is for the origin server. Otherwise it is for a proxy, and
 * has those header lines added.
 */
void http_forward(const struct http_request *request, const char *proxy_fields, struct buf *out);
/*
 * Appends to `out` the head of a response, changed to say that the connection closes. A malformed
 * one stays as it is. Returns false for an interim response, which another head follows.
 */
bool http_forward_response(const char *bytes, size_t length, struct buf *out);
/* Returns a response's status code, or 0 if `bytes` is not an HTTP/1 response. */
int http_parse_status(const char *bytes, size_t length);
