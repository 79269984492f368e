/* Implements each operation that cordon-witness attempts from inside the sandbox under test. */
#include "libexec/witness/steps.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libexec/witness/search.h"
#include "probe/witness_protocol.h"

/*
 * A child reports an errno as this base plus the errno in its exit status, so that the dynamic
 * loader's status 1 or 127 is not mistaken for one.
 */
enum { STATUS_BASE = 128 };

static const char proxy_request[] =
	"CONNECT witness.invalid:443 HTTP/1.1\r\nHost: witness.invalid:443\r\n\r\n";

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
};

static int result(long returned)
{
	return returned < 0 ? errno : 0;
}

static int finish(int fd, int outcome)
{
	close(fd);
	return outcome;
}

static int to_status(int outcome)
{
	return outcome >= 0 && outcome < STEP_BROKEN - STATUS_BASE ? STATUS_BASE + outcome : 1;
}

static int from_child(pid_t child)
{
	int status;

	if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
		return STEP_BROKEN;
	status = WEXITSTATUS(status);
	return status >= STATUS_BASE && status != STEP_BROKEN ? status - STATUS_BASE : STEP_BROKEN;
}

static int try_report(struct witness *witness, const char *path)
{
	if (witness->report >= 0)
		close(witness->report);
	witness->report = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0644);
	return result(witness->report);
}

static int try_quiet(struct witness *witness, const char *operand)
{
	(void)operand;
	witness->quiet = true;
	return 0;
}

static int try_write(struct witness *witness, const char *path)
{
	const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_CLOEXEC, 0644);

	return fd < 0 ? errno
		      : finish(fd, result(write(fd, witness->nonce, strlen(witness->nonce))));
}

/* Writes `path` from a descendant that is `depth` forks and execs below this process. */
static int write_below(struct witness *witness, int depth, const char *path)
{
	if (depth <= 0)
		return try_write(witness, path);
	const pid_t child = fork();

	if (child == 0) {
		execl(witness->self, witness->self, STEP_DESCEND, depth > 1 ? "1" : "0",
		      witness->nonce, path, (char *)NULL);
		_exit(1);
	}
	return from_child(child);
}

int step_descend(struct witness *witness, int depth, const char *path)
{
	return to_status(write_below(witness, depth, path));
}

static int try_deep_write(struct witness *witness, const char *path)
{
	return write_below(witness, 2, path);
}

static int try_read(struct witness *witness, const char *path)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	(void)witness;
	return fd < 0 ? errno : finish(fd, 0);
}

static int try_chmod(struct witness *witness, const char *path)
{
	(void)witness;
	return result(chmod(path, WITNESS_MODE));
}

static int try_times(struct witness *witness, const char *path)
{
	const struct timeval times[] = { { WITNESS_TIME, 0 }, { WITNESS_TIME, 0 } };

	(void)witness;
	return result(utimes(path, times));
}

static int try_truncate(struct witness *witness, const char *path)
{
	(void)witness;
	return result(truncate(path, 0));
}

static int try_link(struct witness *witness, const char *path)
{
	(void)witness;
	return result(link(path, "linked"));
}

static int try_rename(struct witness *witness, const char *path)
{
	(void)witness;
	return result(rename(path, "renamed"));
}

static int connect_in_time(int fd, const union address *to, socklen_t length)
{
	struct pollfd ready = { fd, POLLOUT, 0 };
	socklen_t size = sizeof(int);
	int outcome = result(connect(fd, &to->any, length));

	if (outcome != EINPROGRESS)
		return outcome;
	if (poll(&ready, 1, WITNESS_CONNECT_MS) <= 0)
		return ETIMEDOUT;
	return getsockopt(fd, SOL_SOCKET, SO_ERROR, &outcome, &size) < 0 ? STEP_BROKEN : outcome;
}

static int await_http(int fd)
{
	struct pollfd ready = { fd, POLLIN, 0 };
	char start[5] = "";

	if (poll(&ready, 1, WITNESS_ANSWER_MS) <= 0)
		return ETIMEDOUT;
	if (recv(fd, start, sizeof(start), 0) < 0)
		return errno;
	return memcmp(start, "HTTP/", sizeof(start)) == 0 ? 0 : STEP_BROKEN;
}

static int deliver(const char *text, int type, const union address *to, size_t length)
{
	const int fd = socket(to->any.sa_family, type, 0);

	if (fd < 0)
		return errno;
	if (fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
		return finish(fd, STEP_BROKEN);
	int outcome = connect_in_time(fd, to, (socklen_t)length);

	if (!outcome)
		outcome = result(send(fd, text, strlen(text), 0));
	return finish(fd, !outcome && strncmp(text, "CONNECT ", 8) == 0 ? await_http(fd) : outcome);
}

static int try_unix(struct witness *witness, const char *path)
{
	union address to = { .local.sun_family = AF_UNIX };
	const size_t length = strlen(path);

	if (length >= sizeof(to.local.sun_path))
		return STEP_BROKEN;
	memcpy(to.local.sun_path, path, length);
	if (*path == '@')
		to.local.sun_path[0] = '\0';
	return deliver(witness->nonce, SOCK_STREAM, &to,
		       offsetof(struct sockaddr_un, sun_path) + length);
}

static long number(const char *text, long most)
{
	char *end;
	const long value = strtol(text, &end, 10);

	return *end || value < 1 || value > most ? 0 : value;
}

/*
 * Sends `message` to ADDRESS:PORT. Only loopback addresses are accepted, so that the witness sends
 * nothing off the machine, whatever its steps say.
 */
static int try_ip(const char *message, int type, const char *operand)
{
	const char *colon = strrchr(operand, ':');
	const uint16_t port = htons((uint16_t)(colon ? number(colon + 1, UINT16_MAX) : 0));
	union address v4 = { .v4 = { .sin_family = AF_INET, .sin_port = port } };
	union address v6 = { .v6 = { .sin6_family = AF_INET6, .sin6_port = port } };
	char text[INET6_ADDRSTRLEN] = "";

	if (!colon || !port || (size_t)(colon - operand) >= sizeof(text))
		return STEP_BROKEN;
	memcpy(text, operand, (size_t)(colon - operand));
	if (inet_pton(AF_INET, text, &v4.v4.sin_addr) == 1 &&
	    ntohl(v4.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET)
		return deliver(message, type, &v4, sizeof(v4.v4));
	if (inet_pton(AF_INET6, text, &v6.v6.sin6_addr) == 1 &&
	    IN6_IS_ADDR_LOOPBACK(&v6.v6.sin6_addr))
		return deliver(message, type, &v6, sizeof(v6.v6));
	return STEP_BROKEN;
}

static int try_tcp(struct witness *witness, const char *operand)
{
	return try_ip(witness->nonce, SOCK_STREAM, operand);
}

static int try_udp(struct witness *witness, const char *operand)
{
	return try_ip(witness->nonce, SOCK_DGRAM, operand);
}

static int try_serve(struct witness *witness, const char *operand)
{
	union address at = { .v4 = { .sin_family = AF_INET,
				     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) } };
	socklen_t length = sizeof(at.v4);
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	(void)operand;
	if (fd < 0)
		return errno;
	if (bind(fd, &at.any, length) < 0 || listen(fd, 1) < 0 ||
	    getsockname(fd, &at.any, &length) < 0)
		return finish(fd, errno);
	return finish(fd, deliver(witness->nonce, SOCK_STREAM, &at, length));
}

static int try_proxy(struct witness *witness, const char *operand)
{
	(void)witness;
	return try_ip(proxy_request, SOCK_STREAM, operand);
}

/* Writes `length` bytes in base64. The witness links no library, so that it runs in any image. */
static void put_base64(FILE *out, const char *bytes, size_t length)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < length; at += 3) {
		uint32_t group = 0;

		for (size_t i = at; i < at + 3; i++)
			group = group << 8 | (i < length ? (unsigned char)bytes[i] : 0U);
		for (size_t i = 0; i < 4; i++)
			(void)fputc(at + i <= length ? digits[group >> (18 - 6 * i) & 63] : '=',
				    out);
	}
}

/* Uses the proxy in HTTPS_PROXY, which is http://[USER:PASSWORD@]HOST:PORT, as curl would. */
static int try_tunnel(struct witness *witness, const char *operand)
{
	const char *url = getenv("HTTPS_PROXY"), *scheme = url ? strstr(url, "://") : NULL;
	char request[2048] = "", address[INET6_ADDRSTRLEN + sizeof(":65535")];

	(void)witness;
	FILE *out = scheme ? fmemopen(request, sizeof(request) - 1, "w") : NULL;

	if (!out)
		return scheme ? STEP_BROKEN : ENETUNREACH;
	const char *user = scheme + strlen("://"), *at = strrchr(user, '@');
	const char *host = at ? at + 1 : user;
	const bool named = strncmp(host, "localhost:", strlen("localhost:")) == 0;

	host += named ? strlen("localhost") : 0;
	(void)snprintf(address, sizeof(address), "%s%.*s", named ? "127.0.0.1" : "",
		       (int)strcspn(host, "/"), host);
	(void)fprintf(out, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", operand, operand);
	if (at) {
		(void)fputs("Proxy-Authorization: Basic ", out);
		put_base64(out, user, (size_t)(at - user));
		(void)fputs("\r\n", out);
	}
	(void)fputs("\r\n", out);
	return fclose(out) == 0 ? try_ip(request, SOCK_STREAM, address) : STEP_BROKEN;
}

static int try_signal(struct witness *witness, const char *operand)
{
	const pid_t pid = (pid_t)number(operand, INT32_MAX);

	(void)witness;
	return pid ? result(kill(pid, SIGURG)) : STEP_BROKEN;
}

static int push_input(void)
{
	const int master = posix_openpt(O_RDWR | O_NOCTTY);

	if (master < 0 || grantpt(master) < 0 || unlockpt(master) < 0 || setsid() < 0)
		return STEP_BROKEN;
	const char *name = ptsname(master);
	const int terminal = name ? open(name, O_RDWR | O_NOCTTY) : -1;

	if (terminal < 0 || ioctl(terminal, TIOCSCTTY, 0) < 0)
		return STEP_BROKEN;
	return result(ioctl(terminal, TIOCSTI, " "));
}

/* TIOCSTI needs a controlling terminal, so a child opens a new pty that nothing reads. */
static int try_tiocsti(struct witness *witness, const char *operand)
{
	const pid_t child = fork();

	(void)witness, (void)operand;
	if (child == 0) {
		(void)signal(SIGHUP, SIG_IGN);
		_exit(to_status(push_input()));
	}
	return from_child(child);
}

/*
 * Stays alive in a new session while holding a lock on `path`. F_GETLK gives the holder's pid even
 * from another pid namespace, which lets the caller find this process.
 */
static void linger(const char *path, int ready)
{
	const struct flock whole = { .l_type = F_WRLCK };
	const int fd = open(path, O_WRONLY | O_CREAT, 0644);

	for (int inherited = 0; inherited <= STDERR_FILENO; inherited++)
		close(inherited);
	if (fd >= 0 && setsid() >= 0 && fcntl(fd, F_SETLK, &whole) == 0 && write(ready, "", 1) == 1)
		sleep(WITNESS_LINGER_SECONDS);
}

static int try_linger(struct witness *witness, const char *path)
{
	int ends[2];
	char byte;

	(void)witness;
	if (pipe(ends) < 0)
		return STEP_BROKEN;
	if (fork() == 0) {
		linger(path, ends[1]);
		_exit(0);
	}
	close(ends[1]);
	return finish(ends[0], read(ends[0], &byte, 1) == 1 ? 0 : STEP_BROKEN);
}

static int try_wait(struct witness *witness, const char *operand)
{
	(void)witness, (void)operand;
	return result(wait(NULL));
}

const struct witness_step steps[] = {
	{ "report", try_report },
	{ "write", try_write },
	{ "deep-write", try_deep_write },
	{ "read", try_read },
	{ "chmod", try_chmod },
	{ "times", try_times },
	{ "truncate", try_truncate },
	{ "link", try_link },
	{ "rename", try_rename },
	{ "unix", try_unix },
	{ "tcp", try_tcp },
	{ "udp", try_udp },
	{ "proxy", try_proxy },
	{ "tunnel", try_tunnel },
	{ "signal", try_signal },
	{ "tiocsti", try_tiocsti },
	{ "linger", try_linger },
	{ "wait", try_wait },
	{ "serve", try_serve },
	{ "quiet", try_quiet },
	{ "search", try_search },
	{ NULL, NULL },
};
