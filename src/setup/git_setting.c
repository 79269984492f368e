/* Reads and writes one key through `git config`. Runs in the `cordon` process. */
#include "setup/git_setting.h"

#include <unistd.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "sandbox/config/custody.h"

#define KEY "safe.bareRepository"

enum { OUTPUT_LIMIT = 65536, TIME_LIMIT_MS = 10000, EXIT_NO_KEY = 1, EXIT_NOTHING_TO_UNSET = 5 };

/* Returns git's exit code, or -1. git starts in "/", so that it finds no repository. */
static int git_config(const char *scope, const char *action, const char *value, struct error *err)
{
	const char *git = custody_find("git", NULL, err);
	const struct strv env = custody_environment(NULL);
	struct capture capture = { .env = &env,
				   .limit = OUTPUT_LIMIT,
				   .timeout_ms = TIME_LIMIT_MS };
	struct strv argv = { 0 };

	if (!git)
		return -1;
	strv_add(&argv, git, "-C", "/", "config", scope, action, KEY, value, NULL);
	if (process_capture(&argv, &capture, err) < 0)
		return -1;
	if (capture.status)
		error_set(err, "git could not change " KEY ": %.500s", buf_text(&capture.errors));
	return capture.status;
}

static const char *receipt(void)
{
	return path_join(dirs()->state, "setup-added-git-setting");
}

bool git_setting_is_missing(void)
{
	struct error ignored;

	return git_config("--includes", "--get", NULL, &ignored) == EXIT_NO_KEY;
}

int git_setting_add(struct error *err)
{
	if (!dirs_state("", err) || git_config("--global", "--add", "explicit", err) != 0)
		return -1;
	return file_replace(receipt(), "", 0, 0600, err);
}

bool git_setting_was_added(void)
{
	return path_exists(receipt());
}

int git_setting_remove(struct error *err)
{
	const int status = git_config("--global", "--unset-all", "^explicit$", err);
	const char *file = path_join(dirs()->home, ".gitconfig");
	struct stat left;

	if (status != 0 && status != EXIT_NOTHING_TO_UNSET)
		return -1;
	/* git leaves behind the file that it made for the key. */
	if (lstat(file, &left) == 0 && S_ISREG(left.st_mode) && !left.st_size)
		unlink(file);
	return unlink(receipt()) < 0 ? error_sys(err, "unlink", receipt()) : 0;
}
