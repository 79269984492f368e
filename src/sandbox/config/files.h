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
/* Reads the system's floor alone, and sets `*required` to NULL if there is none. */
int config_read_floor(const struct floor **required, struct error *err);
/* Whether the system's file has a floor, or cannot be read. */
bool config_may_have_floor(void);
/* The file that `cordon setup` writes. It is read just before the user's own. */
const char *config_setup_file(void);
/* That file, and both names that the user's own can have, whether or not they exist. */
struct strv config_user_files(void);
/* The workspace file that governs the working directory, or NULL. */
const char *config_workspace_file(const char *workdir);
/* Validates a workspace's file and trusts its present contents. Fills `asked` with what it sets. */
int config_trust(const char *file, struct settings *asked, struct error *err);
/* For a file in a linked worktree: its checkout's copy, if that was trusted with the same text. */
const char *config_trusted_twin(const char *file);
/* Removes the trust in `file`. It is no error if there was none. */
int config_distrust(const char *file, struct error *err);
/* Refuses with `control-verb-inside-run` inside a run. */
int config_check_outside_run(const char *verb, struct error *err);
