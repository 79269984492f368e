/* Both ends of the control channel: the supervisor's, and that of `cordon allow`. */
#include "sandbox/run/control.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/json_bounded.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/run/live.h"

#define FIFO_NAME "control"
#define REQUEST_PREFIX "request-"

enum { TAKE_WAIT_MS = 5000, ANSWER_WAIT_MS = 60000, POLL_MS = 5 };

/*
 * The directory may come from an earlier run, with its FIFO. Opening for writing too means that
 * poll() never reports end of file.
 */
int control_open(const char *directory)
{
	const char *path = path_join(directory, FIFO_NAME);

	(void)mkfifo(path, 0600);
	return open(path, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
}

/* Parses what the file holds from `offset` on. Returns NULL unless that is a whole line of JSON. */
static json_t *read_line(int fd, size_t offset)
{
	struct error ignored;
	struct stat status;

	if (fstat(fd, &status) < 0 || (size_t)status.st_size <= offset ||
	    (size_t)status.st_size - offset > CONTROL_MESSAGE_LIMIT)
		return NULL;
	const size_t length = (size_t)status.st_size - offset;
	char *text = mem_alloc(length);

	if (pread(fd, text, length, (off_t)offset) != (ssize_t)length || text[length - 1] != '\n')
		return NULL;
	return json_load_bounded(text, length, 0, &ignored);
}

json_t *control_failure(const struct error *err)
{
	return json_pack("{sosssb}", "error", json_text(err->text), "refusal",
			 refusal_name(err->refusal), "usage", err->usage);
}

static json_t *answer_to(int fd, pid_t asker, control_handler *handle, void *context)
{
	struct error err;

	if (!control_is_outside_runs(asker)) {
		error_refuse(
			&err, REFUSAL_CONTROL_VERB_INSIDE_RUN,
			"this process is inside a run, or in a container other than the run's "
			"cordon; type the command in a terminal beside the one that started it");
		return control_failure(&err);
	}
	auto_json *request = read_line(fd, 0);

	return handle(context, request);
}

/* Whoever unlinks the file first decides, so a request that its client gave up is never obeyed. */
static void serve_file(const char *path, control_handler *handle, void *context)
{
	auto_close int fd = open(path, O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET };
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    status.st_uid != geteuid() || fcntl(fd, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK ||
	    unlink(path) < 0)
		return;
	auto_json *answer = answer_to(fd, lock.l_pid, handle, context);
	const char *line = mem_printf("%s\n", json_line(answer));

	(void)fd_write_all(fd, line, strlen(line));
}

void control_serve(int fifo, const char *directory, control_handler *handle, void *context)
{
	char bytes[256];

	if (read(fifo, bytes, sizeof(bytes)) <= 0)
		return;
	const struct strv names = file_list(directory);

	strv_foreach(name, &names)
		if (text_after(name, REQUEST_PREFIX))
			serve_file(path_join(directory, name), handle, context);
}

/* The FIFO reports an error once the supervisor has closed it. */
static json_t *await_answer(int fifo, int fd, size_t offset, int wait_ms)
{
	const int64_t deadline = clock_ms() + wait_ms;

	for (;;) {
		const bool over = poll(&(struct pollfd){ fifo, 0, 0 }, 1, POLL_MS) > 0;
		json_t *answer = read_line(fd, offset);

		if (answer || over || clock_ms() >= deadline)
			return answer;
	}
}

static int exchange(int fifo, const char *path, const char *line, json_t **answer,
		    struct error *err)
{
	auto_close int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	const struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET };

	if (fd < 0 || fd_write_all(fd, line, strlen(line)) < 0 || fcntl(fd, F_SETLK, &lock) < 0) {
		error_sys(err, "write", path);
		unlink(path);
		return -1;
	}
	void (*const before)(int) = signal(SIGPIPE, SIG_IGN);

	(void)fd_write_all(fifo, "", 1);
	(void)signal(SIGPIPE, before);
	*answer = await_answer(fifo, fd, strlen(line), TAKE_WAIT_MS);
	if (*answer)
		return 0;
	if (unlink(path) == 0)
		return error_set(err, "it does not answer, so nothing was changed; if it is "
				      "suspended, resume it with `fg` and try again");
	*answer = await_answer(fifo, fd, strlen(line), ANSWER_WAIT_MS);
	return *answer ? 0 : error_set(err, "it ended or hung before it answered");
}

int control_call(const char *id, const json_t *request, json_t **answer, struct error *err)
{
	const char *directory = live_directory(id);
	auto_close int fifo = directory ? open(path_join(directory, FIFO_NAME),
					       O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC)
					: -1;

	if (fifo < 0)
		return error_set(
			err,
			"run %s takes no requests: it is ending, is on another machine, or "
			"was started by an older cordon",
			id);
	if (exchange(fifo, mem_printf("%s/" REQUEST_PREFIX "%s", directory, clock_new_id('q')),
		     mem_printf("%s\n", json_line(request)), answer, err) < 0)
		return error_prefix(err, "run %s", id);
	if (!json_text_at(*answer, "error"))
		return 0;
	error_refuse(err, refusal_named(json_text_at(*answer, "refusal")), "%s",
		     json_text_at(*answer, "error"));
	err->usage = json_is_true(json_object_get(*answer, "usage"));
	return -1;
}
