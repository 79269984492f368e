/*
 * Formats a machine's four claims, as probe/claims.h answers them, as rows of a report. Runs in
 * the cordon process.
 */
#include "probe/claims.h"
#include "base/text.h"
#include "report/answers.h"
#include "report/describe.h"
#include "report/probe.h"

#define VENDOR_CLAIM "The vendor is jailed"
#define EGRESS_CLAIM "Egress is cut"
#define SECRETS_CLAIM "Secrets are hidden"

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

/* The vendors that share one answer to a claim, on the same grounds. */
struct groups {
	struct group {
		enum decision decision;
		const char *grounds;
		struct strv vendors;
	} * at;
	size_t count;
};

static void join_group(struct groups *groups, const char *vendor, enum decision decision,
		       const char *grounds)
{
	struct group fresh = { decision, grounds };

	list_foreach(group, groups)
		if (group->decision == decision && text_equal(group->grounds, grounds)) {
			strv_push(&group->vendors, vendor);
			return;
		}
	strv_push(&fresh.vendors, vendor);
	list_push(groups, fresh);
}

static void add_groups(struct matrix_claims *claims, const char *claim, const struct groups *groups)
{
	static const enum decision order[] = { DECISION_YES, DECISION_NO, DECISION_UNKNOWN };

	for (size_t i = 0; i < COUNT(order); i++)
		list_foreach(group, groups)
			if (group->decision == order[i])
				list_push(claims,
					  (struct matrix_claim){
						  claim, answers[group->decision],
						  mem_printf("%s: %s",
							     strv_join(&group->vendors, ", "),
							     group->grounds) });
}

static void add_vendors(struct matrix_claims *claims, const struct matrix_answers *vendors)
{
	struct groups groups = { 0 };

	list_foreach(each, vendors)
		join_group(&groups, mem_printf("%s%s", each->vendor, bracketed(each->marks)),
			   each->decision,
			   each->decision == DECISION_UNKNOWN ? "no current cell settles it"
							      : each->reason);
	add_groups(claims, VENDOR_CLAIM, &groups);
	if (!groups.count)
		list_push(claims, (struct matrix_claim){ VENDOR_CLAIM, answers[DECISION_UNKNOWN],
							 "no cells" });
}

/* What the machine can do is a yes only for the vendors whose policy does not undo it. */
static void add_egress(struct matrix_claims *claims, const struct machine_matrix *matrix,
		       const struct matrix_answers *vendors)
{
	struct matrix_claim probed = from_probe(matrix, CLAIM_KEY_EGRESS, EGRESS_CLAIM);
	struct groups undone = { 0 };
	struct strv others = { 0 };

	list_foreach(each, vendors) {
		const struct gate_claim *claim =
			each->judged ? &each->judged->report.claims[CLAIM_EGRESS] : NULL;

		if (claim && claim->decision == DECISION_NO)
			join_group(&undone, each->vendor, DECISION_NO, claim->text);
		else if (claim)
			strv_push(&others, each->vendor);
	}
	if (undone.count)
		probed.evidence = mem_printf("%s: %s", strv_join(&others, ", "), probed.evidence);
	if (!undone.count || others.count)
		list_push(claims, probed);
	add_groups(claims, EGRESS_CLAIM, &undone);
}

static void add_secrets(struct matrix_claims *claims, const struct matrix_answers *vendors)
{
	struct groups groups = { 0 };

	list_foreach(each, vendors)
		if (each->judged)
			join_group(&groups, each->vendor,
				   each->judged->report.claims[CLAIM_SECRETS].decision,
				   each->judged->report.claims[CLAIM_SECRETS].text);
	add_groups(claims, SECRETS_CLAIM, &groups);
	if (!groups.count)
		list_push(claims, (struct matrix_claim){ SECRETS_CLAIM, answers[DECISION_UNKNOWN],
							 "that depends on the configuration; run "
							 "`cordon decide` there" });
}

struct matrix_claims claims_of(const struct machine_matrix *matrix,
			       const struct matrix_answers *vendors)
{
	struct matrix_claims claims = { 0 };

	list_push(&claims, from_probe(matrix, CLAIM_KEY_HOST, "The host can jail"));
	add_vendors(&claims, vendors);
	add_egress(&claims, matrix, vendors);
	add_secrets(&claims, vendors);
	return claims;
}
