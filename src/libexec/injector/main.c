/*
 * The entry point of cordon-injector (see sandbox/net/injector_protocol.h). It confines itself,
 * learns the credentials and rules, makes the run's certificates, and then serves the connections
 * that cordon-door hands over until the supervisor's socket is closed.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/text.h"
#include "libexec/injector/authority.h"
#include "libexec/injector/sandbox.h"
#include "libexec/injector/session.h"
#include "libexec/injector/tls.h"

enum { SPARE_FDS = 16, FDS_WANTED = 2 * SESSION_LIMIT + SPARE_FDS, TRAFFIC_EVERY_S = 2 };

static struct event_base *base;
static struct event *door, *supervisor, *traffic;
static size_t session_limit;
static bool run_has_ended;

/* The write blocks if the supervisor is behind, so no request goes unreported. */
static void send_report(const struct injector_report *report)
{
	if (fd_write_all(INJECTOR_FD_SUPERVISOR, report, sizeof(*report)) < 0)
		_exit(EXIT_FAILURE);
}

static void on_traffic_timer(int fd, short what, void *context)
{
	(void)fd;
	(void)what;
	(void)context;
	session_report_traffic();
	if (!session_count())
		event_del(traffic);
}

static void on_supervisor(int fd, short what, void *context)
{
	struct injector_message message;
	struct error err;

	(void)what;
	(void)context;
	if (injector_message_receive(fd, &message) < 0) {
		event_del(supervisor);
		run_has_ended = true;
		return;
	}
	if (message.kind != INJECTOR_VALUE || policy_apply(&message, &err) < 0)
		_exit(EXIT_FAILURE);
	session_wake_all();
}

/* The door reads the agent's bytes too, so its word is taken only for which site is meant. */
static void on_door(int fd, short what, void *context)
{
	struct injector_handover handover;
	struct fd_list fds;

	(void)what;
	(void)context;
	if (fd_receive(fd, &handover, sizeof(handover), &fds) != 1) {
		event_del(door);
		return;
	}
	char *head = mem_alloc(handover.head_length + 1U);

	handover.host[sizeof(handover.host) - 1] = '\0';
	const struct target *site = policy_site(handover.host, handover.port);

	if (fd_read_all(fd, head, handover.head_length) != handover.head_length || fds.count != 2 ||
	    !site)
		_exit(EXIT_FAILURE);
	if (session_count() >= session_limit) {
		policy_report(
			INJECTOR_FAILED, &(struct report_subject){ site }, NULL,
			mem_printf("cordon reads at most %zu connections at once", session_limit));
		fd_close(&fds.at[0]);
		fd_close(&fds.at[1]);
		return;
	}
	session_start(base, site, handover.role, fds.at[0], fds.at[1],
		      (struct http_span){ head, handover.head_length });
	if (!evtimer_pending(traffic, NULL))
		event_add(traffic, &(struct timeval){ .tv_sec = TRAFFIC_EVERY_S });
}

/* Raises RLIMIT_NOFILE where it can, and returns how many sessions that limit allows. */
static size_t raise_limit(void)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max < FDS_WANTED ? files.rlim_max : FDS_WANTED;
	setrlimit(RLIMIT_NOFILE, &files);
	getrlimit(RLIMIT_NOFILE, &files);
	return files.rlim_cur > SPARE_FDS ? (size_t)(files.rlim_cur - SPARE_FDS) / 2 : 0;
}

static int confine(struct error *err)
{
	/* Leave the terminal's session, because its signals are meant for the command. */
	setsid();
	(void)signal(SIGPIPE, SIG_IGN);
	if (chdir("/") < 0)
		return error_sys(err, "chdir", "/");
	session_limit = raise_limit();
	base = event_base_new();
	if (!base || !tls_init())
		return error_set(err, "libevent or OpenSSL did not start");
	return injector_confine(err);
}

/* Applies messages up to one of the kind `last`, and returns that one's text. */
static const char *read_until(enum injector_message_kind last, struct error *err)
{
	struct injector_message message;

	while (injector_message_receive(INJECTOR_FD_SUPERVISOR, &message) == 0) {
		if (message.kind == last)
			return message.text;
		if (policy_apply(&message, err) < 0)
			return NULL;
	}
	error_set(err, "the supervisor's messages ended early");
	return NULL;
}

static int prepare(struct error *err)
{
	if (confine(err) < 0 || !read_until(INJECTOR_START, err))
		return -1;
	const struct injector_message answer = { INJECTOR_AUTHORITY, .text = authority_create() };

	if (!answer.text)
		return error_set(err, "OpenSSL could not make the run's certificates");
	if (injector_message_send(INJECTOR_FD_SUPERVISOR, &answer) < 0)
		return error_sys(err, "sendmsg", NULL);
	const char *roots = read_until(INJECTOR_ROOTS, err);

	if (!roots)
		return -1;
	tls_trust(roots);
	return 0;
}

/* main() ends with _exit(), because the confined process cannot do what exit handlers might. */
int main(int argc, char **argv)
{
	struct error err;

	if (argc != 2 || !text_equal(argv[1], INJECTOR_ARGUMENT)) {
		(void)fputs("cordon-injector is started by cordon run, not by hand\n", stderr);
		return 2;
	}
	policy.report = send_report;
	if (prepare(&err) < 0) {
		injector_message_send(
			INJECTOR_FD_SUPERVISOR,
			&(struct injector_message){ INJECTOR_ERROR, .text = err.text });
		_exit(EXIT_FAILURE);
	}
	door = must(event_new(base, INJECTOR_FD_DOOR, EV_READ | EV_PERSIST, on_door, NULL));
	supervisor = must(
		event_new(base, INJECTOR_FD_SUPERVISOR, EV_READ | EV_PERSIST, on_supervisor, NULL));
	traffic = must(event_new(base, -1, EV_PERSIST, on_traffic_timer, NULL));
	if (event_add(door, NULL) < 0 || event_add(supervisor, NULL) < 0)
		_exit(EXIT_FAILURE);
	const void *mark = mem_mark();

	/* mem_alloc() memory is freed after each pass, so lasting state must use malloc(). */
	while (!run_has_ended) {
		if (event_base_loop(base, EVLOOP_ONCE) != 0)
			_exit(EXIT_FAILURE);
		mem_release(mark);
	}
	/* Read what the run sent last, such as its reason for giving up a TLS handshake. */
	event_base_loop(base, EVLOOP_NONBLOCK);
	session_report_traffic();
	_exit(EXIT_SUCCESS);
}
