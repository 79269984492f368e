/* Validates and stores routes, and builds ssh and srun command lines. Runs in the local cordon. */
#include "fleet/route.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/custody.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { WORD_LIMIT = 1024 };

static bool is_word(const char *text, const char *alphabet)
{
	return *text && *text != '-' && strlen(text) <= WORD_LIMIT && !text[strspn(text, alphabet)];
}

/*
 * The destination is restricted too, because ssh passes it to a shell as %h and %r in a
 * ProxyCommand.
 */
int route_check(const struct route *route, struct error *err)
{
	if (route->ssh && (!is_word(route->ssh, ALPHANUMERIC "._-+@:/[]%") ||
			   strstr(route->ssh, "@-") || strstr(route->ssh, "/-")))
		return error_usage(err,
				   "'%.200s' is not an ssh destination; give [USER@]HOST or "
				   "ssh://[USER@]HOST[:PORT], and put options in ~/.ssh/config",
				   route->ssh);
	if (route->cordon && !is_word(route->cordon, ALPHANUMERIC "._-+@/ "))
		return error_usage(
			err,
			"'%.200s' may not mean the same to every login shell; give a path "
			"of letters, digits, spaces and \"._-+@/\", absolute or relative to "
			"the remote home",
			route->cordon);
	return 0;
}

const char *route_store(const struct route *route)
{
	auto_json *stored = json_pack("{ss* ss* ss*}", "ssh", route->ssh, "cordon", route->cordon,
				      "slurm", route->partition);

	return json_line(stored);
}

bool route_load(const struct machine *machine, struct route *route)
{
	auto_json *stored = machine->local ? NULL : json_loads(machine->destination, 0, NULL);

	*route = (struct route){ json_copy_text(stored, "ssh"), json_copy_text(stored, "cordon"),
				 json_copy_text(stored, "slurm"), machine->name };
	return machine->local || route->ssh || route->partition;
}

const char *route_text(const struct route *route)
{
	if (route->ssh)
		return mem_printf("ssh %s", route->ssh);
	return route->partition ? mem_printf("slurm %s", route->partition) : "this machine";
}

const char *route_program(const char *name, struct error *err)
{
	const struct strv agent_writable = custody_agent_writable(NULL);
	const char *path = custody_find(name, &agent_writable, err);

	if (!path && !err->refusal)
		error_advise(err, "install it");
	return path;
}

/*
 * Adds ssh's arguments. No option here weakens the user's ssh configuration. The command's own
 * arguments travel over the link instead, so the remote login shell never parses them.
 */
static void add_ssh(const struct route *route, bool may_prompt, struct strv *argv)
{
	strv_add(argv, "-T", "-o", "RemoteCommand=none", NULL);
	if (!may_prompt)
		strv_add(argv, "-o", "BatchMode=yes", NULL);
	strv_add(argv, "--", route->ssh,
		 mem_printf("%s serve", text_quote(route->cordon ? route->cordon : "cordon")),
		 NULL);
}

const char *route_allocation(void)
{
	const char *job = getenv("SLURM_JOB_ID");

	return job && *job ? job : NULL;
}

static void add_srun(const struct route *route, struct strv *argv)
{
	strv_add(argv, "--quiet", "--nodes=1", "--ntasks=1",
		 mem_printf("--partition=%s", route->partition),
		 mem_printf("--job-name=%s", route->job ? route->job : "cordon"), NULL);
	/* Without this, a step would wait for the one in which cordon itself may be running. */
	if (route_allocation())
		strv_push(argv, "--overlap");
	if (route->minutes)
		strv_push(argv, mem_printf("--time=%" PRId64, route->minutes));
	if (route->node)
		strv_push(argv, mem_printf("--nodelist=%s", route->node));
	if (route->avoid.count)
		strv_push(argv, mem_printf("--exclude=%s", strv_join(&route->avoid, ",")));
	strv_add(argv, dirs()->self, "serve", NULL);
}

int route_command(const struct route *route, bool may_prompt, struct strv *argv, struct error *err)
{
	if (!route->ssh && !route->partition) {
		strv_add(argv, dirs()->self, "serve", NULL);
		return 0;
	}
	const char *program = route_program(route->ssh ? "ssh" : "srun", err);

	if (!program || route_check(route, err) < 0)
		return -1;
	strv_push(argv, program);
	if (route->ssh)
		add_ssh(route, may_prompt, argv);
	else
		add_srun(route, argv);
	return 0;
}
