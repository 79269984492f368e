/*
 * Sends lines to the system's log, from the cordon process. It writes to the log's socket itself,
 * because syslog(3) blocks for as long as the daemon does, and never reports a lost line.
 */
#include "sandbox/journal/audit.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/host.h"
#include "base/text.h"
#include "sandbox/journal/chain.h"

enum { RETRY_MS = 5, ERROR_SHOWN = 300 };

static struct audit settings;

static struct {
	int64_t waited_ms;
	size_t lost, hosts;
	int errnum; /* Why the last line was lost. */
	bool refusal_logged;
} state;

void audit_raise(struct audit more)
{
	settings.syslog |= more.syslog;
	if (more.keep_ms > settings.keep_ms)
		settings.keep_ms = more.keep_ms;
}

struct audit audit_settings(void)
{
	return settings;
}

/* Never blocks. Returns 0 or an errno. On a stream, a NUL ends the message, as in syslog(3). */
static int send_over(int type, const char *message)
{
	const struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = _PATH_LOG };
	auto_close int fd = socket(AF_UNIX, type, 0);

	if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 || fd_nonblocking(fd) < 0 ||
	    connect(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    send(fd, message, strlen(message) + (type == SOCK_STREAM), MSG_NOSIGNAL) < 0)
		return errno;
	return 0;
}

static void send_line(const char *line)
{
	const char *message =
		mem_printf("<%d>cordon[%d]: %s", LOG_AUTHPRIV | LOG_INFO, (int)getpid(), line);

	for (;;) {
		const int64_t began = clock_ms();
		int errnum = send_over(SOCK_DGRAM, message);

		if (errnum == EPROTOTYPE)
			errnum = send_over(SOCK_STREAM, message);
		if (!errnum)
			return;
		if (errnum != EAGAIN || state.waited_ms >= AUDIT_WAIT_MS) {
			state.lost++;
			state.errnum = errnum;
			return;
		}
		poll(NULL, 0, RETRY_MS);
		state.waited_ms += clock_ms() - began;
	}
}

/* In ASCII JSON, no text of an agent's can end the line or its string. */
static const char *ascii_line(const json_t *value)
{
	char *made = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII);
	const char *line = mem_dup(made ? made : "");

	free(made);
	return line;
}

/* The order of the first members is fixed, so that a line that a daemon has cut can be read. */
void audit_log(const char *event, const char *id, const struct seal *digest, json_t *details)
{
	auto_json *owned = details;
	const char *key;
	json_t *value;

	if (!settings.syslog)
		return;
	auto_json *line =
		json_pack("{si ss ss ss sI ss ss}", "cordon_audit", AUDIT_FORMAT, "event", event,
			  "id", id, "digest", digest->hex, "uid", (json_int_t)host()->uid,
			  "machine", host_machine_name(), "at", clock_now());

	json_object_foreach(owned, key, value) {
		json_object_set(line, key, value);
		if (strlen(ascii_line(line)) > AUDIT_LINE_LIMIT)
			json_object_del(line, key);
	}
	send_line(ascii_line(line));
}

/* Returns a new object with the members of `from` that the space-separated `keys` name. */
static json_t *pick(const json_t *from, const char *keys)
{
	const struct strv names = strv_split(keys, ' ');
	json_t *picked = json_object();

	strv_foreach(name, &names)
		json_object_set(picked, name, json_object_get(from, name));
	return picked;
}

/* The command is left out, because its arguments hold prompts and may hold secrets. */
static json_t *start_details(const json_t *entry)
{
	const json_t *plan = json_object_get(entry, "plan");
	const json_t *gate = json_object_get(json_object_get(plan, "facts"), "gate");
	json_t *details = pick(entry, "previous");

	json_object_set(details, "gate", json_object_get(gate, "mode"));
	json_object_update_new(details, pick(plan, "vendor confinement egress workdir"));
	return details;
}

void audit_log_entry(const char *id, const json_t *entry, const struct seal *digest)
{
	const char *event = json_text_at(entry, "event");

	if (!settings.syslog)
		return;
	if (text_equal(event, "start")) {
		audit_log("start", id, digest, start_details(entry));
	} else if (text_equal(event, "allow")) {
		audit_log("widening", id, digest, pick(entry, "host_ports published allow_net"));
	} else if (text_equal(event, "end")) {
		state.refusal_logged = json_object_get(entry, "refusal") != NULL;
		if (state.refusal_logged)
			audit_log("refusal", id, digest, pick(entry, "refusal error"));
		audit_log("end", id, digest, pick(entry, "ending exit_code duration_ms"));
	} else if ((text_equal(event, "door") || text_equal(event, "http")) &&
		   text_equal(json_text_at(entry, "decision"), "refused") &&
		   state.hosts++ < AUDIT_HOSTS_LIMIT) {
		audit_log("refusal", id, digest, pick(entry, "host port via method"));
	}
}

/* If the chain cannot be written, the line still goes out, with a digest of zeros. */
void audit_log_refusal(const char *verb, const struct error *refusal)
{
	struct seal link = chain_origin();
	struct error ignored;

	if (!settings.syslog || state.refusal_logged)
		return;
	const char *id = clock_new_id('r'), *name = refusal_name(refusal->refusal);

	if (dirs_state("", &ignored))
		chain_add("refusal", json_pack("{ssss}", "run", id, "refusal", name), &link,
			  &ignored);
	audit_log("refusal", id, &link,
		  json_pack("{ssssso}", "refusal", name, "verb", verb, "error",
			    json_text(mem_printf("%.*s", ERROR_SHOWN, refusal->text))));
}

const char *audit_loss(void)
{
	if (!state.lost)
		return NULL;
	return mem_printf("audit.syslog is on, but %s did not reach " _PATH_LOG
			  " (%s); check the system's log daemon",
			  text_count(state.lost, "line"),
			  state.errnum == EAGAIN ? "it is not reading" : strerror(state.errnum));
}
