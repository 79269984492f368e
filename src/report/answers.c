/* Answers for each vendor in a matrix, and says for which confinements. Runs in the cordon process.
 */
#include "report/answers.h"

#include "base/text.h"
#include "gate/replay.h"
#include "report/describe.h"

/* Counts one confinement's cells by decision, and by the state of the vendor's own sandbox. */
struct tally {
	size_t cells[DECISION_NO + 1][2];
};

static struct tally tally_of(const struct cells *cells, const char *confinement,
			     const struct policy_shape *shape)
{
	struct tally tally = { 0 };

	list_foreach(cell, cells) {
		const enum decision decision = claims_cell_decision(cell);

		if (claims_cell_counts(cell) && text_equal(cell->key.confinement, confinement) &&
		    (decision == DECISION_NO || !shape ||
		     policy_shape_equal(shape, &cell->key.policy)))
			tally.cells[decision][cell->key.vendor_sandbox]++;
	}
	return tally;
}

/* Names the confinement, and qualifies it if its cells disagree. */
static const char *qualified(const char *confinement, const size_t these[2], const size_t others[2])
{
	if (!others[0] && !others[1])
		return confinement;
	if ((these[0] && others[0]) || (these[1] && others[1]))
		return mem_printf("%s (in some configurations)", confinement);
	return mem_printf("%s (its own sandbox %s)", confinement, these[1] ? "on" : "off");
}

/* Lists the confinements with this decision. Given a `shape`, a pass counts only under that one. */
static const char *where(const struct cells *cells, enum decision decision,
			 const struct policy_shape *shape)
{
	const enum decision opposite = decision == DECISION_YES ? DECISION_NO : DECISION_YES;
	const struct strv columns =
		machine_matrix_columns(&(struct machine_matrix){ .cells = *cells });
	struct strv places = { 0 };

	strv_foreach(column, &columns) {
		const struct tally tally = tally_of(cells, column, shape);

		if (tally.cells[decision][0] || tally.cells[decision][1])
			strv_push(&places,
				  qualified(column, tally.cells[decision], tally.cells[opposite]));
	}
	return strv_join(&places, " or ");
}

static struct matrix_answer from_cells(const struct cells *cells)
{
	struct matrix_answer answer = { .vendor = cells->at->key.vendor,
					.fails = where(cells, DECISION_NO, NULL) };
	const struct cell *best;

	answer.decision = claims_vendor_decision(cells, &best);
	answer.marks = best ? describe_marks(best) : "";
	if (best)
		answer.reason = mem_printf("only under %s", where(cells, DECISION_YES, NULL));
	else if (answer.decision == DECISION_NO)
		answer.reason = "every cell failed";
	else
		answer.reason = "no fresh cell nests, and some are still open";
	return answer;
}

/* A policy that chooses among the cells gets a yes only for the one that it chose. */
static const char *where_allowed(const struct cells *cells, const struct vendor_answer *judged)
{
	const struct effective_policy *policy = &judged->policy;
	const struct cell_key *key = &judged->report.lookup.cell.key;
	const char *passes = where(cells, DECISION_YES, &key->policy);

	if (*passes && !policy->floor && !policy_find(&policy->settings, opt_confinement.name) &&
	    !policy_find(&policy->settings, opt_vendor_sandbox.name) &&
	    !policy_find(&policy->findings, FINDING_REFUSAL))
		return passes;
	return mem_printf("%s (its own sandbox %s)", key->confinement,
			  key->vendor_sandbox ? "on" : "off");
}

static void adopt(struct matrix_answer *answer, const struct cells *cells,
		  const struct vendor_answer *judged)
{
	const struct decision_report *report = &judged->report;
	const enum claim_kind decisive =
		report->claims[CLAIM_HOST].decision == DECISION_NO ? CLAIM_HOST : CLAIM_VENDOR;

	answer->judged = judged;
	answer->marks = judged->replay ? replay_signature(judged->replay) : "";
	if (report->decision == DECISION_YES) {
		answer->marks = describe_marks(&report->lookup.cell);
		answer->reason = mem_printf("only under %s", where_allowed(cells, judged));
	} else {
		answer->reason = report->refusal ? report->refusal : report->claims[decisive].text;
	}
	answer->decision = report->decision;
}

static void cannot_judge(struct matrix_answer *answer, const char *why)
{
	answer->marks = "";
	answer->decision = DECISION_UNKNOWN;
	answer->reason = mem_printf("its policy cannot be judged: %s", why);
}

static void judge_here(struct matrix_answer *answer, const struct cells *cells,
		       const struct machine_matrices *matrices)
{
	const struct settings *settings = matrices->settings;
	struct vendor_answer *judged = mem_alloc(sizeof(*judged));
	struct error err = { 0 };
	const struct vendor *vendor = vendor_find(answer->vendor, &err);

	if (!settings || !vendor || answer_here(settings, vendor, judged, &err) < 0)
		cannot_judge(answer, settings ? err.text : matrices->unconfigured);
	else
		adopt(answer, cells, judged);
}

struct matrix_answers answers_of(const struct machine_matrix *matrix,
				 const struct machine_matrices *matrices)
{
	struct matrix_answers answers = { 0 };
	struct vendor_answers replayed = { 0 };
	struct error err = { 0 };
	const bool unreadable =
		!matrix->machine.local && replay_stored(&matrix->machine, &replayed, &err) < 0;

	for (size_t next = 0; next < matrix->cells.count;) {
		const struct cells cells = machine_matrix_vendor(matrix, &next);
		struct matrix_answer answer = from_cells(&cells);

		if (matrix->machine.local)
			judge_here(&answer, &cells, matrices);
		list_foreach(judged, &replayed)
			if (text_equal(judged->report.lookup.cell.key.vendor, answer.vendor))
				adopt(&answer, &cells, judged);
		if (unreadable)
			cannot_judge(&answer, err.text);
		list_push(&answers, answer);
	}
	return answers;
}
