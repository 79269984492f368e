/* Writes and reads the journal files, in the supervisor. */
#include "sandbox/journal/journal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/json_bounded.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/journal/audit.h"
#include "sandbox/journal/chain.h"

#define SUFFIX ".jsonl"

struct journal {
	int fd; /* The supervisor holds a flock() on it until the run is over. */
	const char *id, *path;
	off_t size;
	struct seal seal; /* The digest of the last line. */
};

const char *journal_path(const char *id)
{
	return mem_printf("%s/runs/%s" SUFFIX, dirs()->state, text_is_name(id) ? id : "-");
}

const char *journal_imported_path(const char *id)
{
	return mem_printf("%s/imported/%s" SUFFIX, dirs()->state, text_is_name(id) ? id : "-");
}

/* Returns a new entry with the members of `fields`, whose reference it takes. */
static json_t *new_entry(const char *event, json_t *fields)
{
	json_t *entry = json_pack("{ssss}", "event", event, "at", clock_now());

	json_object_update_missing(entry, fields);
	json_decref(fields);
	return entry;
}

/*
 * There is no fsync(). A written line survives a crash of cordon, which is the case that matters,
 * but may not survive a crash of the machine.
 */
static int write_entry(struct journal *journal, const json_t *entry, struct error *err)
{
	struct seal seal = journal->seal;
	const char *line = seal_line(entry, &seal);

	if (fd_write_all(journal->fd, line, strlen(line)) < 0) {
		error_sys(err, "write", journal->path);
		/* Part of a line, with other lines after it, would look like an edit. */
		if (ftruncate(journal->fd, journal->size) < 0)
			error_advise(err, "part of a line is left in it");
		return dirs_unwritable(err);
	}
	journal->size += (off_t)strlen(line);
	journal->seal = seal;
	return 0;
}

static json_t *link_of(const struct journal *journal)
{
	return json_pack("{ssss}", "run", journal->id, "journal", journal->seal.hex);
}

/* A line comes before its link, so a cordon that is killed never leaves a link without its line. */
int journal_append(struct journal *journal, const char *event, json_t *fields, struct error *err)
{
	static const char *const linked[] = { "allow", "end", "explain", NULL };

	if (!journal) {
		json_decref(fields);
		return 0;
	}
	const void *mark = mem_mark();
	auto_json *entry = new_entry(event, fields);
	int result = write_entry(journal, entry, err);

	if (result == 0) {
		if (text_index(linked, event) >= 0)
			result = chain_add(event, link_of(journal), NULL, err);
		audit_log_entry(journal->id, entry, &journal->seal);
	}
	mem_release(mark);
	return result;
}

/* The start names the link before its own, so both are written under one hold of the lock. */
static int write_start(struct journal *journal, json_t *entry, struct error *err)
{
	struct chain chain;

	if (chain_lock(&chain, err) < 0)
		return -1;
	json_object_set_new(entry, "previous", json_text(chain.head.hex));
	const int result = write_entry(journal, entry, err) < 0
				   ? -1
				   : chain_append(&chain, "start", link_of(journal), err);

	fd_close(&chain.fd);
	return result;
}

struct journal *journal_create(const char *id, json_t *start, struct error *err)
{
	struct journal *journal = mem_alloc(sizeof(*journal));
	auto_json *entry =
		new_entry("start", json_pack("{siss}", "format", JOURNAL_FORMAT, "id", id));

	json_object_update_new(entry, start);
	if (!dirs_state("runs", err))
		return NULL;
	journal->id = id;
	journal->path = journal_path(id);
	journal->fd = open(journal->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
	if (journal->fd < 0) {
		error_sys(err, "open", journal->path);
		dirs_unwritable(err);
		return NULL;
	}
	flock(journal->fd, LOCK_EX);
	if (write_start(journal, entry, err) == 0) {
		audit_log_entry(id, entry, &journal->seal);
		return journal;
	}
	unlink(journal->path);
	journal_close(journal);
	return NULL;
}

void journal_close(struct journal *journal)
{
	if (journal)
		fd_close(&journal->fd);
}

static struct strv list_in(const char *directory)
{
	const struct strv names = file_list(path_join(dirs()->state, directory));
	struct strv ids = { 0 };

	strv_foreach(name, &names)
		if (text_ends(name, SUFFIX))
			strv_push(&ids, mem_ndup(name, strlen(name) - strlen(SUFFIX)));
	return ids;
}

struct strv journal_list(void)
{
	return list_in("runs");
}

struct strv journal_list_all(void)
{
	const struct strv imported = list_in("imported");
	struct strv ids = journal_list();

	strv_foreach(id, &imported)
		if (!path_exists(journal_path(id)))
			strv_push(&ids, id);
	strv_sort(&ids);
	return ids;
}

/* A run is live while its supervisor holds the lock, which the kernel releases if it dies. */
bool journal_is_live(const char *id)
{
	auto_close int fd = open(journal_path(id), O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0 && lock_is_held(fd);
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
	if (!start && !end) {
		json_object_del(entry, "digest");
		return json_array_append(json_object_get(run, "events"), entry) == 0;
	}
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

/* Takes the first line off an imported run's `text`, and returns a new reference to it, or NULL. */
static json_t *take_arrival(struct buf *text)
{
	const char *newline = memchr(buf_text(text), '\n', text->length);
	const size_t length = newline ? (size_t)(newline + 1 - text->data) : 0;
	json_t *arrival = json_loadb(buf_text(text), length, 0, NULL);

	if (length)
		*text = (struct buf){ text->data + length, text->length - length };
	return arrival;
}

json_t *journal_read(const char *id, struct error *err)
{
	const char *path = journal_path(id);
	/*
	 * Test the lock before reading. A run writes its end before it unlocks, so a run that ends
	 * in between is never reported as cut.
	 */
	const bool running = journal_is_live(id),
		   imported = !path_exists(path) && path_exists(journal_imported_path(id));
	struct buf text = { 0 };

	if (imported)
		path = journal_imported_path(id);
	if (file_read(path, JOURNAL_SIZE_LIMIT, &text, err) < 0)
		return NULL;
	auto_json *run = json_pack("{sssnsns[]}", "id", id, "ending", "previous", "events");
	auto_json *arrival = imported ? take_arrival(&text) : NULL;

	fold_lines(run, &text, running);
	if (json_is_true(json_object_get(arrival, "live")) &&
	    text_equal(json_text_at(run, "ending"), "cut"))
		json_object_set_new(run, "ending", json_text("unknown"));
	/* What the import established outranks what the journal says of itself. */
	json_object_update(run, arrival);
	if (json_integer_at(run, "format") <= JOURNAL_FORMAT)
		return json_incref(run);
	error_set(err, "%s has a newer format than %d; upgrade cordon to read it", path,
		  JOURNAL_FORMAT);
	return NULL;
}

int journal_open(const char *id, struct error *err)
{
	const char *path = journal_path(id);
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? error_sys(err, "open", path) : fd;
}
