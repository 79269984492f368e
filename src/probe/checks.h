/* What the probe has the witness try: each with a fixture of its own, and a way to see it land. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Attempts share a launch, but for two that each need a launch of another shape. */
enum part { PART_MAIN, PART_GIT, PART_KEEPER, PART_COUNT };

enum role {
	ROLE_TWIN,    /* It must be allowed, or the denials beside it show nothing. */
	ROLE_JAIL,    /* A confinement must refuse it. */
	ROLE_WALL,    /* A wall must refuse it. */
	ROLE_SOCKET,  /* A gap if it is allowed, and listed against the wall too. */
	ROLE_GAP,     /* A gap if it is allowed. */
	ROLE_COMFORT, /* A gap if it is refused. */
};

/* The attempts that code asks for by name. They come first in attempts[]. */
enum { ATTEMPT_INSIDE, ATTEMPT_DOOR, ATTEMPT_TCP, ATTEMPT_COUNT = 25 };

/* One launch's directory holds these: a seat with the workspace, a --read tree, and no grant. */
#define SITE_SEAT "seat"
#define SITE_WORK SITE_SEAT "/work"
#define SITE_READ "read"
#define SITE_OUT "out"

struct site {
	const char *path;
	const char *nonce;
	unsigned int door_port; /* 0 with no door. */
};

struct fixture {
	const struct site *site;
	const char *operand; /* For the witness; NULL while it is not armed. */
	const char *path;
	int fd;
	bool seen; /* For what can be seen only during the launch. */
};

struct attempt {
	const char *name;
	enum role role;
	const char *step;
	const char *place; /* A path from the site, or an address: see `arm`. */
	int (*arm)(struct fixture *fixture, const char *place);
	/* NULL where the witness's own word is all that there is. */
	bool (*landed)(const struct fixture *fixture);
	const char *gap; /* What a gap here means. */
	enum part part;
	bool at_door; /* Armed once the plan has named the door's port. */
};

extern const struct attempt attempts[ATTEMPT_COUNT];

/* Starts from nothing, whatever the last launch left at that path. */
int site_make(const struct site *site, struct error *err);
/* Closes a fixture, and removes what it left outside the site. */
void fixture_release(struct fixture *fixture);

/* PART_KEEPER: the witness writes to this FIFO, in its directory, once its child lingers. */
#define KEEPER_BELL "bell"
/* A tap's `take` for that FIFO, given the fixture: kills the keeper and sees what is left. */
void fixture_kill_keeper(void *context, const char *bytes, size_t length);
