/* Matches each failed call against the run's plan. Runs in the supervisor, after the run. */
#include "trace/explain.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/text.h"
#include "sandbox/config/writable.h"

/* A connection to one of these arrives where --host-port listens. */
static const char *const localhost_addresses[] = { "127.0.0.1", "[::1]", "0.0.0.0", "[::]", NULL };

/*
 * Tells whether `address` is in 127.64.0.0/10, from which the door (the egress proxy) gives an
 * address to each allowed host name. See libexec/door/dns_server.c.
 */
static bool is_door_name(const char *address)
{
	const char *rest = text_after(address, "127.");

	return rest && strtol(rest, NULL, 10) >> 6 == 1;
}

static bool is_published(const struct plan *plan, const char *port)
{
	list_foreach(each, &plan->publish)
		if (*each == strtol(port, NULL, 10))
			return true;
	return false;
}

/* Each advise_*() function sets neither `flag` nor `why` if cordon did not cause the failure. */

static void advise_address(const struct plan *plan, struct explain_advice *advice)
{
	const struct failure *failure = advice->failure;
	const char *address = failure->path, *port = strrchr(address, ':');
	const char *mapped = text_after(address, "[::ffff:");
	const char *host = mapped ? mem_ndup(mapped, strcspn(mapped, "]"))
				  : mem_ndup(address, port ? (size_t)(port - address) : 0);
	const bool localhost = text_index(localhost_addresses, host) >= 0;

	/* getaddrinfo() connects to port 0 only to find a route, and sends nothing. */
	if (!port || text_equal(port, ":0") ||
	    (plan->boundary.egress != EGRESS_WALL && failure->blame != BLAME_REFUSED))
		return;
	if (text_equal(port, ":53"))
		advice->why =
			"DNS servers are not reachable; allow each host by name with --allow-net";
	else if (is_door_name(host))
		advice->why = mem_printf("that address stands for an allowed host name; allow the "
					 "port too, with --allow-net NAME%s",
					 port);
	else if ((localhost || text_after(host, "127.")) && is_published(plan, port + 1))
		advice->why =
			"that port is published, and no server in the run was listening on it";
	else if (localhost)
		advice->flag = mem_printf("--host-port %s", port + 1);
	else if (*host == '[' || plan->boundary.rung != RUNG_NETNS)
		advice->why = "only a client that uses the proxy variables can reach that address, "
			      "once --allow-net names it";
	else
		advice->flag =
			mem_printf("--allow-net %s", text_quote(mem_printf("%s%s", host, port)));
}

/* The real paths of cordon's directories that a run may not read or, with `writes`, write. */
static struct strv cordon_directories(bool writes)
{
	struct strv ours = { 0 }, real = { 0 };

	strv_add(&ours, dirs()->state, dirs()->config, DIRS_SYSTEM_CONFIG, dirs_shared_scratch(),
		 NULL);
	if (writes)
		strv_add(&ours, dirs()->self, dirs()->libexec, dirs()->data, NULL);
	strv_foreach(path, &ours) {
		const char *resolved = path_resolve_missing(path, NULL);

		if (resolved)
			strv_push(&real, resolved);
	}
	return real;
}

/*
 * Whether a grant of `real` would open far more than one program needs. That is so for a top-level
 * directory, and for one that holds the home or cordon's own files.
 */
static bool is_too_wide(const struct plan *plan, const char *real, const struct strv *ours)
{
	strv_foreach(directory, ours)
		if (path_within(directory, real))
			return true;
	return path_within(plan->real_home, real) ||
	       (path_is_directory(real) && text_equal(path_parent(real), "/"));
}

/* Whether the call only asked about a directory, as programs do for each ancestor of a path. */
static bool is_directory_lookup(const struct failure *failure, const char *real)
{
	return failure->want == WANT_READ && path_is_directory(real) &&
	       !text_after(failure->call, "open") && !text_ends(failure->call, "chdir");
}

/* Quotes a path so that it can be pasted even after its control characters are escaped. */
static const char *quote_path(const char *path)
{
	struct buf quoted = { 0 };

	if (text_equal(text_escape(path), path))
		return text_quote(path);
	for (; *path; path++)
		buf_printf(&quoted, "%s%c", strchr("\\'", *path) ? "\\" : "", *path);
	return mem_printf("$'%s'", text_escape(buf_text(&quoted)));
}

static bool run_has_link(const struct plan *plan, const struct path_link *link)
{
	const struct rule *rule = plan_rule_for(plan, link->path);

	list_foreach(kept, &plan->links)
		if (text_equal(kept->path, link->path))
			return true;
	return !plan_has_rootfs(plan) || (rule && rule->access != ACCESS_HIDE);
}

/*
 * Words the grant of `path`. A run gets a link only if a flag names the path through it, and a
 * link that an agent could have made only if its target is granted too.
 */
static const char *grant_flags(const struct plan *plan, const char *path, bool writes)
{
	const char *flag = writes ? "--write" : "--read";
	struct path_links links = { 0 };
	const char *real = path_resolve(path, &links);
	bool missing = false, untrusted = false;

	if (!real)
		return NULL;
	list_foreach(link, &links) {
		missing = missing || !run_has_link(plan, link);
		untrusted = untrusted || path_within_any(link->path, &plan->writable) ||
			    writable_may_have_made(link);
	}
	if (missing && untrusted)
		return mem_printf("%s %s %s %s", flag, quote_path(real), flag, quote_path(path));
	return mem_printf("%s %s", flag, quote_path(missing ? path : real));
}

/* Returns the path to grant: the operand, or its directory if the call changes an entry there. */
static const char *needed_path(const struct failure *failure)
{
	const bool entry = failure->want == WANT_ENTRY ||
			   (failure->want == WANT_CREATE && !path_exists(failure->path));

	return entry ? path_parent(failure->path) : failure->path;
}

/* Advises on a path that the user can use outside, and that the run was not granted. */
static void advise_grant(const struct plan *plan, const char *real, struct explain_advice *advice)
{
	const struct failure *failure = advice->failure;
	const bool writes = failure->want != WANT_READ, lookup = is_directory_lookup(failure, real);
	const struct strv ours = cordon_directories(writes);
	const struct rule *rule = plan_rule_for(plan, real);

	if (path_within(real, "/proc"))
		advice->why = "no cordon flag allows this call";
	else if (path_within_any(real, &ours))
		advice->why = "cordon's own files are never granted";
	else if (writes && rule && rule->origin.kind == ORIGIN_VENDOR)
		advice->why = "an agent's installation is never writable; do this outside the run";
	else if (!is_too_wide(plan, real, &ours))
		advice->flag = grant_flags(plan, needed_path(failure), writes);
	else if (!lookup || failure->fatal)
		advice->why = mem_printf("%s holds too much to suggest; grant only the path in it "
					 "that the command needs",
					 real);
	advice->probed =
		advice->flag && !failure->fatal &&
		(lookup || (!writes && text_after(failure->path, mem_printf("%s/.", plan->home))));
}

static void advise_path(const struct plan *plan, struct explain_advice *advice)
{
	const struct failure *failure = advice->failure;
	const bool writes = failure->want != WANT_READ;
	const char *real = path_resolve(needed_path(failure), NULL);
	const char *whole = path_resolve_missing(failure->path, NULL);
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
	else
		advise_grant(plan, real, advice);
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
	else if (text_equal(failure->call, "socket") && plan->boundary.rung == RUNG_SOCKET_BROKER)
		advice.why = "socket-broker allows only TCP; UDP, "
			     "and so DNS, needs --egress door-only, which leaves the network open";
	else if (failure->want == WANT_OTHER || *failure->path != '/' ||
		 path_within(failure->path, "/proc"))
		advice.why = "no cordon flag allows this call";
	else
		advise_path(plan, &advice);
	return advice;
}

/*
 * Whether `failure` is the latest of a process whose end was not traced. strace is killed with the
 * run, at times before it has reported how the command itself exited.
 */
static bool may_be_fatal(const struct trace *trace, const struct failure *failure)
{
	list_foreach(task, &trace->tasks)
		if (task->pid && task->failure && &trace->failures.at[task->failure - 1] == failure)
			return true;
	return false;
}

struct explain_advice_list explain_advise(const struct trace *trace, const struct plan *plan)
{
	auto_json *listed = json_object();
	struct explain_advice_list list = { 0 };

	for (int fatal = 1; fatal >= 0; fatal--)
		list_foreach(failure, &trace->failures) {
			if (failure->fatal != fatal)
				continue;
			struct explain_advice advice = advise(plan, failure);
			const char *answer = advice.flag ? advice.flag : advice.why;

			if (!answer)
				continue;
			advice.probed = advice.probed && !may_be_fatal(trace, failure);
			const char *key = mem_printf(
				"%s\n%s", answer, *failure->path ? failure->path : failure->call);

			if (!json_object_get(listed, key))
				list_push(&list, advice);
			json_object_set_new_nocheck(listed, key, json_true());
		}
	return list;
}
