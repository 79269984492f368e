/* Runs the model's commands with /bin/sh and keeps both ends of their output, in cordon-agent. */
#include "libexec/agent/shell.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/process.h"
#include "base/text.h"

#define TOOL "shell"

enum { CANNOT_EXECUTE = 126, POLL_MS = 50 };

struct output {
	struct buf head;
	char tail[SHELL_KEPT]; /* A ring buffer of the latest bytes. */
	size_t past_head;
};

json_t *shell_describe(void)
{
	return json_pack("[{s:s,s:{s:s,s:s,s:{s:s,s:{s:{s:s}},s:[s]}}}]", "type", "function",
			 "function", "name", TOOL, "description",
			 "Run a command with sh in the working directory. "
			 "Returns its output and exit status.",
			 "parameters", "type", "object", "properties", "command", "type", "string",
			 "required", "command");
}

static pid_t start(const char *command, int out, int errors, struct error *err)
{
	const int fds[] = { -1, out, errors };
	struct strv argv = { 0 };

	strv_add(&argv, "/bin/sh", "-c", command, NULL);
	return process_start(&argv, NULL, fds, COUNT(fds), err);
}

int shell_run(const char *command)
{
	struct error ignored;
	const pid_t pid = start(command, STDOUT_FILENO, STDERR_FILENO, &ignored);

	return pid < 0 ? CANNOT_EXECUTE : process_wait(pid);
}

/*
 * Stores the output that arrives within `wait_ms`. Returns its length, 0 at end of file, or -1 if
 * nothing arrived.
 */
static ssize_t collect(int fd, struct output *output, int wait_ms)
{
	struct pollfd watched = { fd, POLLIN };
	char chunk[65536];
	const ssize_t count = poll(&watched, 1, wait_ms) > 0 ? read(fd, chunk, sizeof(chunk)) : -1;

	for (ssize_t i = 0; i < count; i++)
		if (output->head.length < SHELL_KEPT)
			buf_add(&output->head, &chunk[i], 1);
		else
			output->tail[output->past_head++ % SHELL_KEPT] = chunk[i];
	return count;
}

static const char *kept_text(struct output *output)
{
	const size_t lost = output->past_head > SHELL_KEPT ? output->past_head - SHELL_KEPT : 0;

	if (lost)
		buf_printf(&output->head, "\n[%zu bytes left out]\n", lost);
	for (size_t i = lost; i < output->past_head; i++)
		buf_add(&output->head, &output->tail[i % SHELL_KEPT], 1);
	return text_utf8(buf_text(&output->head), output->head.length);
}

/*
 * Waits for the shell to exit, and returns how it ended. It does not wait for end of file, because
 * a server left in the background keeps the pipe open.
 */
static const char *await(pid_t pid, int fd, struct output *output)
{
	const int64_t deadline = clock_ms() + SHELL_SECONDS * 1000LL;
	int status = 0;

	for (int pause_ms = 1; waitpid(pid, &status, WNOHANG) == 0;) {
		if (collect(fd, output, POLL_MS) == 0)
			poll(NULL, 0, pause_ms < POLL_MS ? pause_ms++ : pause_ms);
		if (clock_ms() < deadline)
			continue;
		kill(pid, SIGKILL);
		process_wait(pid);
		return mem_printf("killed after the limit of %d seconds", SHELL_SECONDS);
	}
	/* A single read gets the rest, because a chunk is as large as a pipe's default capacity. */
	collect(fd, output, 0);
	return mem_printf("exit status %d", process_status(status));
}

static const char *run_for_model(const char *command)
{
	struct output *output = mem_alloc(sizeof(*output));
	struct error err = { 0 };
	int ends[2];

	if (fd_pipe(ends, &err) < 0)
		return mem_dup(err.text);
	auto_close int from = ends[0];
	const pid_t pid = start(command, ends[1], ends[1], &err);

	fd_close(&ends[1]);
	if (pid < 0)
		return mem_dup(err.text);
	const char *ending = await(pid, from, output);

	return mem_printf("%s\n[%s]", kept_text(output), ending);
}

json_t *shell_answer(const json_t *call)
{
	const json_t *function = json_object_get(call, "function");
	const char *given = json_text_at(function, "arguments");
	auto_json *arguments = given ? json_loads(given, 0, NULL) : NULL;
	const char *command = json_text_at(arguments, "command");
	const char *result = "error: the one tool is " TOOL ", and it takes {\"command\": TEXT}";

	if (command && text_equal(json_text_at(function, "name"), TOOL))
		result = run_for_model(command);
	return json_pack("{s:s,s:o,s:o}", "role", "tool", "tool_call_id",
			 json_text(json_text_at(call, "id")), "content", json_text(result));
}
