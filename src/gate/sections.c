/* Checks the names of `vendors:` sections, and applies an agent's own. Runs in the supervisor. */
#include "gate/sections.h"

#include "base/text.h"
#include "sandbox/config/options.h"

bool gate_sections_exist(const struct settings *settings)
{
	list_foreach(setting, settings)
		if (setting->section)
			return true;
	return false;
}

bool gate_sections_are_strict(const struct settings *settings)
{
	list_foreach(setting, settings)
		if (setting->section &&
		    ((setting->opt == &opt_gate && setting->number == GATE_REQUIRE) ||
		     (setting->opt == &opt_bypass && setting->number == BYPASS_NEVER)))
			return true;
	return false;
}

/* A section may also go by the agent's command, as a vendor on the command line may. */
static const char *vendor_of(const struct setting *setting, const struct strv *names,
			     struct error *err)
{
	if (strv_has(names, setting->section))
		return setting->section;
	const struct vendor *vendor = vendor_find(setting->section, err);

	if (vendor)
		return vendor->name;
	error_prefix(err, "%s: vendors", setting->origin.label);
	err->usage = false;
	return NULL;
}

int gate_sections_apply(const struct settings **settings, const struct vendor *vendor,
			const struct vendor *also, struct error *err)
{
	if (!gate_sections_exist(*settings))
		return 0;
	const struct strv names = vendor_names();
	struct settings *copy = settings_copy(*settings);
	int applied = 0;

	list_foreach(setting, copy) {
		if (!setting->section)
			continue;
		const char *name = vendor_of(setting, &names, err);

		if (!name)
			return -1;
		if ((vendor && text_equal(name, vendor->name)) ||
		    (also && text_equal(name, also->name))) {
			setting->section = NULL;
			applied++;
		}
	}
	*settings = copy;
	return applied;
}
