/*
 * What a seat needs so that a granted path beneath the home appears in it. Where the seat is
 * mounted at the real home's path, that is an empty file or directory to mount on. Elsewhere it is
 * a link to the real path. Runs in the supervisor.
 *
 * Removing a mount point detaches its mount in every run, so placeholders are removed only by a run
 * that has the seat to itself, as it starts and as it ends. They are listed in a file beside the
 * seat, on which each live run holds a shared lock.
 */
#pragma once

#include "sandbox/home/seat_files.h"

/* The name of that file, in the seat's records. */
#define PLACEHOLDERS_LIST "placeholders"

/* An open descriptor of a mount point, which tells later whether it was removed. */
struct pin {
	const char *path;
	int fd;
};

struct pins {
	struct pin *at;
	size_t count;
};

/*
 * Takes the shared lock, and returns the descriptor that holds it. Sets `*alone` if no other run is
 * using the seat.
 */
int placeholders_open(struct seat *seat, bool *alone, struct error *err);
/* Makes the plan's placeholders, and lists them in `list`. */
int placeholders_make(struct seat *seat, int list, struct error *err);
/*
 * Opens the mount points of the granted directories. Another run on the seat sees them as empty
 * directories, and the kernel lets it remove them. The caller closes the descriptors.
 */
struct pins placeholders_pin(struct seat *seat);
/* Lists the paths whose mount points have been removed since. */
struct strv placeholders_lost(const struct pins *pins);
/* Whether `name` is listed as a placeholder, of this run or of another on the same seat. */
bool placeholders_include(const struct seat *seat, const char *name);
/* Call it when every mount of the run is gone. It closes `*list`, which may be -1. */
void placeholders_close(struct seat *seat, int *list);
