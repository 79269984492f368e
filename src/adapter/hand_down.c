/*
 * Turns a grant into the changes under a profile's `sandbox`. Runs in the supervisor or a
 * measurement worker.
 */
#include "adapter/hand_down.h"

#include <unistd.h>

#include "adapter/command.h"
#include "adapter/detect_match.h"
#include "adapter/profile.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/net/allowlist.h"
#include "sandbox/plan/plan.h"

/* A vendor may make files in each directory that it is given, and fail every command if it cannot.
 */
static void choose_directories(const struct policy_grant *grant, const struct boundary *boundary,
			       struct handed_grant *handed)
{
	strv_foreach(path, &grant->paths)
		if (path_is_directory(path) && access(path, W_OK) == 0 && !text_equal(path, "/"))
			strv_push(&handed->directories, path);
		else
			strv_push(&handed->withheld, mem_printf("--write %s", text_quote(path)));
	/* Without a root directory of its own, cordon cannot protect git's hooks in their place. */
	strv_foreach(path, &grant->git_directories)
		if (boundary_has_rootfs(boundary) && access(path, W_OK) == 0)
			strv_push_once(&handed->directories, path);
}

/*
 * Lifting the vendor's block on the network is not `safe` unless cordon has one of its own, nor if
 * the sandbox was set where cordon may not override it.
 */
static void choose_network(const struct policy_grant *grant, bool safe, struct handed_grant *handed)
{
	struct strv flags = { 0 };

	if (grant->ports.count)
		strv_push(&flags, "--host-port");
	if (grant->published.count)
		strv_push(&flags, "--publish");
	if (grant->hosts.count)
		strv_push(&flags, "--allow-net");
	handed->network = safe && flags.count;
	if (!safe)
		strv_extend(&handed->withheld, &flags);
}

struct handed_grant hand_down_choose(const struct vendor *vendor, const struct policy_grant *grant,
				     const struct boundary *boundary, bool fixed)
{
	struct handed_grant handed = { 0 };
	struct allow_list rules = { 0 };
	struct error ignored; /* The launch refuses a malformed rule. */

	choose_directories(grant, boundary, &handed);
	strv_foreach(host, &grant->hosts)
		(void)allow_add(&rules, host, &ignored);
	list_foreach(rule, &rules)
		strv_push_once(&handed.hosts,
			       mem_printf("%s%s", rule->wildcard ? "*." : "", rule->target.host));
	if (profile_get(vendor, "sandbox", "network"))
		choose_network(grant, boundary->egress == EGRESS_WALL && !fixed, &handed);
	return handed;
}

static void apply_each(struct command_builder *builder, const char *key, const struct strv *values)
{
	strv_foreach(value, values) {
		env_set(&builder->values, key, value);
		command_apply(builder, profile_get(builder->vendor, "sandbox", key));
	}
}

/* The list that cordon passes replaces the user's own, so it must begin with their entries. */
static struct strv own_directories(const struct command_builder *builder)
{
	const struct node *detectors = profile_get(builder->vendor, "sandbox", "own_directories");
	struct detect_context context = { builder->vendor, builder->request, builder->seat };
	struct strv directories = { 0 };

	for (size_t i = 0; builder->seat && detectors && i < detectors->count && !directories.count;
	     i++) {
		const struct match_list seen = detect_find_matches(&context, &detectors->at[i]);

		list_foreach(match, &seen)
			if (*match->value == '/' || *match->value == '~')
				strv_push_once(&directories, match->value);
	}
	return directories;
}

static void apply_directories(struct command_builder *builder, const struct strv *handed)
{
	const struct node *all_at_once = profile_get(builder->vendor, "sandbox", "directories");

	if (!all_at_once || !handed->count) {
		apply_each(builder, "directory", handed);
		return;
	}
	struct strv directories = own_directories(builder);

	strv_foreach(directory, handed)
		strv_push_once(&directories, directory);
	auto_json *list = json_texts(&directories);

	env_set(&builder->values, "directories", json_line(list));
	command_apply(builder, all_at_once);
}

void hand_down_apply(struct command_builder *builder, const struct handed_grant *handed)
{
	apply_directories(builder, &handed->directories);
	apply_each(builder, "host", &handed->hosts);
	if (handed->network)
		command_apply(builder, profile_get(builder->vendor, "sandbox", "network"));
}
