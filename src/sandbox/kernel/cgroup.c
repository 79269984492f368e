/* Finds, creates and removes a run's cgroup through /sys/fs/cgroup. Runs in the supervisor. */
#include "sandbox/kernel/cgroup.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/kernel/limits.h"

#define NAME_PREFIX "cordon-"

enum { REMOVE_WAIT_MS = 1000, REMOVE_PAUSE_US = 1000, DEPTH_LIMIT = 16 };

/*
 * The cgroup that this process made, and its cleanup record. A process supervises one run at a
 * time, so there is at most one.
 */
static struct cleanup_record record;
static struct cgroup entered;

static const char *hierarchy(void)
{
	static const char *const mounts[] = { CGROUP_BASE, CGROUP_BASE "/unified" };

	for (size_t i = 0; i < COUNT(mounts); i++)
		if (path_exists(path_join(mounts[i], "cgroup.controllers")))
			return mounts[i];
	return NULL;
}

static const char *own_cgroup(void)
{
	const struct strv lines = strv_split(file_text("/proc/self/cgroup"), '\n');

	strv_foreach(line, &lines)
		if (text_after(line, "0::/") && !strstr(line, "/.."))
			return text_after(line, "0::/");
	return NULL;
}

static struct strv controllers_for(const struct limits *limits)
{
	struct strv names = { 0 };

	if (limits->processes)
		strv_push(&names, "pids");
	if (limits->memory)
		strv_push(&names, "memory");
	return names;
}

static bool file_has_word(const char *directory, const char *file, const char *word)
{
	const struct strv words = strv_split(file_text(path_join(directory, file)), ' ');

	return strv_has(&words, word);
}

/*
 * Whether `directory` can enable controllers for its children. cgroup v2 allows that only in a
 * cgroup that holds no process, or in the root cgroup, which has no cgroup.type file.
 */
static bool can_delegate(const char *directory)
{
	return !path_exists(path_join(directory, "cgroup.type")) ||
	       text_equal(file_text(path_join(directory, "cgroup.procs")), "");
}

static int check_parent(const char *directory, const struct strv *controllers, struct error *err)
{
	strv_foreach(name, controllers) {
		if (!file_has_word(directory, "cgroup.controllers", name))
			return error_set(err, "%s has no %s controller", directory, name);
		if (!can_delegate(directory))
			return error_set(err, "%s holds processes, so it cannot delegate %s",
					 directory, name);
	}
	if (access(directory, W_OK) < 0 || access(path_join(directory, "cgroup.procs"), W_OK) < 0)
		return error_sys(err, "access", directory);
	return 0;
}

/*
 * Whether `directory` has a memory or CPU limit. A run whose cgroup was a sibling of the caller's
 * would escape such a limit, so cgroup_find() does not place it there.
 */
static bool has_limits(const char *directory)
{
	static const char *const files[] = { "memory.max", "memory.high", "cpu.max" };

	for (size_t i = 0; i < COUNT(files); i++) {
		const char *value = file_text(path_join(directory, files[i]));

		if (value && !text_after(value, "max"))
			return true;
	}
	return false;
}

int cgroup_find(const char *id, const struct limits *limits, struct cgroup *cgroup,
		struct error *err)
{
	const struct strv controllers = controllers_for(limits);
	const char *root = hierarchy(), *own = own_cgroup();
	struct error ignored;

	if (!root || !own)
		return error_set(err, "this host shows no cgroup v2 hierarchy at " CGROUP_BASE);
	const char *parent = *own ? path_join(root, own) : root;

	cgroup->level = strv_split(own, '/').count + 1;
	if (check_parent(parent, &controllers, err) < 0) {
		if (!*own || !controllers.count || has_limits(parent) ||
		    check_parent(path_parent(parent), &controllers, &ignored) < 0)
			return -1;
		parent = path_parent(parent);
		cgroup->level--;
	}
	cgroup->path = mem_printf("%s/" NAME_PREFIX "%s", parent, id);
	return 0;
}

static int create_cgroup(const char *path, const struct limits *limits, struct error *err)
{
	const struct strv controllers = controllers_for(limits);
	const char *parent = path_parent(path), *control = "cgroup.subtree_control";

	strv_foreach(name, &controllers)
		if (!file_has_word(parent, control, name) &&
		    file_put(path_join(parent, control), mem_printf("+%s", name), err) < 0)
			return -1;
	return mkdir(path, 0755) < 0 ? error_sys(err, "mkdir", path) : 0;
}

int cgroup_enter(const struct plan *plan, pid_t init, struct cgroup *cgroup, struct error *err)
{
	static const struct limits none;
	const struct limits *limits =
		text_equal(plan->limits.means, LIMITS_BY_CGROUP) ? &plan->limits : &none;

	if (!record.path &&
	    (cgroup_find(plan->id, limits, &entered, err) < 0 ||
	     cleanup_record_create(plan->id, CGROUP_CLEANUP_KIND, entered.path, &record, err) < 0 ||
	     create_cgroup(entered.path, limits, err) < 0 ||
	     file_put(path_join(entered.path, "cgroup.procs"), mem_printf("%d", init), err) < 0))
		return -1;
	*cgroup = entered;
	return 0;
}

/* Removes a cgroup and its descendants. A command with no file boundary may have created some. */
static int remove_tree(const char *path, int depth)
{
	if (rmdir(path) == 0 || errno == ENOENT)
		return 0;
	const struct strv names = file_list(path);

	strv_foreach(name, &names)
		if (depth < DEPTH_LIMIT && path_is_directory(path_join(path, name)))
			remove_tree(path_join(path, name), depth + 1);
	return rmdir(path);
}

bool cgroup_remove(const char *path)
{
	const int64_t deadline = clock_ms() + REMOVE_WAIT_MS;
	struct error ignored;

	/*
	 * The path may have been read from a cleanup record, and every process in that cgroup is
	 * about to be killed. So ignore any path that is not one of cordon's cgroups.
	 */
	if (!path_within(path, CGROUP_BASE) || !text_after(path_name(path), NAME_PREFIX))
		return true;
	while (remove_tree(path, 0) < 0) {
		if (errno != EBUSY || clock_ms() >= deadline)
			return false;
		file_put(path_join(path, "cgroup.kill"), "1", &ignored);
		usleep(REMOVE_PAUSE_US);
	}
	return true;
}

void cgroup_leave(void)
{
	if (record.path)
		cleanup_record_close(&record, cgroup_remove(record.text));
}
