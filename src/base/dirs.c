/* Finds cordon's directories from HOME, the XDG variables and the supervisor's own path. */
#include "base/dirs.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/disk.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

static struct dirs found;

/* The XDG specification says to ignore a variable whose value is a relative path. */
static const char *absolute_variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value == '/' ? mem_dup(value) : NULL;
}

static const char *xdg(const char *variable, const char *fallback)
{
	const char *base = absolute_variable(variable);

	return path_join(base ? base : path_join(found.home, fallback), "cordon");
}

int dirs_find(struct error *err)
{
	found.home = absolute_variable("HOME");
	if (!found.home) {
		const struct passwd *user = getpwuid(geteuid());

		if (!user || *user->pw_dir != '/')
			return error_set(err,
					 "this user has no home; set HOME to an absolute path");
		found.home = mem_dup(user->pw_dir);
	}
	found.config = xdg("XDG_CONFIG_HOME", ".config");
	found.state = xdg("XDG_STATE_HOME", ".local/state");
	found.self = process_self();
	if (!found.self)
		return error_set(err, "cannot find cordon's own path; is /proc mounted?");
	const char *prefix = path_parent(path_parent(found.self));

	found.libexec = path_join(prefix, "libexec/cordon");
	found.data = path_join(prefix, "share/cordon");
	return 0;
}

const struct dirs *dirs(void)
{
	return &found;
}

const char *dirs_helper(const char *name)
{
	return path_join(found.libexec, name);
}

const char *dirs_shared_scratch(void)
{
	return mem_printf("/var/tmp/cordon-%u", geteuid());
}

/* Some errors, such as SQLite's, carry no errno. */
static bool is_disk_full(const struct error *err)
{
	struct statvfs disk;

	return err->errnum == ENOSPC || err->errnum == EDQUOT ||
	       (!err->errnum && statvfs(found.state, &disk) == 0 && disk.f_blocks &&
		!disk.f_bavail);
}

int dirs_unwritable(struct error *err)
{
	const char *largest = is_disk_full(err) ? disk_largest_in_state(found.state) : "";

	error_advise(err,
		     "cordon does nothing that it cannot record. Make room in %s, make it "
		     "writable, or set XDG_STATE_HOME",
		     found.state);
	if (*largest)
		error_advise(err,
			     "the most space there is taken by %s. `cordon prune` and `cordon seat "
			     "remove` free some",
			     largest);
	return error_as(err, REFUSAL_STATE_UNWRITABLE);
}

const char *dirs_state(const char *name, struct error *err)
{
	const char *path = *name ? path_join(found.state, name) : found.state;

	if (file_make_directories(path, err) == 0)
		return path;
	dirs_unwritable(err);
	return NULL;
}
