/* `cordon show` prints one run, measurement or probe. Runs in the `cordon` process. */
#include <stdio.h>

#include "base/host.h"
#include "base/text.h"
#include "cli/run_operand.h"
#include "cli/say.h"
#include "cli/show_follow.h"
#include "cli/verb.h"
#include "report/machine_matrix.h"
#include "report/probe.h"
#include "report/run.h"
#include "report/table.h"
#include "sandbox/journal/journal.h"
#include "sandbox/plan/briefing.h"

static const struct opt opt_follow = {
	.name = "follow",
	.letter = 'f',
	.kind = OPT_SWITCH,
	.help = "print a line for each event of a run as it happens, such as a refused host, until "
		"the run ends; ID then defaults to last",
};

static const struct opt *const options[] = { &opt_follow, &opt_format, NULL };

static const char *resolve(const char *word, struct error *err)
{
	struct strv others = { 0 };

	if (*word != 'r' && !text_equal(word, RUN_OPERAND_LAST) &&
	    ledger_ids(word, RUN_OPERAND_CANDIDATES, &others, err) < 0)
		return NULL;
	const char *id = NULL;

	if (run_operand_resolve(word, &others, &id, err) == 0)
		error_usage(
			err,
			"no run, measurement or probe has the id '%.200s'; see `cordon matrix` or "
			"`cordon runs`",
			word);
	return id;
}

static int unreadable(int found, struct error *err)
{
	return found < 0 ? -1 : error_set(err, "that record is damaged, or has just been removed");
}

static int show_cell(const char *id, bool json, struct error *err)
{
	struct buf out = { 0 };
	struct cell cell;
	const int found = ledger_cell(id, &cell, err);

	if (found <= 0)
		return unreadable(found, err);
	if (machine_matrix_renew(&cell, err) < 0)
		return -1;
	if (json)
		print_json(json_pack("{s[o]}", "cells", cell_to_json(&cell, true)));
	else
		table_cell(&out, &cell);
	(void)fputs(buf_text(&out), stdout);
	return 0;
}

static int show_probe(const char *id, bool json, struct error *err)
{
	auto_json *probe = NULL;
	struct buf out = { 0 };
	const int found = ledger_probe(id, &probe, err);

	if (found <= 0)
		return unreadable(found, err);
	if (json)
		print_json(json_incref(probe));
	else
		report_probe(&out, probe);
	(void)fputs(buf_text(&out), stdout);
	return 0;
}

static int show_run(const char *id, bool json, struct error *err)
{
	auto_json *run = journal_read(id, err);

	if (!run)
		return -1;
	if (json_text_at(run, "damage"))
		say("the journal of %s is damaged: %s", id, json_text_at(run, "damage"));
	if (json)
		print_json(json_incref(run));
	else
		report_run(stdout, run);
	return 0;
}

/* Inside a run, no word, `last` and the start of its id all mean that run. */
static bool means_own_run(const struct strv *words)
{
	return host()->run && (!words->count || (words->count == 1 && **words->at &&
						 (text_equal(*words->at, RUN_OPERAND_LAST) ||
						  text_after(host()->run, *words->at))));
}

static int follow(const struct strv *words, bool json, struct error *err)
{
	bool live;

	if (words->count > 1)
		return error_usage(err, "show --follow takes one run; see `cordon ps`");
	if (means_own_run(words))
		return error_set(err,
				 "a run cannot read its own events; type `cordon show --follow "
				 "%.32s` outside it",
				 host()->run);
	const char *id = run_operand_find(words->count ? *words->at : RUN_OPERAND_LAST, &live, err);

	return id ? show_follow(id, json, err) : -1;
}

/* The journal is out of the run's reach, so only the plan that it started with is shown. */
static int show_own_run(bool json, struct error *err)
{
	auto_json *run = briefing_read(err);

	if (!run)
		return -1;
	if (json)
		print_json(json_incref(run));
	else
		report_run(stdout, run);
	return 0;
}

static int show_main(const struct settings *settings, struct error *err)
{
	const bool json = format_is_json(settings);

	if (settings_on(settings, &opt_follow))
		return follow(&settings->words, json, err);
	if (means_own_run(&settings->words))
		return show_own_run(json, err);
	if (settings->words.count != 1 || !**settings->words.at)
		return error_usage(err,
				   "show takes one id, or the start of one; see `cordon matrix` "
				   "or `cordon runs`");
	const char *id = resolve(*settings->words.at, err);

	if (!id)
		return -1;
	return (*id == 'c' ? show_cell : *id == 'p' ? show_probe : show_run)(id, json, err);
}

static const struct example examples[] = {
	{ "Show the newest run in this workspace", "cordon show last" },
	{ "Watch it from another terminal, to see each refused host", "cordon show --follow" },
	{ 0 },
};

const struct verb verb_show = {
	.name = "show",
	.usage = "[OPTIONS] [ID]",
	.summary = "show one run or measurement in full",
	.about = "Show the full record of one run, measurement or probe, with its command "
		 "and any output that was kept. ID comes from `cordon runs`, `cordon matrix` "
		 "or `cordon probe`; a unique start of it is enough. `last` is the "
		 "newest run in this workspace. Inside a run, `cordon show` alone prints the plan "
		 "that the run started with.",
	.examples = examples,
	.operands = OPERANDS_WORDS,
	.options = { options },
	.main = show_main,
};
