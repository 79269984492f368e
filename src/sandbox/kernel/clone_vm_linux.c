#include "sandbox/kernel/clone_vm.h"

#include <sched.h>
#include <signal.h>
#include <stddef.h>

#include "base/macro.h"

static struct {
	void (*function)(void *);
	void *argument;
} job;

static _Alignas(16) char stack[32768];

UNSANITIZED static int run(void *unused)
{
	(void)unused;
	if (job.function)
		job.function(job.argument);
	return 0;
}

/* The scheduler often queues a new process behind its parent. If this fails, it only runs later. */
static void move_aside(pid_t pid)
{
	const int here = sched_getcpu();
	cpu_set_t others;

	if (here < 0 || sched_getaffinity(0, sizeof(others), &others) < 0)
		return;
	CPU_CLR((size_t)here, &others);
	sched_setaffinity(pid, sizeof(others), &others);
}

/* With every signal blocked, so that none of the parent's handlers runs on this stack. */
pid_t sprint_start(void (*function)(void *), void *argument, int flags)
{
	sigset_t all, before;

	job.function = function;
	job.argument = argument;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	const pid_t pid =
		clone(run, stack + sizeof(stack), flags | CLONE_VM | CLONE_FILES | SIGCHLD, NULL);

	sigprocmask(SIG_SETMASK, &before, NULL);
	if (pid > 0 && function)
		move_aside(pid);
	return pid;
}
