/*
 * Decides which files' settings a run may have. ~/.gitconfig can be a link into a repository of
 * dotfiles, where a run could include any file of the user's. Runs in the supervisor.
 */
#pragma once

#include "sandbox/plan/git_config.h"

/* Returns the builder's settings without those of the files that a run could have brought in. */
struct git_settings git_includes_screen(struct plan_builder *builder);
