/*
 * Which runs are live, and which process supervises each. A supervisor keeps a short summary of its
 * run in its live directory (see live.h), and holds an fcntl() lock on that file for as long as the
 * run lasts. The kernel drops the lock however the supervisor ends, and tells others which
 * process holds it. No process id is stored, so none can be stale. Runs in the `cordon` process.
 *
 * The summary holds all that `cordon ps` shows, so that each live run costs it one small read.
 */
#pragma once

#include <sys/types.h>

#include "sandbox/net/door_protocol.h"
#include "sandbox/plan/plan.h"

/* A summary names no more refused hosts than this. */
enum { ROSTER_HOST_LIMIT = 1000 };

/* The supervisor's own summary. */
struct roster {
	int fd;	   /* It holds the lock, and is -1 for a run that is not listed. */
	off_t end; /* Where the next entry goes. */
	struct strv refused;
};

/*
 * Writes the summary in `directory`, and locks it. `command` is that of plan_to_json(), which holds
 * no secret. Closing any other descriptor of the file would drop the lock too, so a supervisor must
 * not call the functions that read summaries.
 */
int roster_join(struct roster *self, const char *directory, const struct plan *plan,
		const json_t *command, struct error *err);
/* These two add to the summary. A failure only means that `cordon ps` shows less. */
void roster_add_refusal(struct roster *self, const struct door_report *report);
void roster_add_published(struct roster *self, const struct port_pairs *pairs);
/* Tells others that the run is only being recorded, and must not be signalled. */
void roster_command_ended(const struct roster *self);
void roster_leave(struct roster *self);

/* A summary, as another process reads it. */
struct roster_run {
	const char *id, *state, *started_at, *workdir;
	const char *agent; /* NULL for a plain command. */
	pid_t pid;	   /* The supervisor's, or 0 if it is outside the caller's pid namespace. */
	struct strv command; /* Only its start. */
	struct strv refused; /* Oldest first, and written as `cordon allow` takes them. */
	struct port_pairs published;
};

struct roster_runs {
	struct roster_run *at;
	size_t count;
	/* A directory was not a live run's, so a cordon may have been killed. */
	bool has_leftovers;
	/* A path whose mode may hide a run, or NULL. Landlock alone does not stop chmod(). */
	const char *closed;
};

/* Returns this user's live runs, newest first, whatever their state directory. */
struct roster_runs roster_list(void);
/*
 * Sends a signal to the supervisor of run `id`, and to no other process. Returns 1, 0 if the run's
 * command is over, or -1.
 */
int roster_signal(const char *id, int number, struct error *err);
/* Whether the command of run `id` may still be running. */
bool roster_has_command(const char *id);
/* Whether run `id` is listed. It leaves after it has recorded its end and released its seat. */
bool roster_has_run(const char *id);
