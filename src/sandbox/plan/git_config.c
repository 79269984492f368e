/* Runs git on the host, and parses its NUL-separated answers. Runs in the supervisor. */
#include "sandbox/plan/git_config.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/config/cache.h"
#include "sandbox/config/custody.h"

#define NO_GIT                                                                                     \
	"no git that is safe to run is on PATH, so the hooks that core.hooksPath names, included " \
	"configuration and submodules are not protected"

enum {
	ANSWER_LIMIT = 16 << 20,
	ANSWER_TIMEOUT_MS = 10000,
	READ_ATTEMPTS = 3,
	/* A cached setting starts with a letter each for its scope, its kind and its redaction. */
	CODE_LENGTH = 3,
};

/* The caller's variables that give git settings, or decide which files it reads. */
static struct strv environment(void)
{
	struct strv env = { 0 };
	struct error ignored;

	/* With no protocol allowed, a partial clone cannot start a program to fetch an object. */
	strv_add(&env, "LC_ALL=C", "GIT_ALLOW_PROTOCOL=", NULL);
	for (char **entry = environ; *entry; entry++)
		if (text_after(*entry, "HOME=") || text_after(*entry, "XDG_CONFIG_HOME=") ||
		    text_after(*entry, "GIT_CONFIG_"))
			strv_push(&env, *entry);
	/* git is started in another directory, where a relative path would name another file. */
	for (size_t i = 0; i < 2; i++) {
		const char *name = i ? "GIT_CONFIG_GLOBAL" : "GIT_CONFIG_SYSTEM";
		const char *file = getenv(name);
		const char *here = file && *file && *file != '/' ? path_current(&ignored) : NULL;

		if (here)
			env_set(&env, name, path_join(here, file));
	}
	strv_sort(&env);
	return env;
}

/* Appends a line that changes whenever the file does. Returns whether the file may exist. */
static bool stamp_file(struct buf *text, const char *file)
{
	struct stat status;
	const int errnum = stat(file, &status) < 0 ? errno : 0;

	buf_printf(text, "%s %d %s\n", file, errnum, errnum ? "" : file_stamp(&status));
	return !errnum || !errno_means_absent(errnum);
}

/*
 * Returns a text that changes whenever one of git's variables or configuration files does, not
 * counting included files. Returns NULL if there is nothing for git to read.
 */
static const char *config_stamp(const char *gitdir, const char *common)
{
	const struct strv env = environment();
	const char *system = env_get(&env, "GIT_CONFIG_SYSTEM");
	const char *global = env_get(&env, "GIT_CONFIG_GLOBAL");
	const char *const files[] = {
		system ? system : "/etc/gitconfig",
		global ? global : path_join(dirs()->home, ".gitconfig"),
		path_join(path_parent(dirs()->config), "git/config"),
		common ? path_join(common, "config") : "",
		gitdir ? path_join(gitdir, "config.worktree") : "",
	};
	struct buf text = { 0 };
	bool any = getenv("GIT_CONFIG_COUNT") || getenv("GIT_CONFIG_PARAMETERS");

	for (size_t i = 0; i < COUNT(files); i++)
		any = stamp_file(&text, files[i]) || any;
	/* The cache holds screened settings, and another build of cordon may screen differently. */
	stamp_file(&text, dirs()->self);
	return any ? digest_key(mem_printf("%s%s", text.data, strv_join(&env, "\n"))) : NULL;
}

/* Returns a text that changes whenever an included file does, or the branch that selects one. */
static const char *includes_stamp(const struct git_config *config)
{
	struct buf text = { 0 };

	strv_foreach(include, &config->includes)
		stamp_file(&text, include);
	list_foreach(setting, &config->settings) {
		if (!config->gitdir || !text_after(setting->key, "includeif.onbranch:"))
			continue;
		const char *head = file_text(path_join(config->gitdir, "HEAD"));

		buf_printf(&text, "%s\n", head ? head : "");
		stamp_file(&text, path_join(config->gitdir, "reftable/tables.list"));
	}
	return digest_key(buf_text(&text));
}

const char *git_expand_path(const char *path)
{
	const size_t length = strcspn(path, "/");

	if (*path != '~')
		return path;
	if (length == 1)
		return mem_printf("%s%s", dirs()->home, path + 1);
	const struct passwd *user = getpwnam(mem_ndup(path + 1, length - 1));

	return user ? mem_printf("%s%s", user->pw_dir, path + length) : path;
}

bool git_setting_is_include(const struct git_setting *setting)
{
	return setting->kind == GIT_STRUCTURE && text_after(setting->key, "include");
}

const struct git_setting *git_config_last(const struct git_config *config, const char *key)
{
	const struct git_setting *last = NULL;

	list_foreach(setting, &config->settings)
		if (text_equal(setting->key, key))
			last = setting;
	return last;
}

static void store_setting(struct git_config *config, const struct git_setting *setting)
{
	const char *value = setting->value ? setting->value : "";
	const bool in_file = setting->scope != GIT_ENVIRONMENT;

	list_push(&config->settings, *setting);
	if (setting->kind == GIT_HOOKS)
		*(in_file ? &config->hooks_path : &config->hooks_override) = git_expand_path(value);
	else if (git_setting_is_include(setting))
		strv_push(&config->includes,
			  path_join(*setting->file ? path_parent(setting->file) : "/",
				    git_expand_path(value)));
	else if (in_file && text_equal(setting->key, "core.worktree"))
		config->worktree = value;
	else if (in_file && text_equal(setting->key, "extensions.worktreeconfig"))
		config->worktree_config = git_setting_is_on(setting);
}

static const char *next_field(const char *field, const char *end)
{
	return field < end ? field + strlen(field) + 1 : end;
}

/* An entry is "KEY\nVALUE", or "KEY" if it has no value. */
static struct git_setting parse_entry(const char *file, const char *entry)
{
	const size_t length = strcspn(entry, "\n");

	return (struct git_setting){ .file = file ? file : "",
				     .key = mem_ndup(entry, length),
				     .value = entry[length] ? entry + length + 1 : NULL };
}

static enum git_scope scope_named(const char *name)
{
	if (text_equal(name, "local") || text_equal(name, "worktree"))
		return GIT_REPOSITORY;
	if (text_equal(name, "command"))
		return GIT_ENVIRONMENT;
	return text_equal(name, "global") ? GIT_GLOBAL : GIT_SYSTEM;
}

/* git lists three fields for a setting, each ended by a NUL: its scope, "file:PATH", its entry. */
static void parse_listing(const struct buf *listing, struct git_config *config)
{
	const char *at = buf_text(listing), *end = at + listing->length;

	for (const char *entry; (entry = next_field(next_field(at, end), end)) < end;
	     at = next_field(entry, end)) {
		struct git_setting setting =
			parse_entry(text_after(next_field(at, end), "file:"), entry);

		setting.scope = scope_named(at);
		git_setting_screen(&setting);
		store_setting(config, &setting);
	}
}

/* The cache holds includes_stamp(), then for each setting its code and file, and its entry. */
static struct buf to_cache(const struct git_config *config, const char *stamp)
{
	struct buf out = { 0 };

	buf_add(&out, stamp, strlen(stamp) + 1);
	list_foreach(setting, &config->settings) {
		buf_printf(&out, "%c%c%c%s", 'a' + (int)setting->scope, 'a' + (int)setting->kind,
			   'a' + (int)setting->redaction, setting->file);
		buf_add(&out, "", 1);
		buf_puts(&out, setting->key);
		if (setting->value)
			buf_printf(&out, "\n%s", setting->value);
		buf_add(&out, "", 1);
	}
	return out;
}

/* Returns whether the cached settings still hold. */
static bool from_cache(const struct buf *saved, struct git_config *config)
{
	const char *stamp = buf_text(saved), *end = stamp + saved->length;

	for (const char *at = next_field(stamp, end), *entry; (entry = next_field(at, end)) < end;
	     at = next_field(entry, end)) {
		if (strlen(at) < CODE_LENGTH)
			return false;
		struct git_setting setting = parse_entry(at + CODE_LENGTH, entry);

		setting.scope = (enum git_scope)(at[0] - 'a');
		setting.kind = (enum git_kind)(at[1] - 'a');
		setting.redaction = (enum git_redaction)(at[2] - 'a');
		store_setting(config, &setting);
	}
	return text_equal(stamp, includes_stamp(config));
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
	/* `git config` exits 1 if no key matches, but also with a warning if it cannot read. */
	if (call.status == 0 || (call.status == 1 && !call.errors.length))
		return 1;
	return error_set(builder->err,
			 "git cannot read %s, so cordon cannot tell what to protect: %s; mend it",
			 subject, text_first_line(buf_text(&call.errors)));
}

static bool has_repository_settings(const struct git_config *config)
{
	list_foreach(setting, &config->settings)
		if (setting->scope == GIT_REPOSITORY)
			return true;
	return false;
}

/*
 * git ignores the configuration of a directory whose HEAD, objects or refs were spoilt. A run can
 * mend those again, so the file is read by its name.
 */
static int read_by_name(struct plan_builder *builder, const char *file, struct git_config *config)
{
	struct git_config own = { 0 };
	struct strv arguments = { 0 };
	struct buf answer = { 0 };

	strv_add(&arguments, "config", "--file", file, "--includes", "--null", "--show-scope",
		 "--show-origin", "--list", NULL);
	if (run_git(builder, &arguments, file, &answer) < 0)
		return -1;
	parse_listing(&answer, &own);
	list_foreach(setting, &own.settings) {
		setting->scope = GIT_REPOSITORY;
		store_setting(config, setting);
	}
	return 0;
}

int git_config_read(struct plan_builder *builder, const char *gitdir, const char *common,
		    struct git_config *config)
{
	const char *stamp = config_stamp(gitdir, common);
	const char *entry = mem_printf("git-%s", digest_key(gitdir ? gitdir : ""));
	struct strv arguments = { 0 };
	struct buf answer = { 0 };

	*config = (struct git_config){ .gitdir = gitdir };
	if (!stamp || (cache_load(entry, stamp, &answer) && from_cache(&answer, config)))
		return 0;
	if (gitdir)
		strv_add(&arguments, "--git-dir", gitdir, NULL);
	strv_add(&arguments, "config", "--null", "--show-scope", "--show-origin", "--list", NULL);
	/*
	 * An answer is cached only if its files were stamped before git read them. The first answer
	 * tells which files are included, so with an include git is asked again.
	 */
	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		const char *before = includes_stamp(config);
		const int asked = run_git(builder, &arguments, "its configuration", &answer);

		*config = (struct git_config){ .gitdir = gitdir };
		if (asked == 0 && gitdir)
			strv_push_once(&builder->plan->gaps, NO_GIT);
		if (asked == 0)
			plan_leave_out(builder->plan, "your git settings",
				       "no git that is safe to run is on PATH to read them", true);
		if (asked <= 0)
			return asked;
		parse_listing(&answer, config);
		if (common && !has_repository_settings(config) &&
		    path_exists(path_join(common, "config")))
			return read_by_name(builder, path_join(common, "config"), config);
		if (text_equal(before, includes_stamp(config))) {
			answer = to_cache(config, before);
			cache_store(entry, stamp, &answer);
			break;
		}
	}
	return 0;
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
