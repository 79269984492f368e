/* What `cordon setup` prints, as text and as JSON. Runs in the `cordon` process. */
#pragma once

#include "setup/survey.h"

/* Prints what a run of the agent gets and does not get, and what is on offer. */
void setup_report_agent(const struct agent_survey *agent);
/* Prints the package managers that gave no answer, and what is left to do about PATH. */
void setup_report_ending(const struct survey *survey);
/* Returns a new reference to all of that. `changed` says that the offers were applied. */
json_t *setup_report_json(const struct survey *survey, bool changed);
