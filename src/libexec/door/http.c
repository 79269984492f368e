/* Reads the agent's untrusted proxy requests, in cordon-door. */
#include "libexec/door/http.h"

#include <string.h>

#include "base/mem.h"

static const char *parse_authority(struct http_span authority, uint16_t default_port,
				   struct http_request *request)
{
	const char *problem =
		memchr(authority.at, '@', authority.length)
			? "the address holds a user name or password; send them in an "
			  "Authorization header"
			: target_parse(authority.at, authority.length, &request->target);

	request->bad_host = problem;
	if (!request->target.port)
		request->target.port = default_port;
	return problem || request->target.port ? problem : "CONNECT needs HOST:PORT";
}

static const char *parse_url(struct http_span url, struct http_request *request)
{
	size_t length = 0;

	request->kind = http_skip(&url, "https://") ? HTTP_PLAIN_FOR_TLS : HTTP_PLAIN;
	if (request->kind == HTTP_PLAIN && !http_skip(&url, "http://"))
		return "this is a proxy: send CONNECT HOST:PORT, or a whole http:// URL";
	while (length < url.length && url.at[length] != '/' && url.at[length] != '?')
		length++;
	request->path = (struct http_span){ url.at + length, url.length - length };
	if (http_has_control(request->path, false))
		return "the URL holds a control character";
	url.length = length;
	return parse_authority(url, request->kind == HTTP_PLAIN ? 80 : 443, request);
}

const char *http_parse_request(const char *bytes, size_t length, struct http_request *request)
{
	struct http_head head;
	const char *problem = http_head_request(bytes, length, &head);

	*request = (struct http_request){ .method = head.method,
					  .version = head.version,
					  .fields = head.fields };
	if (problem)
		return problem;
	problem = http_is(head.method, "CONNECT") ? parse_authority(head.target, 0, request)
						  : parse_url(head.target, request);
	http_find_field(&head, "proxy-authorization", &request->authorization);
	request->upgrade = http_find_field(&head, "upgrade", NULL);
	const bool unframed = head.encoded || request->upgrade || request->kind == HTTP_CONNECT;

	request->body = unframed ? HTTP_UNFRAMED : head.length;
	return problem;
}

/* These headers concern one connection, whether or not Connection names them (RFC 9110, 7.6.1). */
static const char *const hop_by_hop[] = {
	"connection", "keep-alive", "proxy-connection", "proxy-authorization", NULL,
};
/* The door passes a body and an upgrade on as they are, so their headers must stay. */
static const char *const framing[] = { "content-length", "transfer-encoding", "upgrade", NULL };

/* Appends the headers that are meant for the next recipient, apart from `except`. */
static void add_fields(struct http_span fields, const char *except, struct buf *out)
{
	const struct http_head head = { .fields = fields };
	const bool has_connection = http_find_field(&head, "connection", NULL);

	for (struct http_field field; http_next_field(&fields, &field);) {
		const bool named = has_connection && !http_is_one_of(field.name, framing) &&
				   http_has_token(&head, "connection",
						  mem_ndup(field.name.at, field.name.length));

		if (!named && !http_is_one_of(field.name, hop_by_hop) &&
		    !http_is(field.name, except))
			buf_printf(out, "%.*s: %.*s\r\n", HTTP_SPAN(field.name),
				   HTTP_SPAN(field.value));
	}
}

/* OPTIONS with no path asks about the whole server, which is "*" to it (RFC 9112, 3.2.4). */
static const char *path_of(const struct http_request *request, bool to_proxy)
{
	struct http_span path = request->path;

	if (!path.length && http_is(request->method, "OPTIONS"))
		return to_proxy ? "" : "*";
	http_skip(&path, "/");
	return mem_printf("/%.*s", HTTP_SPAN(path));
}

/*
 * Host is rewritten from the URL, so that a server with many virtual hosts is asked for the name
 * that was checked.
 */
void http_forward(const struct http_request *request, const char *proxy_fields, struct buf *out)
{
	struct target host = request->target;

	if (host.port == 80)
		host.port = 0;
	const struct target_text authority = target_format(&host);

	buf_printf(out, "%.*s %s%s%s %.*s\r\nHost: %s\r\n", HTTP_SPAN(request->method),
		   proxy_fields ? "http://" : "", proxy_fields ? authority.text : "",
		   path_of(request, proxy_fields), HTTP_SPAN(request->version), authority.text);
	add_fields(request->fields, "host", out);
	buf_printf(out, "%sConnection: %s\r\n\r\n", proxy_fields ? proxy_fields : "",
		   request->upgrade ? "upgrade" : "close");
}

bool http_forward_response(const char *bytes, size_t length, struct buf *out)
{
	struct http_head head;

	if (http_head_response(bytes, length, &head)) {
		buf_add(out, bytes, length);
		return true;
	}
	const bool final = head.status >= 200 || head.status == 101;

	buf_add(out, bytes, (size_t)(head.fields.at - bytes));
	if (final)
		buf_puts(out, "Connection: close\r\n");
	add_fields(head.fields, "connection", out);
	buf_puts(out, "\r\n");
	return final;
}

int http_parse_status(const char *bytes, size_t length)
{
	struct http_head head;

	/* The door reads no header of this response, so a fault in one does not matter. */
	http_head_response(bytes, length, &head);
	return head.status;
}
