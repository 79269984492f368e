/*
 * Tries to reach 127.0.0.1 with the socket calls of 32-bit x86, and prints each call's errno or 0.
 *
 * usage: socket32 PORT
 */
#include <arpa/inet.h>
#include <linux/net.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "i386.h"

enum { FAILED = 99, LOW = 0x20000000, PAGE = 4096 };
enum { I386_SOCKETCALL = 102, I386_CONNECT = 362, I386_SENDTO = 369 };

static long errno_of(long result)
{
	return result < 0 ? -result : 0;
}

static long socket32(long type)
{
	return i386_call(I386_SOCKET, (const long[5]){ AF_INET, type }, 0);
}

int main(int argc, char **argv)
{
	struct {
		struct sockaddr_in to;
		int packed[3];
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): a 32-bit call needs a low address. */
	} *low = mmap((void *)(long)LOW, PAGE, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (argc != 2 || low == MAP_FAILED)
		return FAILED;
	low->to = (struct sockaddr_in){ AF_INET,
					htons((uint16_t)strtol(argv[1], NULL, 10)),
					{ htonl(INADDR_LOOPBACK) } };
	low->packed[0] = AF_INET;
	low->packed[1] = SOCK_DGRAM;
	const long to = (long)&low->to, size = sizeof(low->to), tcp = socket32(SOCK_STREAM);
	const long fast_open[5] = { socket32(SOCK_STREAM), to, 1, MSG_FASTOPEN, to };
	const long packed[5] = { SYS_SOCKET, (long)low->packed };

	printf("tcp %ld connect %ld udp %ld socketcall %ld fast_open %ld\n", errno_of(tcp),
	       errno_of(i386_call(I386_CONNECT, (const long[5]){ tcp, to, size }, 0)),
	       errno_of(socket32(SOCK_DGRAM)), errno_of(i386_call(I386_SOCKETCALL, packed, 0)),
	       errno_of(i386_call(I386_SENDTO, fast_open, size)));
	return 0;
}
