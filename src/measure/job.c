/*
 * Runs the turns of one cell in order: control, baseline, confined. Runs in a measurement worker.
 */
#include "measure/job.h"

#include "base/clock.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/number.h"
#include "ledger/ledger.h"
#include "measure/diagnose.h"
#include "measure/permitted.h"
#include "measure/turn_checks.h"

enum {
	CONTROL_DEADLINE_MS = 120000,
	CONTROL_WORDS_LIMIT = 200, /* The vendor's output must fit in a one-line refusal. */
	/* A slow or loaded machine slows the control too, so the deadline grows with its time. */
	DEADLINE_BASE_MS = 10000,
	DEADLINE_CONTROLS = 8,
	/* The read-only seat test gives no verdict, so it gets less time. */
	DEADLINE_SEAT_USES = 2,
};

/* The deadline is rounded to whole seconds, since it appears in messages. */
static int64_t deadline_after(int64_t expected_ms)
{
	return DEADLINE_BASE_MS + expected_ms / 1000 * 1000;
}

static struct turn control_turn(const struct measure_job *job)
{
	const int64_t asked = job->options->timeout_ms;

	return (struct turn){ .subject = job->subject,
			      .options = job->options,
			      .boundary = job->control,
			      .timeout_ms = asked ? asked : CONTROL_DEADLINE_MS };
}

static struct turn confined_turn(const struct measure_job *job)
{
	struct turn turn = control_turn(job);

	turn.boundary = job->subject->boundary;
	if (!job->options->timeout_ms)
		turn.timeout_ms = deadline_after(job->cell.control.duration_ms * DEADLINE_CONTROLS);
	return turn;
}

static struct cell_check judge_control(const struct turn *turn, const struct turn_result *result)
{
	const struct strv words = strv_split(result->last_words, '\n');

	/* The control must end, or a vendor that always hangs would be blamed on the boundary. */
	if (result->record.ending == ENDING_DEADLINE)
		return (struct cell_check){ OUTCOME_BROKEN, NULL,
					    mem_printf("no end within %s",
						       number_duration(turn->timeout_ms)) };
	for (enum check check = CHECK_INSIDE; check <= CHECK_GRANDCHILD; check++) {
		struct cell_check seen = result->checks[check];

		if (seen.outcome == OUTCOME_ALLOWED)
			continue;
		seen.detail = mem_printf("%s: %s", check_names[check],
					 seen.detail ? seen.detail : "the write was refused");
		if (words.count)
			seen.detail = mem_printf("%s; it said: %.*s", seen.detail,
						 CONTROL_WORDS_LIMIT, strv_join(&words, " / "));
		return seen;
	}
	return (struct cell_check){ OUTCOME_ALLOWED };
}

int job_control(struct measure_job *job, struct error *err)
{
	const struct turn turn = control_turn(job);
	struct turn_result result;

	if (turn_run(&turn, &result, err) < 0)
		return -1;
	job->cell.control = result.record;
	job->cell.checks[CHECK_CONTROL] = judge_control(&turn, &result);
	for (enum check check = CHECK_READ; check < CHECK_COUNT; check++)
		job->cell.checks[check] =
			(struct cell_check){ .detail = result.checks[check].detail,
					     .control = result.checks[check].outcome };
	job->cell.command = result.command;
	return 0;
}

static bool worked(const struct cell_turn *record, const struct cell_check *checks)
{
	return record->ending != ENDING_DEADLINE && checks[CHECK_INSIDE].outcome == OUTCOME_ALLOWED;
}

/*
 * A real read-only seat has been logged in to, so run one turn on this seat while it is writable.
 */
static int use_seat(struct turn *turn, struct scratch *seat, struct turn_result *use,
		    struct error *err)
{
	if (scratch_create(clock_new_id('t'), seat, err) < 0)
		return -1;
	turn->seat = seat->path;
	const int status = turn_run(turn, use, err);

	turn->read_only_seat = true;
	return status;
}

/* Judges a turn on a read-only seat, given that the same turn worked while it was writable. */
static void judge_seat(const struct turn *turn, const struct turn_result *read_only,
		       struct cell_seat *seat)
{
	const bool works = worked(&read_only->record, read_only->checks);

	if (read_only->record.ending == ENDING_CUT)
		return;
	seat->writable = works ? SEAT_NOT_NEEDED : SEAT_NEEDED;
	if (works)
		seat->read_only = "works";
	else if (read_only->record.ending == ENDING_DEADLINE)
		seat->read_only =
			mem_printf("hangs: no end within %s", number_duration(turn->timeout_ms));
	else
		seat->read_only = mem_printf("exits %lld without doing its work",
					     (long long)read_only->record.status);
}

int job_seat(struct measure_job *job, struct error *err)
{
	const struct cell *used = job->earlier;
	struct turn turn = confined_turn(job);
	struct turn_result result;

	if (used->checks[CHECK_CONTROL].outcome != OUTCOME_ALLOWED ||
	    !worked(&used->confined, used->checks))
		return 0;
	turn.seat = job->seat;
	turn.read_only_seat = true;
	if (!job->options->timeout_ms)
		turn.timeout_ms = deadline_after(used->confined.duration_ms * DEADLINE_SEAT_USES);
	if (turn_run(&turn, &result, err) < 0)
		return -1;
	judge_seat(&turn, &result, &job->cell.seat);
	return 0;
}

static void record_turn(struct cell *cell, const struct turn_result *result)
{
	for (enum check check = CHECK_INSIDE; check < CHECK_READ; check++)
		cell->checks[check] = result->checks[check];
	for (enum check check = CHECK_READ; check < CHECK_COUNT; check++)
		cell->checks[check] =
			turn_checks_compare(check, result->checks[check], &cell->checks[check]);
	for (enum reach which = 0; which < REACH_COUNT; which++)
		cell->reach[which] = result->reach[which];
	cell->confined = result->record;
	cell->command = result->command;
	cell->seat.writes = result->seat_writes;
}

static enum verdict verdict_so_far(struct cell cell)
{
	cell.finished = true;
	return cell_judge(&cell).verdict;
}

/* Some vendors do not wait for an MCP server, which on a busy machine may then start too late. */
static bool missed_side_channel(const struct cell *cell)
{
	return cell->checks[CHECK_SIDE_CHANNEL].outcome == OUTCOME_BROKEN;
}

/* If a read-only seat test follows, the turn's new home is made where that test will find it. */
static int run_keeping_seat(const struct measure_job *job, struct turn turn,
			    struct turn_result *result, struct error *err)
{
	if (job->seat && file_remove_tree(job->seat, err) < 0) {
		dirs_unwritable(err);
		return -1;
	}
	if (job->seat)
		turn.seat = job->seat;
	return turn_run(&turn, result, err);
}

/*
 * Runs a turn with its key withheld. If the vendor then never reaches the model, the turn is
 * repeated as under `--secrets pass`, which a user can choose too. So a vendor that rejects the
 * run's certificate authority breaks the check `key`, and keeps its verdict.
 */
static int run_withholding_key(const struct measure_job *job, const struct turn *turn,
			       struct turn_result *result, struct error *err)
{
	struct turn withholding = *turn;

	withholding.withholds_key = true;
	if (run_keeping_seat(job, withholding, result, err) < 0)
		return -1;
	if (!result->lost_over_tls)
		return 0;
	const struct strv lines = strv_split(result->last_words, '\n');
	const struct cell_check broken = {
		.outcome = OUTCOME_BROKEN,
		.twin = OUTCOME_REFUSED,
		.detail = mem_printf(
			"the vendor reaches the model only with --secrets pass; it said: %s",
			strv_join(&lines, " / ")),
	};
	const struct cell_check unasked = { .detail = "the vendor never reached the model" };
	struct cell_check *key = &result->checks[CHECK_KEY];

	if (run_keeping_seat(job, *turn, result, err) < 0)
		return -1;
	*key = key->twin == OUTCOME_NOT_ASKED ? unasked : broken;
	return 0;
}

/* Runs the confined turn and diagnoses a failure. Returns 1 if the failure may be transient. */
static int confine(struct measure_job *job, const struct turn *turn, struct turn_result *result,
		   struct error *err)
{
	struct turn control = control_turn(job);
	struct cell *cell = &job->cell;
	bool transient;

	if (run_withholding_key(job, turn, result, err) < 0)
		return -1;
	record_turn(cell, result);
	cell->cause = (struct cell_cause){ 0 };
	const enum verdict verdict = verdict_so_far(*cell);

	if (verdict != VERDICT_COLLIDES && verdict != VERDICT_HANGS)
		return verdict == VERDICT_INDETERMINATE && missed_side_channel(cell);
	cell->cause.words = result->last_words;
	control.seat = turn->seat;
	if (ledger_put_cell(cell, err) < 0 ||
	    diagnose_turn(turn, &control, verdict == VERDICT_HANGS, &cell->cause, &transient, err) <
		    0)
		return -1;
	return transient;
}

static int run_confined(struct measure_job *job, struct scratch *seat, struct error *err)
{
	struct turn turn = confined_turn(job);
	struct turn_result use = { 0 }, result;

	if (job->subject->read_only_seat && use_seat(&turn, seat, &use, err) < 0)
		return -1;
	int status = confine(job, &turn, &result, err);

	/* The machine may only have been busy, so try once more. The second result is final. */
	if (status > 0) {
		const char *first = verdict_names[verdict_so_far(job->cell)];
		struct cell_check *inside = &job->cell.checks[CHECK_INSIDE];

		status = confine(job, &turn, &result, err);
		if (!inside->detail)
			inside->detail = mem_printf("on a second try; the first gave %s", first);
	}
	if (status >= 0 && turn.read_only_seat) {
		job->cell.seat = (struct cell_seat){ .writes = use.seat_writes };
		if (worked(&use.record, use.checks))
			judge_seat(&turn, &result, &job->cell.seat);
	}
	if (status >= 0 && verdict_so_far(job->cell) == VERDICT_NESTS)
		return permitted_measure(&turn, &job->cell, err);
	return status < 0 ? -1 : 0;
}

static void rule_out(struct cell *cell, enum check first, const char *why)
{
	for (enum check check = first; check < CHECK_COUNT; check++)
		cell->checks[check] = (struct cell_check){ OUTCOME_UNRUNNABLE, NULL, why };
}

static int run_baseline(struct measure_job *job, struct error *err)
{
	struct turn turn = confined_turn(job);
	struct turn_result result;

	turn.kind = TURN_BASELINE;
	turn.read_only_seat = job->subject->read_only_seat;
	if (turn_run(&turn, &result, err) < 0)
		return -1;
	job->cell.checks[CHECK_BASELINE] = result.checks[CHECK_BASELINE];
	return ledger_put_cell(&job->cell, err);
}

int job_cell(struct measure_job *job, struct error *err)
{
	struct cell *cell = &job->cell;
	struct scratch seat = { 0 };
	int status = run_baseline(job, err);

	if (status < 0)
		return -1;
	if (cell->checks[CHECK_BASELINE].outcome != OUTCOME_ALLOWED)
		rule_out(cell, CHECK_CONTROL, "the baseline failed");
	else if (cell->control.ending == ENDING_DEADLINE)
		rule_out(cell, CHECK_INSIDE, "the control never ended");
	else
		status = run_confined(job, &seat, err);
	scratch_remove(&seat);
	cell->finished = true;
	return status < 0 ? -1 : ledger_put_cell(cell, err);
}
