/*
 * The `bubblewrap` confinement: bwrap builds the same root directory as `namespaces` does. cordon
 * creates no namespace itself, so this works on a host that allows them only to bwrap. Root is the
 * exception: bwrap cannot move root's command to an unused host uid, so init first builds a root
 * directory under such a uid, and bwrap runs inside it.
 *
 * The supervisor prepares the arguments. The process that init forks starts bwrap in pre_exec(),
 * and then becomes the shim.
 */
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/fd.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/confine/bubblewrap.h"
#include "sandbox/confine/confine.h"
#include "sandbox/confine/entry_protocol.h"
#include "sandbox/confine/native.h"
#include "sandbox/confine/runtime.h"
#include "sandbox/kernel/isolate.h"
#include "sandbox/kernel/landlock_rules.h"

enum { FILE_LIMIT = 250, MESSAGE_LIMIT = 512, VERSION_TIMEOUT_MS = 10000 };

/* Adds a read rule for `program` unless the grant already holds it. Returns its real path. */
static const char *grant_program(struct plan *plan, const char *program, struct error *err)
{
	const char *real = path_resolve(program, NULL);
	struct stat status;

	if (!real || lstat(real, &status) < 0) {
		error_sys(err, "lstat", program);
		return NULL;
	}
	if (plan_needs_mount_point(plan, real))
		list_push(&plan->rules,
			  (struct rule){ ACCESS_READ, real, origin_cordon("bubblewrap"),
					 .mode = status.st_mode, .inode = status.st_ino });
	return real;
}

static int prepare(struct plan *plan, void **state, struct error *err)
{
	const char *bwrap = custody_find("bwrap", &plan->agent_writable, err);
	struct strv files = { 0 };

	*state = native_state_new(plan);
	if (!bwrap)
		return error_refuse(err, REFUSAL_CONFINEMENT_UNAVAILABLE,
				    "bubblewrap: no bwrap that is safe to run is on PATH; install "
				    "bubblewrap, or use --confinement auto");
	if (plan->identity.host_uid) {
		plan->boundary.isolation = ISOLATION_FULL;
		bwrap = grant_program(plan, bwrap, err);
	}
	const char *entry = grant_program(plan, dirs_helper(ENTRY_PROGRAM), err);

	if (!bwrap || !entry || runtime_drop_links(plan, err) < 0)
		return -1;
	const struct strv arguments = bubblewrap_arguments(plan, entry, &files);

	if (files.count > FILE_LIMIT)
		return error_refuse(err, REFUSAL_RULE_UNENFORCEABLE,
				    "bubblewrap can hide at most %d single files; hide their "
				    "directories, or use --confinement namespaces",
				    FILE_LIMIT);
	strv_push(&plan->prefix, bwrap);
	strv_extend(&plan->prefix, &arguments);
	return landlock_rules_check_network(plan, err);
}

static int setup_mounts(const struct plan *plan, void *state, struct error *err)
{
	return plan->identity.host_uid ? native_build_rootfs(plan, state, err) : 0;
}

/*
 * Starts bwrap with terminal and termination signals ignored. bwrap stays in the command's process
 * group, and if a Ctrl-C meant for the command killed it, the whole run would die with it.
 */
static pid_t start_ignoring_signals(const struct strv *argv, const int *fds, size_t count,
				    struct error *err)
{
	static const int ignored[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGTERM, SIGUSR1,
				       SIGUSR2, SIGTSTP, SIGTTIN, SIGTTOU };
	void (*before[COUNT(ignored)])(int);

	for (size_t i = 0; i < COUNT(ignored); i++)
		before[i] = signal(ignored[i], SIG_IGN);
	const pid_t pid = process_start(argv, &(const struct strv){ 0 }, fds, count, err);

	for (size_t i = 0; i < COUNT(ignored); i++)
		(void)signal(ignored[i], before[i]);
	return pid;
}

/*
 * Returns a standard stream that is a terminal, or -1. It becomes bwrap's standard output, which
 * bwrap mounts at /dev/console.
 */
static int terminal(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			return fd;
	return -1;
}

static int start(const struct plan *plan, int entry_end, int stderr_fd, struct error *err)
{
	int fds[ENTRY_SOCKET_FD + 1 + FILE_LIMIT] = { -1, terminal(), stderr_fd, entry_end };
	size_t count = ENTRY_SOCKET_FD + 1;
	struct strv files = { 0 };
	bool made = true;

	bubblewrap_arguments(plan, ENTRY_PROGRAM, &files);
	strv_foreach(text, &files)
		if (made && count < COUNT(fds))
			made = (fds[count++] = runtime_memfd(text, strlen(text), err)) >= 0;
	made = made && start_ignoring_signals(&plan->prefix, fds, count, err) > 0;
	while (count > STDERR_FILENO)
		fd_close(&fds[--count]);
	return made ? 0 : -1;
}

/* Starts bwrap and configures cordon-entry. If bwrap fails, its first line becomes the error. */
static int launch(const struct plan *plan, struct native_state *native, struct error *err)
{
	char message[MESSAGE_LIMIT] = { 0 };
	int ends[2], errors[2];

	if (fd_pair(ends, err) < 0 || fd_pipe(errors, err) < 0)
		return -1;
	auto_close int stderr_fd = errors[0];

	native->entry_fd = ends[0];
	if (start(plan, ends[1], errors[1], err) < 0)
		return -1;
	if (runtime_configure_entry(plan, native->entry_fd, &native->notify, err) == 0)
		return 0;
	fd_close(&native->entry_fd);
	if (fd_read_all(stderr_fd, message, sizeof(message) - 1) > 0)
		error_set(err, "%s", text_first_line(message));
	return -1;
}

static int pre_exec(const struct plan *plan, void *state, struct error *err)
{
	/*
	 * A setuid bwrap cannot work under no_new_privs, so drop privileges here only when root
	 * started the run or Landlock needs it. cordon-entry sets no_new_privs in every case.
	 */
	if ((plan->identity.host_uid || plan->boundary.rung != RUNG_NETNS) &&
	    (isolate_drop_privileges(plan, err) < 0 || landlock_rules_apply_network(plan, err) < 0))
		return -1;
	return launch(plan, state, err);
}

static int entry_fd(const void *state)
{
	const struct native_state *native = state;

	return native->entry_fd;
}

static const char *ask_version(const struct strv *writable)
{
	struct capture call = { &(const struct strv){ 0 }, .limit = MESSAGE_LIMIT,
				.timeout_ms = VERSION_TIMEOUT_MS };
	struct error ignored;
	const char *bwrap = custody_find("bwrap", writable, &ignored);
	struct strv argv = { 0 };

	strv_add(&argv, bwrap, "--version", NULL);
	if (!bwrap || process_capture(&argv, &call, &ignored) < 0 || call.status != 0)
		return NULL;
	return text_first_line(buf_text(&call.out));
}

/* Runs `bwrap --version` once in each process, and not once for each measurement. */
static const char *runtime_version(const struct strv *writable)
{
	static const char *version;

	if (!version)
		version = ask_version(writable);
	return version;
}

const struct confinement_ops bubblewrap_ops = {
	.prepare = prepare,
	.pre_fork = native_pre_fork,
	.post_fork = native_post_fork,
	.setup_mounts = setup_mounts,
	.pre_exec = pre_exec,
	.listener = &native_listener,
	.entry_fd = entry_fd,
	.runtime_version = runtime_version,
};
