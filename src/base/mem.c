/* Keeps a process's allocations on one stack, so that mem_release() can free the newest ones. */
#include "base/mem.h"
#include "base/error.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each block is its own calloc(), so that the sanitizers can detect an overrun of any block. */
union block {
	union block *older;
	max_align_t alignment;
};

static union block *newest;

static _Noreturn void exhausted(void)
{
	(void)fputs("cordon: out of memory\n", stderr);
	_exit(EXIT_REFUSED);
}

void *mem_alloc(size_t size)
{
	union block *block = size < SIZE_MAX / 2 ? calloc(1, sizeof(*block) + size) : NULL;

	if (!block)
		exhausted();
	block->older = newest;
	newest = block;
	return block + 1;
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

const void *mem_mark(void)
{
	return newest;
}

void mem_release(const void *mark)
{
	while (newest && newest != mark) {
		union block *block = newest;

		newest = block->older;
		free(block);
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
