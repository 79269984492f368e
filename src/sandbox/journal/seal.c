/* Adds and checks the digest at the end of a line, in the cordon process. */
#include "sandbox/journal/seal.h"

#include <string.h>

#include "base/buf.h"
#include "base/digest.h"

static struct seal next_seal(const struct seal *previous, const char *body, size_t length)
{
	const void *mark = mem_mark();
	struct buf bytes = { 0 };
	struct seal next;

	buf_puts(&bytes, previous->hex);
	buf_add(&bytes, body, length);
	memcpy(next.hex, digest_bytes(bytes.data, bytes.length), sizeof(next.hex));
	mem_release(mark);
	return next;
}

const char *seal_line(const json_t *entry, struct seal *seal)
{
	const char *text = json_line(entry);
	const size_t length = strlen(text) - 1; /* Without the closing brace. */

	*seal = next_seal(seal, text, length);
	return mem_printf("%.*s" SEAL_KEY "%s\"}\n", (int)length, text, seal->hex);
}

bool seal_read(const char *line, size_t length, struct seal *seal)
{
	struct seal stated = { 0 };

	if (length < SEAL_LENGTH)
		return false;
	const char *key = line + length - SEAL_LENGTH, *digits = key + strlen(SEAL_KEY);

	memcpy(stated.hex, digits, SEAL_DIGITS);
	if (memcmp(key, SEAL_KEY, strlen(SEAL_KEY)) != 0 ||
	    strspn(stated.hex, "0123456789abcdef") != SEAL_DIGITS ||
	    memcmp(digits + SEAL_DIGITS, "\"}", 2) != 0)
		return false;
	*seal = stated;
	return true;
}

bool seal_check(const char *line, size_t length, struct seal *seal)
{
	const struct seal previous = *seal;

	return seal_read(line, length, seal) &&
	       strcmp(next_seal(&previous, line, length - SEAL_LENGTH).hex, seal->hex) == 0;
}
