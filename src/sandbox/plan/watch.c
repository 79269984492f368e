/* Files that a run may change, but that something will obey later: a change is reported. */
#include "base/text.h"
#include "sandbox/config/files.h"
#include "sandbox/plan/builder.h"

/* Whoever runs: a plain command can plant settings for any agent. A profile adds its own. */
static const char *const watched[] = {
	CONFIG_WORKSPACE_FILE,
	".mcp.json",
	".envrc",
	".vscode/settings.json",
	".vscode/tasks.json",
	".claude/settings.json",
	".claude/settings.local.json",
	".claude/hooks",
	".codex/config.toml",
	".factory/settings.json",
	".qwen/settings.json",
	".gemini/settings.json",
	"opencode.json",
	".github/hooks",
	".cursor/mcp.json",
	"~/.profile",
	"~/.bashrc",
	"~/.zshrc",
	"~/.gitconfig",
	"~/.claude/settings.json",
	"~/.codex/config.toml",
	"~/.factory/settings.json",
	"~/.qwen/settings.json",
	"~/.gemini/settings.json",
	NULL,
};

static void watch_each(struct plan *plan, const char *const *names)
{
	for (; names && *names; names++) {
		const char *in_seat = text_after(*names, "~/");

		strv_push_once(&plan->watch, in_seat ? path_join(plan->seat, in_seat)
						     : path_join(plan->workdir, *names));
	}
}

void watch_choose(struct plan_builder *builder)
{
	builder->plan->watch_nested = path_within_any(builder->plan->workdir, &builder->writable);
	watch_each(builder->plan, watched);
	watch_each(builder->plan, builder->request->adaptation.watch.at);
}
