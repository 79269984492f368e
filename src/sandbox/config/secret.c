/* Rules of thumb for secrets. They err on the side of leaving a value out. Runs in the supervisor.
 */
#include "sandbox/config/secret.h"

#include <string.h>

#include "base/buf.h"
#include "base/text.h"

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
