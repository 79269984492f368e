/*
 * Grants the workspace's git repository so that a commit works, while its hooks and configuration,
 * and those of its submodules, are protected. Runs in the supervisor.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "sandbox/plan/builder.h"
#include "sandbox/plan/git_locate.h"

#define ORIGIN "git"
#define GAP "git's hooks, configuration and pointer files can be changed (a change is reported)"

enum { MODULE_DEPTH_LIMIT = 16 };

/* Whether the user lifted the protection of `path` by naming it with --write. */
static bool is_lifted(const struct plan_builder *builder, const char *path)
{
	return strv_has(&builder->named_writable, path);
}

/*
 * Makes `path` read-only. A missing file cannot be mounted over without creating it, so if the run
 * creates one it is renamed afterwards.
 */
static void protect(struct plan_builder *builder, const char *path)
{
	struct plan *plan = builder->plan;
	const bool protected = !is_lifted(builder, path);

	if (protected && !rules_restrict(builder, ACCESS_PROTECT, path, origin_cordon(ORIGIN), GAP))
		strv_push_once(&plan->must_not_appear, path);
	/*
	 * The file is watched too, since its mount is lost if the host replaces it during the run.
	 */
	else if (!protected || !plan_has_rootfs(plan) || !path_is_directory(path))
		strv_push_once(&plan->watch, path);
}

/*
 * Protects a directory of hooks, and each hook by itself: a hook is often a link to a script in the
 * checkout.
 */
static void protect_hooks(struct plan_builder *builder, const char *directory)
{
	const struct strv names = inspect_list(builder, directory);

	protect(builder, directory);
	strv_foreach(name, &names)
		if (!text_ends(name, ".sample") && !is_lifted(builder, directory))
			protect(builder, path_join(directory, name));
}

/*
 * Asks for a private copy of a path that is protected: see sandbox/git/copies.h. A configuration
 * with no settings means that there is no git to judge the changes with.
 */
static void offer_copy(struct plan_builder *builder, const struct git_config *config,
		       const char *path)
{
	if (config->settings.count && !is_lifted(builder, path))
		strv_push_once(&builder->plan->git_copied, path);
}

/*
 * A directory that git ignores whole is an installer's, such as husky's. Any other may be tracked,
 * and a copy of it would make the checkout differ between the run and the host.
 */
static void protect_hooks_path(struct plan_builder *builder, const struct repository *repo,
			       const char *setting)
{
	const char *directory = path_join(repo->top, setting);

	if (!*setting || text_equal(path_resolve(directory, NULL), repo->top))
		return;
	protect_hooks(builder, directory);
	if (text_equal(file_text(path_join(directory, ".gitignore")), "*"))
		offer_copy(builder, &repo->config, directory);
}

static void protect_worktree(struct plan_builder *builder, const char *gitdir,
			     const struct git_config *config)
{
	const char *pointer = git_read_pointer(builder, path_join(gitdir, "gitdir"), "");

	protect(builder, path_join(gitdir, "commondir"));
	if (pointer) {
		protect(builder, path_join(gitdir, "gitdir"));
		protect(builder, pointer);
	}
	if (config->worktree_config) {
		protect(builder, path_join(gitdir, "config.worktree"));
		offer_copy(builder, config, path_join(gitdir, "config.worktree"));
	}
}

/*
 * Lets the run read another worktree's `.git` file. git prunes a worktree whose pointer it cannot
 * see, and that worktree's index with it.
 */
static void show_pointer(struct plan_builder *builder, const char *gitdir)
{
	const char *pointer = git_read_pointer(builder, path_join(gitdir, "gitdir"), "");

	if (pointer && text_equal(path_name(pointer), ".git") &&
	    text_equal(git_read_pointer(builder, pointer, "gitdir: "), gitdir))
		rules_add_read_if_safe(builder, pointer, origin_cordon(ORIGIN));
}

static int protect_modules(struct plan_builder *builder, const char *directory, int depth);
static int protect_embedded(struct plan_builder *builder, const struct repository *repo, int depth);

static int protect_repository(struct plan_builder *builder, const struct repository *repo,
			      int depth)
{
	const char *worktrees = path_join(repo->common, "worktrees");
	const struct strv names = inspect_list(builder, worktrees);

	if (inspect_exists(builder, path_join(repo->common, "commondir")))
		return error_set(
			builder->err,
			"%s/commondir points git at other hooks and configuration, and "
			"git makes no such file: a run that was killed may have left it; remove it "
			"before you use git here",
			repo->common);
	if (repo->top && protect_embedded(builder, repo, depth) < 0)
		return -1;
	protect(builder, path_join(repo->common, "config"));
	protect_hooks(builder, path_join(repo->common, "hooks"));
	offer_copy(builder, &repo->config, path_join(repo->common, "config"));
	offer_copy(builder, &repo->config, path_join(repo->common, "hooks"));
	if (repo->top && repo->config.hooks_path)
		protect_hooks_path(builder, repo, repo->config.hooks_path);
	if (repo->top && repo->config.hooks_override)
		protect_hooks_path(builder, repo, repo->config.hooks_override);
	strv_foreach(include, &repo->config.includes)
		protect(builder, include);
	protect_worktree(builder, repo->common, &repo->config);
	strv_foreach(name, &names) {
		const char *gitdir = path_join(worktrees, name);

		protect_worktree(builder, gitdir, &repo->config);
		show_pointer(builder, gitdir);
		if (protect_modules(builder, path_join(gitdir, "modules"), depth + 1) < 0)
			return -1;
	}
	return protect_modules(builder, path_join(repo->common, "modules"), depth + 1);
}

static int protect_module(struct plan_builder *builder, const char *gitdir, int depth)
{
	struct repository module = { .gitdir = gitdir, .common = gitdir };

	if (git_config_read(builder, gitdir, gitdir, &module.config) < 0)
		return -1;
	if (module.config.worktree)
		module.top = path_resolve(path_join(gitdir, module.config.worktree), NULL);
	if (module.top && inspect_exists(builder, path_join(module.top, ".git")))
		protect(builder, path_join(module.top, ".git"));
	return protect_repository(builder, &module, depth);
}

/*
 * Protects submodules that keep their git directory in the checkout, as one added from an existing
 * clone does. An agent can empty or spoil .gitmodules, so the names in the protected configuration
 * count too: a submodule is named after its path unless it was moved.
 */
static int protect_embedded(struct plan_builder *builder, const struct repository *repo, int depth)
{
	const char *top = repo->top, *list = path_join(top, ".gitmodules");
	struct strv paths = { 0 };

	strv_push_once(&builder->plan->watch, list);
	if (depth < MODULE_DEPTH_LIMIT && inspect_exists(builder, list) &&
	    git_submodule_paths(builder, list, &paths) < 0)
		strv_push(&builder->plan->gaps, mem_printf("git cannot read %s, so a submodule "
							   "that only it lists is not protected",
							   list));
	list_foreach(setting, &repo->config.settings) {
		const char *name = text_after(setting->key, "submodule."),
			   *dot = name ? strrchr(name, '.') : NULL;

		if (dot && depth < MODULE_DEPTH_LIMIT)
			strv_push_once(&paths, mem_ndup(name, (size_t)(dot - name)));
	}
	strv_foreach(path, &paths) {
		struct repository module = { .top = path_resolve(path_join(top, path), NULL) };

		if (!module.top)
			inspect_failed(builder, path_join(top, path), errno);
		if (!module.top || !path_within(path_parent(module.top), top))
			continue;
		module.gitdir = module.common = path_join(module.top, ".git");
		if (git_is_directory(builder, module.gitdir) &&
		    (git_config_read(builder, module.gitdir, module.gitdir, &module.config) < 0 ||
		     protect_repository(builder, &module, depth + 1) < 0))
			return -1;
		if (builder->plan->rules.count > RULE_LIMIT)
			break;
	}
	return 0;
}

/*
 * A submodule's name may hold slashes, so its git directory can be at any depth. The search goes on
 * beside a `config`, since a run could plant one to hide the real directories beneath it.
 */
static int protect_modules(struct plan_builder *builder, const char *directory, int depth)
{
	static const char *const git_own[] = { "objects", "refs",    "logs",	  "hooks", "info",
					       "lfs",	  "modules", "worktrees", NULL };
	const struct strv names = inspect_list(builder, directory);
	const bool module =
		strv_has(&names, "config") && !path_is_directory(path_join(directory, "config"));

	if (module && protect_module(builder, directory, depth) < 0)
		return -1;
	strv_foreach(name, &names) {
		if (module && text_index(git_own, name) >= 0)
			continue;
		const char *path = path_join(directory, name);
		struct stat status;

		if (lstat(path, &status) < 0)
			inspect_failed(builder, path, errno);
		else if (depth < MODULE_DEPTH_LIMIT && S_ISDIR(status.st_mode) &&
			 protect_modules(builder, path, depth + 1) < 0)
			return -1;
	}
	return 0;
}

/*
 * Says if git borrows objects from a directory outside the grant. An agent can write the list of
 * alternates, so nothing is granted for it.
 */
static void note_alternates(struct plan_builder *builder, const char *common)
{
	const char *objects = path_join(common, "objects");
	const struct strv lines =
		strv_split(file_text(path_join(objects, "info/alternates")), '\n');

	strv_foreach(line, &lines) {
		const char *real = path_resolve(path_join(objects, line), NULL);

		if (real && !plan_rule_for(builder->plan, real)) {
			strv_push(&builder->plan->notes,
				  mem_printf("git borrows objects from %s, which is not granted "
					     "(--read grants it)",
					     real));
			return;
		}
	}
}

/* Hiding a file leaves its committed contents readable in the repository. */
static void note_tracked_hidden(struct plan_builder *builder, const struct repository *repo)
{
	struct strv paths = { 0 }, tracked = { 0 };

	list_foreach(hidden, &builder->plan->hidden) {
		const char *real = path_resolve(hidden->text, NULL);

		if (real && path_within(real, repo->top))
			strv_push_once(&paths, real);
	}
	if (!paths.count || builder->plan->boundary.confinement == CONFINEMENT_NONE)
		return;
	if (git_tracked_files(builder, repo->gitdir, repo->top, &paths, &tracked) < 0)
		strv_push(&builder->plan->notes,
			  "cannot ask git whether the hidden files are tracked; if they are, `git "
			  "show` still prints them");
	else if (tracked.count)
		strv_push(&builder->plan->notes,
			  mem_printf("%s%s hidden but tracked, so `git show` still prints %s",
				     *tracked.at,
				     tracked.count > 1
					     ? mem_printf(" and %zu more are", tracked.count - 1)
					     : " is",
				     tracked.count > 1 ? "them" : "it"));
}

/* A checkout, a merge or a stash stops halfway if git cannot write the rest of the checkout. */
static void note_subdirectory(struct plan_builder *builder, const char *top)
{
	if (builder->read_only || builder->plan->boundary.confinement == CONFINEMENT_NONE ||
	    rules_grant_already(builder, ACCESS_WRITE, top) ||
	    text_equal(top, builder->plan->workdir))
		return;
	strv_push(
		&builder->plan->notes,
		mem_printf("the checkout is read-only outside this subdirectory (start at its top, "
			   "or add --write %s)",
			   text_quote(top)));
}

int git_grant(struct plan_builder *builder)
{
	struct plan *plan = builder->plan;
	struct repository repo = { 0 };
	struct git_config *config = mem_alloc(sizeof(*config));

	git_discover(builder, &repo);
	if (git_config_read(builder, repo.gitdir, repo.common, &repo.config) < 0)
		return -1;
	*config = repo.config;
	builder->git = config;
	if (repo.top && !text_equal(repo.gitdir, path_join(repo.top, ".git"))) {
		const char *pointer = path_join(repo.top, ".git");
		const bool link = path_is_directory(pointer);

		rules_restrict(builder, link ? ACCESS_PIN : ACCESS_PROTECT, pointer,
			       origin_cordon(ORIGIN), GAP);
		strv_push(&plan->watch, pointer);
	}
	if (!repo.gitdir)
		return 0;
	/*
	 * From a subdirectory the whole checkout is readable, or git would take each file that it
	 * cannot see as deleted.
	 */
	if (repo.top != plan->workdir)
		rules_add_owned(builder, repo.top, origin_cordon(ORIGIN));
	if (builder->read_only)
		rules_add_owned(builder, repo.common, origin_cordon(ORIGIN));
	else if (strv_has(&builder->writable, plan->workdir))
		rules_add(builder, ACCESS_WRITE, repo.common, origin_cordon(ORIGIN));
	plan->git_checkout = repo.top;
	note_subdirectory(builder, repo.top);
	note_alternates(builder, repo.common);
	note_tracked_hidden(builder, &repo);
	return protect_repository(builder, &repo, 0);
}
