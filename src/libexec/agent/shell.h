/* agent-loop's one tool. */
#pragma once

#include "base/json.h"

/* Of a command's output, the model gets this much from the start and as much from the end. */
enum { SHELL_KEPT = 16384, SHELL_SECONDS = 600 };

/* New references: the list of tools to offer, and the message that answers one tool call. */
json_t *shell_describe(void);
json_t *shell_answer(const json_t *call);
/* Runs `command` by sh, with its output where ours goes. Returns its status. */
int shell_run(const char *command);
