/* Holds the table of rungs, with what each requires and how it is set up, for the supervisor. */
#include "sandbox/egress/rung.h"

#include "base/host.h"
#include "base/text.h"
#include "sandbox/egress/rung_nftables.h"
#include "sandbox/kernel/cgroup.h"
#include "sandbox/kernel/landlock_abi.h"

struct rung_kind {
	const char *platform;
	bool has_door;
	int (*check)(const struct boundary *boundary, struct error *err);
	/* Sets the wall up from outside the run. It is NULL if the confinement does that itself. */
	int (*raise)(const struct plan *plan, pid_t init, struct error *err);
};

/* A runtime (bwrap, podman or docker) creates the network namespace itself. */
static bool has_runtime(const struct boundary *boundary)
{
	return boundary->confinement == CONFINEMENT_BUBBLEWRAP ||
	       boundary->confinement == CONFINEMENT_CONTAINER;
}

static int check_netns(const struct boundary *boundary, struct error *err)
{
	if (boundary->isolation == ISOLATION_NONE && !has_runtime(boundary))
		return error_set(err, "it needs a user namespace, and this run would have none");
	return 0;
}

static int check_descendant(const struct boundary *boundary, struct error *err)
{
	if (boundary->confinement == CONFINEMENT_CONTAINER)
		return error_set(err, "it does not reach into a container; use --rung netns");
	return 0;
}

static int check_cgroup(const struct boundary *boundary, struct error *err)
{
	static const struct limits none;
	struct cgroup cgroup;

	if (check_descendant(boundary, err) < 0 || firewall_check(err) < 0)
		return -1;
	return cgroup_find("", &none, &cgroup, err);
}

static int check_uid(const struct boundary *boundary, struct error *err)
{
	if (boundary->confinement == CONFINEMENT_NONE)
		return error_set(err, "an unconfined command has no uid of its own; choose a "
				      "--confinement");
	return check_descendant(boundary, err) < 0 ? -1 : firewall_check(err);
}

static int check_seatbelt(const struct boundary *boundary, struct error *err)
{
	if (boundary->confinement != CONFINEMENT_SEATBELT &&
	    boundary->confinement != CONFINEMENT_NONE)
		return error_set(err, "it needs --confinement seatbelt");
	return 0;
}

static int check_broker(const struct boundary *boundary, struct error *err)
{
	if (has_runtime(boundary))
		return error_set(err, "it does not work under %s; use --rung netns",
				 confinement_names[boundary->confinement]);
	if (host()->landlock_abi < LANDLOCK_ABI_TCP)
		return error_set(err, "it needs Landlock's TCP rules, which this kernel lacks; use "
				      "Linux 6.7 or later with landlock in its lsm= list, or allow "
				      "user namespaces");
	return 0;
}

static const struct rung_kind kinds[] = {
	[RUNG_NETNS] = { "linux", true, check_netns, NULL },
	[RUNG_CGROUP_V2] = { "linux", true, check_cgroup, firewall_raise_for_cgroup },
	[RUNG_SEPARATE_UID] = { "linux", true, check_uid, firewall_raise_for_uid },
	[RUNG_SECCOMP] = { "linux", false, check_descendant, NULL },
	[RUNG_SEATBELT] = { "macos", true, check_seatbelt, NULL },
	[RUNG_SOCKET_BROKER] = { "linux", true, check_broker, NULL },
	[RUNG_NONE] = { NULL, true, NULL, NULL },
};

bool rung_has_door(enum rung rung)
{
	return kinds[rung].has_door;
}

bool rung_uses_firewall(enum rung rung)
{
	return kinds[rung].raise;
}

static int unavailable(enum rung rung, struct error *err)
{
	if (rung != RUNG_NONE)
		error_prefix(err, "the %s rung", rung_names[rung]);
	return error_as(err, REFUSAL_EGRESS_WALL_UNAVAILABLE);
}

int rung_check(const struct boundary *boundary, struct error *err)
{
	const struct rung_kind *kind = &kinds[boundary->rung];

	if (boundary->rung == RUNG_NONE)
		return 0;
	if (!text_equal(kind->platform, host()->platform))
		error_set(err, "it is available only on %s", kind->platform);
	else if (kind->check(boundary, err) == 0)
		return 0;
	return unavailable(boundary->rung, err);
}

/* Fails if the plan asks for something that its rung cannot provide. */
static int check_plan(const struct plan *plan, struct error *err)
{
	const enum rung rung = plan->boundary.rung;

	if (!rung_has_door(rung) &&
	    (plan->allow_net.count || plan->host_ports.count || plan->publish.count))
		return error_set(err, "it blocks every IP socket, so no host or port can be "
				      "allowed; choose another --rung, or use --egress door-only, "
				      "which does not block direct connections");
	if (rung_uses_firewall(rung) && plan->publish.count)
		return error_set(
			err,
			"it blocks a server's replies, so --publish cannot work; use --rung netns");
	list_foreach(pair, &plan->published)
		if (pair->host != pair->inside && rung != RUNG_NETNS)
			return error_set(
				err,
				"the run shares the host's ports, so --publish %u:%u cannot "
				"give one another number; use --rung netns, or have the "
				"server listen on %u",
				pair->host, pair->inside, pair->host);
	if (rung == RUNG_SEPARATE_UID && !plan->identity.host_uid)
		return error_set(err, "this run has no uid of its own; use another --rung");
	return 0;
}

int rung_prepare(struct plan *plan, struct error *err)
{
	if (rung_check(&plan->boundary, err) < 0)
		return -1;
	if (check_plan(plan, err) < 0)
		return unavailable(plan->boundary.rung, err);
	if (plan->boundary.rung == RUNG_SOCKET_BROKER)
		strv_push(&plan->gaps,
			  "UDP does not work, even on localhost, and the run's servers "
			  "can be reached from this machine's localhost");
	if ((rung_uses_firewall(plan->boundary.rung) || plan->boundary.rung == RUNG_NETNS ||
	     plan->boundary.rung == RUNG_SOCKET_BROKER) &&
	    host()->root && !plan->identity.host_uid)
		strv_push(&plan->gaps,
			  "the command runs as root, so it can remove the network restrictions");
	return 0;
}

int rung_raise(const struct plan *plan, pid_t init, struct error *err)
{
	const enum rung rung = plan->boundary.rung;

	return kinds[rung].raise && kinds[rung].raise(plan, init, err) < 0 ? unavailable(rung, err)
									   : 0;
}

int rung_check_new_ports(enum rung rung, struct error *err)
{
	if (rung == RUNG_NETNS || rung == RUNG_NONE || rung_uses_firewall(rung))
		return 0;
	error_set(err, "its ports are fixed when the run starts");
	return unavailable(rung, err);
}

int rung_widen(const struct plan *plan, const struct plan *wider, struct error *err)
{
	if (!rung_uses_firewall(plan->boundary.rung))
		return 0;
	for (size_t i = plan->host_ports.count; i < wider->host_ports.count; i++)
		if (firewall_open_port(plan, wider->host_ports.at[i], err) < 0)
			return -1;
	return 0;
}

void rung_lower(const struct plan *plan)
{
	if (!rung_uses_firewall(plan->boundary.rung))
		return;
	cgroup_leave();
	firewall_lower();
}

void rung_sweep(void)
{
	const struct cleanup_records abandoned = cleanup_records_abandoned();

	list_foreach(cleanup, &abandoned) {
		if (text_ends(cleanup->path, "." CGROUP_CLEANUP_KIND))
			cleanup_record_close(cleanup, cgroup_remove(cleanup->text));
		else
			cleanup_record_close(cleanup,
					     text_ends(cleanup->path, "." FIREWALL_CLEANUP_KIND) &&
						     firewall_remove(cleanup->text));
	}
}
