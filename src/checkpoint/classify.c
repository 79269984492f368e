/* Holds the one list of files that will later execute, and matches paths. Runs in `cordon`. */
#include "checkpoint/classify.h"

#include <fnmatch.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"

/*
 * Each pattern is matched at any depth, and also covers all that lies beneath a match. Case is
 * ignored, because some file systems ignore it.
 */
/* clang-format off */
static const char *const in_checkout[] = {
	/* git, and managers of its hooks */
	".git", ".gitmodules", ".gitattributes", ".githooks", ".husky", ".pre-commit-config.y*ml",
	"lefthook*.*", ".lefthook*", ".lintstagedrc*", "lint-staged.config.*",
	/* cordon, and agents' settings, hooks, plugins, skills and MCP servers */
	".cordon.y*ml", ".mcp.json", ".claude/settings*.json", ".claude/hooks", ".claude/skills",
	".claude/commands", ".claude/agents", ".claude/plugins", ".claude-plugin", ".codex", ".agents",
	".factory", ".qwen", ".gemini", ".opencode", "opencode.json*", ".cursor", ".github/hooks",
	/* editors and shells */
	".vscode", "*.code-workspace", ".idea/runConfigurations", ".idea/workspace.xml", ".zed",
	".devcontainer", ".devcontainer.json", ".dir-locals.el", ".exrc", ".nvim.lua", ".envrc",
	"mise.toml", ".mise.toml",
	/* installation, builds and continuous integration */
	"package.json", ".npmrc", ".yarnrc*", ".pnpmfile.cjs", "setup.py", "pyproject.toml",
	"conftest.py", "*.pth", "build.rs", ".cargo/config*", "Gemfile", "Makefile", "GNUmakefile",
	"justfile", "gradlew", "mvnw", ".github/workflows", ".gitlab-ci.yml",
	NULL,
};
static const char *const in_git_directory[] = {
	"config", "config.worktree", "commondir", "hooks", "info/attributes", "git-rebase-todo",
	NULL,
};
/* clang-format on */

size_t classify_git_directory(const struct scope *scope, const char *path)
{
	if (!path_within(path, scope->workspace)) {
		strv_foreach(root, &scope->roots)
			if (path_within(path, root))
				return strlen(root);
		return 0;
	}
	for (const char *at = path + strlen(scope->workspace); (at = strstr(at, "/.git")); at++)
		if (at[5] == '/' || !at[5])
			return (size_t)(at + 5 - path);
	return 0;
}

/* `rest` is empty, or starts with a slash. */
static bool matches(const char *const *patterns, const char *rest)
{
	for (; rest && *rest; rest = strchr(rest + 1, '/'))
		for (const char *const *pattern = patterns; *pattern; pattern++)
			if (!fnmatch(*pattern, rest + 1,
				     FNM_PATHNAME | FNM_LEADING_DIR | FNM_CASEFOLD))
				return true;
	return false;
}

bool classify_executes(const struct scope *scope, const char *path)
{
	const size_t git = classify_git_directory(scope, path);

	if (git && path[git])
		return !text_ends(path, ".sample") && !text_after(path + git, "/refs/") &&
		       !text_after(path + git, "/logs/") && matches(in_git_directory, path + git);
	return path_within(path, scope->workspace) &&
	       matches(in_checkout, path + strlen(scope->workspace));
}
