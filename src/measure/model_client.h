/*
 * Starts and watches cordon-model, the scripted stand-in for a model API that a vendor talks to
 * during a measurement. Runs in the process that launches the turn, a measurement worker.
 */
#pragma once

#include "adapter/vendor.h"
#include "base/lines.h"
#include "sandbox/run/run.h"

struct model {
	pid_t pid;
	uint16_t port;
	int log_fd; /* The read end of cordon-model's standard output. */
	struct lines lines;
	bool asked;	    /* The model has answered a request. */
	bool called;	    /* The model has asked for the shell tool. */
	const char *result; /* The first tool result, or NULL. */
};

/*
 * Starts a model that asks `vendor`'s shell tool to run `command`. Pass `*reader` to the run, which
 * then keeps `*model` up to date.
 */
int model_start(struct model *model, const struct vendor *vendor, const char *command,
		struct fd_reader *reader, struct error *err);
/* Kills and reaps cordon-model. Does nothing to a zeroed model. */
void model_stop(struct model *model);
