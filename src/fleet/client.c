/*
 * Starts ssh or srun for each call and drives the connections with poll(). Runs in the local
 * cordon.
 */
#include "fleet/client.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/host.h"
#include "base/number.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/text.h"
#include "fleet/records.h"
#include "fleet/slurm.h"
#include "fleet/tty.h"
#include "sandbox/config/custody.h"
#include "sandbox/run/signals.h"

enum {
	CONNECT_MS = 30000,
	/* This replaces CONNECT_MS when ssh may be prompting the user. */
	PROMPT_MS = 120000,
	RECORDS_MS = 300000,
	EXIT_WAIT_MS = 3000,
	STDERR_TAIL_LIMIT = 600,
	NOT_FOUND = 127,
	POLL_COUNT = LINK_POLL_COUNT + 1,
};

enum phase { PHASE_IDLE, PHASE_CONNECTING, PHASE_WORKING, PHASE_COLLECTING };

/* A call in progress. Its transport is the ssh, srun or local `cordon serve` process. */
struct connection {
	struct fleet_call *call;
	struct fleet_request request;
	struct fleet_timeouts timeouts;
	bool attached, alone;
	enum phase phase;
	/* The current phase's time limit and deadline; 0 for none. */
	int64_t allowed_ms, deadline;
	struct link link;
	pid_t transport;
	/* The transport's standard error. Its last bytes are kept in the queue below. */
	int stderr_fd;
	struct queue stderr_tail;
};

static void enter(struct connection *connection, enum phase phase, int64_t allowed_ms)
{
	connection->phase = phase;
	connection->allowed_ms = allowed_ms;
	connection->deadline = allowed_ms ? clock_ms() + allowed_ms : 0;
}

static void set_roles(struct connection *connection)
{
	static const size_t limits[STREAM_COUNT] = {
		[STREAM_OUT] = CALL_OUTPUT_LIMIT,	[STREAM_ERRORS] = CALL_ERRORS_LIMIT,
		[STREAM_EXPORT] = RECORDS_EXPORT_LIMIT, [STREAM_RUNS] = RECORDS_RUNS_LIMIT,
		[STREAM_TROUBLE] = CALL_ERRORS_LIMIT,
	};

	for (int i = 0; i < STREAM_COUNT; i++) {
		struct stream *stream = &connection->link.streams[i];

		stream->limit = limits[i];
		stream->role = limits[i] ? ROLE_KEEP : ROLE_SEND;
		if (!connection->attached || i > STREAM_ERRORS)
			continue;
		stream->fd = fcntl(i, F_DUPFD_CLOEXEC, 0);
		stream->role = i == STREAM_IN ? ROLE_SEND : ROLE_PASS;
	}
}

static int start_transport(struct connection *connection, struct error *err)
{
	struct route *route = &connection->call->route;
	const bool prompts = connection->alone && (isatty(STDIN_FILENO) || isatty(STDERR_FILENO));
	int in[2] = { -1, -1 }, out[2] = { -1, -1 }, errors[2] = { -1, -1 };
	struct strv argv = { 0 };

	slurm_limit_time(route, connection->timeouts.work_ms);
	const bool made = route_command(route, connection->alone, &argv, err) == 0 &&
			  fd_pipe(in, err) == 0 && fd_pipe(out, err) == 0 &&
			  fd_pipe(errors, err) == 0;
	int child_fds[] = { in[0], out[1], errors[1] };
	const struct strv agent_writable = custody_agent_writable(NULL);
	/* ssh finds a ProxyCommand on PATH. srun only passes its PATH on, to the job's own cordon.
	 */
	const struct strv env = custody_environment(&agent_writable);

	connection->transport = made ? process_start(&argv, route->ssh ? &env : NULL, child_fds,
						     COUNT(child_fds), err)
				     : -1;
	for (size_t i = 0; i < COUNT(child_fds); i++)
		fd_close(&child_fds[i]);
	connection->stderr_fd = errors[0];
	fd_nonblocking(connection->stderr_fd);
	link_open(&connection->link, out[0], in[1], false);
	set_roles(connection);
	enter(connection, PHASE_CONNECTING,
	      route->partition ? connection->timeouts.queue_ms
	      : prompts	       ? PROMPT_MS
			       : CONNECT_MS);
	return connection->transport < 0 ? -1 : 0;
}

static bool is_local(const struct fleet_call *call)
{
	return text_equal(call->machine, host_machine_name());
}

static int send_request(struct connection *connection, struct error *err)
{
	struct fleet_call *call = connection->call;

	if (!call->machine && !(call->machine = slurm_placed(&call->route, err)))
		return -1;
	connection->request.since = records_since(call->machine, connection->link.clock);
	fleet_request_write(&connection->request, &connection->link.streams[STREAM_REQUEST].held);
	if (connection->attached)
		progress_done();
	if (connection->request.terminal) {
		tty_raw(true);
		tty_send_size(&connection->link);
	}
	enter(connection, PHASE_WORKING, connection->timeouts.work_ms);
	return 0;
}

static void read_transport_errors(struct connection *connection)
{
	char bytes[4096];
	const ssize_t count = read(connection->stderr_fd, bytes, sizeof(bytes));

	if (count > 0)
		queue_add(&connection->stderr_tail, bytes, (size_t)count);
	else if (count == 0)
		fd_close(&connection->stderr_fd);
	if (connection->stderr_tail.length > STDERR_TAIL_LIMIT)
		queue_drop(&connection->stderr_tail,
			   connection->stderr_tail.length - STDERR_TAIL_LIMIT);
}

static int prepare_poll(struct connection *connection, struct pollfd *fds)
{
	const int wait = link_poll(&connection->link, fds),
		  left = clock_until(connection->deadline);

	fds[LINK_POLL_COUNT] = (struct pollfd){ connection->stderr_fd, POLLIN, 0 };
	return left >= 0 && left < wait ? left : wait;
}

static bool has_all(const struct link *link)
{
	for (size_t i = STREAM_OUT; i < STREAM_COUNT; i++)
		if (!link->streams[i].ended)
			return false;
	return link->status >= 0;
}

/*
 * Handles one poll() result. Returns 1 once everything has arrived, 0 to go on and -1 on failure.
 */
static int step(struct connection *connection, const struct pollfd *fds, struct error *err)
{
	struct link *link = &connection->link;

	if (fds[LINK_POLL_COUNT].revents)
		read_transport_errors(connection);
	if (link_serve(link, fds, err) < 0 || (connection->phase == PHASE_CONNECTING &&
					       link->greeted && send_request(connection, err) < 0))
		return -1;
	if (connection->phase == PHASE_WORKING && link->status >= 0)
		enter(connection, PHASE_COLLECTING, RECORDS_MS);
	if (has_all(link))
		return 1;
	if (link->in < 0)
		return error_set(err, link->greeted ? "the connection dropped" : "unreachable");
	if (connection->deadline && clock_ms() >= connection->deadline)
		return error_set(err, "no answer within %s",
				 number_duration(connection->allowed_ms));
	if (connection->phase == PHASE_WORKING && clock_ms() >= link->received_at + LINK_SILENCE_MS)
		return error_set(err, "silent for %s", number_duration(LINK_SILENCE_MS));
	return 0;
}

static bool exited_in_time(struct connection *connection, int *status)
{
	const int64_t deadline = clock_ms() + EXIT_WAIT_MS;

	for (; waitpid(connection->transport, status, WNOHANG) == 0; poll(NULL, 0, 1))
		if (clock_ms() >= deadline)
			return false;
	return true;
}

/*
 * Ends the transport and returns its exit status. Closing its input tells the remote cordon to
 * exit. An unfinished call also gets SIGTERM, which makes srun cancel its job.
 */
static int stop_transport(struct connection *connection, bool finished)
{
	int status = 0;

	fd_close(&connection->link.out);
	if (connection->transport > 0 && !finished && connection->link.in >= 0)
		kill(connection->transport, SIGTERM);
	if (connection->transport > 0 && !exited_in_time(connection, &status)) {
		kill(connection->transport, SIGKILL);
		process_wait(connection->transport);
	}
	read_transport_errors(connection);
	fd_close(&connection->stderr_fd);
	return process_status(status);
}

static const char *explain(const struct connection *connection, int status, struct error *err)
{
	const struct strv lines = strv_split(queue_front(&connection->stderr_tail), '\n');
	struct strv messages = { 0 };

	strv_foreach(each, &lines)
		strv_push(&messages, mem_ndup(each, strcspn(each, "\r")));
	const char *text = mem_printf("%s%s%s", err->text, messages.count ? ": " : "",
				      strv_join(&messages, " "));

	if (status == NOT_FOUND && !connection->link.greeted && connection->call->route.ssh)
		text = mem_printf("%s; install cordon there, or give `cordon machine add` its path "
				  "with --cordon",
				  text);
	return text_utf8(text, strlen(text));
}

static int store(const struct connection *connection, struct error *err)
{
	const struct stream *streams = connection->link.streams;
	const void *mark = mem_mark();
	int result = 0;

	if (streams[STREAM_TROUBLE].held.length)
		result = error_set(err, "%.600s", queue_front(&streams[STREAM_TROUBLE].held));
	else if (!is_local(connection->call))
		result = records_store(connection->call->machine, &streams[STREAM_EXPORT].held,
				       &streams[STREAM_RUNS].held, err);
	mem_release(mark);
	return result < 0 ? error_prefix(err, "its records were not taken") : 0;
}

static void note_outcome(const struct fleet_call *call)
{
	struct machine machine;
	struct error ignored; /* The caller reports the failure itself. */

	if (!call->machine || ledger_machine(call->machine, &machine, &ignored) <= 0 ||
	    machine.local || !machine.destination || text_equal(machine.error, call->failure))
		return;
	machine.error = call->failure;
	ledger_put_machine(&machine, &ignored);
}

static const char *output_of(struct stream *stream)
{
	if (stream->role == ROLE_KEEP)
		return mem_dup(queue_front(&stream->held));
	if (stream->fd >= 0 &&
	    fd_write_all(stream->fd, queue_front(&stream->held), stream->held.length) < 0)
		stream->errnum = errno;
	return "";
}

static void finish(struct connection *connection, int result, struct error *err)
{
	struct fleet_call *call = connection->call;
	const int status = stop_transport(connection, result > 0);

	call->status = connection->link.status;
	call->out = output_of(&connection->link.streams[STREAM_OUT]);
	call->errors = output_of(&connection->link.streams[STREAM_ERRORS]);
	if (result < 0)
		call->failure = explain(connection, status, err);
	else if (result > 0 && store(connection, err) < 0)
		call->failure = text_utf8(err->text, strlen(err->text));
	if (result)
		note_outcome(call);
	link_close(&connection->link);
	queue_free(&connection->stderr_tail);
	connection->phase = PHASE_IDLE;
}

static void begin(struct connection *connection)
{
	struct error err = { 0 };

	connection->call->status = -1;
	connection->call->out = connection->call->errors = "";
	if (connection->call->failure)
		note_outcome(connection->call);
	else if (start_transport(connection, &err) < 0)
		finish(connection, -1, &err);
}

/* Polls all active connections once and serves them. Returns how many were active. */
static size_t poll_connections(struct connection *connections, size_t count)
{
	struct pollfd fds[CALL_PARALLEL_LIMIT][POLL_COUNT];
	struct connection *busy[CALL_PARALLEL_LIMIT];
	int wait = LINK_SILENCE_MS;
	size_t used = 0;

	for (struct connection *connection = connections; connection < connections + count;
	     connection++) {
		if (connection->phase == PHASE_IDLE)
			continue;
		const int own = prepare_poll(connection, fds[used]);

		wait = own < wait ? own : wait;
		busy[used++] = connection;
	}
	if (used)
		poll(*fds, (nfds_t)(used * POLL_COUNT), wait);
	for (size_t i = 0; i < used; i++) {
		struct error err = { 0 };
		const int result = step(busy[i], fds[i], &err);

		if (!result)
			continue;
		/* finish() can be slow, so poll again before checking the others' deadlines. */
		finish(busy[i], result, &err);
		break;
	}
	return used;
}

void calls_make(struct fleet_calls *calls, const struct fleet_request *request,
		struct fleet_timeouts timeouts)
{
	struct connection *connections = mem_alloc(CALL_PARALLEL_LIMIT * sizeof(*connections));
	void (*const before)(int) = signal(SIGPIPE, SIG_IGN);
	size_t next = 0, busy = 0, shown = 0;

	do {
		for (struct connection *connection = connections;
		     connection < connections + CALL_PARALLEL_LIMIT; connection++)
			while (connection->phase == PHASE_IDLE && next < calls->count) {
				*connection =
					(struct connection){ &calls->at[next++], *request, timeouts,
							     .alone = calls->count == 1 };
				begin(connection);
			}
		/*
		 * Show no progress for a single machine, whose ssh may be prompting on the
		 * terminal.
		 */
		if (calls->count > 1 && busy && shown != busy + calls->count - next) {
			shown = busy + calls->count - next;
			progress_step("waiting for %zu of %zu machines", shown, calls->count);
		}
	} while ((busy = poll_connections(connections, CALL_PARALLEL_LIMIT)));
	progress_done();
	(void)signal(SIGPIPE, before);
}

/* Forwards pending signals. Returns one that came while no remote command was running, or 0. */
static int forward_signals(struct connection *connection)
{
	struct signal_event event;

	while (signals_next(&event)) {
		if (event.number == SIGWINCH && connection->phase == PHASE_WORKING)
			tty_send_size(&connection->link);
		for (int i = 0; link_signals[i]; i++) {
			if (link_signals[i] != event.number)
				continue;
			if (connection->phase != PHASE_WORKING)
				return event.number;
			link_say(&connection->link, MESSAGE_SIGNAL, i, 0);
		}
	}
	return 0;
}

static void run_attached(struct connection *connection, int signals)
{
	struct pollfd fds[POLL_COUNT + 1];
	struct error err = { 0 };
	int result = 0, interrupted = 0;

	while (!result && !(interrupted = forward_signals(connection))) {
		const int wait = prepare_poll(connection, fds);

		fds[POLL_COUNT] = (struct pollfd){ signals, POLLIN, 0 };
		if (poll(fds, COUNT(fds), wait) >= 0)
			result = step(connection, fds, &err);
	}
	tty_raw(false);
	signals_release();
	finish(connection, result, &err);
	if (interrupted && connection->call->status < 0)
		connection->call->status = 128 + interrupted;
}

int call_attach(struct fleet_call *call, const struct fleet_request *request, struct error *err)
{
	static const int caught[] = { SIGHUP,  SIGINT,	SIGQUIT,  SIGTERM,
				      SIGUSR1, SIGUSR2, SIGWINCH, 0 };
	struct connection connection = { call, *request, .attached = true, .alone = true };
	/*
	 * Ctrl-C and Ctrl-\ are meant for the remote command and must not kill ssh. Ignore both
	 * signals while starting ssh, which keeps ignoring the signals that it inherits as ignored.
	 */
	void (*const interrupt)(int) = signal(SIGINT, SIG_IGN);
	void (*const quit)(int) = signal(SIGQUIT, SIG_IGN);

	if (tty_is_ours()) {
		connection.request.terminal = getenv("TERM") ? getenv("TERM") : "dumb";
		connection.request.errors_on_terminal = isatty(STDERR_FILENO);
	}
	(void)signal(SIGPIPE, SIG_IGN);
	begin(&connection);
	(void)signal(SIGINT, interrupt);
	(void)signal(SIGQUIT, quit);
	if (connection.phase == PHASE_IDLE)
		return 0;
	const int signals = signals_catch(caught, err);

	if (signals < 0) {
		finish(&connection, 0, err);
		return -1;
	}
	run_attached(&connection, signals);
	errno = connection.link.streams[STREAM_OUT].errnum;
	return errno && errno != EPIPE ? error_sys(err, "write", "standard output") : 0;
}
