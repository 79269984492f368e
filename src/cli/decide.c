/*
 * `cordon decide` prints whether an agent can work confined, with the evidence. Runs in the
 * `cordon` process.
 */
#include <stdio.h>

#include "adapter/image.h"
#include "base/host.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "gate/claims.h"
#include "gate/sections.h"
#include "ledger/ledger.h"
#include "measure/measure.h"
#include "measure/remedy.h"
#include "report/table.h"
#include "sandbox/config/seat.h"

static const int exit_codes[] = { [DECISION_YES] = 0, [DECISION_NO] = 1, [DECISION_UNKNOWN] = 3 };

static const struct {
	const char *key, *label;
} claim_names[] = {
	[CLAIM_HOST] = { "host_can_jail", "host can jail" },
	[CLAIM_VENDOR] = { "vendor_jailed", "vendor is jailed" },
	[CLAIM_EGRESS] = { "egress_cut", "egress is cut" },
};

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
	else if (!cell->stale)
		advice.remedy = cell->remedy;
	return advice;
}

static json_t *claim_json(const struct gate_claim *claim)
{
	return json_pack("{s:s,s:o,s:o,s:o,s:o}", "answer", decision_names[claim->decision], "text",
			 json_text(claim->text), "id", json_text(claim->id), "measured_at",
			 json_text(claim->measured_at), "version", json_text(claim->version));
}

static json_t *decision_report_json(const struct decision_report *report,
				    const struct decide_advice *advice, const char *machine)
{
	const struct cell_lookup *lookup = &report->lookup;
	json_t *claims = json_object();

	for (size_t i = 0; i < CLAIM_COUNT; i++)
		json_object_set_new(claims, claim_names[i].key, claim_json(&report->claims[i]));
	return json_pack("{s:s,s:s,s:s,s:o,s:o,s:o,s:o,s:o,s:o}", "vendor", lookup->cell.key.vendor,
			 "machine", machine, "answer", decision_names[report->decision], "claims",
			 claims, "cell", cell_to_json(&lookup->cell, false), "collided",
			 lookup->collided.id ? cell_to_json(&lookup->collided, false) : json_null(),
			 "launch", json_text(advice->launch), "seat", json_text(advice->seat),
			 "falsified_by", json_text(decision_report_falsifier(report)));
}

static void add_row(struct buf *out, const char *label, const char *answer, const char *text)
{
	table_wrap(out, mem_printf("  %-17s %-8s", label, answer), text);
}

static void print_report(const struct decision_report *report, const struct decide_advice *advice,
			 const char *machine)
{
	const struct cell_lookup *lookup = &report->lookup;
	struct buf out = { 0 };

	buf_printf(&out, "May %s work on %s? %s\n\n", lookup->cell.key.vendor, text_escape(machine),
		   decision_names[report->decision]);
	for (size_t i = 0; i < CLAIM_COUNT; i++) {
		const struct gate_claim *claim = &report->claims[i];

		add_row(&out, claim_names[i].label, decision_names[claim->decision], claim->text);
		if (claim->id)
			add_row(&out, "", "",
				mem_printf("%s, %s, %s %s", claim->id,
					   claim->measured_at ? claim->measured_at : "undated",
					   *claim->id == 'p' ? "kernel" : "version",
					   claim->version ? claim->version : "unknown"));
		if (i == CLAIM_VENDOR && lookup->collided.id)
			add_row(&out, "", "",
				mem_printf("with its own sandbox on it %s (%s)",
					   verdict_names[cell_judge(&lookup->collided).verdict],
					   lookup->collided.id));
	}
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

/*
 * Finds the agent and the state of its own sandbox, as `cordon run` would in this directory for a
 * command with no arguments.
 */
static int inspect_installation(const struct settings *settings, struct installed *installed,
				struct vendor_sandbox_state *sandbox_state, struct error *err)
{
	struct request request = { .settings = settings, .workdir = path_current(err) };
	const struct vendor *vendor = installed->vendor;

	if (!request.workdir)
		return -1;
	if (settings_number(settings, &opt_vendor_sandbox, SANDBOX_AUTO) == SANDBOX_ON &&
	    !vendor->has_sandbox)
		return error_usage(err, "%s has no sandbox of its own; drop --vendor-sandbox on",
				   vendor->name);
	if (vendor_locate(vendor, NULL, request.workdir, &installed->installation, err) < 0) {
		installed->missing = !installed->installation.program;
		if (!installed->missing)
			return -1;
	}
	strv_push(&request.argv, vendor->name);
	return vendor_detect_sandbox(vendor, &request, sandbox_state, err);
}

/*
 * An agent may work confined only with a bypass flag, which the user's configuration can forbid.
 * Returns the refusal that a run would then get, or NULL.
 */
static const char *bypass_refusal(const struct settings *settings,
				  const struct installed *installed,
				  const struct vendor_sandbox_state *sandbox_state, bool sandbox)
{
	struct error err = { 0 };
	struct request request = { .settings = settings, .workdir = path_current(&err) };

	if (!request.workdir || !installed->vendor->command)
		return NULL;
	strv_push(&request.argv, installed->vendor->command);
	if (vendor_adapt_run(installed->vendor, &installed->installation, sandbox_state, sandbox,
			     &request, &err) == 0)
		vendor_check_bypass(installed->vendor, &request, &err);
	return err.refusal == REFUSAL_BYPASS_REFUSED
		       ? mem_printf("a run is refused: %s: %s", refusal_name(err.refusal), err.text)
		       : NULL;
}

static int decide_main(const struct settings *settings, struct error *err)
{
	struct installed installed = { 0 };
	struct vendor_sandbox_state sandbox_state;
	struct decision_report report;

	if (settings->words.count != 1)
		return error_usage(err, "name one vendor, as in `cordon decide codex`");
	installed.vendor = vendor_find(*settings->words.at, err);
	if (!installed.vendor || gate_sections_apply(&settings, installed.vendor, NULL, err) < 0 ||
	    inspect_installation(settings, &installed, &sandbox_state, err) < 0 ||
	    image_settle(&settings, installed.vendor, &installed.installation, err) < 0)
		return -1;
	struct decision_query query = decision_query_here(&installed, settings, &sandbox_state);

	for (int on = 0; on <= 1 && !installed.missing; on++)
		query.forbidden[on] = bypass_refusal(settings, &installed, &sandbox_state, on);
	if (decision_report_make(&query, &report, err) < 0 ||
	    remedy_renew(&report.lookup.cell, err) < 0)
		return -1;
	const struct decide_advice advice = advise(&report, installed.vendor);

	if (installed.missing && !report.lookup.cell.id)
		report.claims[CLAIM_VENDOR].text =
			mem_printf("%s is not on PATH", installed.vendor->command);
	if (settings_number(settings, &opt_format, FORMAT_TEXT) == FORMAT_JSON)
		print_json(decision_report_json(&report, &advice, host_machine_name()));
	else
		print_report(&report, &advice, host_machine_name());
	return exit_codes[report.decision];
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
		 "measurements already taken. VENDOR names the agent, such as claude-code or "
		 "codex. The exit status is 0 for yes, 1 for no, and 3 if no current "
		 "measurement settles it.",
	.examples = examples,
	.wording = wording,
	.operands = OPERANDS_WORDS,
	.options = { decide_flags },
	.configured = true,
	.main = decide_main,
};
