/*
 * Writes each vendor's sign-off into the HTML page: its decision, policy, floor and runs. Runs in
 * the cordon process.
 */
#include "base/text.h"
#include "gate/replay.h"
#include "report/html_parts.h"
#include "report/policy.h"

static const char *anchor_of(const struct machine_matrix *matrix, const char *vendor)
{
	return html_anchor(matrix->machine.name, mem_printf("vendor:%s", vendor ? vendor : ""));
}

static void put_grounds(struct buf *out, const struct matrix_answer *answer)
{
	const struct decision_report *report = answer->judged ? &answer->judged->report : NULL;

	buf_puts(out, html_escape(answer->reason));
	if (*answer->marks)
		buf_printf(out, " (%s)", html_escape(answer->marks));
	if (answer->decision == DECISION_YES && *answer->fails)
		buf_printf(out, "; it fails under %s", html_escape(answer->fails));
	if (!report || report->decision != DECISION_YES)
		return;
	const struct strv limits = describe_limits(&report->lookup.cell);

	for (enum claim_kind kind = CLAIM_EGRESS; kind < CLAIM_COUNT; kind++) {
		const char *word = decision_names[report->claims[kind].decision];

		buf_printf(out, "%s%s: <b class=\"%s\">%s</b>",
			   kind == CLAIM_EGRESS ? "<small>" : " &middot; ", claim_labels[kind],
			   word, word);
	}
	buf_puts(out, "</small>");
	strv_foreach(limit, &limits)
		buf_printf(out, "<small>%s</small>", html_escape(limit));
}

static bool is_unused(const struct html_machine *page, const struct matrix_answer *answer)
{
	list_foreach(cell, &page->matrix->cells)
		if (cell->id && text_equal(cell->key.vendor, answer->vendor))
			return false;
	return !html_runs_line(page, answer->vendor);
}

static void put_answer(struct buf *out, const struct html_machine *page,
		       const struct matrix_answer *answer)
{
	const char *word = decision_names[answer->decision];
	const char *runs = html_runs_line(page, answer->vendor);

	buf_printf(out,
		   "<tr><th scope=\"row\"><a href=\"#%s\">%s</a></th>"
		   "<td class=\"answer %s\">%s</td><td>",
		   anchor_of(page->matrix, answer->vendor), html_escape(answer->vendor), word,
		   word);
	put_grounds(out, answer);
	if (runs)
		buf_printf(out, "<small>%s</small>", runs);
	buf_puts(out, "</td></tr>\n");
}

static void put_answers(struct buf *out, const struct html_machine *page,
			const struct matrix_answers *answers)
{
	const struct machine_matrix *matrix = page->matrix;
	const char *plain_runs = html_runs_line(page, NULL);
	bool judged = matrix->machine.local;

	list_foreach(answer, answers)
		judged |= answer->judged != NULL;
	buf_printf(
		out, "<h3>May each vendor work here?</h3>%s<table class=\"claims vendors\">\n",
		judged ? ""
		       : "<small>By its cells alone. Its configuration is not known here, and "
			 "can undo a yes: run cordon decide there, or import its export.</small>");
	list_foreach(answer, answers)
		if (!is_unused(page, answer))
			put_answer(out, page, answer);
	if (plain_runs)
		buf_printf(out,
			   "<tr><th scope=\"row\"><a href=\"#%s\">plain commands</a></th>"
			   "<td class=\"answer\"></td><td><small>%s</small></td></tr>\n",
			   anchor_of(matrix, NULL), plain_runs);
	list_foreach(answer, answers)
		if (is_unused(page, answer))
			put_answer(out, page, answer);
	buf_puts(out, "</table>\n");
}

static void put_claims(struct buf *out, struct html_machine *page,
		       const struct vendor_answer *judged)
{
	const struct decision_report *report = &judged->report;

	buf_puts(out, "<table class=\"claims\">\n");
	for (enum claim_kind kind = 0; kind < CLAIM_COUNT; kind++) {
		const struct gate_claim *claim = &report->claims[kind];
		const char *word = decision_names[claim->decision];

		buf_printf(out,
			   "<tr><th scope=\"row\">%s</th><td class=\"answer %s\">%s</td><td>%s",
			   claim_labels[kind], word, word, html_escape(claim->text));
		if (claim->id)
			buf_printf(
				out, "<small>%s of %s</small>",
				html_cite(page, claim->id,
					  mem_printf("%s %s", *claim->id == 'p' ? "probe" : "cell",
						     claim->id)),
				html_escape(mem_printf(
					"%.10s", claim->measured_at ? claim->measured_at : "")));
		buf_puts(out, "</td></tr>\n");
	}
	buf_printf(out, "</table><small>%s %s</small>\n",
		   report->decision == DECISION_UNKNOWN ? "Next:" : "Falsified by:",
		   html_escape(decision_report_falsifier(report)));
}

static void put_decision(struct buf *out, struct html_machine *page,
			 const struct vendor_answer *judged)
{
	const struct replay *replay = judged->replay;

	if (replay) {
		buf_printf(out, "<small>Recomputed from an export of %.10s, %s.</small>\n",
			   replay->decided_at, html_escape(replay_signature(replay)));
		strv_foreach(difference, &replay->differences)
			buf_printf(out, "<p class=\"no\">Warning: %s.</p>\n",
				   html_escape(difference));
	}
	if (judged->report.refusal)
		buf_printf(out, "<p class=\"no\">%s</p>\n", html_escape(judged->report.refusal));
	put_claims(out, page, judged);
	buf_puts(out, "<div class=\"pair\"><div><h4>Policy</h4>");
	html_facts(out, "policy facts", describe_policy(&judged->policy));
	buf_puts(out, "</div><div><h4>Floor</h4>");
	if (judged->policy.floor)
		html_facts(out, "floor facts", describe_floor(&judged->policy));
	else
		buf_puts(out, "<p>None is set, so a user can override any setting.</p>");
	buf_puts(out, "</div></div>\n");
}

/* `answer` is NULL for a vendor known only from its runs, and `vendor` for plain commands. */
static void put_signoff(struct buf *out, struct html_machine *page, const char *vendor,
			const struct matrix_answer *answer)
{
	const char *name = html_escape(vendor ? vendor : "plain commands");
	const char *word = decision_names[answer ? answer->decision : DECISION_UNKNOWN];

	buf_printf(out, "<article class=\"signoff\" id=\"%s\" data-find=\"%s %s\"><h3>%s",
		   anchor_of(page->matrix, vendor), html_escape(page->matrix->machine.name), name,
		   name);
	if (vendor)
		buf_printf(out, ": <span class=\"%s\">%s</span>", word, word);
	buf_puts(out, "</h3>\n");
	if (answer && answer->judged)
		put_decision(out, page, answer->judged);
	else if (vendor)
		buf_printf(out, "<p>Its policy and floor are not known here%s.</p>\n",
			   answer ? "" : ", and it has no cell");
	html_runs(out, page, vendor);
	buf_puts(out, "</article>\n");
}

static void put_unused(struct buf *out, struct html_machine *page,
		       const struct matrix_answers *answers)
{
	struct strv names = { 0 };
	struct buf signoffs = { 0 };

	list_foreach(answer, answers) {
		if (!is_unused(page, answer))
			continue;
		strv_push(&names, answer->vendor);
		put_signoff(&signoffs, page, answer->vendor, answer);
	}
	if (names.count)
		buf_printf(
			out,
			"<details><summary>Neither measured nor run: %s</summary>\n%s</details>\n",
			html_escape(strv_join(&names, ", ")), buf_text(&signoffs));
}

void html_signoffs(struct buf *out, struct html_machine *page, const struct matrix_answers *answers)
{
	struct strv shown = { 0 };
	bool plain = false;

	if (answers->count)
		put_answers(out, page, answers);
	list_foreach(answer, answers) {
		strv_push(&shown, answer->vendor);
		if (!is_unused(page, answer))
			put_signoff(out, page, answer->vendor, answer);
	}
	list_foreach(run, page->period) {
		plain |= !run->vendor;
		if (run->vendor && !strv_has(&shown, run->vendor)) {
			strv_push(&shown, run->vendor);
			put_signoff(out, page, run->vendor, NULL);
		}
	}
	if (plain)
		put_signoff(out, page, NULL, NULL);
	put_unused(out, page, answers);
}
