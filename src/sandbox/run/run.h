/* The one launch path: from a request to a plan, and from a plan to what happened. */
#pragma once

#include "base/buf.h"
#include "sandbox/confine/confine.h"
#include "sandbox/egress/door.h"
#include "sandbox/journal/ending.h"
#include "sandbox/journal/journal.h"
#include "sandbox/plan/plan.h"

enum {
	RUN_GRACE_MS = 2000,	   /* From SIGTERM to SIGKILL, at the deadline. */
	RUN_TERM_GRACE_MS = 10000, /* The same, when cordon itself is sent SIGTERM. */
	RUN_CAPTURE_LIMIT = 16384, /* Of each captured stream: its first half and its last. */
};

enum run_exit {
	RUN_EXIT_UNWRITTEN = 123,
	RUN_EXIT_DEADLINE = 124,
	RUN_EXIT_CANNOT_EXECUTE = 126,
	RUN_EXIT_NOT_FOUND = 127,
};

struct launch {
	struct plan plan;
	struct confinement_instance confinement;
	struct door *door;
	struct journal *journal; /* After a recorded run_execute(), if it could be made. */
};

/* A descriptor of the caller's that the supervisor reads while it waits, and drains at the end. */
struct fd_reader {
	int fd;
	void (*take)(void *context, const char *bytes, size_t length);
	void *context;
};

struct run_io {
	/* Read /dev/null, keep the output in the result, and stay away from the terminal. Signals
	 * then keep their usual effect on the caller, whose death ends the tree. */
	bool capture;
	struct fd_reader readers[2]; /* One with a NULL `take` is unused. */
	bool recorded; /* Keep a journal, which the caller may add to and must close. */
};

struct run_result {
	enum ending ending;
	bool interrupted; /* The terminal sent the command SIGINT. */
	int status;	  /* The command's own: its exit code, or 128 + N for signal N. */
	const char
		*ended_by; /* After a deadline: "SIGTERM", or "SIGKILL" if that was not enough. */
	const char *exec_error; /* With status 126 or 127, if the program never started: why. */
	int64_t duration_ms;
	struct strv unwritten; /* Of the --expect files. */
	struct strv changes;   /* To watched files, a phrase each. */
	bool partly_searched;  /* For nested repositories: see nested_find(). */
	struct strv notes;
	struct buf out, errors; /* If captured. */
};

/* Makes the plan, or refuses. Follow a success with run_execute() or run_discard(). */
int run_prepare(const struct request *request, struct launch *launch, struct error *err);
void run_discard(struct launch *launch);
/*
 * Applies the plan and waits. On return no process of the run is left. It fails only if the command
 * never started, with `confinement-unavailable` and the step, call and errno where that is why.
 */
int run_execute(struct launch *launch, const struct run_io *io, struct run_result *result,
		struct error *err);
/* run_prepare(), then run_execute(). */
int run_request(const struct request *request, const struct run_io *io, struct run_result *result,
		struct error *err);
/* What `cordon run` exits with. */
int run_exit_code(const struct run_result *result);
