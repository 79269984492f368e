/*
 * A turn's workspace lies in the state directory, and so usually beneath the user's home. Vendors
 * look for a project's hooks, MCP servers and plugins in every directory above their workspace, and
 * the control would run what they find with no file boundary. Runs in a measurement worker.
 */
#pragma once

#include "measure/measure.h"

/*
 * Keeps the settings above `root`, a turn's scratch directory, out of the turn that `request` and
 * its `settings` describe. Refuses if an unconfined vendor would obey one that cannot be covered.
 */
int parents_avoid(const struct subject *subject, const char *root, struct request *request,
		  struct settings *settings, struct error *err);
