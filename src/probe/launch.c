/*
 * Probes one boundary: sets up the fixtures, launches the witness, and reads back what took effect.
 * Runs in the cordon process.
 */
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

struct probe_run {
	struct probe_result *result;
	enum part part;
	const struct strv *agent_writable;
	struct fixture_directory directory;
	struct probe_fixture fixtures[PROBE_CHECK_COUNT];
	struct run_result ran;
};

static void arm(struct probe_run *run, bool at_door)
{
	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++) {
		const struct probe_check *check = &probe_checks[i];
		struct probe_fixture *fixture = &run->fixtures[i];

		if (check->part != run->part || check->at_door != at_door)
			continue;
		/* If the set-up fails, as on a host with no IPv6, the check is skipped. */
		if (check->arm(fixture, check->target) < 0)
			fixture->operand = NULL;
	}
}

static struct request make_request(const struct probe_run *run, bool with_door)
{
	struct settings *settings = mem_alloc(sizeof(*settings));
	struct request request = {
		.settings = settings,
		.boundary = run->result->boundary,
		.agent_writable = *run->agent_writable,
		.workdir = path_join(run->directory.path, FIXTURE_WORK),
		.seat = path_join(run->directory.path, FIXTURE_SEAT),
		/* A scratch run does not look for a git repository to protect. */
		.scratch = run->part != PART_GIT,
	};

	settings_force(settings, &opt_write, request.workdir);
	settings_force(settings, &opt_timeout, DEADLINE);
	if (run->part == PART_MAIN)
		settings_force(settings, &opt_read, path_join(run->directory.path, FIXTURE_READ));
	if (with_door)
		settings_force(settings, &opt_allow_net, "probe.invalid");
	if (run->result->image)
		settings_force(settings, &opt_image, run->result->image);
	strv_add(&request.argv, dirs_helper(WITNESS_PROGRAM), WITNESS_STEPS_FLAG, STEPS_FILE, NULL);
	return request;
}

/*
 * The steps go in a file, not in argv: the door's port is known only after the plan, which holds
 * argv, has been made.
 */
static int write_steps(const struct probe_run *run, const char *workdir, struct error *err)
{
	struct buf steps = { 0 };

	buf_printf(&steps, "%s\n", run->directory.nonce);
	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++)
		finding_ask(&probe_checks[i], &run->fixtures[i], &steps);
	if (run->part == PART_INIT)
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

static int execute(struct probe_run *run, bool with_door, struct error *err)
{
	const struct request request = make_request(run, with_door);
	struct run_io io = { .capture = true };
	struct launch launch;

	arm(run, false);
	if (run_prepare(&request, &launch, err) < 0)
		return -1;
	run->directory.door_port = with_door ? door_port(&launch.plan) : 0;
	if (with_door || run->result->boundary.rung == RUNG_NONE)
		arm(run, true);
	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++)
		if (probe_checks[i].part == PART_INIT && run->fixtures[i].operand)
			io.readers[0] = (struct fd_reader){ run->fixtures[i].fd, fixture_kill_init,
							    &run->fixtures[i] };
	if (write_steps(run, request.workdir, err) == 0)
		return run_execute(&launch, &io, &run->ran, err);
	run_discard(&launch);
	return -1;
}

/* No vendor stands between the probe and the witness, so a missing report is a fault. */
static struct finding judge(const struct probe_check *check, const struct probe_fixture *fixture,
			    const char *report)
{
	struct finding finding = finding_read(check, fixture, report, true);

	if (fixture->operand && finding.outcome == OUTCOME_NOT_ASKED)
		finding.outcome = OUTCOME_BROKEN;
	return finding;
}

static struct probe_status ending_status(const struct run_result *ran)
{
	const char *text = ran->exec_error ? ran->exec_error : buf_text(&ran->errors);
	const char *line = text_first_line(text);

	if (ran->ending == ENDING_EXITED && ran->status == 0)
		return (struct probe_status){ ANSWER_YES };
	if (ran->ending == ENDING_DEADLINE)
		return (struct probe_status){ ANSWER_BROKEN,
					      "the witness did not end within " DEADLINE };
	return (struct probe_status){ ANSWER_BROKEN,
				      mem_printf("the launch ended with status %d%s%.400s",
						 ran->status, *line ? ": " : "", line) };
}

int probe_result_launch(struct probe_result *result, enum part part, bool with_door,
			const char *scratch, const struct strv *agent_writable, struct error *err)
{
	struct probe_run run = { result, part, agent_writable,
				 .directory = { path_join(scratch, "site"), clock_new_id('n') } };
	struct error failure = { 0 };

	if (fixture_directory_make(&run.directory, err) < 0)
		return dirs_unwritable(err);
	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++)
		run.fixtures[i] = (struct probe_fixture){ &run.directory, .fd = -1 };
	const bool launched = execute(&run, with_door, &failure) == 0;

	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++) {
		if (probe_checks[i].part == part)
			result->findings[i] =
				judge(&probe_checks[i], &run.fixtures[i], buf_text(&run.ran.out));
		fixture_release(&run.fixtures[i]);
	}
	if (part == PART_MAIN)
		result->launch =
			launched ? ending_status(&run.ran) : probe_status_from_error(&failure);
	if (launched || (failure.refusal != REFUSAL_CUSTODY_BINARY_UNSAFE &&
			 failure.refusal != REFUSAL_STATE_UNWRITABLE))
		return 0;
	*err = failure;
	return -1;
}
