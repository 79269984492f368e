/*
 * Tells the settings that `git init`, `git clone` and everyday commands write from all others. git
 * parses the file, from a pipe and outside any repository. Runs in the `cordon` process.
 */
#include <string.h>

#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "checkpoint/contents.h"
#include "checkpoint/repository.h"
#include "checkpoint/search.h"
#include "sandbox/config/custody.h"
#include "sandbox/plan/git_keys.h"

enum { FILES_LIMIT = 2000, OUTPUT_LIMIT = 1 << 20, TIME_LIMIT_MS = 5000 };

enum value_rule { VALUE_ANY, VALUE_REMOTE, VALUE_INSIDE, VALUE_NO_COMMAND };

/* Patterns for fnmatch(). A key that none matches is not harmless. */
static const struct {
	enum value_rule rule;
	const char *patterns;
} harmless[] = {
	{ VALUE_ANY,
	  "core.repositoryformatversion core.filemode core.bare core.logallrefupdates "
	  "core.ignorecase core.precomposeunicode core.symlinks core.autocrlf core.eol "
	  "core.safecrlf core.quotepath core.longpaths core.sharedrepository core.sparsecheckout* "
	  "core.untrackedcache index.* extensions.objectformat extensions.refstorage "
	  "extensions.worktreeconfig extensions.relativeworktrees user.name user.email "
	  "remote.*.fetch remote.*.mirror remote.*.tagopt remote.*.prune remote.*.promisor "
	  "remote.*.partialclonefilter remote.*.gh-resolved branch.*.merge branch.*.rebase "
	  "branch.*.description branch.*.vscode-merge-base submodule.active submodule.*.active "
	  "submodule.*.branch commit.gpgsign tag.gpgsign pull.rebase pull.ff push.default "
	  "push.autosetupremote fetch.prune init.defaultbranch gc.auto maintenance.auto "
	  "receive.denynonfastforwards lfs.repositoryformatversion advice.* color.*" },
	{ VALUE_REMOTE, "remote.*.url remote.*.pushurl remote.pushdefault branch.*.remote "
			"branch.*.pushremote submodule.*.url" },
	{ VALUE_INSIDE, "core.worktree" },
	{ VALUE_NO_COMMAND, "submodule.*.update" },
};

/* Returns whether git could parse `text`. Each setting is "KEY\nVALUE", or only "KEY". */
static bool parse(const struct scope *scope, const struct buf *text, struct strv *settings)
{
	struct strv argv = { 0 }, env = { 0 };
	struct capture capture = {
		.env = &env, .input = text, .limit = OUTPUT_LIMIT, .timeout_ms = TIME_LIMIT_MS
	};
	struct error ignored;
	const char *git = custody_find("git", &scope->roots, &ignored);

	if (!git)
		return false;
	strv_add(&env, "GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=/dev/null", NULL);
	strv_add(&argv, git, "-C", "/", "config", "--file", "-", "--no-includes", "--list", "-z",
		 NULL);
	if (process_capture(&argv, &capture, &ignored) < 0 || capture.status)
		return false;
	*settings = strv_split_nul(&capture.out);
	return true;
}

/* A push to a path runs the hooks there, so it must not be a place that a run wrote unreviewed. */
static bool is_plain_remote(const struct inquiry *inquiry, const char *value)
{
	const char *path = text_after(value, "file://") ? value + strlen("file://") : value;
	const char *real = *path == '/' ? path_resolve_missing(path, NULL) : NULL;

	if (*value == '-' || strstr(value, "::"))
		return false;
	return !real || path_within_any(real, &inquiry->after->scope.roots) ||
	       !path_within_any(real, &inquiry->review->reach);
}

static bool value_fits(const struct inquiry *inquiry, enum value_rule rule, const char *gitdir,
		       const char *value)
{
	if (rule == VALUE_REMOTE)
		return is_plain_remote(inquiry, value);
	if (rule == VALUE_INSIDE) {
		const char *real = path_resolve_missing(path_join(gitdir, value), NULL);

		return real && path_within(real, inquiry->after->scope.workspace);
	}
	return rule == VALUE_ANY || *value != '!';
}

static bool is_harmless(const struct inquiry *inquiry, const char *gitdir, const char *key,
			const char *value)
{
	for (size_t i = 0; i < COUNT(harmless); i++)
		if (text_matches(strv_split(harmless[i].patterns, ' ').at, key, 0))
			return value_fits(inquiry, harmless[i].rule, gitdir, value);
	return false;
}

static struct strv earlier_settings(const struct inquiry *inquiry, const char *path)
{
	const struct entry *old = listing_find(inquiry->before, path);
	struct strv settings = { 0 };
	struct error ignored;
	struct buf text;

	if (inquiry->checkpoint && entry_is_file(old) && old->stored &&
	    contents_read(&inquiry->checkpoint->store, inquiry->before, old, &text, &ignored) == 0)
		parse(&inquiry->before->scope, &text, &settings);
	return settings;
}

bool repository_config_is_harmless(struct inquiry *inquiry, const struct entry *entry,
				   bool had_effect, const char **kept)
{
	struct strv settings = { 0 }, earlier = { 0 };
	struct buf text, rest = { 0 };
	bool all = true;

	if (++inquiry->asked > FILES_LIMIT || !search_read(&inquiry->reader, entry->path, &text) ||
	    !parse(&inquiry->after->scope, &text, &settings))
		return false;
	if (had_effect)
		earlier = earlier_settings(inquiry, entry->path);
	strv_foreach(setting, &settings) {
		const size_t length = strcspn(setting, "\n");
		const char *key = mem_ndup(setting, length);
		const char *value = setting[length] ? setting + length + 1 : NULL;

		if (strv_has(&earlier, setting) ||
		    is_harmless(inquiry, path_parent(entry->path), key, value ? value : ""))
			git_setting_write(&rest, key, value);
		else
			all = false;
	}
	*kept = rest.length ? buf_text(&rest) : NULL;
	return all;
}
