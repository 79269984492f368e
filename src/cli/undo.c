/* `cordon undo` puts back what a run changed in its workspace. Runs in the `cordon` process. */
#include "checkpoint/undo.h"

#include <stdio.h>
#include <string.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "checkpoint/classify.h"
#include "cli/confirm.h"
#include "cli/held.h"
#include "cli/run_operand.h"
#include "cli/say.h"
#include "cli/verb.h"

/* The exit code if something was left alone, or the user said no. */
enum { EXIT_NOT_UNDONE = 1 };

static const struct opt opt_dry_run = {
	.name = "dry-run",
	.kind = OPT_SWITCH,
	.help = "print what would be done, and change nothing",
};

static const char *action_of(const struct undo_step *step)
{
	return step->obstacle  ? "leave"
	       : !step->wanted ? "remove"
	       : step->now     ? "revert"
			       : "restore";
}

static size_t count_obstacles(const struct undo *undo)
{
	size_t count = 0;

	list_foreach(step, undo)
		count += step->obstacle != NULL;
	return count;
}

/*
 * Returns how many steps from `first` on can share one line: those with the same outcome in one git
 * directory, or in a directory that is removed or restored whole.
 */
static size_t group_of(const struct undo *undo, const struct undo_step *first, const char **top)
{
	const size_t git = classify_git_directory(&undo->now.scope, first->path);
	const struct undo_step *end = first + 1;

	*top = git ? mem_ndup(first->path, git) : first->path;
	while (end < undo->at + undo->count && path_within(end->path, *top) &&
	       text_equal(end->obstacle, first->obstacle) &&
	       (git || text_equal(action_of(end), action_of(first))))
		end++;
	if (end == first + 1)
		*top = first->path;
	return (size_t)(end - first);
}

static void print_steps(const struct undo *undo)
{
	for (size_t i = 0, count; i < undo->count; i += count) {
		const struct undo_step *step = &undo->at[i];
		const char *top;

		count = group_of(undo, step, &top);
		printf("%-8s %s%s%s\n",
		       top == step->path || step->obstacle || text_equal(top, step->path)
			       ? action_of(step)
			       : "revert",
		       text_escape(scope_name(&undo->now.scope, top)),
		       count > 1 ? mem_printf("/ (%zu entries)", count) : "",
		       step->obstacle ? mem_printf(" (%s)", text_escape(step->obstacle)) : "");
	}
}

static void print_as_json(const struct undo *undo)
{
	json_t *steps = json_array();

	list_foreach(step, undo)
		json_array_append_new(steps,
				      json_pack("{sossso}", "path",
						json_text(scope_name(&undo->now.scope, step->path)),
						"action", action_of(step), "reason",
						json_text(step->obstacle)));
	print_json(json_pack("{sssoso}", "run", undo->checkpoint->id, "undo", json_text(undo->id),
			     "steps", steps));
}

/* Once git's record of a remote is put back, `git status` no longer shows that a push happened. */
static bool reverts_remote_branch(const struct undo *undo)
{
	list_foreach(step, undo) {
		const size_t git = classify_git_directory(&undo->now.scope, step->path);

		if (git && !step->obstacle && text_after(step->path + git, "/refs/remotes/"))
			return true;
	}
	return false;
}

static int apply(struct undo *undo, bool json, struct error *err)
{
	bool *planned = mem_alloc(undo->count * sizeof(*planned));

	for (size_t i = 0; i < undo->count; i++)
		planned[i] = !undo->at[i].obstacle;
	if (undo_apply(undo, err) < 0)
		return error_prefix(
			err, "nothing was changed, because no checkpoint could be taken first");
	for (size_t i = 0; i < undo->count; i++)
		if (planned[i] && undo->at[i].obstacle)
			say("could not undo %s: %s", scope_name(&undo->now.scope, undo->at[i].path),
			    undo->at[i].obstacle);
	if (reverts_remote_branch(undo))
		say("the run pushed or fetched, and no remote was changed back; `git fetch` shows "
		    "what is there");
	const size_t left = count_obstacles(undo), done = undo->count - left;

	if (!json)
		printf("Undid %s%s. `cordon undo %s` takes this back.\n",
		       text_count(done, "change"),
		       left ? mem_printf(" and left %zu alone", left) : "", undo->id);
	return 0;
}

/* Returns 1 if the steps were taken or there was no call to take them, 0 for a no, or -1. */
static int offer(const struct settings *settings, struct undo *undo, bool json, struct error *err)
{
	const char *id = undo->checkpoint->id;

	if (!json)
		print_steps(undo);
	if (!json && !undo->count)
		printf("There is nothing of %s to undo.\n", id);
	if (count_obstacles(undo) == undo->count || settings_on(settings, &opt_dry_run))
		return 1;
	const int agreed = confirm(
		settings,
		mem_printf("Undo these changes of %s in %s?", id, undo->now.scope.workspace), err);

	return agreed <= 0 ? agreed : apply(undo, json, err) < 0 ? -1 : 1;
}

static int undo_main(const struct settings *settings, struct error *err)
{
	const bool json = format_is_json(settings);
	struct strv words = { 0 }, paths = { 0 };
	struct checkpoint checkpoint;
	struct undo undo;

	if (json && !settings_on(settings, &opt_yes) && !settings_on(settings, &opt_dry_run))
		return error_usage(err, "--format json asks no question; add --yes or --dry-run");
	const char *id = run_operand_split(settings, &words, err);

	if (id && store_run_is(id, "running"))
		return error_set(err, "run %s is still going; undo it once it has ended", id);
	if (!id || run_operand_load(id, &words, &checkpoint, &paths, err) < 0)
		return -1;
	auto_close int lock = file_lock(store_path(&checkpoint.store, "undo", ".lock"), 0, err);

	if (lock < 0)
		return error_advise(err,
				    "let any other `cordon undo` in this workspace finish first");
	if (undo_plan(&undo, &checkpoint, &paths, err) < 0)
		return -1;
	const bool complete = compare_listings(&checkpoint.before, &checkpoint.after).complete;

	if (checkpoint.open_ended)
		say("%s has no recorded end, so every change since it started counts as its own",
		    id);
	if (!complete)
		say("some directories could not be listed in full, so not every change there is "
		    "undone");
	const int outcome = offer(settings, &undo, json, err);

	if (outcome < 0)
		return -1;
	if (outcome && undo.whole && !settings_on(settings, &opt_dry_run))
		held_after_undo(undo.now.scope.workspace);
	if (json)
		print_as_json(&undo);
	return outcome && !count_obstacles(&undo) && (complete || paths.count) ? 0
									       : EXIT_NOT_UNDONE;
}

static const struct example examples[] = {
	{ "Undo the newest run in this workspace", "cordon undo" },
	{ "Bring back one file", "cordon undo .env" },
	{ 0 },
};

const struct verb verb_undo = {
	.name = "undo",
	.usage = "[OPTIONS] [RUN] [--] [PATH...]",
	.summary = "put back what a run changed in its workspace",
	.about = "Put back what a run changed, in all of its workspace and its git directories or "
		 "only in each PATH. It lists what it will do and asks first. Whatever was changed "
		 "again since is named and left alone, and the exit code is then 1. An undo can "
		 "itself be undone, and if it is interrupted, running it again finishes it. RUN is "
		 "as for `cordon diff`.",
	.examples = examples,
	.operands = OPERANDS_BOTH,
	.options = { (const struct opt *const[]){ &opt_yes, &opt_dry_run, &opt_format, NULL } },
	.controls = true,
	.main = undo_main,
};
