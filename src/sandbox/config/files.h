/* Configuration files: the system's, the user's, and a workspace's once it is trusted. */
#pragma once

#include "base/buf.h"
#include "sandbox/config/settings.h"

#define CONFIG_WORKSPACE_FILE ".cordon.yaml"

/* Puts the files' settings beneath the flags that `settings` holds. */
int config_load(struct settings *settings, struct error *err);
/* The workspace file that governs the working directory, or NULL. */
const char *config_workspace_file(const char *workdir);
/* Checks and trusts a workspace's file as it is now, and fills `asked` with what it sets. */
int config_trust(const char *file, struct settings *asked, struct error *err);
int config_distrust(const char *file, struct error *err);
/* Refuses with `control-verb-inside-run` inside a run. */
int config_check_outside_run(const char *verb, struct error *err);
