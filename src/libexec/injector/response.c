/* Rebuilds the heads of untrusted responses, and words cordon's own, in cordon-injector. */
#include "libexec/injector/response.h"

#include <string.h>

#include "base/text.h"

/* These headers describe the connection or the framing, and are written afresh. */
static const char *const rewritten[] = {
	"connection", "transfer-encoding", "content-length", "upgrade", NULL,
};

static const char *redacted(struct redactor *redactor, struct http_span span)
{
	char *text = mem_ndup(span.at, span.length);

	redact(redactor, text, span.length);
	return text;
}

void response_write(const struct http_head *head, bool last, struct redactor *redactor,
		    struct evbuffer *out)
{
	struct http_span rest = head->fields;

	evbuffer_add_printf(out, "HTTP/1.%d %d %s\r\n", http_is(head->version, "HTTP/1.1"),
			    head->status, redacted(redactor, head->reason));
	for (struct http_field field; http_next_field(&rest, &field);)
		if (!http_is_one_of(field.name, rewritten))
			evbuffer_add_printf(out, "%s: %s\r\n", redacted(redactor, field.name),
					    redacted(redactor, field.value));
	if (head->status >= 200 && head->status != 204)
		body_announce(head, out);
	if (head->status == 101)
		evbuffer_add_printf(out, "Upgrade: websocket\r\nConnection: Upgrade\r\n");
	else if (last)
		evbuffer_add_printf(out, "Connection: close\r\n");
	evbuffer_add_printf(out, "\r\n");
}

void response_write_own(const struct run_request *request, const char *status, const char *why,
			struct evbuffer *out)
{
	const char *body = mem_printf("cordon: %s\n", text_escape(why));

	evbuffer_add_printf(out,
			    "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
			    "%s\r\n%s",
			    status, strlen(body), request->last ? "Connection: close\r\n" : "",
			    text_equal(request->method, "HEAD") ? "" : body);
}

bool response_has_body(const struct run_request *request, const struct http_head *head)
{
	return !text_equal(request->method, "HEAD") && head->status >= 200 && head->status != 204 &&
	       head->status != 304;
}

/* Some servers label a stored .tar.gz with Content-Encoding, whatever the request accepts. */
static bool is_archive(const struct http_head *head)
{
	static const char *const types[] = {
		"application/gzip",
		"application/x-gzip",
		"application/x-tar",
		"application/x-tgz",
		"application/octet-stream",
		"binary/octet-stream",
		NULL,
	};
	struct http_span type = { 0 };

	return head->status < 300 && http_find_field(head, "content-type", &type) == 1 &&
	       http_is_one_of(http_trim(http_cut(&type, ';')), types);
}

bool response_is_compressed_message(const struct http_head *head)
{
	struct http_span coding = { 0 };
	const size_t count = http_find_field(head, "content-encoding", &coding);

	return (count > 1 || (coding.length && !http_is(coding, "identity"))) && !is_archive(head);
}
