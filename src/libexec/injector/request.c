/* Parses and judges the head of an untrusted request, in cordon-injector. */
#include "libexec/injector/request.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "libexec/injector/placeholder.h"

#define BAD_REQUEST "400 Bad Request"
#define FORBIDDEN "403 Forbidden"

/* With these headers, some servers act on another method or path than the first line's. */
static const char *const overrides[] = {
	"x-http-method-override", "x-http-method", "x-method-override",
	"x-original-url",	  "x-rewrite-url", NULL,
};

/* These headers describe the connection or the framing, and are written afresh. */
static const char *const rewritten[] = {
	"host",	   "connection", "keep-alive",	   "proxy-connection",	"proxy-authorization",
	"upgrade", "te",	 "http2-settings", "transfer-encoding", "content-length",
	NULL,
};

/* These headers are dropped from a request that has a real value. */
static const char *const unsafe_with_value[] = {
	/* A value cannot be found in a compressed response. */
	"accept-encoding",
	"sec-websocket-extensions",
	/* Some servers choose the site by one of these, and not by Host. */
	"forwarded",
	"x-forwarded-host",
	"x-forwarded-server",
	"x-host",
	"x-http-host-override",
	"x-original-host",
	NULL,
};

struct report_subject request_subject(const struct run_request *request)
{
	return (struct report_subject){ request->site, request->method, request->path };
}

void request_clear(struct run_request *request)
{
	free(request->text);
	free(request->method);
	free(request->path);
	*request = (struct run_request){ request->site, request->tls };
}

static struct request_refusal refuse(const struct run_request *request, const char *status,
				     const char *why)
{
	const struct report_subject subject = request_subject(request);

	policy_report(INJECTOR_REFUSED, &subject, NULL, why);
	return (struct request_refusal){ status, why };
}

/* Many hosts share a server, which chooses among them by this header. */
static bool has_right_host(const struct run_request *request)
{
	struct http_span value = { 0 };
	struct target named;

	return http_find_field(&request->head, "host", &value) == 1 &&
	       !target_parse(value.at, value.length, &named) &&
	       text_equal(named.host, request->site->host) &&
	       (!named.port || named.port == request->site->port);
}

/* Some servers read "_" in a header's name as "-". */
static bool may_be_read_as(struct http_span name, const char *const *names)
{
	char *read = mem_ndup(name.at, name.length);

	for (char *at = read; (at = strchr(at, '_'));)
		*at = '-';
	return http_is_one_of(http_span_of(read), names);
}

static bool has_override(const struct run_request *request)
{
	struct http_span rest = request->head.fields;

	for (struct http_field field; http_next_field(&rest, &field);)
		if (may_be_read_as(field.name, overrides))
			return true;
	return false;
}

static struct request_refusal apply_rules(const struct run_request *request)
{
	const struct report_subject subject = request_subject(request);
	const struct target_text host = target_format(request->site);

	if (!http_rules_have_host(&policy.rules, request->site))
		return (struct request_refusal){ 0 };
	if (has_override(request))
		return refuse(request, FORBIDDEN,
			      "this host is limited by --allow-http, so a header may not override "
			      "the method or the path");
	if (http_rules_allow(&policy.rules, request->site, request->method, request->path))
		return (struct request_refusal){ 0 };
	if (http_path_is_ambiguous(request->path))
		return refuse(request, FORBIDDEN,
			      "this host is limited by --allow-http, so a path may not hold '.', "
			      "'..', '//' or an encoded slash");
	const struct target_text rule_host = allow_suggest(request->site);
	const char *method = mem_printf("%.20s", request->method);
	const char *rule = mem_printf("%s %s%.255s", method, rule_host.text, request->path);

	policy_report(INJECTOR_UNLISTED, &subject, NULL, "no rule of --allow-http matches it");
	return (struct request_refusal){
		FORBIDDEN,
		mem_printf("%s is limited to some methods and paths, and %s %.255s is not among "
			   "them; to allow it, run with --allow-http %s",
			   host.text, method, request->path, text_quote(rule)),
	};
}

/*
 * A server that does not expect a body may read it as the start of the next request. That request
 * would escape the rules, or take the headers of a later one, with the real value, as its own body.
 */
static bool has_unusual_body(const struct run_request *request)
{
	static const char *const usual[] = { "POST", "PUT", "PATCH", NULL };

	return request->body.stage != BODY_DONE && text_index(usual, request->method) < 0;
}

static void copy_names(struct run_request *request)
{
	struct http_span target = request->head.target;
	const struct http_span path = http_cut(&target, '?');

	request->method = must(strndup(request->head.method.at, request->head.method.length));
	request->path = must(strndup(path.at, path.length));
}

struct request_refusal request_read(struct run_request *request, const char *bytes, size_t length)
{
	/* The first two echo the request's headers, and the last would start a tunnel. */
	static const char *const forbidden[] = { "TRACE", "TRACK", "CONNECT", NULL };
	const struct http_head *head = &request->head;

	request_clear(request);
	request->last = true;
	request->text = memcpy(must(malloc(length)), bytes, length);
	const char *problem = http_head_request(request->text, length, &request->head);

	if (!problem && (!head->target.length || *head->target.at != '/' ||
			 http_has_control(head->target, false)))
		problem = "the request's target is not a path";
	if (problem)
		return refuse(request, BAD_REQUEST, problem);
	copy_names(request);
	problem = body_start(&request->body, head, false);
	if (problem)
		return refuse(request, BAD_REQUEST, problem);
	const bool is_old = http_is(head->version, "HTTP/1.0");

	/* No other upgrade is passed on, because HTTP/2 would carry requests that nothing checks.
	 */
	request->websocket = !is_old && text_equal(request->method, "GET") &&
			     request->body.stage == BODY_DONE &&
			     http_has_token(head, "upgrade", "websocket");
	request->last =
		is_old || http_has_token(head, "connection", "close") || has_unusual_body(request);
	if (!has_right_host(request))
		return refuse(request, FORBIDDEN,
			      "a request needs one Host header, which names the host that the "
			      "connection is for");
	if (http_is_one_of(head->method, forbidden))
		return refuse(request, FORBIDDEN, "cordon does not pass on this method");
	return apply_rules(request);
}

static bool is_secrets_path(const struct run_request *request, const struct secret *secret)
{
	return !secret->paths.count ||
	       (!has_override(request) &&
		http_rules_allow(&secret->paths, request->site, request->method, request->path));
}

static bool takes_value(const struct secret *secret, const struct http_field *field)
{
	return http_is_one_of(field->name, secret->headers.at) &&
	       !http_is_one_of(field->name, rewritten) && placeholder_is_in(secret, field->value);
}

uint64_t request_secrets(const struct run_request *request)
{
	uint64_t set = 0;

	list_foreach(secret, &policy.secrets) {
		struct http_span rest = request->head.fields;

		if (!request->tls || !secret->value || !secret_is_for(secret, request->site) ||
		    !is_secrets_path(request, secret))
			continue;
		for (struct http_field field; http_next_field(&rest, &field);)
			if (takes_value(secret, &field))
				set |= SECRET_BIT(secret);
	}
	return set;
}

/* Returns where the head has the credential's placeholder, as a phrase, or NULL. */
static const char *find_placeholder(const struct run_request *request, const struct secret *secret)
{
	struct http_span rest = request->head.fields;

	for (struct http_field field; http_next_field(&rest, &field);)
		if (placeholder_is_in(secret, field.value))
			return mem_printf("the header %.*s", HTTP_SPAN(field.name));
	return placeholder_is_in(secret, request->head.target) ? "the URL" : NULL;
}

static void report_miss(const struct run_request *request, const struct secret *secret)
{
	const struct report_subject subject = request_subject(request);
	const char *where = find_placeholder(request, secret);

	if (!where)
		return;
	if (!secret_is_for(secret, request->site))
		policy_report(INJECTOR_MISSED, &subject, secret, "it is meant for other hosts");
	else if (!request->tls)
		policy_report(INJECTOR_MISSED, &subject, secret, "the request used plain HTTP");
	else if (!is_secrets_path(request, secret))
		policy_report(INJECTOR_WITHHELD, &subject, secret, "it is meant for other paths");
	else
		policy_report(INJECTOR_MISSED, &subject, secret,
			      mem_printf("it is not replaced in %s", where));
}

static void write_field(struct http_field field, uint64_t secrets, struct redactor *redactor,
			struct evbuffer *out)
{
	list_foreach(secret, &policy.secrets)
		if (secrets & SECRET_BIT(secret) && takes_value(secret, &field))
			field.value = placeholder_replace(secret, field.value, redactor);
	evbuffer_add_printf(out, "%.*s: %.*s\r\n", HTTP_SPAN(field.name), HTTP_SPAN(field.value));
}

void request_write(const struct run_request *request, struct redactor *redactor,
		   struct evbuffer *out)
{
	const struct report_subject subject = request_subject(request);
	const struct http_head *head = &request->head;
	const uint64_t secrets = request_secrets(request);
	struct http_span rest = head->fields, host = { 0 };

	http_find_field(head, "host", &host);
	evbuffer_add_printf(out, "%s %.*s HTTP/1.%d\r\nHost: %.*s\r\n", request->method,
			    HTTP_SPAN(head->target), http_is(head->version, "HTTP/1.1"),
			    HTTP_SPAN(host));
	for (struct http_field field; http_next_field(&rest, &field);)
		if (!may_be_read_as(field.name, rewritten) &&
		    !(secrets && may_be_read_as(field.name, unsafe_with_value)))
			write_field(field, secrets, redactor, out);
	if (secrets)
		evbuffer_add_printf(out, "Accept-Encoding: identity\r\n");
	body_announce(head, out);
	if (request->websocket)
		evbuffer_add_printf(out, "Upgrade: websocket\r\nConnection: Upgrade\r\n");
	else if (request->last)
		evbuffer_add_printf(out, "Connection: close\r\n");
	evbuffer_add_printf(out, "\r\n");
	list_foreach(secret, &policy.secrets) {
		if (secrets & SECRET_BIT(secret))
			policy_report(INJECTOR_REPLACED, &subject, secret, NULL);
		else
			report_miss(request, secret);
	}
}
