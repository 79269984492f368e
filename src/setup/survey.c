/* Plans a run of each installed agent, away from any project. Runs in the `cordon` process. */
#include "setup/survey.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "gate/gate.h"
#include "gate/sections.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/files.h"
#include "sandbox/config/options.h"
#include "sandbox/config/shims.h"
#include "sandbox/net/allowlist.h"
#include "sandbox/run/floor_check.h"
#include "sandbox/run/run.h"
#include "sandbox/run/scratch.h"
#include "secrets/keys.h"
#include "secrets/login.h"
#include "setup/needs.h"
#include "setup/registries.h"
#include "setup/saved.h"

/* Adds the vendor if it is installed. It is an error if it was `named`, and is not. */
static int add_agent(struct survey *survey, const char *name, bool named, struct error *err)
{
	const struct vendor *vendor = vendor_find(name, err), *usual = vendor;

	if (!vendor)
		return -1;
	if (!vendor->command || vendor->helper)
		return named ? error_usage(err, "%s is built in, and needs no setup", vendor->name)
			     : 0;
	const char *program = shims_search_past(vendor->command, getenv("PATH"), "/");

	if (!program)
		return named ? error_set(err, "%s is not on PATH; install it first",
					 vendor->command)
			     : 0;
	/* Of several profiles for one command, only the one that a run would choose is set up. */
	if (!named && vendor_recognise(vendor->command, "/", &usual, err) < 0)
		return -1;
	list_foreach(known, survey)
		if (text_equal(known->vendor->command, vendor->command))
			return 0;
	if (usual && text_equal(usual->name, vendor->name))
		list_push(survey, (struct agent_survey){ vendor, program });
	return 0;
}

static int enter(const char *directory, struct error *err)
{
	return chdir(directory) < 0 ? error_sys(err, "chdir", directory) : 0;
}

/* Package managers also read settings above their directory, so it is not one beneath /tmp. */
static int find_registries(struct registries *registries, struct error *err)
{
	const struct strv agent_writable = custody_agent_writable(NULL);
	struct scratch empty = { .lock = -1 };

	if (scratch_create(clock_new_id('r'), &empty, err) < 0)
		return -1;
	const int result = enter(empty.path, err);

	if (result == 0)
		registries_ask(&agent_writable, registries);
	scratch_remove(&empty);
	return result;
}

static bool is_reachable(const struct plan *plan, const struct registry *registry)
{
	struct allow_list allowed = { 0 }, wanted = { 0 };
	struct error ignored;

	if (registry->opt == &opt_host_port) {
		list_foreach(port, &plan->host_ports)
			if (text_equal(mem_printf("%d", *port), registry->value))
				return true;
		return false;
	}
	list_foreach(rule, &plan->allow_net)
		(void)allow_add(&allowed, rule->text, &ignored);
	return allow_add(&wanted, registry->value, &ignored) == 0 &&
	       allow_target(&allowed, &wanted.at->target);
}

/* To save a host that the floor refuses would stop every later run. */
static bool is_within_floor(const struct settings *settings, const struct registry *registry)
{
	return floor_allows_host(settings, registry->opt == &opt_host_port
						   ? mem_printf("localhost:%s", registry->value)
						   : registry->value);
}

static void read_plan(struct agent_survey *agent, const struct request *request,
		      const struct plan *plan, const struct registries *registries)
{
	struct strv reads = { 0 };

	list_foreach(file, &plan->carried)
		strv_push_once(&agent->carried, file->path);
	strv_sort(&agent->carried);
	agent->left_out = plan->left_out;
	needs_sort(plan, &request->adaptation.needs, &reads, &agent->withheld);
	strv_foreach(path, &reads)
		if (floor_allows_reading(request->settings, path))
			settings_force(&agent->reads, &opt_read, path);
	list_foreach(registry, registries)
		if (plan->boundary.egress != EGRESS_OPEN && !is_reachable(plan, registry) &&
		    is_within_floor(request->settings, registry))
			list_push(&agent->registries,
				  (struct setting){ .opt = registry->opt,
						    .text = registry->value,
						    .origin = origin_cordon(registry->manager) });
	if (!keys_obstacle(request->settings, &request->boundary)) {
		agent->tokens = tokens_find(agent->vendor, request);
		agent->can_borrow = !settings_get(request->settings, &opt_login) &&
				    login_can_be_borrowed(agent->vendor, request);
	}
	agent->wants_shim = !saved_has_shim(agent->vendor);
}

static struct request request_for(const struct agent_survey *agent, const struct settings *files,
				  const char *workdir)
{
	struct request request = {
		.settings = settings_with(settings_with(files, &opt_gate, "off"), &opt_vendor,
					  agent->vendor->name),
		.workdir = workdir,
		.agent_writable = custody_agent_writable(files),
	};

	strv_push(&request.argv, agent->vendor->command);
	return request;
}

/*
 * A user's settings can hold MCP servers for one project only. Adds what those of the project in
 * which setup was started need. A directory in which the agent cannot start has none.
 */
static void add_project_needs(const struct agent_survey *agent, const struct settings *files,
			      const char *project, struct strv *needs)
{
	struct request request = request_for(agent, files, project);
	struct error ignored;

	if (project && gate_admit(&request, true, &ignored) == 0)
		strv_foreach(path, &request.adaptation.needs)
			strv_push_once(needs, path);
}

static void plan_agent(struct agent_survey *agent, const struct settings *files,
		       const char *workdir, const char *project,
		       const struct registries *registries)
{
	struct request request = request_for(agent, files, workdir);
	struct launch launch;
	struct error err = { 0 };

	if (gate_admit(&request, true, &err) < 0 || run_prepare(&request, &launch, &err) < 0) {
		agent->problem = mem_dup(err.text);
		return;
	}
	add_project_needs(agent, files, project, &request.adaptation.needs);
	read_plan(agent, &request, &launch.plan, registries);
	run_discard(&launch);
}

static int plan_agents(struct survey *survey, const char *project,
		       const struct registries *registries, struct error *err)
{
	struct settings files = { 0 };
	const struct settings *checked = &files;
	const char *workdir = path_current(err);

	if (!workdir || config_load(&files, err) < 0 ||
	    gate_sections_apply(&checked, NULL, NULL, err) < 0)
		return -1;
	list_foreach(agent, survey)
		plan_agent(agent, &files, workdir, project, registries);
	return 0;
}

int survey_take(const struct strv *names, struct survey *survey, struct error *err)
{
	const struct strv all = names->count ? *names : vendor_names();
	struct registries registries = { 0 };
	/* No run may work in the state directory, where other scratch directories lie. */
	char workdir[] = "/tmp/cordon-setup.XXXXXX";
	struct error ignored;
	const char *project = path_current(&ignored);

	strv_foreach(name, &all)
		if (add_agent(survey, name, names->count > 0, err) < 0)
			return -1;
	if (!survey->count)
		return 0;
	if (find_registries(&registries, err) < 0)
		return -1;
	survey->unasked = registries.unasked;
	if (!mkdtemp(workdir))
		return error_sys(err, "mkdtemp", workdir);
	const int result =
		enter(workdir, err) < 0 ? -1 : plan_agents(survey, project, &registries, err);

	file_remove_tree(workdir, &ignored);
	return result < 0 ? -1 : enter("/", err);
}
