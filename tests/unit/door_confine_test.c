/* What the door's own process can still do, each beside the same attempt unconfined. */
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/host.h"
#include "base/process.h"
#include "libexec/door/sandbox.h"
#include "sandbox/net/platform.h"

enum { NOT_CONFINED = 255 };

static char canary[] = "/var/tmp/cordon-test.XXXXXX";

static int read_hosts(void)
{
	return open("/etc/hosts", O_RDONLY | O_CLOEXEC);
}

static int read_canary(void)
{
	return open(canary, O_RDONLY | O_CLOEXEC);
}

static int write_canary(void)
{
	return open(canary, O_WRONLY | O_CLOEXEC);
}

static int ip_socket(void)
{
	return door_socket(AF_INET, SOCK_STREAM);
}

static int unix_socket(void)
{
	return door_socket(AF_UNIX, SOCK_STREAM);
}

static int signal_self(void)
{
	return kill(getpid(), 0);
}

static int execute(void)
{
	return execl("/bin/true", "true", (char *)NULL);
}

/* The attempt's errno, or 0. */
static int attempt(int (*action)(void), bool confined)
{
	struct error err;
	const pid_t pid = fork();

	if (pid == 0 && confined && door_confine(&err) < 0)
		_exit(NOT_CONFINED);
	if (pid == 0)
		_exit(action() < 0 ? errno : 0);
	assert_true(pid > 0);
	return process_wait(pid);
}

static void expect(int (*action)(void), int errnum)
{
	assert_int_equal(attempt(action, false), 0);
	assert_int_equal(attempt(action, true), errnum);
}

static void the_door_keeps_only_what_it_needs(void **state)
{
	const int fd = mkstemp(canary);

	(void)state;
	assert_int_equal(fchmod(fd, 0666), 0);
	expect(read_hosts, 0);
	expect(read_canary, host()->landlock_abi ? EACCES : 0);
	expect(write_canary, ENOSYS);
	expect(ip_socket, 0);
	expect(unix_socket, ENOSYS);
	expect(signal_self, ENOSYS);
	expect(execute, ENOSYS);
	close(fd);
	unlink(canary);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_door_keeps_only_what_it_needs) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
