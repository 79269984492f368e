/* `cordon verify` checks an exported file, or the record of runs. Runs in the `cordon` process. */
#include "cli/evidence.h"
#include "cli/since_option.h"
#include "cli/verb.h"
#include "cli/verify_runs.h"

static int verify_main(const struct settings *settings, struct error *err)
{
	const bool runs = settings_on(settings, &opt_verify_runs);

	if (runs && settings->words.count)
		return error_usage(
			err, "--runs checks this machine's own record and takes no file; leave it "
			     "out to check an export, or name a system log with --log");
	if (!runs &&
	    (settings_get(settings, &opt_verify_log) || settings_get(settings, &opt_since)))
		return error_usage(err, "--log and --since go with --runs");
	return runs ? verify_runs(settings, err) : evidence_read(settings, false, err);
}

static const struct example examples[] = {
	{ "Check a file against the keys that you trust",
	  "cordon verify --allowed-signers team.keys results.cordon" },
	{ "Check that no run's journal was changed", "cordon verify --runs" },
	{ "Check the journals against the system's log",
	  "journalctl -t cordon | cordon verify --runs --log -" },
	{ 0 },
};

const struct verb verb_verify = {
	.name = "verify",
	.usage = "[OPTIONS] FILE|--runs",
	.summary = "check an exported file, or the record of runs",
	.about = "Check the signature of a file from `cordon export`, and work out each "
		 "result again from the observations in it. Nothing is stored. With --runs, name "
		 "each run of this machine whose journal was edited, removed or reordered, and "
		 "exit with 1 if there is one.",
	.examples = examples,
	.operands = OPERANDS_WORDS,
	.options = { evidence_options,
		     (const struct opt *const[]){ &opt_verify_runs, &opt_verify_log, &opt_since,
						  NULL } },
	.main = verify_main,
};
