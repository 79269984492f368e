/* Applies the bypass policy to what the profiles' detectors find. Runs in the supervisor. */
#include "adapter/detect.h"
#include "adapter/detect_match.h"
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

/* Spells the argument that satisfies an entry of `bypass_unless`. */
static const char *spell_safeguard(const struct node *safeguard)
{
	const struct strv flags =
		profile_list(safeguard, node_get(safeguard, "flag") ? "flag" : "switch");
	const struct strv values = profile_list(safeguard, "value");
	const char *flag = flags.count ? *flags.at : "";

	return values.count ? mem_printf("%s %s", flag, *values.at) : flag;
}

/*
 * Appends to `missing` each argument in the profile's `bypass_unless` that the command lacks. Only
 * the last use of a flag counts. A subcommand starts no agent, and so needs none.
 */
static void find_missing_safeguards(const struct vendor *vendor, const struct request *request,
				    struct strv *missing)
{
	const struct node *safeguards = node_get(vendor->profile, "bypass_unless");
	const struct strv subcommands = profile_list(vendor->profile, "subcommands");
	struct detect_context context = { vendor, request };

	if (!safeguards || (request->argv.count > 1 && strv_has(&subcommands, request->argv.at[1])))
		return;
	list_foreach(safeguard, safeguards) {
		const struct match_list seen = detect_find_matches(&context, safeguard);

		if (!seen.count || !detect_value_matches(safeguard, seen.at[seen.count - 1].value))
			strv_push_once(missing, spell_safeguard(safeguard));
	}
}

static int refuse(const struct vendor *vendor, const struct bypass_findings *findings,
		  const struct strv *missing, const struct setting *never, struct error *err)
{
	const char *policy = never ? mem_printf("bypass is `never` (%s)", never->origin.label)
				   : "--confinement none puts no boundary in their place";

	if (findings->sources.count)
		return error_refuse(err, REFUSAL_BYPASS_REFUSED,
				    "%s turns off %s's own checks, and %s; %s",
				    *findings->sources.at, vendor->name, policy,
				    never ? "launch without it" : "drop one of the two");
	if (missing->count)
		return error_refuse(
			err, REFUSAL_BYPASS_REFUSED,
			"%s's own checks are off unless it is given `%s`, and %s; add that",
			vendor->name, *missing->at, policy);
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
	struct strv missing = { 0 };

	list_push(&profiles, vendor);
	if (forbidden && vendor_relatives(vendor, request, &profiles, err) < 0)
		return -1;
	list_foreach(profile, &profiles) {
		find_missing_safeguards(*profile, request, &missing);
		if (detect_bypasses(vendor, node_get((*profile)->profile, "bypass"), request,
				    &findings, err) < 0)
			return -1;
	}
	json_object_del(request->gate_record, "bypass");
	if (forbidden && (findings.sources.count || missing.count || findings.problem))
		return refuse(vendor, &findings, &missing, never, err);
	strv_foreach(flag, &missing)
		strv_push(&findings.sources, mem_printf("no %s", flag));
	if (findings.sources.count)
		json_object_set_new(detect_gate_record(request), "bypass",
				    json_texts(&findings.sources));
	return 0;
}
