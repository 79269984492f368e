/* Finds secrets inside the text of a command, an argument or a URL. Runs in the supervisor. */
#include "adapter/redact.h"

#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "base/text.h"
#include "sandbox/config/secret.h"

#define SEPARATORS " \t\r\n\"'`&?;,()=:/@#|<>{}[]\\"
#define WORD_ENDS " \t\r\n\"'`;|&()"
#define VALUE_ENDS " \t\r\n\"'&)"
#define DIGITS "0123456789"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"

enum { SECRET_LENGTH = 4, PREFIXED_LENGTH = 16, RANDOM_LENGTH = 24, UUID_LENGTH = 36 };

bool redact_names_secret(const char *name)
{
	static const char *const endings[] = {
		"token",      "secret",	       "password",  "passwd", "passphrase",
		"credential", "credentials",   "key",	    "auth",   "cookie",
		"bearer",     "authorization", "signature", "_pat",
	};
	const size_t length = strlen(name);

	for (size_t i = 0; i < COUNT(endings); i++)
		if (length >= strlen(endings[i]) &&
		    strcasecmp(name + length - strlen(endings[i]), endings[i]) == 0)
			return true;
	return secret_names_password(name);
}

static bool has_token_prefix(const char *word)
{
	static const char *const prefixes[] = { "sk-",	 "sk_",		"ghp_",	  "gho_",
						"ghs_",	 "github_pat_", "glpat-", "xoxb-",
						"xoxp-", "AKIA",	"AIza",	  "eyJ" };

	for (size_t i = 0; i < COUNT(prefixes); i++)
		if (text_after(word, prefixes[i]) && strlen(word) >= PREFIXED_LENGTH)
			return true;
	return false;
}

static bool looks_random(const char *word)
{
	if (strlen(word) == UUID_LENGTH && !word[strspn(word, DIGITS "abcdef-")])
		return true;
	for (const char *at = word; *at; at += *at != '\0') {
		const size_t length = strspn(at, DIGITS UPPER LOWER);

		if (length >= RANDOM_LENGTH && strcspn(at, DIGITS) < length)
			return true;
		at += length;
	}
	return false;
}

/* Tells whether a secret follows the word `before` and the separators `gap`. */
static bool announces_secret(const char *before, const char *gap, bool is_command)
{
	static const char *const blanks[] = { "", " ", " \"", " '", NULL };
	static const char *const assignments[] = { "=",	   "=\"",   "='",     ":",
						   ": ",   "\":\"", "\": \"", "\\\":\\\"",
						   ": \"", ": '",   NULL };
	/* In a command these are comparisons. */
	static const char *const spaced[] = { " = ", " = \"", " = '", NULL };
	const bool is_scheme = text_equal(before, "Bearer") || text_equal(before, "Basic");

	if (text_index(blanks, gap) >= 0)
		return is_scheme || (*before == '-' && redact_names_secret(before));
	return redact_names_secret(before) &&
	       (text_index(assignments, gap) >= 0 || (!is_command && text_index(spaced, gap) >= 0));
}

/* A variable, a pattern, a path or another option stands where the secret would. */
static bool is_placeholder(const char *word)
{
	return strchr("$*~.-", *word) || text_equal(word, "Bearer") || text_equal(word, "Basic");
}

/* Tells whether `text` starts as the value of an Authorization header does, before its secret. */
static bool starts_with_scheme(const char *text)
{
	static const char *const schemes[] = { "bearer ",  "basic ", "token ", "apikey ",
					       "api-key ", "key ",   "bot ",   "oauth " };

	for (size_t i = 0; i < COUNT(schemes); i++)
		if (strncasecmp(text, schemes[i], strlen(schemes[i])) == 0)
			return true;
	return false;
}

const char *redact_passwords(const char *text, struct secret_scan *scan)
{
	struct buf out = { 0 };
	const char *last = "";

	for (const char *at = text; *at;) {
		const char *gap = mem_ndup(at, strspn(at, WORD_ENDS)), *start = at + strlen(gap);
		const char *word = mem_ndup(start, strcspn(start, WORD_ENDS));

		if (strpbrk(gap, ";|&)\n"))
			*scan = (struct secret_scan){ 0 };
		/* A quote does not end a word, as in -p'PASSWORD'. */
		const bool joined = at != text && (text_equal(gap, "'") || text_equal(gap, "\""));
		const char *whole = joined ? mem_printf("%s%s", last, word) : word;
		const char *found = secret_password_in(scan, whole);
		const size_t tail = found ? strlen(found) : 0;
		const char *password =
			found ? word + (tail < strlen(word) ? strlen(word) - tail : 0) : NULL;

		last = word;
		buf_puts(&out, gap);
		at = start + strlen(word);
		if (!password || strchr("$*:", *password)) {
			buf_puts(&out, word);
			continue;
		}
		/* A password in quotes goes on to the closing one. */
		const char *quote = *gap && strchr("\"'", start[-1]) ? strchr(at, start[-1]) : NULL;

		buf_printf(&out, "%.*s" REDACTED, (int)(password - word), word);
		at = quote ? quote : at + strcspn(at, " \t\r\n)\"'");
	}
	return buf_text(&out);
}

const char *redact_text(const char *text, const char *previous, bool is_command)
{
	const char *at = secret_strip_urls(text), *before = previous;
	struct buf out = { 0 };
	bool in_url = false;

	while (*at) {
		const char *gap = mem_ndup(at, strspn(at, SEPARATORS)), *start = at + strlen(gap);
		const char *word = mem_ndup(start, strcspn(start, SEPARATORS));
		/* A digest or a commit pins a version, and is no secret. */
		const bool pins = text_equal(before, "sha256") || strpbrk(gap, "@#");
		const size_t length = strcspn(start, VALUE_ENDS);
		const bool expected = announces_secret(before, gap, is_command);
		const bool scheme = expected && starts_with_scheme(start);
		const bool announced = expected && !scheme && !is_placeholder(word) &&
				       (length >= SECRET_LENGTH || secret_names_password(before));

		in_url = strstr(gap, "://") || (in_url && !strpbrk(gap, " \t\n"));
		const bool random = (in_url || (is_command && !strchr(gap, '/'))) && !pins &&
				    looks_random(word);

		buf_puts(&out, gap);
		buf_puts(&out, announced || random || has_token_prefix(word) ? REDACTED : word);
		at = start + (announced ? length : strlen(word));
		before = scheme ? "Bearer" : word;
	}
	return buf_text(&out);
}

const char *redact_reference(const char *text)
{
	static const char *const forms[][2] = {
		{ "${env:", "}" }, { "${", "}" }, { "{env:", "}" }, { "$", "" }
	};
	const char *value = text_after(text, "Bearer ") ? text + strlen("Bearer ") : text;

	for (size_t i = 0; i < COUNT(forms); i++) {
		const char *name = text_after(value, forms[i][0]);
		const size_t length = name ? strspn(name, UPPER DIGITS "_") : 0;

		if (length && text_equal(name + length, forms[i][1]))
			return mem_ndup(name, length);
	}
	return NULL;
}
