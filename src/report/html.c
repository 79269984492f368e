/* Writes the matrix as one self-contained HTML page. Runs in the cordon process. */
#include <sodium.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/version.h"
#include "report/html_page.h"
#include "report/html_parts.h"
#include "report/matrix.h"
#include "report/probe.h"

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

/* Adds the rules by which the count that was last followed narrows its list of runs. */
static const char *style_sheet(void)
{
	struct buf style = { 0 };

	buf_puts(&style, html_style);
	for (enum run_trait trait = TRAIT_ANY + 1; trait < TRAIT_COUNT; trait++) {
		const char *name = trait_names[trait].name;

		buf_printf(&style,
			   "@media screen{.pick.%s:target~.runs>:not(.%s){display:none}\n"
			   " .pick.%s:target~.counts>.%s{outline:2px solid var(--ink)}}\n",
			   name, name, name, name);
	}
	return buf_text(&style);
}

static void put_head(struct buf *out, int64_t since)
{
	const char *style = style_sheet();
	const char *period = since > 0 ? mem_printf("the runs since %.19sZ", clock_format(since))
				       : "every run that is on record";

	buf_printf(out,
		   "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		   "base-uri 'none'; form-action 'none'; style-src %s; script-src %s\">\n"
		   "<meta name=\"viewport\" content=\"width=device-width\">\n"
		   "<title>Confinement sign-off</title>\n<style>%s</style>\n"
		   "<header><div><h1>Confinement sign-off</h1>\n"
		   "<p>Written by cordon %s on %.10s, with %s. Times are in UTC. "
		   "Open a cell, a count or a run for its evidence.</p></div>\n"
		   "<input id=\"filter\" type=\"search\" aria-label=\"Filter\" hidden "
		   "placeholder=\"Filter by machine, vendor or verdict\"></header>\n",
		   policy_hash(style), policy_hash(html_script), style, cordon_version, clock_now(),
		   period);
}

static const char *anchor_of(const struct cell *cell)
{
	return html_anchor(cell->key.machine, cell->id);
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

	buf_printf(out, "<td data-find=\"%s\">",
		   html_escape(mem_printf("%s %s %s %s %s", matrix->machine.name,
					  describe_key(&cell->key), version, describe_verdict(cell),
					  source)));
	if (cell->id)
		buf_printf(out,
			   "<a class=\"cell %s\" href=\"#%s\">%s<small>%s%s%s</small></a></td>\n",
			   class_of(cell), anchor_of(cell), describe_verdict(cell),
			   html_escape(version), *source ? " &middot; " : "", html_escape(source));
	else
		buf_puts(out, "<span class=\"cell blank\">blank<small>nobody "
			      "looked</small></span></td>\n");
}

static void put_section(struct buf *out, const struct section *section)
{
	buf_printf(out, "<h3>%s</h3><dl>\n", html_escape(section->title));
	list_foreach(fact, &section->facts)
		buf_printf(out,
			   section->verbatim ? "<dt>%s</dt><dd><pre>%s</pre></dd>\n"
					     : "<dt>%s</dt><dd>%s</dd>\n",
			   fact->label, html_escape(fact->text));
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
		html_escape(blank.key.vendor), html_escape(describe_variant(&blank.key)),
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
		buf_printf(out, "<th>%s</th>", html_escape(column));
	buf_puts(out, "</tr></thead>\n");
	for (struct cells row; (row = machine_matrix_row(matrix, &next)).count;)
		put_row(out, matrix, &row, &columns);
	buf_puts(out, "</table></div>\n");
}

static void put_list(struct buf *out, const char *title, const struct strv items)
{
	if (!items.count)
		return;
	buf_printf(out, "<h3>%s</h3><ul>\n", html_escape(title));
	strv_foreach(item, &items)
		buf_printf(out, "<li>%s</li>\n", html_escape(item));
	buf_puts(out, "</ul>\n");
}

static void put_copies(struct buf *out, const struct cells *copies)
{
	struct strv lines = { 0 };

	list_foreach(cell, copies)
		strv_push(&lines, describe_copy(cell));
	put_list(out, "Also installed, but not the copy on PATH", lines);
}

static bool is_in_grid(const struct machine_matrix *matrix, const char *id)
{
	list_foreach(cell, &matrix->cells)
		if (text_equal(cell->id, id))
			return true;
	return false;
}

/* Returns a probe's text, or why the page cannot show a cited record. */
static const char *probe_text(const char *machine, const char *id)
{
	struct error err = { 0 };
	struct buf text = { 0 };
	auto_json *probe = NULL;

	if (ledger_probe(id, &probe, &err) < 0)
		return mem_dup(err.text);
	if (!text_equal(json_text_at(probe, "machine"), machine))
		return "This ledger has no such record of this machine.";
	report_probe(&text, probe);
	return buf_text(&text);
}

/* Adds the evidence that links lead to and the grid lacks: probes, and superseded cells. */
static void put_cited(struct buf *out, const struct html_machine *page)
{
	const char *machine = page->matrix->machine.name;
	struct error ignored;
	struct cell cell;

	buf_puts(out, "<table class=\"cited\">\n");
	strv_foreach(id, &page->cited) {
		if (is_in_grid(page->matrix, id))
			continue;
		if (ledger_cell(id, &cell, &ignored) > 0 && text_equal(cell.key.machine, machine) &&
		    machine_matrix_renew(&cell, &ignored) == 0)
			put_detail(out, &cell, 1);
		else
			buf_printf(out,
				   "<tr class=\"detail\" id=\"%s\"><td><a class=\"close\" "
				   "href=\"#closed\">close</a><h3>%s</h3><pre>%s</pre></td></tr>\n",
				   html_anchor(machine, id), html_escape(id),
				   html_escape(probe_text(machine, id)));
	}
	buf_puts(out, "</table>\n");
}

static void put_machine(struct buf *out, const struct machine_matrix *matrix,
			const struct matrix_answers answers, const struct run_index *index)
{
	const struct run_period period = run_period_load(index, matrix->machine.name);
	struct html_machine page = { matrix, &period };
	const struct matrix_claims claims = claims_of(matrix, &answers);
	const char *name = html_escape(matrix->machine.name);

	buf_printf(out, "<section class=\"machine\" data-find=\"%s\"><h2>%s</h2>\n", name, name);
	html_signoffs(out, &page, &answers);
	buf_puts(out, "<h3>The claims, over all vendors</h3><table class=\"claims\">\n");
	list_foreach(claim, &claims)
		buf_printf(out,
			   "<tr><th scope=\"row\">%s</th><td class=\"answer "
			   "%s\">%s</td><td>%s</td></tr>\n",
			   html_escape(claim->claim), claim->answer, claim->answer,
			   html_escape(claim->evidence));
	buf_puts(out, "</table>\n");
	if (matrix->cells.count)
		put_grid(out, matrix);
	put_copies(out, &matrix->copies);
	put_cited(out, &page);
	buf_puts(out, "</section>\n");
}

static void put_problems(struct buf *out, const struct run_index *index)
{
	if (!index->problems.count)
		return;
	buf_puts(out, "<section class=\"problems\">");
	put_list(out, "The record of runs kept here is not whole; see cordon verify --runs",
		 index->problems);
	buf_puts(out, "</section>\n");
}

/* Names the machines that have runs but no place on the page, as after a change of host name. */
static struct strv unplaced_runs(const struct run_index *index, const json_t *placed)
{
	struct strv sentences = { 0 };
	const json_t *ids;
	const char *name;

	json_object_foreach(index->machines, name, ids)
		if (!json_object_get(placed, name))
			strv_push(&sentences,
				  mem_printf("Runs on %s are on record, and are not on this page.",
					     name));
	return sentences;
}

/* `limits` maps each machine's name to its caveats, and `seen` comes from caveats_note(). */
static void put_end(struct buf *out, const struct machine_matrices *matrices,
		    const struct run_index *index, const json_t *limits, const json_t *seen)
{
	buf_puts(out, "<p id=\"nothing\" hidden>No cell matches the filter.</p>\n"
		      "<section id=\"limits\"><h2>Limits of this matrix</h2>\n");
	list_foreach(machine, &matrices->machines)
		put_list(out, machine->name, json_to_strv(json_object_get(limits, machine->name)));
	put_list(out, "Everywhere", caveats_overall(seen));
	if (matrices->all)
		put_list(out, "Other machines", unplaced_runs(index, limits));
	buf_printf(out, "</section>\n%s<script>%s</script>\n</html>\n", html_legend, html_script);
}

int matrix_html(FILE *out, const struct machine_matrices *matrices, struct error *err)
{
	const struct run_index index = run_index_load(matrices->since);
	struct matrix_walk walk = { matrices, err };
	struct buf start = { 0 }, end = { 0 };
	auto_json *limits = json_object();
	auto_json *seen = json_object();

	put_head(&start, matrices->since);
	put_problems(&start, &index);
	(void)fputs(buf_text(&start), out);
	matrix_foreach(matrix, &walk) {
		const struct strv caveats = caveats_of(matrix);
		struct buf text = { 0 };

		put_machine(&text, matrix, answers_of(matrix, matrices), &index);
		(void)fputs(buf_text(&text), out);
		json_object_set_new(limits, matrix->machine.name, json_texts(&caveats));
		caveats_note(seen, matrix);
	}
	if (walk.failed)
		return -1;
	put_end(&end, matrices, &index, limits, seen);
	(void)fputs(buf_text(&end), out);
	return 0;
}
