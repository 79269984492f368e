/* Sets up, reads and restores the command's standard streams. Runs in the supervisor. */
#include "sandbox/run/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/*
 * The first two readers are for standard output and error. DRAIN_LIMIT bounds the reads at the end
 * of a run, and is more than a pipe can hold.
 */
enum { OUTPUT_READERS = 2, DRAIN_LIMIT = 64 };

static void excerpt_add(void *context, const char *bytes, size_t length)
{
	struct excerpt *excerpt = context;

	for (size_t i = 0; i < length; i++, excerpt->total++) {
		if (excerpt->total < sizeof(excerpt->head))
			excerpt->head[excerpt->total] = bytes[i];
		else
			excerpt->ring[excerpt->total % sizeof(excerpt->ring)] = bytes[i];
	}
}

static void render(const struct excerpt *excerpt, struct buf *out)
{
	const size_t half = sizeof(excerpt->head);
	const size_t tail = excerpt->total > 2 * half ? excerpt->total - half : half;

	buf_add(out, excerpt->head, excerpt->total < half ? excerpt->total : half);
	if (tail > half)
		buf_printf(out, "\n[%zu bytes left out]\n", tail - half);
	for (size_t i = tail; i < excerpt->total; i++)
		buf_add(out, &excerpt->ring[i % half], 1);
}

/*
 * Copies output to the caller's file. After a failed write streams_serve() closes the pipe, so that
 * the command gets an error too, as it would on a full disk.
 */
static void relay(void *context, const char *bytes, size_t length)
{
	int *file = context;

	if (fd_write_all(*file, bytes, length) < 0)
		*file = -1;
}

static int pipe_through(struct streams *streams, int fd, struct fd_reader reader, struct error *err)
{
	int ends[2];

	if (fd_pipe(ends, err) < 0)
		return -1;
	reader.fd = ends[0];
	streams->readers[fd - 1] = reader;
	streams->theirs[fd] = ends[1];
	/*
	 * Let a command with another uid reopen the pipe as /dev/stdout. Mode 0666 is safe, because
	 * an anonymous pipe can be reached only through a process that holds it.
	 */
	(void)fchmod(ends[1], 0666);
	return 0;
}

static int capture(struct streams *streams, struct error *err)
{
	streams->excerpts = mem_alloc(OUTPUT_READERS * sizeof(*streams->excerpts));
	streams->theirs[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (streams->theirs[STDIN_FILENO] < 0)
		return error_sys(err, "open", "/dev/null");
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (pipe_through(streams, fd,
				 (struct fd_reader){ -1, excerpt_add, &streams->excerpts[fd - 1] },
				 err) < 0)
			return -1;
	return 0;
}

/*
 * For a run that root started: makes the stream `fd` usable by the command's host uid. Reopening
 * it, as /dev/stdout, checks the file's permissions, and root owns it. So a pipe is opened to all
 * users, and a terminal is given to the host uid as login(1) would. An output file must stay
 * root's, so it is written through a pipe.
 */
static int share_with_host_uid(struct streams *streams, int fd, const struct stat *all,
			       uid_t host_uid, struct error *err)
{
	const struct stat *status = &all[fd];

	if (S_ISFIFO(status->st_mode) && status->st_dev == all[3].st_dev)
		(void)fchmod(fd, status->st_mode | (fd ? S_IWOTH : S_IROTH));
	if (isatty(fd) && fchown(fd, host_uid, (gid_t)-1) == 0)
		streams->terminals[fd] = *status;
	if (!S_ISREG(status->st_mode) || fd == STDIN_FILENO)
		return 0;
	/* If both streams go to one file, share one pipe, which keeps the order of the writes. */
	if (fd == STDERR_FILENO && status->st_ino == all[1].st_ino &&
	    status->st_dev == all[1].st_dev) {
		streams->theirs[fd] = fcntl(streams->theirs[STDOUT_FILENO], F_DUPFD_CLOEXEC, 3);
		return 0;
	}
	streams->files[fd - 1] = fd;
	return pipe_through(streams, fd, (struct fd_reader){ -1, relay, &streams->files[fd - 1] },
			    err);
}

static int inherit(struct streams *streams, const struct plan *plan, struct error *err)
{
	/*
	 * The three streams, then a new pipe, whose st_dev tells anonymous pipes from named FIFOs.
	 */
	struct stat all[4];
	int ends[2];

	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (fstat(fd, &all[fd]) < 0)
			return error_sys(err, "fstat", "a standard stream");
		if (S_ISDIR(all[fd].st_mode))
			return error_refuse(
				err, REFUSAL_GRANT_TOO_WIDE,
				"descriptor %d is a directory, through which the command could "
				"reach files outside the sandbox; redirect it from a file",
				fd);
	}
	if (!plan->identity.host_uid)
		return 0;
	if (fd_pipe(ends, err) < 0)
		return -1;
	fstat(ends[0], &all[3]);
	close(ends[0]);
	close(ends[1]);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (share_with_host_uid(streams, fd, all, plan->identity.host_uid, err) < 0)
			return -1;
	return 0;
}

int streams_open(struct streams *streams, const struct plan *plan, const struct run_io *io,
		 struct error *err)
{
	*streams = (struct streams){ .theirs = { -1, -1, -1 } };
	memcpy(&streams->readers[OUTPUT_READERS], io->readers, sizeof(io->readers));
	return io->capture ? capture(streams, err) : inherit(streams, plan, err);
}

void streams_handed_over(struct streams *streams)
{
	for (size_t i = 0; i < COUNT(streams->theirs); i++)
		fd_close(&streams->theirs[i]);
}

void streams_poll(const struct streams *streams, struct pollfd fds[STREAMS_POLL_LIMIT])
{
	for (size_t i = 0; i < STREAMS_POLL_LIMIT; i++)
		fds[i] = (struct pollfd){ streams->readers[i].take ? streams->readers[i].fd : -1,
					  POLLIN, 0 };
}

static void stop_reader(struct streams *streams, size_t index)
{
	if (index < OUTPUT_READERS && streams->readers[index].take)
		fd_close(&streams->readers[index].fd);
	streams->readers[index].take = NULL;
}

void streams_serve(struct streams *streams, const struct pollfd fds[STREAMS_POLL_LIMIT])
{
	static char chunk[65536];

	for (size_t i = 0; i < STREAMS_POLL_LIMIT; i++) {
		const struct fd_reader *reader = &streams->readers[i];

		if (!fds[i].revents)
			continue;
		const ssize_t count = read(reader->fd, chunk, sizeof(chunk));

		if (count > 0)
			reader->take(reader->context, chunk, (size_t)count);
		if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR) ||
		    (i < OUTPUT_READERS && streams->files[i] < 0))
			stop_reader(streams, i);
	}
}

void streams_close(struct streams *streams, struct run_result *result)
{
	struct pollfd fds[STREAMS_POLL_LIMIT];

	streams_handed_over(streams);
	for (int round = 0; round < DRAIN_LIMIT; round++) {
		streams_poll(streams, fds);
		if (poll(fds, COUNT(fds), 0) <= 0)
			break;
		streams_serve(streams, fds);
	}
	for (size_t i = 0; i < OUTPUT_READERS; i++)
		stop_reader(streams, i);
	if (streams->excerpts) {
		render(&streams->excerpts[0], &result->out);
		render(&streams->excerpts[1], &result->errors);
	}
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		const struct stat *was = &streams->terminals[fd];

		if (was->st_mode && fchown(fd, was->st_uid, (gid_t)-1) == 0)
			(void)fchmod(fd, was->st_mode & 0777);
	}
}
