/* The macOS part of the process helpers, which uses kqueue and libproc, for any process. */
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <libproc.h>
#include <signal.h>
#include <sys/event.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/fd.h"

/*
 * Runs in the watcher process, and kills `child` if `parent` exits first. The watcher closes the
 * descriptors that it inherited, so that it holds no pipe open, and calls setsid(), so that signals
 * to the child's process group miss it.
 */
static void watch(pid_t parent, pid_t child, int ready)
{
	struct kevent exits[2], ended;
	const int queue = setsid() < 0 || fd_close_others(&ready, 1) < 0 ? -1 : kqueue();

	EV_SET(&exits[0], parent, EVFILT_PROC, EV_ADD, NOTE_EXIT, 0, NULL);
	EV_SET(&exits[1], child, EVFILT_PROC, EV_ADD, NOTE_EXIT, 0, NULL);
	if (queue < 0 || kevent(queue, exits, COUNT(exits), NULL, 0, NULL) < 0 ||
	    fd_write_all(ready, "", 1) < 0)
		return;
	close(ready);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	while (kevent(queue, NULL, 0, &ended, 1, NULL) < 0)
		if (errno != EINTR)
			return;
	if (ended.ident == (uintptr_t)parent)
		kill(child, SIGKILL);
}

/*
 * macOS has no parent-death signal, so a watcher process does that job. The watcher is forked
 * twice, because the program that the caller goes on to execute must not find a child that it never
 * made.
 */
int process_die_with(pid_t parent)
{
	const pid_t self = getpid();
	struct error ignored;
	int ends[2];
	char byte;

	if (fd_pipe(ends, &ignored) < 0)
		return -1;
	auto_close int ready = ends[0];
	const pid_t between = fork();

	if (between == 0) {
		if (fork() == 0)
			watch(parent, self, ends[1]);
		_exit(0);
	}
	fd_close(&ends[1]);
	if (between < 0)
		return -1;
	process_wait(between);
	const bool watched = fd_read_all(ready, &byte, 1) == 1, orphan = getppid() != parent;

	errno = orphan ? ESRCH : EAGAIN;
	return watched && !orphan ? 0 : -1;
}

void process_hide_memory(void)
{
	struct rlimit core = { 0 };

	getrlimit(RLIMIT_CORE, &core);
	core.rlim_cur = 0;
	setrlimit(RLIMIT_CORE, &core);
}

pid_t process_parent(pid_t pid)
{
	struct proc_bsdshortinfo about;
	const int size = proc_pidinfo(pid, PROC_PIDT_SHORTBSDINFO, 0, &about, sizeof(about));

	return size == sizeof(about) ? (pid_t)about.pbsi_ppid : 0;
}

const char *process_self(void)
{
	char path[PROC_PIDPATHINFO_MAXSIZE];

	return proc_pidpath(getpid(), path, sizeof(path)) > 0 ? mem_dup(path) : NULL;
}

int process_pin(pid_t pid)
{
	(void)pid;
	return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int process_signal_pinned(int pinned, pid_t pid, int number)
{
	(void)pinned;
	return kill(pid, number);
}
