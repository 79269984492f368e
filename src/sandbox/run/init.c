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

struct keeper {
	const struct plan *plan;
	int channel, sockets, signals;
	pid_t command;		  /* 0 once it is reaped. */
	int64_t term_at, kill_at; /* 0 for never. */
	struct report end;
};

static void tell(int channel, enum report_kind kind, int value)
{
	const struct report report = { .kind = kind, .value = value };

	/* A stopped supervisor reads nothing, and the deadline must not wait for it. */
	if (poll(&(struct pollfd){ channel, POLLOUT, 0 }, 1, 0) > 0)
		fd_send(channel, &report, sizeof(report), NULL);
}

static _Noreturn void fail(int channel, const struct error *err)
{
	const struct report report = { .kind = REPORT_FAILED, .err = *err };

	fd_send(channel, &report, sizeof(report), NULL);
	_exit(RUN_EXIT_REFUSED);
}

/* End of file means that the supervisor gave up, or died. */
static void await_go(int channel)
{
	unsigned char order;

	if (fd_read_all(channel, &order, 1) != 1 || order != ORDER_GO)
		_exit(RUN_EXIT_REFUSED);
}

static int take_streams(const struct keeper_fds *fds, struct error *err)
{
	if (fds->detach ? setsid() < 0 : setpgid(0, 0) < 0)
		return error_sys(err, fds->detach ? "setsid" : "setpgid", NULL);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fds->streams[fd] >= 0 && dup2(fds->streams[fd], fd) < 0)
			return error_sys(err, "dup2", NULL);
	return 0;
}

static int set_up(const struct launch *launch, const struct keeper_fds *fds, struct error *err)
{
	const struct plan *plan = &launch->plan;
	const struct confinement_ops *ops = confinements[plan->boundary.confinement];
	const struct report ready = { .kind = REPORT_READY };
	const int keep[] = { fds->channel, fds->sockets, ops->line ? ops->line() : -1 };
	struct fd_list listeners = { .count = 0 };

	if (isolate_begin(plan, err) < 0)
		return error_prefix(err, "namespaces");
	if (take_streams(fds, err) < 0)
		return error_prefix(err, "streams");
	if (plan->identity.stand_in)
		await_go(fds->channel);
	if (isolate_settle(plan, err) < 0)
		return error_prefix(err, "namespaces");
	if (ops->enclose && ops->enclose(plan, err) < 0)
		return -1;
	if (isolate_join_network(plan, err) < 0)
		return error_prefix(err, "network");
	if (plan->boundary.rung == RUNG_NETNS && !boundary_launcher_has_network(&plan->boundary) &&
	    door_listen(launch->door, NULL, &listeners, err) < 0)
		return error_prefix(err, "door");
	if (fd_send(fds->channel, &ready, sizeof(ready), &listeners) < 0)
		return error_sys(err, "sendmsg", NULL);
	if (fd_close_others(keep, COUNT(keep)) < 0)
		return error_sys(err, "close_range", NULL);
	return isolate_shield(plan, err);
}

static _Noreturn void become_command(const struct launch *launch, const struct keeper_fds *fds,
				     pid_t keeper)
{
	const struct plan *plan = &launch->plan;
	const int channel = fds->channel;
	const struct confinement_ops *ops = confinements[plan->boundary.confinement];
	const struct strv *argv = &plan->argv;
	struct strv prefixed = { 0 };
	struct error err;

	signals_default();
	process_reset_signals();
	if (process_die_with(keeper) < 0) {
		error_sys(&err, "prctl", NULL);
		fail(channel, &err);
	}
	if ((!ops->line && limits_enter(plan, &err) < 0) ||
	    (ops->enter && ops->enter(plan, &err) < 0))
		fail(channel, &err);
	const struct fd_list questions = { { ops->questions ? ops->questions() : -1 }, 1 };

	if (*questions.at >= 0)
		fd_send(channel, &(struct report){ .kind = REPORT_QUESTIONS },
			sizeof(struct report), &questions);
	if (ops->line && deputy_main(launch, fds, ops->line(), &err) < 0)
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

	tell(channel, REPORT_EXEC_FAILED, errnum);
	_exit(errnum == ENOENT || errnum == ENOTDIR ? RUN_EXIT_NOT_FOUND : RUN_EXIT_CANNOT_EXECUTE);
}

/*
 * Copying the keeper's memory only to drop it at exec is a tenth of a launch, so the child borrows
 * it. That is safe: the keeper sleeps meanwhile, and all that the child changes is the heap and
 * `environ`. A deputy never executes, and needs a copy.
 */
static pid_t start_command(const struct launch *launch, const struct keeper_fds *fds)
{
	const pid_t self = getpid();

	signals_hold(true);
	/* NOLINTBEGIN(*vfork,*Vfork) */
	const pid_t pid =
		confinements[launch->plan.boundary.confinement]->line ? fork() : PLATFORM_VFORK();

	if (pid == 0)
		become_command(launch, fds, self);
	/* NOLINTEND(*vfork,*Vfork) */
	signals_hold(false);
	return pid;
}

/* Returns whether any child is left. */
static bool reap(struct keeper *keeper)
{
	pid_t pid;
	int status;

	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
		if (pid != keeper->command)
			continue;
		if (WIFSTOPPED(status)) {
			tell(keeper->channel, REPORT_STOPPED, WSTOPSIG(status));
		} else {
			keeper->end.value = status;
			keeper->command = 0;
		}
	}
	return pid == 0;
}

/* To the command's group, as a terminal would; a shell that was the command has made its own. */
static void deliver(struct keeper *keeper, int signal)
{
	const bool alone = signal == SIGUSR1 || signal == SIGUSR2;

	if (keeper->command && (alone || getpgid(keeper->command) != getpgrp()))
		kill(keeper->command, signal);
	if (!alone)
		kill(0, signal);
	if (signal == SIGTERM && !keeper->kill_at)
		keeper->kill_at = clock_ms() + RUN_TERM_GRACE_MS;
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
static bool serve(struct keeper *keeper, int timeout_ms)
{
	struct pollfd fds[] = {
		{ keeper->signals, POLLIN, 0 },
		{ keeper->channel, POLLIN, 0 },
		{ keeper->sockets, POLLIN, 0 },
	};
	struct signal_event event;
	unsigned char order;

	poll(fds, COUNT(fds), timeout_ms);
	while (signals_next(&event))
		if (event.from_terminal && (event.number == SIGINT || event.number == SIGQUIT))
			tell(keeper->channel, REPORT_KEY, event.number);
	if (fds[2].revents)
		hand_out_socket(&keeper->sockets);
	if (!fds[1].revents)
		return true;
	if (fd_read_all(keeper->channel, &order, 1) != 1)
		return false;
	deliver(keeper, order);
	return true;
}

static void watch(struct keeper *keeper)
{
	while (reap(keeper) && keeper->command) {
		const int64_t now = clock_ms();

		if (keeper->kill_at && now >= keeper->kill_at) {
			keeper->end.killed = true;
			return;
		}
		if (keeper->term_at && now >= keeper->term_at) {
			keeper->end.deadline = true;
			keeper->term_at = 0;
			keeper->kill_at = now + RUN_GRACE_MS;
			isolate_signal_tree(keeper->plan, SIGTERM);
			isolate_signal_tree(keeper->plan, SIGCONT);
		}
		const bool term_first =
			keeper->term_at && (!keeper->kill_at || keeper->term_at < keeper->kill_at);

		if (!serve(keeper, clock_until(term_first ? keeper->term_at : keeper->kill_at)))
			return;
	}
}

static void end_tree(struct keeper *keeper)
{
	struct signal_event event;

	while (reap(keeper) || isolate_has_strays(keeper->plan)) {
		isolate_signal_tree(keeper->plan, SIGKILL);
		poll(&(struct pollfd){ keeper->signals, POLLIN, 0 }, 1, SWEEP_EVERY_MS);
		while (signals_next(&event))
			continue;
	}
}

_Noreturn void keeper_main(const struct launch *launch, const struct keeper_fds *fds)
{
	/* Every other signal stays blocked, so none that the group is sent can end the keeper. */
	static const int heard[] = { SIGCHLD, SIGINT, SIGQUIT, 0 };
	const struct plan *plan = &launch->plan;
	struct keeper keeper = { plan, fds->channel, fds->sockets, .end.kind = REPORT_ENDED };
	struct error err;

	signals_release();
	if (set_up(launch, fds, &err) < 0 || (keeper.signals = signals_catch(heard, &err)) < 0)
		fail(fds->channel, &err);
	await_go(fds->channel);
	keeper.command = start_command(launch, fds);
	if (keeper.command < 0) {
		error_sys(&err, "fork", NULL);
		fail(fds->channel, &err);
	}
	if (boundary_launcher_has_network(&plan->boundary))
		fd_close(&keeper.sockets); /* They are the entry's to hand out. */
	/* A reader sees the end of a pipe when the command closes it, not when the run ends. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	keeper.term_at = plan->timeout_ms ? clock_ms() + plan->timeout_ms : 0;
	watch(&keeper);
	serve(&keeper, 0); /* A key that ended the command is passed on too. */
	end_tree(&keeper);
	fd_send(keeper.channel, &keeper.end, sizeof(keeper.end), NULL);
	_exit(0);
}
