/* Starts git in a repository and an environment of cordon's own. Runs in `cordon`. */
#include "checkpoint/git.h"

#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "checkpoint/classify.h"
#include "sandbox/config/custody.h"

#define HEAD "ref: refs/heads/none\n"

enum { IGNORE_TIME_LIMIT_MS = 3000 };

int git_ask(const struct scope *scope, const char *scratch, const char *tree,
	    const char *const *arguments, struct capture *capture, struct error *err)
{
	const char *git = custody_find("git", &scope->roots, err);
	struct strv argv = { 0 }, env = { 0 };

	if (!git || file_make_beneath(scratch, "git/objects", err) < 0 ||
	    file_make_beneath(scratch, "git/refs", err) < 0 ||
	    file_replace_beneath(scratch, "git/HEAD", HEAD, strlen(HEAD), err) < 0)
		return -1;
	strv_add(&env, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "LC_ALL=C", NULL);
	env_set(&env, "HOME", scratch);
	env_set(&env, "PATH", custody_search_path(&scope->roots));
	env_set(&env, "GIT_DIR", path_join(scratch, "git"));
	env_set(&env, "GIT_INDEX_FILE", path_join(scratch, "index"));
	env_set(&env, "GIT_WORK_TREE", tree);
	strv_add(&argv, git, "-C", tree, NULL);
	strv_add_array(&argv, arguments);
	capture->env = &env;
	const int result = process_capture(&argv, capture, err);

	capture->env = NULL;
	if (result == 0 && capture->status > 1)
		return error_set(err, "git exited with %d: %.500s", capture->status,
				 buf_text(&capture->errors));
	return result;
}

struct strv git_ignored_directories(const struct store *store, const struct listing *listing)
{
	static const char *const arguments[] = { "check-ignore", "--no-index", "--stdin", "-z",
						 NULL };
	const struct scope *scope = &listing->scope;
	struct buf input = { 0 };
	struct strv ignored = { 0 };
	struct error unused;

	list_foreach(entry, listing) {
		if (!entry_is_directory(entry) || classify_git_directory(scope, entry->path) ||
		    strcmp(entry->path, scope->workspace) == 0)
			continue;
		buf_add(&input, entry->path, strlen(entry->path) + 1);
	}
	struct capture capture = { .input = &input,
				   .limit = input.length,
				   .timeout_ms = IGNORE_TIME_LIMIT_MS };
	const char *scratch = input.length ? store_scratch(store, &unused) : NULL;

	if (!scratch)
		return ignored;
	if (git_ask(scope, scratch, scope->workspace, arguments, &capture, &unused) == 0)
		ignored = strv_split_nul(&capture.out);
	file_remove_tree(scratch, &unused);
	return ignored;
}
