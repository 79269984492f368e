/* Gathers a vendor's installation, policy and evidence for a decision. Runs in the cordon process.
 */
#include "gate/answer.h"

#include "adapter/image.h"
#include "base/host.h"
#include "base/path.h"
#include "gate/below_floor.h"
#include "gate/exposure.h"
#include "gate/sections.h"
#include "measure/measure.h"
#include "measure/remedy.h"
#include "sandbox/config/custody.h"
#include "secrets/secrets.h"

/* What `cordon run` would find in this directory, for the vendor's command with no arguments. */
struct inspection {
	struct request request;
	struct installed installed;
	struct vendor_sandbox_state sandbox_state;
};

static int inspect(struct inspection *found, struct error *err)
{
	struct installed *installed = &found->installed;
	const struct vendor *vendor = installed->vendor;
	struct request *request = &found->request;

	if (settings_number(request->settings, &opt_vendor_sandbox, SANDBOX_AUTO) == SANDBOX_ON &&
	    !vendor->has_sandbox)
		return error_usage(err, "%s has no sandbox of its own; drop --vendor-sandbox on",
				   vendor->name);
	if (vendor_locate(vendor, NULL, request->workdir, &installed->installation, err) < 0) {
		installed->missing = !installed->installation.program;
		if (!installed->missing)
			return -1;
	}
	vendor = installed->vendor = vendor_for_version(vendor, installed->installation.version);
	request->agent_writable = custody_agent_writable(request->settings);
	strv_push(&request->argv, vendor->command ? vendor->command : vendor->name);
	if (vendor_detect_sandbox(vendor, request, &found->sandbox_state, err) < 0)
		return -1;
	return image_settle(&request->settings, vendor, &installed->installation, err);
}

/*
 * Adapts a copy of the request as a launch would. The configuration can forbid a bypass flag that
 * the agent needs, or a key that it would hold: `*refusal` is then what a run would be told.
 */
static struct request adapted(const struct inspection *found, bool sandbox, const char **refusal)
{
	const struct installed *installed = &found->installed;
	const struct vendor *vendor = installed->vendor;
	struct request request = { .settings = found->request.settings,
				   .workdir = found->request.workdir,
				   .agent_writable = found->request.agent_writable };
	struct error err = { 0 };

	request.boundary.egress =
		(enum egress)settings_number(request.settings, &opt_egress, EGRESS_WALL);
	strv_extend(&request.argv, &found->request.argv);
	if (vendor->command && !installed->missing &&
	    vendor_adapt_run(vendor, &installed->installation, &found->sandbox_state, sandbox,
			     &request, &err) == 0 &&
	    secrets_foresee(vendor, &request, &err) == 0)
		vendor_check_bypass(vendor, &request, &err);
	*refusal =
		err.refusal == REFUSAL_BYPASS_REFUSED || err.refusal == REFUSAL_SECRET_UNPROTECTED
			? mem_printf("a run is refused: %s: %s", refusal_name(err.refusal),
				     err.text)
			: NULL;
	request.settings = found->request.settings;
	request.adaptation.vendor = vendor->command ? vendor->name : NULL;
	strv_foreach(host, &vendor->hosts)
		strv_push_once(&request.adaptation.hosts, host);
	return request;
}

static int read_policy(const struct inspection *found, struct effective_policy *policy,
		       struct error *err)
{
	const struct vendor *vendor = found->installed.vendor;
	const char *refusals[2];
	const struct request requests[] = { adapted(found, false, &refusals[0]),
					    adapted(found, true, &refusals[1]) };
	const struct request *request = &requests[found->sandbox_state.sandbox];

	if (effective_read(request, policy, err) < 0)
		return -1;
	const char *below = below_floor(vendor, request);

	if (below)
		policy_add(&policy->findings, FINDING_BELOW_FLOOR, below, "the floor");
	for (size_t on = 0; on < COUNT(refusals); on++)
		if (refusals[on])
			policy_add(&policy->findings, FINDING_REFUSAL, refusals[on],
				   on ? "on" : "off");
	if (node_get(vendor->profile, "keys"))
		policy_add(&policy->findings, FINDING_HAS_KEY, vendor->name, "its profile");
	list_foreach(key, &request->held_keys)
		policy_add(&policy->findings, FINDING_VARIABLE, key->name, key->reason);
	exposure_find(request, policy);
	return 0;
}

/* Returns what must be put right before `cordon measure` would start the vendor, or NULL. */
static const char *obstacle_to_measuring(const struct inspection *found)
{
	const struct installed *installed = &found->installed;
	const struct subject subject = { installed->vendor, installed->installation };
	struct error err = { 0 };

	if (installed->missing)
		return mem_printf("install %s, or add its directory to PATH",
				  installed->vendor->command);
	if (subject_check_custody(&subject, &found->request.agent_writable, &err) < 0)
		return mem_printf("a measurement would be refused: %s: %s",
				  refusal_name(err.refusal), err.text);
	return NULL;
}

/*
 * An approver asks about the machine and the configuration, from whichever directory. So a
 * measurement that differs only in whether the workspace is a repository still answers, and the
 * claim says so. That does not hold under `gate: require`, which would refuse the run.
 */
static int answer_across_repository(struct decision_query query, const struct settings *settings,
				    struct decision_report *report, struct error *err)
{
	const struct cell *exact = &report->lookup.cell;
	struct decision_report other;

	if (report->lookup.decision != DECISION_UNKNOWN || report->lookup.collided.id ||
	    (exact->id && !exact->stale && exact->finished) ||
	    settings_number(settings, &opt_gate, GATE_MEASURE) == GATE_REQUIRE)
		return 0;
	query.key.policy.repository = !query.key.policy.repository;
	if (decision_report_make(&query, &other, err) < 0)
		return -1;
	if (!other.lookup.cell.id || other.lookup.cell.stale)
		return 0;
	*report = other;
	if (!report->objection)
		report->claims[CLAIM_VENDOR].text = mem_printf(
			"%s; that was %s a git repository, so a run here measures again first",
			report->claims[CLAIM_VENDOR].text,
			query.key.policy.repository ? "inside" : "outside");
	return 0;
}

int answer_here(const struct settings *settings, const struct vendor *vendor,
		struct vendor_answer *answer, struct error *err)
{
	struct inspection found = { .request = { .settings = settings,
						 .workdir = path_current(err) },
				    .installed.vendor = vendor };
	struct decision_report *report = &answer->report;

	*answer = (struct vendor_answer){ host_machine_name(), vendor->command };
	if (!found.request.workdir ||
	    gate_sections_apply(&found.request.settings, vendor, NULL, err) < 0 ||
	    secrets_allow_hosts(&found.request, err) < 0 || inspect(&found, err) < 0 ||
	    read_policy(&found, &answer->policy, err) < 0)
		return -1;
	struct decision_query query =
		decision_query_here(&found.installed, found.request.settings, &found.sandbox_state);

	query.key.policy = policy_shape_of(found.installed.vendor, &found.request);
	query.policy = &answer->policy;
	if (decision_report_make(&query, report, err) < 0 ||
	    answer_across_repository(query, found.request.settings, report, err) < 0)
		return -1;
	if (report->decision == DECISION_UNKNOWN) {
		const char *obstacle = obstacle_to_measuring(&found);

		report->obstacle = obstacle ? obstacle : report->obstacle;
	}
	if (found.installed.missing && !report->lookup.cell.id && !report->objection)
		report->claims[CLAIM_VENDOR].text =
			mem_printf("%s is not on PATH", vendor->command);
	return remedy_renew(&report->lookup.cell, err);
}
