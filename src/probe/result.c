/* Interprets probe results, in the cordon process. Nothing here launches or reads a file. */
#include "probe/result.h"

#include "base/text.h"

const char *const answer_names[] = { "not-asked", "yes", "refused", "broken", NULL };

void probe_result_compare(struct probe_result *result, const struct probe_result *control)
{
	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++) {
		struct finding *finding = &result->findings[i];

		finding->control = control->findings[i].outcome;
		/* An operation that fails without the boundary too says nothing about it. */
		if (finding->outcome == OUTCOME_REFUSED && finding->control != OUTCOME_ALLOWED &&
		    probe_checks[i].role != ROLE_TWIN)
			finding->outcome = OUTCOME_NOT_ASKED;
	}
}

static struct probe_status check_broken(const struct probe_result *result, size_t index,
					const char *what)
{
	const char *errno_text = result->findings[index].errno_name;

	return (struct probe_status){ ANSWER_BROKEN,
				      mem_printf("the %s check %s", probe_checks[index].name, what),
				      errno_text ? probe_checks[index].step : NULL, errno_text };
}

static struct probe_status ran_to_end(const struct probe_result *result)
{
	if (result->launch.answer == ANSWER_YES &&
	    result->findings[PROBE_CHECK_INSIDE].outcome != OUTCOME_ALLOWED)
		return check_broken(result, PROBE_CHECK_INSIDE,
				    "failed: a write to a writable directory had no effect");
	return result->launch;
}

static struct probe_status refuses_all(const struct probe_result *result, enum role role)
{
	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++) {
		const enum outcome outcome = result->findings[i].outcome;

		if (probe_checks[i].role != role || outcome == OUTCOME_REFUSED)
			continue;
		if (outcome == OUTCOME_ALLOWED)
			return check_broken(result, i, "got through: the boundary leaks");
		if (outcome != OUTCOME_NOT_ASKED)
			return check_broken(result, i,
					    "stopped before the system call that it tests");
		if (i == PROBE_CHECK_TCP)
			return (struct probe_status){ ANSWER_BROKEN,
						      "network isolation cannot be checked, since "
						      "TCP to 127.0.0.1 fails without it too",
						      .fix = "bring the loopback interface up" };
		if (role == ROLE_JAIL)
			return check_broken(result, i,
					    "proves nothing: it fails outside the sandbox too");
	}
	return result->launch;
}

struct probe_status probe_result_jails(const struct probe_result *result)
{
	const struct probe_status ran = ran_to_end(result);

	if (ran.answer != ANSWER_YES || result->boundary.confinement == CONFINEMENT_NONE)
		return ran;
	return refuses_all(result, ROLE_JAIL);
}

struct probe_status probe_result_cuts(const struct probe_result *result)
{
	const enum outcome door = result->findings[PROBE_CHECK_DOOR].outcome;
	const struct probe_status ran = ran_to_end(result);

	if (ran.answer != ANSWER_YES || result->boundary.rung == RUNG_NONE)
		return ran;
	if (door != OUTCOME_ALLOWED && door != OUTCOME_NOT_ASKED)
		return check_broken(result, PROBE_CHECK_DOOR,
				    "failed: cordon's network proxy did not answer");
	return refuses_all(result, ROLE_WALL);
}

bool probe_result_has_gap(const struct probe_result *result, size_t index)
{
	const bool wanted = probe_checks[index].role == ROLE_CONVENIENCE;

	return probe_checks[index].gap &&
	       result->findings[index].outcome == (wanted ? OUTCOME_REFUSED : OUTCOME_ALLOWED);
}

json_t *finding_to_json(const struct finding *finding)
{
	return json_pack("{s:s, s:s*, s:s}", "outcome", outcome_names[finding->outcome], "errno",
			 finding->errno_name, "control", outcome_names[finding->control]);
}

json_t *probe_result_to_json(const struct probe_result *result)
{
	const struct probe_status *launch = &result->launch;
	json_t *record = probe_status_to_json(launch), *checks = json_object();

	for (size_t i = 0; i < PROBE_CHECK_COUNT && launch->answer == ANSWER_YES; i++)
		json_object_set_new(checks, probe_checks[i].name,
				    finding_to_json(&result->findings[i]));
	json_object_set_new(record, "checks", checks);
	return record;
}

static int index_at(const json_t *object, const char *key, const char *const *names)
{
	const char *text = json_text_at(object, key);

	return text ? text_index(names, text) : -1;
}

bool probe_result_from_json(const json_t *record, struct probe_result *result)
{
	const int answer = index_at(record, "answer", answer_names);

	if (answer < 0 || (answer != ANSWER_YES && !json_text_at(record, "reason")))
		return false;
	result->launch =
		(struct probe_status){ (enum answer)answer, json_copy_text(record, "reason"),
				       json_copy_text(record, "call"),
				       json_copy_text(record, "errno"),
				       json_copy_text(record, "fix") };
	for (size_t i = 0; i < PROBE_CHECK_COUNT && answer == ANSWER_YES; i++) {
		const json_t *check =
			json_object_get(json_object_get(record, "checks"), probe_checks[i].name);
		const int outcome = index_at(check, "outcome", outcome_names);
		const int control = index_at(check, "control", outcome_names);

		if (outcome < 0 || control < 0)
			return false;
		result->findings[i] =
			(struct finding){ (enum outcome)outcome, (enum outcome)control,
					  json_copy_text(check, "errno") };
	}
	return true;
}
