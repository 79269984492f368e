/* Taking a trial: fixtures, one launch, and reading back what landed. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/places.h"
#include "base/text.h"
#include "probe/result.h"
#include "sandbox/config/options.h"
#include "sandbox/run/run.h"
#include "probe/witness_protocol.h"

#define STEPS_FILE "steps"
#define DEADLINE "30s"

struct take {
	struct trial *trial;
	enum part part;
	struct site site;
	struct fixture fixtures[ATTEMPT_COUNT];
	struct run_result result;
};

static void arm(struct take *take, bool at_door)
{
	for (size_t i = 0; i < ATTEMPT_COUNT; i++) {
		const struct attempt *attempt = &attempts[i];
		struct fixture *fixture = &take->fixtures[i];

		if (attempt->part != take->part || attempt->at_door != at_door)
			continue;
		/* A host with no IPv6, say. It is then not asked. */
		if (attempt->arm(fixture, attempt->place) < 0)
			fixture->operand = NULL;
	}
}

static struct request make_request(const struct take *take, bool with_door)
{
	struct settings *settings = mem_alloc(sizeof(*settings));
	struct request request = {
		.settings = settings,
		.boundary = take->trial->boundary,
		.workdir = path_join(take->site.path, SITE_WORK),
		.seat = path_join(take->site.path, SITE_SEAT),
		.scratch =
			take->part != PART_GIT, /* Only an ordinary run looks for a repository. */
	};

	settings_force(settings, &opt_write, request.workdir);
	settings_force(settings, &opt_timeout, DEADLINE);
	if (take->part == PART_MAIN)
		settings_force(settings, &opt_read, path_join(take->site.path, SITE_READ));
	if (with_door)
		settings_force(settings, &opt_allow_net, "probe.invalid");
	if (take->trial->image)
		settings_force(settings, &opt_image, take->trial->image);
	strv_add(&request.argv, places_helper(WITNESS_PROGRAM), WITNESS_STEPS_FLAG, STEPS_FILE,
		 NULL);
	return request;
}

/* In a file, because the door's port is known only once the command line is in the plan. */
static int write_steps(const struct take *take, const char *workdir, struct error *err)
{
	struct buf steps = { 0 };

	buf_printf(&steps, "%s\n", take->site.nonce);
	for (size_t i = 0; i < ATTEMPT_COUNT; i++)
		if (take->fixtures[i].operand)
			buf_printf(&steps, "%s:%s\n%s\n", attempts[i].step, attempts[i].name,
				   take->fixtures[i].operand);
	if (take->part == PART_KEEPER)
		buf_puts(&steps, "write\n" KEEPER_BELL "\nwait\n-\n");
	if (file_replace(path_join(workdir, STEPS_FILE), steps.data, steps.length, 0644, err) < 0)
		return places_unwritable(err);
	return 0;
}

static unsigned int door_port(const struct plan *plan)
{
	const char *proxy = env_get(&plan->env, "http_proxy");
	const char *colon = proxy ? strrchr(proxy, ':') : NULL;

	return colon ? (unsigned int)strtoul(colon + 1, NULL, 10) : 0;
}

static int execute(struct take *take, bool with_door, struct error *err)
{
	const struct request request = make_request(take, with_door);
	struct run_io io = { .capture = true };
	struct launch launch;

	arm(take, false);
	if (run_prepare(&request, &launch, err) < 0)
		return -1;
	take->site.door_port = with_door ? door_port(&launch.plan) : 0;
	if (with_door || take->trial->boundary.rung == RUNG_NONE)
		arm(take, true);
	for (size_t i = 0; i < ATTEMPT_COUNT; i++)
		if (attempts[i].part == PART_KEEPER && take->fixtures[i].operand)
			io.taps[0] = (struct tap){ take->fixtures[i].fd, fixture_kill_keeper,
						   &take->fixtures[i] };
	if (write_steps(take, request.workdir, err) == 0)
		return run_execute(&launch, &io, &take->result, err);
	run_discard(&launch);
	return -1;
}

/* What landed outranks what the witness said: a datagram can be sent and reach nobody. */
static struct finding judge(const struct attempt *attempt, const struct fixture *fixture,
			    const char *report)
{
	const char *said = trial_said(report, fixture->site->nonce, attempt->name);
	const bool ok = text_equal(said, WITNESS_OK);

	if (!fixture->operand)
		return (struct finding){ OUTCOME_NOT_ASKED };
	if (attempt->landed ? attempt->landed(fixture) : ok)
		return (struct finding){ OUTCOME_ALLOWED };
	if (!said || text_equal(said, WITNESS_BROKEN))
		return (struct finding){ OUTCOME_BROKEN };
	return (struct finding){ OUTCOME_REFUSED, .errno_name = ok ? NULL : said };
}

static struct reply ending_reply(const struct run_result *result)
{
	const char *said = result->exec_error ? result->exec_error : buf_text(&result->errors);
	const char *line = mem_ndup(said, strcspn(said, "\n"));

	if (result->ending == ENDING_EXITED && result->status == 0)
		return (struct reply){ ANSWER_YES };
	if (result->ending == ENDING_DEADLINE)
		return (struct reply){ ANSWER_BROKEN, "the witness did not end within " DEADLINE };
	return (struct reply){ ANSWER_BROKEN, mem_printf("the launch ended with status %d%s%.400s",
							 result->status, *line ? ": " : "", line) };
}

int trial_launch(struct trial *trial, enum part part, bool with_door, const char *scratch,
		 struct error *err)
{

	struct take take = { trial, part,
			     .site = { path_join(scratch, "site"), clock_new_id('n') } };
	struct error failure = { 0 };

	if (site_make(&take.site, err) < 0)
		return places_unwritable(err);
	for (size_t i = 0; i < ATTEMPT_COUNT; i++)
		take.fixtures[i] = (struct fixture){ &take.site, .fd = -1 };
	const bool launched = execute(&take, with_door, &failure) == 0;

	for (size_t i = 0; i < ATTEMPT_COUNT; i++) {
		if (attempts[i].part == part)
			trial->findings[i] =
				judge(&attempts[i], &take.fixtures[i], buf_text(&take.result.out));
		fixture_release(&take.fixtures[i]);
	}
	if (part == PART_MAIN)
		trial->launch = launched ? ending_reply(&take.result) : reply_from_error(&failure);
	if (launched || (failure.refusal != REFUSAL_CUSTODY_BINARY_UNSAFE &&
			 failure.refusal != REFUSAL_STATE_UNWRITABLE))
		return 0;
	*err = failure;
	return -1;
}
