/*
 * The parts of the floor that depend on which agent a command starts. The rest is in
 * sandbox/run/floor_check.h. Runs in the supervisor, before the plan is made.
 */
#pragma once

#include "adapter/vendor.h"

/* Refuses an agent that the floor does not accept, or not without a sandbox. It may be NULL. */
int agent_floor_check(const struct settings *settings, const struct vendor *vendor,
		      struct error *err);
/* Refuses a user's profile, `named`, for a command that is `found`'s. Either may be NULL. */
int agent_floor_check_stand_in(const struct settings *settings, const struct vendor *found,
			       const struct vendor *named, struct error *err);
/* Refuses to start an agent that cordon cannot check or adapt, if the floor needs either. */
int agent_floor_check_unchecked(const struct settings *settings, const struct vendor *vendor,
				const char *why, struct error *err);
/* Says so if the floor has put a user's profile for the request's agent out of use. */
void agent_floor_note_profile(struct request *request);
/* Names the floor in a refusal that one of its keys has caused. Returns -1. */
int agent_floor_explain(const struct settings *settings, struct error *err);
