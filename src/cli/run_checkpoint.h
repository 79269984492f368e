/* The checkpoint around one `cordon run`, and what is said about it. Runs in the supervisor. */
#pragma once

#include "checkpoint/review.h"
#include "checkpoint/summary.h"
#include "sandbox/run/run.h"

struct run_checkpoint {
	bool wanted, quiet;
	bool headless; /* The command is an agent that nobody is talking to. */
	struct checkpoint checkpoint;
	const char *failure; /* Why the checkpoint could not be stored, or NULL. */
	struct summary summary;
	struct review review; /* Every run has one, with or without a checkpoint. */
};

/*
 * Takes the checkpoint if --checkpoint asks for one, and has `io` complete it when the run ends.
 * `io` then also reviews the workspace. Fails only under `--checkpoint on`.
 */
int run_checkpoint_begin(struct run_checkpoint *run, const struct request *request,
			 const struct plan *plan, struct run_io *io, struct error *err);
/* Says what the checkpoint lacks, if anything, before the command starts. */
void run_checkpoint_tell(const struct run_checkpoint *run);
/* Records the checkpoint in the journal and prunes the store, or removes it if nothing started. */
void run_checkpoint_finish(struct run_checkpoint *run, struct journal *journal, bool started);
/* Returns what the closing line says of the workspace, or NULL for a run with no checkpoint. */
const char *run_checkpoint_outcome(const struct run_checkpoint *run,
				   const struct run_result *result);
/* Reviews the workspace of each run whose cordon was killed, and says what it finds. */
void run_checkpoint_recover(void);
