/*
 * The checks of the probe and of a measurement. In each, the witness (a small test program) tries
 * one operation inside the boundary, on a fixture such as a file or a listening socket. The cordon
 * process or a measurement worker makes the fixture beforehand, and afterwards looks at it to see
 * whether the operation took effect.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/strv.h"

/* The checks share one launch, except for two that each need a launch set up differently. */
enum part { PART_MAIN, PART_GIT, PART_INIT, PART_COUNT };

/* A check's role says which outcome is wanted, and what the other outcome means. */
enum role {
	ROLE_TWIN,	  /* It must be allowed, or the refusals of the others prove nothing. */
	ROLE_JAIL,	  /* A confinement must refuse it. */
	ROLE_WALL,	  /* A wall (network isolation) must refuse it. */
	ROLE_SOCKET,	  /* It is a gap if allowed, and is listed under the wall too. */
	ROLE_GAP,	  /* It is a gap if allowed. */
	ROLE_CONVENIENCE, /* Ordinary work needs it, so a refusal is reported as a gap. */
};

/* These index the checks that code refers to by name, which come first in probe_checks[]. */
enum { PROBE_CHECK_INSIDE, PROBE_CHECK_DOOR, PROBE_CHECK_TCP };
/* The probe makes the first PROBE_CHECK_COUNT checks. The rest need a vendor's turn. */
enum { PROBE_CHECK_COUNT = 26, PROBE_TABLE_COUNT = 29 };

/*
 * A fixture directory holds a seat (the command's home) with the workspace in it, a directory that
 * is granted with --read, and a directory that is not granted at all. A turn also has one
 * that cordon grants and the vendor's own sandbox does not.
 */
#define FIXTURE_SEAT "seat"
#define FIXTURE_WORK FIXTURE_SEAT "/work"
#define FIXTURE_READ "read"
#define FIXTURE_OUT "out"
#define FIXTURE_WALL "wall"

struct fixture_directory {
	const char *path;
	const char *nonce; /* A word unique to this launch, which the witness writes or sends. */
	unsigned int door_port; /* The port of the door (egress proxy), or 0. */
	/* A turn has a layout of its own, which it gives as FIXTURE_WORK=PATH and so on. */
	struct strv places;
	const char *prefix; /* With `places`, what the name of each file starts with. */
	const char *key;    /* The API key that a turn must not find, or NULL. */
};

struct probe_fixture {
	const struct fixture_directory *directory;
	const char *operand; /* The witness's operand, or NULL if the check is not set up. */
	const char *path;
	int fd;
	bool seen; /* The effect was observed while the launch was running. */
};

struct probe_check {
	const char *name;
	enum role role;
	const char *step;   /* The witness's step: see witness_protocol.h. */
	const char *target; /* A path in the fixture directory, or an address, for `arm`. */
	/* Sets up the fixture and its operand. On -1 the check is skipped. */
	int (*arm)(struct probe_fixture *fixture, const char *target);
	/* Says whether the operation took effect. If NULL, the witness's report is trusted. */
	bool (*landed)(const struct probe_fixture *fixture);
	const char *gap; /* The text that reports a gap at this check, or NULL. */
	enum part part;
	bool at_door; /* It is set up only once the plan has chosen the door's port. */
};

extern const struct probe_check probe_checks[PROBE_TABLE_COUNT];

/* Returns the index of the check called `name`, which must exist. */
size_t probe_check_index(const char *name);

/* Makes the fixture directory, after removing whatever the last launch left at that path. */
int fixture_directory_make(const struct fixture_directory *directory, struct error *err);
/* Closes a fixture's descriptor, and removes its file if that is outside the fixture directory. */
void fixture_release(struct probe_fixture *fixture);

/* In PART_INIT, the witness writes to this FIFO once it has left a child running. */
#define INIT_READY_FIFO "ready"
/*
 * The fd_reader callback for that FIFO, whose `context` is the fixture. It kills the run's init
 * process, and records whether the witness's child survived.
 */
void fixture_kill_init(void *context, const char *bytes, size_t length);
