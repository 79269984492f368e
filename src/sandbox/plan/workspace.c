/*
 * Runs the planner's own tests of the workspace on a plan that is then thrown away, so that the
 * answers cannot differ from the real plan's. Runs in the supervisor.
 */
#include "sandbox/plan/workspace.h"

#include "base/dirs.h"
#include "sandbox/config/custody.h"
#include "sandbox/plan/builder.h"

struct workspace_grant workspace_grant_of(const struct request *request)
{
	const char *home = path_resolve_missing(dirs()->home, NULL);
	struct plan plan = { .workdir = request->workdir };
	struct error ignored; /* The real plan meets the same error, and reports it. */
	struct plan_builder builder = {
		.request = request,
		.settings = request->settings,
		.plan = &plan,
		.home = home ? home : dirs()->home,
		.writable = custody_agent_writable(request->settings),
		.err = &ignored,
	};
	const struct strv git_directories = git_locate(&builder);
	struct workspace_grant grant = { .read_only = grant_flags_read_only(&builder, plan.workdir),
					 .repository = git_directories.count > 0 };

	if (!grant.read_only && strv_has(&builder.writable, plan.workdir))
		grant.git_directories = git_directories;
	return grant;
}
