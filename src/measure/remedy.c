/* Searches cells for a remedy, in the cordon process. Only a cell that passed is offered as one. */
#include "measure/remedy.h"
#include "base/text.h"
#include "ledger/current.h"
#include "ledger/stale.h"
#include "measure/measure.h"

enum { NAMED_LIMIT = 2 };

/* Says whether flags of `cordon run` alone can turn the set-up of `cell` into that of `other`. */
static bool comparable(const struct cell *cell, const struct cell *other)
{
	const struct cell_key *a = &cell->key, *b = &other->key;
	const bool same_machine =
		text_equal(a->machine, b->machine) || (cell_is_local(cell) && cell_is_local(other));

	return same_machine && text_equal(a->vendor, b->vendor) &&
	       text_equal(a->launcher, b->launcher) && a->root == b->root &&
	       text_equal(policy_shape_text(&a->policy), policy_shape_text(&b->policy)) &&
	       !text_equal(b->confinement, confinement_names[CONFINEMENT_NONE]);
}

static struct strv changes(const struct cell_key *from, const struct cell_key *to)
{
	struct strv flags = { 0 };

	if (!text_equal(from->confinement, to->confinement))
		strv_push(&flags, mem_printf("--confinement %s", to->confinement));
	if (to->image && !text_equal(from->image, to->image))
		strv_push(&flags, mem_printf("--image %s", text_quote(to->image)));
	if (from->vendor_sandbox != to->vendor_sandbox)
		strv_push(&flags,
			  to->vendor_sandbox ? "--vendor-sandbox on" : "--vendor-sandbox off");
	if (from->read_only_seat != to->read_only_seat)
		strv_push(&flags, to->read_only_seat ? "--read-only-seat" : "a writable seat");
	return flags;
}

static bool is_evidence(const struct cell *cell)
{
	return cell->id && cell->finished && !cell->stale;
}

/* Returns the first finished, current cell in `known` that has the same slot as `key`, or NULL. */
static const struct cell *evidence_for(const struct cell *cell, const struct cell_key *key,
				       const struct cells *known)
{
	list_foreach(other, known)
		if (comparable(cell, other) && is_evidence(other) &&
		    text_equal(cell_slot(key), cell_slot(&other->key)))
			return other;
	return NULL;
}

/* Lists the passing cells that need the fewest flags changed, with the best confinement first. */
static struct strv nearest_nesting(const struct cell *cell, const struct cells *known)
{
	struct strv options = { 0 };

	for (size_t distance = 1; distance <= 4 && !options.count; distance++)
		for (const char *const *name = confinement_names; *name; name++)
			list_foreach(other, known) {
				const struct strv flags = changes(&cell->key, &other->key);

				if (flags.count == distance && options.count < NAMED_LIMIT &&
				    text_equal(other->key.confinement, *name) &&
				    evidence_for(cell, &other->key, known) == other &&
				    cell_judge(other).verdict == VERDICT_NESTS)
					strv_push(&options,
						  mem_printf("%s NESTS (passed in measurement %s)",
							     strv_join(&flags, " and "),
							     other->id));
			}
	return options;
}

/*
 * The control uses neither the confinement nor a read-only seat, so changing those cannot fix it.
 */
static bool control_failed(const struct cell *cell)
{
	return cell->checks[CHECK_BASELINE].outcome == OUTCOME_ALLOWED &&
	       cell->checks[CHECK_CONTROL].outcome != OUTCOME_ALLOWED;
}

/*
 * Lists unmeasured alternatives: a writable seat, the vendor's own sandbox off, or another of the
 * confinements that need nothing installed.
 */
static struct strv nearest_unmeasured(const struct cell *cell, const struct cells *known)
{
	struct cell next[] = { *cell, *cell, *cell, *cell };
	struct strv options = { 0 };

	if (!control_failed(cell))
		next[0].key.read_only_seat = false;
	next[1].key.vendor_sandbox = false;
	if (!control_failed(cell) && text_equal(cell->key.platform, "linux")) {
		next[2].key.confinement = confinement_names[CONFINEMENT_NAMESPACES];
		next[3].key.confinement = confinement_names[CONFINEMENT_LANDLOCK];
		next[2].key.image = next[3].key.image = NULL;
	}
	for (size_t i = 0; i < COUNT(next) && options.count < NAMED_LIMIT; i++) {
		const struct strv flags = changes(&cell->key, &next[i].key);

		if (flags.count && comparable(cell, &next[i]) &&
		    !evidence_for(cell, &next[i].key, known))
			strv_push(&options, strv_join(&flags, " and "));
	}
	return options;
}

static bool is_first_hand(const struct cell *cell)
{
	return cell->id && source_is_first_hand(cell->source);
}

const char *remedy_find(const struct cell *cell, const struct cells *known)
{
	if (!cell->id || cell_judge(cell).verdict == VERDICT_NESTS)
		return NULL;
	const struct strv nesting = nearest_nesting(cell, known);

	if (nesting.count)
		return strv_join(&nesting, "; ");
	const struct strv open = nearest_unmeasured(cell, known);

	if (open.count)
		return mem_printf("still unmeasured: %s", strv_join(&open, "; "));
	if (control_failed(cell))
		return "no confinement can help until the agent works unconfined";
	return "none under namespaces or landlock, where every similar configuration failed too";
}

void remedy_renew_among(struct cell *cell, const struct cells *others)
{
	struct cells known = { 0 };

	if (!is_first_hand(cell) || !cell->finished || cell_judge(cell).verdict == VERDICT_NESTS)
		return;
	list_foreach(other, others)
		if (is_first_hand(other) && comparable(cell, other) &&
		    text_equal(other->provenance.domain, cell->provenance.domain))
			list_push(&known, *other);
	cell->remedy = remedy_find(cell, &known);
}

int remedy_renew(struct cell *cell, struct error *err)
{
	const struct cell_query query = { .vendor = cell->key.vendor,
					  .domain = cell->provenance.domain,
					  .here = true };
	struct cells known = { 0 };

	if (!cell->remedy || cell->source != SOURCE_HERE)
		return 0;
	if (current_cells(&query, &known, err) < 0)
		return -1;
	remedy_renew_among(cell, &known);
	return 0;
}
