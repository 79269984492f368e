/* Applies the bypass policy to what the profiles' detectors find. Runs in the supervisor. */
#include "adapter/detect.h"
#include "adapter/profile.h"
#include "sandbox/config/options.h"

const struct setting *vendor_bypass_ban(const struct settings *settings)
{
	/* Every setting is checked, so that no flag or other file can override a `never`. */
	settings_foreach(mode, settings, &opt_bypass)
		if (mode->number == BYPASS_NEVER)
			return mode;
	return NULL;
}

static int refuse(const struct vendor *vendor, const struct bypass_findings *findings,
		  const struct setting *never, struct error *err)
{
	const char *policy = never ? mem_printf("bypass is `never` (%s)", never->origin.label)
				   : "--confinement none puts no boundary in their place";

	if (findings->sources.count)
		return error_refuse(err, REFUSAL_BYPASS_REFUSED,
				    "%s turns off %s's own checks, and %s; %s",
				    *findings->sources.at, vendor->name, policy,
				    never ? "launch without it" : "drop one of the two");
	return error_refuse(err, REFUSAL_BYPASS_REFUSED,
			    "%s, so it may turn off %s's own checks, and %s; repair or remove it",
			    findings->problem, vendor->name, policy);
}

int vendor_check_bypass(const struct vendor *vendor, struct request *request, struct error *err)
{
	const struct setting *never = vendor_bypass_ban(request->settings);
	const bool forbidden = never || request->boundary.confinement == CONFINEMENT_NONE;
	struct bypass_findings findings = { .thorough = forbidden };
	struct vendors profiles = { 0 };

	list_push(&profiles, vendor);
	if (forbidden && vendor_relatives(vendor, request, &profiles, err) < 0)
		return -1;
	list_foreach(profile, &profiles)
		if (detect_bypasses(vendor, node_get((*profile)->profile, "bypass"), request,
				    &findings, err) < 0)
			return -1;
	json_object_del(request->gate_record, "bypass");
	if (forbidden && (findings.sources.count || findings.problem))
		return refuse(vendor, &findings, never, err);
	if (findings.sources.count)
		json_object_set_new(detect_gate_record(request), "bypass",
				    json_texts(&findings.sources));
	return 0;
}
