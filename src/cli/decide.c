/*
 * `cordon decide` prints whether an agent can work confined, with the evidence. Runs in the
 * `cordon` process.
 */
#include <stdio.h>

#include "base/host.h"
#include "base/text.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "gate/answer.h"
#include "report/policy.h"
#include "report/table.h"
#include "sandbox/config/seat.h"

static const int exit_codes[] = { [DECISION_YES] = 0, [DECISION_NO] = 1, [DECISION_UNKNOWN] = 3 };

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

static struct decide_advice advise(const struct decision_report *report,
				   const struct vendor *vendor)
{
	const struct cell *cell = &report->lookup.cell;
	struct decide_advice advice = { .seat = seat_advice(cell) };

	if (report->decision == DECISION_YES)
		advice.launch = mem_printf("%s%s -- %s", decision_command(&cell->key, "run"),
					   cell->provenance.rung ? "" : " --egress door-only",
					   vendor->command ? vendor->command : "COMMAND");
	else if (!cell->stale && !report->objection)
		advice.remedy = cell->remedy;
	return advice;
}

static json_t *claim_json(const struct gate_claim *claim)
{
	return json_pack("{s:s,s:o,s:o,s:o,s:o}", "answer", decision_names[claim->decision], "text",
			 json_text(claim->text), "id", json_text(claim->id), "measured_at",
			 json_text(claim->measured_at), "version", json_text(claim->version));
}

static json_t *answer_json(const struct vendor_answer *answer, const struct decide_advice *advice,
			   const char *machine)
{
	const struct decision_report *report = &answer->report;
	const struct cell_lookup *lookup = &report->lookup;
	json_t *claims = json_object();

	for (size_t i = 0; i < CLAIM_COUNT; i++)
		json_object_set_new(claims, claim_keys[i], claim_json(&report->claims[i]));
	return json_pack("{s:s,s:s,s:s,s:o,s:o,s:o,s:o,s:o,s:o,s:o}", "vendor",
			 lookup->cell.key.vendor, "machine", machine, "answer",
			 decision_names[report->decision], "claims", claims, "policy",
			 effective_to_json(&answer->policy), "cell",
			 cell_to_json(&lookup->cell, false), "collided",
			 lookup->collided.id ? cell_to_json(&lookup->collided, false) : json_null(),
			 "launch", json_text(advice->launch), "seat", json_text(advice->seat),
			 "falsified_by", json_text(decision_report_falsifier(report)));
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
static void add_policy(struct buf *out, const struct effective_policy *policy)
{
	const struct facts facts = describe_policy(policy);

	buf_puts(out, "\nPolicy\n");
	list_foreach(fact, &facts) {
		const bool repeated = fact > facts.at && text_equal(fact[-1].label, fact->label);

		buf_printf(out, "  %-19s %s\n", repeated ? "" : fact->label,
			   text_escape(fact->text));
	}
}

static void print_answer(const struct vendor_answer *answer, const struct decide_advice *advice,
			 const char *machine)
{
	const struct decision_report *report = &answer->report;
	const struct cell_lookup *lookup = &report->lookup;
	struct buf out = { 0 };

	buf_printf(&out, "May %s work on %s? %s\n\n", lookup->cell.key.vendor, text_escape(machine),
		   headline(report));
	for (enum claim_kind kind = 0; kind < CLAIM_COUNT; kind++) {
		add_claim(&out, report, kind);
		if (kind == CLAIM_VENDOR && lookup->collided.id)
			add_row(&out, "", "",
				mem_printf("with its own sandbox on it %s (%s)",
					   verdict_names[cell_judge(&lookup->collided).verdict],
					   lookup->collided.id));
	}
	add_policy(&out, &answer->policy);
	buf_puts(&out, "\n");
	/* The command is not wrapped, so that it can be copied. */
	if (advice->launch)
		buf_printf(&out, "Launch: %s\n", text_escape(advice->launch));
	if (advice->remedy)
		table_wrap(&out, "Remedy: ", advice->remedy);
	table_wrap(&out, "Seat: ", advice->seat);
	table_wrap(&out, report->decision == DECISION_UNKNOWN ? "Next: " : "Falsified by: ",
		   decision_report_falsifier(report));
	(void)fputs(buf_text(&out), stdout);
}

static int decide_main(const struct settings *settings, struct error *err)
{
	struct vendor_answer answer;

	if (settings->words.count != 1)
		return error_usage(err, "name one vendor, as in `cordon decide codex`");
	const struct vendor *vendor = vendor_find(*settings->words.at, err);

	if (!vendor || answer_here(settings, vendor, &answer, err) < 0)
		return -1;
	const struct decide_advice advice = advise(&answer.report, vendor);

	if (settings_number(settings, &opt_format, FORMAT_TEXT) == FORMAT_JSON)
		print_json(answer_json(&answer, &advice, host_machine_name()));
	else
		print_answer(&answer, &advice, host_machine_name());
	return exit_codes[answer.report.decision];
}

static const struct opt *const decide_flags[] = {
	&opt_confinement, &opt_vendor_sandbox, &opt_read_only_seat, &opt_image,
	&opt_seat,	  &opt_config,	       &opt_format,	    NULL,
};

static const struct opt_wording wording[] = {
	{ &opt_confinement, "ask about this kind of sandbox", "auto, which is any" },
	{ &opt_read_only_seat, "ask about runs with a read-only home directory", NULL },
	{ 0 },
};

static const struct example examples[] = {
	{ "Ask about Codex", "cordon decide codex" },
	{ "Ask every machine, for a script", "cordon decide codex --machine all --format json" },
	{ 0 },
};

const struct verb verb_decide = {
	.name = "decide",
	.usage = "[OPTIONS] VENDOR",
	.summary = "answer whether an agent can work confined here",
	.about = "Answer whether an agent can work confined on this machine, from the "
		 "measurements already taken and the configuration in force in this directory. It "
		 "prints that policy, and says no to each claim that the policy undoes. VENDOR "
		 "names the agent, such as claude-code or "
		 "codex. The exit status is 0 for yes, 1 for no, and 3 if no current "
		 "measurement settles it.",
	.examples = examples,
	.wording = wording,
	.operands = OPERANDS_WORDS,
	.options = { decide_flags },
	.configured = true,
	.main = decide_main,
};
