/*
 * Selects a plan's confinement, and handles rules that it cannot enforce. Runs in the supervisor.
 */
#include "sandbox/confine/confine.h"

#include "base/host.h"

int confine_prepare(struct plan *plan, struct confinement_instance *instance, struct error *err)
{
	const struct confinement_ops *ops = confinements[plan->boundary.confinement];

	if (!ops)
		return error_refuse(err, REFUSAL_CONFINEMENT_UNAVAILABLE,
				    "%s does not exist on %s; use --confinement auto",
				    confinement_names[plan->boundary.confinement],
				    host()->platform);
	instance->ops = ops;
	return ops->prepare ? ops->prepare(plan, &instance->state, err) : 0;
}

int confine_cannot(struct plan *plan, const struct rule *rule, const char *why, struct error *err)
{
	if (!rule->gap)
		return error_refuse(err, REFUSAL_RULE_UNENFORCEABLE, "cannot %s %s (%s): %s",
				    access_names[rule->access], rule->path, rule->origin.label,
				    why);
	strv_push_once(&plan->gaps, rule->gap);
	return 0;
}

int confine_drop_rules(struct plan *plan, struct error *err)
{
	struct strv dropped = { 0 };

	/* A flag that contradicts another is a mistake. A flag that overrides a file is only said.
	 */
	list_foreach(hidden, &plan->hidden) {
		if (hidden->origin.kind == ORIGIN_FLAG)
			return error_refuse(err, REFUSAL_RULE_UNENFORCEABLE,
					    "cannot hide %s (%s): `none` has no file boundary; "
					    "drop --hide, or choose another --confinement",
					    hidden->text, hidden->origin.label);
		strv_push(&dropped, mem_printf("%s (%s)", hidden->text, hidden->origin.label));
	}
	if (dropped.count)
		strv_push(&plan->notes, mem_printf("not hidden, because the run is unconfined: %s",
						   strv_join(&dropped, ", ")));
	plan->rules = (struct rules){ 0 };
	plan->must_not_appear = (struct strv){ 0 };
	strv_push(&plan->gaps, "unconfined: every file and socket of yours is in reach");
	return 0;
}
