/* Writes one vendor's decision as terminal text and as JSON. Runs in the cordon process. */
#include "report/decision.h"

#include "base/text.h"
#include "gate/replay.h"
#include "report/policy.h"
#include "report/table.h"
#include "sandbox/config/seat.h"

/* The advice that is printed after the claims. `launch` and `remedy` may be NULL. */
struct decide_advice {
	const char *launch, *seat, *remedy;
};

static const char *seat_advice(const struct cell *cell)
{
	static const char *const findings[] = {
		[SEAT_UNMEASURED] = "",
		[SEAT_NOT_NEEDED] = ". The vendor also worked with --read-only-seat",
		[SEAT_NEEDED] = ". The vendor did not work with a read-only one",
	};

	if (cell->key.read_only_seat)
		return "read-only";
	return mem_printf("writable: " SEAT_TRADE_OFF "%s", findings[cell->seat.writable]);
}

static struct decide_advice advise(const struct vendor_answer *answer)
{
	const struct decision_report *report = &answer->report;
	const struct cell *cell = &report->lookup.cell;
	struct decide_advice advice = { .seat = seat_advice(cell) };

	if (report->decision == DECISION_YES)
		advice.launch = mem_printf("%s%s -- %s", decision_command(&cell->key, "run"),
					   cell->provenance.rung ? "" : " --egress door-only",
					   answer->command ? answer->command : "COMMAND");
	else if (!cell->stale && !report->objection)
		advice.remedy = cell->remedy;
	return advice;
}

static struct strv required_names(unsigned required)
{
	struct strv names = { 0 };

	for (size_t i = 0; i < CLAIM_COUNT; i++)
		if (required & 1U << i)
			strv_push(&names, claim_keys[i]);
	return names;
}

static json_t *claim_json(const struct gate_claim *claim)
{
	return json_pack("{s:s,s:o,s:o,s:o,s:o}", "answer", decision_names[claim->decision], "text",
			 json_text(claim->text), "id", json_text(claim->id), "measured_at",
			 json_text(claim->measured_at), "version", json_text(claim->version));
}

static json_t *answer_json(const struct vendor_answer *answer, const struct decide_advice *advice)
{
	const struct decision_report *report = &answer->report;
	const struct cell_lookup *lookup = &report->lookup;
	json_t *claims = json_object();

	for (size_t i = 0; i < CLAIM_COUNT; i++)
		json_object_set_new(claims, claim_keys[i], claim_json(&report->claims[i]));
	return json_pack("{s:s,s:s,s:s,s:o,s:o,s:o,s:o,s:o,s:o,s:o}", "vendor",
			 lookup->cell.key.vendor, "machine", answer->machine, "answer",
			 decision_names[report->decision], "claims", claims, "policy",
			 effective_to_json(&answer->policy), "cell",
			 cell_to_json(&lookup->cell, false), "collided",
			 lookup->collided.id ? cell_to_json(&lookup->collided, false) : json_null(),
			 "launch", json_text(advice->launch), "seat", json_text(advice->seat),
			 "falsified_by", json_text(decision_report_falsifier(report)));
}

json_t *report_decision_json(const struct vendor_answer *answer, unsigned required)
{
	const struct decide_advice advice = advise(answer);
	const struct replay *replay = answer->replay;
	const struct strv names = required_names(required);
	json_t *object = answer_json(answer, &advice);

	json_object_set_new(object, "refusal", json_text(answer->report.refusal));
	if (required)
		json_object_set_new(object, "required",
				    json_pack("{so ss}", "claims", json_texts(&names), "answer",
					      decision_names[decision_report_outcome(
						      &answer->report, required)]));
	if (replay)
		json_object_update_new(
			object, json_pack("{sb so sb ss ss so}", "signed", replay->signer != NULL,
					  "signer", json_text(replay->signer), "relayed",
					  replay->relayed, "decided_at", replay->decided_at,
					  "recorded_answer", decision_names[replay->recorded],
					  "differences", json_texts(&replay->differences)));
	return object;
}

static void add_row(struct buf *out, const char *label, const char *answer, const char *text)
{
	table_wrap(out, mem_printf("  %-19s %-8s", label, answer), text);
}

static void add_claim(struct buf *out, const struct decision_report *report, enum claim_kind kind)
{
	const struct gate_claim *claim = &report->claims[kind];
	const struct cell_lookup *lookup = &report->lookup;
	const struct strv limits = describe_limits(&lookup->cell);

	add_row(out, claim_labels[kind], decision_names[claim->decision], claim->text);
	if (!claim->id)
		return;
	add_row(out, "", "",
		mem_printf("%s, %s, %s %s", claim->id,
			   claim->measured_at ? claim->measured_at : "undated",
			   *claim->id == 'p' ? "kernel" : "version",
			   claim->version ? claim->version : "unknown"));
	if (kind == CLAIM_VENDOR && claim->decision == DECISION_YES)
		strv_foreach(limit, &limits)
			add_row(out, "", "", limit);
}

/* A yes says for which confinement it holds, and names each claim that does not. */
static const char *headline(const struct decision_report *report)
{
	struct strv failed = { 0 };

	if (report->below_floor)
		return "no, the configuration is below the floor";
	if (report->decision != DECISION_YES)
		return decision_names[report->decision];
	if (report->claims[CLAIM_EGRESS].decision == DECISION_NO)
		strv_push(&failed, "egress is not cut");
	if (report->claims[CLAIM_SECRETS].decision == DECISION_NO)
		strv_push(&failed, "secrets are not hidden");
	return mem_printf("yes, under %s%s%s", report->lookup.cell.key.confinement,
			  failed.count ? "; but " : "", strv_join(&failed, ", and "));
}

/* Paths are not wrapped, so that they can be copied and searched for. */
static void add_facts(struct buf *out, const char *title, const struct facts facts)
{
	if (facts.count)
		buf_printf(out, "\n%s\n", title);
	list_foreach(fact, &facts) {
		const bool repeated = fact > facts.at && text_equal(fact[-1].label, fact->label);

		buf_printf(out, "  %-19s %s\n", repeated ? "" : text_escape(fact->label),
			   text_escape(fact->text));
	}
}

static void add_replay(struct buf *out, const struct replay *replay)
{
	buf_printf(out, "Recomputed from an export of %.10s, %s\n", replay->decided_at,
		   text_escape(replay_signature(replay)));
	strv_foreach(difference, &replay->differences)
		table_wrap(out, "Warning: ", difference);
}

static void add_required(struct buf *out, const struct decision_report *report, unsigned required)
{
	const struct strv names = required_names(required);

	buf_printf(out, "Required (%s): %s\n", strv_join(&names, ", "),
		   decision_names[decision_report_outcome(report, required)]);
}

void report_decision(struct buf *out, const struct vendor_answer *answer, unsigned required)
{
	const struct decide_advice advice = advise(answer);
	const struct decision_report *report = &answer->report;
	const struct cell_lookup *lookup = &report->lookup;

	buf_printf(out, "May %s work on %s? %s\n", lookup->cell.key.vendor,
		   text_escape(answer->machine), headline(report));
	if (answer->replay)
		add_replay(out, answer->replay);
	if (required)
		add_required(out, report, required);
	buf_puts(out, "\n");
	for (enum claim_kind kind = 0; kind < CLAIM_COUNT; kind++) {
		add_claim(out, report, kind);
		if (kind == CLAIM_VENDOR && lookup->collided.id)
			add_row(out, "", "",
				mem_printf("with its own sandbox on it %s%s (%s)",
					   cell_judge(&lookup->collided).verdict ==
							   VERDICT_INDETERMINATE
						   ? "is "
						   : "",
					   verdict_names[cell_judge(&lookup->collided).verdict],
					   lookup->collided.id));
	}
	if (report->below_floor)
		add_row(out, "within the floor", decision_names[DECISION_NO], report->refusal);
	add_facts(out, "Policy", describe_policy(&answer->policy));
	add_facts(out, "Floor", describe_floor(&answer->policy));
	buf_puts(out, "\n");
	/* The command is not wrapped, so that it can be copied. */
	if (advice.launch)
		buf_printf(out, "Launch: %s\n", text_escape(advice.launch));
	if (advice.remedy)
		table_wrap(out, "Remedy: ", advice.remedy);
	table_wrap(out, "Seat: ", advice.seat);
	table_wrap(out, report->decision == DECISION_UNKNOWN ? "Next: " : "Falsified by: ",
		   decision_report_falsifier(report));
}
