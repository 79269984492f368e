/*
 * Lists the files that a run may change but that some program will obey later, so that a change is
 * reported. Runs in the supervisor.
 */
#include <string.h>

#include "base/text.h"
#include "sandbox/plan/builder.h"
#include "sandbox/plan/git_config.h"

enum { SCRIPT_LIMIT = 4096 };

/*
 * These are watched in every run, since any command can plant settings for any agent. A vendor's
 * profile adds its own. "~/" is the seat. The workspace's files are listed in data/obeyed.txt.
 */
static const char *const watched[] = {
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

static bool names_program(const struct git_setting *setting)
{
	return setting->value &&
	       (setting->kind == GIT_COMMAND || setting->kind == GIT_DRIVER ||
		setting->kind == GIT_FILTER || setting->kind == GIT_MISSED ||
		text_equal(setting->key, "core.fsmonitor") || text_ends(setting->key, "pack"));
}

/* Returns the top of the checkout, which is where git starts the programs that it is told to. */
static const char *checkout_top(const char *workdir)
{
	for (const char *at = workdir; strcmp(at, "/") != 0; at = path_parent(at))
		if (path_exists(path_join(at, ".git")))
			return at;
	return workdir;
}

/* Watches each word of a command that is a file which the run can write, or could become one. */
static void watch_scripts(struct plan_builder *builder, const char *top, const char *command)
{
	const struct strv words = git_command_words(command + (*command == '!'));

	strv_foreach(word, &words) {
		const char *path = path_join(top, git_expand_path(word));

		if (builder->plan->watch.count >= SCRIPT_LIMIT ||
		    (!strchr(word, '/') && !path_exists(path)))
			continue;
		const char *real = path_resolve_missing(path, NULL);

		if (real && path_within_any(real, &builder->writable) && !path_is_directory(real))
			strv_push_once(&builder->plan->watch, real);
	}
}

void watch_choose(struct plan_builder *builder)
{
	const char *top = NULL;

	watch_each(builder->plan, watched);
	watch_each(builder->plan, builder->request->adaptation.watch.at);
	if (!builder->git)
		return;
	list_foreach(setting, &builder->git->settings) {
		if (!names_program(setting))
			continue;
		top = top ? top : checkout_top(builder->plan->workdir);
		watch_scripts(builder, top, setting->value);
	}
}
