/* Works out from a profile's `sandbox.signs` whether the vendor's own sandbox would be on. Runs in
 * the supervisor, before the launch. */
#include "adapter/detect.h"
#include "adapter/detect_match.h"
#include "adapter/profile.h"
#include "base/text.h"

/*
 * Tells whether `value` turns the vendor's sandbox on. A value that matches the detector has the
 * meaning in its `means` key, "on" by default. Any other value has the opposite meaning.
 */
static bool means_on(const struct node *detector, const char *value)
{
	return detect_value_matches(detector, value) !=
	       text_equal(profile_text(detector, "means"), "off");
}

/* A detector with `means: unknown` shows that the vendor reads settings that cordon cannot see. */
static bool means_unknown(const struct node *detector)
{
	return text_equal(profile_text(detector, "means"), "unknown");
}

/* Returns how many words at `index` would set the vendor's sandbox to the opposite of `sandbox`. */
static size_t contrary_at(const struct node *detectors, const struct strv *argv, size_t index,
			  bool sandbox)
{
	list_foreach(detector, detectors) {
		const struct strv switches = profile_list(detector, "switch");
		const struct strv flags = profile_list(detector, "flag");
		const char *value = "true";
		const size_t words = detect_is_switch(argv->at[index], &switches)
					     ? 1
					     : detect_flag_at(argv, index, &flags, &value);

		if (words && !node_get(detector, "key") && !means_unknown(detector) &&
		    means_on(detector, value) != sandbox)
			return words;
	}
	return 0;
}

struct strv detect_drop_contrary(const struct vendor *vendor, const struct strv *argv, bool sandbox)
{
	const struct node *detectors = profile_get(vendor, "sandbox", "signs");
	const size_t end = detect_options_end(argv);
	struct strv kept = { 0 };

	for (size_t i = 0; i < argv->count;) {
		const size_t dropped =
			detectors && i && i < end ? contrary_at(detectors, argv, i, sandbox) : 0;

		if (!dropped)
			strv_push(&kept, argv->at[i++]);
		i += dropped;
	}
	return kept;
}

/*
 * Records the state that `match` implies, and returns false if the match is to be ignored. A
 * workspace is untrusted, so a file in it may turn the vendor's sandbox on, but may turn it off
 * only when cordon cannot override that file.
 */
static bool record_match(const struct node *detector, const struct match *match,
			 struct vendor_sandbox_state *sandbox_state)
{
	const bool on = means_on(detector, match->value);
	const bool fixed = text_equal(profile_text(detector, "fixed"), "true");

	if (match->in_workspace && !on && !fixed) {
		sandbox_state->overruled = match->source;
		return false;
	}
	sandbox_state->sandbox = on;
	sandbox_state->source = match->source;
	sandbox_state->in_workspace = match->in_workspace;
	sandbox_state->fixed = fixed;
	return true;
}

int vendor_detect_sandbox(const struct vendor *vendor, const struct request *request,
			  struct vendor_sandbox_state *sandbox_state, struct error *err)
{
	const struct node *own = node_get(vendor->profile, "sandbox"),
			  *detectors = node_get(own, "signs");
	const struct strv subcommands = profile_list(vendor->profile, "subcommands");
	struct detect_context context = { vendor, request, detect_seat(vendor, request, err) };

	*sandbox_state =
		(struct vendor_sandbox_state){ text_equal(profile_text(own, "default"), "on") };
	if (!context.seat)
		return -1;
	for (size_t i = 0; detectors && i < detectors->count; i++) {
		const struct match_list seen = detect_find_matches(&context, &detectors->at[i]);

		if (means_unknown(&detectors->at[i]))
			context.unreadable |= seen.count > 0;
		else if (seen.count &&
			 record_match(&detectors->at[i], &seen.at[seen.count - 1], sandbox_state))
			break;
	}
	sandbox_state->unreadable = context.unreadable;
	sandbox_state->is_subcommand =
		request->argv.count > 1 && strv_has(&subcommands, request->argv.at[1]);
	if (!sandbox_state->sandbox)
		sandbox_state->overruled = NULL;
	return 0;
}
