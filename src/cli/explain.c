/* Wraps a run in strace and prints the calls that were refused. Runs in the `cordon` process. */
#include "cli/explain.h"

#include <stdlib.h>
#include <string.h>

#include "cli/say.h"
#include "ledger/cell.h"
#include "sandbox/config/custody.h"
#include "trace/explain.h"

enum { SHOWN_LIMIT = 20, PROBED_LIMIT = 6, RECORDED_LIMIT = 200 };

#define ENV_PROGRAM "/usr/bin/env"

const struct opt opt_explain = {
	.name = "explain",
	.kind = OPT_SWITCH,
	.help = "trace the run, then list what the sandbox refused and the flags that would allow "
		"it",
};

struct explain {
	struct trace trace;
	const char *untraced; /* Why nothing is traced, or NULL. */
};

struct explain *explain_begin(struct request *request, struct fd_reader *reader, struct error *err)
{
	struct explain *explain = mem_alloc(sizeof(*explain));
	const struct strv writable = custody_agent_writable(request->settings);
	struct strv wrapper = { 0 };

	if (!path_search(*request->argv.at, getenv("PATH"), request->workdir))
		explain->untraced = "the command was not found";
	else
		explain->untraced = trace_find(&request->boundary, &writable, &wrapper);
	if (explain->untraced)
		return explain;
	if (trace_open(&explain->trace, &wrapper, err) < 0)
		return NULL;
	/*
	 * Unlike strace, env(1) starts a command as cordon would: it runs a script that has no #!
	 * line, and exits with 126 or 127 if it cannot.
	 */
	if (!strchr(*request->argv.at, '=') && path_exists(ENV_PROGRAM))
		strv_add(&explain->trace.wrapper, ENV_PROGRAM, "--", NULL);
	trace_attach(&explain->trace, request, reader);
	strv_push(&explain->trace.own, request->workdir);
	return explain;
}

static json_t *advice_json(const struct explain_advice *advice)
{
	const struct failure *failure = advice->failure;

	return json_pack("{so so so so sI so so}", "program", json_text(failure->program),
			 "syscall", json_text(failure->call), "path",
			 json_text(*failure->path ? failure->path : NULL), "errno",
			 json_text(failure->errno_name), "count", (json_int_t)failure->count,
			 "flag", json_text(advice->flag), "why", json_text(advice->why));
}

static void say_advice(const struct explain_advice *advice)
{
	const struct failure *failure = advice->failure;

	say("  %s: %s%s%s: %s; %s %s", failure->program, failure->call, *failure->path ? " " : "",
	    failure->path, failure->errno_name,
	    advice->flag ? "allow it with" : "no flag:", advice->flag ? advice->flag : advice->why);
}

/* Shells and tools look for many optional files, so those share one line. */
static void say_probed(const struct explain_advice_list *probed)
{
	struct strv paths = { 0 };

	list_foreach(advice, probed)
		strv_push(&paths, advice->failure->path);
	if (probed->count)
		say("  programs looked for these and went on without them, so use --read only for "
		    "one that you miss: %s",
		    strv_join_first(&paths, PROBED_LIMIT, ", and "));
}

static void record(json_t *refusals, const struct explain_advice_list *list)
{
	list_foreach(advice, list)
		if (json_array_size(refusals) < RECORDED_LIMIT)
			json_array_append_new(refusals, advice_json(advice));
}

static json_t *report(const struct explain_advice_list *list)
{
	struct explain_advice_list needed = { 0 }, probed = { 0 };
	json_t *refusals = json_array();

	list_foreach(advice, list) {
		struct explain_advice_list *kind = advice->probed ? &probed : &needed;

		list_push(kind, *advice);
	}
	if (list->count)
		say("explain: %zu refused; no flag below has been applied", list->count);
	else
		say("explain: strace saw no call refused");
	for (size_t i = 0; i < needed.count && i < SHOWN_LIMIT; i++)
		say_advice(&needed.at[i]);
	if (needed.count > SHOWN_LIMIT)
		say("  and %zu more; the run's journal keeps the first %d",
		    needed.count - SHOWN_LIMIT, RECORDED_LIMIT);
	say_probed(&probed);
	record(refusals, &needed);
	record(refusals, &probed);
	return refusals;
}

json_t *explain_end(struct explain *explain, const struct plan *plan)
{
	const struct trace *trace = &explain->trace;
	const char *unseen = explain->untraced;

	if (!unseen)
		trace_close(&explain->trace);
	if (!plan)
		return NULL;
	if (!unseen && !trace->line_count)
		unseen = "strace saw nothing inside the boundary";
	const struct explain_advice_list list = explain_advise(trace, plan);
	json_t *refusals = unseen ? json_array() : report(&list);

	if (trace->overflowed)
		unseen = mem_printf("whatever came past %d different failures or %d threads",
				    TRACE_FAILURE_LIMIT, TRACE_TASK_LIMIT);
	const char *note = unseen ? mem_printf(CAUSE_NOT_OBSERVED ": %s", unseen) : NULL;

	if (note)
		say("explain: %s", note);
	return json_pack("{so so}", "refusals", refusals, "note", json_text(note));
}
