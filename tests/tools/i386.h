/* Lets a 64-bit test tool make a system call through the table of 32-bit x86. */
#pragma once

#include <errno.h>

enum { I386_SOCKET = 359, I386_OPENAT2 = 437 };

/* Returns the kernel's result, which is a negative errno on failure. All 64 bits are passed. */
static inline long i386_call(long number, const long arguments[5], long sixth)
{
#ifdef __x86_64__
	/* The sixth argument goes in the frame pointer's register, which has no constraint. */
	__asm__ volatile("xchg %1, %%rbp; int $0x80; xchg %1, %%rbp"
			 : "+a"(number), "+&r"(sixth)
			 : "b"(arguments[0]), "c"(arguments[1]), "d"(arguments[2]),
			   "S"(arguments[3]), "D"(arguments[4])
			 : "r8", "r9", "r10", "r11", "memory", "cc");
	return (int)number;
#else
	(void)number, (void)arguments, (void)sixth;
	return -ENOSYS;
#endif
}
