/* Grants what git's settings name, where that is safe. Runs in the supervisor. */
#include "sandbox/plan/git_paths.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/config/writable.h"

#define ORIGIN "git"

static bool can_read(const struct plan_builder *builder, const char *path)
{
	const char *real = path_resolve(path, NULL);

	return real && rules_grant_already(builder, ACCESS_READ, real);
}

/* Returns a file that a run could write and that sets `setting` or may include it, or NULL. */
static const char *exposed_source(const struct plan_builder *builder,
				  const struct git_setting *setting)
{
	if (!*setting->file)
		return NULL;
	if (rules_agent_could_write(builder, setting->file))
		return setting->file;
	list_foreach(other, &builder->git->settings) {
		if (text_equal(other->file, setting->file))
			break;
		if (other->scope == setting->scope && git_setting_is_include(other) &&
		    *other->file && rules_agent_could_write(builder, other->file))
			return other->file;
	}
	return NULL;
}

static bool is_private_key(const char *file)
{
	static const char *const marks[] = { "PRIVATE KEY-----", "PRIVATE KEY BLOCK-----",
					     "PuTTY-User-Key-File", "AGE-SECRET-KEY-" };
	/* A hook that looks for keys in a commit has these marks in it. */
	const char *text = file_script(file) ? NULL : file_text(file);

	for (size_t i = 0; text && i < COUNT(marks); i++)
		if (strstr(text, marks[i]))
			return true;
	return false;
}

static bool holds_private_key(const char *path)
{
	const struct strv names = file_list(path);

	strv_foreach(name, &names)
		if (is_private_key(path_join(path, name)))
			return true;
	return is_private_key(path);
}

/* An ignore list may lie beside the file that names it, in one repository of dotfiles. */
static bool is_ignore_list_beside(const struct plan_builder *builder,
				  const struct git_setting *setting, const char *path)
{
	const char *source = path_resolve(setting->file, NULL), *real = path_resolve(path, NULL);
	const char *root = source ? writable_root_of(source) : NULL;

	return text_equal(setting->key, "core.excludesfile") && setting->scope == GIT_GLOBAL &&
	       root && real && path_within(real, root) && !path_is_directory(real) &&
	       rules_agent_could_write(builder, real);
}

/* Returns why `path` must not be granted, or NULL if it may be. */
static const char *objection(const struct plan_builder *builder, const struct git_setting *setting,
			     const char *path)
{
	const char *source = exposed_source(builder, setting);

	if (source && !is_ignore_list_beside(builder, setting, path))
		return mem_printf("a run could write %s, which names it", source);
	if (setting->scope == GIT_REPOSITORY)
		return "a repository's settings grant nothing";
	if (holds_private_key(path))
		return "it holds a private key";
	if (setting->kind == GIT_TEMPLATE && path_exists(path_join(path, "config")))
		return "its config file may hold a secret";
	if (setting->kind != GIT_HOOKS && setting->kind != GIT_TEMPLATE && path_is_directory(path))
		return "it is a directory";
	return NULL;
}

/* What changes a commit without making it fail is said at every launch, and not only once. */
static void report(struct plan_builder *builder, const struct git_setting *setting,
		   const char *path, const char *why)
{
	const char *real = path_resolve(path, NULL);
	const char *what =
		text_equal(setting->key, "core.excludesfile") ? "ignore list" : setting->key;
	const char *name = mem_printf("git's %s %s", what, path);
	const bool advisable =
		real && !path_within(builder->home, real) && !holds_private_key(real);
	const char *reason =
		advisable ? mem_printf("%s (--read %s grants it)", why, text_quote(real)) : why;

	plan_leave_out(builder->plan, name, reason, false);
	if (setting->kind != GIT_COMMAND && setting->kind != GIT_SIGNING_KEY)
		strv_push_once(&builder->plan->notes,
			       mem_printf("%s is left out, because %s", name, reason));
}

/* If the run can read what `path` leads to, makes the links on the way work, and returns its real
 * path. */
static const char *reach(struct plan_builder *builder, const char *path)
{
	struct path_links links = { 0 };
	const char *real = path_resolve(path, &links);

	if (!real || !rules_grant_already(builder, ACCESS_READ, real))
		return NULL;
	rules_keep_links(builder, &links);
	return real;
}

/* Grants a path that exists. Returns its real path, or reports why not and returns NULL. */
static const char *grant(struct plan_builder *builder, const struct git_setting *setting,
			 const char *path)
{
	const char *why = objection(builder, setting, path);
	const char *real =
		why ? NULL : rules_add_read_if_safe(builder, path, origin_cordon(ORIGIN));

	if (!real)
		real = reach(builder, path);
	if (real)
		return real;
	report(builder, setting, path,
	       why ? why
		   : "it is hidden, holds your home, or lies behind a link that a run could have "
		     "made");
	return NULL;
}

static bool is_program(const char *path)
{
	return access(path, X_OK) == 0 && !path_is_directory(path);
}

/* git skips a hook that it cannot execute, such as a link to a file that the run does not have. */
static void grant_hooks(struct plan_builder *builder, const struct git_setting *setting,
			const char *directory)
{
	const struct strv names = inspect_list(builder, directory);
	struct stat status;

	strv_foreach(name, &names) {
		const char *hook = path_join(directory, name);
		const char *real = is_program(hook) ? grant(builder, setting, hook) : NULL;

		if (!real || objection(builder, setting, hook) ||
		    rules_agent_could_write(builder, hook))
			continue;
		/* Root's command is another user, who may not execute a file of mode 0744. */
		if (stat(real, &status) == 0 && !(status.st_mode & S_IXOTH))
			rules_add_owned(builder, real, origin_cordon(ORIGIN));
		if (file_interpreter(real))
			toolchain_grant_program(builder, file_interpreter(real));
	}
}

const char *git_grant_path(struct plan_builder *builder, const struct git_setting *setting)
{
	const char *path = setting->value ? git_expand_path(setting->value) : "";

	/* Given the public half, ssh-keygen has the agent sign. */
	if (setting->kind == GIT_SIGNING_KEY && *path == '/' &&
	    settings_on(builder->settings, &opt_ssh_agent) &&
	    path_exists(mem_printf("%s.pub", path)))
		path = mem_printf("%s.pub", path);
	/* A path that is relative or missing means the same in the run as outside. */
	if (*path != '/' || !path_exists(path) || text_equal(path, "/dev/null"))
		return path;
	/* A private key comes in too many formats to be known by its contents alone. */
	if (setting->kind == GIT_SIGNING_KEY && !text_ends(path, ".pub"))
		return path;
	const char *real = grant(builder, setting, path);

	if (real && setting->kind == GIT_HOOKS)
		grant_hooks(builder, setting, real);
	if (real && setting->kind == GIT_TEMPLATE)
		grant_hooks(builder, setting, path_join(real, "hooks"));
	/* Without these two settings, git would use other hooks or another key. */
	if (!real && (setting->kind == GIT_HOOKS || setting->kind == GIT_SIGNING_KEY))
		return path;
	return real;
}

/* Returns the file on the host that a word of a command names, or NULL. */
static const char *named_file(const struct plan_builder *builder, const char *word, bool first)
{
	static const char *const homes[] = { "~/", "$HOME/", "${HOME}/" };

	for (size_t i = 0; i < COUNT(homes); i++)
		if (text_after(word, homes[i]))
			word = git_expand_path(mem_printf("~/%s", text_after(word, homes[i])));
	if (first && !strchr(word, '/'))
		return path_search(word, env_get(&builder->plan->env, "PATH"), "/");
	return *word == '/' && !path_within(word, "/dev") && path_exists(word) &&
			       !path_is_directory(word)
		       ? word
		       : NULL;
}

bool git_grant_command(struct plan_builder *builder, const struct git_setting *setting)
{
	/* An image brings its own programs. */
	const bool in_image = builder->plan->boundary.confinement == CONFINEMENT_CONTAINER;
	const struct strv words = git_command_words(setting->value);
	bool complete = true;

	if (text_after(setting->key, "alias.") && !(setting->value && *setting->value == '!'))
		return true;
	for (size_t i = 0; i < words.count; i++) {
		const char *file = named_file(builder, words.at[i], i == 0 && !in_image);

		if (!file || reach(builder, file))
			continue;
		if (in_image && !path_within(file, builder->home))
			continue;
		if (!is_program(file) && !file_script(file)) {
			report(builder, setting, file, "it is no program, and may hold a secret");
			complete = false;
		} else if (grant(builder, setting, file)) {
			toolchain_grant_program(builder, file);
		} else {
			complete = false;
		}
	}
	return complete;
}

static bool may_have_signing_key(const struct plan_builder *builder)
{
	const struct git_setting *format = git_config_last(builder->git, "gpg.format");
	const struct git_setting *key = git_config_last(builder->git, "user.signingkey");
	const struct plan *plan = builder->plan;

	if (!format || !text_equal(format->value, "ssh"))
		return env_get(&plan->env, "GNUPGHOME") ||
		       can_read(builder, path_join(builder->home, ".gnupg"));
	const char *path = key && key->value ? git_expand_path(key->value) : "";

	if (text_ends(path, ".pub"))
		path = mem_ndup(path, strlen(path) - strlen(".pub"));
	return env_get(&plan->env, "SSH_AUTH_SOCK") || (*path == '/' && can_read(builder, path));
}

void git_note_signing(struct plan_builder *builder)
{
	const bool commits = git_setting_is_on(git_config_last(builder->git, "commit.gpgsign"));
	const bool tags = git_setting_is_on(git_config_last(builder->git, "tag.gpgsign"));

	if ((!commits && !tags) || may_have_signing_key(builder))
		return;
	const char *reason = mem_printf(
		"git is set to sign each %s, which fails because your "
		"signing key stays outside (`git %s` makes an unsigned one)",
		commits ? "commit" : "tag", commits ? "commit --no-gpg-sign" : "tag --no-sign");

	plan_leave_out(builder->plan, "git's signing key", reason, false);
	strv_push(&builder->plan->notes, reason);
}
