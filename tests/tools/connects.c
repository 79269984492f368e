/*
 * Makes many TCP connections, and prints how many reached the second address.
 *
 * usage: connects COUNT ADDRESS PORT [ADDRESS PORT]
 *
 * With a second address, another thread keeps swapping the two in the memory that connect() is
 * given, to defeat a supervisor that checks the address and then lets the call go on. A connection
 * counts if its peer is the second address and sends the byte 'x'. With one address it prints the
 * microseconds that socket(), connect() and close() take.
 */
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FAILED = 99, PATIENCE_MS = 2 };

static struct sockaddr_in choices[2], shared;

static void *swap(void *unused)
{
	volatile struct sockaddr_in *target = &shared;

	for (unsigned int i = 0;; i++) {
		target->sin_port = choices[i % 2].sin_port;
		target->sin_addr.s_addr = choices[i % 2].sin_addr.s_addr;
		if (i % 1024 < 2)
			usleep(1);
	}
	return unused;
}

static int reaches_second(void)
{
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	struct sockaddr_in peer = { 0 };
	socklen_t size = sizeof(peer);
	char byte = 0;

	if (fd < 0)
		exit(FAILED);
	(void)!connect(fd, (struct sockaddr *)&shared, sizeof(shared));
	if (getpeername(fd, (struct sockaddr *)&peer, &size) == 0 &&
	    memcmp(&peer, &choices[1], sizeof(peer)) == 0 &&
	    poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, PATIENCE_MS) > 0)
		(void)!read(fd, &byte, 1);
	close(fd);
	return byte == 'x';
}

static double microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double time_connections(long count)
{
	static const struct linger reset = { .l_onoff = 1 }; /* Leaves no port in TIME_WAIT. */
	const double start = microseconds();

	for (long i = 0; i < count; i++) {
		const int fd = socket(AF_INET, SOCK_STREAM, 0);

		if (fd < 0 || connect(fd, (struct sockaddr *)&shared, sizeof(shared)) < 0)
			exit(FAILED);
		setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
		close(fd);
	}
	return (microseconds() - start) / (double)count;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int reached = 0;

	if (argc != 4 && argc != 6)
		return FAILED;
	const long count = strtol(argv[1], NULL, 10);

	for (int i = 0; 2 * i + 2 < argc; i++) {
		choices[i].sin_family = AF_INET;
		choices[i].sin_port = htons((uint16_t)strtol(argv[2 * i + 3], NULL, 10));
		if (inet_pton(AF_INET, argv[2 * i + 2], &choices[i].sin_addr) != 1)
			return FAILED;
	}
	shared = choices[0];
	if (argc == 4)
		return printf("%.1f\n", time_connections(count)) < 0;
	if (pthread_create(&thread, NULL, swap, NULL) != 0)
		return FAILED;
	for (long i = 0; i < count; i++)
		reached += reaches_second();
	return printf("%d\n", reached) < 0;
}
