/* Builds the JSON of a run's start and end. Runs in the supervisor. */
#include "sandbox/run/record.h"

#include "base/host.h"
#include "base/version.h"
#include "sandbox/config/audit_section.h"
#include "sandbox/run/roster.h"

struct journal *record_start(struct launch *launch, struct error *err)
{
	const struct plan *plan = &launch->plan;
	struct live *live = &launch->live;

	/* First, so that a run that has a journal can be stopped. */
	if (roster_join(&live->roster, live->directory.path, plan,
			json_object_get(launch->description, "command"), err) < 0)
		return NULL;
	return journal_create(plan->id,
			      json_pack("{sssssosososo}", "machine", host_machine_name(), "cordon",
					cordon_version, "kernel", json_text(host()->kernel),
					"enclosure", json_text(host()->enclosure), "plan",
					json_incref(launch->description), "left_out",
					plan_left_out_json(plan)),
			      err);
}

const char *record_budget(const struct plan *plan, const struct run_result *result)
{
	const json_t *budgets = json_object_get(plan->gate_record, "budget_exits");

	return result->ending == ENDING_EXITED
		       ? json_text_at(budgets, mem_printf("%d", result->status))
		       : NULL;
}

static json_t *ending_json(const struct plan *plan, const struct run_result *result)
{
	json_t *artefacts = json_array();

	strv_foreach(path, &plan->expect)
		json_array_append_new(artefacts,
				      json_pack("{sosb}", "path", json_text(path), "written",
						!strv_has(&result->unwritten, path)));
	return json_pack("{sO?sosssisisIsososososososbso}", "held", result->git.held, "git_notices",
			 json_texts(&result->git.notices), "ending", ending_names[result->ending],
			 "exit_code", run_exit_code(result), "status", result->status,
			 "duration_ms", (json_int_t)result->duration_ms, "ended_by",
			 json_text(result->ended_by), "error", json_text(result->exec_error),
			 "budget_exit", json_text(record_budget(plan, result)), "artefacts",
			 artefacts, "changes", json_texts(&result->changes), "notes",
			 json_texts(&result->notes), "partly_searched", result->partly_searched,
			 "exposed", json_text(result->exposed));
}

void record_end(struct journal *journal, const struct plan *plan, struct run_result *result,
		const struct error *failure)
{
	json_t *fields =
		!failure ? ending_json(plan, result)
			 : json_pack("{sssissso}", "ending", "refused", "exit_code", EXIT_REFUSED,
				     "refusal", refusal_name(failure->refusal), "error",
				     json_text(failure->text));
	struct error err;

	if (result->workspace_changes)
		json_object_set(fields, "workspace_changes", result->workspace_changes);
	if (journal_append(journal, "end", fields, &err) < 0)
		strv_push(&result->notes,
			  mem_printf("this run's end is not recorded: %s", err.text));
	config_prune_journals();
}
