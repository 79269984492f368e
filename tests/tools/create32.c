/*
 * Creates a file with the openat2() of 32-bit x86, and prints "ok" or the error.
 *
 * usage: create32 FILE MODE
 *
 * The register that points to the mode has a bit set in its upper half, which the kernel ignores.
 * With that bit it points to a harmless mode, so a check that reads the wrong address is misled.
 */
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "i386.h"

enum { FAILED = 99, LOW = 0x20000000, NAME_LIMIT = 256 };

struct page {
	struct open_how how;
	char name[NAME_LIMIT];
};

static struct page *page_at(long long address, unsigned long mode)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is what is being tested. */
	struct page *page = mmap((void *)(long)address, sizeof(*page), PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (page == MAP_FAILED)
		exit(FAILED);
	page->how = (struct open_how){ .flags = O_CREAT | O_WRONLY, .mode = mode };
	return page;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return FAILED;
	struct page *real = page_at(LOW, strtoul(argv[2], NULL, 8));
	const struct page *decoy = page_at(LOW | 1LL << 32, 0644);

	snprintf(real->name, sizeof(real->name), "%s", argv[1]);
	const long arguments[5] = { AT_FDCWD, (long)real->name, (long)decoy, sizeof(real->how) };
	const long result = i386_call(I386_OPENAT2, arguments, 0);

	puts(result < 0 ? strerrorname_np((int)-result) : "ok");
	return 0;
}
