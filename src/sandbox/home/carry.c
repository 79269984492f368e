/*
 * Keeps a seat's carried files up to date. Beside the seat, carried/DIGEST holds what was last
 * carried to each path, and carried.json lists those paths. Runs in the supervisor.
 */
#include "sandbox/home/carry.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/config/writable.h"
#include "sandbox/home/placeholders.h"

/* In carried.json, the value of a file that displaces the seat's own. Others have `true`. */
#define DISPLACES "displaces"

enum { LOCK_WAIT_MS = 60000 };

int carry_read(const char *path, const struct strv *agent_writable, struct buf *bytes,
	       struct error *err)
{
	struct path_links links = { 0 };
	const char *real = path_resolve(path, &links);

	if (!real)
		return errno_means_absent(errno) ? 0 : error_sys(err, "open", path);
	/* /proc/self/environ, for one, holds every key of the caller's. */
	if (path_within(real, "/proc"))
		return error_set(err, "it leads into /proc");
	list_foreach(link, &links)
		if (path_within_any(link->path, agent_writable) || writable_may_have_made(link))
			return error_set(
				err, "it leads through the link %s, which an agent could have made",
				link->path);
	/* A live run may have put a link on the way since, so none is followed now. */
	return file_read_beneath("/", real + 1, CARRY_FILE_LIMIT, bytes, err) < 0 ? -1 : 1;
}

static const char *record_path(const char *records, const char *name)
{
	return mem_printf("%s/carried/%s", records, digest_key(name));
}

static const char *base_path(const struct plan *plan, const char *name)
{
	return record_path(plan->seat_records, name);
}

const char *carry_last(const char *records, const char *name)
{
	struct buf text = { 0 };
	struct error ignored;

	return file_read(record_path(records, name), CARRY_FILE_LIMIT, &text, &ignored) == 0
		       ? buf_text(&text)
		       : NULL;
}

/* Where the seat's own file waits while a carried one displaces it. No run can reach it there. */
static const char *displaced_path(const char *records, const char *name)
{
	return mem_printf("%s.displaced", record_path(records, name));
}

const char *carry_own_text(const char *seat, const char *records, const char *name)
{
	struct buf text = { 0 };
	struct error ignored;

	if (file_read_beneath(path_join(records, "carried"),
			      path_name(displaced_path(records, name)), CARRY_FILE_LIMIT, &text,
			      &ignored) < 0 &&
	    file_read_beneath(seat, name, CARRY_FILE_LIMIT, &text, &ignored) < 0)
		return NULL;
	return text_equal(buf_text(&text), carry_last(records, name)) ? NULL : buf_text(&text);
}

/*
 * npm would take the lines after `[NAME]` for that section's, and it also ends a line at a CR.
 * `[HOST]:PORT` is a line of known_hosts.
 */
static bool has_section(const char *line)
{
	const struct strv parts = strv_split(line, '\r');

	strv_foreach(part, &parts)
		if (*part == '[' && !strstr(part, "]:"))
			return true;
	return false;
}

const char *carry_join_lines(const char *base, const char *in_seat, const char *original)
{
	const struct strv own = strv_split(in_seat, '\n');
	const struct strv carried =
		strv_split(mem_printf("%s\n%s", base ? base : "", original), '\n');
	struct buf joined = { 0 };

	if (own.count > CARRY_MERGE_LINE_LIMIT)
		return NULL;
	strv_foreach(line, &own) {
		if (!*line || strv_has(&carried, line))
			continue;
		if (has_section(line))
			return NULL;
		buf_printf(&joined, "%s\n", line);
	}
	buf_puts(&joined, original);
	return buf_text(&joined);
}

static int write_copy(struct seat *seat, int parent, const struct carried_file *file,
		      const struct buf *bytes, struct error *err)
{
	if (file_replace_at(parent, path_name(file->path), buf_text(bytes), bytes->length,
			    file->executable ? 0700 : 0600) < 0)
		return error_sys(err, "write", path_join(seat->plan->seat, file->path));
	return 0;
}

/*
 * Renews a file that the seat already has. `base` is what was last carried, or NULL. This happens
 * at every launch, so that a run cannot take a rule or a hook away from later runs.
 */
static int renew(struct seat *seat, int parent, const struct carried_file *file,
		 const struct buf *base, bool executable, struct error *err)
{
	struct buf own = { 0 }, merged = { 0 };
	const bool readable =
		file_read_beneath(seat->plan->seat, file->path, CARRY_FILE_LIMIT, &own, err) == 0;

	if (readable && buf_equal(&own, &file->bytes))
		return executable == file->executable ? 0
						      : write_copy(seat, parent, file, &own, err);
	/* An empty file has nothing to lose. */
	if (readable && (!own.length || (base && buf_equal(&own, base))))
		return write_copy(seat, parent, file, &file->bytes, err);
	/* A merge would not see what follows a NUL. */
	const char *text = readable && file->merge && strlen(buf_text(&own)) == own.length
				   ? file->merge(base ? buf_text(base) : NULL, buf_text(&own),
						 buf_text(&file->bytes))
				   : NULL;

	if (text && text_equal(text, buf_text(&own)))
		return 0;
	if (text)
		buf_puts(&merged, text);
	else if (seat_set_aside(seat, parent, file->path) < 0)
		return error_sys(err, "rename", path_join(seat->plan->seat, file->path));
	return write_copy(seat, parent, file, text ? &merged : &file->bytes, err);
}

static int refuse_shared(const char *name, struct error *err)
{
	return error_refuse(err, REFUSAL_RULE_UNENFORCEABLE,
			    "another run on this seat is using ~/%s with another --login; wait for "
			    "it, or use another --seat",
			    name);
}

/* Takes the seat's own file out of the run's reach, unless another run may be using it. */
static int displace(struct seat *seat, const char *name, bool alone, struct error *err)
{
	const struct plan *plan = seat->plan;
	const char *displaced = displaced_path(plan->seat_records, name);
	auto_close int parent = seat_open_parent(seat, name, false);
	struct stat status;

	if (parent < 0 || fstatat(parent, path_name(name), &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISREG(status.st_mode) || path_exists(base_path(plan, name)) ||
	    path_exists(displaced))
		return 0;
	if (!alone)
		return refuse_shared(name, err);
	return renameat(parent, path_name(name), AT_FDCWD, displaced) < 0
		       ? error_sys(err, "rename", path_join(plan->seat, name))
		       : 0;
}

static void put_back(struct seat *seat, const char *name)
{
	const char *displaced = displaced_path(seat->plan->seat_records, name);
	auto_close int parent = path_exists(displaced) ? seat_open_parent(seat, name, true) : -1;

	if (parent >= 0 && (seat_set_aside(seat, parent, name) == 0 || errno == ENOENT))
		(void)renameat(AT_FDCWD, displaced, parent, path_name(name));
}

static int carry_one(struct seat *seat, const struct carried_file *file, struct error *err)
{
	const char *record = base_path(seat->plan, file->path);
	auto_close int parent = seat_open_parent(seat, file->path, true);
	struct buf base = { 0 };
	struct stat status;

	if (parent < 0)
		return error_sys(err, "open", path_parent(path_join(seat->plan->seat, file->path)));
	const bool known = file_read(record, CARRY_FILE_LIMIT, &base, err) == 0;
	const bool present =
		fstatat(parent, path_name(file->path), &status, AT_SYMLINK_NOFOLLOW) == 0;

	if ((present ? renew(seat, parent, file, known ? &base : NULL, status.st_mode & S_IXUSR,
			     err)
		     : write_copy(seat, parent, file, &file->bytes, err)) < 0)
		return -1;
	if (known && buf_equal(&base, &file->bytes))
		return 0;
	return file_replace(record, buf_text(&file->bytes), file->bytes.length, 0600, err);
}

/* Removes the copy of a file that is no longer carried, unless the run has changed it. */
static void withdraw(struct seat *seat, const char *name)
{
	auto_close int parent = seat_open_parent(seat, name, false);
	struct buf base = { 0 }, own = { 0 };
	struct error ignored;

	if (parent >= 0 &&
	    file_read(base_path(seat->plan, name), CARRY_FILE_LIMIT, &base, &ignored) == 0 &&
	    file_read_beneath(seat->plan->seat, name, CARRY_FILE_LIMIT, &own, &ignored) == 0 &&
	    buf_equal(&own, &base))
		unlinkat(parent, path_name(name), 0);
	unlink(base_path(seat->plan, name));
	put_back(seat, name);
}

int carry_apply(struct seat *seat, bool alone, struct error *err)
{
	const struct plan *plan = seat->plan;
	const char *list = path_join(plan->seat_records, "carried.json");
	const char *name;
	const json_t *mark;

	if (!plan->carried.count && !path_exists(list))
		return 0;
	auto_close int lock = file_lock(path_join(plan->seat_records, "lock"), LOCK_WAIT_MS, err);

	if (lock < 0 || file_make_directories(path_join(plan->seat_records, "carried"), err) < 0)
		return -1;
	auto_json *before = json_load_file(list, 0, NULL);
	auto_json *now = json_object();

	list_foreach(file, &plan->carried) {
		json_object_set_new(now, file->path,
				    file->displaces ? json_string(DISPLACES) : json_true());
		/* Replacing the file would take a mount away from the other run. */
		if (!alone && placeholders_include(seat, file->path)) {
			strv_push(
				seat->notes,
				mem_printf("~/%s was not carried, because another run on this seat "
					   "has it granted; use --seat to keep them apart",
					   file->path));
			continue;
		}
		if ((file->displaces && displace(seat, file->path, alone, err) < 0) ||
		    carry_one(seat, file, err) < 0)
			return -1;
		if (file->withdrawn)
			withdraw(seat, file->path);
	}
	json_object_foreach(before, name, mark) {
		if (json_object_get(now, name))
			continue;
		if (alone)
			withdraw(seat, name);
		else if (json_is_string(mark))
			return refuse_shared(name, err);
		else
			json_object_set_new(now, name, json_true());
	}
	const char *text = json_line(now);

	return json_equal(before, now) ? 0 : file_replace(list, text, strlen(text), 0600, err);
}

int carry_check_shared(const struct plan *plan, struct error *err)
{
	auto_json *listed = json_load_file(path_join(plan->seat_records, "carried.json"), 0, NULL);
	const char *name;
	const json_t *unused;

	json_object_foreach(listed, name, unused)
		if (!plan->carries && path_exists(base_path(plan, name)))
			return error_refuse(
				err, REFUSAL_RULE_UNENFORCEABLE,
				"--carry none cannot take ~/%s away while another run is "
				"using this seat; wait for it, or use another --seat",
				name);
	return 0;
}
