/* Encodes, decodes and paces the link's streams. Runs in both the local and the remote cordon. */
#include "fleet/protocol.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/number.h"
#include "base/text.h"

#define GREETING "cordon-serve "

enum {
	CHUNK = 32768,
	LINE_LIMIT = 65536,
	NOISE_LIMIT = 65536,
	/* No more data is encoded while this many bytes wait to be sent. */
	BACKLOG = 4 * CHUNK,
	KEEPALIVE_MS = 5000,
};

enum { SLOT_IN, SLOT_OUT, SLOT_STREAMS };

const int link_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, 0 };

static void put_line(struct link *link, const char *line)
{
	queue_add(&link->sending, line, strlen(line));
	queue_add(&link->sending, "\n", 1);
	link->sent_at = clock_ms();
}

void link_open(struct link *link, int in, int out, bool is_remote)
{
	*link = (struct link){ in, out, .greeted = is_remote, .received_at = clock_ms(),
			       .status = -1 };
	for (size_t i = 0; i < STREAM_COUNT; i++)
		link->streams[i].fd = -1;
	fd_nonblocking(out);
	if (is_remote)
		put_line(link,
			 mem_printf("\n" GREETING "%d %lld", LINK_FORMAT, (long long)time(NULL)));
}

void link_close(struct link *link)
{
	fd_close(&link->in);
	fd_close(&link->out);
	queue_free(&link->received);
	queue_free(&link->sending);
	for (size_t i = 0; i < STREAM_COUNT; i++) {
		fd_close(&link->streams[i].fd);
		queue_free(&link->streams[i].held);
	}
}

void link_say(struct link *link, enum message message, int first, int second)
{
	char line[32];

	(void)snprintf(line, sizeof(line), "%c%d %d", message, first, second);
	put_line(link, line);
}

/* Queues bytes of the stream `id` as a line of base64. A length of 0 ends the stream. */
static void put_data(struct link *link, size_t id, const void *bytes, size_t length)
{
	char line[LINE_LIMIT] = { (char)('0' + id) };

	sodium_bin2base64(line + 1, sizeof(line) - 1, bytes, length,
			  sodium_base64_VARIANT_ORIGINAL);
	put_line(link, line);
	link->streams[id].credit += length;
	link->streams[id].ended = !length;
	if (!length)
		fd_close(&link->streams[id].fd);
}

static int malformed(const char *line, struct error *err)
{
	return error_set(err, "it sent a line that cordon cannot read: '%.40s'", line);
}

static int handle_data(struct link *link, const char *line, struct error *err)
{
	struct stream *stream = &link->streams[*line - '0'];
	const size_t limit = stream->role == ROLE_KEEP ? stream->limit : LINK_WINDOW;
	unsigned char bytes[CHUNK];
	size_t length;

	if ((stream->role != ROLE_KEEP && stream->role != ROLE_PASS) || stream->ended ||
	    sodium_base642bin(bytes, sizeof(bytes), line + 1, strlen(line + 1), NULL, &length, NULL,
			      sodium_base64_VARIANT_ORIGINAL) < 0)
		return malformed(line, err);
	if (stream->held.length + length > limit)
		return error_set(err, "it sent more than the limit of %zu bytes", limit);
	stream->ended = !length;
	if (!stream->errnum)
		queue_add(&stream->held, bytes, length);
	if (stream->role == ROLE_KEEP)
		stream->credit += length;
	return 0;
}

static bool parse_pair(const char *text, int64_t *first, int64_t *second)
{
	const size_t length = strcspn(text, " ");
	char word[24];

	(void)snprintf(word, sizeof(word), "%.*s", (int)length, text);
	return text[length] && length < sizeof(word) && number_parse(word, 0, INT32_MAX, first) &&
	       number_parse(text + length + 1, 0, INT64_MAX / 1000, second);
}

static bool handle_message(struct link *link, char message, int64_t first, int64_t second)
{
	struct stream *sent = first < STREAM_COUNT && link->streams[first].role == ROLE_SEND
				      ? &link->streams[first]
				      : NULL;

	if (message == MESSAGE_TAKEN && sent && (size_t)second <= sent->credit) {
		sent->credit -= (size_t)second;
	} else if (message == MESSAGE_CLOSED && sent) {
		if (!sent->ended)
			put_data(link, (size_t)first, "", 0);
	} else if (message == MESSAGE_SIGNAL && first < (int64_t)COUNT(link_signals) - 1) {
		link->signals |= 1U << first;
	} else if (message == MESSAGE_SIZE) {
		link->rows = first;
		link->columns = second;
	} else if (message == MESSAGE_EXIT && first <= UINT8_MAX && link->status < 0) {
		link->status = (int)first;
	} else {
		return false;
	}
	return true;
}

static int handle_greeting(struct link *link, const char *line, struct error *err)
{
	const char *rest = text_after(line, GREETING);
	int64_t format;

	if (!rest)
		return link->noise <= NOISE_LIMIT ? 0 : malformed(line, err);
	if (!parse_pair(rest, &format, &link->clock) || format != LINK_FORMAT)
		return error_set(err,
				 "its cordon speaks another format than %d; install the "
				 "same version on both machines",
				 LINK_FORMAT);
	link->greeted = true;
	return 0;
}

static int handle_line(struct link *link, const char *line, struct error *err)
{
	int64_t first, second;

	if (!link->greeted)
		return handle_greeting(link, line, err);
	if (*line >= '0' && *line < '0' + STREAM_COUNT)
		return handle_data(link, line, err);
	if (!*line ||
	    (parse_pair(line + 1, &first, &second) && handle_message(link, *line, first, second)))
		return 0;
	return malformed(line, err);
}

int link_feed(struct link *link, const void *bytes, size_t length, struct error *err)
{
	link->received_at = clock_ms();
	queue_add(&link->received, bytes, length);
	for (;;) {
		const struct buf left = queue_view(&link->received);
		char *end = memchr(left.data, '\n', left.length);

		if (!end)
			return left.length < LINE_LIMIT ? 0 : malformed(left.data, err);
		const size_t used = (size_t)(end - left.data) + 1;

		*end = '\0';
		link->noise += link->greeted ? 0 : used;
		if (handle_line(link, left.data, err) < 0)
			return -1;
		queue_drop(&link->received, used);
	}
}

static bool may_send(const struct link *link, const struct stream *stream)
{
	return link->greeted && stream->role == ROLE_SEND && !stream->ended &&
	       stream->credit + CHUNK <= LINK_WINDOW && link->sending.length < BACKLOG;
}

static void read_stream(struct link *link, size_t id)
{
	char bytes[CHUNK];
	const ssize_t count = read(link->streams[id].fd, bytes, sizeof(bytes));

	/* Any other error ends the stream: a pty master gives EIO once its slave is closed. */
	if (count >= 0 || link->streams[id].draining || (errno != EINTR && errno != EAGAIN))
		put_data(link, id, bytes, count < 0 ? 0 : (size_t)count);
}

/*
 * Writes at most PIPE_BUF bytes, which does not block after POLLOUT. The descriptor may be shared
 * with the user's shell, so it cannot be given O_NONBLOCK.
 */
static void write_stream(struct link *link, size_t id)
{
	struct stream *stream = &link->streams[id];
	const ssize_t count =
		write(stream->fd, queue_front(&stream->held),
		      stream->held.length < PIPE_BUF ? stream->held.length : PIPE_BUF);

	if (count >= 0) {
		queue_drop(&stream->held, (size_t)count);
		stream->credit += (size_t)count;
	} else if (errno != EINTR && errno != EAGAIN) {
		stream->errnum = errno;
		fd_close(&stream->fd);
		queue_free(&stream->held);
		link_say(link, MESSAGE_CLOSED, (int)id, 0);
	}
}

/* Does all the work for one stream that needs no waiting: sending, acknowledging and closing. */
static void advance(struct link *link, size_t id)
{
	struct stream *stream = &link->streams[id];

	while (may_send(link, stream) && stream->fd < 0) {
		const size_t length = stream->held.length < CHUNK ? stream->held.length : CHUNK;

		put_data(link, id, queue_front(&stream->held), length);
		queue_drop(&stream->held, length);
	}
	while (may_send(link, stream) && stream->draining)
		read_stream(link, id);
	if (stream->role != ROLE_SEND && stream->credit >= LINK_WINDOW / 4 &&
	    link->sending.length < BACKLOG) {
		link_say(link, MESSAGE_TAKEN, (int)id, (int)stream->credit);
		stream->credit = 0;
	}
	if (stream->role == ROLE_PASS && stream->ended && !stream->held.length)
		fd_close(&stream->fd);
}

int link_poll(struct link *link, struct pollfd *fds)
{
	if (link->greeted && !link->sending.length && clock_ms() >= link->sent_at + KEEPALIVE_MS)
		put_line(link, "");
	for (size_t i = 0; i < STREAM_COUNT; i++) {
		const struct stream *stream = &link->streams[i];

		advance(link, i);
		const bool writing = stream->role == ROLE_PASS && stream->held.length;

		fds[SLOT_STREAMS + i] =
			(struct pollfd){ writing || may_send(link, stream) ? stream->fd : -1,
					 writing ? POLLOUT : POLLIN, 0 };
	}
	fds[SLOT_IN] = (struct pollfd){ link->in, POLLIN, 0 };
	fds[SLOT_OUT] = (struct pollfd){ link->sending.length ? link->out : -1, POLLOUT, 0 };
	return KEEPALIVE_MS;
}

static int receive(struct link *link, struct error *err)
{
	char bytes[LINE_LIMIT];
	const ssize_t count = read(link->in, bytes, sizeof(bytes));

	if (count > 0)
		return link_feed(link, bytes, (size_t)count, err);
	if (count == 0 || (errno != EINTR && errno != EAGAIN))
		fd_close(&link->in);
	return 0;
}

int link_serve(struct link *link, const struct pollfd *fds, struct error *err)
{
	for (size_t i = 0; i < STREAM_COUNT; i++)
		if (fds[SLOT_STREAMS + i].revents)
			(link->streams[i].role == ROLE_SEND ? read_stream : write_stream)(link, i);
	if (fds[SLOT_OUT].revents) {
		const ssize_t count =
			write(link->out, queue_front(&link->sending), link->sending.length);

		if (count >= 0)
			queue_drop(&link->sending, (size_t)count);
		else if (errno != EINTR && errno != EAGAIN)
			/* Keep reading: the peer may have sent more before it left. */
			fd_close(&link->out);
	}
	return fds[SLOT_IN].revents ? receive(link, err) : 0;
}
