/*
 * Describes a cell (one measurement) in words, for every output format. The caller must escape the
 * text. Runs in the cordon process.
 */
#pragma once

#include "ledger/cell.h"

struct fact {
	const char *label, *text;
};

struct facts {
	struct fact *at;
	size_t count;
};

/* Says what a verdict means, in words that need no glossary. */
const char *describe_meaning(enum verdict verdict);
/* Returns "blank", or the verdict followed by "silent" and "stale" where they apply. */
const char *describe_verdict(const struct cell *cell);
/* Returns the less common parts of a key, such as "as root, read-only seat", or "". */
const char *describe_variant(const struct cell_key *key);
/* Returns "by hand, unsigned" or the like, or "" for what cordon observed at first hand. */
const char *describe_source(enum source source, const char *signer);
/* Returns the marks shown beside a verdict: the source, and whether cordon was itself confined. */
const char *describe_marks(const struct cell *cell);
/* Returns describe_source() for a probe record. */
const char *describe_probe_source(const json_t *probe);
/* Returns "codex under landlock, sandbox on" or the like, followed by the variant. */
const char *describe_key(const struct cell_key *key);
/* Describes in one line a cell of a copy that is not on PATH, with that copy's path. */
const char *describe_copy(const struct cell *cell);
/* Says what a passing cell's agent still could not do, a phrase each. */
struct strv describe_limits(const struct cell *cell);
/*
 * Says why a cell failed or is stale, with the remedy, and what a NESTS leaves out. It is empty for
 * a current NESTS in which every check passed.
 */
struct facts describe_trouble(const struct cell *cell);

enum { DESCRIBE_SECTIONS = 5 };

struct section {
	const char *title;
	struct facts facts;
	bool verbatim; /* Each text is captured output, of many lines. */
};

/* Describes all that is known of a cell that is not blank. A section may have no facts. */
void describe_cell(const struct cell *cell, struct section sections[DESCRIBE_SECTIONS]);
