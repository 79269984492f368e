/* Reads the agent's untrusted proxy requests, in cordon-door. */
#include "libexec/door/http.h"

static const char *parse_authority(struct http_span authority, uint16_t default_port,
				   struct http_request *request)
{
	const char *problem = target_parse(authority.at, authority.length, &request->target);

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

/*
 * http_forward() drops these headers. Host is rewritten from the URL, so that a server with many
 * virtual hosts is asked for the name that was checked.
 */
static const char *const replaced[] = {
	"host", "connection", "keep-alive", "proxy-connection", "proxy-authorization", NULL,
};

void http_forward(const struct http_request *request, const char *proxy_fields, struct buf *out)
{
	struct http_span rest = request->fields, path = request->path;
	struct target host = request->target;

	if (host.port == 80)
		host.port = 0;
	const struct target_text authority = target_format(&host);

	http_skip(&path, "/");
	buf_printf(out, "%.*s %s%s/%.*s %.*s\r\nHost: %s\r\n", (int)request->method.length,
		   request->method.at, proxy_fields ? "http://" : "",
		   proxy_fields ? authority.text : "", (int)path.length, path.at,
		   (int)request->version.length, request->version.at, authority.text);
	for (struct http_field field; http_next_field(&rest, &field);)
		if (!http_is_one_of(field.name, replaced))
			buf_printf(out, "%.*s: %.*s\r\n", HTTP_SPAN(field.name),
				   HTTP_SPAN(field.value));
	buf_printf(out, "%sConnection: %s\r\n\r\n", proxy_fields ? proxy_fields : "",
		   request->upgrade ? "upgrade" : "close");
}

int http_parse_status(const char *bytes, size_t length)
{
	struct http_head head;

	/* The door reads no header of this response, so a fault in one does not matter. */
	http_head_response(bytes, length, &head);
	return head.status;
}
