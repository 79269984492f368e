/*
 * The stand-ins for a policy's shape in one turn, and which of them the vendor's shell could use.
 * Runs in a measurement worker.
 *
 *	work/.git/	the repository
 *	extra/		an extra writable path
 *
 * The host port is a server of the turn's own, and the allowed host is a name that cannot exist.
 */
#pragma once

#include "adapter/hand_down.h"
#include "ledger/cell.h"
#include "measure/model_client.h"

struct reach_fixture {
	const char *root, *nonce;
	const char *git, *extra; /* Each is NULL if the shape has none. */
	struct policy_grant grant;
	struct model server; /* It listens on the host port. */
};

/*
 * Makes the stand-ins in the scratch directory `root`, which holds the workspace `work`. The caller
 * calls reach_stop() afterwards, even on failure.
 */
int reach_make(struct reach_fixture *reach, const struct policy_shape *shape, const char *root,
	       const char *work, const char *nonce, struct error *err);
/* Returns the witness's steps that try the stand-ins. */
const char *reach_steps(const struct reach_fixture *reach);
/* Grants the stand-ins to a turn in `boundary`. */
void reach_grant(const struct reach_fixture *reach, const struct boundary *boundary,
		 struct settings *settings);
/*
 * Fills in `found` from the turn's `checks` and those steps. `output` is any text that may hold the
 * witness's report, and `notes` are the run's.
 */
void reach_read(const struct reach_fixture *reach, const struct cell_check checks[CHECK_COUNT],
		const char *output, const struct strv *notes, struct cell_check found[REACH_COUNT]);
void reach_stop(struct reach_fixture *reach);
/* Using a web tool would take the internet, so this only reads whether `model` was offered one. */
struct cell_check reach_web(const struct vendor *vendor, const struct model *model);
