/* Starts cordon-injector, reads its reports and renews its credentials. Runs in the supervisor. */
#include "sandbox/egress/injector.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/egress/certificates.h"
#include "sandbox/egress/injector_log.h"
#include "sandbox/egress/renewal.h"

/* cordon-injector is killed if it keeps the supervisor waiting for this long. */
enum { PATIENCE_S = 20, CLOSE_WAIT_MS = 2000 };

struct held {
	struct credential credential; /* A copy, whose value changes with each renewal. */
	struct renewal renewal;
	struct injector_report cause; /* The report that asked for the renewal. */
};

struct injector {
	pid_t pid; /* 0 once it is reaped. */
	int socket, door_socket;
	struct {
		struct held *at;
		size_t count;
	} credentials;
	struct door_stats *stats;
	struct injector_log log;
	const char *death; /* How it died before the run ended, or NULL. */
};

/* The process holds the only copies of its connections, so they all close when it dies. */
static void reap(struct injector *injector, bool expected)
{
	if (!injector->pid)
		return;
	kill(injector->pid, SIGKILL);
	fd_close(&injector->socket);
	const int status = process_wait(injector->pid);

	injector->pid = 0;
	if (expected)
		return;
	injector->death = status > 128 ? mem_printf("signal %d", status - 128)
				       : mem_printf("status %d", status);
	door_tally_record(&injector->stats->tally, "injector-died",
			  json_pack("{so}", "died", json_text(injector->death)));
}

static int spawn(struct injector *injector, struct error *err)
{
	static const struct timeval patience = { PATIENCE_S, 0 };
	const struct strv no_variables = { 0 };
	int own[2] = { -1, -1 }, door[2] = { -1, -1 };
	struct strv argv = { 0 };
	pid_t pid = -1;

	strv_add(&argv, dirs_helper("cordon-injector"), INJECTOR_ARGUMENT, NULL);
	if (fd_pair(own, err) == 0 && fd_pair(door, err) == 0) {
		const int fds[] = {
			[INJECTOR_FD_SUPERVISOR] = own[1], [INJECTOR_FD_DOOR] = door[1], -1
		};

		pid = process_start(&argv, &no_variables, fds, COUNT(fds), err);
	}
	injector->pid = pid < 0 ? 0 : pid;
	injector->socket = own[0];
	injector->door_socket = door[0];
	fd_close(&own[1]);
	fd_close(&door[1]);
	(void)setsockopt(own[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	(void)setsockopt(own[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	return pid < 0 ? -1 : 0;
}

/* After a failure the stream is of no use. The next read notices that the process was killed. */
static void tell(const struct injector *injector, enum injector_message_kind kind, size_t index,
		 int64_t number, const char *text)
{
	const struct injector_message message = { kind, (uint32_t)index, number, text };

	if (injector->pid && injector_message_send(injector->socket, &message) < 0)
		kill(injector->pid, SIGKILL);
}

static void tell_value(const struct injector *injector, const struct held *held)
{
	tell(injector, INJECTOR_VALUE, (size_t)(held - injector->credentials.at),
	     held->credential.value.renew_at, held->credential.value.text);
}

static void tell_policy(const struct injector *injector, const struct plan *plan)
{
	for (size_t i = 0; i < injector->credentials.count; i++) {
		const struct credential *credential = &injector->credentials.at[i].credential;

		tell(injector, INJECTOR_CREDENTIAL, i, credential->renew != NULL,
		     credential->placeholder);
		strv_foreach(host, &credential->hosts)
			tell(injector, INJECTOR_HOST, i, 0, host);
		strv_foreach(header, &credential->headers)
			tell(injector, INJECTOR_HEADER, i, 0, header);
		strv_foreach(path, &credential->paths)
			tell(injector, INJECTOR_PATH, i, 0, path);
		tell_value(injector, &injector->credentials.at[i]);
	}
	list_foreach(rule, &plan->allow_http)
		tell(injector, INJECTOR_RULE, 0, 0, rule->text);
}

static int refuse_to_start(const struct plan *plan, struct error *err)
{
	error_prefix(err, "cordon-injector could not start");
	return error_as(err, plan->credentials.count ? REFUSAL_SECRET_UNPROTECTED
						     : REFUSAL_RULE_UNENFORCEABLE);
}

struct injector *injector_start(const struct plan *plan, struct door_stats *stats,
				struct error *err)
{
	struct injector *injector = mem_alloc(sizeof(*injector));

	injector->stats = stats;
	injector->log.tally = &stats->tally;
	list_foreach(credential, &plan->credentials)
		list_push(&injector->credentials, (struct held){ *credential });
	if (plan->credentials.count)
		process_hide_memory();
	if (spawn(injector, err) < 0) {
		fd_close(&injector->socket);
		fd_close(&injector->door_socket);
		refuse_to_start(plan, err);
		return NULL;
	}
	tell_policy(injector, plan);
	tell(injector, INJECTOR_START, 0, 0, NULL);
	return injector;
}

int injector_await(struct injector *injector, struct plan *plan, struct error *err)
{
	struct certificates trusted = { 0 };
	struct injector_message answer;

	if (!injector)
		return 0;
	if (!plan->server_roots)
		certificates_gather(plan, &trusted);
	const bool answered = injector_message_receive(injector->socket, &answer) == 0;

	if (!answered || answer.kind != INJECTOR_AUTHORITY) {
		reap(injector, true);
		error_set(err, "%s",
			  answered ? answer.text
				   : "it gave no answer; check that OpenSSL 3 and libevent's "
				     "OpenSSL library are installed");
		return refuse_to_start(plan, err);
	}
	tell(injector, INJECTOR_ROOTS, 0, 0,
	     mem_printf("%s%s%s", plan->server_roots ? plan->server_roots : "",
			buf_text(&trusted.added), buf_text(&trusted.system)));
	certificates_install(plan, &trusted, answer.text);
	return 0;
}

int injector_take_door_socket(struct injector *injector)
{
	return injector ? fd_take(&injector->door_socket) : -1;
}

/* The requests that wait are let go in any case, with the old value if there is no new one. */
static void conclude_renewal(struct injector *injector, struct held *held, const struct error *err)
{
	(void)snprintf(held->cause.reason, sizeof(held->cause.reason), "%.*s",
		       (int)sizeof(held->cause.reason) - 1, err ? err->text : "");
	injector_log_add(&injector->log, &held->cause, held->credential.name);
	tell_value(injector, held);
}

static void start_renewal(struct injector *injector, struct held *held,
			  const struct injector_report *report)
{
	struct error err;

	if (held->renewal.pid || !held->credential.renew)
		return;
	held->cause = *report;
	if (renewal_start(&held->renewal, &held->credential, report->event == INJECTOR_STALE,
			  &err) < 0)
		conclude_renewal(injector, held, &err);
}

static void finish_renewal(struct injector *injector, struct held *held)
{
	struct error err;
	const bool renewed = renewal_finish(&held->renewal, &held->credential, &err) == 0;

	conclude_renewal(injector, held, renewed ? NULL : &err);
}

static void count_traffic(const struct injector *injector, const struct injector_report *report)
{
	struct door_report traffic = { .decision = DOOR_TRAFFIC,
				       .role = report->role,
				       .port = report->port,
				       .sent = report->sent,
				       .received = report->received };

	memcpy(traffic.host, report->host, sizeof(traffic.host));
	door_stats_add(injector->stats, &traffic);
}

static void handle(struct injector *injector, struct injector_report *report)
{
	struct held *held = report->credential < injector->credentials.count
				    ? &injector->credentials.at[report->credential]
				    : NULL;

	/* cordon-injector parses the agent's bytes, so do not trust it to terminate its strings. */
	report->host[sizeof(report->host) - 1] = '\0';
	report->method[sizeof(report->method) - 1] = '\0';
	report->path[sizeof(report->path) - 1] = '\0';
	report->reason[sizeof(report->reason) - 1] = '\0';
	if (report->event == INJECTOR_TRAFFIC) {
		count_traffic(injector, report);
	} else if (report->event == INJECTOR_EXPIRED || report->event == INJECTOR_STALE) {
		if (held)
			start_renewal(injector, held, report);
	} else if (report->event < INJECTOR_EVENT_COUNT) {
		injector_log_add(&injector->log, report, held ? held->credential.name : "");
	}
}

static bool read_report(const struct injector *injector, struct injector_report *report)
{
	return fd_read_all(injector->socket, report, sizeof(*report)) == sizeof(*report);
}

size_t injector_poll(const struct injector *injector, struct pollfd fds[INJECTOR_POLL_LIMIT])
{
	size_t count = 0;

	if (!injector)
		return 0;
	if (injector->pid)
		fds[count++] = (struct pollfd){ injector->socket, POLLIN, 0 };
	list_foreach(held, &injector->credentials)
		if (held->renewal.pid)
			fds[count++] = (struct pollfd){ held->renewal.fd, POLLIN, 0 };
	return count;
}

static bool is_ready(int fd, const struct pollfd *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fds[i].fd == fd && fds[i].revents)
			return true;
	return false;
}

void injector_serve(struct injector *injector, const struct pollfd *fds, size_t count)
{
	struct injector_report report;

	if (!injector)
		return;
	list_foreach(held, &injector->credentials)
		if (held->renewal.pid && is_ready(held->renewal.fd, fds, count))
			finish_renewal(injector, held);
	if (!injector->pid || !is_ready(injector->socket, fds, count))
		return;
	if (read_report(injector, &report))
		handle(injector, &report);
	else
		reap(injector, false);
}

/* At end of file, cordon-injector reports its last traffic and exits. */
static void drain(struct injector *injector)
{
	const int64_t deadline = clock_ms() + CLOSE_WAIT_MS;
	struct pollfd fd = { injector->socket, POLLIN, 0 };
	struct injector_report report;

	shutdown(injector->socket, SHUT_WR);
	while (clock_ms() < deadline && poll(&fd, 1, clock_until(deadline)) != 0 &&
	       read_report(injector, &report))
		if (report.event != INJECTOR_EXPIRED && report.event != INJECTOR_STALE)
			handle(injector, &report);
}

void injector_close(struct injector *injector, struct strv *notes)
{
	if (!injector)
		return;
	/* If cordon-door never took its socket, there was no connection and so no report. */
	if (injector->pid && injector->door_socket < 0)
		drain(injector);
	reap(injector, true);
	fd_close(&injector->door_socket);
	list_foreach(held, &injector->credentials)
		if (held->renewal.pid)
			finish_renewal(injector, held);
	injector_log_finish(&injector->log, notes);
	if (injector->death)
		strv_push(notes,
			  mem_printf("cordon-injector died (%s), so the hosts that have a "
				     "secret or a rule of --allow-http were closed from then on",
				     injector->death));
}

const char *injector_unused_key(const struct injector *injector)
{
	if (!injector || !injector->stats->counts[DOOR_ALLOWED] ||
	    injector->log.written[INJECTOR_REPLACED] || injector->log.written[INJECTOR_FAILED])
		return NULL;
	list_foreach(held, &injector->credentials) {
		const struct credential *key = &held->credential;

		if (key->is_agents_key)
			return mem_printf(
				"no request got the real %s, which goes only to %s; if the "
				"agent uses another server, add --secret %s@HOST",
				key->name, strv_join(&key->hosts, ", "), key->name);
	}
	return NULL;
}
