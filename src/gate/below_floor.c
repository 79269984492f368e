/* Applies a launch's checks of the floor to a configuration. Runs in the cordon process. */
#include "gate/below_floor.h"

#include "base/dirs.h"
#include "base/path.h"
#include "gate/agent_floor.h"
#include "sandbox/config/options.h"
#include "sandbox/run/floor_check.h"

/* The grants are checked as if they were added to a run that has only its workspace. */
static int check_grants(const struct request *request, struct error *err)
{
	const struct settings *settings = request->settings;
	const char *home = path_resolve(dirs()->home, NULL);
	struct plan plan = { .workdir = request->workdir,
			     .real_home = home ? home : dirs()->home,
			     .own_hosts = request->adaptation.hosts };
	struct settings paths = { 0 };

	settings_foreach(host, settings, &opt_allow_net)
		list_push(&plan.allow_net, (struct sourced){ host->text, host->origin });
	settings_foreach(rule, settings, &opt_allow_http)
		list_push(&plan.allow_http, (struct sourced){ rule->text, rule->origin });
	settings_foreach(port, settings, &opt_host_port)
		list_push(&plan.host_ports, (uint16_t)port->number);
	list_foreach(path, settings)
		if ((path->opt == &opt_read || path->opt == &opt_write) && !path->section)
			list_push(&paths, *path);
	return floor_check_widening(settings, &plan, &paths, err);
}

const char *below_floor(const struct vendor *vendor, const struct request *request)
{
	const struct settings *settings = request->settings;
	struct error err = { 0 };

	if (!settings->floor ||
	    (agent_floor_check(settings, vendor->command ? vendor : NULL, &err) == 0 &&
	     floor_check_settings(settings, request->workdir, &err) == 0 &&
	     check_grants(request, &err) == 0))
		return NULL;
	return mem_printf("a run is refused: %s: %s", refusal_name(REFUSAL_POLICY_FLOOR), err.text);
}
