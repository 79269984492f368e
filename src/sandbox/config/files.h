/*
 * Configuration files: the system's, the user's, and a workspace's once it is trusted. Runs in the
 * supervisor.
 */
#pragma once

#include "base/buf.h"
#include "sandbox/config/settings.h"

#define CONFIG_WORKSPACE_FILE ".cordon.yaml"

/* Reads the files and adds their settings to `settings`, whose flags stay the strongest. */
int config_load(struct settings *settings, struct error *err);
/* Both names that the user's own file can have, whether or not it exists. */
struct strv config_user_files(void);
/* The workspace file that governs the working directory, or NULL. */
const char *config_workspace_file(const char *workdir);
/* Validates a workspace's file and trusts its present contents. Fills `asked` with what it sets. */
int config_trust(const char *file, struct settings *asked, struct error *err);
/* Removes the trust in `file`. It is no error if there was none. */
int config_distrust(const char *file, struct error *err);
/* Refuses with `control-verb-inside-run` inside a run. */
int config_check_outside_run(const char *verb, struct error *err);
