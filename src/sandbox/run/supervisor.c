/* The supervisor's half of the launch that sandbox/run/init.c describes, and its poll() loop. */
#include "sandbox/run/supervisor.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "sandbox/confine/confine.h"
#include "sandbox/egress/rung.h"
#include "sandbox/kernel/isolate.h"
#include "sandbox/kernel/limits.h"
#include "sandbox/kernel/listener.h"
#include "sandbox/run/control.h"
#include "sandbox/run/init.h"
#include "sandbox/run/record.h"
#include "sandbox/run/roster.h"
#include "sandbox/run/signals.h"
#include "sandbox/run/streams.h"
#include "sandbox/run/terminal.h"
#include "sandbox/run/widen.h"

/* If the run lasts this long past its deadline, init has failed, and the supervisor kills it. */
enum { BACKSTOP_MS = RUN_GRACE_MS + 5000 };
enum { LISTENER_POLLS = 3 };

struct supervisor {
	struct launch *launch;
	const struct run_io *io;
	struct run_result *result;
	struct error *err;
	pid_t init;
	int channel, sockets, signals;
	int control; /* Where `cordon allow` calls, or -1. */
	int listener[LISTENER_FD_COUNT];
	struct streams streams;
	struct terminal terminal;
	bool failed, ended;
};

/*
 * Turns a set-up error into the refusal `confinement-unavailable`, unless it is a refusal already.
 */
static int unavailable(const struct supervisor *self)
{
	const struct boundary *boundary = &self->launch->plan.boundary;

	if (self->err->refusal != REFUSAL_NONE)
		return -1;
	error_prefix(self->err, "%s", confinement_names[boundary->confinement]);
	error_advise(self->err, "`cordon probe` shows what works here");
	return error_as(self->err, REFUSAL_CONFINEMENT_UNAVAILABLE);
}

static void send_to_init(const struct supervisor *self, int what)
{
	const unsigned char byte = (unsigned char)what;

	/* Ignore a failure to send: if init is gone, the next read finds end of file. */
	fd_send(self->channel, &byte, 1, NULL);
}

static int fork_init(struct supervisor *self)
{
	const struct plan *plan = &self->launch->plan;
	int channel[2] = { -1, -1 }, sockets[2] = { -1, -1 };
	const bool made = fd_pair(channel, self->err) == 0 &&
			  (plan->boundary.rung != RUNG_NETNS || fd_pair(sockets, self->err) == 0);
	struct init_fds fds = { channel[1], sockets[1], .detach = self->io->capture };

	memcpy(fds.streams, self->streams.theirs, sizeof(fds.streams));
	self->channel = channel[0];
	self->sockets = sockets[0];
	signals_hold(true);
	self->init = made ? isolate_fork(plan, self->err) : -1;
	if (self->init == 0) {
		fd_close(&self->channel);
		init_main(self->launch, &fds);
	}
	signals_hold(false);
	fd_close(&fds.channel);
	fd_close(&fds.sockets);
	streams_handed_over(&self->streams);
	return self->init < 0 ? -1 : 0;
}

static int start_init(struct supervisor *self)
{
	const struct plan *plan = &self->launch->plan;
	const struct confinement_ops *ops = self->launch->confinement.ops;
	void *state = self->launch->confinement.state;
	const bool started = (!ops->pre_fork || ops->pre_fork(plan, state, self->err) == 0) &&
			     fork_init(self) == 0;

	if (ops->post_fork)
		ops->post_fork(plan, state);
	if (!started)
		return -1;
	if (!plan->identity.host_uid)
		return 0;
	if (isolate_write_id_maps(plan, self->init, self->err) < 0)
		return -1;
	send_to_init(self, INIT_START);
	return 0;
}

static int open_door(struct supervisor *self, const struct fd_list *listeners)
{
	return door_open(self->launch->door, listeners, fd_take(&self->sockets),
			 self->launch->journal, self->err);
}

/* Forks init, and tells it to start the command only when everything outside is in place. */
static int start_run(struct supervisor *self)
{
	const struct plan *plan = &self->launch->plan;
	struct fd_list listeners;
	struct init_message message;
	const int started = start_init(self);

	if (started == 0 && self->io->starting)
		self->io->starting(self->io->context, plan);
	/* The journal is what makes a run known to `cordon allow`, so the channel comes first. */
	if (self->io->recorded)
		self->control = control_open(self->launch->live.directory.path);
	/*
	 * Write the journal while init sets up. If that fails the command is never started, so no
	 * run goes unrecorded.
	 */
	if (self->io->recorded && !(self->launch->journal = record_start(self->launch, self->err)))
		return -1;
	if (started < 0)
		return unavailable(self);
	if (fd_receive(self->channel, &message, sizeof(message), &listeners) != 1) {
		error_set(self->err, "cordon's init process died during set-up");
		return unavailable(self);
	}
	if (message.kind != INIT_MSG_READY) {
		*self->err = message.err;
		return unavailable(self);
	}
	if ((!boundary_runtime_has_network(&plan->boundary) && open_door(self, &listeners) < 0) ||
	    limits_attach(plan, self->init, self->err) < 0 ||
	    rung_raise(plan, self->init, self->err) < 0)
		return -1;
	if (!self->io->capture)
		terminal_open(&self->terminal, self->init);
	send_to_init(self, INIT_START);
	door_start_if_expected(self->launch->door);
	return 0;
}

static void note_end(struct run_result *result, const struct init_message *message)
{
	/* This is not const, because macOS's WIFSIGNALED() casts const away. */
	int status = message->value;

	result->status = process_status(status);
	result->ending = message->deadline     ? ENDING_DEADLINE
			 : WIFSIGNALED(status) ? ENDING_SIGNALLED
					       : ENDING_EXITED;
	if (message->deadline)
		result->ended_by = message->killed ? "SIGKILL" : "SIGTERM";
}

/* Without `certain`, this looks for a mount that was lost before the supervisor began to watch. */
static void remount(const struct supervisor *self, bool certain)
{
	const struct launch *launch = self->launch;

	if (!launch->confinement.ops->listener->remount(&launch->plan,
							self->listener[LISTENER_MOUNTS], certain))
		strv_push_once(&self->result->notes,
			       "git's configuration or hooks were replaced outside the run, which "
			       "could then write the real ones");
}

static void handle_init_message(struct supervisor *self)
{
	const struct plan *plan = &self->launch->plan;
	struct init_message message;
	struct fd_list fds;

	if (fd_receive(self->channel, &message, sizeof(message), &fds) != 1) {
		self->ended = true;
		return;
	}
	switch (message.kind) {
	case INIT_MSG_FAILED:
		*self->err = message.err;
		self->failed = true;
		break;
	case INIT_MSG_NOTIFY_FD:
		if (fds.count == LISTENER_FD_COUNT) {
			memcpy(self->listener, fds.at, sizeof(self->listener));
			remount(self, false);
		}
		break;
	case INIT_MSG_EXEC_FAILED:
		self->result->exec_error =
			mem_printf("%s: %s",
				   plan->prefix.count && !self->launch->confinement.ops->entry_fd
					   ? *plan->prefix.at
					   : *plan->argv.at,
				   message.value == ENOENT && !strchr(plan->program, '/')
					   ? "command not found"
					   : strerror(message.value));
		break;
	case INIT_MSG_STOPPED:
		if (terminal_follow_stop(&self->terminal, message.value))
			send_to_init(self, SIGCONT);
		break;
	case INIT_MSG_KEY:
		self->result->interrupted |= message.value == SIGINT;
		/*
		 * While the command has the terminal, a Ctrl-C reaches only its group. Repeat it to
		 * cordon's own group, where the calling script or pipeline expects it.
		 */
		if (self->terminal.lent)
			kill(0, message.value);
		break;
	case INIT_MSG_ENDED:
		note_end(self->result, &message);
		if (message.exposed && message.hidden < plan->hidden.count)
			self->result->exposed = plan->hidden.at[message.hidden].text;
		self->ended = true;
		break;
	/*
	 * The shim sends a second INIT_MSG_READY, with the listeners of the runtime's network
	 * namespace.
	 */
	case INIT_MSG_READY:
		if (open_door(self, &fds) < 0)
			self->failed = self->ended = true;
		door_start_if_expected(self->launch->door);
		break;
	}
}

static void forward_signals(struct supervisor *self)
{
	struct signal_event event;

	while (signals_next(&event)) {
		if (event.number == SIGCONT)
			terminal_lend(&self->terminal);
		if (event.number == SIGTSTP)
			self->terminal.suspending = true;
		if (!event.from_self)
			send_to_init(self, event.number);
	}
}

/*
 * Waits for a killed init. When process 1 dies the kernel kills its pid namespace, and waitpid()
 * returns only after that, so no process of the run is left.
 */
static void reap(struct supervisor *self)
{
	process_wait(self->init);
	self->init = 0;
}

static void close_listener(struct supervisor *self)
{
	const struct confinement_instance *confinement = &self->launch->confinement;

	if (self->listener[LISTENER_CALLS] >= 0)
		confinement->ops->listener->close(confinement->state);
	for (size_t i = 0; i < COUNT(self->listener); i++)
		fd_close(&self->listener[i]);
}

/* Returns the earlier of two clock_ms() deadlines, where 0 means none. */
static int64_t earlier(int64_t a, int64_t b)
{
	return a && (!b || a < b) ? a : b;
}

/* Fills the three entries of the seccomp listener: its calls, delayed answers and mounts. */
static void poll_listener(const struct supervisor *self, struct pollfd fds[LISTENER_POLLS])
{
	const struct confinement_instance *confinement = &self->launch->confinement;
	const int calls = self->listener[LISTENER_CALLS];

	fds[0] = (struct pollfd){ calls, POLLIN, 0 };
	fds[1] = (struct pollfd){
		calls < 0 ? -1 : confinement->ops->listener->resume_fd(confinement->state), POLLIN,
		0
	};
	fds[2] = (struct pollfd){ self->listener[LISTENER_MOUNT_LIST], POLLPRI, 0 };
}

static void serve_listener(struct supervisor *self, const struct pollfd fds[LISTENER_POLLS])
{
	const struct confinement_instance *confinement = &self->launch->confinement;

	if (fds[2].revents)
		remount(self, true);
	if (fds[1].revents)
		confinement->ops->listener->resume(confinement->state, fds[0].fd);
	if (fds[0].revents & POLLIN)
		confinement->ops->listener->handle(&self->launch->plan, confinement->state,
						   fds[0].fd);
	else if (fds[0].revents)
		close_listener(self);
}

static void wait_for_end(struct supervisor *self)
{
	enum {
		CHANNEL,
		SIGNALS,
		CONTROL,
		LISTENER,
		STREAMS = LISTENER + LISTENER_POLLS,
		DOOR = STREAMS + STREAMS_POLL_LIMIT
	};
	const int64_t timeout = self->launch->plan.timeout_ms;
	const int64_t backstop = timeout ? clock_ms() + timeout + BACKSTOP_MS : 0;
	struct launch *launch = self->launch;
	struct widener widener = { .settings = launch->settings,
				   .plan = &launch->plan,
				   .door = launch->door,
				   .journal = launch->journal,
				   .roster = &launch->live.roster };
	struct pollfd fds[DOOR + DOOR_POLL_LIMIT];

	while (!self->ended) {
		const size_t doors = door_poll(self->launch->door, &fds[DOOR]);

		fds[CHANNEL] = (struct pollfd){ self->channel, POLLIN, 0 };
		fds[SIGNALS] = (struct pollfd){ self->signals, POLLIN, 0 };
		poll_listener(self, &fds[LISTENER]);
		fds[CONTROL] = (struct pollfd){ self->control, POLLIN, 0 };
		streams_poll(&self->streams, &fds[STREAMS]);
		const int64_t due = earlier(door_due(launch->door), notifier_due(launch->notifier));
		const int ready =
			poll(fds, (nfds_t)(DOOR + doors), clock_until(earlier(backstop, due)));

		if (ready < 0)
			continue;
		if (fds[SIGNALS].revents)
			forward_signals(self);
		serve_listener(self, &fds[LISTENER]);
		streams_serve(&self->streams, &fds[STREAMS]);
		door_serve(self->launch->door, &fds[DOOR], doors);
		notifier_serve(launch->notifier);
		if (fds[CONTROL].revents)
			control_serve(self->control, launch->live.directory.path, widen_handle,
				      &widener);
		if (fds[CHANNEL].revents) {
			handle_init_message(self);
		} else if (backstop && clock_ms() >= backstop) {
			note_end(self->result, &(struct init_message){ .value = SIGKILL,
								       .deadline = true,
								       .killed = true });
			kill(-self->init, SIGKILL);
			reap(self);
			return;
		}
	}
}

/*
 * Releases what the supervisor holds. If init is still setting up, closing the channel makes it
 * exit. If init died without reporting the end of the run, its process group is killed.
 */
static void finish(struct supervisor *self)
{
	fd_close(&self->channel);
	fd_close(&self->sockets);
	fd_close(&self->control);
	close_listener(self);
	if (self->init > 0 && self->ended && !self->failed && self->result->ending == ENDING_CUT) {
		kill(-self->init, SIGKILL);
		note_end(self->result, &(struct init_message){ .value = SIGKILL });
		strv_push(&self->result->notes,
			  "cordon's init process was killed, which ended the run");
		reap(self);
	}
	terminal_close(&self->terminal);
	streams_close(&self->streams, self->result);
	signals_release();
}

int supervise(struct launch *launch, const struct run_io *io, struct run_result *result,
	      pid_t *init, struct error *err)
{
	static const int forwarded[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH, SIGTSTP, SIGCONT, 0,
	};
	struct supervisor self = { launch,	  io,
				   result,	  err,
				   .channel = -1, .sockets = -1,
				   .signals = -1, .listener = { -1, -1, -1 },
				   .control = -1, .terminal.fd = -1 };
	const int64_t began = clock_ms();
	int outcome = streams_open(&self.streams, &launch->plan, io, err);

	if (outcome == 0 && !io->capture && (self.signals = signals_catch(forwarded, err)) < 0)
		outcome = -1;
	if (outcome == 0 && (outcome = start_run(&self)) == 0)
		wait_for_end(&self);
	roster_command_ended(&launch->live.roster);
	finish(&self);
	*init = self.init;
	result->duration_ms = clock_ms() - began;
	return self.failed ? unavailable(&self) : outcome;
}
