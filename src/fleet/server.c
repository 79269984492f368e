/* Starts the requested child and relays its streams. Runs in `cordon serve` and in that child. */
#include "fleet/server.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "fleet/records.h"
#include "fleet/request.h"
#include "fleet/tty.h"
#include "sandbox/run/run.h"
#include "sandbox/run/signals.h"

/*
 * `cordon serve` sets this variable for its child. The value is '!' if the working directory is
 * required or '?' if it is only preferred, followed by the directory's path.
 */
#define SERVED "CORDON_SERVED"
#define SPARE_WORKDIR "cordon-work"

enum { LAST_WAIT_MS = RUN_TERM_GRACE_MS + 5000 };

enum phase { PHASE_LISTENING, PHASE_WORKING, PHASE_DRAINING, PHASE_REPORTING, PHASE_OVER };

struct fleet_server {
	struct link link;
	struct fleet_request request;
	enum phase phase;
	pid_t child;
	int status, master, signals;
};

/*
 * Creates the child's three standard descriptors in `child_fds`, and gives the other ends to the
 * link.
 */
static int make_streams(struct fleet_server *self, int child_fds[3], struct error *err)
{
	int terminal[2] = { -1, -1 };
	const int opened = self->request.terminal ? tty_open(terminal, err) : 0;
	auto_close int slave = terminal[1];

	self->master = terminal[0];
	if (opened < 0)
		return -1;
	tty_apply_size(&self->link, self->master);
	for (size_t i = STREAM_IN; i <= STREAM_ERRORS; i++) {
		int *ours = &self->link.streams[i].fd, ends[2];

		if (slave >= 0 && (i != STREAM_ERRORS || self->request.errors_on_terminal)) {
			child_fds[i] = fcntl(slave, F_DUPFD_CLOEXEC, 0);
			*ours = i == STREAM_ERRORS ? -1 : fcntl(self->master, F_DUPFD_CLOEXEC, 0);
		} else if (fd_pipe(ends, err) == 0) {
			child_fds[i] = ends[i != STREAM_IN];
			*ours = ends[i == STREAM_IN];
		} else {
			return -1;
		}
		fd_nonblocking(*ours);
	}
	return 0;
}

static int start(struct fleet_server *self, struct error *err)
{
	const struct fleet_request *request = &self->request;
	int child_fds[] = { -1, -1, -1 };
	struct strv argv = { 0 };

	self->request = fleet_request_read(&self->link.streams[STREAM_REQUEST].held);
	self->link.streams[STREAM_OUT].role = self->link.streams[STREAM_ERRORS].role = ROLE_SEND;
	self->phase = request->arguments.count ? PHASE_WORKING : PHASE_DRAINING;
	if (!request->arguments.count)
		return 0;
	strv_push(&argv, dirs()->self);
	strv_extend(&argv, &request->arguments);
	setenv(SERVED,
	       mem_printf("%c%s", request->insist ? '!' : '?',
			  request->workdir ? request->workdir : ""),
	       1);
	if (request->terminal)
		setenv("TERM", request->terminal, 1);
	self->child = make_streams(self, child_fds, err) < 0
			      ? -1
			      : process_start(&argv, NULL, child_fds, 3, err);
	for (size_t i = 0; i < COUNT(child_fds); i++)
		fd_close(&child_fds[i]);
	return self->child < 0 ? -1 : 0;
}

static bool reap(struct fleet_server *self)
{
	int status;

	if (self->child > 0 && waitpid(self->child, &status, WNOHANG) == self->child) {
		self->status = process_status(status);
		self->child = 0;
	}
	return self->child <= 0;
}

static void supervise_child(struct fleet_server *self)
{
	struct link *link = &self->link;

	tty_apply_size(link, self->master);
	for (size_t i = 0; link_signals[i]; i++)
		if (link->signals & 1U << i)
			kill(self->child, link_signals[i]);
	link->signals = 0;
	if (!reap(self))
		return;
	link->streams[STREAM_OUT].draining = link->streams[STREAM_ERRORS].draining = true;
	self->phase = PHASE_DRAINING;
}

static void queue_records(struct fleet_server *self)
{
	struct stream *streams = self->link.streams;
	struct error err = { 0 };

	if (records_gather_export(&streams[STREAM_EXPORT].held, &err) < 0)
		queue_add(&streams[STREAM_TROUBLE].held, err.text, strlen(err.text));
	records_gather_runs(self->request.since, &streams[STREAM_RUNS].held);
	for (size_t i = STREAM_EXPORT; i < STREAM_COUNT; i++)
		streams[i].role = ROLE_SEND;
	self->link.received_at = clock_ms();
	self->phase = PHASE_OVER;
}

/*
 * Advances through the phases. The exit status is queued after the last of the output, and is sent
 * before the slow collection of records begins.
 */
static int step(struct fleet_server *self, struct error *err)
{
	const struct stream *streams = self->link.streams;

	if (self->phase == PHASE_LISTENING && streams[STREAM_REQUEST].ended && start(self, err) < 0)
		return -1;
	if (self->phase == PHASE_WORKING)
		supervise_child(self);
	if (self->phase == PHASE_DRAINING && streams[STREAM_OUT].ended &&
	    streams[STREAM_ERRORS].ended) {
		link_say(&self->link, MESSAGE_EXIT, self->status, 0);
		self->phase = PHASE_REPORTING;
	}
	if (self->phase == PHASE_REPORTING && !self->link.sending.length)
		queue_records(self);
	return 0;
}

static bool exit_signalled(void)
{
	struct signal_event event;
	bool told = false;

	while (signals_next(&event))
		told |= event.number != SIGCHLD;
	return told;
}

static int serve_link(struct fleet_server *self, struct error *err)
{
	struct link *link = &self->link;
	struct pollfd fds[LINK_POLL_COUNT + 1];

	while (link->in >= 0 && link->out >= 0 &&
	       clock_ms() < link->received_at + LINK_SILENCE_MS && !exit_signalled()) {
		if (step(self, err) < 0)
			return -1;
		const int wait = link_poll(link, fds);

		fds[LINK_POLL_COUNT] = (struct pollfd){ self->signals, POLLIN, 0 };
		if (poll(fds, COUNT(fds), wait) > 0 && link_serve(link, fds, err) < 0)
			return -1;
	}
	return 0;
}

/*
 * Ends the child with SIGHUP and SIGTERM, which a run forwards to its command, so that the run can
 * still finish its journal. SIGKILL follows after LAST_WAIT_MS.
 */
static void end_child(struct fleet_server *self)
{
	const int64_t deadline = clock_ms() + LAST_WAIT_MS;

	if (reap(self))
		return;
	kill(self->child, SIGHUP);
	kill(self->child, SIGTERM);
	while (!reap(self) && clock_ms() < deadline) {
		poll(&(struct pollfd){ self->signals, POLLIN, 0 }, 1, clock_until(deadline));
		exit_signalled();
	}
	if (self->child > 0 && kill(self->child, SIGKILL) == 0)
		process_wait(self->child);
}

int serve(struct error *err)
{
	struct fleet_server self = { .master = -1 };

	if (isatty(STDIN_FILENO))
		return error_usage(err, "serve is for another cordon to call; see `cordon machine "
					"add --help`");
	(void)signal(SIGPIPE, SIG_IGN);
	/*
	 * Reset these signals, or the child would inherit any that a daemon's parent left ignored.
	 */
	for (const int *number = link_signals; *number; number++)
		(void)signal(*number, SIG_DFL);
	self.signals = signals_catch((const int[]){ SIGCHLD, SIGHUP, SIGINT, SIGTERM, 0 }, err);
	if (self.signals < 0)
		return -1;
	link_open(&self.link, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
		  fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), true);
	self.link.streams[STREAM_IN].role = ROLE_PASS;
	self.link.streams[STREAM_REQUEST].role = ROLE_KEEP;
	self.link.streams[STREAM_REQUEST].limit = FLEET_REQUEST_SIZE_LIMIT;
	const int result = serve_link(&self, err);

	link_close(&self.link);
	fd_close(&self.master);
	end_child(&self);
	return result;
}

/*
 * Changes to the child's working directory. cordon refuses to run in a directory that contains the
 * home, so such a directory is entered only if `insist` is set.
 */
static int enter_workdir(const char *verb, const char *wanted, bool insist, const char **note,
			 struct error *err)
{
	const char *home = path_resolve(dirs()->home, NULL);
	const char *spare = path_join(dirs()->home, SPARE_WORKDIR);
	const char *path = text_after(wanted, "~/") ? wanted + 2 : wanted;
	const char *real = path_resolve(path_join(dirs()->home, path), NULL);

	if (real && (insist || !home || !path_within(home, real)) && chdir(real) == 0)
		return 0;
	if (insist)
		return error_sys(err, "--workdir", wanted);
	if (!text_equal(verb, "run"))
		return chdir(spare) == 0 || chdir("/") == 0 ? 0 : error_sys(err, "chdir", "/");
	if (file_make_directories(spare, err) < 0)
		return -1;
	*note = mem_printf("working in %s there; --workdir chooses another directory", spare);
	return chdir(spare) < 0 ? error_sys(err, "chdir", spare) : 0;
}

int serve_settle(const char *verb, const char **note, struct error *err)
{
	const char *value = getenv(SERVED);

	if (!value || !*value)
		return 0;
	const char *directive = mem_dup(value);

	unsetenv(SERVED);
	if (setsid() > 0 && isatty(STDIN_FILENO))
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
	return enter_workdir(verb, directive + 1, *directive == '!', note, err) < 0 ? -1 : 1;
}
