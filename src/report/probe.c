/* Lays out a probe's claims, confinements and rungs. Runs in the cordon process. */
#include "report/probe.h"

#include "base/text.h"
#include "probe/claims.h"
#include "report/describe.h"
#include "report/table.h"

enum { CLAIM_WIDTH = 17, NAME_WIDTH = 23, ANSWER_WIDTH = 11 };

static void put_row(struct buf *out, const char *name, const char *answer, const char *text)
{
	table_wrap(out,
		   mem_printf("  %-*.*s%-*.*s", NAME_WIDTH, NAME_WIDTH - 1, text_escape(name),
			      ANSWER_WIDTH, ANSWER_WIDTH - 1, text_escape(answer)),
		   text);
}

static void put_detail(struct buf *out, const char *label, const char *text)
{
	if (*text)
		table_wrap(out, mem_printf("  %*s%s", NAME_WIDTH + ANSWER_WIDTH, "", label), text);
}

static void put_claim(struct buf *out, const char *name, const char *text)
{
	table_wrap(out, mem_printf("%-*s", CLAIM_WIDTH, name), text);
}

const char *report_probe_holders(const json_t *claim)
{
	const char *list = json_object_get(claim, "rungs") ? "rungs" : "confinements";
	struct strv names = { 0 };
	const json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(claim, list), i, entry) {
		const bool gaps = json_array_size(json_object_get(entry, "gaps"));

		if (claims_probe_decision(entry) == DECISION_YES)
			strv_push(&names, mem_printf("%s%s", json_text_or_empty(entry, "name"),
						     gaps ? " (with gaps)" : ""));
	}
	return strv_join(&names, ", ");
}

static const char *summary(const json_t *claim)
{
	const char *holders = report_probe_holders(claim),
		   *answer = json_text_or_empty(claim, "answer");

	if (*holders)
		return mem_printf("yes: %s", holders);
	return mem_printf("%s: %s",
			  claims_probe_decision(claim) == DECISION_NO ? "no" : "unmeasured",
			  answer);
}

static const char *vendor_summary(const json_t *claim)
{
	const struct strv names = json_to_strv(json_object_get(claim, "vendors"));

	if (!json_is_object(claim))
		return "blank: no vendor is measured here; run `cordon measure`";
	if (!names.count)
		return "none has a current measurement that passed; see `cordon matrix`";
	return mem_printf("yes: %s", strv_join(&names, ", "));
}

/* Lists the checks that had this outcome. With `protocols` it lists only the network checks. */
static const char *checks_with(const json_t *entry, const char *outcome, bool protocols)
{
	static const char *const network[] = { "tcp", "udp", "tcp6", "udp6", "beside_door", NULL };
	struct strv names = { 0 };
	const char *name;
	json_t *check;

	json_object_foreach(json_object_get(entry, "checks"), name, check)
		if (text_equal(json_text_at(check, "outcome"), outcome) &&
		    (!protocols || text_index(network, name) >= 0))
			strv_push(&names, name);
	return strv_join(&names, ", ");
}

static const char *rung_words(const json_t *entry)
{
	const bool door = json_is_true(json_object_get(entry, "has_door"));

	return mem_printf("cuts %s%s", checks_with(entry, "refused", true),
			  door ? "" : "; no door (proxy), so no host can be allowed");
}

static const char *confinement_words(const json_t *entry)
{
	const bool lesser = json_array_size(json_object_get(entry, "passed_over")) > 0;

	return mem_printf("refuses writes outside the grant%s%s", lesser ? "; isolation: " : "",
			  lesser ? json_text_or_empty(entry, "isolation") : "");
}

static void put_entry(struct buf *out, const json_t *entry, bool rung)
{
	const char *answer = json_text_or_empty(entry, "answer");
	const bool yes = claims_probe_decision(entry) == DECISION_YES;
	const bool doorless = json_is_false(json_object_get(entry, "has_door"));
	const json_t *item;
	size_t i;

	put_row(out, json_text_or_empty(entry, "name"), answer,
		!yes   ? json_text_or_empty(entry, "reason")
		: rung ? rung_words(entry)
		       : confinement_words(entry));
	put_detail(out, "fix: ", json_text_or_empty(entry, "fix"));
	if (!yes)
		return;
	json_array_foreach(json_object_get(entry, "passed_over"), i, item)
		put_detail(out, "not ",
			   mem_printf("%s: %s", json_text_or_empty(item, "isolation"),
				      json_text_or_empty(item, "reason")));
	if (rung && text_equal(json_text_at(entry, "confinement"), "none"))
		put_detail(out, "", "measured with no file boundary");
	json_array_foreach(json_object_get(entry, "gaps"), i, item)
		put_detail(out, "gap: ", json_text_or_empty(item, "text"));
	put_detail(out, "not asked: ", doorless ? "" : checks_with(entry, "not-asked", rung));
	put_detail(out, "broken: ", checks_with(entry, "broken", rung));
}

static void put_entries(struct buf *out, const char *title, const json_t *entries, bool rungs)
{
	const json_t *entry;
	size_t i;

	buf_printf(out, "\n%s\n", title);
	json_array_foreach(entries, i, entry)
		put_entry(out, entry, rungs);
}

static void put_heading(struct buf *out, const json_t *probe)
{
	const char *enclosure = json_text_or_empty(probe, "enclosure"),
		   *source = describe_probe_source(probe);

	table_wrap(out, "",
		   mem_printf("probe %s of %s, %s", json_text_or_empty(probe, "id"),
			      json_text_or_empty(probe, "machine"),
			      json_text_or_empty(probe, "measured_at")));
	table_wrap(out, "",
		   mem_printf("%s %s, uid %" JSON_INTEGER_FORMAT "%s%s",
			      json_text_or_empty(probe, "platform"),
			      json_text_or_empty(probe, "kernel"), json_integer_at(probe, "uid"),
			      *enclosure ? ", inside " : "", enclosure));
	if (*source)
		table_wrap(out, "", source);
	if (json_is_true(json_object_get(probe, "automatic")))
		buf_puts(out, "taken for a launch, which asked only what it needed\n");
	buf_puts(out, "\n");
}

void report_probe(struct buf *out, const json_t *probe)
{
	const json_t *jail = claims_find(probe, CLAIM_KEY_HOST);
	const json_t *egress = claims_find(probe, CLAIM_KEY_EGRESS);
	const json_int_t abi = json_integer_at(jail, "landlock_abi");

	put_heading(out, probe);
	if (!json_object_get(probe, "claims")) {
		buf_puts(out, "It did not finish, and claims nothing.\n");
		return;
	}
	put_claim(out, "host can jail", summary(jail));
	put_claim(out, "vendors jailed", vendor_summary(claims_find(probe, CLAIM_KEY_VENDORS)));
	put_claim(out, "egress cut", summary(egress));
	put_entries(out,
		    abi ? mem_printf("Confinements (Landlock ABI %" JSON_INTEGER_FORMAT ")", abi)
			: "Confinements (no Landlock)",
		    json_object_get(jail, "confinements"), false);
	put_entries(out, "Rungs (ways to cut off the network)", json_object_get(egress, "rungs"),
		    true);
}
