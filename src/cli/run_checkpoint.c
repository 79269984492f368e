/* Decides whether a run gets a checkpoint, and words the result. Runs in the supervisor. */
#include "cli/run_checkpoint.h"

#include <unistd.h>

#include "adapter/vendor.h"
#include "base/document.h"
#include "base/text.h"
#include "checkpoint/prune.h"
#include "cli/held.h"
#include "cli/say.h"
#include "sandbox/config/options.h"

enum { LEFT_OUT_SHOWN = 3 };

/*
 * Whether the command asks for one turn in the way that the profile's own `turn` does: by its
 * subcommand, such as `exec`, or by the flag before its prompt, such as `-p`.
 */
static bool asks_for_one_turn(const struct vendor *vendor, const struct strv *command)
{
	const struct node *args = node_get(node_get(vendor->profile, "turn"), "args");

	for (size_t i = 0; args && i < args->count; i++) {
		const char *word = args->at[i].text;
		const bool before_prompt =
			i + 1 < args->count && text_equal(args->at[i + 1].text, "{prompt}");

		if (word && (*word == '-' ? before_prompt : !i) && strv_has(command, word))
			return true;
	}
	return false;
}

static void end_checkpoint(struct run_checkpoint *run, struct run_result *result)
{
	struct error err;

	if (checkpoint_end(&run->checkpoint, &err) < 0)
		strv_push(
			&result->notes,
			mem_printf(
				"the workspace as the run left it could not be stored, so `cordon "
				"undo` will take later changes for the run's: %s",
				err.text));
	run->summary = summary_of(&run->checkpoint);
	result->workspace_changes = json_keep(summary_json(&run->summary));
}

static void begin_review(void *context, const struct plan *plan)
{
	struct run_checkpoint *run = context;

	review_begin(&run->review, plan);
}

static void complete(void *context, struct run_result *result)
{
	struct run_checkpoint *run = context;

	if (run->wanted)
		end_checkpoint(run, result);
	struct findings found = review_end(&run->review, run->wanted ? &run->checkpoint : NULL,
					   result->duration_ms);

	strv_extend(&found.changes, &result->changes);
	result->changes = found.changes;
	result->partly_searched = found.partial;
	strv_extend(&result->notes, &found.notes);
	/* The checkpoint must have the new names, or `cordon undo` would leave those files behind.
	 */
	if (run->wanted && found.renamed)
		end_checkpoint(run, result);
}

static int begin_checkpoint(struct run_checkpoint *run, const struct request *request,
			    const struct plan *plan, struct error *err)
{
	const int64_t mode = settings_number(request->settings, &opt_checkpoint, CHECKPOINT_AUTO);
	const bool agent = plan->vendor && !request->adaptation.is_subcommand;

	*run = (struct run_checkpoint){ .quiet = settings_on(request->settings, &opt_quiet) };
	if (mode == CHECKPOINT_OFF || (mode == CHECKPOINT_AUTO && !agent))
		return 0;
	const struct scope scope = checkpoint_scope(plan);

	if (!scope.roots.count)
		return 0;
	run->wanted = true;
	run->headless = agent && (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
				  asks_for_one_turn(request->adaptation.profile,
						    &request->settings->command));
	if (checkpoint_begin(&run->checkpoint, plan->id, &scope, err) == 0)
		return 0;
	run->failure = mem_dup(err->text);
	if (mode == CHECKPOINT_AUTO)
		return 0;
	error_prefix(err, "no checkpoint could be taken");
	error_advise(err, "make %s writable and make room there, or pass --checkpoint off",
		     store_top());
	return error_as(err, REFUSAL_STATE_UNWRITABLE);
}

int run_checkpoint_begin(struct run_checkpoint *run, const struct request *request,
			 const struct plan *plan, struct run_io *io, struct error *err)
{
	if (begin_checkpoint(run, request, plan, err) < 0)
		return -1;
	run->review.pending = -1;
	io->starting = begin_review;
	io->ended = complete;
	io->context = run;
	return 0;
}

static void tell_recovered(const struct review *review, const struct findings *found)
{
	const char *workspace = review->before.scope.workspace;

	if (found->changes.count)
		say("run %s was killed before its report; in %s, that run or later work %s",
		    review->id, workspace, strv_join(&found->changes, ", "));
	if (found->partial)
		say("run %s was killed, and only a part of %s was searched for files that will "
		    "later execute",
		    review->id, workspace);
	strv_foreach(note, &found->notes)
		say("%s", note);
	if (workspace)
		held_recover(workspace);
}

void run_checkpoint_recover(void)
{
	review_recover(tell_recovered);
}

void run_checkpoint_tell(const struct run_checkpoint *run)
{
	struct strv shown = { 0 };
	size_t count;

	if (run->failure)
		say("no checkpoint could be taken, so this run cannot be undone: %s", run->failure);
	if (!run->checkpoint.stored || run->quiet)
		return;
	auto_json *left_out = summary_left_out(&run->checkpoint.before, &count);

	for (size_t i = 0; i < json_array_size(left_out) && i < LEFT_OUT_SHOWN; i++)
		strv_push(&shown,
			  mem_printf("%s (%s)", json_text_at(json_array_get(left_out, i), "path"),
				     json_text_at(json_array_get(left_out, i), "reason")));
	if (count > shown.count)
		strv_push(&shown, mem_printf("and %zu more (see `cordon show %s` after the run)",
					     count - shown.count, run->checkpoint.id));
	if (count)
		say("the checkpoint leaves out %s", strv_join(&shown, ", "));
}

void run_checkpoint_finish(struct run_checkpoint *run, struct journal *journal, bool started)
{
	struct error ignored;
	size_t count;

	review_close(&run->review);
	if (!started)
		checkpoint_discard(&run->checkpoint);
	if (!started || !run->wanted)
		return;
	json_t *left_out = summary_left_out(&run->checkpoint.before, &count);

	journal_append(journal, "checkpoint",
		       json_pack("{sososI}", "error", json_text(run->failure), "left_out", left_out,
				 "left_out_count", (json_int_t)count),
		       &ignored);
	prune_when_due(run->checkpoint.id);
}

const char *run_checkpoint_outcome(const struct run_checkpoint *run,
				   const struct run_result *result)
{
	const struct summary *summary = &run->summary;
	const char *partly = summary->complete ? "" : ", as far as it could be listed";

	if (!run->wanted || result->exec_error)
		return NULL;
	if (!summary_is_empty(summary))
		return mem_printf("%s%s%s", summary_text(summary),
				  *partly ? mem_printf(" in the workspace%s", partly) : "",
				  run->checkpoint.stored ? "; see `cordon diff`, or `cordon undo`"
							 : "");
	if (run->headless && result->ending == ENDING_EXITED && result->status == 0)
		return mem_printf(
			"warning: the agent exited 0 but changed nothing in the workspace%s",
			partly);
	return mem_printf("nothing changed in the workspace%s", partly);
}
