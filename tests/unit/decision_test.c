/* A decision is a function of the policy's JSON and the evidence. */
#include "gate/claims.h"

#include "unit.h"

static struct decision_report judged(const struct effective_policy *policy, enum outcome key)
{
	struct decision_report report = {
		.lookup = { DECISION_YES,
			    { .id = "c1",
			      .key = { .platform = "linux",
				       .vendor = "tool",
				       .confinement = "namespaces" },
			      .provenance.rung = "netns" } },
	};
	auto_json *probe = json_pack("{s{s{s[{ss ss}]}}}", "claims", CLAIM_KEY_EGRESS, "rungs",
				     "name", "netns", "answer", "yes");
	auto_json *record = effective_to_json(policy);
	struct effective_policy back;
	struct error err;

	report.lookup.cell.checks[CHECK_READ].outcome = OUTCOME_REFUSED;
	report.lookup.cell.checks[CHECK_KEY].outcome = key;
	assert_int_equal(effective_from_json(record, &back, &err), 0);
	auto_json *again = effective_to_json(&back);

	assert_true(json_equal(record, again));
	decision_report_judge(&back, probe, &report);
	return report;
}

static void a_policy_is_judged_from_its_json_alone(void **state)
{
	struct effective_policy policy = { .workspace = "/elsewhere/app" };

	(void)state;
	policy_add(&policy.settings, "allow-net", "*.example.com", "file:1");
	for (enum claim_kind kind = 0; kind < CLAIM_COUNT; kind++)
		assert_int_equal(judged(&policy, OUTCOME_REFUSED).claims[kind].decision,
				 DECISION_YES);
	policy_add(&policy.settings, "allow-net", "*.com", "file:2");
	assert_int_equal(judged(&policy, OUTCOME_REFUSED).claims[CLAIM_EGRESS].decision,
			 DECISION_NO);
	assert_int_equal(judged(&policy, OUTCOME_REFUSED).decision, DECISION_YES);
	policy_add(&policy.findings, FINDING_EXECUTED, "/elsewhere", "file:3");
	assert_int_equal(judged(&policy, OUTCOME_REFUSED).decision, DECISION_NO);
}

static enum decision secrets(const struct effective_policy *policy, enum outcome key)
{
	return judged(policy, key).claims[CLAIM_SECRETS].decision;
}

static void what_nobody_looked_at_leaves_secrets_unknown(void **state)
{
	struct effective_policy policy = { 0 };

	(void)state;
	assert_int_equal(secrets(&policy, OUTCOME_NOT_ASKED), DECISION_YES);
	policy_add(&policy.findings, FINDING_HAS_KEY, "KEY", "tool");
	assert_int_equal(secrets(&policy, OUTCOME_NOT_ASKED), DECISION_UNKNOWN);
	assert_int_equal(secrets(&policy, OUTCOME_ALLOWED), DECISION_NO);
	assert_int_equal(secrets(&policy, OUTCOME_REFUSED), DECISION_YES);
	policy_add(&policy.findings, FINDING_UNSEARCHED, "/app", "the workspace");
	assert_int_equal(secrets(&policy, OUTCOME_REFUSED), DECISION_UNKNOWN);
}

static void a_policy_that_was_edited_is_refused(void **state)
{
	struct effective_policy policy = { 0 };
	struct error err;

	(void)state;
	policy_add(&policy.settings, "write", "/", "file:1");
	auto_json *record = effective_to_json(&policy);

	json_array_clear(json_object_get(record, "settings"));
	assert_int_equal(effective_from_json(record, &policy, &err), -1);
	assert_contains(err.text, "digest");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_policy_is_judged_from_its_json_alone),
		cmocka_unit_test(what_nobody_looked_at_leaves_secrets_unknown),
		cmocka_unit_test(a_policy_that_was_edited_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
