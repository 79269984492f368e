/*
 * Formats a machine's three claims, as probe/claims.h answers them, as rows of a report. Runs in
 * the cordon process.
 */
#include "probe/claims.h"
#include "base/text.h"
#include "report/describe.h"
#include "report/machine_matrix.h"
#include "report/probe.h"

#define VENDOR_CLAIM "The vendor is jailed"

static const char *const answers[] = {
	[DECISION_UNKNOWN] = "unmeasured",
	[DECISION_YES] = "yes",
	[DECISION_NO] = "no",
};

static const char *bracketed(const char *text)
{
	return *text ? mem_printf(" (%s)", text) : "";
}

static struct matrix_claim from_probe(const struct machine_matrix *matrix, const char *key,
				      const char *claim)
{
	const json_t *probe = matrix->probe;
	const json_t *found = claims_find(probe, key);
	const enum decision decision = claims_probe_decision(found);
	const char *answer = json_text_at(found, "answer");

	if (!answer)
		return (struct matrix_claim){ claim, answers[DECISION_UNKNOWN],
					      "no probe says; run `cordon probe` there" };
	const char *cited = mem_printf("probe %s of %.10s%s", json_text_at(probe, "id"),
				       json_text_at(probe, "measured_at"),
				       bracketed(describe_probe_source(probe)));

	if (matrix->probe_is_stale)
		return (struct matrix_claim){ claim, answers[DECISION_UNKNOWN],
					      mem_printf("%s is stale", cited) };
	if (decision == DECISION_YES)
		answer = mem_printf("by %.1000s", report_probe_holders(found));
	else
		answer = mem_printf("%.20s", answer);
	return (struct matrix_claim){ claim, answers[decision],
				      mem_printf("%s; %s", answer, cited) };
}

static void add_vendor_row(struct matrix_claims *claims, const struct strv vendors[],
			   enum decision decision, const char *grounds)
{
	const char *names = strv_join(&vendors[decision], ", ");

	if (vendors[decision].count)
		list_push(claims, (struct matrix_claim){ VENDOR_CLAIM, answers[decision],
							 mem_printf("%s: %s", names, grounds) });
}

static void add_vendors(const struct machine_matrix *matrix, struct matrix_claims *claims)
{
	struct strv vendors[COUNT(answers)] = { 0 };

	for (size_t next = 0; next < matrix->cells.count;) {
		const struct cells cells = machine_matrix_vendor(matrix, &next);
		const struct cell *best;
		const enum decision decision = claims_vendor_decision(&cells, &best);

		strv_push(&vendors[decision],
			  mem_printf("%s%s", cells.at->key.vendor,
				     best ? bracketed(describe_marks(best)) : ""));
	}
	add_vendor_row(claims, vendors, DECISION_YES, "only where a cell says NESTS");
	add_vendor_row(claims, vendors, DECISION_NO, "every cell failed");
	add_vendor_row(claims, vendors, DECISION_UNKNOWN,
		       "no fresh cell nests, and some are still open");
	if (!matrix->cells.count)
		list_push(claims, (struct matrix_claim){ VENDOR_CLAIM, answers[DECISION_UNKNOWN],
							 "no cells" });
}

struct matrix_claims claims_of(const struct machine_matrix *matrix)
{
	struct matrix_claims claims = { 0 };

	list_push(&claims, from_probe(matrix, CLAIM_KEY_HOST, "The host can jail"));
	add_vendors(matrix, &claims);
	list_push(&claims, from_probe(matrix, CLAIM_KEY_EGRESS, "Egress is cut"));
	return claims;
}
