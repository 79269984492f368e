/* Sums up what a run changed, for its last line and its journal. Runs in `cordon`. */
#pragma once

#include "base/json.h"
#include "checkpoint/checkpoint.h"

struct summary {
	/* Paths relative to the workspace, outside git's directories, by enum change_kind. */
	struct strv paths[CHANGE_KIND_COUNT];
	size_t commits; /* The commits that git's logs of HEAD gained. */
	bool git;	/* Something changed in a git directory, other than its index. */
	bool complete;
};

struct summary summary_of(const struct checkpoint *checkpoint);
bool summary_is_empty(const struct summary *summary);
/* Returns a phrase such as "added 2 files, removed 1 and made 1 commit", or "" for no change. */
const char *summary_text(const struct summary *summary);
/* Returns a new reference to the journal's `workspace_changes`. */
json_t *summary_json(const struct summary *summary);
/* Returns a new array with the "path" and "reason" of the first things that a listing left out. */
json_t *summary_left_out(const struct listing *listing, size_t *count);
