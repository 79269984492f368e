/*
 * Lists the files that a run may change but that some program will obey later, so that a change is
 * reported. Runs in the supervisor.
 */
#include "base/text.h"
#include "sandbox/config/files.h"
#include "sandbox/plan/builder.h"

/*
 * These are watched in every run, since any command can plant settings for any agent. A vendor's
 * profile adds its own. "~/" is the seat.
 */
static const char *const watched[] = {
	CONFIG_WORKSPACE_FILE,
	".cordon.yml",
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
