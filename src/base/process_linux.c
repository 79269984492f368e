/* The Linux part of the process helpers, which uses prctl() and /proc, for any process. */
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"

int process_die_with(pid_t parent)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return -1;
	errno = ESRCH;
	/* The signal never comes if the parent died before prctl(), so check for that. */
	return getppid() == parent ? 0 : -1;
}

static bool memory_is_hidden;

void process_hide_memory(void)
{
	memory_is_hidden = prctl(PR_SET_DUMPABLE, 0) == 0;
}

void process_show_memory(void)
{
	if (memory_is_hidden)
		memory_is_hidden = prctl(PR_SET_DUMPABLE, 1) < 0;
}

pid_t process_parent(pid_t pid)
{
	const char *stat = file_text(mem_printf("/proc/%d/stat", pid));
	/* The name may hold ")", so find the last one. ") STATE PARENT" starts there. */
	const char *fields = stat ? strrchr(stat, ')') : NULL;

	return fields && strlen(fields) > 4 ? (pid_t)strtol(fields + 4, NULL, 10) : 0;
}

const char *process_self(void)
{
	return path_read_link(AT_FDCWD, "/proc/self/exe");
}

int process_pin(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

int process_signal_pinned(int pinned, pid_t pid, int number)
{
	(void)pid;
	return (int)syscall(SYS_pidfd_send_signal, pinned, number, NULL, 0);
}
