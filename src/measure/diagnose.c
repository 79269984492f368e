/* Ranks the failed calls in a trace to find the likeliest cause. Runs in a measurement worker. */
#include "measure/diagnose.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

enum {
	REPEATS_LEAST = 3,
	ERRNO_LIMIT = 160,
	/* A command can report a failure and exit within this many lines of a trace. */
	FINAL_LINES = 256,
	/* These weights rank one failed call as a likelier cause than another. */
	SCORE_BLAME = 3,
	SCORE_FATAL = 4,
	SCORE_NAMED = 2,
	SCORE_ON_THE_WAY = 3,
	SCORE_REPEATED = 20,
};

/* A turn has done its work once it starts its copy of the witness, which has this name. */
#define GOAL "witness"

/* These calls wait for a child or another thread, which is where the real cause lies. */
static const char *const indirect_waits[] = { "wait4", "waitid", "futex", NULL };

/* Returns a key that is equal for failures that differ only in scratch directory and digits. */
static const char *failure_key(const struct trace *trace, const struct failure *failure)
{
	const char *path = failure->path;
	struct buf key = { 0 };

	if (trace->own.count && path_within(path, *trace->own.at))
		path += strlen(*trace->own.at);
	buf_printf(&key, "%s %s ", failure->call, failure->errno_name);
	for (; *path; path++)
		if (*path < '0' || *path > '9')
			buf_add(&key, path, 1);
	return buf_text(&key);
}

static bool names_errno(const char *words, const char *name)
{
	for (int errnum = 1; errnum < ERRNO_LIMIT; errnum++)
		if (text_equal(errno_name(errnum), name) && strstr(words, strerror(errnum)))
			return true;
	return strstr(words, name);
}

static bool repeats(const struct failure *failure, int64_t hung_ms)
{
	return hung_ms && failure->count >= REPEATS_LEAST &&
	       failure->last_ms - failure->first_ms >= hung_ms / 4;
}

static int score(const struct failure *failure, const char *words, int64_t hung_ms)
{
	const char *name = path_name(failure->operand);
	int total = (int)failure->blame * SCORE_BLAME + failure->fatal * SCORE_FATAL +
		    repeats(failure, hung_ms) * SCORE_REPEATED;

	if (!words)
		return total;
	total += SCORE_NAMED * names_errno(words, failure->errno_name);
	total += SCORE_NAMED * (strstr(words, failure->program) != NULL);
	return total + SCORE_NAMED * (strlen(name) > 1 && strstr(words, name));
}

struct suspects {
	struct suspect {
		const struct failure *failure;
		bool on_the_way; /* The control made this call before it started the witness. */
	} * at;
	size_t count;
};

/* Lists the failures of `confined` that the references did not get past as well. */
static struct suspects suspects_in(const struct trace *confined, const struct trace *references,
				   size_t count)
{
	auto_json *harmless = json_object();
	auto_json *steps = json_object();
	struct suspects suspects = { 0 };

	for (const struct trace *each = references; each && each < references + count; each++) {
		const bool stopped = each->goal && !each->reached;

		json_object_update(steps, each->steps);
		list_foreach(failure, &each->failures)
			if (!(stopped && failure->fatal))
				json_object_set_new_nocheck(harmless, failure_key(each, failure),
							    json_true());
	}
	list_foreach(failure, &confined->failures)
		if (!json_object_get(harmless, failure_key(confined, failure)))
			list_push(&suspects,
				  (struct suspect){
					  failure, json_object_get(steps, failure->step) != NULL });
	return suspects;
}

/*
 * Tells whether `later` shows that `earlier` did not end the work. A command that goes on to a
 * later step of its work has survived the earlier failure. A command that has given up does other
 * things, such as writing a log, which the control never did.
 */
static bool outlives(const struct trace *trace, const struct suspect *later,
		     const struct failure *earlier)
{
	const struct failure *failure = later->failure;
	const bool last = trace->line_count - failure->last_line < FINAL_LINES;

	if (!later->on_the_way || failure->first_line <= earlier->last_line)
		return false;
	if (failure->blame < BLAME_UNSEEN)
		return failure->fatal && last;
	/* An unrelated process may have failed at the same time, and gone on. */
	return failure->fatal || last || failure->pid == earlier->pid;
}

static bool was_survived(const struct trace *trace, const struct suspects *suspects,
			 const struct failure *failure)
{
	list_foreach(other, suspects)
		if (outlives(trace, other, failure))
			return true;
	return false;
}

/* On a tie the later failure wins, because it is nearer to where the turn stopped. */
static const struct failure *likeliest(const struct trace *confined,
				       const struct suspects *suspects, const char *words,
				       int64_t hung_ms)
{
	const struct suspect *best = NULL;
	int best_score = 0;

	list_foreach(suspect, suspects) {
		const struct failure *failure = suspect->failure;

		if (!repeats(failure, hung_ms) && was_survived(confined, suspects, failure))
			continue;
		const int total =
			score(failure, words, hung_ms) + suspect->on_the_way * SCORE_ON_THE_WAY;

		if (!best || total > best_score ||
		    (total == best_score && !text_equal(failure->path, best->failure->path))) {
			best = suspect;
			best_score = total;
		}
	}
	return best ? best->failure : NULL;
}

/* Returns the live thread with the latest call, preferring one that is not in an indirect wait. */
static const struct trace_task *stuck_task(const struct trace *trace, struct traced_call *stuck)
{
	const struct trace_task *best = NULL;
	bool best_direct = false;
	struct traced_call call;

	list_foreach(task, &trace->tasks) {
		if (!task->pid || !syscall_parse(task->latest, &call))
			continue;
		const bool direct = text_index(indirect_waits, call.name) < 0;

		if (!best || direct > best_direct ||
		    (direct == best_direct && task->latest_line > best->latest_line)) {
			best = task;
			best_direct = direct;
			*stuck = call;
		}
	}
	return best;
}

static const char *spell(const char *call, const char *operand)
{
	return *operand ? mem_printf("%s(%s)", call, operand) : call;
}

static void describe_wait(const struct trace *trace, struct cell_cause *cause)
{
	struct traced_call call;
	const struct trace_task *task = stuck_task(trace, &call);

	if (!task)
		return;
	cause->shape = mem_printf("%s %s %s", task->program,
				  task->waiting ? "waits in" : "is still running after",
				  spell(call.name, call.operand));
	if (cause->syscall)
		return;
	cause->program = mem_dup(task->program);
	cause->syscall = mem_dup(call.name);
	cause->path = call.operand[0] ? mem_dup(call.operand) : NULL;
}

void diagnose_traces(const struct trace *confined, const struct trace *references, size_t count,
		     int64_t hung_ms, struct cell_cause *cause)
{
	const struct suspects suspects = suspects_in(confined, references, count);
	const struct failure *failure = likeliest(confined, &suspects, cause->words, hung_ms);

	if (failure) {
		cause->program = failure->program;
		cause->syscall = failure->call;
		cause->path = *failure->operand ? failure->operand : NULL;
		cause->errno_name = failure->errno_name;
	}
	if (failure && repeats(failure, hung_ms))
		cause->shape = mem_printf("%s repeats %s = %s, %lld times in %s", failure->program,
					  spell(failure->call, failure->operand),
					  failure->errno_name, (long long)failure->count,
					  number_duration(failure->last_ms - failure->first_ms));
	else if (hung_ms)
		describe_wait(confined, cause);
	if (!cause->syscall)
		cause->note = CAUSE_NOT_OBSERVED ": no call failed that the control got through";
}

static int repeat(struct turn turn, const struct strv *wrapper, struct trace *trace,
		  struct turn_result *result, struct error *err)
{
	if (trace_open(trace, wrapper, err) < 0)
		return -1;
	turn.trace = trace;
	const int status = turn_run(&turn, result, err);

	trace_close(trace);
	return status;
}

static bool recurred(const struct turn_result *result, bool hung)
{
	return hung ? result->record.ending == ENDING_DEADLINE
		    : result->checks[CHECK_INSIDE].outcome != OUTCOME_ALLOWED;
}

int diagnose_turn(const struct turn *confined, const struct turn *control, bool hung,
		  struct cell_cause *cause, bool *transient, struct error *err)
{
	struct strv wrapper = { 0 };
	const char *no_trace =
		trace_find(&confined->boundary, &confined->options->writable, &wrapper);
	struct trace seen = { .goal = GOAL };
	struct trace references[2] = { { .goal = NULL }, { .goal = GOAL } };
	struct turn baseline = *confined;
	struct turn_result result;

	*transient = false;
	if (!no_trace) {
		if (repeat(*confined, &wrapper, &seen, &result, err) < 0)
			return -1;
		*transient = seen.line_count && !recurred(&result, hung);
		if (*transient)
			no_trace = "it did not happen again under strace";
		else if (!seen.line_count)
			no_trace = "strace saw nothing inside the boundary";
	}
	if (no_trace) {
		cause->note = mem_printf(CAUSE_NOT_OBSERVED ": %s", no_trace);
		return 0;
	}
	baseline.kind = TURN_BASELINE;
	if (repeat(baseline, &wrapper, &references[0], &result, err) < 0 ||
	    repeat(*control, &wrapper, &references[1], &result, err) < 0)
		return -1;
	diagnose_traces(&seen, references, COUNT(references), hung ? confined->timeout_ms : 0,
			cause);
	return 0;
}
