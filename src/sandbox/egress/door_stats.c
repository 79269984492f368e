/* Validates and counts cordon-door's reports, and words the closing notes, in the supervisor. */
#include "sandbox/egress/door_stats.h"

#include <string.h>

#include "base/text.h"
#include "sandbox/net/allowlist.h"

static struct target target_of(const struct door_report *report)
{
	struct target target = { .port = report->port };

	memcpy(target.host, report->host, sizeof(target.host));
	return target;
}

static void remember_failure(struct door_stats *stats, const struct door_report *report)
{
	const struct target target = target_of(report);
	const struct target_text host = target_format(&target);

	if (stats->failure || !*target.host)
		return;
	if (text_equal(report->reason, DOOR_RECLAIMED))
		stats->failure = mem_printf(
			"the network proxy was full, so it dropped a connection to %s on which the "
			"client had finished sending and the server was silent",
			host.text);
	else
		stats->failure =
			mem_printf("could not connect to %s: %s", host.text, report->reason);
}

/* A DNS query may have a search domain appended, so each shorter name is tried too. */
static bool is_unneeded(const struct door_stats *stats, struct target target, enum door_role role)
{
	for (char *dot; !allow_target(&stats->unneeded, &target); *dot = '\0')
		if (role != DOOR_DNS || !(dot = strrchr(target.host, '.')))
			return false;
	return true;
}

/* A refused DNS query has no port, so any port of its name matches. */
static void set_reached(struct door_stats *stats, const struct door_report *report, bool reached)
{
	const struct target target = target_of(report);
	const struct target_text host = target_format(&target);

	for (size_t i = 0; i < stats->hosts.count; i++)
		if (text_equal(stats->hosts.at[i], host.text) ||
		    text_equal(stats->hosts.at[i], target.host))
			stats->about[i].reached = reached;
}

static void remember_refusal(struct door_stats *stats, const struct door_report *report)
{
	const struct target target = target_of(report);
	const struct target_text host = target_format(&target);
	struct address address;

	set_reached(stats, report, false);
	if (*target.host && stats->on_refusal)
		stats->on_refusal(stats->context, report);
	if (!*target.host || allow_is_repeat(&stats->hosts, host.text, report->role == DOOR_DNS))
		return;
	if (stats->hosts.count == DOOR_STATS_SUMMARY_LIMIT) {
		stats->more_hosts = true;
		return;
	}
	strv_push(&stats->hosts, mem_dup(host.text));
	/* A refusal has an address if that address needs a rule. */
	const bool has_address = address_parse(report->address.text, &address);

	allow_suggest_flags(&stats->about[stats->hosts.count - 1].flags, &target,
			    !has_address || text_equal(report->reason, DOOR_NOT_LISTED),
			    has_address ? &address : NULL);
}

void door_stats_add(struct door_stats *stats, struct door_report *report)
{
	if (report->decision >= DOOR_DECISION_COUNT || report->role >= DOOR_ROLE_COUNT)
		return;
	/* cordon-door parses the agent's bytes, so do not trust it to terminate its strings. */
	report->host[sizeof(report->host) - 1] = '\0';
	report->address.text[sizeof(report->address.text) - 1] = '\0';
	report->reason[sizeof(report->reason) - 1] = '\0';
	if (report->decision == DOOR_BROKEN) {
		if (!stats->broken)
			stats->broken = mem_dup(report->reason);
		return;
	}
	const bool unneeded = report->decision == DOOR_REFUSED && *report->host &&
			      is_unneeded(stats, target_of(report), (enum door_role)report->role);

	stats->counts[report->decision]++;
	if (stats->tally.journal)
		door_tally_add(&stats->tally, report, unneeded);
	if (unneeded)
		stats->unneeded_count++;
	else if (report->decision == DOOR_REFUSED)
		remember_refusal(stats, report);
	else if (report->decision == DOOR_FAILED)
		remember_failure(stats, report);
	else if (report->decision == DOOR_ALLOWED)
		set_reached(stats, report, true);
}

static void summarise_refusals(const struct door_stats *stats, struct strv *notes)
{
	struct strv hosts = { 0 }, flags = { 0 };

	for (size_t i = 0; i < stats->hosts.count; i++) {
		if (stats->about[i].reached)
			continue;
		strv_push(&hosts, stats->hosts.at[i]);
		strv_foreach(flag, &stats->about[i].flags)
			strv_push_once(&flags, flag);
	}
	if (!stats->hosts.count)
		strv_push(notes, "blocked a network request that was malformed; `cordon show` with "
				 "this run's id gives the reason");
	else if (hosts.count)
		strv_push(
			notes,
			mem_printf("blocked network access to %s%s; to allow %s: %s; to keep that, "
				   "add it to `cordon allow last --save`",
				   strv_join(&hosts, ", "), stats->more_hosts ? " and more" : "",
				   hosts.count > 1 ? "these" : "it", strv_join(&flags, " ")));
	else if (stats->more_hosts)
		strv_push(notes, "blocked network access to hosts that `cordon show` lists");
}

void door_stats_finish(struct door_stats *stats, struct strv *notes)
{
	const json_int_t allowed = stats->counts[DOOR_ALLOWED];
	const json_int_t refused = stats->counts[DOOR_REFUSED];
	const json_int_t failed = stats->counts[DOOR_FAILED];

	door_tally_flush(&stats->tally);
	if (allowed || refused || failed || stats->broken)
		door_tally_record(&stats->tally, "door-closed",
				  json_pack("{sI sI sI sI so}", "allowed", allowed, "refused",
					    refused, "failed", failed, "unrecorded",
					    (json_int_t)stats->tally.unrecorded, "died",
					    json_text(stats->broken)));
	if (refused > stats->unneeded_count)
		summarise_refusals(stats, notes);
	if (stats->failure)
		strv_push(notes, stats->failure);
	if (stats->broken)
		strv_push(notes, mem_printf("the network proxy died (%s), so later connections "
					    "through it failed",
					    stats->broken));
	if (stats->tally.journal_failed)
		strv_push(notes, "some network events could not be written to this run's record; "
				 "check for free space in cordon's state directory");
}
