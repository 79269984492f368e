/* `cordon runs` lists the journals of recent runs. Runs in the `cordon` process. */
#include <errno.h>
#include <strings.h>

#include "base/clock.h"
#include "cli/say.h"
#include "cli/since_option.h"
#include "cli/verb.h"
#include "report/json_stream.h"
#include "report/run_list.h"
#include "sandbox/config/options.h"
#include "sandbox/journal/journal.h"

enum { DEFAULT_LIMIT = 20 };

static const struct opt opt_limit = {
	.name = "limit",
	.kind = OPT_COUNT,
	.value = "N",
	.help = "list at most N runs",
	.by_default = "20, or all with --since or --format jsonl",
};

enum list_format { LIST_TEXT, LIST_JSON, LIST_JSONL };

static const struct opt opt_list_format = {
	.name = "format",
	.kind = OPT_CHOICE,
	.choices = (const char *const[]){ "text", "json", "jsonl", NULL },
	.value = "FORMAT",
	.help = "the output format",
	.by_default = "text",
};

static bool is_wanted(const json_t *run, int64_t since_ms, const char *vendor)
{
	const char *started = json_text_at(run, "started_at"), *agent = json_text_at(run, "agent");

	return (started ? clock_parse(started) : clock_id_time(json_text_at(run, "id"))) >=
		       since_ms &&
	       (!vendor || (agent && strcasecmp(agent, vendor) == 0));
}

/* Returns a new reference to the run's summary, or NULL if it is unreadable or not wanted. */
static json_t *read_run(const char *id, int64_t since_ms, const char *vendor)
{
	const void *mark = mem_mark();
	struct error err;
	auto_json *run = journal_read(id, &err);

	if (run)
		run_list_summarize(run);
	const bool wanted = run && is_wanted(run, since_ms, vendor);

	mem_release(mark);
	if (!run && err.errnum != ENOENT)
		say("%s", err.text);
	return wanted ? json_incref(run) : NULL;
}

static int runs_main(const struct settings *settings, struct error *err)
{
	const int64_t format = settings_number(settings, &opt_list_format, LIST_TEXT);
	const char *vendor = settings_text(settings, &opt_vendor);
	const bool since = settings_get(settings, &opt_since) != NULL;
	int64_t left = settings_number(settings, &opt_limit,
				       since || format == LIST_JSONL ? INT64_MAX : DEFAULT_LIMIT);
	const struct strv ids = journal_list_all();
	struct run_list list = { 0 };
	struct json_stream stream = { stdout };
	int64_t since_ms;

	if (since_option_read(settings, &since_ms, err) < 0)
		return -1;
	if (format == LIST_JSON)
		json_stream_list(&stream, "runs");
	for (size_t i = ids.count; i-- > 0 && left;) {
		auto_json *run = read_run(ids.at[i], since_ms, vendor);

		if (!run)
			continue;
		left--;
		if (format == LIST_TEXT && json_text_at(run, "damage"))
			say("the journal of %s is damaged: %s", ids.at[i],
			    json_text_at(run, "damage"));
		if (format == LIST_TEXT)
			run_list_add(&list, run);
		else if (format == LIST_JSON)
			json_stream_add(&stream, json_incref(run));
		else if (json_dumpf(run, stdout, JSON_COMPACT | JSON_ENSURE_ASCII) == 0)
			(void)putchar('\n');
	}
	if (format == LIST_JSON)
		json_stream_end(&stream);
	else if (list.cells.count)
		run_list_print(stdout, &list);
	else if (format == LIST_TEXT && vendor)
		puts("No run matches. `cordon vendors` lists the agents' names.");
	else if (format == LIST_TEXT)
		puts(ids.count && since ? "No run has started since then."
					: "No runs yet. Start one with `cordon run -- COMMAND`.");
	return 0;
}

static const struct opt_wording wording[] = {
	{ &opt_vendor, "only the runs of this agent", "every run" },
	{ 0 },
};

static const struct example examples[] = {
	{ "List the last five runs", "cordon runs --limit 5" },
	{ "Print a day of one agent's runs, one JSON object a line",
	  "cordon runs --since 1d --vendor codex --format jsonl" },
	{ 0 },
};

const struct verb verb_runs = {
	.name = "runs",
	.usage = "[OPTIONS]",
	.summary = "list recent runs, newest first",
	.about = "List recent runs, newest first, with each one's local time, project, agent, "
		 "changed files, published ports and refused hosts. A column that is empty for all "
		 "of them is left out. `cordon show RUN` has the details.",
	.examples = examples,
	.wording = wording,
	.options = { (const struct opt *const[]){ &opt_limit, &opt_since, &opt_vendor,
						  &opt_list_format, NULL } },
	.main = runs_main,
};
