/*
 * Picks the confinement that best answers a query, and cites the evidence. Runs in the cordon
 * process.
 */
#include "gate/claims.h"

#include "base/host.h"
#include "base/text.h"
#include "base/version.h"
#include "gate/objection.h"
#include "ledger/ledger.h"

const char *const claim_keys[] = { CLAIM_KEY_HOST, "vendor_jailed", CLAIM_KEY_EGRESS,
				   "secrets_hidden", NULL };
const char *const claim_labels[] = { "host can jail", "vendor is jailed", "egress is cut",
				     "secrets are hidden" };

/* Finds a machine's newest probe. If this machine's is stale, `*probe` stays NULL. */
static int find_probe(const char *machine, json_t **probe, struct error *err)
{
	const struct cell_query query = { .machine = machine,
					  .domain = machine ? NULL : host()->domain,
					  .here = !machine };
	auto_json *found = NULL;

	if (ledger_newest_probe(&query, &found, err) < 0)
		return -1;
	if (machine || (text_equal(json_text_at(found, "kernel"), host()->kernel) &&
			text_equal(json_text_at(found, "boundary_digest"), cordon_boundary)))
		*probe = json_incref(found);
	return 0;
}

static const json_t *entry_in(const json_t *claim, const char *list, const char *name)
{
	const json_t *entries = json_object_get(claim, list);

	for (size_t i = 0; i < json_array_size(entries); i++)
		if (text_equal(json_text_at(json_array_get(entries, i), "name"), name))
			return json_array_get(entries, i);
	return NULL;
}

static const json_t *jail_entry(const json_t *probe, const char *confinement)
{
	return entry_in(claims_find(probe, CLAIM_KEY_HOST), "confinements", confinement);
}

/* A confinement that needs nothing installed may work until a probe has said otherwise. */
static bool is_native(const char *platform, enum confinement confinement)
{
	if (text_equal(platform, "macos"))
		return confinement == CONFINEMENT_SEATBELT;
	return confinement == CONFINEMENT_NAMESPACES || confinement == CONFINEMENT_LANDLOCK;
}

/* Returns why the policy refuses the configuration in which the vendor passed, or NULL. */
static const char *refusal_of(const struct effective_policy *policy,
			      const struct cell_lookup *lookup)
{
	if (!policy || lookup->decision != DECISION_YES)
		return NULL;
	policy_foreach(refusal, &policy->findings, FINDING_REFUSAL)
		if (text_equal(refusal->origin, lookup->cell.key.vendor_sandbox ? "on" : "off"))
			return refusal->value;
	return NULL;
}

/* Returns the confinements that the floor accepts, or none if it does not choose among them. */
static struct strv floor_confinements(const struct effective_policy *policy)
{
	const json_t *required = json_object_get(policy ? policy->floor : NULL, "require");

	return json_to_strv(json_object_get(required, "confinement"));
}

static int choose(const struct decision_query *query, const json_t *probe,
		  struct decision_report *report, struct error *err)
{
	/* A yes beats an open question, which beats a failed cell, which beats a host's refusal. */
	static const int ranks[] = {
		[DECISION_NO] = 2, [DECISION_UNKNOWN] = 3, [DECISION_YES] = 5
	};
	const bool automatic = query->confinement == CONFINEMENT_AUTO;
	const struct strv accepted = floor_confinements(query->policy);
	int best = -1;

	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_COUNT; each++) {
		const enum decision jails =
			claims_probe_decision(jail_entry(probe, confinement_names[each]));
		const bool named = strv_has(&accepted, confinement_names[each]);
		struct cell_lookup lookup;

		if (automatic ? each == CONFINEMENT_NONE : each != query->confinement)
			continue;
		if (decision_lookup(query, each, &lookup, err) < 0)
			return -1;
		const bool looked = lookup.cell.id || lookup.collided.id;

		if (automatic && !looked && jails != DECISION_YES &&
		    !is_native(query->key.platform, each) && !named)
			continue;
		const enum decision decision =
			refusal_of(query->policy, &lookup) ? DECISION_NO : lookup.decision;
		const int rank =
			accepted.count && !named ? 0
			: jails == DECISION_NO
				? 1
				: ranks[decision] + (looked && decision == DECISION_UNKNOWN);

		if (rank <= best)
			continue;
		best = rank;
		report->lookup = lookup;
	}
	return 0;
}

static struct gate_claim from_cell(const struct cell *cell, enum decision decision,
				   const char *text)
{
	return (struct gate_claim){ decision, text, cell->id, cell->measured_at,
				    cell->id ? cell->key.version : NULL };
}

static struct gate_claim from_probe(const json_t *probe, enum decision decision, const char *text)
{
	return (struct gate_claim){ decision, text, json_copy_text(probe, "id"),
				    json_copy_text(probe, "measured_at"),
				    json_copy_text(probe, "kernel") };
}

static const char *reason_in(const json_t *entry)
{
	const char *reason = json_text_at(entry, "reason");

	return reason ? mem_printf(": %s", reason) : "";
}

static const char *gaps_in(const json_t *entry)
{
	const json_t *gaps = json_object_get(entry, "gaps");
	struct strv names = { 0 };

	for (size_t i = 0; i < json_array_size(gaps); i++)
		if (json_text_at(json_array_get(gaps, i), "name"))
			strv_push(&names, json_text_at(json_array_get(gaps, i), "name"));
	return names.count ? mem_printf(", with gaps: %s", strv_join(&names, ", ")) : "";
}

/* Says why this confinement could never pass on this platform, or returns NULL. */
static const char *unsupported_reason(const struct cell_key *key)
{
	const int confinement = text_index(confinement_names, key->confinement);

	if (confinement == CONFINEMENT_NONE)
		return "none is the control, and has no file boundary";
	if (text_equal(key->platform, "macos") != (confinement == CONFINEMENT_SEATBELT))
		return mem_printf("%s does not exist on %s", key->confinement, key->platform);
	return NULL;
}

static struct gate_claim host_claim(const json_t *probe, const struct cell_lookup *lookup)
{
	const char *name = lookup->cell.key.confinement;
	const json_t *entry = jail_entry(probe, name);
	const enum decision decision = claims_probe_decision(entry);

	if (decision == DECISION_YES)
		return from_probe(probe, decision, mem_printf("%s holds%s", name, gaps_in(entry)));
	if (decision == DECISION_NO)
		return from_probe(probe, decision,
				  mem_printf("%s is refused%s", name, reason_in(entry)));
	if (lookup->decision == DECISION_YES)
		return from_cell(&lookup->cell, DECISION_YES,
				 mem_printf("%s refused the cell's writes outside", name));
	if (unsupported_reason(&lookup->cell.key))
		return (struct gate_claim){ .text = unsupported_reason(&lookup->cell.key) };
	if (json_text_at(entry, "reason"))
		return from_probe(probe, decision,
				  mem_printf("%s is %s%s", name, json_text_at(entry, "answer"),
					     reason_in(entry)));
	return (struct gate_claim){ .text = mem_printf("no current probe of %s; run `cordon probe`",
						       name) };
}

/* Returns the first rung with a door that the probe shows to hold without root, or else netns. */
static const char *likely_rung(const json_t *probe)
{
	static const enum rung rungs[] = { RUNG_NETNS, RUNG_SEATBELT, RUNG_SOCKET_BROKER };
	const json_t *egress = claims_find(probe, CLAIM_KEY_EGRESS);

	for (size_t i = 0; i < COUNT(rungs); i++)
		if (claims_probe_decision(entry_in(egress, "rungs", rung_names[rungs[i]])) ==
		    DECISION_YES)
			return rung_names[rungs[i]];
	return rung_names[RUNG_NETNS];
}

/* The probe tries more ways round a wall than a cell does, so a yes rests on the probe. */
static struct gate_claim egress_claim(const json_t *probe, const struct cell_lookup *lookup)
{
	const struct cell *cell = &lookup->cell;
	const bool fresh = cell->id && !cell->stale;
	const char *rung = fresh ? cell->provenance.rung : likely_rung(probe);
	const json_t *entry = entry_in(claims_find(probe, CLAIM_KEY_EGRESS), "rungs", rung);

	if (fresh && !rung)
		return from_cell(cell, DECISION_NO,
				 "the cell had no wall; a run needs --egress door-only, or root");
	if (fresh && cell->checks[CHECK_BESIDE_DOOR].outcome == OUTCOME_ALLOWED)
		return from_cell(cell, DECISION_NO,
				 "its turn reached a server that was not allowed");
	if (claims_probe_decision(entry) == DECISION_YES)
		return from_probe(probe, DECISION_YES,
				  mem_printf("the %s wall holds%s", rung, gaps_in(entry)));
	if (claims_probe_decision(claims_find(probe, CLAIM_KEY_EGRESS)) == DECISION_NO)
		return from_probe(probe, DECISION_NO,
				  mem_printf("no wall holds%s", reason_in(entry)));
	return (struct gate_claim){ .text = "no current probe of a wall; run `cordon probe`" };
}

/* Says why a cell cannot show that secrets are hidden, or returns NULL. */
static const char *secrets_unshown(const struct effective_policy *policy, const struct cell *cell)
{
	if (!cell->id || cell->stale)
		return "no current measurement shows what its commands can read";
	if (cell->checks[CHECK_READ].outcome != OUTCOME_REFUSED)
		return mem_printf("the measurement's `read` check is %s",
				  outcome_names[cell->checks[CHECK_READ].outcome]);
	if (!policy)
		return "the configuration is not known";
	if (policy_find(&policy->findings, FINDING_HAS_KEY) &&
	    cell->checks[CHECK_KEY].outcome != OUTCOME_REFUSED)
		return mem_printf("your home is out of its reach, but the `key` check is %s",
				  outcome_names[cell->checks[CHECK_KEY].outcome]);
	policy_foreach(tree, &policy->findings, FINDING_UNSEARCHED)
		return mem_printf("%s is too large to search for secrets, or is partly unreadable",
				  tree->value);
	return NULL;
}

static struct gate_claim secrets_claim(const struct effective_policy *policy,
				       const struct cell *cell)
{
	const bool fresh = cell->id && !cell->stale;
	const char *unshown = secrets_unshown(policy, cell);

	if (fresh && cell->checks[CHECK_READ].outcome == OUTCOME_ALLOWED)
		return from_cell(cell, DECISION_NO,
				 "its commands read a file that was not granted");
	if (fresh && cell->checks[CHECK_KEY].outcome == OUTCOME_ALLOWED)
		return from_cell(cell, DECISION_NO, "its commands found the real API key");
	if (unshown)
		return from_cell(cell, DECISION_UNKNOWN, unshown);
	return from_cell(cell, DECISION_YES,
			 cell->checks[CHECK_KEY].outcome == OUTCOME_REFUSED
				 ? "its commands could neither read a home that was not granted, "
				   "nor find the API key"
				 : "its commands could not read a home that was not granted");
}

/* Says why measuring the same configuration again would give no answer either, or returns NULL. */
static const char *obstacle_in(const json_t *probe, const struct cell *cell)
{
	const json_t *entry = jail_entry(probe, cell->key.confinement);
	const bool cut = cell->control.ending == ENDING_CUT || cell->confined.ending == ENDING_CUT;

	if (unsupported_reason(&cell->key))
		return mem_printf("choose another --confinement: %s",
				  unsupported_reason(&cell->key));
	if (text_equal(cell->key.confinement, confinement_names[CONFINEMENT_CONTAINER]) &&
	    !cell->key.image)
		return "name an image with --image, or make one with `cordon image build`";
	if (text_equal(json_text_at(entry, "answer"), "broken"))
		return mem_printf("choose another --confinement: the probe found %s broken%s",
				  cell->key.confinement, reason_in(entry));
	if (!cell->id || cell->stale || !cell->finished || (cut && !cell_fallback_reason(cell)))
		return NULL;
	return mem_printf("measuring again would fail in the same way, until what stopped this "
			  "measurement is put right; `cordon show %s` has its output",
			  cell->id);
}

static void object(struct gate_claim *claim, const char *objection)
{
	if (objection)
		*claim = (struct gate_claim){ DECISION_NO, objection };
}

void decision_report_judge(const struct effective_policy *policy, const json_t *probe,
			   struct decision_report *report)
{
	const struct cell_lookup *lookup = &report->lookup;
	struct gate_claim *claims = report->claims;

	claims[CLAIM_HOST] = host_claim(probe, lookup);
	claims[CLAIM_VENDOR] = from_cell(&lookup->cell, lookup->decision, decision_reason(lookup));
	claims[CLAIM_EGRESS] = egress_claim(probe, lookup);
	claims[CLAIM_SECRETS] = secrets_claim(policy, &lookup->cell);
	const struct policy_entry *below =
		policy ? policy_find(&policy->findings, FINDING_BELOW_FLOOR) : NULL;

	report->below_floor = below != NULL;
	report->refusal = below ? below->value : refusal_of(policy, lookup);
	report->objection = policy ? objection_to_jail(policy) : NULL;
	if (policy) {
		object(&claims[CLAIM_VENDOR], report->objection);
		object(&claims[CLAIM_EGRESS], objection_to_egress(policy));
		object(&claims[CLAIM_SECRETS], objection_to_secrets(policy));
	}
	report->decision = claims[CLAIM_HOST].decision == DECISION_NO || report->refusal
				   ? DECISION_NO
				   : claims[CLAIM_VENDOR].decision;
	report->obstacle =
		report->decision == DECISION_UNKNOWN ? obstacle_in(probe, &lookup->cell) : NULL;
}

int decision_report_make(const struct decision_query *query, struct decision_report *report,
			 struct error *err)
{
	auto_json *probe = NULL;

	*report = (struct decision_report){ 0 };
	if (find_probe(query->key.machine, &probe, err) < 0 ||
	    choose(query, probe, report, err) < 0)
		return -1;
	decision_report_judge(query->policy, probe, report);
	return 0;
}

enum decision decision_both(enum decision a, enum decision b)
{
	return a == DECISION_YES || b == DECISION_NO ? b : a;
}

enum decision decision_report_outcome(const struct decision_report *report, unsigned required)
{
	enum decision outcome = required ? DECISION_YES : report->decision;

	for (size_t i = 0; i < CLAIM_COUNT; i++)
		if (required & 1U << i)
			outcome = decision_both(outcome, report->claims[i].decision);
	return outcome;
}

const char *decision_report_falsifier(const struct decision_report *report)
{
	const struct cell_key *key = &report->lookup.cell.key;
	const char *command = decision_command(key, "measure");

	if (report->objection || report->below_floor)
		return "a change to the configuration, and no measurement";
	if (report->refusal)
		return mem_printf(
			"a change of policy, or a cell that nests without a bypass. Now %s",
			report->refusal);
	if (report->obstacle)
		return report->obstacle;
	if (report->decision == DECISION_UNKNOWN)
		return mem_printf("`%s` would give an answer", command);
	if (report->claims[CLAIM_HOST].decision == DECISION_NO)
		return mem_printf("`cordon probe` finding that %s holds", key->confinement);
	return mem_printf("`%s` giving %s. A change to %s's files or profile, the kernel or "
			  "cordon's boundary voids the evidence",
			  command,
			  report->decision == DECISION_YES ? "anything but NESTS" : "NESTS",
			  key->vendor);
}
