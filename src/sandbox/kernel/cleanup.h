/*
 * Cleanup records say what to undo if the supervisor crashes. It writes one, in STATE/leases, for
 * each resource that would outlast it: a cgroup, a firewall table or a container. It holds an
 * flock() on the file while the resource is in use, so a record that can be locked belongs to a
 * cordon that died.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct cleanup_record {
	const char *path; /* The file, which is named "ID.KIND". NULL while no record is held. */
	const char *text; /* What is needed to undo the resource, such as its path. */
	int lock;	  /* The descriptor that holds the flock(). */
};

struct cleanup_records {
	struct cleanup_record *at;
	size_t count;
};

/* Writes and locks a record. Call it before creating the resource. `text` must not be empty. */
int cleanup_record_create(const char *id, const char *kind, const char *text,
			  struct cleanup_record *cleanup, struct error *err);
/* Releases the lock. Deletes the file if `undone`, and otherwise leaves it for a later sweep. */
void cleanup_record_close(struct cleanup_record *cleanup, bool undone);
/*
 * Locks and returns this user's records that no process holds. The caller must pass each to
 * cleanup_record_close().
 */
struct cleanup_records cleanup_records_abandoned(void);
