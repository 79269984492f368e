/*
 * Process isolation on macOS, which has no namespaces and gives every orphan to launchd. Init
 * therefore searches the process list for the run's processes. isolate_fork() runs in the
 * supervisor, and the rest in init.
 */
#include "sandbox/kernel/isolate.h"

#include <libproc.h>
#include <signal.h>
#include <unistd.h>

#include "base/process.h"
#include "base/sandbox_macos.h"
#include "sandbox/kernel/seatbelt_profile.h"

enum { DEPTH_LIMIT = 256, SPARE_PIDS = 256 };

struct pids {
	pid_t *at;
	size_t count;
};

pid_t isolate_fork(const struct plan *plan, struct error *err)
{
	if (plan->boundary.isolation != ISOLATION_NONE)
		return error_set(err, "macOS has no namespaces");
	const pid_t pid = fork();

	return pid < 0 ? error_sys(err, "fork", NULL) : pid;
}

int isolate_write_id_maps(const struct plan *plan, pid_t init, struct error *err)
{
	(void)plan, (void)init;
	return error_set(err, "macOS cannot give root's command a uid of its own");
}

/* macOS has no namespaces to create. */
int isolate_unshare(const struct plan *plan, struct error *err)
{
	(void)plan, (void)err;
	return 0;
}

/* On macOS init keeps the caller's uid. */
int isolate_set_identity(const struct plan *plan, struct error *err)
{
	(void)plan, (void)err;
	return 0;
}

/* macOS has no network namespaces. */
int isolate_unshare_network(const struct plan *plan, struct error *err)
{
	(void)plan, (void)err;
	return 0;
}

/*
 * Nothing is needed: the Seatbelt profile lets the command inspect no process outside it, and init
 * is outside it.
 */
int isolate_set_undumpable(const struct plan *plan, struct error *err)
{
	(void)plan, (void)err;
	return 0;
}

static int denies(pid_t pid, const char *service)
{
	return sandbox_check(pid, "mach-lookup",
			     SANDBOX_FILTER_GLOBAL_NAME | SANDBOX_CHECK_NO_REPORT, service);
}

/*
 * Whether `pid` belongs to the run. A process can leave its group and lose its parent, but it
 * cannot shed its Seatbelt profile, so the last test asks for that: see seatbelt_mark().
 */
static bool is_ours(const struct plan *plan, pid_t pid)
{
	const pid_t init = getpid();
	pid_t above = process_parent(pid);

	/*
	 * Skip zombies and processes that init may not signal, or it would wait for them forever.
	 */
	if (pid == init || !above || kill(pid, 0) < 0)
		return false;
	for (int depth = 0; above > 1 && above != init && depth < DEPTH_LIMIT; depth++)
		above = process_parent(above);
	return above == init || getpgid(pid) == init ||
	       (denies(pid, seatbelt_mark(plan, false)) == 1 &&
		denies(pid, seatbelt_mark(plan, true)) == 0);
}

/*
 * Signals the run's processes and returns their number. It finds them all before it signals any,
 * because the death of a parent makes its children harder to recognise.
 */
static size_t signal_all(const struct plan *plan, int signal)
{
	const void *mark = mem_mark();
	const int known = proc_listallpids(NULL, 0);
	const size_t size = ((size_t)(known > 0 ? known : 0) + SPARE_PIDS) * sizeof(pid_t);
	pid_t *all = mem_alloc(size);
	const int count = proc_listallpids(all, (int)size);
	struct pids ours = { 0 };

	for (int i = 0; i < count; i++)
		if (all[i] > 1 && is_ours(plan, all[i]))
			list_push(&ours, all[i]);
	list_foreach(pid, &ours)
		kill(*pid, signal);
	mem_release(mark);
	return ours.count;
}

void isolate_signal_tree(const struct plan *plan, int signal)
{
	signal_all(plan, signal);
}

bool isolate_has_strays(const struct plan *plan)
{
	return signal_all(plan, 0) > 0;
}
