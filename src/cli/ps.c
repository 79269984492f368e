/* `cordon ps` lists the live runs from the roster, and opens no journal. Runs in `cordon`. */
#include "base/dirs.h"
#include "base/host.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/say.h"
#include "cli/sweep.h"
#include "cli/verb.h"
#include "report/run_list.h"
#include "sandbox/run/roster.h"

/* No other verb could name a run whose journal is under another HOME or XDG_STATE_HOME. */
static bool is_ours(const struct roster_run *run)
{
	return text_equal(run->state, dirs()->state) ||
	       path_exists(mem_printf("%s/runs/%s.jsonl", dirs()->state, run->id));
}

/* The members are named as in `cordon runs`. */
static json_t *describe(const struct roster_run *run)
{
	json_t *plan = json_pack("{sososo}", "command", json_texts(&run->command), "workdir",
				 json_text(run->workdir), "vendor", json_text(run->agent));

	return json_pack("{sosososssososososo}", "id", json_text(run->id), "pid",
			 run->pid ? json_integer(run->pid) : json_null(), "started_at",
			 json_text(run->started_at), "ending", "running", "project",
			 json_text(run->workdir), "agent", json_text(run->agent), "published",
			 plan_published_json(&run->published), "refused_hosts",
			 json_texts(&run->refused), "plan", plan);
}

static void print_as_json(const struct roster_runs *runs)
{
	json_t *array = json_array();

	list_foreach(run, runs)
		json_array_append_new(array, describe(run));
	print_json(json_pack("{so}", "runs", array));
}

static int ps_main(const struct settings *settings, struct error *err)
{
	const struct roster_runs all = roster_list();
	struct roster_runs runs = { 0 };

	(void)err;
	if (all.closed && !host()->run)
		say("a live run may be missing here, because the mode of %s was changed; to repair "
		    "it: chmod 700 %s",
		    all.closed, text_quote(all.closed));
	/* A sweep tests each live run's locks again, so it waits for a sign that it is needed. */
	if (all.has_leftovers)
		sweep_after_killed();
	list_foreach(run, &all)
		if (is_ours(run))
			list_push(&runs, *run);
	if (format_is_json(settings))
		print_as_json(&runs);
	else if (runs.count)
		run_list_print_live(stdout, &runs);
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
	.sweeps_itself = true,
	.main = ps_main,
};
