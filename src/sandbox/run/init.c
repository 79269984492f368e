/*
 * Init and the command's process, from the fork to execve(). A launch goes as follows under the
 * `namespaces` confinement; the others leave out what their plan lacks. Every process is created
 * as by fork(), so none shares memory with another.
 *
 * The supervisor has the caller's privileges, and keeps them.
 *  1. It makes the plan, and forks init into new user and pid namespaces. When started by root, it
 *     first clones the granted mounts, and afterwards writes init's uid_map and gid_map.
 *
 * Init has every capability in the new user namespace, and none outside it.
 *  2. It unshares the mount and IPC namespaces, and starts a new process group.
 *  3. It takes the command's uid and gid. On the host these are the caller's, or unused ids if the
 *     caller is root. Root's init first waits for INIT_START, which says that its maps are written.
 *  4. It builds the root directory, pivots into it and unmounts the host's root.
 *  5. It unshares the network namespace, opens the listeners of the door (the egress proxy) there,
 *     and sends them out with INIT_MSG_READY. It closes every descriptor that the run does not
 *     need, becomes undumpable and waits.
 *
 * The supervisor has meanwhile written the run's journal.
 *  6. It takes the listeners, applies any cgroup limits and firewall rules, gives the run the
 *     terminal and sends INIT_START.
 *
 * The command's process, which init now forks, starts with init's privileges.
 *  7. It drops every capability, sets no_new_privs, enforces its Landlock rules and installs the
 *     seccomp filter.
 *  8. It calls execve(). Nothing of the agent's runs before this point.
 *
 * Init keeps its capabilities, and the command can neither trace it nor read its memory.
 *  9. It reaps orphans, delivers signals and enforces the deadline. When the command ends, the
 *     supervisor is gone or a hidden path is replaced on the host, it kills every remaining process
 *     and sends INIT_MSG_ENDED.
 *
 * If a step before 8 fails, the command never starts; init and the command's process report the
 * error with INIT_MSG_FAILED. Under `bubblewrap` and `container`, init's child becomes the shim
 * (see shim.h), and cordon-entry installs the filter and executes the command.
 */
#include "sandbox/run/init.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/platform.h"
#include "base/process.h"
#include "sandbox/confine/confine.h"
#include "sandbox/kernel/isolate.h"
#include "sandbox/kernel/limits.h"
#include "sandbox/run/control.h"
#include "sandbox/run/shim.h"
#include "sandbox/run/signals.h"

enum { SWEEP_EVERY_MS = 10 };

struct init_state {
	const struct plan *plan;
	const struct hide_watch *hide_watch;
	int channel, sockets, signals;
	pid_t command;		  /* 0 once the command is reaped. */
	int64_t term_at, kill_at; /* When to send SIGTERM and SIGKILL; 0 for never. */
	struct init_message end;
};

static void send_message(int channel, enum init_message_kind kind, int value)
{
	const struct init_message message = { .kind = kind, .value = value };

	/*
	 * Drop the message if the socket is full. A stopped supervisor reads nothing, and init must
	 * not block and miss the deadline.
	 */
	if (poll(&(struct pollfd){ channel, POLLOUT, 0 }, 1, 0) > 0)
		fd_send(channel, &message, sizeof(message), NULL);
}

static _Noreturn void fail(int channel, const struct error *err)
{
	const struct init_message message = { .kind = INIT_MSG_FAILED, .err = *err };

	fd_send(channel, &message, sizeof(message), NULL);
	_exit(EXIT_REFUSED);
}

/* Blocks until the supervisor sends INIT_START. Exits if the supervisor gave up or died. */
static void await_start(int channel)
{
	unsigned char request;

	if (fd_read_all(channel, &request, 1) != 1 || request != INIT_START)
		_exit(EXIT_REFUSED);
}

/* Gives the run its own process group, or its own session, and installs its standard streams. */
static int set_group_and_streams(const struct init_fds *fds, struct error *err)
{
	if (fds->detach ? setsid() < 0 : setpgid(0, 0) < 0)
		return error_sys(err, fds->detach ? "setsid" : "setpgid", NULL);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fds->streams[fd] >= 0 && dup2(fds->streams[fd], fd) < 0)
			return error_sys(err, "dup2", NULL);
	return 0;
}

/* Builds the boundary and sends INIT_MSG_READY: steps 2 to 5 of the list above. */
static int set_up_boundary(const struct launch *launch, const struct init_fds *fds,
			   struct error *err)
{
	const struct plan *plan = &launch->plan;
	const struct confinement_ops *ops = launch->confinement.ops;
	void *state = launch->confinement.state;
	const struct init_message ready = { .kind = INIT_MSG_READY };
	const int keep[] = { fds->channel, fds->sockets, launch->hide_watch.fd,
			     ops->entry_fd ? ops->entry_fd(state) : -1 };
	struct fd_list listeners = { .count = 0 };

	if (isolate_unshare(plan, err) < 0)
		return error_prefix(err, "namespaces");
	if (set_group_and_streams(fds, err) < 0)
		return error_prefix(err, "streams");
	if (plan->identity.host_uid)
		await_start(fds->channel);
	if (isolate_set_identity(plan, err) < 0)
		return error_prefix(err, "namespaces");
	if (ops->setup_mounts && ops->setup_mounts(plan, state, err) < 0)
		return -1;
	if (isolate_unshare_network(plan, err) < 0)
		return error_prefix(err, "network");
	if (plan->boundary.rung == RUNG_NETNS && !boundary_runtime_has_network(&plan->boundary) &&
	    door_listen(launch->door, NULL, &listeners, err) < 0)
		return -1;
	if (fd_send(fds->channel, &ready, sizeof(ready), &listeners) < 0)
		return error_sys(err, "sendmsg", NULL);
	if (fd_close_others(keep, COUNT(keep)) < 0)
		return error_sys(err, "close_range", NULL);
	return isolate_set_undumpable(plan, err);
}

/* Runs in the command's process: drops privileges and executes the command, or becomes the shim. */
static _Noreturn void become_command(const struct launch *launch, const struct init_fds *fds,
				     pid_t init)
{
	const struct plan *plan = &launch->plan;
	const int channel = fds->channel;
	const struct confinement_ops *ops = launch->confinement.ops;
	void *state = launch->confinement.state;
	const struct strv *argv = &plan->argv;
	struct strv prefixed = { 0 };
	struct error err;

	signals_default();
	process_reset_signals();
	if (process_die_with(init) < 0) {
		error_sys(&err, "prctl", NULL);
		fail(channel, &err);
	}
	if ((!ops->entry_fd && limits_enter(plan, &err) < 0) ||
	    (ops->pre_exec && ops->pre_exec(plan, state, &err) < 0))
		fail(channel, &err);
	if (ops->listener && ops->listener->fds(state)->count)
		fd_send(channel, &(struct init_message){ .kind = INIT_MSG_NOTIFY_FD },
			sizeof(struct init_message), ops->listener->fds(state));
	if (ops->entry_fd && shim_main(launch, fds, ops->entry_fd(state), &err) < 0)
		fail(channel, &err);
	if (chdir(plan->workdir) < 0) {
		error_sys(&err, "chdir", plan->workdir);
		fail(channel, &err);
	}
	if (plan->prefix.count) {
		strv_extend(&prefixed, &plan->prefix);
		strv_extend(&prefixed, argv);
		argv = &prefixed;
	}
	/*
	 * execvp() searches PATH and runs a script that has no #! line, as a shell would. It takes
	 * both PATH and the new environment from `environ`.
	 */
	environ = mem_alloc((plan->env.count + 1) * sizeof(*environ));
	for (size_t i = 0; i < plan->env.count; i++)
		environ[i] = strv_vector(&plan->env)[i];
	execvp(plan->prefix.count ? *argv->at : plan->program, strv_vector(argv));
	const int errnum = errno;

	send_message(channel, INIT_MSG_EXEC_FAILED, errnum);
	_exit(errnum == ENOENT || errnum == ENOTDIR ? RUN_EXIT_NOT_FOUND : RUN_EXIT_CANNOT_EXECUTE);
}

static pid_t start_command(const struct launch *launch, const struct init_fds *fds)
{
	const pid_t self = getpid();

	signals_hold(true);
	const pid_t pid = fork();

	if (pid == 0)
		become_command(launch, fds, self);
	signals_hold(false);
	return pid;
}

/*
 * Reaps every child that has ended, and reports a stop of the command. Returns whether any child is
 * left.
 */
static bool reap(struct init_state *init)
{
	pid_t pid;
	int status;

	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
		if (pid != init->command)
			continue;
		if (WIFSTOPPED(status)) {
			send_message(init->channel, INIT_MSG_STOPPED, WSTOPSIG(status));
		} else {
			init->end.value = status;
			init->command = 0;
		}
	}
	return pid == 0;
}

/*
 * Delivers a signal that the supervisor forwarded. SIGUSR1 and SIGUSR2 go to the command alone.
 * Others go to init's process group, as from a terminal, and also to the command if it has left
 * that group, as an interactive shell does.
 */
static void deliver(struct init_state *init, int signal)
{
	const bool alone = signal == SIGUSR1 || signal == SIGUSR2;

	if (init->command && (alone || getpgid(init->command) != getpgrp()))
		kill(init->command, signal);
	if (!alone)
		kill(0, signal);
	if (signal == SIGTERM && !init->kill_at)
		init->kill_at = clock_ms() + RUN_TERM_GRACE_MS;
}

/* Gives cordon-door a TCP socket of the run's network namespace. */
static void hand_out_socket(int *sockets)
{
	unsigned char version;
	struct fd_list made = { .count = 0 };

	if (fd_read_all(*sockets, &version, 1) != 1) {
		fd_close(sockets);
		return;
	}
	made.at[0] = socket(version == 6 ? AF_INET6 : AF_INET, SOCK_STREAM, 0);
	made.count = made.at[0] < 0 ? 0 : 1;
	fd_send(*sockets, &version, 1, &made);
	fd_close(&made.at[0]);
}

/*
 * Waits up to `timeout_ms` and handles what arrived. Returns false if the run must end at once,
 * because the supervisor is gone or a hidden path has become visible.
 */
static bool serve(struct init_state *init, int timeout_ms)
{
	struct pollfd fds[] = {
		{ init->signals, POLLIN, 0 },
		{ init->channel, POLLIN, 0 },
		{ init->sockets, POLLIN, 0 },
		{ init->hide_watch->fd, POLLIN, 0 },
	};
	struct signal_event event;
	unsigned char request;

	poll(fds, COUNT(fds), timeout_ms);
	if (fds[3].revents && hide_watch_read(init->hide_watch, &init->end.hidden)) {
		init->end.exposed = true;
		return false;
	}
	while (signals_next(&event))
		if (event.from_terminal && (event.number == SIGINT || event.number == SIGQUIT))
			send_message(init->channel, INIT_MSG_KEY, event.number);
	if (fds[2].revents)
		hand_out_socket(&init->sockets);
	if (!fds[1].revents)
		return true;
	if (fd_read_all(init->channel, &request, 1) != 1)
		return false;
	deliver(init, request);
	return true;
}

/* Returns when the command has ended, serve() says to stop, or it is time for SIGKILL. */
static void watch_command(struct init_state *init)
{
	while (reap(init) && init->command) {
		const int64_t now = clock_ms();

		if (init->kill_at && now >= init->kill_at) {
			init->end.killed = true;
			return;
		}
		if (init->term_at && now >= init->term_at) {
			init->end.deadline = true;
			init->term_at = 0;
			init->kill_at = now + RUN_GRACE_MS;
			isolate_signal_tree(init->plan, SIGTERM);
			isolate_signal_tree(init->plan, SIGCONT);
		}
		const bool term_first =
			init->term_at && (!init->kill_at || init->term_at < init->kill_at);

		if (!serve(init, clock_until(term_first ? init->term_at : init->kill_at)))
			return;
	}
}

/* Sends SIGKILL until no process of the run is left. It repeats because a process may fork. */
static void kill_remaining(struct init_state *init)
{
	struct signal_event event;

	while (reap(init) || isolate_has_strays(init->plan)) {
		isolate_signal_tree(init->plan, SIGKILL);
		poll(&(struct pollfd){ init->signals, POLLIN, 0 }, 1, SWEEP_EVERY_MS);
		while (signals_next(&event))
			continue;
	}
}

_Noreturn void init_main(const struct launch *launch, const struct init_fds *fds)
{
	/*
	 * Every other signal stays blocked, so that init survives those sent to its process group.
	 */
	static const int caught[] = { SIGCHLD, SIGINT, SIGQUIT, 0 };
	const struct plan *plan = &launch->plan;
	struct init_state init = { plan, &launch->hide_watch, fds->channel, fds->sockets,
				   .end.kind = INIT_MSG_ENDED };
	struct error err;

	signals_release();
	control_mark_run();
	if (set_up_boundary(launch, fds, &err) < 0 ||
	    (init.signals = signals_catch(caught, &err)) < 0)
		fail(fds->channel, &err);
	await_start(fds->channel);
	init.command = start_command(launch, fds);
	if (init.command < 0) {
		error_sys(&err, "fork", NULL);
		fail(fds->channel, &err);
	}
	if (boundary_runtime_has_network(&plan->boundary))
		fd_close(&init.sockets); /* cordon-entry serves these requests. */
	/*
	 * Close init's copies of the streams, so that the reader of a pipe sees end of file as soon
	 * as the command closes it.
	 */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	init.term_at = plan->timeout_ms ? clock_ms() + plan->timeout_ms : 0;
	watch_command(&init);
	if (!init.end.exposed)
		serve(&init, 0); /* Report a Ctrl-C that ended the command. */
	kill_remaining(&init);
	fd_send(init.channel, &init.end, sizeof(init.end), NULL);
	_exit(0);
}
