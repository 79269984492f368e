/* Makes placeholders. Runs in the supervisor. */
#include "secrets/placeholder.h"

#include <sodium.h>
#include <string.h>

#include "base/buf.h"
#include "base/digest.h"
#include "base/text.h"

/*
 * Claude Code asks about each key whose last 20 characters it has not seen, so those are always
 * the same. They also tell a person what the value is.
 */
#define ENDING "CordonPlaceholder000"
#define DISTANT_EXPIRY 4102444800 /* The year 2100. */
#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING

enum { RANDOM_LEAST = 12, LENGTH_LIMIT = 256 };

/* The prefixes of tools' tokens. Those of agents' keys are in their profiles. */
static const char *const known_prefixes[] = { "github_pat_", "ghp_",	 "gho_",    "ghu_",
					      "ghs_",	     "glpat-",	 "npm_",    "pypi-",
					      "hf_",	     "xoxb-",	 "xoxp-",   "sk-",
					      "sk_live_",    "sk_test_", "Bearer ", "token " };

static const char *longer_prefix(const char *real, const char *best, const char *prefix)
{
	return text_after(real, prefix) && strlen(prefix) > strlen(best) ? prefix : best;
}

static const char *random_text(size_t length)
{
	static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz012345";
	unsigned char *text = mem_alloc(length + 1);

	randombytes_buf(text, length);
	for (size_t i = 0; i < length; i++)
		text[i] = (unsigned char)letters[text[i] % (sizeof(letters) - 1)];
	return (const char *)text;
}

static const char *encoded(const char *text)
{
	const size_t size = sodium_base64_encoded_len(strlen(text), BASE64);

	return sodium_bin2base64(mem_alloc(size), size, (const unsigned char *)text, strlen(text),
				 BASE64);
}

json_t *placeholder_jwt_claims(const char *token)
{
	const struct strv parts = strv_split(token, '.');
	size_t length;

	if (parts.count < 2 || parts.count > 3 || !text_after(token, "eyJ"))
		return NULL;
	const size_t size = strcspn(parts.at[1], "=");
	unsigned char *text = mem_alloc(size + 1);

	if (sodium_base642bin(text, size, parts.at[1], size, NULL, &length, NULL, BASE64) < 0)
		return NULL;
	auto_json *claims = json_loadb((const char *)text, length, 0, NULL);

	return json_is_object(claims) ? json_incref(claims) : NULL;
}

const char *placeholder_fixed(const char *prefix, const char *seed)
{
	return mem_printf("%s%s" ENDING, prefix, digest_key(seed));
}

const char *placeholder_jwt(json_t *claims, const char *seed)
{
	json_object_set_new(claims, "exp", json_integer(DISTANT_EXPIRY));
	return mem_printf("%s.%s.%s", encoded("{\"alg\":\"RS256\",\"typ\":\"JWT\"}"),
			  encoded(json_line(claims)), placeholder_fixed("", seed));
}

const char *placeholder_for(const char *real, const struct strv *prefixes)
{
	auto_json *claims = placeholder_jwt_claims(real);
	const char *prefix = "";

	if (claims) {
		json_object_clear(claims);
		return placeholder_jwt(claims, random_text(RANDOM_LEAST));
	}
	for (size_t i = 0; i < COUNT(known_prefixes); i++)
		prefix = longer_prefix(real, prefix, known_prefixes[i]);
	strv_foreach(each, prefixes)
		prefix = longer_prefix(real, prefix, each);
	const size_t fixed = strlen(prefix) + strlen(ENDING), length = strnlen(real, LENGTH_LIMIT);

	return mem_printf(
		"%s%s" ENDING, prefix,
		random_text(length > fixed + RANDOM_LEAST ? length - fixed : RANDOM_LEAST));
}
