/* `cordon matrix` prints the stored measurements as a table. Runs in the `cordon` process. */
#include "report/matrix.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/machine_option.h"
#include "cli/say.h"
#include "cli/since_option.h"
#include "cli/verb.h"
#include "sandbox/config/files.h"
#include "sandbox/config/options.h"

static const char *const formats[] = { "text", "json", "markdown", "html", NULL };

static const struct opt opt_page_format = {
	.name = "format",
	.kind = OPT_CHOICE,
	.choices = formats,
	.value = "FORMAT",
	.help = "the output format",
	.by_default = "text",
};

static const struct opt opt_history = {
	.name = "history",
	.help = "list every measurement ever taken, and what changed between them",
};

static const struct opt opt_gaps = {
	.name = "gaps",
	.help = "list what is unmeasured, unfinished or out of date, with the command that "
		"measures it",
};

static const struct opt *const options[] = {
	&opt_machine, &opt_history, &opt_gaps, &opt_page_format, &opt_config, &opt_since, NULL
};

/* A configuration that cannot be read leaves the answers unknown, and the cells are still shown. */
static void configure(const struct settings *flags, struct machine_matrices *matrices)
{
	struct settings *settings = settings_copy(flags);
	struct error unread = { 0 };

	if (config_load(settings, &unread) == 0)
		matrices->settings = settings;
	else
		matrices->unconfigured = mem_dup(unread.text);
}

static matrix_writer *choose_writer(int64_t format, bool gaps, bool history)
{
	static matrix_writer *const writers[] = {
		[FORMAT_TEXT] = matrix_text,
		[FORMAT_JSON] = matrix_json,
		[FORMAT_MARKDOWN] = matrix_markdown,
		[FORMAT_HTML] = matrix_html,
	};

	if (gaps)
		return format == FORMAT_JSON ? gaps_json : gaps_text;
	if (history)
		return format == FORMAT_JSON ? history_json : history_text;
	return writers[format];
}

static int matrix_main(const struct settings *settings, struct error *err)
{
	const int64_t format = settings_number(settings, &opt_page_format, FORMAT_TEXT);
	const char *machine = settings_text(settings, &opt_machine);
	const bool gaps = settings_on(settings, &opt_gaps);
	const struct cell_query query = { .machine = machine ? machine : LEDGER_ALL,
					  .history = settings_on(settings, &opt_history),
					  .output = format == FORMAT_HTML };
	struct machine_matrices matrices = { query, .all = text_equal(query.machine, LEDGER_ALL) };

	if (gaps && query.history)
		return error_usage(err, "--gaps and --history are separate reports; choose one");
	if ((gaps || query.history) && format > FORMAT_JSON)
		return error_usage(err, "--%s takes --format text or json",
				   gaps ? "gaps" : "history");
	if (settings_get(settings, &opt_since) && format != FORMAT_HTML)
		return error_usage(err, "--since chooses the runs on the page; add --format html");
	if (since_option_read(settings, &matrices.since, err) < 0 ||
	    machine_matrices_open(&matrices, err) < 0)
		return -1;
	if (format > FORMAT_JSON)
		configure(settings, &matrices);
	say_progress(NULL);
	return choose_writer(format, gaps, query.history)(stdout, &matrices, err);
}

static const struct opt_wording wording[] = {
	{ &opt_machine,
	  "show this machine only, after asking it what it has installed now: a name, local or all",
	  "every machine, as last recorded" },
	{ &opt_since, "count the runs from this time on, in the html format",
	  "every run on record" },
	{ 0 },
};

static const struct example examples[] = {
	{ "Show the table", "cordon matrix" },
	{ "Write the sign-off for the last 30 days as a web page",
	  "cordon matrix --format html --since 30d >sign-off.html" },
	{ 0 },
};

const struct verb verb_matrix = {
	.name = "matrix",
	.usage = "[OPTIONS]",
	.summary = "show which agents work in which sandboxes",
	.about = "Show the newest result for each agent in each kind of sandbox on each "
		 "machine, including what is unmeasured or out of date. It measures nothing; "
		 "`cordon measure` does. The markdown and html formats also answer as `cordon "
		 "decide` would in this directory, and html adds each agent's policy, floor and "
		 "runs.",
	.examples = examples,
	.wording = wording,
	.options = { options },
	.main = matrix_main,
};
