/* Matches each failed call against the run's plan. Runs in the supervisor, after the run. */
#include "trace/explain.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/text.h"

/*
 * Tells whether `address` is in 127.64.0.0/10, from which the door (the egress proxy) gives an
 * address to each allowed host name. See libexec/door/dns_server.c.
 */
static bool is_door_name(const char *address)
{
	const char *rest = text_after(address, "127.");

	return rest && strtol(rest, NULL, 10) >> 6 == 1;
}

/* Each advise_*() function sets neither `flag` nor `why` if cordon did not cause the failure. */

static void advise_address(const struct plan *plan, struct explain_advice *advice)
{
	const struct failure *failure = advice->failure;
	const char *address = failure->path, *port = strrchr(address, ':');
	const bool loopback = text_after(address, "127.") || text_after(address, "[::1]") ||
			      text_after(address, "[::ffff:127.");

	/* getaddrinfo() connects to port 0 only to find a route, and sends nothing. */
	if (!port || text_equal(port, ":0") ||
	    (plan->boundary.egress != EGRESS_WALL && failure->blame != BLAME_REFUSED))
		return;
	if (text_equal(port, ":53"))
		advice->why =
			"DNS servers are not reachable; allow each host by name with --allow-net";
	else if (is_door_name(address))
		advice->why = mem_printf("that address stands for an allowed host name; allow the "
					 "port too, with --allow-net NAME%s",
					 port);
	else if (loopback)
		advice->flag = mem_printf("--host-port %s", port + 1);
	else
		advice->flag = mem_printf("--allow-net %s", text_quote(address));
}

static bool is_cordon_file(const char *real)
{
	const char *const ours[] = { dirs()->state, dirs()->config, DIRS_SYSTEM_CONFIG };

	for (size_t i = 0; i < COUNT(ours); i++) {
		const char *directory = path_resolve(ours[i], NULL);

		if (directory && path_within(real, directory))
			return true;
	}
	return false;
}

/*
 * Returns the real path to grant: the operand, or its directory if the call changes an entry there.
 */
static const char *needed_path(const struct failure *failure)
{
	const bool entry = failure->want == WANT_ENTRY ||
			   (failure->want == WANT_CREATE && !path_exists(failure->path));

	return path_resolve(entry ? path_parent(failure->path) : failure->path, NULL);
}

static void advise_path(const struct plan *plan, struct explain_advice *advice)
{
	const struct failure *failure = advice->failure;
	const bool writes = failure->want != WANT_READ;
	const char *real = needed_path(failure), *whole = path_resolve_missing(failure->path, NULL);
	const struct rule *rule = whole ? plan_rule_for(plan, whole) : NULL;

	/* The run has a home of its own there, so the host's file is simply not granted. */
	if (rule && rule->arranges_home)
		rule = NULL;
	if (rule && (rule->access == ACCESS_HIDE || (writes && rule->access == ACCESS_PROTECT)))
		advice->why =
			mem_printf("%s (%s)", rule->access == ACCESS_HIDE ? "hidden" : "protected",
				   rule->origin.label);
	else if (!real || access(real, writes ? W_OK : R_OK) < 0)
		advice->why =
			failure->blame == BLAME_REFUSED ? "it fails outside cordon too" : NULL;
	else if (rule && (!writes || rule->access != ACCESS_READ))
		advice->why = failure->blame == BLAME_REFUSED
				      ? "it is granted, but its permissions exclude the run's user"
				      : NULL;
	else if (is_cordon_file(real))
		advice->why = "cordon's own files are never granted";
	else
		advice->flag = mem_printf("--%s %s", writes ? "write" : "read", text_quote(real));
}

/*
 * Explains EBUSY: a protected or pinned path is a mount point, so it cannot be replaced or removed.
 */
static void advise_busy(const struct plan *plan, struct explain_advice *advice)
{
	const char *real = path_resolve_missing(advice->failure->path, NULL);
	const struct rule *rule = real ? plan_rule_for(plan, real) : NULL;

	if (rule && rule->access >= ACCESS_PIN && text_equal(rule->path, real))
		advice->why =
			mem_printf("protected (%s); do this outside the run", rule->origin.label);
}

static struct explain_advice advise(const struct plan *plan, const struct failure *failure)
{
	struct explain_advice advice = { .failure = failure };

	if (failure->want == WANT_ADDRESS)
		advise_address(plan, &advice);
	else if (text_equal(failure->errno_name, "EBUSY") && *failure->path == '/')
		advise_busy(plan, &advice);
	else if (failure->blame < BLAME_UNSEEN)
		return advice;
	else if (failure->want == WANT_OTHER || *failure->path != '/' ||
		 path_within(failure->path, "/proc"))
		advice.why = "no cordon flag allows this call";
	else
		advise_path(plan, &advice);
	return advice;
}

struct explain_advice_list explain_advise(const struct trace *trace, const struct plan *plan)
{
	auto_json *listed = json_object();
	struct explain_advice_list list = { 0 };

	for (int fatal = 1; fatal >= 0; fatal--)
		list_foreach(failure, &trace->failures) {
			if (failure->fatal != fatal)
				continue;
			const struct explain_advice advice = advise(plan, failure);
			const char *answer = advice.flag ? advice.flag : advice.why;

			if (!answer)
				continue;
			const char *key = mem_printf(
				"%s\n%s", answer, *failure->path ? failure->path : failure->call);

			if (!json_object_get(listed, key))
				list_push(&list, advice);
			json_object_set_new_nocheck(listed, key, json_true());
		}
	return list;
}
