/* Interprets a profile's `permissions`. Runs in the cordon process or a measurement worker. */
#include "adapter/permissions.h"

#include <string.h>
#include <unistd.h>

#include "adapter/command.h"
#include "adapter/detect.h"
#include "adapter/detect_match.h"
#include "adapter/profile.h"
#include "base/text.h"

/* Returns the values that match a list of detectors. The vendor obeys the last. */
static struct strv find_values(struct detect_context *context, const struct node *detectors)
{
	struct strv values = { 0 };

	for (size_t i = 0; detectors && i < detectors->count; i++) {
		const struct match_list seen = detect_find_matches(context, &detectors->at[i]);

		list_foreach(match, &seen)
			if (detect_value_matches(&detectors->at[i], match->value))
				strv_push(&values, match->value);
	}
	return values;
}

static struct detect_context context_of(const struct vendor *vendor, const struct request *request)
{
	struct error ignored; /* The launch itself fails on a seat that has no path. */

	return (struct detect_context){ .vendor = vendor,
					.request = request,
					.seat = detect_home(vendor, request, &ignored),
					.follows_links = true };
}

struct strv permissions_detect(const struct vendor *vendor, const struct request *request)
{
	const struct node *signs = profile_get(vendor, "permissions", "signs");
	struct strv entries = { 0 };

	if (!signs)
		return entries;
	struct detect_context context = context_of(vendor, request);

	for (size_t i = 0; context.seat && i < signs->count; i++) {
		const struct node *sign = &signs->at[i];
		const char *name = profile_text(sign, "name");
		const struct strv values = find_values(&context, node_get(sign, "when"));
		const struct strv choices = profile_list(sign, "one_of");

		if (values.count && !choices.count)
			strv_push(&entries, name);
		else if (values.count && strv_has(&choices, values.at[values.count - 1]))
			strv_push(&entries, mem_printf("%s=%s", name, values.at[values.count - 1]));
	}
	return entries;
}

/* Lists every entry that the profile can give. */
static struct strv possible_entries(const struct vendor *vendor)
{
	const struct node *signs = profile_get(vendor, "permissions", "signs");
	struct strv entries = { 0 };

	for (size_t i = 0; signs && i < signs->count; i++) {
		const char *name = profile_text(&signs->at[i], "name");
		const struct strv choices = profile_list(&signs->at[i], "one_of");

		if (!choices.count)
			strv_push(&entries, name);
		strv_foreach(choice, &choices)
			strv_push(&entries, mem_printf("%s=%s", name, choice));
	}
	return entries;
}

int permissions_select(const struct vendor *vendor, const struct strv *named, struct strv *entries,
		       struct error *err)
{
	const struct strv possible = possible_entries(vendor);

	strv_foreach(entry, named)
		if (!strv_has(&possible, entry))
			return error_usage(err, "%s has no permission named '%.200s'; %s%s",
					   vendor->name, entry,
					   possible.count ? "use " : "its profile names none",
					   possible.count ? text_choices(possible.at) : "");
	*entries = (struct strv){ 0 };
	strv_foreach(entry, &possible)
		if (strv_has(named, entry))
			strv_push(entries, entry);
	return 0;
}

/* The entries may come from the ledger, so one counts only if the profile spells it. */
void permissions_apply(struct command_builder *builder, const struct strv *entries)
{
	const struct node *signs = profile_get(builder->vendor, "permissions", "signs");

	for (size_t i = 0; signs && i < signs->count; i++) {
		const struct node *sign = &signs->at[i];
		const char *name = profile_text(sign, "name"), *value = env_get(entries, name);
		const struct strv choices = profile_list(sign, "one_of");

		if (choices.count ? !value || !strv_has(&choices, value) : !strv_has(entries, name))
			continue;
		env_set(&builder->values, "value", value ? value : "");
		command_apply(builder, node_get(sign, "as"));
	}
}

bool permissions_are_granted(const struct vendor *vendor)
{
	return profile_get(vendor, "permissions", "grant") != NULL;
}

bool permissions_headless(const struct vendor *vendor, const struct request *request)
{
	struct detect_context context = context_of(vendor, request);

	if (!context.seat ||
	    find_values(&context, profile_get(vendor, "permissions", "attended")).count)
		return false;
	return !isatty(STDIN_FILENO) ||
	       find_values(&context, profile_get(vendor, "permissions", "headless")).count;
}

bool permissions_scoped(const struct vendor *vendor, const struct request *request)
{
	struct detect_context context = context_of(vendor, request);

	return context.seat &&
	       find_values(&context, profile_get(vendor, "permissions", "scoped")).count;
}
