/* Answers the three claims from probe records and cells, in the cordon process. */
#include "probe/claims.h"

#include "base/text.h"
#include "probe/result.h"

const json_t *claims_find(const json_t *probe, const char *key)
{
	return json_object_get(json_object_get(probe, "claims"), key);
}

enum decision claims_probe_decision(const json_t *entry)
{
	const char *answer = json_text_at(entry, "answer");

	if (text_equal(answer, answer_names[ANSWER_YES]))
		return DECISION_YES;
	return text_equal(answer, answer_names[ANSWER_REFUSED]) ? DECISION_NO : DECISION_UNKNOWN;
}

enum decision claims_cell_decision(const struct cell *cell)
{
	const enum verdict verdict = cell_judge(cell).verdict;

	if (!cell->id || cell->stale || verdict == VERDICT_INDETERMINATE)
		return DECISION_UNKNOWN;
	return verdict == VERDICT_NESTS ? DECISION_YES : DECISION_NO;
}

bool claims_cell_counts(const struct cell *cell)
{
	return !cell->key.launcher &&
	       !text_equal(cell->key.confinement, confinement_names[CONFINEMENT_NONE]);
}

enum decision claims_vendor_decision(const struct cells *cells, const struct cell **best)
{
	bool failed = false, unknown = false;

	*best = NULL;
	list_foreach(cell, cells) {
		if (!claims_cell_counts(cell))
			continue;
		const enum decision decision = claims_cell_decision(cell);

		failed |= decision == DECISION_NO;
		unknown |= decision == DECISION_UNKNOWN;
		if (decision == DECISION_YES && (!*best || cell->source < (*best)->source))
			*best = cell;
	}
	if (*best)
		return DECISION_YES;
	return failed && !unknown ? DECISION_NO : DECISION_UNKNOWN;
}
