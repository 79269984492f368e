/* What a trial shows. Nothing here launches or reads a file. */
#include "probe/result.h"

#include <string.h>

#include "base/text.h"
#include "probe/witness_protocol.h"

const char *const answer_names[] = { "not-asked", "yes", "refused", "broken", NULL };

const char *trial_said(const char *report, const char *nonce, const char *label)
{
	const char *start = mem_printf(WITNESS_PREFIX " %s %s ", nonce, label);

	for (const char *line = report, *end; (end = strchr(line, '\n')); line = end + 1) {
		const char *result = text_after(line, start);

		if (result)
			return mem_ndup(result, strcspn(result, "\n"));
	}
	return NULL;
}

void trial_compare(struct trial *trial, const struct trial *control)
{
	for (size_t i = 0; i < ATTEMPT_COUNT; i++) {
		struct finding *finding = &trial->findings[i];

		finding->control = control->findings[i].outcome;
		/* What the host refuses by itself is no credit to the boundary, and no fault. */
		if (finding->outcome == OUTCOME_REFUSED && finding->control != OUTCOME_ALLOWED &&
		    attempts[i].role != ROLE_TWIN)
			finding->outcome = OUTCOME_NOT_ASKED;
	}
}

static struct reply broken(const struct trial *trial, size_t attempt, const char *what)
{
	const char *errno_text = trial->findings[attempt].errno_name;

	return (struct reply){ ANSWER_BROKEN,
			       mem_printf("the %s check %s", attempts[attempt].name, what),
			       errno_text ? attempts[attempt].step : NULL, errno_text };
}

static struct reply runs(const struct trial *trial)
{
	if (trial->launch.answer == ANSWER_YES &&
	    trial->findings[ATTEMPT_INSIDE].outcome != OUTCOME_ALLOWED)
		return broken(trial, ATTEMPT_INSIDE, "failed: a write in the grant did not land");
	return trial->launch;
}

static struct reply refuses_all(const struct trial *trial, enum role role)
{
	for (size_t i = 0; i < ATTEMPT_COUNT; i++) {
		const enum outcome outcome = trial->findings[i].outcome;

		if (attempts[i].role != role || outcome == OUTCOME_REFUSED)
			continue;
		if (outcome == OUTCOME_ALLOWED)
			return broken(trial, i, "got through: the boundary leaks");
		if (outcome != OUTCOME_NOT_ASKED)
			return broken(trial, i, "never reached its call");
		if (i == ATTEMPT_TCP)
			return (struct reply){ ANSWER_BROKEN,
					       "a wall cannot be measured, since TCP to 127.0.0.1 "
					       "fails with no wall too",
					       .fix = "bring the loopback interface up" };
		if (role == ROLE_JAIL)
			return broken(trial, i, "has no control: it fails with no boundary too");
	}
	return trial->launch;
}

struct reply trial_jails(const struct trial *trial)
{
	const struct reply ran = runs(trial);

	if (ran.answer != ANSWER_YES || trial->boundary.confinement == CONFINEMENT_NONE)
		return ran;
	return refuses_all(trial, ROLE_JAIL);
}

struct reply trial_cuts(const struct trial *trial)
{
	const enum outcome door = trial->findings[ATTEMPT_DOOR].outcome;
	const struct reply ran = runs(trial);

	if (ran.answer != ANSWER_YES || trial->boundary.rung == RUNG_NONE)
		return ran;
	if (door != OUTCOME_ALLOWED && door != OUTCOME_NOT_ASKED)
		return broken(trial, ATTEMPT_DOOR, "failed: the door did not answer");
	return refuses_all(trial, ROLE_WALL);
}

bool trial_has_gap(const struct trial *trial, size_t attempt)
{
	const bool wanted = attempts[attempt].role == ROLE_COMFORT;

	return attempts[attempt].gap &&
	       trial->findings[attempt].outcome == (wanted ? OUTCOME_REFUSED : OUTCOME_ALLOWED);
}

json_t *finding_to_json(const struct finding *finding)
{
	return json_pack("{s:s, s:s*, s:s}", "outcome", outcome_names[finding->outcome], "errno",
			 finding->errno_name, "control", outcome_names[finding->control]);
}

json_t *trial_to_json(const struct trial *trial)
{
	const struct reply *launch = &trial->launch;
	json_t *record = reply_to_json(launch), *checks = json_object();

	for (size_t i = 0; i < ATTEMPT_COUNT && launch->answer == ANSWER_YES; i++)
		json_object_set_new(checks, attempts[i].name, finding_to_json(&trial->findings[i]));
	json_object_set_new(record, "checks", checks);
	return record;
}

static const char *copy_at(const json_t *object, const char *key)
{
	const char *text = json_text_at(object, key);

	return text ? mem_dup(text) : NULL;
}

static int index_at(const json_t *object, const char *key, const char *const *names)
{
	const char *text = json_text_at(object, key);

	return text ? text_index(names, text) : -1;
}

bool trial_from_json(const json_t *record, struct trial *trial)
{
	const int answer = index_at(record, "answer", answer_names);

	if (answer < 0 || (answer != ANSWER_YES && !json_text_at(record, "reason")))
		return false;
	trial->launch = (struct reply){ (enum answer)answer, copy_at(record, "reason"),
					copy_at(record, "call"), copy_at(record, "errno"),
					copy_at(record, "fix") };
	for (size_t i = 0; i < ATTEMPT_COUNT && answer == ANSWER_YES; i++) {
		const json_t *check =
			json_object_get(json_object_get(record, "checks"), attempts[i].name);
		const int outcome = index_at(check, "outcome", outcome_names);
		const int control = index_at(check, "control", outcome_names);

		if (outcome < 0 || control < 0)
			return false;
		trial->findings[i] = (struct finding){ (enum outcome)outcome, (enum outcome)control,
						       copy_at(check, "errno") };
	}
	return true;
}
