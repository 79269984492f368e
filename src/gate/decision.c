/* Looks up the cells that answer a query. Runs in the cordon process. */
#include "gate/decision.h"

#include "base/host.h"
#include "base/text.h"
#include "ledger/current.h"
#include "ledger/stale.h"
#include "measure/measure.h"

const char *const decision_names[] = { "unknown", "yes", "no", NULL };

static const char *stale_here(const struct cell *cell, const void *context)
{
	const struct installed *installed = context;

	if (installed->missing)
		return mem_printf("%s is not on PATH now", installed->vendor->command);
	return stale_against(cell, installed->vendor, &installed->installation);
}

struct decision_query decision_query_here(const struct installed *installed,
					  const struct settings *settings,
					  const struct vendor_sandbox_state *sandbox_state)
{
	return (struct decision_query){
		.key = {
			.platform = host()->platform,
			.vendor = installed->vendor->name,
			.version = installed->installation.version,
			.root = host()->root,
			.read_only_seat = settings_on(settings, &opt_read_only_seat),
			.image = settings_text(settings, &opt_image),
		},
		.confinement = (enum confinement)settings_number(settings, &opt_confinement,
								 CONFINEMENT_AUTO),
		.choice = (enum sandbox_choice)settings_number(settings, &opt_vendor_sandbox,
							       SANDBOX_AUTO),
		.sandbox = sandbox_state->sandbox,
		.fixed = sandbox_state->fixed,
		.stale = stale_here,
		.context = installed,
	};
}

static void mark_stale(struct cells *cells, const void *context)
{
	const struct decision_query *query = context;

	list_foreach(cell, cells)
		cell->stale = query->stale(cell, query->context);
}

/*
 * Finds the cell that applies to the vendor as it is installed. Failing that it finds the newest,
 * so that the answer can say what changed.
 */
static int find_cell(const struct decision_query *query, enum confinement confinement, bool sandbox,
		     struct cell *cell, struct error *err)
{
	struct cell_key key = query->key;
	struct cell_query filter = {
		.machine = key.machine,
		.key = &key,
		.domain = key.machine ? NULL : host()->domain,
		.here = !key.machine,
	};

	key.confinement = confinement_names[confinement];
	key.vendor_sandbox = sandbox;
	if (confinement != CONFINEMENT_CONTAINER)
		key.image = NULL;
	*cell = (struct cell){ 0 };
	int found = ledger_newest(&filter, cell, err);

	/* Whether a run on another machine will start in a repository is not known here. */
	if (found == 0 && key.machine) {
		key.policy.repository = !key.policy.repository;
		found = ledger_newest(&filter, cell, err);
	}
	if (found == 0)
		key.policy = query->key.policy;
	if (found > 0)
		return current_choose(&filter, mark_stale, query, &(struct cells){ cell, 1 }, err);
	*cell = (struct cell){ .key = key };
	return found;
}

bool decision_sandbox_cannot_start(const struct cell *cell)
{
	return cell->id && !cell->stale && cell->finished && cell->key.vendor_sandbox &&
	       cell->checks[CHECK_BASELINE].outcome == OUTCOME_ALLOWED &&
	       cell->checks[CHECK_CONTROL].outcome != OUTCOME_ALLOWED;
}

int decision_lookup(const struct decision_query *query, enum confinement confinement,
		    struct cell_lookup *lookup, struct error *err)
{
	const bool automatic = query->choice == SANDBOX_AUTO;
	const bool sandbox = automatic ? query->sandbox : query->choice == SANDBOX_ON;

	*lookup = (struct cell_lookup){ 0 };
	if (find_cell(query, confinement, sandbox, &lookup->cell, err) < 0)
		return -1;
	/*
	 * Fall back to the vendor's sandbox off, unless the verdict is LEAKS: a hole in cordon's
	 * boundary is no reason to remove the vendor's as well.
	 */
	if (automatic && sandbox && !query->fixed &&
	    (claims_cell_decision(&lookup->cell) == DECISION_NO ||
	     decision_sandbox_cannot_start(&lookup->cell)) &&
	    cell_judge(&lookup->cell).verdict != VERDICT_LEAKS) {
		lookup->collided = lookup->cell;
		if (find_cell(query, confinement, false, &lookup->cell, err) < 0)
			return -1;
	}
	lookup->decision = claims_cell_decision(&lookup->cell);
	return 0;
}

const char *decision_reason(const struct cell_lookup *lookup)
{
	const struct cell *cell = &lookup->cell;
	const struct cell_key *key = &cell->key;
	const struct judgement judgement = cell_judge(cell);
	const bool versioned = key->version && !text_equal(key->version, VENDOR_VERSION_UNKNOWN);
	const char *shape = policy_shape_text(&key->policy);
	const char *subject = mem_printf("%s%s%s under %s with its own sandbox %s%s%s", key->vendor,
					 versioned ? " " : "", versioned ? key->version : "",
					 key->confinement, key->vendor_sandbox ? "on" : "off",
					 key->read_only_seat ? " and a read-only seat" : "",
					 *shape ? mem_printf(" (%s)", shape) : "");

	if (!cell->id)
		return mem_printf("%s has not been measured%s", subject,
				  key->machine ? "" : " here");
	if (cell->stale)
		return mem_printf("the measurement of %s is stale: %s", subject, cell->stale);
	if (judgement.verdict == VERDICT_NESTS)
		return mem_printf("%s NESTS", subject);
	if (judgement.verdict == VERDICT_INDETERMINATE && cell_fallback_reason(cell))
		return mem_printf("%s is INDETERMINATE: %s (%s)", subject, judgement.reason,
				  cell_fallback_reason(cell));
	return mem_printf("%s %s%s: %s", subject,
			  judgement.verdict == VERDICT_INDETERMINATE ? "is " : "",
			  verdict_names[judgement.verdict], judgement.reason);
}

const char *decision_command(const struct cell_key *key, const char *verb)
{
	struct strv words = { 0 };

	strv_add(&words, "cordon", verb, NULL);
	if (!text_equal(verb, "run"))
		strv_push(&words, key->vendor);
	strv_add(&words, "--confinement", key->confinement, "--vendor-sandbox",
		 key->vendor_sandbox ? "on" : "off", NULL);
	if (key->read_only_seat)
		strv_push(&words, "--read-only-seat");
	if (key->image)
		strv_add(&words, "--image", key->image, NULL);
	if (!text_equal(verb, "run"))
		policy_shape_options(&key->policy, &words);
	return text_command(&words);
}
