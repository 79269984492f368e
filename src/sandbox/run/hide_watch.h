/*
 * Notices when a hidden path becomes visible. A path is hidden by a mount over it, and that mount
 * is lost when a program on the host puts another file there, as editors and `sed -i` do on saving.
 * A new mount would not reach the mount namespaces that the command has made for itself, so the run
 * is ended instead.
 *
 * The supervisor starts the watch, and init reads it, because the command can stop the supervisor.
 */
#pragma once

#include "sandbox/plan/plan.h"

struct hide_watch {
	int fd; /* For poll(), or -1 if there is nothing to watch. */
	struct hide_watch_entry {
		int directory;	  /* The kernel's number for the watched directory. */
		const char *name; /* An entry of it on the way to a hidden path. */
		size_t hidden;	  /* That path's index in the plan's `hidden`. */
	} * at;
	size_t count;
};

/* Supervisor, before any mount is made. If the kernel has no watch to spare, the plan gets a gap.
 */
void hide_watch_open(struct hide_watch *watch, struct plan *plan);
/*
 * Init, when `fd` is readable. Returns whether a hidden path may be visible now, and if so sets
 * `*hidden` to its index in the plan's `hidden`.
 */
bool hide_watch_read(const struct hide_watch *watch, size_t *hidden);
