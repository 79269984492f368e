/*
 * Leases: a locked file in STATE/leases for each thing that a run makes outside its own processes
 * and that would outlast a crash. One whose lock is free has lost its cordon.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct cleanup_record {
	const char *path; /* NULL unless it is held. Its name is "ID.KIND". */
	const char *text; /* What is needed to undo the thing. */
	int lock;
};

struct cleanup_records {
	struct cleanup_record *at;
	size_t count;
};

/* Call it before the thing is made. `text` is not empty. */
int cleanup_record_create(const char *id, const char *kind, const char *text,
			  struct cleanup_record *cleanup, struct error *err);
/* Lets go. Unless the thing was `undone`, the file stays for a later sweep. */
void cleanup_record_close(struct cleanup_record *cleanup, bool undone);
/* Takes over the leases that nobody holds. End each. */
struct cleanup_records cleanup_records_abandoned(void);
