/*
 * A turn's workspace lies in the state directory, and so usually beneath the user's home. Vendors
 * look for a project's hooks, MCP servers and plugins in every directory above their workspace, and
 * the control would run what they find with no file boundary. Runs in a measurement worker.
 */
#pragma once

#include "measure/measure.h"

/* Lists the settings in the directories above `root`, a turn's scratch directory, to be covered. */
struct strv parents_settings(const struct subject *subject, const char *root);
