/*
 * Writes, locks and reads the summaries of live runs. Runs in the `cordon` process.
 *
 * A summary is a list of KEY=VALUE entries that each end in a NUL. An empty entry ends the list,
 * because the file may still hold the rest of an earlier run's summary: see live.c.
 */
#include "sandbox/run/roster.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/net/allowlist.h"
#include "sandbox/run/live.h"

#define SUMMARY "summary"
#define FIRST_ENTRY "format=1"

enum { SUMMARY_LIMIT = 512 << 10, BLOCK_BYTES = 4096, COMMAND_WORDS = 16, WORD_BYTES = 200 };

/* The supervisor locks the whole file, and unlocks the second byte when the command has ended. */
enum locked_byte { BYTE_OF_RUN, BYTE_OF_COMMAND };

static struct flock lock_on(enum locked_byte byte, short type)
{
	return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };
}

static void put(struct buf *entries, const char *key, const char *value)
{
	if (!value)
		return;
	buf_printf(entries, "%s=%s", key, value);
	buf_add(entries, "", 1);
}

static void put_published(struct buf *entries, const struct port_pairs *pairs)
{
	list_foreach(pair, pairs)
		put(entries, "published", mem_printf("%u:%u", pair->host, pair->inside));
}

int roster_join(struct roster *self, const char *directory, const struct plan *plan,
		const json_t *command, struct error *err)
{
	const char *path = path_join(directory, SUMMARY);
	const struct strv words = json_to_strv(command);
	struct buf entries = { 0 };

	buf_add(&entries, FIRST_ENTRY, sizeof(FIRST_ENTRY));
	put(&entries, "id", plan->id);
	put(&entries, "state", dirs()->state);
	put(&entries, "started_at", clock_now());
	put(&entries, "workdir", plan->workdir);
	put(&entries, "agent", plan->vendor);
	for (size_t i = 0; i < words.count && i < COMMAND_WORDS; i++)
		put(&entries, "word", mem_printf("%.*s", WORD_BYTES, words.at[i]));
	put_published(&entries, &plan->published);
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0 || fd_write_all(fd, entries.data, entries.length + 1) < 0 ||
	    fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK, .l_whence = SEEK_SET }) < 0) {
		error_sys(err, "write", path);
		return dirs_unwritable(err);
	}
	*self = (struct roster){ fd_take(&fd), (off_t)entries.length };
	return 0;
}

/* The byte that ends the list is replaced last, so a reader sees all of `entries` or none. */
static void append(struct roster *self, const struct buf *entries)
{
	const ssize_t length = (ssize_t)entries->length;

	if (self->fd >= 0 && length &&
	    pwrite(self->fd, entries->data + 1, entries->length, self->end + 1) == length &&
	    pwrite(self->fd, entries->data, 1, self->end) == 1)
		self->end += length;
}

void roster_add_refusal(struct roster *self, const struct door_report *report)
{
	struct target target = { .port = report->port };
	struct buf entries = { 0 };

	memcpy(target.host, report->host, sizeof(target.host));
	const struct target_text rule = allow_suggest(&target);

	if (self->refused.count == ROSTER_HOST_LIMIT ||
	    allow_is_repeat(&self->refused, rule.text, report->role == DOOR_DNS))
		return;
	strv_push(&self->refused, mem_dup(rule.text));
	put(&entries, "refused", rule.text);
	append(self, &entries);
}

void roster_add_published(struct roster *self, const struct port_pairs *pairs)
{
	struct buf entries = { 0 };

	put_published(&entries, pairs);
	append(self, &entries);
}

void roster_command_ended(const struct roster *self)
{
	struct flock lock = lock_on(BYTE_OF_COMMAND, F_UNLCK);

	if (self->fd >= 0)
		(void)fcntl(self->fd, F_SETLK, &lock);
}

/* The next run may get this file, and a long one would then be read for nothing. */
void roster_leave(struct roster *self)
{
	if (self->fd >= 0 && self->end > BLOCK_BYTES)
		(void)!ftruncate(self->fd, 0);
	fd_close(&self->fd);
}

static struct port_pair pair_of(const char *text)
{
	char *rest;
	const uint16_t host = (uint16_t)strtoul(text, &rest, 10);

	return (struct port_pair){ .host = host,
				   .inside = *rest ? (uint16_t)strtoul(rest + 1, NULL, 10) : host };
}

static void take_entry(struct roster_run *run, char *key)
{
	char *value = strchr(key, '=');

	if (!value)
		return;
	*value++ = '\0';
	if (text_equal(key, "word"))
		strv_push(&run->command, value);
	else if (text_equal(key, "refused"))
		strv_push(&run->refused, value);
	else if (text_equal(key, "published"))
		list_push(&run->published, pair_of(value));
	else if (text_equal(key, "id"))
		run->id = value;
	else if (text_equal(key, "state"))
		run->state = value;
	else if (text_equal(key, "started_at"))
		run->started_at = value;
	else if (text_equal(key, "workdir"))
		run->workdir = value;
	else if (text_equal(key, "agent"))
		run->agent = value;
}

/*
 * Reads the summary in `directory`. Returns false unless a process holds `byte` of it.
 * A directory passes from one run to the next, which writes its summary before it locks. So the
 * lock is tested first: if its holder is another run, the id that is read afterwards is that run's.
 */
static bool read_summary(const char *directory, enum locked_byte byte, struct roster_run *run)
{
	static char bytes[SUMMARY_LIMIT];
	auto_close int fd =
		open(path_join(directory, SUMMARY), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct flock lock = lock_on(byte, F_RDLCK);

	if (fd < 0 || fcntl(fd, F_GETLK, &lock) < 0 || lock.l_type != F_WRLCK)
		return false;
	const ssize_t count = read(fd, bytes, sizeof(bytes));
	const size_t length = count > 0 ? (size_t)count : 0;
	char *text = mem_ndup(bytes, length);

	*run = (struct roster_run){ .pid = lock.l_pid > 0 ? lock.l_pid : 0 };
	if (!text_equal(text, FIRST_ENTRY))
		return false;
	for (size_t at = 0, size; at < length && (size = strlen(text + at)); at += size + 1)
		take_entry(run, text + at);
	return run->id && run->state && run->workdir &&
	       text_equal(run->id, text_after(path_name(directory), LIVE_PREFIX));
}

static int newer_first(const void *a, const void *b)
{
	const struct roster_run *one = a, *other = b;

	return strcmp(other->id, one->id);
}

/* scratch_list() skips this user's shared directory unless it has the mode that cordon gave it. */
static const char *shared_if_changed(void)
{
	const char *path = dirs_shared_scratch();
	struct stat status;

	return lstat(path, &status) == 0 && status.st_uid == geteuid() &&
			       (status.st_mode & ACCESSPERMS) != 0700
		       ? path
		       : NULL;
}

struct roster_runs roster_list(void)
{
	const struct strv directories = scratch_list();
	struct roster_runs runs = { .closed = shared_if_changed() };
	struct roster_run run;

	strv_foreach(directory, &directories) {
		if (!text_after(path_name(directory), LIVE_PREFIX))
			continue;
		if (read_summary(directory, BYTE_OF_RUN, &run)) {
			list_push(&runs, run);
			continue;
		}
		const char *summary = path_join(directory, SUMMARY);

		runs.has_leftovers = true;
		if (access(summary, R_OK) < 0 && errno == EACCES)
			runs.closed = access(directory, X_OK) < 0 ? directory : summary;
	}
	if (runs.count)
		qsort(runs.at, runs.count, sizeof(*runs.at), newer_first);
	return runs;
}

/* Returns the pid that holds `byte`, 0 if that is out of sight, or -1 if there is none. */
static pid_t holder_of(const char *id, enum locked_byte byte)
{
	const void *mark = mem_mark();
	const char *directory = live_directory(id);
	struct roster_run run;
	const pid_t pid = directory && read_summary(directory, byte, &run) ? run.pid : -1;

	mem_release(mark);
	return pid;
}

bool roster_has_command(const char *id)
{
	return holder_of(id, BYTE_OF_COMMAND) >= 0;
}

bool roster_has_run(const char *id)
{
	return holder_of(id, BYTE_OF_RUN) >= 0;
}

/*
 * The process is pinned first, and the lock is then tested again. If the same pid still holds it,
 * the pinned process is the supervisor, and not a later process that was given its pid.
 */
int roster_signal(const char *id, int number, struct error *err)
{
	const pid_t pid = holder_of(id, BYTE_OF_COMMAND);

	if (pid < 0)
		return 0;
	if (pid == 0)
		return error_set(
			err,
			"run %s was started in another pid namespace, such as a container; "
			"stop it from there",
			id);
	auto_close int pinned = process_pin(pid);

	if (pinned >= 0 && holder_of(id, BYTE_OF_COMMAND) != pid)
		return 0;
	if (pinned >= 0 && process_signal_pinned(pinned, pid, number) == 0)
		return 1;
	return errno == ESRCH ? 0 : error_sys(err, "signal", mem_printf("process %d", pid));
}
