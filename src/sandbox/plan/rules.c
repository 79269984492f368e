/* Adds rules to a plan, and reduces them to those that matter. Runs in the supervisor. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/floor.h"
#include "sandbox/config/writable.h"
#include "sandbox/plan/builder.h"

const char *const access_names[] = { "read", "write", "pin", "protect", "hide", NULL };

struct rule *rules_add(struct plan_builder *builder, enum access access, const char *real,
		       struct origin origin)
{
	struct rules *rules = &builder->plan->rules;
	struct stat status;

	if (lstat(real, &status) < 0)
		return NULL;
	const mode_t open = S_ISDIR(status.st_mode) ? S_IROTH | S_IXOTH : S_IROTH;
	const bool device = S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode);
	/*
	 * A path that everyone can read needs no idmapped mount, so files in it that only root can
	 * read stay closed to root's command.
	 */
	const bool needs_owner = access == ACCESS_WRITE ||
				 (access == ACCESS_READ && (status.st_mode & open) != open);

	list_push(rules,
		  (struct rule){
			  .access = access,
			  .path = real,
			  .origin = origin,
			  .as_owner = builder->plan->identity.host_uid && needs_owner && !device,
			  .mode = status.st_mode,
			  .uid = status.st_uid,
			  .gid = status.st_gid,
			  .inode = status.st_ino,
		  });
	if (access == ACCESS_WRITE)
		strv_push_once(&builder->writable, real);
	return &rules->at[rules->count - 1];
}

void rules_add_owned(struct plan_builder *builder, const char *real, struct origin origin)
{
	struct rule *rule = rules_add(builder, ACCESS_READ, real, origin);

	if (rule)
		rule->as_owner = builder->plan->identity.host_uid != 0;
}

const struct path_link *rules_find_untrusted_link(const struct plan_builder *builder,
						  const struct path_links *links)
{
	list_foreach(link, links)
		if (path_within_any(link->path, &builder->writable) || writable_may_have_made(link))
			return link;
	return NULL;
}

bool rules_agent_could_write(const struct plan_builder *builder, const char *path)
{
	return custody_is_exposed(path, &builder->writable);
}

void rules_keep_links(struct plan_builder *builder, const struct path_links *links)
{
	list_foreach(link, links) {
		bool known = false;

		list_foreach(kept, &builder->plan->links)
			known = known || strcmp(kept->path, link->path) == 0;
		if (!known)
			list_push(&builder->plan->links, *link);
	}
}

static bool is_hidden(const struct plan_builder *builder, const char *real)
{
	list_foreach(rule, &builder->plan->rules)
		if (rule->access == ACCESS_HIDE && path_within(real, rule->path))
			return true;
	return false;
}

bool rules_grant_already(const struct plan_builder *builder, enum access access, const char *real)
{
	list_foreach(rule, &builder->plan->rules)
		if (rule->access >= access && rule->access <= ACCESS_WRITE &&
		    path_within(real, rule->path))
			return !is_hidden(builder, real);
	return false;
}

void rules_add_system(struct plan_builder *builder, const char *const *trees)
{
	for (const char *const *tree = trees; *tree; tree++) {
		struct path_links links = { 0 };
		const char *real = path_resolve(*tree, &links);
		struct rule *rule =
			real && !is_hidden(builder, real) &&
					!rules_find_untrusted_link(builder, &links)
				? rules_add(builder, ACCESS_READ, real,
					    (struct origin){ ORIGIN_SYSTEM_TREE, "system" })
				: NULL;

		if (!rule)
			continue;
		rule->as_owner = false;
		rules_keep_links(builder, &links);
	}
}

/*
 * An untrusted link grants nothing, but still works in the run if its target is granted anyway. The
 * user is told of the first link that is passed over because of an earlier run, since the same
 * command worked before that run.
 */
static void pass_over_link(struct plan_builder *builder, const struct path_link *untrusted,
			   const struct path_links *links, const char *real)
{
	if (rules_grant_already(builder, ACCESS_READ, real)) {
		rules_keep_links(builder, links);
	} else if (!builder->told_of_link &&
		   !path_within_any(untrusted->path, &builder->writable)) {
		builder->told_of_link = true;
		strv_push(&builder->plan->notes,
			  mem_printf("not following the link %s, which an earlier run could have "
				     "made (see `cordon writable list`)",
				     untrusted->path));
	}
}

bool rule_is_program(mode_t mode)
{
	return S_ISREG(mode) && mode & (S_IXUSR | S_IXGRP | S_IXOTH);
}

/*
 * Variables such as PATH choose what cordon grants unasked, so the floor's ceiling on reading holds
 * for those paths too. It leaves alone a program, the agent's installation and the ssh relay.
 */
static bool is_above_ceiling(const struct plan_builder *builder, const char *path, const char *real,
			     struct origin origin)
{
	struct stat status;

	if (floor_allows_reading(builder->settings, real) ||
	    rules_grant_already(builder, ACCESS_READ, real) || stat(real, &status) < 0 ||
	    rule_is_program(status.st_mode))
		return false;
	return origin.kind != ORIGIN_VENDOR ||
	       !(S_ISSOCK(status.st_mode) || strv_has(&builder->request->adaptation.files, path));
}

const char *rules_add_read_if_safe(struct plan_builder *builder, const char *path,
				   struct origin origin)
{
	struct path_links links = { 0 };
	const char *real = path_resolve(path, &links);

	if (!real || path_within(builder->home, real) || is_hidden(builder, real) ||
	    path_within_any(real, &builder->request->masks))
		return NULL;
	const struct path_link *untrusted = rules_find_untrusted_link(builder, &links);

	if (untrusted) {
		pass_over_link(builder, untrusted, &links, real);
		return NULL;
	}
	if (is_above_ceiling(builder, path, real, origin)) {
		plan_leave_out(builder->plan, real,
			       mem_printf("%s does not let a run read it",
					  floor_get(builder->settings, FLOOR_READ)->place),
			       true);
		return NULL;
	}
	rules_keep_links(builder, &links);
	rules_add(builder, ACCESS_READ, real, origin);
	return real;
}

bool rules_restrict(struct plan_builder *builder, enum access access, const char *path,
		    struct origin origin, const char *gap)
{
	struct path_links links = { 0 };
	const char *real = path_resolve(path, &links);
	struct rule *rule;

	if (!real)
		inspect_failed(builder, path, errno);
	list_foreach(link, &links)
		if ((rule = rules_add(builder, ACCESS_PIN, link->path, origin)))
			rule->gap = gap;
	rule = real ? rules_add(builder, access, real, origin) : NULL;
	if (rule)
		rule->gap = gap;
	return rule != NULL;
}

/*
 * Sorts parents first. Among the rules for one path the winning access comes first, and a rule that
 * was asked for comes before a default.
 */
static int compare(const void *left, const void *right)
{
	const struct rule *a = left, *b = right;
	const int order = strcmp(a->path, b->path);

	if (order || a->access != b->access)
		return order ? order : (int)b->access - (int)a->access;
	if (a->as_owner != b->as_owner)
		return a->as_owner ? -1 : 1;
	return !a->gap == !b->gap ? strcmp(a->origin.label, b->origin.label) : a->gap ? 1 : -1;
}

/* Whether `rule` changes anything beneath the rules that `plan` has kept. */
static bool matters(const struct plan *plan, const struct rule *rule)
{
	const struct rule *above = plan_rule_above(plan, rule->path), *owner = above;

	/* A pin keeps the owner of the mount that it lies in. */
	while (owner && owner->access == ACCESS_PIN)
		owner = plan_rule_above(plan, owner->path);
	const bool other_owner =
		owner && rule->as_owner && (!owner->as_owner || rule->uid != owner->uid);

	switch (rule->access) {
	case ACCESS_READ:
		return !above || above->access == ACCESS_HIDE ||
		       (other_owner && !rule_is_writable(above));
	case ACCESS_WRITE:
		return !rule_is_writable(above) || other_owner;
	case ACCESS_PIN:
	case ACCESS_PROTECT:
		return rule_is_writable(above);
	case ACCESS_HIDE:
		return above && above->access != ACCESS_HIDE;
	}
	return true;
}

void rules_sort(struct rules *rules)
{
	qsort(rules->at, rules->count, sizeof(*rules->at), compare);
	rules->sorted = rules->count;
}

static void reduce(struct plan *plan)
{
	const struct rules all = plan->rules;
	const char *decided = NULL;

	rules_sort(&plan->rules);
	plan->rules = (struct rules){ 0 };
	list_foreach(rule, &all) {
		if (text_equal(rule->path, decided))
			continue;
		const bool kept = matters(plan, rule);

		/*
		 * If a path is both protected and granted for writing, the protection wins even
		 * though no writable rule lies above it.
		 */
		const bool granted_too = rule + 1 < all.at + all.count &&
					 text_equal(rule[1].path, rule->path) &&
					 rule[1].access == ACCESS_WRITE;

		if (kept || (rule->access == ACCESS_PROTECT && granted_too))
			list_push(&plan->rules, *rule);
		plan->rules.sorted = plan->rules.count;
		if (kept || rule->access == ACCESS_HIDE ||
		    (rule->access == ACCESS_PROTECT && granted_too))
			decided = rule->path;
	}
}

/*
 * Adds rules for the directories between `above` and `rule`. Each directory above a restriction is
 * pinned, or the run could rename it and make an unrestricted one in its place. Also, root's
 * command cannot pass through a directory that is closed to others on its way to a grant. Such a
 * directory is hidden, which puts a passable tmpfs there; the command could not have read it
 * anyway.
 */
static void secure_parents(struct plan_builder *builder, const struct rule *rule,
			   const struct rule *above)
{
	const bool pin = rule_is_writable(above) && rule->access > ACCESS_WRITE;
	const bool open = builder->plan->identity.host_uid && above->access == ACCESS_READ &&
			  !above->as_owner;
	struct stat status;

	for (const char *at = path_parent(rule->path);
	     (pin || open) && path_within(at, above->path); at = path_parent(at)) {
		const bool top = strcmp(at, above->path) == 0;
		struct rule *added = NULL;

		if (pin && !top)
			added = rules_add(builder, ACCESS_PIN, at, rule->origin);
		else if (open && lstat(at, &status) == 0 && !(status.st_mode & S_IXOTH))
			added = rules_add(builder, ACCESS_HIDE, at,
					  origin_cordon("closed to others"));
		if (added)
			added->gap = rule->gap;
		if (top)
			break;
	}
}

int rules_normalize(struct plan_builder *builder)
{
	struct plan *plan = builder->plan;

	if (plan->rules.count > RULE_LIMIT)
		return error_set(builder->err,
				 "the grant has more than the limit of %d rules; work in "
				 "a smaller repository, or name fewer paths",
				 RULE_LIMIT);
	if (!plan->rules.count)
		return 0;
	struct plan settled = *plan;

	reduce(&settled);
	list_foreach(rule, &settled.rules) {
		const struct rule *above = plan_rule_above(&settled, rule->path);

		if (above)
			secure_parents(builder, rule, above);
	}
	reduce(plan);
	return 0;
}
