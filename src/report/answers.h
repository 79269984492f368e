/*
 * A plain yes, no or unknown for each vendor in a machine's matrix. The caller must escape all
 * text. Runs in the cordon process.
 */
#pragma once

#include "gate/answer.h"
#include "report/machine_matrix.h"

struct matrix_answer {
	const char *vendor;
	enum decision decision;
	const char *marks;  /* From describe_marks(), for the cell that gave a yes. */
	const char *reason; /* Never NULL. */
	const char *fails;  /* The confinements in which a current cell failed, or "". */
	/* What `cordon decide` would print, or NULL if the machine's policy was not judged. */
	const struct vendor_answer *judged;
};

struct matrix_answers {
	struct matrix_answer *at;
	size_t count;
};

/*
 * Answers for each vendor that has a row. For this machine they are the answers of `cordon decide`.
 * For another they are replayed from its export, or else rest on the cells alone. `matrix` is one
 * of `matrices`.
 */
struct matrix_answers answers_of(const struct machine_matrix *matrix,
				 const struct machine_matrices *matrices);
/*
 * Returns the four claims as rows: the host can jail, the vendor is jailed, egress is cut, and
 * secrets are hidden. A claim has a row for each group of vendors with the same answer and grounds.
 */
struct matrix_claims claims_of(const struct machine_matrix *matrix,
			       const struct matrix_answers *vendors);
