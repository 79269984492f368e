/*
 * What a plan will grant of the workspace and its repository, for callers that must know before the
 * plan is built. Runs in the supervisor.
 */
#pragma once

#include "sandbox/plan/request.h"

struct workspace_grant {
	bool read_only;
	bool repository;
	struct strv git_directories; /* The real paths of those that the run can write. */
};

/* Reads the request's `settings` and `workdir`, and changes no file. */
struct workspace_grant workspace_grant_of(const struct request *request);
