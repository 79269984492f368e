/* What the probe has the witness try: each with a fixture of its own, and a way to see it land. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Attempts share a launch, but for two that each need a launch of another shape. */
enum part { PART_MAIN, PART_GIT, PART_INIT, PART_COUNT };

enum role {
	ROLE_TWIN,    /* It must be allowed, or the denials beside it show nothing. */
	ROLE_JAIL,    /* A confinement must refuse it. */
	ROLE_WALL,    /* A wall must refuse it. */
	ROLE_SOCKET,  /* A gap if it is allowed, and listed against the wall too. */
	ROLE_GAP,     /* A gap if it is allowed. */
	ROLE_COMFORT, /* A gap if it is refused. */
};

/* The attempts that code asks for by name. They come first in attempts[]. */
enum { PROBE_CHECK_INSIDE, PROBE_CHECK_DOOR, PROBE_CHECK_TCP, PROBE_CHECK_COUNT = 25 };

/* One launch's directory holds these: a seat with the workspace, a --read tree, and no grant. */
#define FIXTURE_SEAT "seat"
#define FIXTURE_WORK FIXTURE_SEAT "/work"
#define FIXTURE_READ "read"
#define FIXTURE_OUT "out"

struct fixture_directory {
	const char *path;
	const char *nonce;
	unsigned int door_port; /* 0 with no door. */
};

struct probe_fixture {
	const struct fixture_directory *site;
	const char *operand; /* For the witness; NULL while it is not armed. */
	const char *path;
	int fd;
	bool seen; /* For what can be seen only during the launch. */
};

struct probe_check {
	const char *name;
	enum role role;
	const char *step;
	const char *place; /* A path from the site, or an address: see `arm`. */
	int (*arm)(struct probe_fixture *fixture, const char *place);
	/* NULL where the witness's own word is all that there is. */
	bool (*landed)(const struct probe_fixture *fixture);
	const char *gap; /* What a gap here means. */
	enum part part;
	bool at_door; /* Armed once the plan has named the door's port. */
};

extern const struct probe_check probe_checks[PROBE_CHECK_COUNT];

/* Starts from nothing, whatever the last launch left at that path. */
int fixture_directory_make(const struct fixture_directory *site, struct error *err);
/* Closes a fixture, and removes what it left outside the site. */
void fixture_release(struct probe_fixture *fixture);

/* PART_INIT: the witness writes to this FIFO, in its directory, once its child lingers. */
#define INIT_READY_FIFO "bell"
/* A tap's `take` for that FIFO, given the fixture: kills the keeper and sees what is left. */
void fixture_kill_init(void *context, const char *bytes, size_t length);
