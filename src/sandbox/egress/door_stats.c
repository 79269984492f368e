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

static void remember_refusal(struct door_stats *stats, const struct door_report *report)
{
	const struct target target = target_of(report);
	const struct target_text host = target_format(&target);
	struct address address;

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

	allow_suggest_flags(&stats->rules, &target,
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
}

static const char *summary(const struct door_stats *stats)
{
	if (!stats->hosts.count)
		return "blocked a network request that was malformed; `cordon show` with this "
		       "run's id gives the reason";
	return mem_printf("blocked network access to %s%s; to allow %s: %s",
			  strv_join(&stats->hosts, ", "), stats->more_hosts ? " and more" : "",
			  stats->hosts.count > 1 ? "these" : "it", strv_join(&stats->rules, " "));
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
		strv_push(notes, summary(stats));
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
