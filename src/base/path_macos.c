/* Finds the spelling of a path that Seatbelt matches, for any process on macOS. */
#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

/* Firmlinks show parts of this volume under "/", and Seatbelt matches only those shorter paths. */
#define DATA_VOLUME "/System/Volumes/Data"

static bool is_same(const char *one, const char *other)
{
	struct stat a, b;

	return lstat(one, &a) == 0 && lstat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

/* On macOS, realpath() returns each name in the case and Unicode form that the disk stores. */
const char *path_spelling(const char *real)
{
	char stored[PATH_MAX];

	if (strcmp(real, "/") == 0)
		return real;
	if (!realpath(real, stored))
		return path_join(path_spelling(path_parent(real)), path_name(real));
	const char *rest = text_after(stored, DATA_VOLUME);

	return mem_dup(rest && *rest == '/' && is_same(stored, rest) ? rest : stored);
}

int path_look_up_directly(const char *path)
{
	(void)path;
	return ENOSYS;
}
