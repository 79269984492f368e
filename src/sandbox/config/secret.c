/* Rules of thumb for secrets. They err on the side of leaving a value out. Runs in the supervisor.
 */
#include "sandbox/config/secret.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

#define SEPARATORS " \t\r\n\"',|"

enum { RANDOM_LENGTH = 16 };

bool secret_name_suggests(const char *name)
{
	static const char *const words[] = { "token",	   "secret",	 "passw",
					     "passphrase", "credential", "key",
					     "auth",	   "cookie",	 "bearer" };

	for (size_t i = 0; i < COUNT(words); i++)
		if (strcasestr(name, words[i]))
			return true;
	return false;
}

const char *secret_strip_urls(const char *text)
{
	struct buf out = { 0 };

	for (const char *mark; (mark = strstr(text, "://"));) {
		const char *start = mark + strlen("://");
		const char *authority = mem_ndup(start, strcspn(start, "/ \t\r\n\"'<>"));
		const char *at = strrchr(authority, '@'), *colon = strchr(authority, ':');

		buf_add(&out, text, (size_t)(start - text));
		/* Over HTTP, a token is often given as the user name. */
		const bool kept = at && text_ends(out.data, "ssh://") && !(colon && colon < at);

		text = at && !kept ? start + (at + 1 - authority) : start;
	}
	buf_puts(&out, text);
	return buf_text(&out);
}

bool secret_looks_random(const char *text)
{
	size_t letters = 0, digits = 0;

	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		letters = isalnum(*at) ? letters + !isdigit(*at) : 0;
		digits = isalnum(*at) ? digits + !!isdigit(*at) : 0;
		if (letters && digits && letters + digits >= RANDOM_LENGTH)
			return true;
	}
	return false;
}

static bool word_may_hold_secret(const char *word)
{
	static const char *const options[] = { "--token",   "token=",  "--passw",
					       "password=", "secret=", "key=" };
	const char *scheme = strstr(word, "://"), *at = strrchr(word, '@');
	const char *rest = scheme ? scheme + strlen("://") : word;
	const char *colon = strchr(rest, ':'), *path = scheme ? strchr(rest, '/') : NULL;

	for (size_t i = 0; i < COUNT(options); i++)
		if (strcasestr(word, options[i]))
			return true;
	if (at && colon && colon < at)
		return true;
	/* Some registries take a token in the path; conda's follows /t/. */
	return scheme && (strpbrk(rest, "?#") ||
			  (path && (strstr(path, "/t/") || secret_looks_random(path))));
}

const char *secret_clean(const char *text)
{
	const char *stripped = secret_strip_urls(text);
	bool after_url = false;

	if (strchr(stripped, '\\'))
		return NULL;
	for (const char *at = stripped; *at; at += strspn(at, SEPARATORS)) {
		const char *word = mem_ndup(at, strcspn(at, SEPARATORS));
		const bool url = strstr(word, "://");

		/* The "@" after a password that holds a space or a quote is in a later word. */
		if (word_may_hold_secret(word) || (after_url && !url && strchr(word, '@')))
			return NULL;
		after_url |= url;
		at += strlen(word);
	}
	return stripped;
}
