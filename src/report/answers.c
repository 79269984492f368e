/* Answers for each vendor in a matrix, and says for which confinements. Runs in the cordon process.
 */
#include "report/answers.h"

#include "base/text.h"
#include "report/describe.h"

/* Counts one confinement's cells by decision, and by the state of the vendor's own sandbox. */
struct tally {
	size_t cells[DECISION_NO + 1][2];
};

static struct tally tally_of(const struct cells *cells, const char *confinement)
{
	struct tally tally = { 0 };

	list_foreach(cell, cells)
		if (claims_cell_counts(cell) && text_equal(cell->key.confinement, confinement))
			tally.cells[claims_cell_decision(cell)][cell->key.vendor_sandbox]++;
	return tally;
}

/* Names the confinement, and qualifies it if its cells disagree. */
static const char *qualified(const char *confinement, const size_t these[2], const size_t others[2])
{
	if (!others[0] && !others[1])
		return confinement;
	if ((these[0] && others[0]) || (these[1] && others[1]))
		return mem_printf("%s in some configurations", confinement);
	return mem_printf("%s with its own sandbox %s", confinement, these[1] ? "on" : "off");
}

static const char *where(const struct cells *cells, const struct strv *columns,
			 enum decision decision)
{
	const enum decision opposite = decision == DECISION_YES ? DECISION_NO : DECISION_YES;
	struct strv places = { 0 };

	strv_foreach(column, columns) {
		const struct tally tally = tally_of(cells, column);

		if (tally.cells[decision][0] || tally.cells[decision][1])
			strv_push(&places,
				  qualified(column, tally.cells[decision], tally.cells[opposite]));
	}
	return strv_join(&places, ", ");
}

static struct matrix_answer from_cells(const struct cells *cells, const struct strv *columns)
{
	struct matrix_answer answer = { .vendor = cells->at->key.vendor,
					.passes = where(cells, columns, DECISION_YES),
					.fails = where(cells, columns, DECISION_NO) };
	const struct cell *best;

	answer.decision = claims_vendor_decision(cells, &best);
	answer.marks = best ? describe_marks(best) : "";
	if (best)
		answer.reason = mem_printf("only under %s", answer.passes);
	else if (answer.decision == DECISION_NO)
		answer.reason = "every cell failed";
	else
		answer.reason = "no fresh cell nests, and some are still open";
	return answer;
}

static void judge(struct matrix_answer *answer, const struct machine_matrices *matrices)
{
	const struct settings *settings = matrices->settings;
	struct vendor_answer *judged = mem_alloc(sizeof(*judged));
	const struct decision_report *report = &judged->report;
	struct error err = { 0 };
	const struct vendor *vendor = vendor_find(answer->vendor, &err);

	answer->marks = "";
	if (!settings || !vendor || answer_here(settings, vendor, judged, &err) < 0) {
		answer->decision = DECISION_UNKNOWN;
		answer->reason = mem_printf("its policy cannot be judged: %s",
					    settings ? err.text : matrices->unconfigured);
		return;
	}
	const enum claim_kind decisive =
		report->claims[CLAIM_HOST].decision == DECISION_NO ? CLAIM_HOST : CLAIM_VENDOR;
	const bool confined =
		settings_number(settings, &opt_confinement, CONFINEMENT_AUTO) != CONFINEMENT_AUTO;

	answer->judged = judged;
	if (report->decision == DECISION_YES) {
		answer->marks = describe_marks(&report->lookup.cell);
		answer->reason =
			mem_printf("only under %s", confined || !*answer->passes
							    ? report->lookup.cell.key.confinement
							    : answer->passes);
	} else {
		answer->reason = report->refusal ? report->refusal : report->claims[decisive].text;
	}
	answer->decision = report->decision;
}

struct matrix_answers answers_of(const struct machine_matrix *matrix,
				 const struct machine_matrices *matrices)
{
	const struct strv columns = machine_matrix_columns(matrix);
	struct matrix_answers answers = { 0 };

	for (size_t next = 0; next < matrix->cells.count;) {
		const struct cells cells = machine_matrix_vendor(matrix, &next);
		struct matrix_answer answer = from_cells(&cells, &columns);

		if (matrix->machine.local)
			judge(&answer, matrices);
		list_push(&answers, answer);
	}
	return answers;
}
