/* An arena: allocations lie on one stack, so that mem_release() can free the newest ones. */
#include "base/mem.h"
#include "base/error.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/*
 * Allocations are cut from chunks. AddressSanitizer sees only the ends of a chunk, so in its builds
 * each allocation gets its own.
 */
#ifdef MEM_ONE_CHUNK_EACH
enum { CHUNK_SIZE = 0 };
#else
enum { CHUNK_SIZE = 256 << 10 };
#endif

enum { ALIGNMENT = _Alignof(max_align_t) };

struct chunk {
	struct chunk *older;
	size_t size, used;
	_Alignas(ALIGNMENT) char bytes[]; /* Those past `used` are zero. */
};

static struct chunk *newest;

static _Noreturn void exhausted(void)
{
	(void)fputs("cordon: out of memory\n", stderr);
	_exit(EXIT_REFUSED);
}

static void add_chunk(size_t size)
{
	struct chunk *chunk = size < SIZE_MAX / 2 ? calloc(1, sizeof(*chunk) + size) : NULL;

	if (!chunk)
		exhausted();
	chunk->older = newest;
	chunk->size = size;
	newest = chunk;
}

void *mem_alloc(size_t size)
{
	size_t start = newest ? (newest->used + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : 0;

	if (!newest || start >= newest->size || size > newest->size - start) {
		add_chunk(size > CHUNK_SIZE ? size : CHUNK_SIZE);
		start = 0;
	}
	newest->used = start + size;
	return newest->bytes + start;
}

char *mem_ndup(const char *bytes, size_t length)
{
	char *copy = mem_alloc(length + 1);

	if (length)
		memcpy(copy, bytes, length);
	return copy;
}

char *mem_dup(const char *text)
{
	return mem_ndup(text, strlen(text));
}

char *mem_vprintf(const char *format, va_list args)
{
	char *made;
	const int length = vasprintf(&made, format, args);

	if (length < 0)
		exhausted();
	char *text = mem_ndup(made, (size_t)length);

	free(made);
	return text;
}

char *mem_printf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = mem_vprintf(format, args);

	va_end(args);
	return text;
}

/* A loop whose mark lay near the end of a chunk would allocate and free a chunk in every pass. */
const void *mem_mark(void)
{
	if (!newest || newest->used + CHUNK_SIZE / 4 > newest->size)
		add_chunk(CHUNK_SIZE);
	return newest->bytes + newest->used;
}

void mem_release(const void *mark)
{
	while (newest) {
		struct chunk *chunk = newest;
		const uintptr_t kept = (uintptr_t)mark - (uintptr_t)chunk->bytes;

		if (kept <= chunk->used) {
			memset(chunk->bytes + kept, 0, chunk->used - kept);
			chunk->used = kept;
			return;
		}
		newest = chunk->older;
		free(chunk);
	}
}

/*
 * The capacity is not stored, because it follows from the count: it starts at 8 and doubles at each
 * power of two. An extra zeroed element is always allocated, which terminates a string vector.
 */
void *mem_grow(void *array, size_t count, size_t size)
{
	if (array && (count < 8 || (count & (count - 1))))
		return array;
	void *larger = mem_alloc(((count < 8 ? 8 : count * 2) + 1) * size);

	if (array)
		memcpy(larger, array, count * size);
	return larger;
}
