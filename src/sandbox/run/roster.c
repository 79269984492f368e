/* Writes, locks and reads the summaries of live runs. Runs in the `cordon` process. */
#include "sandbox/run/roster.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/fd.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/run/live.h"

#define SUMMARY "summary"

enum { ROSTER_FORMAT = 1, SUMMARY_LIMIT = 64 << 10, COMMAND_WORDS = 16, WORD_BYTES = 200 };

/* The supervisor locks the whole file, and unlocks the second byte when the command has ended. */
enum locked_byte { BYTE_OF_RUN, BYTE_OF_COMMAND };

static struct flock lock_on(enum locked_byte byte, short type)
{
	return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };
}

static json_t *start_of_command(const json_t *words)
{
	json_t *start = json_array();

	for (size_t i = 0; i < json_array_size(words) && i < COMMAND_WORDS; i++) {
		const char *word = json_string_value(json_array_get(words, i));

		json_array_append_new(start, json_text(mem_printf("%.*s", WORD_BYTES, word)));
	}
	return start;
}

/* The file may hold an earlier run's summary. A NUL ends the new one, as in live.c. */
int roster_join(const char *directory, const char *id, const json_t *plan, struct error *err)
{
	static const char *const kept[] = { "workdir", "vendor", "publish", "published" };
	const char *path = path_join(directory, SUMMARY);
	json_t *part =
		json_pack("{so}", "command", start_of_command(json_object_get(plan, "command")));

	for (size_t i = 0; i < COUNT(kept); i++)
		json_object_set(part, kept[i], json_object_get(plan, kept[i]));
	auto_json *summary = json_pack("{sissso}", "format", ROSTER_FORMAT, "id", id, "plan", part);
	const char *text = json_line(summary);
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd >= 0 && fd_write_all(fd, text, strlen(text) + 1) == 0 &&
	    fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK, .l_whence = SEEK_SET }) == 0)
		return fd_take(&fd);
	error_sys(err, "write", path);
	return dirs_unwritable(err);
}

void roster_command_ended(int fd)
{
	struct flock lock = lock_on(BYTE_OF_COMMAND, F_UNLCK);

	if (fd >= 0)
		(void)fcntl(fd, F_SETLK, &lock);
}

/*
 * Returns the summary in `directory` with the "pid" that holds `byte`, or NULL if none does.
 * A directory passes from one run to the next, which writes its summary before it locks. So the
 * lock is tested first: if its holder is another run, the id that is read afterwards is that run's.
 */
static json_t *read_summary(const char *directory, enum locked_byte byte)
{
	static char text[SUMMARY_LIMIT];
	const char *id = text_after(path_name(directory), LIVE_PREFIX);
	auto_close int fd =
		open(path_join(directory, SUMMARY), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct flock lock = lock_on(byte, F_RDLCK);

	if (fd < 0 || fcntl(fd, F_GETLK, &lock) < 0 || lock.l_type != F_WRLCK)
		return NULL;
	const ssize_t length = read(fd, text, sizeof(text));
	auto_json *summary =
		length > 0 ? json_loadb(text, strnlen(text, (size_t)length), 0, NULL) : NULL;

	if (!text_equal(json_text_at(summary, "id"), id))
		return NULL;
	json_object_del(summary, "format");
	json_object_set_new(summary, "pid",
			    lock.l_pid > 0 ? json_integer(lock.l_pid) : json_null());
	return json_incref(summary);
}

static int newer_first(const void *a, const void *b)
{
	return strcmp(path_name(*(const char *const *)b), path_name(*(const char *const *)a));
}

json_t *roster_list(void)
{
	const struct strv directories = scratch_list();
	json_t *runs = json_array();

	if (directories.count)
		qsort((void *)directories.at, directories.count, sizeof(*directories.at),
		      newer_first);
	strv_foreach(directory, &directories)
		if (text_after(path_name(directory), LIVE_PREFIX))
			json_array_append_new(runs, read_summary(directory, BYTE_OF_RUN));
	return runs;
}

/* Returns the pid of the run's supervisor, 0 if that is out of sight, or -1 if there is none. */
static pid_t supervisor_of(const char *id)
{
	const struct strv directories = scratch_list();

	strv_foreach(directory, &directories) {
		const bool named = text_equal(text_after(path_name(directory), LIVE_PREFIX), id);
		auto_json *summary = named ? read_summary(directory, BYTE_OF_COMMAND) : NULL;

		if (summary)
			return (pid_t)json_integer_value(json_object_get(summary, "pid"));
	}
	return -1;
}

bool roster_has(const char *id)
{
	const void *mark = mem_mark();
	const bool found = supervisor_of(id) >= 0;

	mem_release(mark);
	return found;
}

/*
 * The process is pinned first, and the lock is then tested again. If the same pid still holds it,
 * the pinned process is the supervisor, and not a later process that was given its pid.
 */
int roster_signal(const char *id, int number, struct error *err)
{
	const pid_t pid = supervisor_of(id);

	if (pid < 0)
		return 0;
	if (pid == 0)
		return error_set(
			err,
			"run %s was started in another pid namespace, such as a container; "
			"stop it from there",
			id);
	auto_close int pinned = process_pin(pid);

	if (pinned >= 0 && supervisor_of(id) != pid)
		return 0;
	if (pinned >= 0 && process_signal_pinned(pinned, pid, number) == 0)
		return 1;
	return errno == ESRCH ? 0 : error_sys(err, "signal", mem_printf("process %d", pid));
}
