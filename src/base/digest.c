/* Computes digests with libsodium's crypto_generichash(), in any process. */
#include "base/digest.h"

#include <fcntl.h>
#include <sodium.h>
#include <string.h>

#include "base/fd.h"
#include "base/mem.h"

enum { DIGEST_SIZE = 32 };

static char *hexadecimal(const unsigned char digest[DIGEST_SIZE])
{
	const size_t size = 2 * DIGEST_SIZE + 1;

	return sodium_bin2hex(mem_alloc(size), size, digest, DIGEST_SIZE);
}

/*
 * sodium_init() is skipped here. For hashing it only selects faster code, and on short input it
 * costs a launch more time than it saves.
 */
const char *digest_bytes(const void *bytes, size_t length)
{
	unsigned char digest[DIGEST_SIZE];

	crypto_generichash(digest, sizeof(digest), bytes, length, NULL, 0);
	return hexadecimal(digest);
}

const char *digest_key(const char *text)
{
	return mem_ndup(digest_bytes(text, strlen(text)), 16);
}

const char *digest_file(const char *path, struct error *err)
{
	auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	unsigned char chunk[65536], digest[DIGEST_SIZE];
	crypto_generichash_state state;
	ssize_t count = -1;

	if (fd >= 0 && sodium_init() >= 0) {
		crypto_generichash_init(&state, NULL, 0, sizeof(digest));
		while ((count = fd_read_all(fd, chunk, sizeof(chunk))) > 0)
			crypto_generichash_update(&state, chunk, (size_t)count);
	}
	if (count < 0) {
		error_sys(err, "read", path);
		return NULL;
	}
	crypto_generichash_final(&state, digest, sizeof(digest));
	return hexadecimal(digest);
}
