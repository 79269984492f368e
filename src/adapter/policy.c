/* Reads a run's grant and its shape from the settings. Runs in the cordon process. */
#include "adapter/policy.h"

#include "adapter/permissions.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/net/http_rule.h"
#include "sandbox/plan/workspace.h"

static struct strv hosts_of(const struct settings *settings)
{
	struct http_rules rules = { 0 };
	struct strv hosts = { 0 };
	struct error ignored; /* The launch refuses a malformed rule. */

	settings_foreach(setting, settings, &opt_allow_net)
		strv_push_once(&hosts, setting->text);
	settings_foreach(setting, settings, &opt_allow_http)
		(void)http_rule_add(&rules, setting->text, &ignored);
	list_foreach(rule, &rules)
		strv_push_once(&hosts, mem_dup(target_format(&rule->host.target).text));
	return hosts;
}

struct policy_grant policy_grant_of(const struct request *request)
{
	const struct workspace_grant workspace = workspace_grant_of(request);
	struct policy_grant grant = { .read_only = workspace.read_only,
				      .repository = workspace.repository,
				      .git_directories = workspace.git_directories };

	settings_foreach(setting, request->settings, &opt_write) {
		const char *real = path_resolve(setting->text, NULL);

		if (real && (grant.read_only || !path_within(real, request->workdir)))
			strv_push_once(&grant.paths, real);
	}
	settings_foreach(setting, request->settings, &opt_host_port)
		strv_push_once(&grant.ports, mem_printf("%d", (int)setting->number));
	settings_foreach(setting, request->settings, &opt_publish)
		strv_push_once(&grant.published, setting->text);
	grant.hosts = hosts_of(request->settings);
	return grant;
}

struct strv policy_tools_of(const struct settings *settings)
{
	struct strv tools = { 0 };

	for (enum tool tool = 0; tool < TOOL_COUNT; tool++)
		settings_foreach(setting, settings, &opt_tools)
			if (setting->number == tool)
				strv_push_once(&tools, tool_names[tool]);
	return tools;
}

struct policy_shape policy_shape_of(const struct vendor *vendor, const struct request *request)
{
	const struct policy_grant grant = policy_grant_of(request);

	return (struct policy_shape){
		.read_only = grant.read_only,
		.repository = grant.repository,
		.write = grant.paths.count > 0,
		.host_port = grant.ports.count || grant.published.count,
		/* Only a launch works out the hosts that the last two options allow. */
		.allow_net = grant.hosts.count || settings_get(request->settings, &opt_secret) ||
			     settings_on(request->settings, &opt_ssh_agent),
		.tools = policy_tools_of(request->settings),
		.permissions = permissions_detect(vendor, request),
	};
}

/* These words are part of a cell's slot in the ledger, so changing them needs a migration. */
const char *policy_shape_text(const struct policy_shape *shape)
{
	struct strv parts = { 0 };

	if (shape->read_only)
		strv_push(&parts, "read-only workspace");
	if (shape->repository)
		strv_push(&parts, "repository");
	if (shape->write)
		strv_push(&parts, "extra path");
	if (shape->host_port)
		strv_push(&parts, "host port");
	if (shape->allow_net)
		strv_push(&parts, "allowed host");
	if (shape->tools.count)
		strv_push(&parts, mem_printf("tools %s", strv_join(&shape->tools, ",")));
	if (shape->permissions.count)
		strv_push(&parts,
			  mem_printf("permissions %s", strv_join(&shape->permissions, ",")));
	return strv_join(&parts, ", ");
}

bool policy_shape_equal(const struct policy_shape *a, const struct policy_shape *b)
{
	return text_equal(policy_shape_text(a), policy_shape_text(b));
}

/* A measurement uses stand-ins, so any path, port and host will do here. */
void policy_shape_options(const struct policy_shape *shape, struct strv *words)
{
	if (shape->read_only)
		strv_add(words, "--read", ".", NULL);
	if (shape->repository)
		strv_add(words, "--repository", "yes", NULL);
	if (shape->write)
		strv_add(words, "--write", "/dev/null", NULL);
	if (shape->host_port)
		strv_add(words, "--host-port", "8080", NULL);
	if (shape->allow_net)
		strv_add(words, "--allow-net", "example.org", NULL);
	if (shape->tools.count)
		strv_add(words, "--tools", strv_join(&shape->tools, ","), NULL);
	strv_foreach(entry, &shape->permissions)
		strv_add(words, "--permission", entry, NULL);
}
