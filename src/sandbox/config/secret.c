/* Rules of thumb for secrets. They err on the side of leaving a value out. Runs in the supervisor.
 */
#include "sandbox/config/secret.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "base/text.h"

#define SEPARATORS " \t\r\n\"',|"
#define URL_ENDS " \t\r\n\"'<>"
#define DIGITS "0123456789"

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

bool secret_name_is_key(const char *name)
{
	return text_ends(name, "KEY") || text_ends(name, "TOKEN") || text_ends(name, "SECRET") ||
	       text_ends(name, "PASSWORD");
}

bool secret_names_password(const char *name)
{
	static const char *const endings[] = { "pass", "pwd", "pw" };

	for (size_t i = 0; i < COUNT(endings); i++) {
		if (strlen(name) < strlen(endings[i]))
			continue;
		const char *end = name + strlen(name) - strlen(endings[i]);

		if (strcasecmp(end, endings[i]) == 0 &&
		    (end == name || !isalpha((unsigned char)end[-1]) ||
		     (*end == 'P' && islower((unsigned char)end[-1]))))
			return true;
	}
	return false;
}

struct password_option {
	const char *program, *flag;
	bool attached; /* The word after a bare flag is no password. */
};

static const struct password_option password_options[] = {
	{ "mysql", "-p", true },   { "mysqldump", "-p", true },	   { "mysqladmin", "-p", true },
	{ "mariadb", "-p", true }, { "mariadb-dump", "-p", true }, { "sshpass", "-p", false },
	{ "mongo", "-p", false },  { "mongosh", "-p", false },	   { "mongodump", "-p", false },
	{ "login", "-p", false },  { "redis-cli", "-a", false },   { "sqlcmd", "-P", false },
};

/* Tells whether `text` is two numbers with a colon, such as a user and a group, or two ports. */
static bool is_number_pair(const char *text)
{
	return strchr(text, ':') && !text[strspn(text, DIGITS ":")];
}

static const char *login_password(const char *before, const char *word)
{
	static const char *const options[] = { "-u", "-U", "--user", "--proxy-user", NULL };
	static const char *const schemes[] = { "npm", "jsr", "github", "mailto", NULL };
	const char *colon = strchr(word, ':'), *at = colon ? strrchr(colon, '@') : NULL;

	/* A "%" there belongs to a format. */
	if (!colon || !colon[1] || text_after(colon, "://") ||
	    strcspn(word, "%") <= (size_t)(colon + 1 - word))
		return NULL;
	const char *attached =
		text_after(word, "--user=") ? word + strlen("--user=") : text_after(word, "-u");

	if (attached || text_index(options, before) >= 0)
		return is_number_pair(attached ? attached : word) ? NULL : colon + 1;
	/* A revision, an image and a package can have the same shape. */
	if (!at || at == colon + 1 || at[1] == '{' || text_after(at, "@sha256:") ||
	    text_index(schemes, mem_ndup(word, (size_t)(colon - word))) >= 0)
		return NULL;
	return colon + 1;
}

const char *secret_password_in(struct secret_scan *scan, const char *word)
{
	const struct password_option *option = scan->option;
	const char *before = scan->before ? scan->before : "", *slash = strrchr(word, '/');
	const char *password = option ? text_after(word, option->flag) : NULL;

	scan->before = word;
	if (option && !option->attached && text_equal(before, option->flag))
		password = word;
	if (password && *password && !is_number_pair(password)) {
		scan->option = NULL;
		return password;
	}
	for (size_t i = 0; i < COUNT(password_options); i++)
		if (text_equal(slash ? slash + 1 : word, password_options[i].program))
			scan->option = &password_options[i];
	return login_password(before, word);
}

/* Returns a URL's login and host. Where no port follows a colon, a "/" is part of a password. */
static const char *authority_at(const char *start)
{
	const char *plain = mem_ndup(start, strcspn(start, "/" URL_ENDS));
	const char *colon = strchr(plain, ':');
	const bool cut_short = colon && !strpbrk(plain, "@[") && !strchr("$*{", colon[1]) &&
			       colon[1 + strspn(colon + 1, DIGITS)];

	return cut_short ? mem_ndup(start, strcspn(start, URL_ENDS)) : plain;
}

const char *secret_strip_urls(const char *text)
{
	struct buf out = { 0 };

	for (const char *mark; (mark = strstr(text, "://"));) {
		const char *start = mark + strlen("://");
		const char *authority = authority_at(start);
		const char *at = strrchr(authority, '@'), *colon = strchr(authority, ':');

		buf_add(&out, text, (size_t)(start - text));
		/* Over HTTP, a token is often given as the user name. */
		const bool kept = at && text_ends(out.data, "ssh://") && !(colon && colon < at);

		text = at && !kept ? start + (at + 1 - authority) : start;
	}
	buf_puts(&out, text);
	return buf_text(&out);
}

bool secret_has_mixed_run(const char *text, size_t length)
{
	size_t letters = 0, digits = 0;

	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		letters = isalnum(*at) ? letters + !isdigit(*at) : 0;
		digits = isalnum(*at) ? digits + !!isdigit(*at) : 0;
		if (letters && digits && letters + digits >= length)
			return true;
	}
	return false;
}

bool secret_looks_random(const char *text)
{
	return secret_has_mixed_run(text, RANDOM_LENGTH);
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
