/*
 * The stored seats as a whole: what each belongs to, whether it is in use, and its removal. Runs in
 * the `cordon` process.
 */
#pragma once

#include <stdint.h>

#include "sandbox/plan/plan.h"

struct stored_seat {
	const char *name;   /* OWNER/SEAT, such as "codex/default" or "app-0123abcd/default". */
	const char *path;   /* It may be a link that the user made. */
	const char *vendor; /* NULL for a workspace's seat, which plain commands use. */
	/* NULL for a vendor's seat, and for an old one whose runs have left no journal. */
	const char *workspace;
	int64_t used_ms; /* When a run last started or ended there, in milliseconds since 1970. */
	bool in_use;
};

struct stored_seats {
	struct stored_seat *at;
	size_t count;
};

/* Notes, in the seat's records, its workspace and the present time. `lock` is the seat's lock. */
void seats_mark_used(const struct plan *plan, int lock);
/* Lists the vendors' seats, and then the workspaces'. Fails if a directory cannot be read. */
int seats_list(struct stored_seats *seats, struct error *err);
/* Whether the seat's workspace is known, and is known not to exist. */
bool seats_workspace_is_gone(const struct stored_seat *seat);
/* The paths of the caches in a seat. No link lies on the way from the seat to any of them. */
struct strv seats_caches(const struct stored_seat *seat);
/*
 * These two remove a seat with its records, or only its caches. They keep launches out meanwhile,
 * and fail with EBUSY in `err->errnum` if a run is using the seat.
 */
int seats_remove(const struct stored_seat *seat, struct error *err);
int seats_remove_caches(const struct stored_seat *seat, struct error *err);
