/* Queries sinfo and squeue, and checks each node's records. Runs in the local cordon. */
#include "fleet/slurm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/wrapper.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "gate/claims.h"
#include "probe/inventory.h"
#include "sandbox/config/options.h"

enum { ASK_MS = 60000, ANSWER_LIMIT = 8 << 20, REASONS_SHOWN = 3, MINUTE_MS = 60000 };

/* A job outlasts its work by this much, for the checks and checkpoints around a run. */
enum { MARGIN_MINUTES = 5 };

/*
 * Runs the Slurm program `words[0]` with the remaining words, and splits its output into `lines`.
 */
static int query_slurm(const char *const *words, struct strv *lines, struct error *err)
{
	struct capture capture = { .limit = ANSWER_LIMIT, .timeout_ms = ASK_MS };
	const char *program = route_program(*words, err);
	struct strv argv = { 0 };

	if (!program)
		return -1;
	strv_add(&argv, program, "--noheader", NULL);
	strv_add_array(&argv, words + 1);
	if (process_capture(&argv, &capture, err) < 0)
		return -1;
	*lines = strv_split(buf_text(capture.status ? &capture.errors : &capture.out), '\n');
	return capture.status ? error_set(err, "%s failed: %s", *words, strv_join(lines, " ")) : 0;
}

/*
 * Says whether a node in this state is in ordinary service. Of the marks that can follow a state,
 * only '+' (some jobs are completing) and '-' (a job is planned) leave it so. The others mean that
 * it does not respond, is changing its power state, is to reboot or is reserved for maintenance.
 * A node of the caller's own allocation runs job steps for as long as it responds.
 */
static bool takes_jobs(const char *state)
{
	static const char *const in_service[] = { "idle",	"mixed",   "allocated",
						  "completing", "planned", NULL };
	const size_t length = strspn(state, "abcdefghijklmnopqrstuvwxyz");

	if (route_allocation())
		return !strchr(state, '*');
	return text_index(in_service, mem_ndup(state, length)) >= 0 &&
	       !state[length + strspn(state + length, "+-")];
}

/* Lists the partition's nodes or, inside an allocation, those of them that it holds. */
static int list_nodes(const char *partition, struct fleet_calls *calls, struct error *err)
{
	const char *allocated = route_allocation() ? getenv("SLURM_JOB_NODELIST") : NULL;
	struct strv lines = { 0 };

	if (query_slurm(
		    (const char *const[]){
			    "sinfo", "--Node", "--partition", partition, "--format=%N %T",
			    allocated ? mem_printf("--nodes=%s", allocated) : NULL, NULL },
		    &lines, err) < 0)
		return -1;
	if (!lines.count && allocated)
		return error_usage(
			err,
			"this is inside Slurm job %.20s, which has no node of a partition "
			"'%s'; name the job's own partition, or run cordon outside the job",
			route_allocation(), partition);
	strv_foreach(line, &lines) {
		const struct strv words = strv_split(line, ' ');

		if (words.count != 2 || !text_is_name(*words.at))
			return error_set(err, "sinfo printed '%.200s', not a node and its state",
					 line);
		struct fleet_call call = { *words.at,
					   { .partition = partition, .node = *words.at } };

		if (!takes_jobs(words.at[1]))
			call.failure = mem_printf("Slurm has it as %s", words.at[1]);
		list_push(calls, call);
	}
	if (!lines.count)
		return error_usage(err, "Slurm has no node in a partition '%s'; see `sinfo`",
				   partition);
	return 0;
}

/* Parses sinfo's [[DAYS-]HOURS:]MINUTES:SECONDS into minutes. Returns 0 for "infinite". */
static int64_t parse_minutes(const char *text)
{
	static const int64_t minutes_in[] = { 0, 1, 60, 1440 };
	const struct strv halves = strv_split(text, '-');
	const struct strv fields = strv_split(strv_join(&halves, ":"), ':');
	int64_t minutes = 0, value;

	for (size_t i = 0; i < fields.count; i++) {
		if (i == COUNT(minutes_in) ||
		    !number_parse(fields.at[fields.count - 1 - i], 0, INT32_MAX, &value))
			return 0;
		minutes += value * minutes_in[i];
	}
	return minutes;
}

/* Returns the partition's longest time for a job in minutes, or 0 if none is known. */
static int64_t partition_minutes(const char *partition)
{
	/* A call to every node of a partition asks sinfo once. */
	static char asked[256];
	static int64_t minutes;
	struct strv lines = { 0 };
	struct error unknown;

	if (text_equal(partition, asked))
		return minutes;
	const int status = query_slurm(
		(const char *const[]){ "sinfo", "--partition", partition, "--format=%l", NULL },
		&lines, &unknown);

	(void)snprintf(asked, sizeof(asked), "%s", partition);
	minutes = status == 0 && lines.count ? parse_minutes(*lines.at) : 0;
	return minutes;
}

void slurm_limit_time(struct route *route, int64_t work_ms)
{
	if (!route->partition || !work_ms || getenv("SLURM_TIMELIMIT"))
		return;
	const int64_t wanted = (work_ms + MINUTE_MS - 1) / MINUTE_MS + MARGIN_MINUTES;
	const int64_t most = partition_minutes(route->partition);

	/* A job that asks for more than the partition allows would wait in the queue for ever. */
	route->minutes = most && most < wanted ? most : wanted;
}

int slurm_calls(const char *partition, struct fleet_calls *calls, struct error *err)
{
	if (list_nodes(partition, calls, err) < 0)
		return -1;
	list_foreach(call, calls) {
		struct machine machine;
		struct route known;

		if (ledger_machine(call->machine, &machine, err) < 0)
			return -1;
		if (route_load(&machine, &known) && !known.partition)
			continue;
		machine.destination = route_store(&call->route);
		if (ledger_put_machine(&machine, err) < 0)
			return -1;
	}
	return 0;
}

/*
 * Returns why a node's own gate would not accept `cell`, or NULL. `context` is the node's
 * inventory.
 */
static const char *stale_there(const struct cell *cell, const void *context)
{
	const char *domain = json_text_at(context, "domain");
	struct cells cells = { 0 };

	if (!source_is_first_hand(cell->source))
		return "it was not measured on the node";
	if (domain && !text_equal(domain, cell->provenance.domain))
		return "it was measured with cordon under different restrictions";
	list_push(&cells, *cell);
	inventory_mark_stale(context, &cells);
	return cells.at->stale;
}

/* The reason why a run may not be placed on a node. */
struct objection {
	const char *text; /* NULL for none. */
	enum decision decision;
};

/* A command that is not a vendor's needs only a working confinement, which the inventory lists. */
static struct objection check_plain_command(const json_t *inventory, enum confinement confinement)
{
	const struct strv holding = json_to_strv(json_object_get(inventory, "confinements"));
	const bool any = confinement == CONFINEMENT_AUTO;

	if (any ? holding.count > 0 : strv_has(&holding, confinement_names[confinement]))
		return (struct objection){ NULL, DECISION_YES };
	return (struct objection){ any ? "no confinement works there"
				       : mem_printf("%s does not work there",
						    confinement_names[confinement]),
				   DECISION_NO };
}

static int check_node(const struct fleet_call *node, struct decision_query query,
		      struct objection *objection, struct error *err)
{
	struct machine machine;
	struct decision_report report;

	if (ledger_machine(node->machine, &machine, err) < 0)
		return -1;
	auto_json *inventory =
		machine.local ? inventory_take(DIGEST_ALL) : json_loads(machine.inventory, 0, NULL);
	const char *platform = json_text_at(inventory, "platform");

	*objection =
		(struct objection){ node->failure ? node->failure : "it has not been measured" };
	if (node->failure || !platform || !text_is_name(platform))
		return 0;
	if (!query.key.vendor) {
		*objection = check_plain_command(inventory, query.confinement);
		return 0;
	}
	query.key.machine = node->machine;
	query.key.platform = platform;
	query.key.root = json_is_true(json_object_get(inventory, "root"));
	query.stale = stale_there;
	query.context = inventory;
	if (decision_report_make(&query, &report, err) < 0)
		return -1;
	const enum claim_kind claim =
		report.claims[CLAIM_HOST].decision == DECISION_NO ? CLAIM_HOST : CLAIM_VENDOR;

	*objection = (struct objection){
		report.decision == DECISION_YES ? NULL : report.claims[claim].text, report.decision
	};
	return 0;
}

/*
 * Finds the agent that the node's gate would check, and narrows `request` to that agent's own
 * command. An agent that no gate can check behind its wrappers counts as a plain command.
 */
static int find_agent(struct request *request, const struct vendor **vendor, struct error *err)
{
	struct invocation found;

	if (wrapper_unwrap(request, index_load(), false, &found, err) < 0)
		return -1;
	*vendor = found.obstacle && !found.only_missing ? NULL : found.vendor;
	*request = wrapper_request(request, &found);
	return 0;
}

/*
 * Builds the gate's query for this run. The vendor need not be installed here, because its profile
 * is enough. For a plain command the query has no vendor.
 */
static int build_query(const struct settings *settings, struct decision_query *query,
		       struct error *err)
{
	struct request request = { .settings = settings,
				   .workdir = path_current(err),
				   .argv = settings->command };
	const char *named = settings_text(settings, &opt_vendor);
	struct installed installed = { 0 };
	struct vendor_sandbox_state sandbox_state;

	*query = (struct decision_query){ .confinement = (enum confinement)settings_number(
						  settings, &opt_confinement, CONFINEMENT_AUTO) };
	if (!request.workdir || (named && !(installed.vendor = vendor_find(named, err))) ||
	    (!named && find_agent(&request, &installed.vendor, err) < 0))
		return -1;
	if (!installed.vendor)
		return 0;
	if (vendor_detect_sandbox(installed.vendor, &request, &sandbox_state, err) < 0)
		return -1;
	*query = decision_query_here(&installed, settings, &sandbox_state);
	query->key.policy = policy_shape_of(installed.vendor, &request);
	return 0;
}

static const char *command_to_measure(const struct cell_key *key, const char *partition)
{
	struct strv words = { 0 };

	strv_add(&words, "cordon", key->vendor ? "measure" : "probe", NULL);
	if (key->vendor)
		strv_push(&words, key->vendor);
	strv_add(&words, "--slurm", partition, NULL);
	policy_shape_options(&key->policy, &words);
	return text_command(&words);
}

/* Returns the shorter of --timeout and --max-time, or 0 if the run has neither. */
static int64_t deadline_of(const struct settings *settings)
{
	const int64_t timeout = settings_number(settings, &opt_timeout, 0);
	const int64_t budget = settings_number(settings, &opt_max_time, 0);

	return budget && (!timeout || budget < timeout) ? budget : timeout;
}

int slurm_route(const char *partition, const struct settings *settings, struct route *route,
		struct error *err)
{
	struct fleet_calls nodes = { 0 };
	struct strv reasons = { 0 };
	struct decision_query query;
	bool open = false;

	*route = (struct route){ .partition = partition,
				 .job = mem_printf("cordon-%s", clock_new_id('j')) };
	if (build_query(settings, &query, err) < 0 || list_nodes(partition, &nodes, err) < 0)
		return -1;
	list_foreach(node, &nodes) {
		struct objection objection;

		if (check_node(node, query, &objection, err) < 0)
			return -1;
		strv_push(objection.text ? &route->avoid : &route->among, node->machine);
		open |= objection.decision == DECISION_UNKNOWN;
		if (objection.text && reasons.count < REASONS_SHOWN)
			strv_push(&reasons, mem_printf("%s: %s", node->machine, objection.text));
	}
	if (route->among.count) {
		/* A job step has no entry in the queue that would say where it was placed. */
		if (route_allocation())
			*route = (struct route){ .partition = partition, .node = *route->among.at };
		slurm_limit_time(route, deadline_of(settings));
		return 0;
	}
	return error_refuse(err, open ? REFUSAL_CELL_UNMEASURED : REFUSAL_CELL_FAILED,
			    "no node of %s is known to support this run (%s%s); run `%s`",
			    partition, strv_join(&reasons, "; "),
			    nodes.count > REASONS_SHOWN ? "; ..." : "",
			    command_to_measure(&query.key, partition));
}

const char *slurm_placed(const struct route *route, struct error *err)
{
	struct strv lines = { 0 };

	if (route->node)
		return route->node;
	if (query_slurm((const char *const[]){ "squeue", "--me", "--name", route->job,
					       "--format=%N", NULL },
			&lines, err) < 0)
		return NULL;
	if (lines.count == 1 && strv_has(&route->among, *lines.at))
		return *lines.at;
	error_set(err,
		  "Slurm placed the job on '%.200s', which is not known to support this run; try "
		  "again",
		  strv_join(&lines, ","));
	return NULL;
}
