/* Applies the floor to the agent that a command starts. Runs in the supervisor. */
#include "gate/agent_floor.h"

#include "base/text.h"
#include "sandbox/config/floor.h"
#include "sandbox/config/options.h"

/*
 * The floor may name an agent by its command. A user's profile counts only under a name that no
 * other profile has as its command.
 */
static bool is_named(const struct vendor *vendor, const char *name)
{
	const struct vendor *owner;
	struct error broken;

	if (vendor_source(vendor) != PROFILE_USER)
		return text_equal(vendor->name, name) || text_equal(vendor->command, name);
	return text_equal(vendor->name, name) &&
	       vendor_owner(index_load(), name, name, &owner, &broken) == 0 &&
	       (!owner || text_equal(owner->name, name));
}

static bool needs_gate(const struct settings *settings)
{
	return !floor_accepts(settings, FLOOR_GATE, GATE_OFF);
}

int agent_floor_check(const struct settings *settings, const struct vendor *vendor,
		      struct error *err)
{
	const struct requirement *vendors = floor_get(settings, FLOOR_VENDORS);
	const struct setting *confinement = settings_get(settings, &opt_confinement);

	if (!vendor || !vendor->command)
		return 0;
	if (needs_gate(settings) && confinement && confinement->number == CONFINEMENT_NONE)
		return floor_refuse(floor_get(settings, FLOOR_GATE), err,
				    "with none (%s) no agent is checked; drop that",
				    confinement->origin.label);
	if (!vendors)
		return 0;
	list_foreach(name, &vendors->values)
		if (is_named(vendor, name->text))
			return 0;
	return floor_refuse(vendors, err, "this command starts %s; use one of those", vendor->name);
}

int agent_floor_check_stand_in(const struct settings *settings, const struct vendor *found,
			       const struct vendor *named, struct error *err)
{
	if (!settings->floor || !found || !named || vendor_source(named) != PROFILE_USER ||
	    vendor_source(found) == PROFILE_USER)
		return 0;
	return error_refuse(
		err, REFUSAL_POLICY_FLOOR,
		"%s:%d sets a floor, so your own profile %s cannot stand in for that of "
		"%s; drop --vendor",
		settings->floor->file, settings->floor->line, *named->files.at, found->name);
}

int agent_floor_check_unchecked(const struct settings *settings, const struct vendor *vendor,
				const char *why, struct error *err)
{
	const struct requirement *unmet =
		floor_get(settings, needs_gate(settings) ? FLOOR_GATE : FLOOR_TOOLS);

	if (!unmet)
		return 0;
	return floor_refuse(unmet, err,
			    "cordon cannot apply that to %s: %s; start it as `%s`, with no wrapper "
			    "or --vendor",
			    vendor->name, why, vendor->command);
}

void agent_floor_note_profile(struct request *request)
{
	const struct floor *required = request->settings->floor;
	const char *name = request->adaptation.vendor;
	const char *file = required && name ? vendor_outranked_file(name) : NULL;

	if (file)
		strv_push(&request->notes, mem_printf("%s is not used, because %s:%d sets a floor",
						      file, required->file, required->line));
}

int agent_floor_explain(const struct settings *settings, struct error *err)
{
	const char *cause = mem_dup(err->text);

	if (err->refusal == REFUSAL_BYPASS_REFUSED &&
	    !floor_accepts(settings, FLOOR_BYPASS, BYPASS_CONFINED))
		return floor_refuse(floor_get(settings, FLOOR_BYPASS), err, "%s", cause);
	if (err->refusal == REFUSAL_SECRET_UNPROTECTED &&
	    !floor_accepts(settings, FLOOR_SECRETS, SECRETS_AUTO))
		return floor_refuse(floor_get(settings, FLOOR_SECRETS), err, "%s", cause);
	if (err->refusal == REFUSAL_CELL_UNMEASURED &&
	    !floor_accepts(settings, FLOOR_GATE, GATE_MEASURE))
		return error_advise(err, "%s requires a measurement beforehand",
				    floor_get(settings, FLOOR_GATE)->place);
	return -1;
}
