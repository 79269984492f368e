/* The scripted model, as a turn sees it: a helper process, and what it heard. */
#pragma once

#include "adapter/vendor.h"
#include "base/lines.h"
#include "sandbox/run/run.h"

struct model {
	pid_t pid;
	uint16_t port;
	int heard; /* The helper's standard output. */
	struct lines lines;
	bool asked;	    /* It has answered a request. */
	bool called;	    /* It has asked for the tool. */
	const char *result; /* The first tool result, or NULL. */
};

/* Starts a model that asks `vendor`'s shell tool for `command`. `reader` keeps `*model` up to date.
 */
int model_start(struct model *model, const struct vendor *vendor, const char *command,
		struct fd_reader *reader, struct error *err);
/* Does nothing to a zeroed model. */
void model_stop(struct model *model);
