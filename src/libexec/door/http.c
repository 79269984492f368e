/*
 * Parses the agent's untrusted HTTP heads in cordon-door. Parsing uses spans and allocates nothing.
 */
#include "libexec/door/http.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

/*
 * Removes and returns the part of `rest` before `separator`, or all of it if there is no separator.
 * The separator is removed too.
 */
static struct http_span cut(struct http_span *rest, char separator)
{
	const char *found = memchr(rest->at, separator, rest->length);
	const struct http_span piece = { rest->at,
					 found ? (size_t)(found - rest->at) : rest->length };

	rest->at += piece.length + !!found;
	rest->length -= piece.length + !!found;
	return piece;
}

static struct http_span cut_line(struct http_span *rest)
{
	struct http_span line = cut(rest, '\n');

	if (line.length && line.at[line.length - 1] == '\r')
		line.length--;
	return line;
}

/* Removes `prefix` from the front of `span`, ignoring case. Returns whether it was there. */
static bool skip(struct http_span *span, const char *prefix)
{
	const size_t length = strlen(prefix);

	if (span->length < length || strncasecmp(span->at, prefix, length) != 0)
		return false;
	span->at += length;
	span->length -= length;
	return true;
}

static bool is(struct http_span span, const char *word)
{
	return skip(&span, word) && !span.length;
}

static struct http_span trim(struct http_span span)
{
	while (skip(&span, " ") || skip(&span, "\t"))
		continue;
	while (span.length && isblank((unsigned char)span.at[span.length - 1]))
		span.length--;
	return span;
}

static bool is_token(struct http_span span)
{
	for (size_t i = 0; i < span.length; i++)
		if (!isalnum((unsigned char)span.at[i]) &&
		    !(span.at[i] && strchr("!#$%&'*+-.^_`|~", span.at[i])))
			return false;
	return span.length > 0;
}

/*
 * Control characters are rejected, because the next server might read one as a line or word break.
 */
static bool has_control(struct http_span span, bool tabs_allowed)
{
	for (size_t i = 0; i < span.length; i++)
		if (iscntrl((unsigned char)span.at[i]) && !(tabs_allowed && span.at[i] == '\t'))
			return true;
	return false;
}

static bool parse_number(struct http_span span, int64_t least, int64_t most, int64_t *value)
{
	char text[20] = "";

	if (span.length >= sizeof(text) || has_control(span, false))
		return false;
	memcpy(text, span.at, span.length);
	return number_parse(text, least, most, value);
}

size_t http_head_length(const char *bytes, size_t length)
{
	struct http_span rest = { bytes, length };

	while (rest.length)
		if (!cut_line(&rest).length && rest.at[-1] == '\n')
			return length - rest.length;
	return 0;
}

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

	request->kind = skip(&url, "https://") ? HTTP_PLAIN_FOR_TLS : HTTP_PLAIN;
	if (request->kind == HTTP_PLAIN && !skip(&url, "http://"))
		return "this is a proxy: send CONNECT HOST:PORT, or a whole http:// URL";
	while (length < url.length && url.at[length] != '/' && url.at[length] != '?')
		length++;
	request->path = (struct http_span){ url.at + length, url.length - length };
	if (has_control(request->path, false))
		return "the URL holds a control character";
	url.length = length;
	return parse_authority(url, request->kind == HTTP_PLAIN ? 80 : 443, request);
}

/*
 * Validates the header lines and finds the body's length. A request that states its length twice is
 * rejected, because two servers could disagree on where it ends (request smuggling).
 */
static const char *parse_fields(struct http_request *request)
{
	struct http_span rest = request->fields;
	unsigned framings = 0;
	int64_t length = 0;
	bool chunked = false;

	for (struct http_span line; (line = cut_line(&rest)).length;) {
		const bool has_colon = memchr(line.at, ':', line.length);
		const struct http_span name = cut(&line, ':'), value = trim(line);
		const bool sized = is(name, "content-length");
		const bool encoded = is(name, "transfer-encoding");

		if (!has_colon || !is_token(name) || has_control(value, true))
			return "a header line is malformed";
		if ((sized || encoded) && ++framings > 1)
			return "the body's length is given twice";
		if (sized && !parse_number(value, 0, INT64_MAX / 16, &length))
			return "Content-Length is not a number";
		if (is(name, "proxy-authorization"))
			request->authorization = value;
		chunked |= encoded;
		request->upgrade |= is(name, "upgrade");
	}
	const bool unframed = chunked || request->upgrade || request->kind == HTTP_CONNECT;

	request->body = unframed ? HTTP_UNFRAMED : (uint64_t)length;
	return NULL;
}

const char *http_parse_request(const char *head, size_t length, struct http_request *request)
{
	*request = (struct http_request){ .fields = { head, length } };
	struct http_span line = cut_line(&request->fields);

	request->method = cut(&line, ' ');
	const struct http_span where = cut(&line, ' ');

	request->version = line;
	if (!is_token(request->method) || !(is(line, "HTTP/1.1") || is(line, "HTTP/1.0")))
		return "the first line is not an HTTP/1 request";
	const char *problem = is(request->method, "CONNECT") ? parse_authority(where, 0, request)
							     : parse_url(where, request);

	return problem ? problem : parse_fields(request);
}

/*
 * Returns whether http_forward() drops this header line. Host is dropped and rewritten from the
 * URL, so that a server with many virtual hosts is asked for the name that was checked.
 */
static bool is_replaced(struct http_span line)
{
	const struct http_span name = cut(&line, ':');

	return is(name, "host") || is(name, "connection") || is(name, "keep-alive") ||
	       is(name, "proxy-connection") || is(name, "proxy-authorization");
}

void http_forward(const struct http_request *request, const char *proxy_fields, struct buf *out)
{
	struct http_span rest = request->fields, path = request->path;
	struct target host = request->target;

	if (host.port == 80)
		host.port = 0;
	const struct target_text authority = target_format(&host);

	skip(&path, "/");
	buf_printf(out, "%.*s %s%s/%.*s %.*s\r\nHost: %s\r\n", (int)request->method.length,
		   request->method.at, proxy_fields ? "http://" : "",
		   proxy_fields ? authority.text : "", (int)path.length, path.at,
		   (int)request->version.length, request->version.at, authority.text);
	for (struct http_span line; (line = cut_line(&rest)).length;)
		if (!is_replaced(line))
			buf_printf(out, "%.*s\r\n", (int)line.length, line.at);
	buf_printf(out, "%sConnection: %s\r\n\r\n", proxy_fields ? proxy_fields : "",
		   request->upgrade ? "upgrade" : "close");
}

int http_parse_status(const char *head, size_t length)
{
	struct http_span rest = { head, length }, line = cut_line(&rest);
	struct http_span version = cut(&line, ' ');
	int64_t status;

	if (!skip(&version, "HTTP/1.") || !parse_number(cut(&line, ' '), 100, 599, &status))
		return 0;
	return (int)status;
}
