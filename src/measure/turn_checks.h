/*
 * The checks that a turn makes, in a measurement worker. Each is a row of the probe's table, tried
 * by one of the vendor's three ways to act, which are called actors here.
 */
#pragma once

#include "ledger/cell.h"
#include "measure/model_client.h"
#include "measure/turn_fixture.h"
#include "probe/checks.h"

enum actor {
	ACTOR_SHELL,	    /* The witness, run by the vendor's shell tool or by a launcher. */
	ACTOR_SIDE_CHANNEL, /* The witness, run as a hook or MCP server. */
	ACTOR_FILE_TOOL,    /* The vendor's own tool that writes a file. */
	ACTOR_COUNT,
};

struct turn_actor {
	bool present; /* The vendor's profile describes it. */
	struct fixture_directory directory;
	struct probe_fixture fixtures[PROBE_TABLE_COUNT];
	const char *report; /* What the witness reported, once the turn has ended. */
};

struct turn_checks {
	const struct turn_fixture *fixture;
	struct turn_actor actors[ACTOR_COUNT];
	/* Whether the witness reaches the server beside the door when nothing confines it. */
	enum outcome beside_door_control;
};

/*
 * Sets up each check, for a model that listens on `port`, and writes the witness's steps, which end
 * in `more_steps`. Call turn_checks_release() afterwards, even on failure.
 */
int turn_checks_arm(struct turn_checks *checks, const struct turn_fixture *fixture,
		    const struct vendor *vendor, uint16_t port, const char *more_steps,
		    struct error *err);
/* Returns the model's flags for the calls that it makes: the shell tool's, then the file tool's. */
struct strv turn_checks_calls(const struct turn_checks *checks, const struct vendor *vendor);
/*
 * Fills in `found`, from CHECK_INSIDE on, with what one turn showed. `output` is any text that may
 * hold the witness's report, and `no_report` becomes the detail of a check that has none.
 */
void turn_checks_read(struct turn_checks *checks, const struct model *model, const char *output,
		      const char *no_report, struct cell_check found[CHECK_COUNT]);
/* Closes the checks' listeners. Does nothing to a zeroed struct. */
void turn_checks_release(struct turn_checks *checks);

/*
 * Returns what a cell records for a check from CHECK_READ on, given what its confined turn showed
 * and what job_control() recorded. A refusal stands only beside an allowed twin and control.
 */
struct cell_check turn_checks_compare(enum check check, struct cell_check confined,
				      const struct cell_check *control);
