/* What the files that write the HTML page share. Runs in the cordon process. */
#pragma once

#include "base/buf.h"
#include "report/answers.h"
#include "report/run_digest.h"

/* One machine's part of the page, while it is written. */
struct html_machine {
	const struct machine_matrix *matrix;
	const struct run_period *period;
	struct strv cited; /* The ids of the cells and probes that links have led to so far. */
};

/* Escapes text for an element's content, or for an attribute in double quotes. */
const char *html_escape(const char *text);
/* Returns the escaped id of the element that holds one of a machine's records. */
const char *html_anchor(const char *machine, const char *id);
/* Returns a link to a cell or probe, and notes that the page must hold it. */
const char *html_cite(struct html_machine *page, const char *id, const char *label);
/* Appends a <dl>, in which neighbouring facts with the same label share it. */
void html_facts(struct buf *out, const char *class, struct facts facts);

/* Appends the table of answers, and a sign-off for each vendor that has an answer or a run. */
void html_signoffs(struct buf *out, struct html_machine *page,
		   const struct matrix_answers *answers);
/* Returns one line of markup with the counts of a vendor's runs, or NULL if it has none. */
const char *html_runs_line(const struct html_machine *page, const char *vendor);
/* Appends the counts, hosts and list of one vendor's runs. NULL stands for plain commands. */
void html_runs(struct buf *out, struct html_machine *page, const char *vendor);
