/*
 * STATE/writable mirrors the recorded paths: it has a directory for each component, named by that
 * component's digest, and an entry file where a recorded path ends. Runs in the supervisor.
 */
#include "sandbox/config/writable.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/host.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "base/walk.h"
#include "sandbox/journal/journal.h"

#define ENTRY "entry.json"
#define MARKER "format" /* Written last, once the journals' paths are all in the record. */
#define TREE "tree"

enum {
	ENTRY_SIZE_LIMIT = 64 << 20,
	LOCK_WAIT_MS = 60000,
	FILE_CLOCK_LAG_MS = 10, /* Files are stamped by a clock that lags by up to one tick. */
};

/* The journals' paths, while a state directory that cannot be written keeps them from the record.
 */
static struct strv unsaved;

static const char *record_path(const char *name)
{
	return mem_printf("%s/writable/%s", dirs()->state, name);
}

static const char *node_of(const char *path)
{
	const struct strv names = strv_split(path, '/');
	const char *node = record_path(TREE);

	strv_foreach(name, &names)
		node = path_join(node, digest_key(name));
	return node;
}

/* The recorded paths at or above `path`, outermost first. */
static struct strv roots_of(const char *path)
{
	const struct strv names = strv_split(path, '/');
	const char *node = record_path(TREE), *at = "/";
	struct strv roots = { 0 };

	strv_foreach(root, &unsaved)
		if (path_within(path, root))
			strv_push(&roots, root);
	for (size_t i = 0; path_may_exist(node); i++) {
		if (path_may_exist(path_join(node, ENTRY)))
			strv_push(&roots, at);
		if (i == names.count)
			break;
		node = path_join(node, digest_key(names.at[i]));
		at = path_join(at, names.at[i]);
	}
	return roots;
}

/* Returns the directory of all seats if `path` lies in it, or NULL. */
static const char *seats_holding(const char *path)
{
	const char *seats = path_resolve(path_join(dirs()->state, "seats"), NULL);

	return seats && path_within(path, seats) ? seats : NULL;
}

const char *writable_root_of(const char *path)
{
	const char *seats = seats_holding(path);

	if (seats)
		return seats;
	const struct strv roots = roots_of(path);

	return roots.count ? *roots.at : NULL;
}

/* NULL for a damaged entry, which then vouches for no link. */
static json_t *read_entry(const char *node)
{
	struct buf text = { 0 };
	struct error ignored;

	if (file_read(path_join(node, ENTRY), ENTRY_SIZE_LIMIT, &text, &ignored) < 0)
		return NULL;
	return json_loadb(buf_text(&text), text.length, 0, NULL);
}

static const char *as_json_text(const char *path)
{
	return text_utf8(path, strlen(path));
}

bool writable_may_have_made(const struct path_link *link)
{
	const struct strv roots = roots_of(link->path);

	strv_foreach(root, &roots) {
		auto_json *entry = read_entry(node_of(root));
		const json_t *links = json_object_get(entry, "links");

		if (!text_equal(json_text_at(links, as_json_text(link->path)),
				as_json_text(link->target)))
			return true;
	}
	return !roots.count && seats_holding(link->path);
}

/* The text of a link, or of a `.git` file, which leads git elsewhere just as a link would. */
static const char *pointer_text(const char *path)
{
	const char *target = path_read_link(AT_FDCWD, path);

	return target ? target : file_text(path);
}

bool writable_may_have_made_pointer(const char *dot_git)
{
	const char *text = pointer_text(dot_git);

	return writable_may_have_made(&(struct path_link){ dot_git, text ? text : "" });
}

struct link_search {
	json_t *links;
	int64_t before_ms; /* Pass over whatever changed at or after this time; 0 for no limit. */
};

/* No process can set a ctime back, and renaming a file or a directory changes it. */
static bool is_old_enough(const struct link_search *search, const char *path)
{
	struct stat status;

	return !search->before_ms ||
	       (lstat(path, &status) == 0 &&
		(int64_t)status.st_ctim.tv_sec * 1000 + status.st_ctim.tv_nsec / 1000000 <
			search->before_ms);
}

/* A link is known by its place and its text, so an old link that is moved counts as a new one. */
static bool note_link(const char *directory, const char *name, unsigned char type, void *context)
{
	const struct link_search *search = context;

	if (type != DT_LNK && type != DT_DIR && strcmp(name, ".git") != 0)
		return false;
	const char *path = path_join(directory, name);

	if (!is_old_enough(search, path))
		return false;
	const char *text = type == DT_DIR ? NULL : pointer_text(path);

	if (text)
		json_object_set_new(search->links, as_json_text(path), json_text(text));
	return true;
}

/* Call it under the lock. `before_ms` is as in struct link_search. */
static int write_entry(const char *path, const char *id, const char *since, int64_t before_ms,
		       struct error *err)
{
	auto_json *links = json_object();
	const char *node = node_of(path);

	walk_tree(path, WRITABLE_SEARCH_LIMIT, note_link,
		  &(struct link_search){ links, before_ms });
	auto_json *entry = json_pack("{sososssO}", "path", json_text(path), "since",
				     json_text(since), "run", id, "links", links);
	const char *text = mem_printf("%s\n", json_line(entry));

	if (file_make_directories(node, err) < 0)
		return -1;
	return file_replace(path_join(node, ENTRY), text, strlen(text), 0600, err);
}

static int lock_record(struct error *err)
{
	return dirs_state("writable", err) ? file_lock(record_path("lock"), LOCK_WAIT_MS, err) : -1;
}

static int write_marker(struct error *err)
{
	const char *text = mem_printf("%d\n", WRITABLE_FORMAT);

	return file_replace(record_path(MARKER), text, strlen(text), 0600, err);
}

/* Devices hold no program or link, and what is in cordon's own directories is a seat or scratch. */
static bool is_worth_recording(const char *path)
{
	const char *const own[] = { dirs()->state, dirs_shared_scratch() };

	for (size_t i = 0; i < COUNT(own); i++) {
		const char *real = path_resolve(own[i], NULL);

		if (real && path_within(path, real))
			return false;
	}
	return *path == '/' && !path_within(path, "/proc") &&
	       (!path_within(path, "/dev") || path_within(path, "/dev/shm"));
}

/* What a journal says that its run could write. Another machine's journal gives nothing. */
static struct strv written_by(const json_t *run)
{
	const json_t *plan = json_object_get(run, "plan"), *rules = json_object_get(plan, "rules");
	const char *seat = json_text_at(plan, "seat"), *workdir = json_text_at(plan, "workdir");
	struct strv paths = { 0 };

	/* The seat identifies this machine's runs even if its name has changed since. */
	if (!text_equal(json_text_at(run, "machine"), host_machine_name()) &&
	    !(seat && path_is_directory(seat)))
		return paths;
	/* An unconfined run has no rules. */
	if (workdir && !json_array_size(rules) && !path_within(dirs()->home, workdir))
		strv_push(&paths, mem_dup(workdir));
	for (size_t i = 0; i < json_array_size(rules); i++) {
		const json_t *rule = json_array_get(rules, i);

		if (text_equal(json_text_at(rule, "access"), "write") && json_text_at(rule, "path"))
			strv_push(&paths, mem_dup(json_text_at(rule, "path")));
	}
	return paths;
}

/* Oldest first, so that each path is dated by the first run that could write it. */
static int seed_from_journals(struct error *err)
{
	const struct strv ids = journal_list();
	struct error ignored;

	if (!ids.count)
		return 0;
	auto_close int lock = lock_record(&ignored);

	strv_foreach(id, &ids) {
		struct error failure = { 0 };
		auto_json *run = journal_read(id, &failure);
		const struct strv paths = written_by(run);

		if (!run && failure.errnum && !errno_means_absent(failure.errnum)) {
			*err = failure;
			error_advise(err, "it says what that run could write; make it readable, or "
					  "remove it");
			return error_as(err, REFUSAL_STATE_UNWRITABLE);
		}
		strv_foreach(path, &paths)
			if (is_worth_recording(path) && !roots_of(path).count &&
			    (lock < 0 ||
			     write_entry(path, id, json_text_at(run, "started_at"),
					 clock_id_time(id) - FILE_CLOCK_LAG_MS, &ignored) < 0))
				strv_push(&unsaved, path);
	}
	if (lock >= 0 && !unsaved.count)
		write_marker(&ignored);
	return 0;
}

int writable_open(struct error *err)
{
	struct buf format = { 0 };

	if (file_read(record_path(MARKER), PATH_MAX, &format, err) < 0)
		return errno_means_absent(err->errnum) ? seed_from_journals(err)
						       : dirs_unwritable(err);
	if (strtol(buf_text(&format), NULL, 10) > WRITABLE_FORMAT)
		return error_set(err, "%s has a newer format than %d; upgrade cordon",
				 record_path(""), WRITABLE_FORMAT);
	return 0;
}

static struct strv not_yet_recorded(const struct strv *paths)
{
	struct strv missing = { 0 };

	strv_foreach(path, paths)
		if (!roots_of(path).count && is_worth_recording(path))
			strv_push(&missing, path);
	return missing;
}

int writable_add(const struct strv *paths, const char *id, struct error *err)
{
	if (!not_yet_recorded(paths).count)
		return 0;
	auto_close int lock = lock_record(err);

	if (lock < 0)
		return dirs_unwritable(err);
	/* Ask again: a launch that held the lock may have started an agent there by now. */
	const struct strv missing = not_yet_recorded(paths);

	strv_foreach(path, &missing)
		if (write_entry(path, id, clock_now(), 0, err) < 0)
			return dirs_unwritable(err);
	if (!unsaved.count && !path_exists(record_path(MARKER)) && write_marker(err) < 0)
		return dirs_unwritable(err);
	return 0;
}

static bool collect_entry(const char *node, const char *name, unsigned char type, void *entries)
{
	(void)type;
	if (strcmp(name, ENTRY) != 0)
		return true;
	auto_json *entry = read_entry(node);
	const char *path = json_text_at(entry, "path");

	if (path)
		json_object_set_new(entries, path,
				    json_pack("{sssoso}", "path", path, "since",
					      json_text(json_text_at(entry, "since")), "run",
					      json_text(json_text_at(entry, "run"))));
	return false;
}

/* An object from each path to its description. */
static json_t *entries_beneath(const char *directory)
{
	json_t *entries = json_object();

	strv_foreach(path, &unsaved)
		if (path_within(path, directory))
			json_object_set_new(entries, path,
					    json_pack("{sssnsn}", "path", path, "since", "run"));
	walk_tree(node_of(directory), SIZE_MAX - 1, collect_entry, entries);
	return entries;
}

static struct strv sorted_keys(json_t *object)
{
	struct strv keys = { 0 };
	const char *key;
	const json_t *value;

	json_object_foreach(object, key, value)
		strv_push(&keys, mem_dup(key));
	strv_sort(&keys);
	return keys;
}

struct strv writable_beneath(const char *directory)
{
	auto_json *entries = entries_beneath(directory);

	return sorted_keys(entries);
}

json_t *writable_describe(const char *directory)
{
	auto_json *entries = entries_beneath(directory);
	const struct strv paths = sorted_keys(entries);
	json_t *sorted = json_array();

	strv_foreach(path, &paths)
		json_array_append(sorted, json_object_get(entries, path));
	return sorted;
}

int writable_clear(const char *directory, struct error *err)
{
	auto_close int lock = lock_record(err);

	if (lock < 0 || file_remove_tree(node_of(directory), err) < 0)
		return dirs_unwritable(err);
	return 0;
}

const char *writable_live_run(const char *directory)
{
	const struct strv ids = journal_list();
	struct error ignored;

	strv_foreach(id, &ids) {
		auto_json *run = journal_read(id, &ignored);
		const struct strv paths =
			written_by(text_equal(json_text_at(run, "ending"), "running") ? run : NULL);

		strv_foreach(path, &paths)
			if (path_within(path, directory))
				return id;
	}
	return NULL;
}
