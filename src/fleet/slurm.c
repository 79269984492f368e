/* Queries sinfo and squeue, and checks each node's records. Runs in the local cordon. */
#include "fleet/slurm.h"

#include <string.h>

#include "adapter/wrapper.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "gate/claims.h"
#include "probe/inventory.h"

enum { ASK_MS = 60000, ANSWER_LIMIT = 8 << 20, REASONS_SHOWN = 3 };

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
	for (const char *const *word = words + 1; *word; word++)
		strv_push(&argv, *word);
	if (process_capture(&argv, &capture, err) < 0)
		return -1;
	*lines = strv_split(buf_text(capture.status ? &capture.errors : &capture.out), '\n');
	return capture.status ? error_set(err, "%s failed: %s", *words, strv_join(lines, " ")) : 0;
}

/* A trailing '*' is Slurm's mark for a node that does not respond. */
static bool takes_jobs(const char *state)
{
	static const char *const out[] = { "down", "drain", "fail", "future", "inval", "maint" };

	for (size_t i = 0; i < COUNT(out); i++)
		if (text_after(state, out[i]))
			return false;
	return !text_ends(state, "*");
}

static int list_nodes(const char *partition, struct fleet_calls *calls, struct error *err)
{
	struct strv lines = { 0 };

	if (query_slurm((const char *const[]){ "sinfo", "--Node", "--partition", partition,
					       "--format=%N %T", NULL },
			&lines, err) < 0)
		return -1;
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
		machine.local ? inventory_take(true) : json_loads(machine.inventory, 0, NULL);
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

	if (wrapper_unwrap(request, false, &found, err) < 0)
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
	if (route->among.count)
		return 0;
	return error_refuse(err, open ? REFUSAL_CELL_UNMEASURED : REFUSAL_CELL_FAILED,
			    "no node of %s is known to support this run (%s%s); run `%s`",
			    partition, strv_join(&reasons, "; "),
			    nodes.count > REASONS_SHOWN ? "; ..." : "",
			    command_to_measure(&query.key, partition));
}

const char *slurm_placed(const struct route *route, struct error *err)
{
	struct strv lines = { 0 };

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
