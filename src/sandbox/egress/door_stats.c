#include "sandbox/egress/door_stats.h"

#include <string.h>

#include "base/text.h"
#include "sandbox/net/allowlist.h"

static const char *const decision_names[] = { "allowed", "refused", "failed" };

static void record(struct tally *tally, const char *event, json_t *fields)
{
	struct error err;

	if (journal_append(tally->journal, event, fields, &err) < 0)
		tally->journal_failed = true;
}

static json_t *text_or_null(const char *text)
{
	return json_text(*text ? text : NULL);
}

static json_t *to_json(const struct door_report *report)
{
	const void *mark = mem_mark();
	json_t *fields = json_pack(
		"{ss ss so so so so}", "decision", decision_names[report->decision], "via",
		door_role_names[report->role], "host", text_or_null(report->host), "port",
		report->port ? json_integer(report->port) : json_null(), "address",
		text_or_null(report->address.text), "reason", text_or_null(report->reason));

	mem_release(mark);
	return fields;
}

/* A resolver that is told no asks again with each search domain appended: that is no news. */
static bool is_known(const struct tally *tally, const char *host, enum door_role role)
{
	strv_foreach(known, &tally->hosts) {
		const char *rest = text_after(host, known);

		if (rest && (!*rest || (*rest == '.' && role == DOOR_DNS)))
			return true;
	}
	return false;
}

static struct target target_of(const struct door_report *report)
{
	struct target target = { .port = report->port };

	memcpy(target.host, report->host, sizeof(target.host));
	return target;
}

static void remember_failure(struct tally *tally, const struct door_report *report)
{
	const struct target target = target_of(report);
	const struct target_text host = target_format(&target);

	if (!tally->failure && *target.host)
		tally->failure = mem_printf("%s: %s", host.text, report->reason);
}

static void remember_refusal(struct tally *tally, const struct door_report *report)
{
	struct target target = target_of(report);
	const struct target_text host = target_format(&target);
	struct address address;

	if (!*target.host || is_known(tally, host.text, (enum door_role)report->role))
		return;
	if (tally->hosts.count == TALLY_SUMMARY_LIMIT) {
		tally->more_hosts = true;
		return;
	}
	strv_push(&tally->hosts, mem_dup(host.text));
	/* The name was allowed, and where it led was not. */
	if (address_parse(report->address.text, &address))
		target = target_of_address(&address, report->port);
	const struct target_text rule = allow_suggest(&target);

	strv_push_once(&tally->rules, text_quote(mem_dup(rule.text)));
}

void tally_add(struct tally *tally, struct door_report *report)
{
	if (report->decision >= DOOR_DECISION_COUNT || report->role >= DOOR_ROLE_COUNT)
		return;
	report->host[sizeof(report->host) - 1] = '\0';
	report->address.text[sizeof(report->address.text) - 1] = '\0';
	report->reason[sizeof(report->reason) - 1] = '\0';
	if (report->decision == DOOR_BROKEN) {
		if (!tally->broken)
			tally->broken = mem_dup(report->reason);
		return;
	}
	if (++tally->counts[report->decision] <= TALLY_JOURNAL_LIMIT && tally->journal)
		record(tally, "door", to_json(report));
	if (report->decision == DOOR_REFUSED)
		remember_refusal(tally, report);
	else if (report->decision == DOOR_FAILED)
		remember_failure(tally, report);
}

static const char *summary(const struct tally *tally)
{
	if (!tally->hosts.count)
		return "the door refused a request that it could not accept as sent; "
		       "the run's journal says why";
	return mem_printf("the door refused %s%s; to allow %s: --allow-net %s",
			  strv_join(&tally->hosts, ", "), tally->more_hosts ? " and more" : "",
			  tally->hosts.count > 1 ? "these" : "it",
			  strv_join(&tally->rules, " --allow-net "));
}

void tally_finish(struct tally *tally, struct strv *notes)
{
	const json_int_t allowed = tally->counts[DOOR_ALLOWED];
	const json_int_t refused = tally->counts[DOOR_REFUSED];
	const json_int_t failed = tally->counts[DOOR_FAILED];

	if (allowed || refused || failed || tally->broken)
		record(tally, "door-closed",
		       json_pack("{sI sI sI so}", "allowed", allowed, "refused", refused, "failed",
				 failed, "died", json_text(tally->broken)));
	if (refused)
		strv_push(notes, summary(tally));
	if (tally->failure)
		strv_push(notes, mem_printf("the door could not reach %s", tally->failure));
	if (tally->broken)
		strv_push(notes, mem_printf("the door died (%s), and nothing passed it afterwards",
					    tally->broken));
	if (tally->journal_failed)
		strv_push(notes,
			  "some of the door's decisions could not be written to the journal");
}
