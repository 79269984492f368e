/*
 * Answers whether a vendor may work on this machine, under the configuration in force in the
 * working directory. `cordon decide` and the HTML page both ask here. Runs in the cordon process.
 */
#pragma once

#include "gate/claims.h"

struct vendor_answer {
	const char *machine;
	const char *command;	     /* The command that starts the vendor, or NULL. */
	const struct replay *replay; /* NULL unless it was made again from an export. */
	struct effective_policy policy;
	struct decision_report report;
};

/* `settings` holds the flags and the configuration files. It measures and changes nothing. */
int answer_here(const struct settings *settings, const struct vendor *vendor,
		struct vendor_answer *answer, struct error *err);
