/* Writes, reads and prunes the journal files, in the supervisor. */
#include "sandbox/journal/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/json_bounded.h"
#include "base/path.h"
#include "base/text.h"

#define SUFFIX ".jsonl"

enum { PRUNE_EVERY_SECONDS = 3600, DAY_SECONDS = 86400 };

struct journal {
	int fd; /* The supervisor holds a flock() on it until the run is over. */
	const char *path;
};

static const char *journal_path(const char *id)
{
	return mem_printf("%s/runs/%s" SUFFIX, dirs()->state, id);
}

/*
 * There is no fsync(). A written line survives a crash of cordon, which is the case that matters,
 * but may not survive a crash of the machine.
 */
int journal_append(struct journal *journal, const char *event, json_t *fields, struct error *err)
{
	auto_json *owned = fields;

	if (!journal)
		return 0;
	const void *mark = mem_mark();
	auto_json *entry = json_pack("{ssss}", "event", event, "at", clock_now());

	json_object_update_missing(entry, owned);
	const char *line = mem_printf("%s\n", json_line(entry));
	const int result = fd_write_all(journal->fd, line, strlen(line));

	if (result < 0)
		error_sys(err, "write", journal->path);
	mem_release(mark);
	return result < 0 ? dirs_unwritable(err) : 0;
}

struct journal *journal_create(const char *id, json_t *start, struct error *err)
{
	struct journal *journal = mem_alloc(sizeof(*journal));
	auto_json *fields = json_pack("{siss}", "format", JOURNAL_FORMAT, "id", id);

	json_object_update_new(fields, start);
	if (!dirs_state("runs", err))
		return NULL;
	journal->path = journal_path(id);
	journal->fd = open(journal->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
	if (journal->fd < 0) {
		error_sys(err, "open", journal->path);
		dirs_unwritable(err);
		return NULL;
	}
	flock(journal->fd, LOCK_EX);
	if (journal_append(journal, "start", json_incref(fields), err) == 0)
		return journal;
	unlink(journal->path);
	journal_close(journal);
	return NULL;
}

void journal_close(struct journal *journal)
{
	if (journal)
		fd_close(&journal->fd);
}

struct strv journal_list(void)
{
	const struct strv names = file_list(path_join(dirs()->state, "runs"));
	struct strv ids = { 0 };

	strv_foreach(name, &names)
		if (text_ends(name, SUFFIX))
			strv_push(&ids, mem_ndup(name, strlen(name) - strlen(SUFFIX)));
	return ids;
}

/* A run is live while its supervisor holds the lock, which the kernel releases if it dies. */
static bool is_running(const char *path)
{
	auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

/*
 * Merges a "start" or "end" event into `run`, and appends any other event to its "events". Returns
 * false if `entry` is no event.
 */
static bool fold(json_t *run, json_t *entry)
{
	static const char *const not_merged[] = { "at", "event", "events", "id", "damage" };
	const char *event = json_text_at(entry, "event");
	const bool start = text_equal(event, "start"), end = text_equal(event, "end");

	if (!event || (end && json_object_get(entry, "ending") && !json_text_at(entry, "ending")))
		return false;
	if (!start && !end)
		return json_array_append(json_object_get(run, "events"), entry) == 0;
	if (json_text_at(entry, "at"))
		json_object_set(run, start ? "started_at" : "ended_at",
				json_object_get(entry, "at"));
	for (size_t i = 0; i < COUNT(not_merged); i++)
		json_object_del(entry, not_merged[i]);
	return json_object_update(run, entry) == 0;
}

/* Folds every line of `text` into `run`, and sets its "ending" and any "damage". */
static void fold_lines(json_t *run, const struct buf *text, bool running)
{
	size_t allowance = json_allowance(text->length), garbled = 0;
	struct strv damage = { 0 };
	struct error ignored;
	bool cut = false;

	for (const char *at = buf_text(text), *end = at + text->length; at < end;) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));
		const char *next = newline ? newline + 1 : end;
		const void *mark = mem_mark();
		auto_json *entry =
			json_load_within(at, (size_t)(next - at), 0, &allowance, &ignored);

		if (!fold(run, entry)) {
			garbled += newline != NULL;
			cut = !newline;
		}
		mem_release(mark);
		at = next;
	}
	if (garbled)
		strv_push(&damage, mem_printf("%zu of its lines cannot be read", garbled));
	/* A live run may be in the middle of writing a line, even its first. */
	if (cut && !running)
		strv_push(&damage, "its last line is cut short");
	if (!running && !json_object_size(json_object_get(run, "plan")))
		strv_push(&damage, "the command and its sandbox are unknown");
	if (damage.count)
		json_object_set_new(run, "damage", json_text(strv_join(&damage, "; ")));
	if (!json_text_at(run, "ending"))
		json_object_set_new(run, "ending",
				    json_text(running	? "running"
					      : garbled ? "unknown"
							: "cut"));
}

json_t *journal_read(const char *id, struct error *err)
{
	const char *path = journal_path(text_is_name(id) ? id : "-");
	/*
	 * Test the lock before reading. A run writes its end before it unlocks, so a run that ends
	 * in between is never reported as cut.
	 */
	const bool running = is_running(path);
	struct buf text = { 0 };

	if (file_read(path, JOURNAL_SIZE_LIMIT, &text, err) < 0)
		return NULL;
	auto_json *run = json_pack("{sssns[]}", "id", id, "ending", "events");

	fold_lines(run, &text, running);
	if (json_integer_value(json_object_get(run, "format")) <= JOURNAL_FORMAT)
		return json_incref(run);
	error_set(err, "%s has a newer format than %d; upgrade cordon to read it", path,
		  JOURNAL_FORMAT);
	return NULL;
}

int journal_open(const char *id, struct error *err)
{
	const char *path = journal_path(text_is_name(id) ? id : "-");
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? error_sys(err, "open", path) : fd;
}

void journal_prune(void)
{
	const char *stamp = path_join(dirs()->state, "runs/.pruned");
	const time_t now = time(NULL);
	struct stat status;
	struct error ignored;

	if (stat(stamp, &status) == 0 && now - status.st_mtime < PRUNE_EVERY_SECONDS)
		return;
	file_replace(stamp, "", 0, 0600, &ignored);
	const struct strv ids = journal_list();

	for (size_t i = 0; i < ids.count; i++) {
		const char *path = journal_path(ids.at[i]);
		const bool old = stat(path, &status) == 0 &&
				 now - status.st_mtime > (time_t)JOURNAL_KEEP_DAYS * DAY_SECONDS;

		if ((old || ids.count - i > JOURNAL_KEEP_COUNT) && !is_running(path))
			unlink(path);
	}
}
