/* Reads a journal as it grows, and prints a line for each event. Runs in the `cordon` process. */
#include "cli/show_follow.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/json_bounded.h"
#include "base/lines.h"
#include "base/lock.h"
#include "base/text.h"
#include "report/network.h"
#include "sandbox/journal/journal.h"
#include "sandbox/net/allowlist.h"
#include "sandbox/net/door_protocol.h"

enum { POLL_MS = 100 };

struct follower {
	const char *id;
	bool json, live, ended;
};

/* Returns how to allow what a "door" event refused, or "". */
static const char *advice_for(const char *id, const json_t *event)
{
	const char *host = json_text_or_empty(event, "host");
	const char *name = strchr(host, ':') ? mem_printf("[%s]", host) : host;
	struct target target;
	struct address address;

	if (target_parse(name, strlen(name), &target))
		return "";
	const bool has_address = address_parse(json_text_or_empty(event, "address"), &address);
	const bool unlisted =
		!has_address || text_equal(json_text_or_empty(event, "reason"), DOOR_NOT_LISTED);

	target.port = (uint16_t)json_integer_at(event, "port");
	return mem_printf(
		"; to allow it: %s",
		allow_suggest_command(id, &target, unlisted, has_address ? &address : NULL));
}

/* Returns NULL for an event that is of no use while the run lasts. */
static const char *describe(const struct follower *self, const json_t *event)
{
	const char *kind = json_text_or_empty(event, "event"),
		   *decision = json_text_or_empty(event, "decision");
	const json_t *plan = json_object_get(event, "plan");
	const struct strv command = json_to_strv(json_object_get(plan, "command"));

	if (text_equal(kind, "start"))
		return mem_printf("run %s started in %s: %.200s", self->id,
				  json_text_or_empty(plan, "workdir"), text_command(&command));
	if (text_equal(kind, "door") && text_equal(decision, "refused") && self->live)
		return mem_printf("%s%s", network_decision(event), advice_for(self->id, event));
	if (text_equal(kind, "door") ||
	    (text_equal(kind, "door-total") && !text_equal(decision, "allowed")))
		return network_decision(event);
	if (network_is_request(event))
		return network_request(event);
	if (text_equal(kind, "allow"))
		return mem_printf("widened: %s", network_widening(event));
	if (text_equal(kind, "end"))
		return mem_printf("ended (%s) with exit code %lld",
				  json_text_or_empty(event, "ending"),
				  (long long)json_integer_at(event, "exit_code"));
	return NULL;
}

static void print_event(const json_t *event, const char *text)
{
	const time_t when = (time_t)(clock_parse(json_text_at(event, "at")) / 1000);
	char clock[16] = "";
	struct tm local;

	if (localtime_r(&when, &local))
		(void)strftime(clock, sizeof(clock), "%H:%M:%S", &local);
	printf("%s  %s\n", clock, text_escape(text));
}

static void on_line(void *context, char *line)
{
	struct follower *self = context;
	const void *mark = mem_mark();
	struct error ignored;
	auto_json *event = json_load_bounded(line, strlen(line), 0, &ignored);
	const char *text = describe(self, event);

	self->ended |= text_equal(json_text_at(event, "event"), "end");
	if (self->json && json_is_object(event)) {
		(void)json_dumpf(event, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
		(void)putchar('\n');
	} else if (text) {
		print_event(event, text);
	}
	mem_release(mark);
}

int show_follow(const char *id, bool json, struct error *err)
{
	struct follower self = { id, json };
	struct lines lines = lines_new(JOURNAL_SIZE_LIMIT, on_line, &self);
	auto_close int fd = journal_open(id, err);
	char chunk[16384];
	ssize_t count;

	if (fd < 0)
		return -1;
	do {
		/* Test the lock first. A run writes its last event before it unlocks. */
		self.live = lock_is_held(fd);
		while ((count = read(fd, chunk, sizeof(chunk))) > 0)
			lines_feed(&lines, chunk, (size_t)count);
		if (count < 0)
			return error_sys(err, "read", "the run's record");
		if (fflush(stdout) != 0)
			return error_sys(err, "write", "standard output");
		/* This sleeps, and ends early if the reader of a pipe is gone. */
	} while (self.live && poll(&(struct pollfd){ STDOUT_FILENO, 0, 0 }, 1, POLL_MS) <= 0);
	if (!self.live && !self.ended && !json)
		printf("The record has no end, so this run's cordon was killed.\n");
	return 0;
}
