/* `cordon stop` ends a live run by signalling its supervisor. Runs in the `cordon` process. */
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/confirm.h"
#include "cli/run_operand.h"
#include "cli/say.h"
#include "cli/sweep.h"
#include "cli/verb.h"
#include "report/run.h"
#include "report/run_list.h"
#include "sandbox/run/roster.h"
#include "sandbox/run/run.h"

enum {
	/* By this time a working supervisor has had its command killed. */
	COMMAND_WAIT_MS = RUN_TERM_GRACE_MS + 5000,
	/* It then compares and stores the workspace, which can be large. */
	RECORD_WAIT_MS = 60000,
	POLL_MS = 20,
};

static bool is_being_recorded(const char *id)
{
	const void *mark = mem_mark();
	struct error ignored;
	auto_json *run = journal_read(id, &ignored);

	mem_release(mark);
	return text_equal(json_text_at(run, "ending"), "running");
}

/* The supervisor records the end first, and releases the run's seat afterwards. */
static bool is_live(const char *id)
{
	return roster_has_run(id) || is_being_recorded(id);
}

/* Returns false if `holds` is still true of the run after `limit_ms`. */
static bool wait_while(bool (*holds)(const char *id), const char *id, int limit_ms)
{
	const int64_t deadline = clock_ms() + limit_ms;

	while (holds(id)) {
		if (clock_ms() >= deadline)
			return false;
		poll(NULL, 0, POLL_MS);
	}
	return true;
}

static int explain_unlisted(const char *id, struct error *err)
{
	const char *closed = roster_list().closed;

	if (closed)
		return error_set(err,
				 "run %s cannot be found, because the mode of %s was changed; to "
				 "repair it: chmod 700 %s",
				 id, closed, text_quote(closed));
	return error_set(
		err,
		"run %s was started on another machine or by an older cordon; end it where it runs",
		id);
}

/*
 * The supervisor passes SIGTERM on, and init kills a command that ignores it. SIGCONT wakes a run
 * that was suspended. A supervisor that does not react is killed, and init then kills the rest.
 */
static int end_run(const char *id, struct error *err)
{
	if (!roster_has_run(id) && is_being_recorded(id))
		return explain_unlisted(id, err);
	if (roster_signal(id, SIGTERM, err) < 0 || roster_signal(id, SIGCONT, err) < 0)
		return -1;
	if (!wait_while(roster_has_command, id, COMMAND_WAIT_MS) &&
	    roster_signal(id, SIGKILL, err) < 0)
		return -1;
	if (!wait_while(is_live, id, RECORD_WAIT_MS))
		return error_set(err, "run %s is still storing its changes after %d seconds", id,
				 RECORD_WAIT_MS / 1000);
	sweep_after_killed();
	return 0;
}

/* Stopping removes nothing, so a script needs no --yes. */
static int ask(const struct settings *settings, const char *id, struct error *err)
{
	if (!isatty(STDIN_FILENO))
		return 1;
	auto_json *run = journal_read(id, err);
	const json_t *plan = json_object_get(run, "plan");
	const char *agent = json_text_at(plan, "vendor"), *project = json_text_at(plan, "workdir");

	return confirm(settings,
		       mem_printf("Stop run %s (%s in %s)?", id, agent ? agent : "a command",
				  project ? project : "an unknown directory"),
		       err);
}

static int stop_main(const struct settings *settings, struct error *err)
{
	if (settings->words.count != 1)
		return error_usage(err, "name one run to stop: an id from `cordon ps`, or last");
	const char *id = run_operand_live(*settings->words.at, err);
	const int agreed = id ? ask(settings, id, err) : -1;

	if (agreed <= 0)
		return agreed < 0 ? -1 : 1;
	auto_json *run = end_run(id, err) < 0 ? NULL : journal_read(id, err);

	if (!run)
		return -1;
	run_list_summarize(run);
	if (format_is_json(settings))
		print_json(json_pack("{s[O]}", "runs", run));
	else
		printf("Stopped %s (%s).\n", id, text_escape(report_outcome(run)));
	return 0;
}

const struct verb verb_stop = {
	.name = "stop",
	.usage = "[OPTIONS] RUN",
	.summary = "end a live run",
	.about =
		"End a live run, and wait until its end is recorded. The command gets SIGTERM, and "
		"whatever is left 10 seconds later is killed. RUN is an id from `cordon ps`, a "
		"unique start of one, or `last`: the newest run in this workspace.",
	.examples =
		(const struct example[]){
			{ "Stop the newest run in this workspace", "cordon stop last" }, { 0 } },
	.operands = OPERANDS_WORDS,
	.options = { (const struct opt *const[]){ &opt_yes, &opt_format, NULL } },
	.controls = true,
	.main = stop_main,
};
