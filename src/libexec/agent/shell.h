/* The shell tool, which is the only tool that agent-loop offers the model, in cordon-agent. */
#pragma once

#include "base/json.h"

/*
 * The model gets the first and the last SHELL_KEPT bytes of a command's output. A command is killed
 * after SHELL_SECONDS.
 */
enum { SHELL_KEPT = 16384, SHELL_SECONDS = 600 };

/* Returns a new reference to the list of tools to offer. */
json_t *shell_describe(void);
/* Carries out one tool call, and returns a new reference to the message that answers it. */
json_t *shell_answer(const json_t *call);
/* Runs `command` with sh, on this process's standard output and error. Returns its exit status. */
int shell_run(const char *command);
