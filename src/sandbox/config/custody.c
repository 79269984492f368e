/* Checks who could replace a file, and finds host programs that pass. Runs in the supervisor. */
#include "sandbox/config/custody.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/config/writable.h"

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum { TREE_LIMIT = 500000, DEPTH_LIMIT = 64 };

static const struct strv nothing;

struct inspection {
	const char *what;
	const struct strv *agent_writable;
	/* Root's uid as seen here, which differs in a user namespace. It is the owner of /proc. */
	uid_t system;
	size_t seen;
	struct strv trees; /* Directories checked so far, so that a loop of links ends. */
	struct error *err;
};

static bool trusted_user(const struct inspection *inspection, uid_t uid)
{
	return uid == 0 || uid == inspection->system || uid == geteuid();
}

/*
 * Whether `gid` is a trusted user's private group: it has that user's name, is that user's primary
 * group, and lists nobody else. Group write permission is then harmless.
 */
static bool private_group(const struct inspection *inspection, gid_t gid)
{
	const struct group *group = getgrgid(gid);
	const struct passwd *user = group ? getpwnam(group->gr_name) : NULL;

	if (!user || user->pw_gid != gid || !trusted_user(inspection, user->pw_uid))
		return false;
	for (char *const *member = group->gr_mem; *member; member++)
		if (strcmp(*member, user->pw_name) != 0)
			return false;
	return true;
}

static int unsafe(const struct inspection *inspection, const char *path, const char *why)
{
	return error_refuse(inspection->err, REFUSAL_CUSTODY_BINARY_UNSAFE,
			    "%s is not safe to trust: %s %s", inspection->what, path, why);
}

/*
 * Checks one file's owner and mode. With `passing`, the file is a directory that a path only passes
 * through, so a sticky bit makes it safe even if others can write it.
 */
static int check_entry(const struct inspection *inspection, const char *path, bool passing,
		       struct stat *status)
{
	if (lstat(path, status) < 0) {
		error_sys(inspection->err, "lstat", path);
		return error_prefix(inspection->err, "%s", inspection->what);
	}
	if (!trusted_user(inspection, status->st_uid))
		return unsafe(inspection, path,
			      mem_printf("belongs to user %u, who could replace it; install "
					 "it as yourself or as root",
					 status->st_uid));
	if (S_ISLNK(status->st_mode) || (passing && (status->st_mode & S_ISVTX)))
		return 0;
	if ((status->st_mode & S_IWOTH) ||
	    ((status->st_mode & S_IWGRP) && !private_group(inspection, status->st_gid)))
		return unsafe(inspection, path,
			      "can be changed by other users; run chmod go-w on it");
	return 0;
}

static int earlier_run_could_write(const struct inspection *inspection, const char *path,
				   const char *root)
{
	return error_refuse(
		inspection->err, REFUSAL_CUSTODY_BINARY_UNSAFE,
		"%s is not safe to trust: an earlier run could write %s, and so %s; install it "
		"elsewhere, or review that directory and run `cordon writable clear %s`",
		inspection->what, root, path, text_quote(root));
}

static int check_not_writable(const struct inspection *inspection, const char *path)
{
	const char *root = writable_root_of(path);

	if (root && text_equal(root, path_resolve(path_join(dirs()->state, "seats"), NULL)))
		return unsafe(inspection, path,
			      "lies in a seat, which an agent can write; install it elsewhere");
	strv_foreach(grant, inspection->agent_writable)
		if (path_within(path, grant))
			return unsafe(inspection, path,
				      mem_printf("lies in %s, which the run can write; install it "
						 "elsewhere, or grant less",
						 grant));
	return root ? earlier_run_could_write(inspection, path, root) : 0;
}

/* Checks a real path, and every directory above it. */
static int check_with_parents(const struct inspection *inspection, const char *path,
			      struct stat *status)
{
	struct stat parent;

	if (check_not_writable(inspection, path) < 0)
		return -1;
	for (const char *at = path; strcmp(at, "/") != 0;) {
		at = path_parent(at);
		if (check_entry(inspection, at, true, &parent) < 0)
			return -1;
	}
	return check_entry(inspection, path, false, status);
}

static int check_path(struct inspection *inspection, const char *path, int depth);

static int check_tree(struct inspection *inspection, const char *directory, int depth)
{
	struct strv names = { 0 };

	/* A directory that cannot even be searched holds nothing that could be executed. */
	if (file_list_checked(directory, &names, inspection->err) < 0 &&
	    access(directory, X_OK) == 0)
		return unsafe(inspection, directory,
			      "cannot be listed, so its files cannot be checked; make it readable");
	inspection->seen += names.count;
	if (inspection->seen > TREE_LIMIT || depth > DEPTH_LIMIT)
		return unsafe(inspection, directory,
			      mem_printf("is past the limit of %d files or %d levels", TREE_LIMIT,
					 DEPTH_LIMIT));
	strv_foreach(name, &names) {
		const char *path = path_join(directory, name);
		struct stat status;

		if (check_entry(inspection, path, false, &status) < 0)
			return -1;
		if (S_ISDIR(status.st_mode) && check_tree(inspection, path, depth + 1) < 0)
			return -1;
		if (S_ISLNK(status.st_mode) && path_exists(path) &&
		    check_path(inspection, path, depth + 1) < 0)
			return -1;
	}
	return 0;
}

static int check_path(struct inspection *inspection, const char *path, int depth)
{
	struct path_links links = { 0 };
	const char *real = path_resolve(path, &links);
	struct stat status = { 0 };

	if (!real) {
		error_sys(inspection->err, "open", path);
		return error_prefix(inspection->err, "%s", inspection->what);
	}
	list_foreach(link, &links)
		if (check_with_parents(inspection, link->path, &status) < 0)
			return -1;
	if (check_with_parents(inspection, real, &status) < 0)
		return -1;
	if (!S_ISDIR(status.st_mode))
		return 0;
	strv_foreach(tree, &inspection->trees)
		if (path_within(real, tree))
			return 0;
	strv_foreach(grant, inspection->agent_writable)
		if (path_within(grant, real))
			return unsafe(inspection, real,
				      mem_printf("holds %s, which the run can write; work in "
						 "another directory",
						 grant));
	const struct strv recorded = writable_beneath(real);

	if (recorded.count)
		return earlier_run_could_write(inspection, mem_printf("a part of %s", real),
					       *recorded.at);
	strv_push(&inspection->trees, real);
	return check_tree(inspection, real, depth);
}

int custody_check(const char *path, const char *what, const struct strv *agent_writable,
		  struct error *err)
{
	const void *mark = mem_mark();
	struct stat root;
	struct inspection inspection = {
		.what = what,
		.agent_writable = agent_writable ? agent_writable : &nothing,
		.system = stat("/proc", &root) == 0 ? root.st_uid : 0,
		.err = err,
	};
	const int result = check_path(&inspection, path, 0);

	mem_release(mark);
	return result;
}

/* A script is only as safe as the interpreter that its "#!" line names. */
int custody_check_program(const char *path, const char *what, const struct strv *agent_writable,
			  struct error *err)
{
	if (custody_check(path, what, agent_writable, err) < 0)
		return -1;
	const char *interpreter = file_interpreter(path);

	return interpreter ? custody_check(interpreter, mem_printf("%s's interpreter", what),
					   agent_writable, err)
			   : 0;
}

const char *custody_find(const char *program, const struct strv *agent_writable, struct error *err)
{
	const char *own = getenv("PATH");
	struct strv directories = strv_split(own ? own : SYSTEM_PATH, ':');
	bool passed_over = false;

	/*
	 * An ordinary user's PATH lacks the sbin directories, where nft is. They are not added to a
	 * PATH without /usr/bin, which was restricted on purpose.
	 */
	if (strv_has(&directories, "/usr/bin"))
		strv_add(&directories, "/usr/sbin", "/sbin", NULL);
	strv_foreach(directory, &directories) {
		const char *path = *directory == '/' ? path_search(program, directory, "/") : NULL;
		struct error unsafe_copy;

		if (!path)
			continue;
		if (custody_check_program(path, program, agent_writable, &unsafe_copy) == 0)
			return path;
		if (!passed_over)
			*err = unsafe_copy;
		passed_over = true;
	}
	if (!passed_over)
		error_set(err, "%s is not on PATH", program);
	return NULL;
}

bool custody_is_exposed(const char *path, const struct strv *agent_writable)
{
	const struct strv *also = agent_writable ? agent_writable : &nothing;
	struct path_links links = { 0 };
	const char *real = *path == '/' ? path_resolve_missing(path, &links) : NULL;

	list_foreach(link, &links)
		if (path_within_any(link->path, also) || writable_root_of(link->path))
			return true;
	return !real || path_within_any(real, also) || writable_root_of(real);
}

const char *custody_exposed_root(const char *path, const struct strv *agent_writable)
{
	const char *root = writable_root_of(path);

	strv_foreach(writable, agent_writable)
		if (path_within(root ? root : path, writable))
			root = writable;
	return root;
}

const char *custody_search_path(const struct strv *agent_writable)
{
	const struct strv directories = strv_split(getenv("PATH"), ':');
	struct strv safe = { 0 };

	strv_foreach(directory, &directories)
		if (!custody_is_exposed(directory, agent_writable))
			strv_push(&safe, directory);
	/* An empty PATH would mean the working directory. */
	return safe.count ? strv_join(&safe, ":") : "/usr/bin:/bin";
}

struct strv custody_environment(const struct strv *agent_writable)
{
	struct strv env = { 0 };

	for (char **entry = environ; *entry; entry++)
		strv_push(&env, *entry);
	env_set(&env, "PATH", custody_search_path(agent_writable));
	return env;
}

struct strv custody_agent_writable(const struct settings *settings)
{
	struct error ignored;
	const char *workdir = path_current(&ignored), *home = path_resolve(dirs()->home, NULL);
	struct strv agent_writable = { 0 };

	/* A working directory that holds the home is granted only by a --write. */
	if (workdir && !path_within(home ? home : dirs()->home, workdir))
		strv_push(&agent_writable, workdir);
	if (!settings)
		return agent_writable;
	settings_foreach(setting, settings, &opt_write) {
		const char *real = path_resolve(setting->text, NULL);

		if (real)
			strv_push(&agent_writable, real);
	}
	return agent_writable;
}
