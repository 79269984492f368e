/*
 * `cordon ps` lists the live runs. It starts from the roster, and opens no finished run's journal.
 * Runs in the `cordon` process.
 */
#include <string.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/host.h"
#include "base/text.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "report/run_list.h"
#include "sandbox/journal/journal.h"
#include "sandbox/run/roster.h"

#define TIME_MEMBER "\"at\":\""

/* The first line holds the whole plan, which is slow to parse, so only its time is picked out. */
static void take_start(json_t *run, const char *line)
{
	const char *member = strstr(line, TIME_MEMBER);
	const char *time = member ? member + strlen(TIME_MEMBER) : NULL;

	json_object_set_new(run, "started_at",
			    json_text(time ? mem_ndup(time, strcspn(time, "\"")) : NULL));
}

/*
 * Adds what the run's journal says. Returns false if there is none, which means that the run keeps
 * its state in another directory, under another HOME or XDG_STATE_HOME.
 */
static bool add_journal(json_t *run)
{
	const void *mark = mem_mark();
	const char *path = mem_printf("%s/runs/%s.jsonl", dirs()->state, json_text_at(run, "id"));
	json_t *events = json_array();
	struct buf text = { 0 };
	struct error err;
	const bool found = file_read(path, JOURNAL_SIZE_LIMIT, &text, &err) == 0 ||
			   !errno_means_absent(err.errnum);

	for (char *line = text.data, *end; line && (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		if (line == text.data)
			take_start(run, line);
		else if (run_list_wants_line(line))
			json_array_append_new(events, json_loads(line, 0, NULL));
	}
	json_object_set_new(run, "ending", json_string("running"));
	json_object_set_new(run, "events", events);
	run_list_summarize(run);
	mem_release(mark);
	return found;
}

static int ps_main(const struct settings *settings, struct error *err)
{
	auto_json *roster = roster_list();
	auto_json *runs = json_array();
	json_t *run;
	size_t i;

	(void)err;
	json_array_foreach(roster, i, run)
		if (add_journal(run))
			json_array_append(runs, run);
	if (settings_number(settings, &opt_format, FORMAT_TEXT) == FORMAT_JSON)
		print_json(json_pack("{sO}", "runs", runs));
	else if (json_array_size(runs))
		run_list_print_live(stdout, runs);
	else if (host()->run)
		puts("Runs cannot be listed from inside a run. `cordon show` describes this one.");
	else
		puts("No run is live. `cordon runs` lists the earlier ones.");
	return 0;
}

const struct verb verb_ps = {
	.name = "ps",
	.usage = "[OPTIONS]",
	.summary = "list the live runs",
	.about = "List your live runs on this machine, newest first, with each one's project, "
		 "agent, age, published ports and the hosts that it was refused.",
	.examples = (const struct example[]){ { "See what is running", "cordon ps" }, { 0 } },
	.options = { (const struct opt *const[]){ &opt_format, NULL } },
	.main = ps_main,
};
