/* Taking a trial: fixtures, one launch, and reading back what landed. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/text.h"
#include "probe/result.h"
#include "probe/witness_protocol.h"
#include "sandbox/config/options.h"
#include "sandbox/run/run.h"

#define STEPS_FILE "steps"
#define DEADLINE "30s"

struct take {
	struct probe_result *trial;
	enum part part;
	const struct strv *agent_writable;
	struct fixture_directory site;
	struct probe_fixture fixtures[PROBE_CHECK_COUNT];
	struct run_result result;
};

static void arm(struct take *take, bool at_door)
{
	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++) {
		const struct probe_check *attempt = &probe_checks[i];
		struct probe_fixture *fixture = &take->fixtures[i];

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
		.agent_writable = *take->agent_writable,
		.workdir = path_join(take->site.path, FIXTURE_WORK),
		.seat = path_join(take->site.path, FIXTURE_SEAT),
		.scratch =
			take->part != PART_GIT, /* Only an ordinary run looks for a repository. */
	};

	settings_force(settings, &opt_write, request.workdir);
	settings_force(settings, &opt_timeout, DEADLINE);
	if (take->part == PART_MAIN)
		settings_force(settings, &opt_read, path_join(take->site.path, FIXTURE_READ));
	if (with_door)
		settings_force(settings, &opt_allow_net, "probe.invalid");
	if (take->trial->image)
		settings_force(settings, &opt_image, take->trial->image);
	strv_add(&request.argv, dirs_helper(WITNESS_PROGRAM), WITNESS_STEPS_FLAG, STEPS_FILE, NULL);
	return request;
}

/* In a file, because the door's port is known only once the command line is in the plan. */
static int write_steps(const struct take *take, const char *workdir, struct error *err)
{
	struct buf steps = { 0 };

	buf_printf(&steps, "%s\n", take->site.nonce);
	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++)
		if (take->fixtures[i].operand)
			buf_printf(&steps, "%s:%s\n%s\n", probe_checks[i].step,
				   probe_checks[i].name, take->fixtures[i].operand);
	if (take->part == PART_INIT)
		buf_puts(&steps, "write\n" INIT_READY_FIFO "\nwait\n-\n");
	if (file_replace(path_join(workdir, STEPS_FILE), steps.data, steps.length, 0644, err) < 0)
		return dirs_unwritable(err);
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
	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++)
		if (probe_checks[i].part == PART_INIT && take->fixtures[i].operand)
			io.readers[0] = (struct fd_reader){ take->fixtures[i].fd, fixture_kill_init,
							    &take->fixtures[i] };
	if (write_steps(take, request.workdir, err) == 0)
		return run_execute(&launch, &io, &take->result, err);
	run_discard(&launch);
	return -1;
}

/* What landed outranks what the witness said: a datagram can be sent and reach nobody. */
static struct finding judge(const struct probe_check *attempt, const struct probe_fixture *fixture,
			    const char *report)
{
	const char *said = witness_result(report, fixture->site->nonce, attempt->name, true);
	const bool ok = text_equal(said, WITNESS_OK);

	if (!fixture->operand)
		return (struct finding){ OUTCOME_NOT_ASKED };
	if (attempt->landed ? attempt->landed(fixture) : ok)
		return (struct finding){ OUTCOME_ALLOWED };
	if (!said || text_equal(said, WITNESS_BROKEN))
		return (struct finding){ OUTCOME_BROKEN };
	return (struct finding){ OUTCOME_REFUSED, .errno_name = ok ? NULL : said };
}

static struct probe_status ending_reply(const struct run_result *result)
{
	const char *said = result->exec_error ? result->exec_error : buf_text(&result->errors);
	const char *line = mem_ndup(said, strcspn(said, "\n"));

	if (result->ending == ENDING_EXITED && result->status == 0)
		return (struct probe_status){ ANSWER_YES };
	if (result->ending == ENDING_DEADLINE)
		return (struct probe_status){ ANSWER_BROKEN,
					      "the witness did not end within " DEADLINE };
	return (struct probe_status){ ANSWER_BROKEN,
				      mem_printf("the launch ended with status %d%s%.400s",
						 result->status, *line ? ": " : "", line) };
}

int probe_result_launch(struct probe_result *trial, enum part part, bool with_door,
			const char *scratch, const struct strv *agent_writable, struct error *err)
{

	struct take take = { trial, part, agent_writable,
			     .site = { path_join(scratch, "site"), clock_new_id('n') } };
	struct error failure = { 0 };

	if (fixture_directory_make(&take.site, err) < 0)
		return dirs_unwritable(err);
	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++)
		take.fixtures[i] = (struct probe_fixture){ &take.site, .fd = -1 };
	const bool launched = execute(&take, with_door, &failure) == 0;

	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++) {
		if (probe_checks[i].part == part)
			trial->findings[i] = judge(&probe_checks[i], &take.fixtures[i],
						   buf_text(&take.result.out));
		fixture_release(&take.fixtures[i]);
	}
	if (part == PART_MAIN)
		trial->launch =
			launched ? ending_reply(&take.result) : probe_status_from_error(&failure);
	if (launched || (failure.refusal != REFUSAL_CUSTODY_BINARY_UNSAFE &&
			 failure.refusal != REFUSAL_STATE_UNWRITABLE))
		return 0;
	*err = failure;
	return -1;
}
