/* Runs git on the host, and parses its NUL-separated answers. Runs in the supervisor. */
#include "sandbox/plan/git_config.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/config/cache.h"
#include "sandbox/config/custody.h"

#define WANTED                                                           \
	"^(user\\.(name|email)|core\\.(hookspath|worktree|excludesfile)" \
	"|extensions\\.worktreeconfig|include(if\\..*)?\\.path)$"

#define NO_GIT                                                                                     \
	"no git that is safe to run is on PATH, so the hooks that core.hooksPath names, included " \
	"configuration and submodules are not protected"

enum { ANSWER_LIMIT = 1 << 20, ANSWER_TIMEOUT_MS = 10000 };

/* The caller's variables that decide which files git reads. */
static const char *const git_variables[] = {
	"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
	NULL,
};

static struct strv environment(void)
{
	struct strv env = { 0 };

	/* With no protocol allowed, a partial clone cannot start a program to fetch an object. */
	strv_add(&env, "LC_ALL=C", "GIT_ALLOW_PROTOCOL=", NULL);
	for (const char *const *name = git_variables; *name; name++)
		if (getenv(*name))
			env_set(&env, *name, getenv(*name));
	return env;
}

/*
 * Returns a text that changes whenever one of git's configuration files does, not counting included
 * files. Returns NULL if there is no such file.
 */
static const char *config_stamp(const char *gitdir, const char *common)
{
	const struct strv env = environment();
	const char *system = getenv("GIT_CONFIG_SYSTEM"), *global = getenv("GIT_CONFIG_GLOBAL");
	const char *const files[] = {
		system ? system : "/etc/gitconfig",
		global ? global : path_join(dirs()->home, ".gitconfig"),
		path_join(path_parent(dirs()->config), "git/config"),
		common ? path_join(common, "config") : "",
		gitdir ? path_join(gitdir, "config.worktree") : "",
	};
	struct buf text = { 0 };
	struct stat status;

	for (size_t i = 0; i < COUNT(files); i++)
		if (stat(files[i], &status) == 0)
			buf_printf(&text, "%zu %s\n", i, file_stamp(&status));
	return text.length ? digest_key(mem_printf("%s%s", text.data, strv_join(&env, "\n")))
			   : NULL;
}

static const char *expand(const char *path)
{
	return text_after(path, "~/") ? path_join(dirs()->home, path + 2) : path;
}

static void store_excludes(struct git_config *config, const char *scope, const char *file,
			   const char *value)
{
	if (strcmp(scope, "global") != 0 || !file)
		return;
	config->excludes = expand(value);
	config->excludes_origin = file;
}

static void store_setting(struct git_config *config, const char *scope, const char *file,
			  const char *key, const char *value)
{
	if (strcmp(key, "user.name") == 0)
		config->name = value;
	else if (strcmp(key, "user.email") == 0)
		config->email = value;
	else if (strcmp(key, "core.hookspath") == 0)
		config->hooks_path = expand(value);
	else if (strcmp(key, "core.worktree") == 0)
		config->worktree = value;
	else if (strcmp(key, "core.excludesfile") == 0)
		store_excludes(config, scope, file, value);
	else if (strcmp(key, "extensions.worktreeconfig") == 0)
		config->worktree_config = strcmp(value, "false") != 0;
	else if (file)
		strv_push(&config->includes, path_join(path_parent(file), expand(value)));
}

static const char *next_field(const char *field, const char *end)
{
	return field < end ? field + strlen(field) + 1 : end;
}

/* Each entry is three fields, each ended by a NUL: its scope, "file:PATH", and "KEY\nVALUE". */
static void parse(const char *at, const char *end, struct git_config *config)
{
	for (const char *entry; (entry = next_field(next_field(at, end), end)) < end;
	     at = next_field(entry, end)) {
		const size_t length = strcspn(entry, "\n");

		store_setting(config, at, text_after(next_field(at, end), "file:"),
			      mem_ndup(entry, length), entry + length + (entry[length] ? 1 : 0));
	}
}

/*
 * Runs git with `arguments`, to learn about `subject`. Returns 1 with git's output, or 0 if there
 * is no git to run.
 */
static int run_git(struct plan_builder *builder, const struct strv *arguments, const char *subject,
		   struct buf *output)
{
	const struct strv env = environment();
	struct capture call = { &env, .limit = ANSWER_LIMIT, .timeout_ms = ANSWER_TIMEOUT_MS };
	struct strv argv = { 0 }, agent_writable = { 0 };
	struct error missing;

	strv_extend(&agent_writable, &builder->request->agent_writable);
	strv_extend(&agent_writable, &builder->writable);
	const char *git = custody_find("git", &agent_writable, &missing);

	if (!git)
		return 0;
	strv_add(&argv, git, "-C", "/", "--no-pager", NULL);
	strv_extend(&argv, arguments);
	if (process_capture(&argv, &call, builder->err) < 0)
		return error_prefix(builder->err, "reading %s", subject);
	*output = call.out;
	/* `git config` exits 1 if no key matches, and also, with a warning, if it cannot open a
	 * file. */
	if (call.status == 0 || (call.status == 1 && !call.errors.length))
		return 1;
	return error_set(builder->err,
			 "git cannot read %s, so cordon cannot tell what to protect: %.*s; mend it",
			 subject, (int)strcspn(buf_text(&call.errors), "\n"),
			 buf_text(&call.errors));
}

int git_config_read(struct plan_builder *builder, const char *gitdir, const char *common,
		    struct git_config *config)
{
	const char *stamp = config_stamp(gitdir, common);
	const char *entry = mem_printf("git-%s", digest_key(gitdir ? gitdir : ""));
	struct strv arguments = { 0 };
	struct buf answer = { 0 };
	int asked = 0;

	*config = (struct git_config){ 0 };
	if (stamp && !cache_load(entry, stamp, &answer)) {
		if (gitdir)
			strv_add(&arguments, "--git-dir", gitdir, NULL);
		strv_add(&arguments, "config", "--null", "--show-scope", "--show-origin",
			 "--get-regexp", WANTED, NULL);
		asked = run_git(builder, &arguments, "its configuration", &answer);
		if (asked == 0 && gitdir)
			strv_push_once(&builder->plan->gaps, NO_GIT);
	}
	parse(buf_text(&answer), buf_text(&answer) + answer.length, config);
	if (asked > 0 && !config->includes.count)
		cache_store(entry, stamp, &answer);
	return asked < 0 ? -1 : 0;
}

int git_submodule_paths(struct plan_builder *builder, const char *file, struct strv *paths)
{
	const char *entry = mem_printf("git-%s", digest_key(file));
	struct strv arguments = { 0 };
	struct buf answer = { 0 };
	struct stat status;

	/* git would block on a FIFO. */
	if (stat(file, &status) < 0 || !S_ISREG(status.st_mode))
		return error_set(builder->err, "%s is not a regular file; remove it", file);
	if (!cache_load(entry, file_stamp(&status), &answer)) {
		strv_add(&arguments, "config", "--file", file, "--null", "--get-regexp",
			 "^submodule\\..*\\.path$", NULL);
		const int asked = run_git(builder, &arguments, file, &answer);

		if (asked < 0)
			return -1;
		if (asked)
			cache_store(entry, file_stamp(&status), &answer);
		else
			strv_push_once(&builder->plan->gaps, NO_GIT);
	}
	/* Each entry is "KEY\nVALUE" and a NUL. */
	const char *end = buf_text(&answer) + answer.length;

	for (const char *at = buf_text(&answer); at < end; at = next_field(at, end))
		if (strchr(at, '\n'))
			strv_push(paths, strchr(at, '\n') + 1);
	return 0;
}

int git_tracked_files(struct plan_builder *builder, const char *gitdir, const char *top,
		      const struct strv *paths, struct strv *tracked)
{
	const char *entry = mem_printf("git-%s", digest_key(path_join(gitdir, "index")));
	struct strv arguments = { 0 };
	struct buf answer = { 0 };
	struct stat index;

	if (stat(path_join(gitdir, "index"), &index) < 0)
		return errno_means_absent(errno) ? 0 : -1;
	const char *stamp = mem_printf("%s %s", file_stamp(&index), text_command(paths));

	if (!cache_load(entry, stamp, &answer)) {
		/* Reading the index would run the program that core.fsmonitor names. */
		strv_add(&arguments, "-C", top, "--git-dir", gitdir, "--work-tree", top, "-c",
			 "core.fsmonitor=", "--literal-pathspecs", "ls-files", "-z",
			 "--recurse-submodules", "--", NULL);
		strv_extend(&arguments, paths);
		if (run_git(builder, &arguments, "its index", &answer) <= 0)
			return -1;
		cache_store(entry, stamp, &answer);
	}
	const char *end = buf_text(&answer) + answer.length;

	for (const char *at = buf_text(&answer); at < end; at = next_field(at, end))
		strv_push(tracked, at);
	return 0;
}
