/* Lists what a reader must not conclude from the matrix. Runs in the cordon process. */
#include "adapter/vendor.h"
#include "base/text.h"
#include "probe/claims.h"
#include "report/machine_matrix.h"

enum {
	BLANK,
	STALE,
	UNCLEAR,
	HAND,
	UNSIGNED,
	SIGNED,
	ENCLOSED,
	UNCUT,
	SUPPLIED,
	ADDED,
	OWN_PROFILE,
	ROOT,
	KINDS
};

/* Each sentence is printed after "N cells". */
static const char *const sentences[KINDS] = {
	[BLANK] = "blank: nobody looked, which is not a \"no\".",
	[STALE] = "stale: true of what was installed then, not of what is there now.",
	[UNCLEAR] = "indeterminate: the measurement itself failed, and shows nothing.",
	[HAND] = "taken by hand: a person's word, which opens no gate.",
	[UNSIGNED] = "imported without a signature: anyone could have written the file.",
	[SIGNED] = "imported with a signature: the signer's word, which opens no gate.",
	[ENCLOSED] = "taken inside another sandbox, which may be the cause of a failure.",
	[UNCUT] = "taken with egress not cut.",
	[SUPPLIED] = "of a boundary that a person supplied, and cordon did not compose.",
	[ADDED] = "taken with --read or --env added, which a run may lack.",
	[OWN_PROFILE] = "taken with a user's or the system's profile, not a built-in one.",
	[ROOT] = "taken as root, which says nothing of an ordinary user.",
};

static void count(const struct cell *cell, size_t counts[KINDS])
{
	const struct provenance *from = &cell->provenance;

	counts[BLANK] += !cell->id;
	if (!cell->id)
		return;
	counts[STALE] += cell->stale != NULL;
	counts[UNCLEAR] += cell_judge(cell).verdict == VERDICT_INDETERMINATE;
	counts[HAND] += cell->source == SOURCE_HAND;
	counts[cell->signer ? SIGNED : UNSIGNED] += cell->source == SOURCE_IMPORTED;
	counts[ENCLOSED] += from->enclosure && *from->enclosure;
	counts[UNCUT] += !from->rung;
	counts[SUPPLIED] += from->supplied;
	counts[ADDED] += from->added != NULL;
	counts[OWN_PROFILE] += from->profile_file != NULL;
	counts[ROOT] += cell->key.root;
}

static const char *knowledge_of(const struct machine *machine)
{
	auto_json *inventory = json_loads(machine->inventory, 0, NULL);
	const char *at = json_text_at(inventory, "at");

	if (!at)
		return "It has not said what it has installed, so its blank and stale cells are "
		       "unknown.";
	return mem_printf("Blank and stale are judged by what it had installed on %.10s.", at);
}

struct strv caveats_of(const struct machine_matrix *matrix)
{
	size_t counts[KINDS] = { 0 };
	struct strv caveats = { 0 };

	if (matrix->machine.error)
		strv_push(&caveats,
			  mem_printf("The last contact with it failed: %s", matrix->machine.error));
	if (!matrix->machine.local)
		strv_push(&caveats, knowledge_of(&matrix->machine));
	list_foreach(cell, &matrix->cells)
		count(cell, counts);
	for (size_t kind = 0; kind < KINDS; kind++)
		if (counts[kind])
			strv_push(&caveats, mem_printf("%s %s", text_count(counts[kind], "cell"),
						       sentences[kind]));
	return caveats;
}

/* Adds "LEAD a, b." for the `names` that are not in the set `seen`. */
static void add_missing(struct strv *caveats, const char *lead, const struct strv *names,
			const json_t *seen)
{
	struct strv missing = { 0 };

	strv_foreach(name, names)
		if (!json_object_get(seen, name))
			strv_push(&missing, name);
	if (missing.count)
		strv_push(caveats, mem_printf("%s %s.", lead, strv_join(&missing, ", ")));
}

/* Adds to the set `found` each confinement that a machine's newest probe tried and was refused. */
static void find_refused(const struct machine_matrix *matrix, json_t *found)
{
	const json_t *entries =
		json_object_get(claims_find(matrix->probe, CLAIM_KEY_HOST), "confinements");

	for (size_t i = 0; i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i);

		if (claims_probe_decision(entry) == DECISION_NO)
			json_object_set(found, json_text_at(entry, "name"), json_true());
	}
}

static json_t *set_in(json_t *seen, const char *name)
{
	if (!json_object_get(seen, name))
		json_object_set_new(seen, name, json_object());
	return json_object_get(seen, name);
}

void caveats_note(json_t *seen, const struct machine_matrix *matrix)
{
	json_t *vendors = set_in(seen, "vendors"), *confinements = set_in(seen, "confinements");

	list_foreach(cell, &matrix->cells) {
		json_object_set(vendors, cell->key.vendor, json_true());
		json_object_set(confinements, cell->key.confinement, json_true());
	}
	find_refused(matrix, set_in(seen, "refusals"));
}

struct strv caveats_overall(const json_t *seen)
{
	const json_t *vendors_seen = json_object_get(seen, "vendors");
	const json_t *confinements_seen = json_object_get(seen, "confinements");
	const json_t *refusals = json_object_get(seen, "refusals");
	const struct strv vendors = vendor_names();
	struct strv caveats = { 0 }, refused = { 0 }, others = { 0 };

	for (size_t i = CONFINEMENT_AUTO + 1; i < CONFINEMENT_NONE; i++)
		strv_push(json_object_get(refusals, confinement_names[i]) ? &refused : &others,
			  confinement_names[i]);
	add_missing(&caveats, "Vendors not found, and so unmeasured:", &vendors, vendors_seen);
	add_missing(&caveats, "Confinements tried and refused (`cordon probe` says why):", &refused,
		    confinements_seen);
	add_missing(&caveats, "Confinements in which no agent was measured:", &others,
		    confinements_seen);
	if (!json_object_get(confinements_seen, confinement_names[CONFINEMENT_SEATBELT]))
		strv_push(&caveats, "macOS is compiled but unmeasured.");
	return caveats;
}
