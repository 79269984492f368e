/* Finds real values in a server's bytes and overwrites them, in cordon-injector. */
#include "libexec/injector/redact.h"

#include <ctype.h>
#include <openssl/crypto.h>
#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

enum {
	SHORT_VALUE = 8,
	/*
	 * Bytes are held back if they start like a value, by this many characters. The run can see
	 * a delay, so comparing more would let it guess a value one character at a time.
	 */
	TELLING_LENGTH = 2,
};

void redactor_add(struct redactor *redactor, const struct secret *secret, const char *text)
{
	const size_t length = strlen(text);

	for (const struct needle *known = redactor->needles; known; known = known->next)
		if (text_equal(known->text, text))
			return;
	if (!length)
		return;
	struct needle *needle = must(malloc(sizeof(*needle) + length + 1));

	*needle = (struct needle){ redactor->needles, secret, length };
	memcpy(needle->text, text, length + 1);
	redactor->needles = needle;
}

static void add_forms(struct redactor *redactor, const struct secret *secret, const char *value)
{
	struct buf url = { 0 }, json = { 0 }, json_with_slashes = { 0 };

	if (!value)
		return;
	for (const char *at = value; *at; at++) {
		if (isalnum((unsigned char)*at) || strchr("-._~", *at))
			buf_add(&url, at, 1);
		else
			buf_printf(&url, "%%%02X", (unsigned char)*at);
		buf_add(&json, "\\", *at == '"' || *at == '\\');
		buf_add(&json, at, 1);
		buf_add(&json_with_slashes, "\\", *at == '"' || *at == '\\' || *at == '/');
		buf_add(&json_with_slashes, at, 1);
	}
	redactor_add(redactor, secret, value);
	redactor_add(redactor, secret, buf_text(&url));
	redactor_add(redactor, secret, buf_text(&json));
	redactor_add(redactor, secret, buf_text(&json_with_slashes));
}

void redactor_add_site(struct redactor *redactor, const struct target *site)
{
	list_foreach(secret, &policy.secrets) {
		if (!secret_is_for(secret, site))
			continue;
		add_forms(redactor, secret, secret->value);
		add_forms(redactor, secret, secret->previous);
	}
}

void redactor_clear(struct redactor *redactor)
{
	for (struct needle *needle; (needle = redactor->needles); free(needle)) {
		redactor->needles = needle->next;
		OPENSSL_cleanse(needle->text, needle->length);
	}
	*redactor = (struct redactor){ 0 };
}

static bool is_sought(const struct redactor *redactor, const struct needle *needle)
{
	return redactor->is_error || needle->length >= SHORT_VALUE;
}

void redact(struct redactor *redactor, char *bytes, size_t length)
{
	for (const struct needle *needle = redactor->needles; needle; needle = needle->next) {
		if (!is_sought(redactor, needle) || length < needle->length)
			continue;
		for (char *at = bytes;
		     (at = memmem(at, length - (size_t)(at - bytes), needle->text, needle->length));
		     at += needle->length) {
			memset(at, '*', needle->length);
			redactor->found |= SECRET_BIT(needle->secret);
		}
	}
}

/* A streamed event ends in a newline or a bracket, so it is never held back. */
static size_t undecided(const struct needle *needle, const char *bytes, size_t length)
{
	size_t held = 0;

	for (size_t tail = 1; tail <= length && tail < needle->length; tail++) {
		const char *at = bytes + length - tail;

		if (!isalnum((unsigned char)*at) && !memchr(needle->text, *at, needle->length))
			break;
		if (memcmp(at, needle->text, tail < TELLING_LENGTH ? tail : TELLING_LENGTH) == 0)
			held = tail;
	}
	return held;
}

size_t redact_undecided(const struct redactor *redactor, const char *bytes, size_t length)
{
	size_t most = 0;

	for (const struct needle *needle = redactor->needles; needle; needle = needle->next) {
		const size_t held =
			is_sought(redactor, needle) ? undecided(needle, bytes, length) : 0;

		most = held > most ? held : most;
	}
	return most;
}
