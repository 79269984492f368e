#include "base/text.h"
#include "report/describe.h"
#include "report/machine_matrix.h"
#include "report/probe.h"
#include "sandbox/config/boundary.h"

#define VENDOR_CLAIM "The vendor is jailed"

enum { YES, NO, UNMEASURED, ANSWERS };

static const char *const answers[ANSWERS] = { "yes", "no", "unmeasured" };

static const char *bracketed(const char *text)
{
	return *text ? mem_printf(" (%s)", text) : "";
}

/* Only `refused` is a "no": a trial that was not asked, or broke, shows nothing. */
static struct matrix_claim from_probe(const struct machine_matrix *matrix, const char *key,
				      const char *claim)
{
	const json_t *probe = matrix->probe;
	const json_t *found = json_object_get(json_object_get(probe, "claims"), key);
	const char *answer = json_text_at(found, "answer");

	if (!answer)
		return (struct matrix_claim){ claim, answers[UNMEASURED],
					      "no probe says; run `cordon probe` there" };
	const char *cited = mem_printf("probe %s of %.10s%s", json_text_at(probe, "id"),
				       json_text_at(probe, "measured_at"),
				       bracketed(describe_probe_source(probe)));

	if (matrix->probe_is_stale)
		return (struct matrix_claim){ claim, answers[UNMEASURED],
					      mem_printf("%s is stale", cited) };
	if (text_equal(answer, "yes"))
		return (struct matrix_claim){ claim, answers[YES],
					      mem_printf("by %.1000s; %s",
							 report_probe_holders(found), cited) };
	return (struct matrix_claim){ claim,
				      text_equal(answer, "refused") ? answers[NO]
								    : answers[UNMEASURED],
				      mem_printf("%.20s; %s", answer, cited) };
}

/* A launcher's cell is about the launcher, and the control's is about nothing that jails. */
static bool counts(const struct cell *cell)
{
	return !cell->key.launcher &&
	       !text_equal(cell->key.confinement, confinement_names[CONFINEMENT_NONE]);
}

/* "No" needs every cell to have failed: one that is blank, stale or unclear might still nest. */
static void add_vendor(const struct cells *cells, struct strv vendors[ANSWERS])
{
	const struct cell *best = NULL;
	bool failed = false, open = false;

	list_foreach(cell, cells) {
		const enum verdict verdict = cell_judge(cell).verdict;

		if (!counts(cell))
			continue;
		if (cell->stale || verdict == VERDICT_INDETERMINATE)
			open = true;
		else if (verdict != VERDICT_NESTS)
			failed = true;
		else if (!best || cell->source < best->source)
			best = cell;
	}
	if (best)
		strv_push(&vendors[YES],
			  mem_printf("%s%s", best->key.vendor, bracketed(describe_marks(best))));
	else
		strv_push(&vendors[failed && !open ? NO : UNMEASURED], cells->at->key.vendor);
}

static void add_vendors(const struct machine_matrix *matrix, struct matrix_claims *claims)
{
	static const char *const grounds[ANSWERS] = {
		"only where a cell says NESTS", "every cell failed",
		"no fresh cell nests, and some are still open"
	};
	struct strv vendors[ANSWERS] = { 0 };

	for (size_t next = 0; next < matrix->cells.count;) {
		const struct cells vendor = machine_matrix_vendor(matrix, &next);

		add_vendor(&vendor, vendors);
	}
	for (size_t i = 0; i < ANSWERS; i++)
		if (vendors[i].count)
			list_push(claims, (struct matrix_claim){
						  VENDOR_CLAIM, answers[i],
						  mem_printf("%s: %s", strv_join(&vendors[i], ", "),
							     grounds[i]) });
	if (!matrix->cells.count)
		list_push(claims,
			  (struct matrix_claim){ VENDOR_CLAIM, answers[UNMEASURED], "no cells" });
}

struct matrix_claims claims_of(const struct machine_matrix *matrix)
{
	struct matrix_claims claims = { 0 };

	list_push(&claims, from_probe(matrix, "host_can_jail", "The host can jail"));
	add_vendors(matrix, &claims);
	list_push(&claims, from_probe(matrix, "egress_cut", "Egress is cut"));
	return claims;
}
