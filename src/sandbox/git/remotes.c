/* Keeps an empty file for each URL, named by its digest. Runs in the `cordon` process. */
#include "sandbox/git/remotes.h"

#include <errno.h>
#include <string.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/text.h"

#define DIRECTORY "remotes"

static const char *record_of(const char *url)
{
	return mem_printf("%s/" DIRECTORY "/%s", dirs()->state, digest_bytes(url, strlen(url)));
}

int git_remotes_record(const struct git_entries *changes, struct error *err)
{
	list_foreach(change, changes) {
		const struct strv urls = strv_split_nul(&change->value);

		if (!text_after(change->name, "remote.") || !text_ends(change->name, "url"))
			continue;
		strv_foreach(url, &urls)
			if (!dirs_state(DIRECTORY, err) ||
			    file_replace(record_of(url), "", 0, 0600, err) < 0)
				return -1;
	}
	return 0;
}

bool git_remote_is_by_run(const char *url)
{
	struct stat status;

	return lstat(record_of(url), &status) == 0 || !errno_means_absent(errno);
}
