/* Words a plan and a run's result for the person at the terminal. Runs in the supervisor. */
#include "cli/run_lines.h"

#include <signal.h>
#include <string.h>

#include "base/dirs.h"
#include "base/number.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/say.h"
#include "gate/summary.h"
#include "sandbox/run/record.h"

enum { PATHS_SHOWN = 3, HOSTS_SHOWN = 2, PORTS_SHOWN = 3, GAPS_SHOWN = 2, CHANGES_SHOWN = 8 };

/* Returns "a", "a and b" or "a, b and c". Past `limit` items, the last place counts the rest. */
static const char *listed(const struct strv *items, size_t limit)
{
	if (!items->count)
		return "";
	const size_t leading = (items->count < limit ? items->count : limit) - 1;
	const size_t rest = items->count - leading;
	struct strv first = { 0 };

	for (size_t i = 0; i < leading; i++)
		strv_push(&first, items->at[i]);
	const char *last = rest > 1 ? mem_printf("%zu more", rest) : items->at[leading];

	return leading ? mem_printf("%s and %s", strv_join(&first, ", "), last) : last;
}

/*
 * Whether a writable path is one that cordon made for the run and that holds none of the user's
 * files: its home, its temporary directory, or the directory of the pipe that --explain reads.
 */
static bool is_runs_own(const struct plan *plan, const struct rule *rule)
{
	const char *const ours[] = { plan->seat, dirs()->state, dirs_shared_scratch() };

	for (size_t i = 0; rule->origin.kind == ORIGIN_CORDON && i < COUNT(ours); i++) {
		const char *real = path_resolve(ours[i], NULL);

		if (real && path_within(rule->path, real))
			return true;
	}
	return false;
}

/* Lists the topmost writable paths, with the one that holds the working directory first. */
static struct strv writable_paths(const struct plan *plan)
{
	struct strv paths = { 0 }, others = { 0 };

	list_foreach(rule, &plan->rules)
		if (rule->access == ACCESS_WRITE && !is_runs_own(plan, rule) &&
		    !rule_is_writable(plan_rule_above(plan, rule->path)))
			strv_push(path_within(plan->workdir, rule->path) ? &paths : &others,
				  path_abbreviate(rule->path, dirs()->home));
	strv_extend(&paths, &others);
	return paths;
}

static void add_files(const struct plan *plan, struct strv *parts)
{
	if (plan->boundary.confinement == CONFINEMENT_NONE) {
		strv_push(parts, "unconfined: can reach every file and socket of yours");
		return;
	}
	const struct strv paths = writable_paths(plan);

	if (!rule_is_writable(plan_rule_for(plan, plan->workdir)))
		strv_push(parts, mem_printf("%s is read-only",
					    path_abbreviate(plan->workdir, dirs()->home)));
	if (paths.count)
		strv_push(parts, mem_printf("can write %s", listed(&paths, PATHS_SHOWN)));
}

static const char *ports_of(const struct ports *ports)
{
	struct strv numbers = { 0 };

	list_foreach(port, ports)
		strv_push_once(&numbers, mem_printf("%u", *port));
	return mem_printf("port%s %s", numbers.count > 1 ? "s" : "", listed(&numbers, PORTS_SHOWN));
}

static const char *published_of(const struct port_pairs *pairs)
{
	struct strv ports = { 0 };

	list_foreach(pair, pairs)
		strv_push(&ports, pair->host == pair->inside
					  ? mem_printf("%u", pair->host)
					  : mem_printf("%u (to %u)", pair->host, pair->inside));
	return mem_printf("port%s %s", ports.count > 1 ? "s" : "", listed(&ports, PORTS_SHOWN));
}

static const char *network_of(const struct plan *plan)
{
	struct strv hosts = { 0 }, reach = { 0 };

	if (plan->boundary.egress == EGRESS_OPEN)
		return "unrestricted";
	list_foreach(rule, &plan->allow_net)
		strv_push_once(&hosts, rule->text);
	if (hosts.count)
		strv_push(&reach, listed(&hosts, HOSTS_SHOWN));
	if (plan->boundary.egress == EGRESS_DOOR_ONLY)
		return mem_printf("unrestricted (programs that use the proxy reach %s)",
				  hosts.count ? *reach.at : "no outside host");
	if (plan->allow_http.count)
		strv_push(&reach, mem_printf("limited by %zu rule%s of --allow-http",
					     plan->allow_http.count,
					     plan->allow_http.count > 1 ? "s" : ""));
	if (plan->host_ports.count)
		strv_push(&reach, mem_printf("host %s", ports_of(&plan->host_ports)));
	if (plan->publish.count)
		strv_push(&reach, mem_printf("incoming on %s", published_of(&plan->published)));
	return reach.count ? strv_join(&reach, ", ") : "none";
}

static void add_gaps(const struct plan *plan, struct strv *parts)
{
	struct strv gaps = { 0 };

	/* add_files() has already said that an unconfined run is unconfined. */
	strv_foreach(gap, &plan->gaps)
		if (!text_after(gap, "unconfined") && !strv_has(&plan->prominent, gap))
			strv_push(&gaps, gap);
	if (gaps.count > GAPS_SHOWN)
		strv_push(parts, mem_printf("%zu gaps, which --dry-run lists, such as: %s",
					    gaps.count, gaps.at[gaps.count - 1]));
	else if (gaps.count)
		strv_push(parts, mem_printf("gap: %s", strv_join(&gaps, "; gap: ")));
}

static void say_launch_line(const struct plan *plan)
{
	const char *agent = summary_admitted(plan->vendor, plan->gate_record);
	struct strv parts = { 0 };

	if (agent)
		strv_push(&parts, agent);
	add_files(plan, &parts);
	strv_push(&parts, mem_printf("network: %s", network_of(plan)));
	/* The notes hold the agent's summary too, for --dry-run and the journal. */
	strv_foreach(note, &plan->notes)
		if (!strv_has(&plan->prominent, note))
			strv_push_once(&parts, note);
	add_gaps(plan, &parts);
	say("%s", strv_join(&parts, "; "));
}

void run_lines_start(const struct plan *plan, bool quiet)
{
	if (!quiet)
		say_launch_line(plan);
	strv_foreach(text, &plan->prominent)
		say("%s: %s", strv_has(&plan->gaps, text) ? "gap" : "warning", text);
}

static const char *changes_of(const struct run_result *result)
{
	struct strv shown = { 0 };

	strv_foreach(change, &result->changes)
		if (shown.count < CHANGES_SHOWN)
			strv_push(&shown, change);
	if (shown.count < result->changes.count)
		strv_push(&shown, "and more");
	return mem_printf("the run %s", strv_join(&shown, ", "));
}

/*
 * Returns what suggests that the boundary had a part in a failure, or NULL. Most failures are the
 * command's own, so only two signs count. Exit 126 and 127 are how a shell or the dynamic loader
 * reports a file that it cannot reach, and SIGSYS is how seccomp kills. A refused host needs no
 * hint, because the proxy's own note names the flag that allows it.
 */
static const char *sign_of_boundary(const struct plan *plan, const struct run_result *result)
{
	if (plan->boundary.confinement == CONFINEMENT_NONE || result->interrupted ||
	    result->ending == ENDING_DEADLINE)
		return NULL;
	if (result->exec_error)
		return result->status == RUN_EXIT_NOT_FOUND && strchr(plan->program, '/') &&
				       path_exists(plan->program)
			       ? "that file exists outside the sandbox"
			       : NULL;
	if (result->status == RUN_EXIT_CANNOT_EXECUTE || result->status == RUN_EXIT_NOT_FOUND)
		return mem_printf("exit %d can mean that a program is out of the sandbox's reach",
				  result->status);
	if (result->ending == ENDING_SIGNALLED && result->status == 128 + SIGSYS)
		return "SIGSYS can mean that the sandbox forbade a system call";
	return NULL;
}

static void add_findings(const struct plan *plan, const struct run_result *result, bool explained,
			 struct strv *parts)
{
	const char *budget = record_budget(plan, result);
	const char *sign = explained ? NULL : sign_of_boundary(plan, result);

	if (budget)
		strv_push(parts, mem_printf("%s reached its budget: %s", plan->vendor, budget));
	strv_extend(parts, &result->notes);
	if (sign)
		strv_add(parts, sign, "run it again with --explain to see what was refused", NULL);
	/* The record has more than fits on a line. */
	if (result->changes.count || result->notes.count)
		strv_push(parts, mem_printf("see `cordon show %s`", plan->id));
}

void run_lines_end(const struct plan *plan, const struct run_result *result, bool quiet,
		   bool explained, const char *outcome)
{
	struct strv parts = { 0 };

	if (result->exec_error)
		strv_push(&parts, result->exec_error);
	if (result->ending == ENDING_DEADLINE)
		strv_push(&parts, mem_printf("ended by %s at the deadline of %s", result->ended_by,
					     number_duration(plan->timeout_ms)));
	if (result->exposed)
		strv_push(&parts, mem_printf("ended the run, because the hidden path %s was "
					     "replaced outside it and became visible; to edit a "
					     "hidden file during a run, hide its directory instead",
					     path_abbreviate(result->exposed, dirs()->home)));
	strv_extend(&parts, &result->git.notices);
	if (result->unwritten.count)
		strv_push(&parts, mem_printf("this run did not write %s",
					     strv_join(&result->unwritten, ", ")));
	if (result->changes.count)
		strv_push(&parts, changes_of(result));
	if (result->partly_searched)
		strv_push(&parts, "only a part of the workspace was searched for files that will "
				  "later execute");
	if (!quiet)
		add_findings(plan, result, explained, &parts);
	else if (result->changes.count > CHANGES_SHOWN)
		strv_push(&parts, mem_printf("see `cordon show %s`", plan->id));
	if (parts.count)
		say("%s", strv_join(&parts, "; "));
	if (!quiet && outcome)
		say("%s", outcome);
}
