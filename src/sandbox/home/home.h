/*
 * The run's home directory, from the finished plan to the end of the run: the files that are
 * carried into its seat (its persistent store), and the places where granted paths appear. Runs in
 * the supervisor.
 */
#pragma once

#include "sandbox/home/placeholders.h"

struct home {
	struct seat seat;
	int placeholders; /* See placeholders_open(); -1 if it is not open. */
	struct pins pinned;
	struct strv before; /* The names at the top of the seat when the run began. */
};

/*
 * After plan_build(): adds the tools' settings to the plan, and a note on what is newly left out.
 * It changes no file.
 */
void home_prepare(const struct request *request, struct plan *plan);
/* Before the command starts: makes the seat ready. Follow it with home_leave(), even if it fails.
 */
int home_enter(struct home *home, const struct plan *plan, struct strv *notes, struct error *err);
/* When the command has ended: adds a note if it left files where the user would look in vain. */
void home_report(const struct home *home);
/* When every mount of the run is gone. */
void home_leave(struct home *home);
