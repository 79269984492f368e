/* The RUN and PATH operands of the verbs that name a run. Runs in the `cordon` process. */
#pragma once

#include "checkpoint/checkpoint.h"
#include "sandbox/config/settings.h"

#define RUN_OPERAND_LAST "last"

enum { RUN_OPERAND_CANDIDATES = 4 };

/*
 * Sets `*id` from an id, a unique start of one, or "last": the newest run whose workspace holds the
 * working directory. `others` are further ids that may be meant. Returns 1, 0 if no id starts with
 * `word`, or -1.
 */
int run_operand_resolve(const char *word, const struct strv *others, const char **id,
			struct error *err);
/*
 * Returns the id of the run that `word` means, and sets `*live` to whether its supervisor still
 * runs. If there is no such run, it returns NULL with a usage error.
 */
const char *run_operand_find(const char *word, bool *live, struct error *err);
/* Works as run_operand_find() does, but also fails if the run is over. */
const char *run_operand_live(const char *word, struct error *err);
/* Reads the run's id from `[RUN] [PATH...]`, where it defaults to "last", and the paths as typed.
 */
const char *run_operand_split(const struct settings *settings, struct strv *words,
			      struct error *err);
/* Loads the checkpoint `id`, and turns `words` into absolute `paths` that it knows. */
int run_operand_load(const char *id, const struct strv *words, struct checkpoint *checkpoint,
		     struct strv *paths, struct error *err);
