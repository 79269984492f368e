/* Compares the paths that hooks and MCP servers use with a plan's rules. Runs in the supervisor. */
#include "sandbox/home/reach.h"

#include "base/text.h"

void reach_check(const struct text_files *uses, struct plan *plan)
{
	if (plan->boundary.confinement == CONFINEMENT_NONE)
		return;
	list_foreach(use, uses) {
		const struct rule *rule = plan_rule_for(plan, use->path);

		if (!rule || rule->access == ACCESS_HIDE)
			plan_leave_out(plan, use->text,
				       mem_printf("the run cannot read it; add --read %s",
						  text_quote(use->path)),
				       true);
	}
}
