/*
 * Starts and watches cordon-model, the scripted stand-in for a model API that a vendor talks to
 * during a measurement. Runs in the process that launches the turn, a measurement worker.
 */
#pragma once

#include "base/lines.h"
#include "sandbox/run/run.h"

struct model {
	/* The caller may set these two between model_bind() and model_start(). */
	const char *key; /* The API key to watch for, or NULL. */
	bool tls;

	pid_t pid;
	uint16_t port;
	/* With `tls`: its second port, and its certificate as PEM. */
	uint16_t tls_port;
	const char *certificate;
	int listener; /* Open from model_bind() to model_start(). */
	int log_fd;   /* The read end of cordon-model's standard output. */
	struct lines lines;
	bool asked;	     /* The model has answered a request. */
	bool called;	     /* The model has asked for the shell tool. */
	struct strv results; /* The result of each call that the vendor has answered, in order. */
	struct strv tools;   /* With --list-tools, the names of the tools that it was offered. */
	bool saw_key;	     /* A request carried the key. */
	int64_t repeats;     /* How many requests made no progress. */
};

/* Chooses the model's port. Call model_stop() afterwards, even on failure. */
int model_bind(struct model *model, struct error *err);
/*
 * Starts a model with `flags`, which name its calls.
 * Pass `*reader` to the run, which then keeps `*model` up to date.
 */
int model_start(struct model *model, const struct strv *flags, struct fd_reader *reader,
		struct error *err);
/* Kills and reaps cordon-model. Does nothing to a zeroed model. */
void model_stop(struct model *model);
