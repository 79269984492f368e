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
#include "sandbox/run/signals.h"

enum {
	CONNECT_MS = 30000,
	PROMPT_MS = 120000, /* In its place, where ssh may be asking a person. */
	RECORDS_MS = 300000,
	LEAVE_MS = 3000,
	COMPLAINT_LIMIT = 600,
	NOT_FOUND = 127,
	POLL_COUNT = LINK_POLL_COUNT + 1,
};

enum phase { PHASE_IDLE, PHASE_CONNECTING, PHASE_WORKING, PHASE_COLLECTING };

/* A call in progress. The carrier is ssh or srun. */
struct line {
	struct fleet_call *call;
	struct fleet_request request;
	struct fleet_timeouts timeouts;
	bool attached, alone;
	enum phase phase;
	int64_t allowed_ms, deadline; /* Of the phase. */
	struct link link;
	pid_t carrier;
	int complaints; /* Its standard error, whose end is kept. */
	struct queue complaint;
};

static void enter(struct line *line, enum phase phase, int64_t allowed_ms)
{
	line->phase = phase;
	line->allowed_ms = allowed_ms;
	line->deadline = allowed_ms ? clock_ms() + allowed_ms : 0;
}

static void set_roles(struct line *line)
{
	static const size_t limits[STREAM_COUNT] = {
		[STREAM_OUT] = CALL_OUTPUT_LIMIT,	[STREAM_ERRORS] = CALL_ERRORS_LIMIT,
		[STREAM_EXPORT] = RECORDS_EXPORT_LIMIT, [STREAM_RUNS] = RECORDS_RUNS_LIMIT,
		[STREAM_TROUBLE] = CALL_ERRORS_LIMIT,
	};

	for (int i = 0; i < STREAM_COUNT; i++) {
		struct stream *stream = &line->link.streams[i];

		stream->limit = limits[i];
		stream->role = limits[i] ? ROLE_KEEP : ROLE_SEND;
		if (!line->attached || i > STREAM_ERRORS)
			continue;
		stream->fd = fcntl(i, F_DUPFD_CLOEXEC, 0);
		stream->role = i == STREAM_IN ? ROLE_SEND : ROLE_PASS;
	}
}

static int dial(struct line *line, struct error *err)
{
	const struct route *route = &line->call->route;
	const bool prompts = line->alone && (isatty(STDIN_FILENO) || isatty(STDERR_FILENO));
	int in[2] = { -1, -1 }, out[2] = { -1, -1 }, errors[2] = { -1, -1 };
	struct strv argv = { 0 };
	const bool made = route_command(route, line->alone, &argv, err) == 0 &&
			  fd_pipe(in, err) == 0 && fd_pipe(out, err) == 0 &&
			  fd_pipe(errors, err) == 0;
	int theirs[] = { in[0], out[1], errors[1] };

	line->carrier = made ? process_start(&argv, NULL, theirs, COUNT(theirs), err) : -1;
	for (size_t i = 0; i < COUNT(theirs); i++)
		fd_close(&theirs[i]);
	line->complaints = errors[0];
	fd_nonblocking(line->complaints);
	link_open(&line->link, out[0], in[1], false);
	set_roles(line);
	enter(line, PHASE_CONNECTING,
	      route->partition ? line->timeouts.queue_ms
	      : prompts	       ? PROMPT_MS
			       : CONNECT_MS);
	return line->carrier < 0 ? -1 : 0;
}

static bool is_local(const struct fleet_call *call)
{
	return text_equal(call->machine, host_machine_name());
}

static int ask(struct line *line, struct error *err)
{
	struct fleet_call *call = line->call;

	if (!call->machine && !(call->machine = slurm_placed(&call->route, err)))
		return -1;
	line->request.since = records_since(call->machine, line->link.clock);
	fleet_request_write(&line->request, &line->link.streams[STREAM_REQUEST].held);
	if (line->attached)
		progress_done();
	if (line->request.terminal) {
		tty_raw(true);
		tty_send_size(&line->link);
	}
	enter(line, PHASE_WORKING, line->timeouts.work_ms);
	return 0;
}

static void hear_carrier(struct line *line)
{
	char bytes[4096];
	const ssize_t count = read(line->complaints, bytes, sizeof(bytes));

	if (count > 0)
		queue_add(&line->complaint, bytes, (size_t)count);
	else if (count == 0)
		fd_close(&line->complaints);
	if (line->complaint.length > COMPLAINT_LIMIT)
		queue_drop(&line->complaint, line->complaint.length - COMPLAINT_LIMIT);
}

static int watch(struct line *line, struct pollfd *fds)
{
	const int wait = link_poll(&line->link, fds), left = clock_until(line->deadline);

	fds[LINK_POLL_COUNT] = (struct pollfd){ line->complaints, POLLIN, 0 };
	return left >= 0 && left < wait ? left : wait;
}

static bool has_all(const struct link *link)
{
	for (size_t i = STREAM_OUT; i < STREAM_COUNT; i++)
		if (!link->streams[i].ended)
			return false;
	return link->status >= 0;
}

/* Returns 1 once all has come, 0 to go on and -1 on failure. */
static int step(struct line *line, const struct pollfd *fds, struct error *err)
{
	struct link *link = &line->link;

	if (fds[LINK_POLL_COUNT].revents)
		hear_carrier(line);
	if (link_serve(link, fds, err) < 0 ||
	    (line->phase == PHASE_CONNECTING && link->greeted && ask(line, err) < 0))
		return -1;
	if (line->phase == PHASE_WORKING && link->status >= 0)
		enter(line, PHASE_COLLECTING, RECORDS_MS);
	if (has_all(link))
		return 1;
	if (link->in < 0)
		return error_set(err, link->greeted ? "the connection dropped" : "unreachable");
	if (line->deadline && clock_ms() >= line->deadline)
		return error_set(err, "no answer within %s", number_duration(line->allowed_ms));
	if (line->phase == PHASE_WORKING && clock_ms() >= link->heard_at + LINK_SILENCE_MS)
		return error_set(err, "silent for %s", number_duration(LINK_SILENCE_MS));
	return 0;
}

static bool left_in_time(struct line *line, int *status)
{
	const int64_t deadline = clock_ms() + LEAVE_MS;

	for (; waitpid(line->carrier, status, WNOHANG) == 0; poll(NULL, 0, 1))
		if (clock_ms() >= deadline)
			return false;
	return true;
}

/* The end of its input tells the far side to leave. SIGTERM has srun give up its job. */
static int hang_up(struct line *line, bool finished)
{
	int status = 0;

	fd_close(&line->link.out);
	if (line->carrier > 0 && !finished && line->link.in >= 0)
		kill(line->carrier, SIGTERM);
	if (line->carrier > 0 && !left_in_time(line, &status)) {
		kill(line->carrier, SIGKILL);
		process_wait(line->carrier);
	}
	hear_carrier(line);
	fd_close(&line->complaints);
	return process_status(status);
}

static const char *explain(const struct line *line, int status, struct error *err)
{
	const struct strv lines = strv_split(queue_front(&line->complaint), '\n');
	struct strv said = { 0 };

	strv_foreach(each, &lines)
		strv_push(&said, mem_ndup(each, strcspn(each, "\r")));
	const char *text =
		mem_printf("%s%s%s", err->text, said.count ? ": " : "", strv_join(&said, " "));

	if (status == NOT_FOUND && !line->link.greeted && line->call->route.ssh)
		text = mem_printf("%s; install cordon there, or give `cordon machine add` its path "
				  "with --cordon",
				  text);
	return text_utf8(text, strlen(text));
}

static int store(const struct line *line, struct error *err)
{
	const struct stream *streams = line->link.streams;
	const void *mark = mem_mark();
	int result = 0;

	if (streams[STREAM_TROUBLE].held.length)
		result = error_set(err, "%.600s", queue_front(&streams[STREAM_TROUBLE].held));
	else if (!is_local(line->call))
		result = records_store(line->call->machine, &streams[STREAM_EXPORT].held,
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

static void finish(struct line *line, int result, struct error *err)
{
	struct fleet_call *call = line->call;
	const int status = hang_up(line, result > 0);

	call->status = line->link.status;
	call->out = output_of(&line->link.streams[STREAM_OUT]);
	call->errors = output_of(&line->link.streams[STREAM_ERRORS]);
	if (result < 0)
		call->failure = explain(line, status, err);
	else if (result > 0 && store(line, err) < 0)
		call->failure = text_utf8(err->text, strlen(err->text));
	if (result)
		note_outcome(call);
	link_close(&line->link);
	queue_free(&line->complaint);
	line->phase = PHASE_IDLE;
}

static void begin(struct line *line)
{
	struct error err = { 0 };

	line->call->status = -1;
	line->call->out = line->call->errors = "";
	if (line->call->failure)
		note_outcome(line->call);
	else if (dial(line, &err) < 0)
		finish(line, -1, &err);
}

/* One round for all the lines. Returns how many were in use. */
static size_t tend(struct line *lines, size_t count)
{
	struct pollfd fds[CALL_PARALLEL_LIMIT][POLL_COUNT];
	struct line *busy[CALL_PARALLEL_LIMIT];
	int wait = LINK_SILENCE_MS;
	size_t used = 0;

	for (struct line *line = lines; line < lines + count; line++) {
		if (line->phase == PHASE_IDLE)
			continue;
		const int own = watch(line, fds[used]);

		wait = own < wait ? own : wait;
		busy[used++] = line;
	}
	if (used)
		poll(*fds, (nfds_t)(used * POLL_COUNT), wait);
	for (size_t i = 0; i < used; i++) {
		struct error err = { 0 };
		const int result = step(busy[i], fds[i], &err);

		if (!result)
			continue;
		/* This takes time, so the others are looked at afresh before they are judged. */
		finish(busy[i], result, &err);
		break;
	}
	return used;
}

void calls_make(struct fleet_calls *calls, const struct fleet_request *request,
		struct fleet_timeouts timeouts)
{
	struct line *lines = mem_alloc(CALL_PARALLEL_LIMIT * sizeof(*lines));
	void (*const before)(int) = signal(SIGPIPE, SIG_IGN);
	size_t next = 0, busy = 0, shown = 0;

	do {
		for (struct line *line = lines; line < lines + CALL_PARALLEL_LIMIT; line++)
			while (line->phase == PHASE_IDLE && next < calls->count) {
				*line = (struct line){ &calls->at[next++], *request, timeouts,
						       .alone = calls->count == 1 };
				begin(line);
			}
		/* One machine's ssh may be prompting on the same line of the terminal. */
		if (calls->count > 1 && busy && shown != busy + calls->count - next) {
			shown = busy + calls->count - next;
			progress_step("waiting for %zu of %zu machines", shown, calls->count);
		}
	} while ((busy = tend(lines, CALL_PARALLEL_LIMIT)));
	progress_done();
	(void)signal(SIGPIPE, before);
}

/* Returns a signal that came while there was no command to give it to, or 0. */
static int forward_signals(struct line *line)
{
	struct signal_event event;

	while (signals_next(&event)) {
		if (event.number == SIGWINCH && line->phase == PHASE_WORKING)
			tty_send_size(&line->link);
		for (int i = 0; link_signals[i]; i++) {
			if (link_signals[i] != event.number)
				continue;
			if (line->phase != PHASE_WORKING)
				return event.number;
			link_say(&line->link, MESSAGE_SIGNAL, i, 0);
		}
	}
	return 0;
}

static void attend(struct line *line, int signals)
{
	struct pollfd fds[POLL_COUNT + 1];
	struct error err = { 0 };
	int result = 0, interrupted = 0;

	while (!result && !(interrupted = forward_signals(line))) {
		const int wait = watch(line, fds);

		fds[POLL_COUNT] = (struct pollfd){ signals, POLLIN, 0 };
		if (poll(fds, COUNT(fds), wait) >= 0)
			result = step(line, fds, &err);
	}
	tty_raw(false);
	signals_release();
	finish(line, result, &err);
	if (interrupted && line->call->status < 0)
		line->call->status = 128 + interrupted;
}

int call_attach(struct fleet_call *call, const struct fleet_request *request, struct error *err)
{
	static const int caught[] = { SIGHUP,  SIGINT,	SIGQUIT,  SIGTERM,
				      SIGUSR1, SIGUSR2, SIGWINCH, 0 };
	struct line line = { call, *request, .attached = true, .alone = true };
	/* The keys are for the far command. ssh keeps ignoring what it inherits as ignored. */
	void (*const interrupt)(int) = signal(SIGINT, SIG_IGN);
	void (*const quit)(int) = signal(SIGQUIT, SIG_IGN);

	if (tty_is_ours()) {
		line.request.terminal = getenv("TERM") ? getenv("TERM") : "dumb";
		line.request.errors_on_terminal = isatty(STDERR_FILENO);
	}
	(void)signal(SIGPIPE, SIG_IGN);
	begin(&line);
	(void)signal(SIGINT, interrupt);
	(void)signal(SIGQUIT, quit);
	if (line.phase == PHASE_IDLE)
		return 0;
	const int signals = signals_catch(caught, err);

	if (signals < 0) {
		finish(&line, 0, err);
		return -1;
	}
	attend(&line, signals);
	errno = line.link.streams[STREAM_OUT].errnum;
	return errno && errno != EPIPE ? error_sys(err, "write", "standard output") : 0;
}
