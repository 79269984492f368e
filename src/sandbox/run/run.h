/*
 * The launch path that `run`, `probe` and `measure` share: run_prepare() turns a request into a
 * plan, and run_execute() applies it. The process that calls them is the supervisor.
 */
#pragma once

#include "base/buf.h"
#include "sandbox/confine/confine.h"
#include "sandbox/egress/door.h"
#include "sandbox/git/copies.h"
#include "sandbox/journal/ending.h"
#include "sandbox/journal/journal.h"
#include "sandbox/plan/plan.h"
#include "sandbox/run/hide_watch.h"
#include "sandbox/run/live.h"
#include "sandbox/run/notifier.h"

enum {
	/* The time from SIGTERM to SIGKILL at the deadline. */
	RUN_GRACE_MS = 2000,
	/* The time from a SIGTERM that cordon forwards to SIGKILL. */
	RUN_TERM_GRACE_MS = 10000,
	/* The bytes kept of each captured stream: half from its start, and half from its end. */
	RUN_CAPTURE_LIMIT = 16384,
};

/* Exit codes of `cordon run` that are not the command's own. See also EXIT_REFUSED. */
enum run_exit {
	RUN_EXIT_UNWRITTEN = 123,
	RUN_EXIT_DEADLINE = 124,
	RUN_EXIT_CANNOT_EXECUTE = 126,
	RUN_EXIT_NOT_FOUND = 127,
};

struct launch {
	struct plan plan;
	json_t *description; /* The finished plan, from plan_to_json(). Not owned. */
	struct confinement_instance confinement;
	struct hide_watch hide_watch;
	struct live live;
	struct git_copies git;
	const struct settings *settings; /* The request's. */
	struct notifier *notifier;	 /* NULL without a `notify` command. */
	struct door *door;		 /* The egress proxy, or NULL if the plan needs none. */
	struct journal *journal; /* Set by run_execute() if `recorded` and it could be created. */
};

/*
 * A descriptor of the caller's that the supervisor reads while it waits, and drains at the end. It
 * passes each chunk that it reads to `take`.
 */
struct fd_reader {
	int fd;
	void (*take)(void *context, const char *bytes, size_t length);
	void *context;
};

struct run_result;

struct run_io {
	/*
	 * Give the command /dev/null as input and no terminal, and keep its output in the result.
	 * Signals are then not forwarded: they act on the caller as usual, and its death ends the
	 * run.
	 */
	bool capture;
	struct fd_reader readers[2]; /* An entry whose `take` is NULL is unused. */
	bool recorded; /* Keep a journal, which the caller may add to and must close. */
	/* If set, it is called while init sets up, and returns before the command starts. */
	void (*starting)(void *context, const struct plan *plan);
	/* If set, it is called when no process of the run is left, before the end is recorded. */
	void (*ended)(void *context, struct run_result *result);
	void *context;
};

struct run_result {
	enum ending ending;
	bool interrupted; /* The terminal sent the command SIGINT. */
	int status;	  /* The command's exit code, or 128 + N for signal N. */
	/* After a deadline: "SIGTERM", or "SIGKILL" if that was not enough. */
	const char *ended_by;
	/* Why the program could not be executed (status 126 or 127), or NULL. */
	const char *exec_error;
	struct git_outcome git;
	/* The hidden path that was replaced on the host, for which the run was ended; or NULL. */
	const char *exposed;
	int64_t duration_ms;
	struct strv unwritten;	   /* The --expect files that the run did not write. */
	struct strv changes;	   /* A phrase for each change to a watched file. */
	bool partly_searched;	   /* The search of the workspace was cut short. */
	json_t *workspace_changes; /* For the journal, if `ended` sets it. Not owned. */
	struct strv notes;
	struct buf out, errors; /* The command's output, with `capture`. */
};

/* Makes the plan, or refuses. After a success, call either run_execute() or run_discard(). */
int run_prepare(const struct request *request, struct launch *launch, struct error *err);
/*
 * The two halves of run_prepare(), for a caller that has work to do while cordon-injector starts.
 * After the first, the plan lacks only the run's certificates and its own description. Either half
 * discards the launch if it fails.
 */
int run_plan(const struct request *request, struct launch *launch, struct error *err);
int run_finish_plan(struct launch *launch, struct error *err);
/* Releases what run_prepare() opened, without starting anything. */
void run_discard(struct launch *launch);
/*
 * Applies the plan and waits until no process of the run is left. Fails only if the command never
 * started. If a set-up step failed, the refusal is `confinement-unavailable` and names the step,
 * the system call and the errno.
 */
int run_execute(struct launch *launch, const struct run_io *io, struct run_result *result,
		struct error *err);
/* Calls run_prepare(), then run_execute(). */
int run_request(const struct request *request, const struct run_io *io, struct run_result *result,
		struct error *err);
/* Returns the exit code of `cordon run` for this result. */
int run_exit_code(const struct run_result *result);
