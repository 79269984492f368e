/* Ranks the failed calls in a trace to find the likeliest cause. Runs in a measurement worker. */
#include "measure/diagnose.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

enum {
	REPEATS_LEAST = 3,
	ERRNO_LIMIT = 160,
	/* These weights rank one failed call as a likelier cause than another. */
	SCORE_BLAME = 3,
	SCORE_FATAL = 4,
	SCORE_NAMED = 2,
	SCORE_REPEATED = 16,
};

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

/* On a tie the later failure wins, because it is nearer to where the turn stopped. */
static const struct failure *likeliest(const struct trace *confined, const struct trace *references,
				       size_t count, const char *words, int64_t hung_ms)
{
	auto_json *harmless = json_object();
	const struct failure *best = NULL;
	int best_score = 0;

	for (size_t i = 0; i < count; i++)
		list_foreach(failure, &references[i].failures)
			json_object_set_new_nocheck(harmless, failure_key(&references[i], failure),
						    json_true());
	list_foreach(failure, &confined->failures) {
		if (json_object_get(harmless, failure_key(confined, failure)))
			continue;
		const int total = score(failure, words, hung_ms);

		if (!best || total > best_score ||
		    (total == best_score && !text_equal(failure->path, best->path))) {
			best = failure;
			best_score = total;
		}
	}
	return best;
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
	const struct failure *failure =
		likeliest(confined, references, count, cause->words, hung_ms);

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
	struct trace seen = { 0 }, references[2] = { 0 };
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
