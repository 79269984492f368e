/*
 * Each entry of the list is a NUL, a letter for its type ('d', 'f' or 'l'), and a path relative to
 * the seat. Runs in the supervisor.
 */
#include "sandbox/home/placeholders.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

enum { LIST_LIMIT = 16 << 20 };

static char type_of(const struct stat *status)
{
	return S_ISDIR(status->st_mode) ? 'd' : S_ISLNK(status->st_mode) ? 'l' : 'f';
}

/* A run that had no mount there may have put files of its own in the place, and those stay. */
static void remove_if_unused(struct seat *seat, char type, const char *name)
{
	auto_close int parent = seat_open_parent(seat, name, false);
	struct stat status;

	if (parent >= 0 && fstatat(parent, path_name(name), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    type_of(&status) == type && (type != 'f' || status.st_size == 0))
		unlinkat(parent, path_name(name), type == 'd' ? AT_REMOVEDIR : 0);
}

static struct strv read_list(const struct seat *seat)
{
	struct buf text = { 0 };
	struct strv entries = { 0 };
	struct error ignored; /* At worst, an empty file or directory stays in the seat. */

	file_read(path_join(seat->plan->seat_records, PLACEHOLDERS_LIST), LIST_LIMIT, &text,
		  &ignored);
	for (size_t at = 0; at < text.length; at += strlen(&text.data[at]) + 1)
		if (strlen(&text.data[at]) > 1)
			strv_push(&entries, &text.data[at]);
	return entries;
}

bool placeholders_include(const struct seat *seat, const char *name)
{
	const struct strv entries = read_list(seat);

	strv_foreach(entry, &entries)
		if (text_equal(entry + 1, name))
			return true;
	return false;
}

static bool needs_place(const struct plan *plan, const char *path)
{
	if (plan->seat_at_home)
		return plan_is_in_seat(plan, path);
	return path_within(path_parent(path), plan->real_home) &&
	       !text_equal(plan->real_home, "/") && !plan_rule_above(plan, path) &&
	       !path_within(path, path_parent(plan->seat_records)) &&
	       !text_equal(path, plan->temporary);
}

static int add_to_list(int list, char type, const char *name)
{
	struct buf entry = { 0 };

	buf_add(&entry, "", 1);
	buf_printf(&entry, "%c%s", type, name);
	return fd_write_all(list, entry.data, entry.length);
}

/* Whether the plan has a mount point at or beneath the seat's directory `name`. */
static bool is_needed(const struct plan *plan, const char *name)
{
	const char *directory = path_join(plan->real_home, name);

	list_foreach(rule, &plan->rules)
		if (plan->seat_at_home && S_ISDIR(rule->mode) &&
		    path_within(rule->path, directory) && needs_place(plan, rule->path))
			return true;
	return false;
}

/*
 * Removes the placeholders if no other run is using the seat, and returns whether that is so.
 * Freeing a disk block can take milliseconds, and the next run is likely to have the same plan. So
 * the directories that this plan needs are kept, and so is the first byte of the list.
 */
static bool remove_if_alone(struct seat *seat, int list)
{
	struct strv kept = { 0 };

	if (flock(list, LOCK_EX | LOCK_NB) < 0)
		return false;
	const struct strv entries = read_list(seat);

	/* In reverse, so that a directory is empty by the time that its turn comes. */
	for (size_t i = entries.count; i-- > 0;)
		if (*entries.at[i] == 'd' && is_needed(seat->plan, entries.at[i] + 1))
			strv_push_once(&kept, entries.at[i] + 1);
		else
			remove_if_unused(seat, *entries.at[i], entries.at[i] + 1);
	if (kept.count == entries.count || ftruncate(list, 1) < 0)
		return true;
	for (size_t i = kept.count; i-- > 0;)
		add_to_list(list, 'd', kept.at[i]);
	return true;
}

int placeholders_open(struct seat *seat, bool *alone, struct error *err)
{
	const char *path = path_join(seat->plan->seat_records, PLACEHOLDERS_LIST);
	auto_close int list = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	if (list < 0)
		return error_sys(err, "open", path);
	*alone = remove_if_alone(seat, list);
	/* This waits only while another run removes placeholders. */
	return flock(list, LOCK_SH) < 0 ? error_sys(err, "flock", path) : fd_take(&list);
}

static bool is_in_place(int parent, const char *leaf, const struct stat *status, char type,
			const char *target)
{
	return type_of(status) == type &&
	       (!target || text_equal(path_read_link(parent, leaf), target));
}

static int create(int parent, const char *leaf, char type, const char *target)
{
	if (target)
		return symlinkat(target, parent, leaf);
	if (type == 'd')
		return mkdirat(parent, leaf, 0700);
	auto_close int fd = openat(parent, leaf, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? -1 : 0;
}

/* Makes the place of the host's `path`. `target` is the text of a link, or NULL. */
static int make(struct seat *seat, int list, const char *path, char type, const char *target)
{
	const char *name = path + strlen(seat->plan->real_home) + 1, *leaf = path_name(path);
	size_t listed = seat->created.count;
	auto_close int parent = seat_open_parent(seat, name, true);
	struct stat status;

	if (parent < 0)
		return -1;
	for (; listed < seat->created.count; listed++)
		if (add_to_list(list, 'd', seat->created.at[listed]) < 0)
			return -1;
	if (fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) == 0) {
		/* A link is only a convenience, so the seat's own file keeps its name. */
		if (!seat->plan->seat_at_home || is_in_place(parent, leaf, &status, type, target))
			return 0;
		if (seat_set_aside(seat, parent, name) < 0)
			return -1;
	}
	if (add_to_list(list, type, name) < 0)
		return -1;
	return create(parent, leaf, type, target) < 0 && errno != EEXIST ? -1 : 0;
}

static int cannot_make(const struct plan *plan, const char *path, struct error *err)
{
	const char *place = mem_printf("%s%s", plan->seat, path + strlen(plan->real_home));

	error_sys(err, "create", place);
	error_advise(err, "the run's home needs it, so repair the directories on the way, or use "
			  "another --seat");
	return error_as(err, REFUSAL_STATE_UNWRITABLE);
}

int placeholders_make(struct seat *seat, int list, struct error *err)
{
	const struct plan *plan = seat->plan;

	list_foreach(rule, &plan->rules) {
		const char type = !plan->seat_at_home ? 'l' : S_ISDIR(rule->mode) ? 'd' : 'f';

		if (needs_place(plan, rule->path) &&
		    make(seat, list, rule->path, type, type == 'l' ? rule->path : NULL) < 0)
			return cannot_make(plan, rule->path, err);
	}
	list_foreach(link, &plan->links)
		if (needs_place(plan, link->path) &&
		    make(seat, list, link->path, 'l',
			 plan->seat_at_home ? link->target : link->path) < 0)
			return cannot_make(plan, link->path, err);
	return 0;
}

struct pins placeholders_pin(struct seat *seat)
{
	const struct plan *plan = seat->plan;
	struct pins pins = { 0 };

	list_foreach(rule, &plan->rules) {
		if (!S_ISDIR(rule->mode) || !plan->seat_at_home || !needs_place(plan, rule->path))
			continue;
		auto_close int parent =
			seat_open_parent(seat, rule->path + strlen(plan->real_home) + 1, false);
		const int fd = openat(parent, path_name(rule->path),
				      O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

		if (fd >= 0)
			list_push(&pins, (struct pin){ rule->path, fd });
	}
	return pins;
}

struct strv placeholders_lost(const struct pins *pins)
{
	struct strv lost = { 0 };
	struct stat status;

	list_foreach(pin, pins)
		if (fstat(pin->fd, &status) == 0 && status.st_nlink == 0)
			strv_push(&lost, pin->path);
	return lost;
}

void placeholders_close(struct seat *seat, int *list)
{
	if (*list >= 0)
		remove_if_alone(seat, *list);
	fd_close(list);
}
