/* Replaces a placeholder in an untrusted header value, in cordon-injector. */
#include "libexec/injector/placeholder.h"

#include <sodium.h>
#include <string.h>

#include "sandbox/net/upstream.h"

static const char *find(const struct secret *secret, struct http_span text)
{
	return memmem(text.at, text.length, secret->placeholder, strlen(secret->placeholder));
}

/* Returns the USER:PASSWORD of a Basic value, or an empty span for any other value. */
static struct http_span decode_basic(struct http_span value)
{
	size_t length = 0;

	if (!http_skip(&value, "Basic "))
		return http_span_of("");
	unsigned char *decoded = mem_alloc(value.length + 1);

	if (sodium_base642bin(decoded, value.length, value.at, value.length, " =", &length, NULL,
			      sodium_base64_VARIANT_ORIGINAL_NO_PADDING) < 0 ||
	    memchr(decoded, '\0', length))
		return http_span_of("");
	return (struct http_span){ (const char *)decoded, length };
}

bool placeholder_is_in(const struct secret *secret, struct http_span value)
{
	return find(secret, value) || find(secret, decode_basic(value));
}

static struct http_span replace(const struct secret *secret, struct http_span text)
{
	const char *at = find(secret, text);

	if (!at)
		return text;
	const char *after = at + strlen(secret->placeholder);

	return http_span_of(mem_printf("%.*s%s%.*s", (int)(at - text.at), text.at, secret->value,
				       (int)(text.at + text.length - after), after));
}

struct http_span placeholder_replace(const struct secret *secret, struct http_span value,
				     struct redactor *redactor)
{
	if (find(secret, value))
		return replace(secret, value);
	const struct http_span plain = replace(secret, decode_basic(value));
	const char *basic = upstream_basic(plain.at, plain.length);
	const char *encoded = basic + strlen("Basic ");

	redactor_add(redactor, secret, mem_ndup(encoded, strcspn(encoded, "=")));
	return http_span_of(basic);
}
