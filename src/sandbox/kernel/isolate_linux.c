/*
 * Namespaces, ids and capabilities on Linux. Runs in the supervisor, init and the command's
 * process.
 */
#include "sandbox/kernel/isolate.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/host.h"
#include "base/process.h"

/*
 * Whether init gets a user namespace. Uid 0 can create the other namespaces without one, and under
 * `none` it should stay uid 0.
 */
static bool has_user_namespace(const struct plan *plan)
{
	return plan->boundary.isolation != ISOLATION_NONE &&
	       (plan->boundary.confinement != CONFINEMENT_NONE || host()->uid != 0);
}

static bool needs_network_namespace(const struct plan *plan)
{
	return plan->boundary.rung == RUNG_NETNS && !boundary_runtime_has_network(&plan->boundary);
}

pid_t isolate_fork(const struct plan *plan, struct error *err)
{
	const int flags = (has_user_namespace(plan) ? CLONE_NEWUSER : 0) |
			  (plan->boundary.isolation == ISOLATION_FULL ? CLONE_NEWPID : 0);
	/* Given no stack, the raw clone() returns twice and copies memory, as fork() does. */
	const pid_t pid = flags ? (pid_t)syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0) : fork();

	return pid < 0 ? error_sys(err, flags ? "clone" : "fork", NULL) : pid;
}

static int write_maps(const char *process, const struct identity *who, uid_t uid, gid_t gid,
		      struct error *err)
{
	if (file_put(path_join(process, "uid_map"), mem_printf("%u %u 1", who->uid, uid), err) < 0)
		return -1;
	return file_put(path_join(process, "gid_map"), mem_printf("%u %u 1", who->gid, gid), err);
}

int isolate_write_id_maps(const struct plan *plan, pid_t init, struct error *err)
{
	const struct identity *who = &plan->identity;

	if (write_maps(mem_printf("/proc/%d", init), who, who->host_uid, who->host_uid, err) < 0)
		return error_advise(err,
				    "root's command needs an unused uid; where none is mapped, run "
				    "cordon as an ordinary user");
	return 0;
}

/*
 * Gives init the command's uid and gid. An ordinary user's init writes its own id maps; root's has
 * had them written by the supervisor. setresuid() clears capabilities only on leaving the
 * namespace's uid 0, and this namespace maps no uid 0, so init keeps them for the mounts.
 */
static int assume_identity(const struct plan *plan, struct error *err)
{
	const struct identity *who = &plan->identity;

	if (!who->host_uid) {
		/* isolate_set_undumpable() hides it again, before the command exists. */
		process_show_memory();
		if (file_put("/proc/self/setgroups", "deny", err) < 0)
			return -1;
		return write_maps("/proc/self", who, host()->uid, host()->gid, err);
	}
	if (setgroups(0, NULL) < 0)
		return error_sys(err, "setgroups", NULL);
	if (setresgid(who->gid, who->gid, who->gid) < 0)
		return error_sys(err, "setresgid", NULL);
	return setresuid(who->uid, who->uid, who->uid) < 0 ? error_sys(err, "setresuid", NULL) : 0;
}

/* Brings up loopback, which is the only interface of a new network namespace and starts down. */
static int raise_loopback(struct error *err)
{
	struct ifreq request = { .ifr_name = "lo",
				 .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING };
	auto_close int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (control < 0)
		return error_sys(err, "socket", "for a network namespace with loopback");
	if (ioctl(control, SIOCSIFFLAGS, &request) < 0)
		return error_sys(err, "ioctl", "for a network namespace with loopback");
	return 0;
}

/*
 * Lets the command's group open ICMP echo sockets, as ping does. The sysctl belongs to the new
 * network namespace. Where /proc/sys is read-only the write fails, and ping then says why it cannot
 * work.
 */
static void allow_ping(void)
{
	struct error ignored;

	file_put("/proc/sys/net/ipv4/ping_group_range", mem_printf("%u %u", getgid(), getgid()),
		 &ignored);
}

int isolate_unshare(const struct plan *plan, struct error *err)
{
	if (plan->boundary.isolation == ISOLATION_FULL && unshare(CLONE_NEWNS | CLONE_NEWIPC) < 0)
		return error_sys(err, "unshare", NULL);
	return 0;
}

int isolate_unshare_network(const struct plan *plan, struct error *err)
{
	if (!needs_network_namespace(plan))
		return 0;
	if (unshare(CLONE_NEWNET) < 0)
		return error_sys(err, "unshare", "for a network namespace with loopback");
	allow_ping();
	return raise_loopback(err);
}

int isolate_set_identity(const struct plan *plan, struct error *err)
{
	if (has_user_namespace(plan) && assume_identity(plan, err) < 0)
		return -1;
	/*
	 * When process 1 dies the kernel kills its pid namespace, so it can simply be killed along
	 * with the supervisor. A change of uid clears PR_SET_PDEATHSIG, which is why it is set
	 * last. Without a pid namespace, init becomes a subreaper and must outlive the supervisor,
	 * to kill the run's processes itself.
	 */
	const bool is_pid_1 = plan->boundary.isolation == ISOLATION_FULL;

	if ((is_pid_1 ? prctl(PR_SET_PDEATHSIG, SIGKILL) : prctl(PR_SET_CHILD_SUBREAPER, 1)) < 0)
		return error_sys(err, "prctl", NULL);
	return 0;
}

/* Init's memory is a copy of the supervisor's, and so holds the caller's whole environment. */
int isolate_set_undumpable(const struct plan *plan, struct error *err)
{
	(void)plan;
	return prctl(PR_SET_DUMPABLE, 0) < 0 ? error_sys(err, "prctl", NULL) : 0;
}

struct process_table {
	struct process {
		pid_t pid, parent;
	} * at;
	size_t count;
};

/*
 * Signals the descendants of `parent`. /proc is not read atomically and pids are reused, so the
 * table could hold a cycle: `depth` bounds the recursion.
 */
static void signal_children(const struct process_table *all, pid_t parent, int signal, size_t depth)
{
	list_foreach(process, all) {
		if (process->parent != parent || depth > all->count)
			continue;
		kill(process->pid, signal);
		signal_children(all, process->pid, signal, depth + 1);
	}
}

void isolate_signal_tree(const struct plan *plan, int signal)
{
	if (plan->boundary.isolation == ISOLATION_FULL && getpid() == 1) {
		kill(-1, signal);
		return;
	}
	const void *mark = mem_mark();
	const struct strv names = file_list("/proc");
	struct process_table all = { 0 };

	strv_foreach(name, &names) {
		const pid_t pid = (pid_t)strtol(name, NULL, 10);

		if (pid > 0)
			list_push(&all, (struct process){ pid, process_parent(pid) });
	}
	signal_children(&all, getpid(), signal, 0);
	mem_release(mark);
}

/* On Linux init inherits every orphan, so no child means no process. */
bool isolate_has_strays(const struct plan *plan)
{
	(void)plan;
	return false;
}

int isolate_forbid_new_privileges(struct error *err)
{
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? error_sys(err, "prctl", NULL) : 0;
}

int isolate_drop_privileges(const struct plan *plan, struct error *err)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	/*
	 * Empty the bounding set. It cannot matter under no_new_privs, but a command that root
	 * started should show no capability in any set.
	 */
	for (int each = 0; plan->identity.host_uid && prctl(PR_CAPBSET_DROP, each) == 0; each++)
		continue;
	/* EINVAL marks the end of the capabilities. */
	if (plan->identity.host_uid && errno != EINVAL)
		return error_sys(err, "prctl", NULL);
	if (syscall(SYS_capset, &header, none) < 0)
		return error_sys(err, "capset", NULL);
	return isolate_forbid_new_privileges(err);
}
