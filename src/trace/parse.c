/*
 * Reduces strace's output to a summary of failures and threads. Runs in the supervisor or a
 * measurement worker. The output is untrusted and unbounded, so a line allocates memory only when
 * it adds to the summary.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "trace/trace.h"

/*
 * A failure is fatal if its process exits with an error within FATAL_WITHIN_CALLS calls. That is
 * enough for a program to load its message catalogue, print an error and exit.
 */
enum { FATAL_WITHIN_CALLS = 64, JOINED_LIMIT = SYSCALL_PATH_LIMIT * 2 };

#define COPY(array, text) (void)snprintf(array, sizeof(array), "%.*s", (int)sizeof(array) - 1, text)

static const char *const refusals[] = { "EACCES", "EPERM", "EROFS", NULL };
static const char *const ordinary[] = { "EAGAIN", "EINTR",   "EINPROGRESS", "ETIMEDOUT", "ECHILD",
					"ENOTTY", "ESPIPE",  "EEXIST",	    "EBADF",	 "ENODATA",
					"EISDIR", "ENOTDIR", "ENOTSOCK",    "ENOENT",	 NULL };
static const char *const spawns[] = { "clone", "clone3", "fork", "vfork", NULL };

static void inherit(struct trace_task *child, const struct trace_task *parent)
{
	memmove(child->program, parent->program, sizeof(child->program));
	memmove(child->directory, parent->directory, sizeof(child->directory));
}

/*
 * Returns the entry for `pid`, creating it if need be, or NULL if the table is full. A child's
 * first line can come before its parent's clone() returns, so a new entry inherits from the task
 * that most recently began to fork.
 */
static struct trace_task *task_of(struct trace *trace, long pid)
{
	struct trace_task *slot = NULL;

	list_foreach(task, &trace->tasks) {
		if (task->pid == pid)
			return task;
		if (!task->pid)
			slot = task;
	}
	if (!slot && trace->tasks.count == TRACE_TASK_LIMIT) {
		trace->overflowed = true;
		return NULL;
	}
	struct trace_task fresh = { .pid = pid, .program = "?" };

	if (trace->tasks.at && trace->spawner)
		inherit(&fresh, &trace->tasks.at[trace->spawner - 1]);
	else
		COPY(fresh.directory, trace->workdir ? trace->workdir : "/");
	if (slot) {
		*slot = fresh;
		return slot;
	}
	list_push(&trace->tasks, fresh);
	return &trace->tasks.at[trace->tasks.count - 1];
}

static void join(const struct trace_task *task, const struct traced_call *call,
		 char path[JOINED_LIMIT])
{
	const bool relative = call->operand[0] != '/' && call->want < WANT_ADDRESS;
	const char *base = call->base[0] ? call->base : task->directory;

	(void)snprintf(path, JOINED_LIMIT, "%s%s%s", relative ? base : "",
		       relative && !text_equal(base, "/") ? "/" : "", call->operand);
}

/* Tells whether a path that gave ENOENT in the run exists on the host. */
static bool host_has(const struct trace *trace, const struct traced_call *call, const char *path)
{
	char parent[JOINED_LIMIT], real[PATH_MAX];
	struct stat status;

	if (*path != '/' || path_within(path, "/proc") || path_within(path, "/dev/fd"))
		return false;
	/*
	 * The run sees these directories as the host does, so only a link out of them can differ.
	 */
	if (path_within_any(path, &trace->own) && !strstr(path, "/.."))
		return realpath(path, real) && !path_within_any(real, &trace->own);
	COPY(parent, path);
	strrchr(parent, '/')[1] = '\0';
	return stat(call->want == WANT_CREATE ? parent : path, &status) == 0;
}

static enum blame blame_of(const struct trace *trace, const struct traced_call *call,
			   const char *path)
{
	if (text_index(refusals, call->errno_name) >= 0)
		return BLAME_REFUSED;
	if (text_equal(call->errno_name, "ENOENT") && host_has(trace, call, path))
		return BLAME_UNSEEN;
	/* The command may be stopped by a directory that an earlier launch of it left behind. */
	if (trace->goal && text_after(call->name, "mkdir") &&
	    text_equal(call->errno_name, "EEXIST"))
		return BLAME_ODD;
	/* EINVAL from readlink() only means that the file is not a link. */
	if (text_after(call->name, "readlink") && text_equal(call->errno_name, "EINVAL"))
		return BLAME_NONE;
	return text_index(ordinary, call->errno_name) >= 0 ? BLAME_NONE : BLAME_ODD;
}

/*
 * Writes a key that is equal for the same call in two launches of one command. It leaves out what
 * differs between them: the scratch directory, digits, and the letters of the file's name, which
 * may be random.
 */
static void step_key(const struct trace *trace, const struct trace_task *task,
		     const struct traced_call *call, const char *path, char key[JOINED_LIMIT])
{
	if (trace->own.count && path_within(path, *trace->own.at))
		path += strlen(*trace->own.at);
	const char *name = strrchr(path, '/') ? strrchr(path, '/') : path;
	size_t length = (size_t)snprintf(key, JOINED_LIMIT, "%s %s %d %zu ", task->program,
					 call->name, call->want, strlen(name));

	for (; path < name && length < JOINED_LIMIT - 1; path++)
		if (*path < '0' || *path > '9')
			key[length++] = *path;
	key[length] = '\0';
}

static void note_step(struct trace *trace, const struct trace_task *task,
		      const struct traced_call *call, const char *path)
{
	char key[JOINED_LIMIT];

	if (!trace->goal || trace->reached || json_object_size(trace->steps) == TRACE_STEP_LIMIT)
		return;
	step_key(trace, task, call, path, key);
	json_object_set_new_nocheck(trace->steps, key, json_true());
}

/* Returns the failure's position in the list, counted from 1, adding it if new. 0 means full. */
static size_t failure_of(struct trace *trace, const struct trace_task *task,
			 const struct traced_call *call, const char *path, enum blame blame)
{
	char key[JOINED_LIMIT * 2];

	(void)snprintf(key, sizeof(key), "%s %s %d %s/%s", call->name, call->errno_name, call->want,
		       task->program, path);
	const json_t *known = json_object_get(trace->index, key);

	if (known)
		return (size_t)json_integer_value(known);
	if (trace->failures.count == TRACE_FAILURE_LIMIT) {
		trace->overflowed = true;
		return 0;
	}
	char step[JOINED_LIMIT];

	step_key(trace, task, call, path, step);
	list_push(&trace->failures, (struct failure){ .program = mem_dup(task->program),
						      .call = mem_dup(call->name),
						      .errno_name = mem_dup(call->errno_name),
						      .operand = mem_dup(call->operand),
						      .path = mem_dup(path),
						      .want = call->want,
						      .blame = blame,
						      .first_ms = clock_ms(),
						      .first_line = trace->line_count,
						      .step = mem_dup(step) });
	json_object_set_new_nocheck(trace->index, key,
				    json_integer((json_int_t)trace->failures.count));
	return trace->failures.count;
}

static void note_failure(struct trace *trace, struct trace_task *task,
			 const struct traced_call *call, const char *path)
{
	const enum blame blame = blame_of(trace, call, path);
	const size_t number = blame == BLAME_NONE ? 0 : failure_of(trace, task, call, path, blame);

	if (!number)
		return;
	struct failure *failure = &trace->failures.at[number - 1];

	failure->count++;
	failure->last_ms = clock_ms();
	failure->last_line = trace->line_count;
	failure->pid = task->pid;
	/*
	 * Keep the earlier failure as the cause if it is more likely the boundary's, or if this
	 * call only retries the same path, as touch(1) does.
	 */
	if (task->failure && task->since_failure < FATAL_WITHIN_CALLS) {
		const struct failure *before = &trace->failures.at[task->failure - 1];

		if (before->blame > blame || (*path && text_equal(before->path, path)))
			return;
	}
	task->failure = number;
	task->since_failure = 0;
}

static void note_success(struct trace *trace, struct trace_task *task,
			 const struct traced_call *call, const char *path)
{
	if (text_after(call->name, "execve")) {
		/*
		 * An exec through /proc restarts the program or runs an unnamed file: keep the
		 * name.
		 */
		if (!path_within(path, "/proc") && strrchr(path, '/'))
			COPY(task->program, strrchr(path, '/') + 1);
		trace->reached |= trace->goal && text_equal(task->program, trace->goal);
		task->executed = true;
		task->failure = 0;
	} else if (text_ends(call->name, "chdir")) {
		COPY(task->directory, path);
	} else if (text_index(spawns, call->name) >= 0 && call->returned > 0) {
		/*
		 * Create no entry here: if the child has already exited, nothing would remove it.
		 */
		list_foreach(child, &trace->tasks)
			if (child->pid == call->returned && !child->executed)
				inherit(child, task);
	}
}

static void handle_call(struct trace *trace, struct trace_task *task, const char *text)
{
	char path[JOINED_LIMIT];
	struct traced_call call;

	if (!syscall_parse(text, &call))
		return;
	if (text_index(spawns, call.name) >= 0)
		trace->spawner = (size_t)(task - trace->tasks.at) + 1;
	if (task->waiting)
		return;
	task->since_failure++;
	if (call.want == WANT_ADDRESS && call.operand[0])
		COPY(task->last_address, call.operand);
	else if (call.want == WANT_ADDRESS)
		COPY(call.operand, task->last_address);
	join(task, &call, path);
	note_step(trace, task, &call, path);
	if (call.errno_name[0])
		note_failure(trace, task, &call, path);
	else if (call.returned >= 0)
		note_success(trace, task, &call, path);
}

static void end_task(struct trace *trace, struct trace_task *task, const char *how)
{
	if (task->failure && task->since_failure < FATAL_WITHIN_CALLS &&
	    !text_after(how, "exited with 0 "))
		trace->failures.at[task->failure - 1].fatal = true;
	task->pid = 0;
}

/*
 * Handles one line of a call. strace splits a call into "<unfinished ...>" and "<... resumed>"
 * lines when another thread's call comes between its entry and its return, and this rejoins them.
 */
static void handle_text(struct trace *trace, struct trace_task *task, char *text)
{
	const char *rest = text_after(text, "<... ") ? strstr(text, " resumed>") : NULL;
	char *unfinished = strstr(text, " <unfinished ...>");
	char whole[sizeof(task->latest) + TRACE_LINE_LIMIT];

	task->latest_line = trace->line_count;
	task->waiting = unfinished || !strstr(text, " = ");
	if (unfinished)
		*unfinished = '\0';
	if (!rest) {
		COPY(task->latest, text);
		handle_call(trace, task, text);
		return;
	}
	(void)snprintf(whole, sizeof(whole), "%s%s", task->latest, strchr(rest, '>') + 1);
	handle_call(trace, task, whole);
}

static void handle_line(void *context, char *line)
{
	struct trace *trace = context;
	char *text;
	const long pid = strtol(line, &text, 10);
	struct trace_task *task = pid > 0 ? task_of(trace, pid) : NULL;

	if (!task)
		return;
	trace->line_count++;
	text += strspn(text, " ");
	if (text_after(text, "+++ exited") || text_after(text, "+++ killed"))
		end_task(trace, task, text + strlen("+++ "));
	else if (!text_after(text, "--- ") && !text_after(text, "+++ "))
		handle_text(trace, task, text);
}

void trace_feed(void *context, const char *bytes, size_t length)
{
	struct trace *trace = context;

	if (!trace->until_ms || clock_ms() < trace->until_ms)
		lines_feed(&trace->lines, bytes, length);
}

void trace_read_start(struct trace *trace)
{
	trace->lines = lines_new(TRACE_LINE_LIMIT, handle_line, trace);
	trace->index = json_object();
	trace->steps = json_keep(json_object());
}

void trace_read_finish(struct trace *trace)
{
	/* strace leaves the last line unterminated if its call has not returned, so end it here. */
	lines_feed(&trace->lines, "\n", 1);
	json_decref(trace->index);
	trace->index = NULL;
}
