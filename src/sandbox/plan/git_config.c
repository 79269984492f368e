#include "sandbox/plan/git_config.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/config/custody.h"

#define WANTED                                                           \
	"^(user\\.(name|email)|core\\.(hookspath|worktree|excludesfile)" \
	"|extensions\\.worktreeconfig|include(if\\..*)?\\.path)$"

enum { ANSWER_LIMIT = 1 << 20, ANSWER_TIMEOUT_MS = 10000 };

static const char *const steering[] = {
	"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
	NULL,
};

static struct strv environment(void)
{
	struct strv env = { 0 };

	strv_push(&env, "LC_ALL=C");
	for (const char *const *name = steering; *name; name++)
		if (getenv(*name))
			env_set(&env, *name, getenv(*name));
	return env;
}

/* Changes whenever the answer could, unless a file is included. NULL if there is no file at all. */
static const char *stamp(const char *gitdir, const char *common, const struct strv *env)
{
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
	return text.length ? digest_key(mem_printf("%s%s", text.data, strv_join(env, "\n"))) : NULL;
}

static const char *expand(const char *path)
{
	return text_after(path, "~/") ? path_join(dirs()->home, path + 2) : path;
}

static void take(struct git_config *config, const char *scope, const char *file, const char *key,
		 const char *value)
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
		config->excludes = strcmp(scope, "global") == 0 ? expand(value) : config->excludes;
	else if (strcmp(key, "extensions.worktreeconfig") == 0)
		config->worktree_config = strcmp(value, "false") != 0;
	else if (file)
		strv_push(&config->includes, path_join(path_parent(file), expand(value)));
}

static const char *after(const char *field, const char *end)
{
	return field < end ? field + strlen(field) + 1 : end;
}

/* An entry is three fields, each ended by NUL: its scope, "file:PATH", and "KEY\nVALUE". */
static void parse(const char *at, const char *end, struct git_config *config)
{
	for (const char *entry; (entry = after(after(at, end), end)) < end;
	     at = after(entry, end)) {
		const size_t length = strcspn(entry, "\n");

		take(config, at, text_after(after(at, end), "file:"), mem_ndup(entry, length),
		     entry + length + (entry[length] ? 1 : 0));
	}
}

static int ask(const char *git, const char *gitdir, struct capture *answer, struct error *err)
{
	struct strv argv = { 0 };

	strv_add(&argv, git, "-C", "/", "--no-pager", NULL);
	if (gitdir)
		strv_add(&argv, "--git-dir", gitdir, NULL);
	strv_add(&argv, "config", "--null", "--show-scope", "--show-origin", "--get-regexp", WANTED,
		 NULL);
	if (process_capture(&argv, answer, err) < 0)
		return error_prefix(err, "reading git's configuration");
	if (answer->status <= 1) /* 1: none of the keys is set. */
		return 0;
	return error_set(err,
			 "git cannot read its configuration, so cordon cannot tell what to "
			 "protect: %.*s; mend it",
			 (int)strcspn(buf_text(&answer->errors), "\n"), buf_text(&answer->errors));
}

int git_config_read(const char *gitdir, const char *common, const struct strv *writable,
		    struct git_config *config, struct error *err)
{
	const struct strv env = environment();
	const char *current = stamp(gitdir, common, &env);
	const char *cache =
		mem_printf("%s/cache/git-%s", dirs()->state, digest_key(gitdir ? gitdir : ""));
	struct capture answer = { .env = &env,
				  .limit = ANSWER_LIMIT,
				  .timeout_ms = ANSWER_TIMEOUT_MS };
	struct buf saved = { 0 };
	struct error ignored;

	*config = (struct git_config){ 0 };
	if (!current)
		return 0;
	if (file_read(cache, ANSWER_LIMIT, &saved, &ignored) == 0 &&
	    text_after(saved.data, current)) {
		parse(saved.data + strlen(current), saved.data + saved.length, config);
		return 0;
	}
	const char *git = custody_find("git", writable);

	if (!git)
		return 0;
	if (ask(git, gitdir, &answer, err) < 0)
		return -1;
	parse(buf_text(&answer.out), buf_text(&answer.out) + answer.out.length, config);
	saved = (struct buf){ 0 };
	buf_puts(&saved, current);
	buf_add(&saved, answer.out.data, answer.out.length);
	if (!config->includes.count && dirs_state("cache", &ignored))
		file_replace(cache, saved.data, saved.length, 0600, &ignored);
	return 0;
}
