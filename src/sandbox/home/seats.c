/* Lists and removes seats. Whatever is inside one is hostile. Runs in the `cordon` process. */
#include "sandbox/home/seats.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/config/seat.h"
#include "sandbox/home/placeholders.h"
#include "sandbox/journal/journal.h"

/* In the seat's records: the path of the workspace that the seat belongs to. */
#define WORKSPACE "workspace"
/* And the directories that held that workspace: see parents_of(). */
#define PARENTS "parents"

/* What tools fetch or build again by themselves. */
static const char *const caches[] = { ".cache", ".npm/_cacache" };

/* Returns a word that tells the directory `path` from one on another disk, or NULL. */
static const char *identity_of(const char *path)
{
	struct statvfs disk;
	struct stat status;

	if (stat(path, &status) < 0 || statvfs(path, &disk) < 0)
		return NULL;
	return digest_key(mem_printf("%llx:%llx:%s", (unsigned long long)disk.f_fsid,
				     (unsigned long long)status.st_ino, path));
}

/* The identities of the directories above `workspace`, as far as they are on its disk. */
static const char *parents_of(const char *workspace)
{
	struct strv identities = { 0 };
	struct stat own, above;

	if (stat(workspace, &own) < 0)
		return "";
	for (const char *at = workspace; at[1];) {
		at = path_parent(at);
		const char *identity = identity_of(at);

		if (!identity || stat(at, &above) < 0 || above.st_dev != own.st_dev)
			break;
		strv_push(&identities, identity);
	}
	return strv_join(&identities, "\n");
}

/* A failure only means that `cordon seat list` knows less. */
void seats_mark_used(const struct plan *plan, int lock)
{
	const char *record = path_join(plan->seat_records, WORKSPACE);
	struct error ignored;

	(void)futimens(lock, NULL);
	if (plan->vendor || path_exists(record))
		return;
	const char *parents = parents_of(plan->workdir);

	if (file_replace(path_join(plan->seat_records, PARENTS), parents, strlen(parents), 0600,
			 &ignored) == 0)
		file_replace(record, plan->workdir, strlen(plan->workdir), 0600, &ignored);
}

/* A launch resolves the seat's path first, so the records lie beside the real directory. */
static const char *real_path(const struct stored_seat *seat)
{
	const char *real = path_resolve(seat->path, NULL);

	return real ? real : seat->path;
}

static const char *record_of(const struct stored_seat *seat, const char *name)
{
	return path_join(seat_records_path(real_path(seat)), name);
}

/*
 * Every run holds a shared lock on this file: see placeholders.h. Returns a descriptor that holds
 * it alone, or -1 with errno. That is ENOENT for a seat that only an older cordon has used.
 */
static int lock_seat(const struct stored_seat *seat)
{
	auto_close int fd = open(record_of(seat, PLACEHOLDERS_LIST), O_RDWR | O_CLOEXEC);

	return fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 ? -1 : fd_take(&fd);
}

static bool is_real_directory(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* A workspace's directory of seats is named by the digest of its path: see seat_path(). */
static void take_workspace(struct stored_seat *seat, const char *workspace)
{
	if (!seat->vendor && workspace && text_ends(path_parent(seat->path), digest_key(workspace)))
		seat->workspace = mem_dup(workspace);
}

/* Returns false if the seat's records do not tell all. */
static bool read_records(struct stored_seat *seat)
{
	auto_close int lock = lock_seat(seat);
	const bool has_lock = lock >= 0 || errno != ENOENT;
	struct stat status;

	seat->in_use = has_lock && lock < 0;
	if (stat(record_of(seat, PLACEHOLDERS_LIST), &status) == 0 ||
	    lstat(seat->path, &status) == 0)
		seat->used_ms = (int64_t)status.st_mtime * 1000;
	take_workspace(seat, file_text(record_of(seat, WORKSPACE)));
	return has_lock && (seat->vendor || seat->workspace);
}

/* An older cordon kept no records beside a seat, so only its journals tell of that seat. */
static void read_journals(struct stored_seats *seats)
{
	const struct strv ids = journal_list();
	auto_json *uses = json_object();
	struct error ignored;

	strv_foreach(id, &ids) {
		const void *mark = mem_mark();
		auto_json *run = journal_read(id, &ignored);
		const json_t *plan = json_object_get(run, "plan");
		const char *seat = json_text_at(plan, "seat");

		if (seat && !json_is_true(json_object_get(json_object_get(uses, seat), "live")))
			json_object_set_new(
				uses, seat,
				json_pack("{ss?sb}", "workdir", json_text_at(plan, "workdir"),
					  "live",
					  text_equal(json_text_at(run, "ending"), "running")));
		mem_release(mark);
	}
	list_foreach(seat, seats) {
		const json_t *use = json_object_get(uses, real_path(seat));

		take_workspace(seat, json_text_at(use, "workdir"));
		seat->in_use |= json_is_true(json_object_get(use, "live"));
	}
}

static int list_kind(const char *kind, struct stored_seats *seats, struct error *err)
{
	const char *top =
		path_resolve_missing(mem_printf("%s/seats/%s", dirs()->state, kind), NULL);
	struct strv owners = { 0 };

	if (!top)
		return error_sys(err, "resolve", dirs()->state);
	if (file_list_checked(top, &owners, err) < 0)
		return -1;
	strv_foreach(owner, &owners) {
		const char *directory = path_join(top, owner);
		struct strv names = { 0 };

		if (is_real_directory(directory) && file_list_checked(directory, &names, err) < 0)
			return -1;
		strv_foreach(name, &names)
			if (text_is_name(name))
				list_push(seats, (struct stored_seat){ path_join(owner, name),
								       path_join(directory, name),
								       text_equal(kind, "vendors")
									       ? owner
									       : NULL });
	}
	return 0;
}

int seats_list(struct stored_seats *seats, struct error *err)
{
	bool complete = true;

	*seats = (struct stored_seats){ 0 };
	if (list_kind("vendors", seats, err) < 0 || list_kind("workspaces", seats, err) < 0)
		return -1;
	list_foreach(seat, seats)
		complete &= read_records(seat);
	if (!complete)
		read_journals(seats);
	return 0;
}

/*
 * A workspace on a disk that is not mounted only looks deleted. So it counts as deleted only if the
 * nearest directory that is left above it is the very one that held it.
 */
bool seats_workspace_is_gone(const struct stored_seat *seat)
{
	struct stat status;

	if (!seat->workspace || lstat(seat->workspace, &status) == 0 || !errno_means_absent(errno))
		return false;
	const char *parents = file_text(record_of(seat, PARENTS));
	const char *above = path_parent(seat->workspace);

	/* An older cordon kept no such record. An unused mount point is empty, as a rule. */
	if (!parents)
		return file_list(above).count;
	while (above[1] && !path_exists(above))
		above = path_parent(above);
	const char *identity = identity_of(above);

	return identity && strstr(parents, identity);
}

struct strv seats_caches(const struct stored_seat *seat)
{
	struct strv found = { 0 };

	for (size_t i = 0; i < COUNT(caches); i++) {
		const char *path = path_join(seat->path, caches[i]);

		if (text_equal(path_resolve(path, NULL), path) && is_real_directory(path))
			strv_push(&found, path);
	}
	return found;
}

/* Sets `*lock`, which stays -1 for a seat that has no records. */
static int claim(const struct stored_seat *seat, int *lock, struct error *err)
{
	if (!seat->in_use && ((*lock = lock_seat(seat)) >= 0 || errno == ENOENT))
		return 0;
	if (!seat->in_use && errno != EWOULDBLOCK)
		return error_sys(err, "lock", record_of(seat, PLACEHOLDERS_LIST));
	error_set(err, "%s is in use by a live run; see `cordon ps`, and `cordon stop`",
		  seat->name);
	err->errnum = EBUSY;
	return -1;
}

int seats_remove(const struct stored_seat *seat, struct error *err)
{
	auto_close int lock = -1;

	if (claim(seat, &lock, err) < 0 || file_remove_tree(seat->path, err) < 0 ||
	    file_remove_tree(seat_records_path(seat->path), err) < 0)
		return -1;
	(void)rmdir(path_parent(seat->path)); /* This fails if the owner has another seat. */
	return 0;
}

/* The caches are found under the lock, when no run can swap a directory for a link. */
int seats_remove_caches(const struct stored_seat *seat, struct error *err)
{
	auto_close int lock = -1;

	if (claim(seat, &lock, err) < 0)
		return -1;
	const struct strv paths = seats_caches(seat);

	strv_foreach(path, &paths)
		if (file_remove_tree(path, err) < 0)
			return -1;
	return 0;
}
