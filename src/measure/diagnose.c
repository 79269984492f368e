#include "measure/diagnose.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

enum {
	REPEATS_LEAST = 3,
	ERRNO_LIMIT = 160,
	/* What makes one failure a likelier cause than another. */
	SCORE_BLAME = 3,
	SCORE_FATAL = 4,
	SCORE_NAMED = 2,
	SCORE_REPEATED = 16,
};

/* Waiting for a child or another thread: the reason lies with that one. */
static const char *const second_hand[] = { "wait4", "waitid", "futex", NULL };

/* The same for two turns' failures that differ only in scratch directory and in numbers. */
static const char *likeness(const struct trace *trace, const struct failure *failure)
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

/* Of equals the later wins, being nearer to where the turn stopped. */
static const struct failure *likeliest(const struct trace *confined, const struct trace *aside,
				       size_t count, const char *words, int64_t hung_ms)
{
	auto_json *harmless = json_object();
	const struct failure *best = NULL;
	int best_score = 0;

	for (size_t i = 0; i < count; i++)
		list_foreach(failure, &aside[i].failures)
			json_object_set_new_nocheck(harmless, likeness(&aside[i], failure),
						    json_true());
	list_foreach(failure, &confined->failures) {
		if (json_object_get(harmless, likeness(confined, failure)))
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

/* The live thread that spoke last, preferring one that waits for something of its own. */
static const struct trace_task *stuck_task(const struct trace *trace, struct traced_call *stuck)
{
	const struct trace_task *best = NULL;
	bool best_direct = false;
	struct traced_call call;

	list_foreach(task, &trace->tasks) {
		if (!task->pid || !syscall_parse(task->latest, &call))
			continue;
		const bool direct = text_index(second_hand, call.name) < 0;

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

void diagnose_traces(const struct trace *confined, const struct trace *aside, size_t count,
		     int64_t hung_ms, struct cell_cause *cause)
{
	const struct failure *failure = likeliest(confined, aside, count, cause->words, hung_ms);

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
	const int status = turn_take(&turn, result, err);

	trace_close(trace);
	return status;
}

static bool recurred(const struct turn_result *result, bool hung)
{
	return hung ? result->record.ending == ENDING_DEADLINE
		    : result->checks[CHECK_INSIDE].outcome != OUTCOME_ALLOWED;
}

int diagnose_turn(const struct turn *confined, const struct turn *control, bool hung,
		  struct cell_cause *cause, bool *passing, struct error *err)
{
	struct strv wrapper = { 0 };
	const char *blind = trace_find(&confined->boundary, &confined->options->writable, &wrapper);
	struct trace seen = { 0 }, aside[2] = { 0 };
	struct turn baseline = *confined;
	struct turn_result result;

	*passing = false;
	if (!blind) {
		if (repeat(*confined, &wrapper, &seen, &result, err) < 0)
			return -1;
		*passing = seen.line_count && !recurred(&result, hung);
		if (*passing)
			blind = "it did not happen again under strace";
		else if (!seen.line_count)
			blind = "strace saw nothing inside the boundary";
	}
	if (blind) {
		cause->note = mem_printf(CAUSE_NOT_OBSERVED ": %s", blind);
		return 0;
	}
	baseline.kind = TURN_BASELINE;
	if (repeat(baseline, &wrapper, &aside[0], &result, err) < 0 ||
	    repeat(*control, &wrapper, &aside[1], &result, err) < 0)
		return -1;
	diagnose_traces(&seen, aside, COUNT(aside), hung ? confined->timeout_ms : 0, cause);
	return 0;
}
