/* `cordon runs` lists the journals of recent runs. Runs in the `cordon` process. */
#include <errno.h>

#include "cli/say.h"
#include "cli/verb.h"
#include "report/run_list.h"
#include "sandbox/journal/journal.h"

enum { DEFAULT_LIMIT = 20 };

static const struct opt opt_limit = {
	.name = "limit",
	.kind = OPT_COUNT,
	.value = "N",
	.help = "list at most N runs",
	.by_default = "20",
};

static int runs_main(const struct settings *settings, struct error *err)
{
	const size_t limit = (size_t)settings_number(settings, &opt_limit, DEFAULT_LIMIT);
	const bool json = settings_number(settings, &opt_format, FORMAT_TEXT) == FORMAT_JSON;
	const struct strv ids = journal_list();
	auto_json *runs = json_array();

	for (size_t i = ids.count; i-- > 0 && json_array_size(runs) < limit;) {
		const void *mark = mem_mark();
		json_t *run = journal_read(ids.at[i], err);

		mem_release(mark);
		if (!run && err->errnum != ENOENT)
			say("%s", err->text);
		if (!json && json_text_at(run, "damage"))
			say("the journal of %s is damaged: %s", ids.at[i],
			    json_text_at(run, "damage"));
		if (run)
			run_list_summarize(run);
		json_array_append_new(runs, run);
	}
	if (json)
		print_json(json_pack("{sO}", "runs", runs));
	else if (json_array_size(runs))
		run_list_print(stdout, runs);
	else
		puts("No runs yet. Start one with `cordon run -- COMMAND`.");
	return 0;
}

static const struct example examples[] = {
	{ "List the last five runs", "cordon runs --limit 5" },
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
	.options = { (const struct opt *const[]){ &opt_limit, &opt_format, NULL } },
	.main = runs_main,
};
