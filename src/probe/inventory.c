/* Builds inventories, and compares cells with them. Runs in the cordon process. */
#include "probe/inventory.h"

#include "adapter/vendor.h"
#include "base/clock.h"
#include "base/host.h"
#include "base/text.h"
#include "base/version.h"
#include "ledger/ledger.h"
#include "probe/select.h"

static bool wants_digest(const char *vendor, enum inventory_digests digests)
{
	struct error ignored;
	struct cell cell;

	if (digests != DIGEST_MEASURED)
		return digests == DIGEST_ALL;
	return ledger_newest(&(struct cell_query){ .vendor = vendor }, &cell, &ignored) != 0;
}

static json_t *vendors_here(enum inventory_digests digests)
{
	const struct strv names = vendor_names();
	json_t *vendors = json_object();
	struct error absent;

	strv_foreach(name, &names) {
		const struct vendor *vendor = vendor_find(name, &absent);
		struct installation found;

		if (!vendor || vendor_locate(vendor, NULL, "/", &found, &absent) < 0)
			continue;
		json_object_set_new(vendors, name,
				    json_pack("{so ss? ss? sb}", "version",
					      json_text(found.version), "vendor_digest",
					      wants_digest(name, digests)
						      ? vendor_digest(&found, &absent)
						      : NULL,
					      "profile_digest", vendor->digest, "has_sandbox",
					      vendor->has_sandbox));
	}
	return vendors;
}

json_t *inventory_of_host(void)
{
	return json_pack("{ss ss so ss sb}", "at", clock_now(), "platform", host()->platform,
			 "kernel", json_text(host()->kernel), "boundary_digest", cordon_boundary,
			 "root", host()->root);
}

json_t *inventory_take(enum inventory_digests digests)
{
	json_t *inventory = inventory_of_host();
	struct boundaries usable = { 0 };
	struct strv confinements = { 0 };
	struct error none;

	if (probe_usable(&(struct settings){ 0 }, &usable, &none) == 0)
		list_foreach(boundary, &usable)
			strv_push(&confinements, confinement_names[boundary->confinement]);
	json_object_set_new(inventory, "confinements", json_texts(&confinements));
	json_object_set_new(inventory, "vendors", vendors_here(digests));
	return inventory;
}

static const json_t *vendor_in(const json_t *inventory, const char *name)
{
	return json_object_get(json_object_get(inventory, "vendors"), name);
}

bool inventory_has(const json_t *inventory, const struct cell_key *key)
{
	const json_t *confinements = json_object_get(inventory, "confinements");
	bool holds = text_equal(key->confinement, confinement_names[CONFINEMENT_NONE]);

	for (size_t i = 0; i < json_array_size(confinements) && !holds; i++)
		holds = text_equal(json_string_value(json_array_get(confinements, i)),
				   key->confinement);
	return holds && vendor_in(inventory, key->vendor);
}

/* A value counts as changed only if both the cell and the inventory state it. */
static bool differs(const char *then, const json_t *now, const char *key)
{
	return then && json_text_at(now, key) && !text_equal(then, json_text_at(now, key));
}

const char *inventory_outdates(const json_t *inventory, const char *kernel, const char *boundary)
{
	if (differs(kernel, inventory, "kernel"))
		return "the kernel has changed";
	return differs(boundary, inventory, "boundary_digest") ? "cordon's boundary has changed"
							       : NULL;
}

static const char *why_stale(const json_t *inventory, const struct cell *cell)
{
	const json_t *vendor = vendor_in(inventory, cell->key.vendor);
	const struct provenance *then = &cell->provenance;

	if (!vendor)
		return "the machine no longer reports this vendor";
	/* A launcher's cell has the digest of the launcher's files, which no inventory lists. */
	if (!cell->key.launcher && (then->vendor_digest && json_text_at(vendor, "vendor_digest")
					    ? differs(then->vendor_digest, vendor, "vendor_digest")
					    : differs(cell->key.version, vendor, "version")))
		return "the vendor's files have changed";
	if (differs(then->profile_digest, vendor, "profile_digest"))
		return "the vendor's profile has changed";
	return inventory_outdates(inventory, then->kernel, then->boundary_digest);
}

void inventory_mark_stale(const json_t *inventory, struct cells *cells)
{
	list_foreach(cell, cells)
		if (inventory && cell->id)
			cell->stale = why_stale(inventory, cell);
}

/* `filled` is a JSON object used as a set: the cell_slot() of each cell that exists. */
static void add_blanks(const json_t *inventory, struct cell_key key, json_t *filled,
		       struct cells *cells)
{
	const json_t *confinements = json_object_get(inventory, "confinements");
	const json_t *vendor = vendor_in(inventory, key.vendor);
	const int states = json_is_true(json_object_get(vendor, "has_sandbox")) ? 2 : 1;
	const char *version = json_text_at(vendor, "version");

	key.version = version ? mem_printf("%.200s", version) : NULL;
	for (size_t i = 0; i < INVENTORY_CONFINEMENT_LIMIT; i++) {
		const char *name = json_string_value(json_array_get(confinements, i));

		for (int on = 0; on < states && name && text_is_name(name); on++) {
			key.confinement = mem_dup(name);
			key.vendor_sandbox = on;
			if (!json_object_get(filled, cell_slot(&key)))
				list_push(cells, (struct cell){ .key = key });
			json_object_set(filled, cell_slot(&key), json_true());
		}
	}
}

void inventory_add_blanks(const json_t *inventory, const char *machine, struct cells *cells)
{
	const char *platform = json_text_at(inventory, "platform"), *name;
	auto_json *filled = json_object();
	size_t seen = 0;
	json_t *vendor;

	if (!platform || !text_is_name(platform))
		return;
	list_foreach(cell, cells)
		json_object_set(filled, cell_plain_slot(cell->key), json_true());
	json_object_foreach(json_object_get(inventory, "vendors"), name, vendor)
		if (text_is_name(name) && seen++ < INVENTORY_VENDOR_LIMIT)
			add_blanks(inventory,
				   (struct cell_key){ machine, mem_dup(platform), mem_dup(name),
						      .root = json_is_true(
							      json_object_get(inventory, "root")) },
				   filled, cells);
}
