/*
 * Grants reading the files and programs that the user's git settings name, and names those that
 * stay out of reach. Runs in the supervisor.
 *
 * ~/.gitconfig can be a link into a repository of dotfiles, where a run could name any file. So a
 * path is granted only if no agent could have written the setting, and a private key never is.
 */
#pragma once

#include "sandbox/plan/git_config.h"

/*
 * For a setting whose value is a path. Returns the value that the run should have, or NULL if the
 * setting must be left out.
 */
const char *git_grant_path(struct plan_builder *builder, const struct git_setting *setting);
/* For a setting whose value is a command. Returns whether the run has every path that it names. */
bool git_grant_command(struct plan_builder *builder, const struct git_setting *setting);
/* Says on the launch line if the settings ask for signatures that the run cannot make. */
void git_note_signing(struct plan_builder *builder);
