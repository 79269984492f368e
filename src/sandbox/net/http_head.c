/* Parses untrusted HTTP/1 heads into spans, in cordon-door and cordon-injector. */
#include "sandbox/net/http_head.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

struct http_span http_span_of(const char *text)
{
	return (struct http_span){ text, strlen(text) };
}

struct http_span http_cut(struct http_span *rest, char separator)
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
	struct http_span line = http_cut(rest, '\n');

	if (line.length && line.at[line.length - 1] == '\r')
		line.length--;
	return line;
}

bool http_skip(struct http_span *span, const char *prefix)
{
	const size_t length = strlen(prefix);

	if (span->length < length || strncasecmp(span->at, prefix, length) != 0)
		return false;
	span->at += length;
	span->length -= length;
	return true;
}

bool http_is(struct http_span span, const char *word)
{
	return http_skip(&span, word) && !span.length;
}

bool http_is_one_of(struct http_span span, const char *const *words)
{
	for (; words && *words; words++)
		if (http_is(span, *words))
			return true;
	return false;
}

struct http_span http_trim(struct http_span span)
{
	while (http_skip(&span, " ") || http_skip(&span, "\t"))
		continue;
	while (span.length && isblank((unsigned char)span.at[span.length - 1]))
		span.length--;
	return span;
}

bool http_is_token(struct http_span span)
{
	for (size_t i = 0; i < span.length; i++)
		if (!isalnum((unsigned char)span.at[i]) &&
		    !(span.at[i] && strchr("!#$%&'*+-.^_`|~", span.at[i])))
			return false;
	return span.length > 0;
}

bool http_has_control(struct http_span span, bool tabs_allowed)
{
	for (size_t i = 0; i < span.length; i++)
		if (iscntrl((unsigned char)span.at[i]) && !(tabs_allowed && span.at[i] == '\t'))
			return true;
	return false;
}

static bool parse_number(struct http_span span, int64_t least, int64_t most, int64_t *value)
{
	char text[20] = "";

	if (span.length >= sizeof(text) || http_has_control(span, false))
		return false;
	memcpy(text, span.at, span.length);
	return number_parse(text, least, most, value);
}

/* Some clients send an empty line before a request, which a server ignores (RFC 9112, 2.2). */
static struct http_span after_empty_lines(struct http_span span)
{
	while (http_skip(&span, "\r\n") || http_skip(&span, "\n"))
		continue;
	return span;
}

size_t http_head_length(const char *bytes, size_t length)
{
	struct http_span rest = after_empty_lines((struct http_span){ bytes, length });

	while (rest.length)
		if (!cut_line(&rest).length && rest.at[-1] == '\n')
			return length - rest.length;
	return 0;
}

bool http_next_field(struct http_span *rest, struct http_field *field)
{
	struct http_span line = cut_line(rest);

	if (!line.length)
		return false;
	const bool has_colon = memchr(line.at, ':', line.length);

	/* A line without a colon gets an empty name, which parse_fields() rejects. */
	field->name = has_colon ? http_cut(&line, ':') : (struct http_span){ line.at, 0 };
	field->value = http_trim(line);
	return true;
}

/*
 * Validates the headers and finds the body's length. A head that states the length twice is
 * rejected, because two parsers could disagree on where the message ends (request smuggling). A
 * folded header is rejected too, since its name starts with a blank.
 */
static const char *parse_fields(struct http_head *head)
{
	struct http_span rest = head->fields;
	int64_t length = 0;

	for (struct http_field field; http_next_field(&rest, &field);) {
		const bool sized = http_is(field.name, "content-length");
		const bool encoded = http_is(field.name, "transfer-encoding");

		if (!http_is_token(field.name) || http_has_control(field.value, true))
			return "a header line is malformed";
		if ((sized || encoded) && (head->sized || head->encoded))
			return "the body's length is given twice";
		if (sized && !parse_number(field.value, 0, INT64_MAX / 16, &length))
			return "Content-Length is not a number";
		if (encoded)
			head->coding = field.value;
		head->sized |= sized;
		head->encoded |= encoded;
	}
	head->length = (uint64_t)length;
	return NULL;
}

static bool is_version(struct http_span span)
{
	return http_is(span, "HTTP/1.1") || http_is(span, "HTTP/1.0");
}

const char *http_head_request(const char *bytes, size_t length, struct http_head *head)
{
	*head = (struct http_head){ .fields = after_empty_lines(
					    (struct http_span){ bytes, length }) };
	struct http_span line = cut_line(&head->fields);

	head->method = http_cut(&line, ' ');
	head->target = http_cut(&line, ' ');
	head->version = line;
	if (!http_is_token(head->method) || !is_version(head->version))
		return "the first line is not an HTTP/1 request";
	return parse_fields(head);
}

const char *http_head_response(const char *bytes, size_t length, struct http_head *head)
{
	*head = (struct http_head){ .fields = { bytes, length } };
	struct http_span line = cut_line(&head->fields);
	int64_t status;

	head->version = http_cut(&line, ' ');
	if (!is_version(head->version) || !parse_number(http_cut(&line, ' '), 100, 999, &status) ||
	    http_has_control(line, true))
		return "the first line is not an HTTP/1 response";
	head->status = (int)status;
	head->reason = line;
	return parse_fields(head);
}

size_t http_find_field(const struct http_head *head, const char *name, struct http_span *value)
{
	struct http_span rest = head->fields;
	size_t count = 0;

	for (struct http_field field; http_next_field(&rest, &field);) {
		if (!http_is(field.name, name))
			continue;
		count++;
		if (value)
			*value = field.value;
	}
	return count;
}

bool http_has_token(const struct http_head *head, const char *name, const char *token)
{
	struct http_span rest = head->fields;

	for (struct http_field field; http_next_field(&rest, &field);)
		while (http_is(field.name, name) && field.value.length)
			if (http_is(http_trim(http_cut(&field.value, ',')), token))
				return true;
	return false;
}
