/* Writes the matrix as one self-contained HTML page. Runs in the cordon process. */
#include <sodium.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/version.h"
#include "report/answers.h"
#include "report/describe.h"
#include "report/html_page.h"
#include "report/matrix.h"
#include "report/policy.h"

/* Escapes text for an element's content, or for an attribute in double quotes. */
static const char *escape(const char *text)
{
	static const char special[] = "&<>\"";
	static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;" };
	struct buf out = { 0 };

	for (text = text_escape_lines(text ? text : ""); *text;) {
		const size_t plain = strcspn(text, special);

		buf_add(&out, text, plain);
		text += plain;
		if (*text)
			buf_puts(&out, entities[strchr(special, *text++) - special]);
	}
	return buf_text(&out);
}

/* Returns the hash by which a Content-Security-Policy allows one inline script or style sheet. */
static const char *policy_hash(const char *text)
{
	unsigned char hash[crypto_hash_sha256_BYTES];
	char base64[sizeof(hash) * 2];

	crypto_hash_sha256(hash, (const unsigned char *)text, strlen(text));
	sodium_bin2base64(base64, sizeof(base64), hash, sizeof(hash),
			  sodium_base64_VARIANT_ORIGINAL);
	return mem_printf("'sha256-%s'", base64);
}

static void put_head(struct buf *out)
{
	buf_printf(out,
		   "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		   "base-uri 'none'; form-action 'none'; style-src %s; script-src %s\">\n"
		   "<meta name=\"viewport\" content=\"width=device-width\">\n"
		   "<title>Confinement matrix</title>\n<style>%s</style>\n"
		   "<header><div><h1>Confinement matrix</h1>\n"
		   "<p>Written by cordon %s on %.10s. Open a cell for its evidence.</p></div>\n"
		   "<input id=\"filter\" type=\"search\" aria-label=\"Filter\" hidden "
		   "placeholder=\"Filter by machine, vendor or verdict\"></header>\n",
		   policy_hash(html_style), policy_hash(html_script), html_style, cordon_version,
		   clock_now());
}

static const char *anchor_of(const struct cell *cell)
{
	return escape(mem_printf("%s:%s", cell->key.machine, cell->id));
}

static const char *class_of(const struct cell *cell)
{
	const enum verdict verdict = cell_judge(cell).verdict;

	if (cell->stale)
		return "stale";
	return verdict == VERDICT_NESTS || verdict == VERDICT_INDETERMINATE ? verdict_names[verdict]
									    : "failed";
}

static void put_entry(struct buf *out, const struct machine_matrix *matrix, const struct cell *cell)
{
	const char *source = describe_marks(cell);
	const char *version = cell->key.version ? cell->key.version : "";

	buf_printf(
		out, "<td data-find=\"%s\">",
		escape(mem_printf("%s %s %s %s %s", matrix->machine.name, describe_key(&cell->key),
				  version, describe_verdict(cell), source)));
	if (cell->id)
		buf_printf(out,
			   "<a class=\"cell %s\" href=\"#%s\">%s<small>%s%s%s</small></a></td>\n",
			   class_of(cell), anchor_of(cell), describe_verdict(cell), escape(version),
			   *source ? " &middot; " : "", escape(source));
	else
		buf_puts(out, "<span class=\"cell blank\">blank<small>nobody "
			      "looked</small></span></td>\n");
}

static void put_section(struct buf *out, const struct section *section)
{
	buf_printf(out, "<h3>%s</h3><dl>\n", escape(section->title));
	list_foreach(fact, &section->facts)
		buf_printf(out,
			   section->verbatim ? "<dt>%s</dt><dd><pre>%s</pre></dd>\n"
					     : "<dt>%s</dt><dd>%s</dd>\n",
			   fact->label, escape(fact->text));
	buf_puts(out, "</dl>");
}

static void put_detail(struct buf *out, const struct cell *cell, size_t span)
{
	struct section sections[DESCRIBE_SECTIONS];

	/* No element is called "closed", so following that link does not scroll. */
	buf_printf(out,
		   "<tr class=\"detail\" id=\"%s\"><td colspan=\"%zu\">"
		   "<a class=\"close\" href=\"#closed\">close</a>\n",
		   anchor_of(cell), span);
	describe_cell(cell, sections);
	for (size_t i = 0; i < DESCRIBE_SECTIONS; i++)
		if (sections[i].facts.count)
			put_section(out, &sections[i]);
	buf_puts(out, "</td></tr>\n");
}

static void put_row(struct buf *out, const struct machine_matrix *matrix, const struct cells *row,
		    const struct strv *columns)
{
	struct cell blank = { .key = row->at->key };

	buf_printf(
		out,
		"<tbody class=\"row\"><tr><th scope=\"row\">%s<small>%s</small></th><td>%s</td>\n",
		escape(blank.key.vendor), escape(describe_variant(&blank.key)),
		blank.key.vendor_sandbox ? "on" : "off");
	strv_foreach(column, columns) {
		const struct cell *cell = machine_matrix_cell(row, column);

		blank.key.confinement = column;
		put_entry(out, matrix, cell ? cell : &blank);
	}
	buf_puts(out, "</tr>\n");
	list_foreach(cell, row)
		if (cell->id)
			put_detail(out, cell, columns->count + 2);
	buf_puts(out, "</tbody>\n");
}

static void put_grid(struct buf *out, const struct machine_matrix *matrix)
{
	const struct strv columns = machine_matrix_columns(matrix);
	size_t next = 0;

	buf_puts(out, "<div class=\"scroll\"><table class=\"grid\"><thead><tr>"
		      "<th class=\"vendor\">vendor</th><th class=\"sandbox\">its sandbox</th>");
	strv_foreach(column, &columns)
		buf_printf(out, "<th>%s</th>", escape(column));
	buf_puts(out, "</tr></thead>\n");
	for (struct cells row; (row = machine_matrix_row(matrix, &next)).count;)
		put_row(out, matrix, &row, &columns);
	buf_puts(out, "</table></div>\n");
}

static void put_list(struct buf *out, const char *title, const struct strv items)
{
	if (!items.count)
		return;
	buf_printf(out, "<h3>%s</h3><ul>\n", escape(title));
	strv_foreach(item, &items)
		buf_printf(out, "<li>%s</li>\n", escape(item));
	buf_puts(out, "</ul>\n");
}

static void put_policy(struct buf *out, const struct vendor_answer *judged)
{
	const struct facts facts = describe_policy(&judged->policy);

	buf_printf(out, "<tr><th scope=\"row\">%s</th><td><dl class=\"policy\">",
		   escape(judged->vendor->name));
	list_foreach(fact, &facts) {
		if (fact == facts.at || !text_equal(fact[-1].label, fact->label))
			buf_printf(out, "<dt>%s</dt>", fact->label);
		buf_printf(out, "<dd>%s</dd>\n", escape(fact->text));
	}
	buf_puts(out, "</dl></td></tr>\n");
}

static void put_policies(struct buf *out, const struct matrix_answers *answers)
{
	struct buf rows = { 0 };

	list_foreach(answer, answers)
		if (answer->judged)
			put_policy(&rows, answer->judged);
	if (rows.length)
		buf_printf(
			out,
			"<h3>The policy that was judged</h3><table class=\"claims\">\n%s</table>\n",
			buf_text(&rows));
}

static void put_grounds(struct buf *out, const struct matrix_answer *answer)
{
	const struct decision_report *report = answer->judged ? &answer->judged->report : NULL;

	buf_puts(out, escape(answer->reason));
	if (*answer->marks)
		buf_printf(out, " (%s)", escape(answer->marks));
	if (answer->decision == DECISION_YES && *answer->fails)
		buf_printf(out, "; it fails under %s", escape(answer->fails));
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
		buf_printf(out, "<small>%s</small>", escape(limit));
}

static void put_answers(struct buf *out, const struct machine_matrix *matrix,
			const struct matrix_answers *answers)
{
	buf_printf(out, "<h3>May each vendor work here?</h3>%s<table class=\"claims vendors\">\n",
		   matrix->machine.local
			   ? ""
			   : "<small>By its cells alone. Its configuration is not known here, and "
			     "can undo a yes: run cordon decide there.</small>");
	list_foreach(answer, answers) {
		const char *word = decision_names[answer->decision];

		buf_printf(out, "<tr><th scope=\"row\">%s</th><td class=\"answer %s\">%s</td><td>",
			   escape(answer->vendor), word, word);
		put_grounds(out, answer);
		buf_puts(out, "</td></tr>\n");
	}
	buf_puts(out, "</table>\n");
}

static void put_copies(struct buf *out, const struct cells *copies)
{
	struct strv lines = { 0 };

	list_foreach(cell, copies)
		strv_push(&lines, describe_copy(cell));
	put_list(out, "Also installed, but not the copy on PATH", lines);
}

static void put_machine(struct buf *out, const struct machine_matrix *matrix,
			const struct matrix_answers answers)
{
	const struct matrix_claims claims = claims_of(matrix, &answers);
	const char *name = escape(matrix->machine.name);

	buf_printf(out, "<section class=\"machine\" data-find=\"%s\"><h2>%s</h2>\n", name, name);
	if (answers.count)
		put_answers(out, matrix, &answers);
	buf_puts(out, "<h3>The claims</h3><table class=\"claims\">\n");
	list_foreach(claim, &claims)
		buf_printf(out,
			   "<tr><th scope=\"row\">%s</th><td class=\"answer "
			   "%s\">%s</td><td>%s</td></tr>\n",
			   escape(claim->claim), claim->answer, claim->answer,
			   escape(claim->evidence));
	buf_puts(out, "</table>\n");
	if (matrix->cells.count)
		put_grid(out, matrix);
	put_copies(out, &matrix->copies);
	put_policies(out, &answers);
	buf_puts(out, "</section>\n");
}

void matrix_html(struct buf *out, const struct machine_matrices *matrices)
{
	put_head(out);
	list_foreach(matrix, matrices)
		put_machine(out, matrix, answers_of(matrix, matrices));
	buf_puts(out, "<p id=\"nothing\" hidden>No cell matches the filter.</p>\n"
		      "<section id=\"limits\"><h2>Limits of this matrix</h2>\n");
	list_foreach(matrix, matrices)
		put_list(out, matrix->machine.name, caveats_of(matrix));
	put_list(out, "Everywhere", caveats_overall(matrices));
	buf_printf(out, "</section>\n%s<script>%s</script>\n</html>\n", html_legend, html_script);
}
