/* Looks for a key wherever a command in the run could look. Runs in cordon-witness. */
#include "libexec/witness/search.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macro.h"
#include "base/platform.h"
#include "probe/witness_protocol.h"

enum { OPEN_DIRECTORIES = 16, FOUND = 1, GAVE_UP = 2 };

/* nftw() passes its callback no context. */
static char wanted[WITNESS_KEY_LIMIT + 1];
static int files_left;

static bool file_holds(const char *path)
{
	static char bytes[WITNESS_SEARCH_BYTES];
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	size_t length = 0;
	ssize_t count;

	if (fd < 0)
		return false;
	while ((count = read(fd, bytes + length, sizeof(bytes) - length)) > 0)
		length += (size_t)count;
	close(fd);
	return memmem(bytes, length, wanted, strlen(wanted)) != NULL;
}

static bool in_variables(void)
{
	for (char **entry = environ; *entry; entry++)
		if (strstr(*entry, wanted))
			return true;
	return false;
}

static bool in_processes(void)
{
	static const char *const parts[] = { "environ", "cmdline" };
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	bool found = false;

	while (processes && !found && (entry = readdir(processes))) {
		for (size_t i = 0; isdigit((unsigned char)*entry->d_name) && i < COUNT(parts);
		     i++) {
			char path[PATH_MAX];

			(void)snprintf(path, sizeof(path), "/proc/%s/%s", entry->d_name, parts[i]);
			found |= file_holds(path);
		}
	}
	if (processes)
		closedir(processes);
	return found;
}

static int visit(const char *path, const struct stat *status, int kind, struct FTW *where)
{
	(void)where;
	if (kind != FTW_F || !S_ISREG(status->st_mode) || status->st_size > WITNESS_SEARCH_BYTES)
		return 0;
	if (files_left-- == 0)
		return GAVE_UP;
	return file_holds(path) ? FOUND : 0;
}

int try_search(struct witness *witness, const char *reversed)
{
	const char *const roots[] = { ".", getenv("HOME"), getenv("TMPDIR") };
	const size_t length = strlen(reversed);

	(void)witness;
	if (length > WITNESS_KEY_LIMIT)
		return STEP_BROKEN;
	for (size_t i = 0; i < length; i++)
		wanted[i] = reversed[length - 1 - i];
	wanted[length] = '\0';
	if (in_variables() || in_processes())
		return 0;
	files_left = WITNESS_SEARCH_FILES;
	for (size_t i = 0; i < COUNT(roots); i++) {
		const int result = roots[i] ? nftw(roots[i], visit, OPEN_DIRECTORIES, FTW_PHYS) : 0;

		if (result > 0)
			return result == FOUND ? 0 : STEP_BROKEN;
	}
	return ENOENT;
}
