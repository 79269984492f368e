/* Starts helper programs with fork() and execve(), and collects their output, for any process. */
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/number.h"

enum { CHILD_FD_LIMIT = 300 };

static char **visible_arguments;

const char *const *process_copy_arguments(char **argv)
{
	size_t count = 0;

	while (argv[count])
		count++;
	const char **copy = mem_alloc((count + 1) * sizeof(*copy));

	for (size_t i = 0; i < count; i++)
		copy[i] = mem_dup(argv[i]);
	visible_arguments = argv;
	return copy;
}

void process_mask_arguments(const char *secret)
{
	for (char **word = visible_arguments; *secret && word && *word; word++)
		for (char *at = *word; (at = strstr(at, secret)); at += strlen(secret))
			memset(at, '*', strlen(secret));
}

void process_blank_arguments(void)
{
	for (char **word = visible_arguments; word && *word; word++)
		if (word != visible_arguments)
			memset(*word, 0, strlen(*word));
}

void process_reset_signals(void)
{
	sigset_t none;

	/* execve() resets handlers but not ignored signals, and cordon ignores only SIGPIPE. */
	(void)signal(SIGPIPE, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/*
 * In the child, makes `fds[i]` descriptor i and closes all others but `*report`. Each is first
 * copied to a number of at least `count`, so that one dup2() cannot overwrite the source of
 * another.
 */
static int arrange_fds(const int *fds, size_t count, int *report)
{
	int keep[CHILD_FD_LIMIT + 1];

	*report = fcntl(*report, F_DUPFD_CLOEXEC, (int)count);
	for (size_t i = 0; i < count; i++) {
		const int fd = fds[i] < 0 ? open("/dev/null", O_RDWR | O_CLOEXEC) : fds[i];

		keep[i] = fcntl(fd, F_DUPFD_CLOEXEC, (int)count);
	}
	for (size_t i = 0; i < count; i++) {
		keep[i] = dup2(keep[i], (int)i);
		if (keep[i] < 0)
			return -1;
	}
	keep[count] = *report;
	return fd_close_others(keep, count + 1);
}

pid_t process_start(const struct strv *argv, const struct strv *env, const int *fds, size_t count,
		    struct error *err)
{
	const pid_t parent = getpid();
	int ends[2], errnum;

	if (count > CHILD_FD_LIMIT)
		return error_set(err, "more than %d descriptors for %s", CHILD_FD_LIMIT, *argv->at);
	if (fd_pipe(ends, err) < 0)
		return -1;
	auto_close int failure = ends[0];
	const pid_t pid = fork();

	if (pid == 0) {
		process_reset_signals();
		if (process_die_with(parent) == 0 && arrange_fds(fds, count, &ends[1]) == 0) {
			if (env)
				execve(*argv->at, strv_vector(argv), strv_vector(env));
			else
				execv(*argv->at, strv_vector(argv));
		}
		errnum = errno;
		(void)fd_write_all(ends[1], &errnum, sizeof(errnum));
		_exit(127);
	}
	fd_close(&ends[1]);
	if (pid < 0)
		return error_sys(err, "fork", NULL);
	/* A successful exec closes the pipe. Otherwise the child has written its errno there. */
	if (fd_read_all(failure, &errnum, sizeof(errnum)) != sizeof(errnum))
		return pid;
	process_wait(pid);
	errno = errnum;
	return error_sys(err, "execve", *argv->at);
}

int process_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int process_wait(pid_t pid)
{
	int status;

	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return EXIT_REFUSED;
	return process_status(status);
}

static void feed(int *fd, const struct buf *input, size_t *sent)
{
	const size_t left = input ? input->length - *sent : 0;
	const ssize_t count = left ? send(*fd, input->data + *sent, left, MSG_NOSIGNAL) : 0;

	if (count < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (count < 0 || (size_t)count == left)
		fd_close(fd);
	else
		*sent += (size_t)count;
}

static void collect(int *fd, struct buf *into)
{
	char chunk[16384];
	const ssize_t count = read(*fd, chunk, sizeof(chunk));

	if (count > 0)
		buf_add(into, chunk, (size_t)count);
	else if (count == 0 || errno != EINTR)
		fd_close(fd);
}

/* Writes the child's input and reads both of its outputs in one poll() loop, so none can block. */
static int exchange(struct pollfd ours[3], struct capture *capture, struct error *err)
{
	const int64_t deadline = clock_ms() + capture->timeout_ms;
	size_t sent = 0;

	fd_nonblocking(ours[0].fd);
	while (ours[1].fd >= 0 || ours[2].fd >= 0) {
		if (clock_ms() >= deadline)
			return error_set(err, "no answer within %s",
					 number_duration(capture->timeout_ms));
		if (poll(ours, 3, clock_until(deadline)) <= 0)
			continue;
		if (ours[0].revents)
			feed(&ours[0].fd, capture->input, &sent);
		if (ours[1].revents)
			collect(&ours[1].fd, &capture->out);
		if (ours[2].revents)
			collect(&ours[2].fd, &capture->errors);
		if (capture->out.length > capture->limit || capture->errors.length > capture->limit)
			return error_set(err, "printed more than the limit of %zu bytes",
					 capture->limit);
	}
	return 0;
}

int process_capture(const struct strv *argv, struct capture *capture, struct error *err)
{
	int in[2] = { -1, -1 }, out[2] = { -1, -1 }, errors[2] = { -1, -1 };
	const bool made =
		fd_pair(in, err) == 0 && fd_pipe(out, err) == 0 && fd_pipe(errors, err) == 0;
	struct pollfd ours[] = { { in[0], POLLOUT, 0 },
				 { out[0], POLLIN, 0 },
				 { errors[0], POLLIN, 0 } };
	int theirs[] = { in[1], out[1], errors[1] };
	const int given[] = { capture->input_fd ? *capture->input_fd : in[1], out[1], errors[1] };
	const pid_t pid = made ? process_start(argv, capture->env, given, 3, err) : -1;
	int result = -1;

	for (size_t i = 0; i < 3; i++)
		fd_close(&theirs[i]);
	if (pid > 0) {
		result = exchange(ours, capture, err);
		if (result < 0) {
			kill(pid, SIGKILL);
			error_prefix(err, "%s", *argv->at);
		}
	}
	for (size_t i = 0; i < 3; i++)
		fd_close(&ours[i].fd);
	if (pid > 0)
		capture->status = process_wait(pid);
	return result;
}
