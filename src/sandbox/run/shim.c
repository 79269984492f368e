/* The shim's side of sandbox/confine/entry_protocol.h. Runs in the shim, which is init's child. */
#include "sandbox/run/shim.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/confine/entry_protocol.h"
#include "sandbox/run/shim_pty.h"
#include "sandbox/run/signals.h"

static int entry_socket = -1;
static struct shim_pty pty = { .master = -1 };

/* Asks cordon-entry for a socket that belongs to the runtime's network namespace. */
static int socket_inside(int family, int type)
{
	struct entry_message message = { ENTRY_SOCKET, family, type };
	struct fd_list made;

	if (fd_send(entry_socket, &message, sizeof(message), NULL) < 0 ||
	    fd_receive(entry_socket, &message, sizeof(message), &made) != 1)
		return -1;
	errno = message.value;
	return made.count ? *made.at : -1;
}

/*
 * Opens the egress proxy's listeners in the runtime's network namespace, and sends them to the
 * supervisor. A client that connects before the supervisor has them waits in the backlog.
 */
static int open_door(const struct launch *launch, int channel, struct error *err)
{
	const struct init_message message = { .kind = INIT_MSG_READY };
	struct fd_list listeners;

	if (door_listen(launch->door, socket_inside, &listeners, err) < 0)
		return -1;
	if (fd_send(channel, &message, sizeof(message), &listeners) < 0)
		return error_sys(err, "sendmsg", NULL);
	for (size_t i = 0; i < listeners.count; i++)
		fd_close(&listeners.at[i]);
	return 0;
}

/*
 * If standard input and output are both terminals, gives the command a pty of the container's in
 * place of each terminal stream. In a pipeline other programs share the terminal, so the streams
 * are passed on unchanged.
 */
static void offer_terminal(struct fd_list *streams)
{
	struct entry_message message = { ENTRY_TERMINAL };
	struct fd_list ends;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
	    fd_send(entry_socket, &message, sizeof(message), NULL) < 0 ||
	    fd_receive(entry_socket, &message, sizeof(message), &ends) != 1 || ends.count != 2)
		return;
	shim_pty_open(&pty, ends.at[0], ends.at[1]);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			streams->at[fd] = dup(ends.at[1]);
	fd_close(&ends.at[1]);
}

static int ignored_signals(void)
{
	struct sigaction action;
	int bits = 0;

	for (int number = 1; number < 31; number++)
		if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			bits |= 1 << number;
	return bits;
}

/* Ends the shim with the wait status `status`, so that init sees what the command did. */
static _Noreturn void end_as(int status)
{
	if (WIFSIGNALED(status)) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		(void)signal(WTERMSIG(status), SIG_DFL);
		(void)raise(WTERMSIG(status));
	}
	_exit(WEXITSTATUS(status));
}

static void handle_entry_message(int channel)
{
	struct entry_message message;
	const bool received = fd_receive(entry_socket, &message, sizeof(message), NULL) == 1;

	shim_pty_pause(&pty);
	/* End of file means that cordon-entry died, and then the kernel has killed the command. */
	if (!received)
		end_as(SIGKILL);
	if (message.kind != ENTRY_STATUS)
		fd_send(channel, &(struct init_message){ INIT_MSG_EXEC_FAILED, message.value },
			sizeof(struct init_message), NULL);
	else if (WIFSTOPPED(message.value))
		signals_stop(WSTOPSIG(message.value), false);
	else
		end_as(message.value);
	if (message.kind == ENTRY_FAILED)
		_exit(RUN_EXIT_CANNOT_EXECUTE);
}

static void pass_signals(void)
{
	struct signal_event event;

	while (signals_next(&event)) {
		if (event.number == SIGWINCH && pty.master >= 0)
			shim_pty_resize(&pty);
		else
			fd_send(entry_socket, &(struct entry_message){ ENTRY_SIGNAL, event.number },
				sizeof(struct entry_message), NULL);
	}
}

static _Noreturn void mirror_command(int channel, int signals)
{
	for (;;) {
		struct pollfd fds[2 + SHIM_PTY_POLL_COUNT] = { { signals, POLLIN, 0 },
							       { entry_socket, POLLIN, 0 } };

		/* In the background, stop with SIGTTOU, as any program that sets raw mode would. */
		if (!shim_pty_resume(&pty))
			signals_stop(SIGTTOU, false);
		shim_pty_poll(&pty, &fds[2]);
		poll(fds, COUNT(fds), -1);
		pass_signals();
		shim_pty_serve(&pty, &fds[2]);
		if (fds[1].revents)
			handle_entry_message(channel);
	}
}

int shim_main(const struct launch *launch, const struct init_fds *fds, int entry_fd,
	      struct error *err)
{
	static const int passed[] = { SIGHUP,  SIGINT,	SIGQUIT, SIGTERM, SIGUSR1,  SIGUSR2,
				      SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH, 0 };
	const bool network = boundary_runtime_has_network(&launch->plan.boundary);
	const struct entry_message start = { ENTRY_START, ignored_signals() };
	struct fd_list given = { { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, fds->sockets },
				 network && fds->sockets >= 0 ? 4 : 3 };

	entry_socket = entry_fd;
	if (network && open_door(launch, fds->channel, err) < 0)
		return -1;
	if (launch->plan.boundary.confinement == CONFINEMENT_CONTAINER)
		offer_terminal(&given);
	const int signals = signals_catch(passed, err);

	if (signals < 0)
		return -1;
	if (fd_send(entry_fd, &start, sizeof(start), &given) < 0)
		return error_sys(err, "sendmsg", ENTRY_PROGRAM);
	for (size_t i = 0; i < given.count; i++)
		fd_close(&given.at[i]);
	mirror_command(fds->channel, signals);
}
