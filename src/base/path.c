/* Joins, compares and resolves paths, for any process. Grants are checked on what it returns. */
#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum { LINK_LIMIT = 40 };

const char *path_join(const char *directory, const char *name)
{
	if (*name == '/')
		return name;
	const size_t length = strlen(directory), rest = strlen(name) + 1;
	const size_t slash = length && directory[length - 1] == '/' ? 0 : 1;
	char *joined = mem_alloc(length + slash + rest);

	memcpy(joined, directory, length + 1);
	joined[length] = '/';
	memcpy(joined + length + slash, name, rest);
	return joined;
}

const char *path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return ".";
	return slash == path ? "/" : mem_ndup(path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool path_within(const char *path, const char *directory)
{
	const char *rest = text_after(path, directory);

	return rest && (!*rest || *rest == '/' || strcmp(directory, "/") == 0);
}

bool path_within_any(const char *path, const struct strv *directories)
{
	strv_foreach(directory, directories)
		if (path_within(path, directory))
			return true;
	return false;
}

bool path_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

bool path_is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/*
 * Walks the path one component at a time with readlink(), whose EINVAL means that the component
 * exists and is not a link. `real` never holds a link, so ".." can be applied to it as text.
 */
static const char *walk(const char *rest, struct path_links *links, bool may_be_missing)
{
	const char *real = "/";
	char target[PATH_MAX];

	for (int followed = 0; *(rest += strspn(rest, "/"));) {
		const char *name = mem_ndup(rest, strcspn(rest, "/"));

		rest += strlen(name);
		if (strcmp(name, ".") == 0)
			continue;
		const char *next = strcmp(name, "..") ? path_join(real, name) : path_parent(real);
		const ssize_t length = readlink(next, target, sizeof(target));

		if (length < 0) {
			if (errno != EINVAL && !(may_be_missing && errno == ENOENT))
				return NULL;
			real = next;
			continue;
		}
		if (++followed > LINK_LIMIT || (size_t)length == sizeof(target)) {
			errno = ELOOP;
			return NULL;
		}
		const struct path_link link = { path_join(path_spelling(real), name),
						mem_ndup(target, (size_t)length) };

		if (links)
			list_push(links, link);
		if (*link.target == '/')
			real = "/";
		rest = mem_printf("%s/%s", link.target, rest);
	}
	return path_spelling(real);
}

/* Whether `path` is absolute, and none of its components is empty, "." or "..". */
static bool is_normal(const char *path)
{
	for (const char *at = path; *at == '/';) {
		const size_t length = strcspn(++at, "/");

		if (length <= 2 && strspn(at, ".") == length)
			return false;
		at += length;
	}
	return *path == '/';
}

/* Most paths are real already, which the kernel can tell in one call. */
static const char *resolve(const char *path, struct path_links *links, bool may_be_missing)
{
	const int errnum = is_normal(path) ? path_look_up_directly(path) : EINVAL;

	if (errnum && errnum != ENOENT)
		return walk(path, links, may_be_missing);
	errno = errnum;
	return !errnum || may_be_missing ? path_spelling(mem_dup(path)) : NULL;
}

const char *path_resolve(const char *path, struct path_links *links)
{
	return resolve(path, links, false);
}

const char *path_resolve_missing(const char *path, struct path_links *links)
{
	return resolve(path, links, true);
}

const char *path_search(const char *program, const char *search, const char *directory)
{
	const struct strv dirs = strv_split(strchr(program, '/') ? "." : search, ':');
	int failure = ENOENT;

	strv_foreach(entry, &dirs) {
		const char *base = strcmp(entry, ".") ? path_join(directory, entry) : directory;
		const char *path = path_join(base, program);
		struct stat status;

		if (!*program || stat(path, &status) < 0)
			continue;
		if (S_ISREG(status.st_mode) && access(path, X_OK) == 0)
			return path;
		failure = EACCES;
	}
	errno = failure;
	return NULL;
}

const char *path_current(struct error *err)
{
	char path[PATH_MAX];

	if (getcwd(path, sizeof(path)))
		return mem_dup(path);
	error_sys(err, "getcwd", NULL);
	error_advise(err, "change to a directory that exists");
	return NULL;
}

const char *path_normalise(const char *path)
{
	const struct strv names = strv_split(path, '/');
	const char *result = "/";

	strv_foreach(name, &names)
		if (!text_equal(name, "."))
			result = text_equal(name, "..") ? path_parent(result)
							: path_join(result, name);
	return result;
}

const char *path_abbreviate(const char *path, const char *home)
{
	if (text_equal(home, "/") || !path_within(path, home))
		return path;
	return mem_printf("~%s", path + strlen(home));
}

bool path_may_exist(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 || !errno_means_absent(errno);
}

const char *path_read_link(int directory, const char *name)
{
	char target[PATH_MAX];
	const ssize_t length = readlinkat(directory, name, target, sizeof(target));

	return length < 0 ? NULL : mem_ndup(target, (size_t)length);
}
