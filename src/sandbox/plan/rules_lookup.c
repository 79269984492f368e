/* Finds the rule that applies to a path. Runs in the supervisor and in init. */
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "sandbox/plan/plan.h"

/* Returns the last of the sorted rules whose path is the first `length` bytes of `path`, or NULL.
 */
static const struct rule *find_sorted(const struct rules *rules, const char *path, size_t length)
{
	const struct rule *found = NULL;

	for (size_t low = 0, high = rules->sorted; low < high;) {
		const size_t middle = low + (high - low) / 2;
		const char *other = rules->at[middle].path;
		const int order = strncmp(other, path, length);

		if (order > 0 || (order == 0 && other[length])) {
			high = middle;
			continue;
		}
		found = order == 0 ? &rules->at[middle] : NULL;
		low = middle + 1;
	}
	return found;
}

/* A launch asks this about every rule, so it must not read every rule for each answer. */
const struct rule *plan_rule_for(const struct plan *plan, const char *path)
{
	const struct rules *rules = &plan->rules;
	const struct rule *rule = NULL;

	for (size_t i = rules->count; i > rules->sorted; i--)
		if (path_within(path, rules->at[i - 1].path))
			return &rules->at[i - 1];
	for (size_t length = strlen(path); length && !rule; length--)
		if (!path[length] || path[length] == '/' || (length == 1 && *path == '/'))
			rule = find_sorted(rules, path, length);
	return rule;
}

bool plan_shows(const struct plan *plan, const char *path)
{
	const struct rule *rule = plan_rule_for(plan, path);

	return rule && rule->access != ACCESS_HIDE;
}

const struct rule *plan_rule_above(const struct plan *plan, const char *path)
{
	return strcmp(path, "/") == 0 ? NULL : plan_rule_for(plan, path_parent(path));
}

bool plan_needs_mount_point(const struct plan *plan, const char *path)
{
	const struct rule *above = plan_rule_above(plan, path);

	return !above || above->access == ACCESS_HIDE;
}

bool plan_is_in_seat(const struct plan *plan, const char *path)
{
	const struct rule *above = plan_rule_above(plan, path);

	return above && above->arranges_home && above->source;
}

const struct rule *rule_mounted(const struct rule *rule)
{
	return rule->source ? rule->source : rule;
}

bool rule_is_empty_directory(const struct rule *rule)
{
	return rule->access == ACCESS_HIDE && S_ISDIR(rule->mode) && !rule->source;
}

bool rule_is_writable(const struct rule *rule)
{
	return rule && (rule->access == ACCESS_WRITE || rule->access == ACCESS_PIN);
}
