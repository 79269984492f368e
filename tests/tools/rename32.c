/*
 * Renames a file with the rename() of 32-bit x86, and prints "ok" or the error.
 *
 * usage: rename32 OLD NEW
 *
 * Each register has a bit set in its upper half, which the kernel ignores, and the second path ends
 * at the last byte that is mapped.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "i386.h"

enum { FAILED = 99, LOW = 0x20000000, PAGE = 4096, I386_RENAME = 38 };

int main(int argc, char **argv)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is what is being tested. */
	char *page = mmap((void *)(long)LOW, PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (argc != 3 || page == MAP_FAILED || strlen(argv[1]) + strlen(argv[2]) + 2 > PAGE)
		return FAILED;
	char *last = page + PAGE - strlen(argv[2]) - 1;

	memcpy(page, argv[1], strlen(argv[1]) + 1);
	memcpy(last, argv[2], strlen(argv[2]) + 1);
	const long high = (long)(1LL << 32);
	const long arguments[5] = { (long)page | high, (long)last | high };
	const long result = i386_call(I386_RENAME, arguments, 0);

	puts(result < 0 ? strerrorname_np((int)-result) : "ok");
	return 0;
}
