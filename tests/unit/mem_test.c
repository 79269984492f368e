/* The arena behind mem_alloc(). */
#include "unit.h"

#include <stdint.h>

/* These fit in a chunk, fill one, and exceed one. */
static const size_t sizes[] = { 0, 1, 15, 16, 17, 1000, 200000, 256 << 10, 3, 1 << 20, 5 };

static char *filled(size_t size, char byte)
{
	char *block = mem_alloc(size);

	assert_int_equal((uintptr_t)block % _Alignof(max_align_t), 0);
	for (size_t i = 0; i < size; i++)
		assert_int_equal(block[i], 0);
	return memset(block, byte, size);
}

static void assert_holds(const char *block, size_t size, char byte)
{
	for (size_t i = 0; i < size; i++)
		assert_int_equal(block[i], byte);
}

static void blocks_are_zeroed_aligned_and_apart(void **state)
{
	const char *blocks[COUNT(sizes)];

	(void)state;
	for (size_t i = 0; i < COUNT(sizes); i++)
		blocks[i] = filled(sizes[i], (char)('a' + i));
	for (size_t i = 0; i < COUNT(sizes); i++)
		assert_holds(blocks[i], sizes[i], (char)('a' + i));
}

static void a_release_keeps_older_blocks_and_zeroes_what_is_reused(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT(sizes); i++) {
		const char *older = filled(sizes[i], 'o');
		const void *mark = mem_mark();

		for (size_t count = 0; count <= COUNT(sizes); count++) {
			for (size_t j = 0; j < count; j++)
				filled(sizes[j], 'n');
			mem_release(mark);
			assert_ptr_equal(mem_mark(), mark);
		}
		assert_holds(older, sizes[i], 'o');
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blocks_are_zeroed_aligned_and_apart),
		cmocka_unit_test(a_release_keeps_older_blocks_and_zeroes_what_is_reused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
