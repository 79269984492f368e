/*
 * Works out what `cordon setup` has to show and to offer. It plans a run of each agent as --dry-run
 * does, and starts none. Runs in the `cordon` process.
 */
#pragma once

#include "adapter/vendor.h"
#include "setup/tokens.h"

struct agent_survey {
	const struct vendor *vendor;
	const char *program;
	const char *problem; /* Why it cannot be launched, or NULL. Nothing is then offered. */
	struct strv carried; /* Relative to the home. */
	struct omissions left_out;
	struct settings reads;	   /* Read grants to offer. */
	struct omissions withheld; /* What its hooks and MCP servers name, and is not offered. */
	/* Hosts and ports to offer. Each origin's label is the package manager. */
	struct settings registries;
	struct token_offers tokens;
	bool can_borrow; /* The user has a login, and no setting says whether to borrow it. */
	bool wants_shim;
};

struct survey {
	struct agent_survey *at;
	size_t count;
	struct omissions unasked; /* See struct registries. */
};

/*
 * Fills a zeroed `survey` for the vendors in `names`, or for every installed one if that is empty.
 * It leaves the process in the root directory.
 */
int survey_take(const struct strv *names, struct survey *survey, struct error *err);
