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
#include "sandbox/run/shim.h"
#include "sandbox/run/signals.h"

enum { SWEEP_EVERY_MS = 10 };

struct init_state {
	const struct plan *plan;
	int channel, sockets, signals;
	pid_t command;		  /* 0 once it is reaped. */
	int64_t term_at, kill_at; /* 0 for never. */
	struct init_message end;
};

static void send_message(int channel, enum init_message_kind kind, int value)
{
	const struct init_message message = { .kind = kind, .value = value };

	/* A stopped supervisor reads nothing, and the deadline must not wait for it. */
	if (poll(&(struct pollfd){ channel, POLLOUT, 0 }, 1, 0) > 0)
		fd_send(channel, &message, sizeof(message), NULL);
}

static _Noreturn void fail(int channel, const struct error *err)
{
	const struct init_message message = { .kind = INIT_MSG_FAILED, .err = *err };

	fd_send(channel, &message, sizeof(message), NULL);
	_exit(EXIT_REFUSED);
}

/* End of file means that the supervisor gave up, or died. */
static void await_start(int channel)
{
	unsigned char order;

	if (fd_read_all(channel, &order, 1) != 1 || order != INIT_START)
		_exit(EXIT_REFUSED);
}

static int take_streams(const struct init_fds *fds, struct error *err)
{
	if (fds->detach ? setsid() < 0 : setpgid(0, 0) < 0)
		return error_sys(err, fds->detach ? "setsid" : "setpgid", NULL);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fds->streams[fd] >= 0 && dup2(fds->streams[fd], fd) < 0)
			return error_sys(err, "dup2", NULL);
	return 0;
}

static int set_up(const struct launch *launch, const struct init_fds *fds, struct error *err)
{
	const struct plan *plan = &launch->plan;
	const struct confinement_ops *ops = launch->confinement.ops;
	void *state = launch->confinement.state;
	const struct init_message ready = { .kind = INIT_MSG_READY };
	const int keep[] = { fds->channel, fds->sockets,
			     ops->entry_fd ? ops->entry_fd(state) : -1 };
	struct fd_list listeners = { .count = 0 };

	if (isolate_unshare(plan, err) < 0)
		return error_prefix(err, "namespaces");
	if (take_streams(fds, err) < 0)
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
		return error_prefix(err, "door");
	if (fd_send(fds->channel, &ready, sizeof(ready), &listeners) < 0)
		return error_sys(err, "sendmsg", NULL);
	if (fd_close_others(keep, COUNT(keep)) < 0)
		return error_sys(err, "close_range", NULL);
	return isolate_set_undumpable(plan, err);
}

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
	const struct fd_list notify_fds = { { ops->notify_fd ? ops->notify_fd(state) : -1 }, 1 };

	if (*notify_fds.at >= 0)
		fd_send(channel, &(struct init_message){ .kind = INIT_MSG_NOTIFY_FD },
			sizeof(struct init_message), &notify_fds);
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
	/* execvp(), for its search and for a script with no #! line; it uses `environ`. */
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

/* Returns whether any child is left. */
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

/* To the command's group, as a terminal would; a shell that was the command has made its own. */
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

/* Returns false once the supervisor is gone. */
static bool serve(struct init_state *init, int timeout_ms)
{
	struct pollfd fds[] = {
		{ init->signals, POLLIN, 0 },
		{ init->channel, POLLIN, 0 },
		{ init->sockets, POLLIN, 0 },
	};
	struct signal_event event;
	unsigned char order;

	poll(fds, COUNT(fds), timeout_ms);
	while (signals_next(&event))
		if (event.from_terminal && (event.number == SIGINT || event.number == SIGQUIT))
			send_message(init->channel, INIT_MSG_KEY, event.number);
	if (fds[2].revents)
		hand_out_socket(&init->sockets);
	if (!fds[1].revents)
		return true;
	if (fd_read_all(init->channel, &order, 1) != 1)
		return false;
	deliver(init, order);
	return true;
}

static void watch(struct init_state *init)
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

static void end_tree(struct init_state *init)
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
	/* Every other signal stays blocked, so none that the group is sent can end the keeper. */
	static const int heard[] = { SIGCHLD, SIGINT, SIGQUIT, 0 };
	const struct plan *plan = &launch->plan;
	struct init_state init = { plan, fds->channel, fds->sockets, .end.kind = INIT_MSG_ENDED };
	struct error err;

	signals_release();
	if (set_up(launch, fds, &err) < 0 || (init.signals = signals_catch(heard, &err)) < 0)
		fail(fds->channel, &err);
	await_start(fds->channel);
	init.command = start_command(launch, fds);
	if (init.command < 0) {
		error_sys(&err, "fork", NULL);
		fail(fds->channel, &err);
	}
	if (boundary_runtime_has_network(&plan->boundary))
		fd_close(&init.sockets); /* They are the entry's to hand out. */
	/* A reader sees the end of a pipe when the command closes it, not when the run ends. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	init.term_at = plan->timeout_ms ? clock_ms() + plan->timeout_ms : 0;
	watch(&init);
	serve(&init, 0); /* A key that ended the command is passed on too. */
	end_tree(&init);
	fd_send(init.channel, &init.end, sizeof(init.end), NULL);
	_exit(0);
}
