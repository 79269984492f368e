/*
 * Arranges that a command's name means the real program inside a run, and not a shim that would
 * start cordon again: see sandbox/config/shims.h. Runs in the supervisor.
 */
#include <string.h>

#include "base/text.h"
#include "sandbox/config/shims.h"
#include "sandbox/plan/builder.h"

static const char *search_of(const struct plan *plan)
{
	return env_get(&plan->env, "PATH");
}

/* Replaces the value alone, so that the variable keeps its origin. */
static void set_search(struct plan *plan, const struct strv *entries)
{
	env_set(&plan->env, "PATH", entries->count ? strv_join(entries, ":") : "/usr/bin:/bin");
}

static void drop_own_directory(struct plan *plan)
{
	const char *own = path_resolve(shims_directory(), NULL);
	const struct strv entries = strv_split(own ? search_of(plan) : NULL, ':');
	struct strv kept = { 0 };

	strv_foreach(entry, &entries)
		if (*entry != '/' || !text_equal(path_resolve(entry, NULL), own))
			strv_push(&kept, entry);
	if (kept.count != entries.count)
		set_search(plan, &kept);
}

/* Moves the entry of PATH that holds `real` ahead of the one that holds `shim`. */
static void overtake(struct plan *plan, const char *shim, const char *real)
{
	const struct strv entries = strv_split(search_of(plan), ':');
	struct strv moved = { 0 };

	strv_foreach(entry, &entries) {
		if (text_equal(path_search(path_name(shim), entry, plan->workdir), shim))
			strv_push_once(&moved, path_parent(real));
		strv_push_once(&moved, entry);
	}
	set_search(plan, &moved);
	strv_push(&plan->notes, mem_printf("%s comes earlier on the run's PATH, because %s would "
					   "start cordon again",
					   path_parent(real), shim));
}

/*
 * A user's shim shares its directory with other programs, so the shim alone is hidden. The order of
 * PATH changes only where that cannot be done, or where the shim is among the run's own files.
 */
static void pass_shims(struct plan_builder *builder, const char *name)
{
	struct plan *plan = builder->plan;
	const char *first = path_search(name, search_of(plan), plan->workdir);
	const char *real = first && shims_recognise(first)
				   ? shims_search_past(name, search_of(plan), plan->workdir)
				   : NULL;

	if (!real || text_equal(real, first))
		return;
	const struct strv entries = strv_split(search_of(plan), ':');
	struct strv shims = { 0 };
	bool can_hide = plan_has_rootfs(plan), reached = false;

	strv_foreach(entry, &entries) {
		const char *found = path_search(name, entry, plan->workdir);
		const char *file = found ? path_resolve(found, NULL) : NULL;

		reached = reached || text_equal(found, real);
		if (!file || reached)
			continue;
		can_hide = can_hide && !path_within_any(file, &builder->writable);
		strv_push(&shims, file);
	}
	if (!can_hide || !reached) {
		overtake(plan, first, real);
		return;
	}
	strv_foreach(shim, &shims)
		rules_add(builder, ACCESS_HIDE, shim, origin_cordon("a shim"));
}

int search_path_prepare(struct plan_builder *builder)
{
	struct plan *plan = builder->plan;
	const char *command = *builder->request->argv.at;
	const char *found = path_search(command, search_of(plan), plan->workdir);
	struct strv names = { 0 };

	if (found && !shims_search_past(command, search_of(plan), plan->workdir))
		return error_set(builder->err,
				 "%s only starts cordon again, and the real %s is not on PATH; "
				 "install it, or add its directory to PATH",
				 found, path_name(found));
	drop_own_directory(plan);
	strv_push(&names, path_name(command));
	strv_foreach(name, &builder->request->commands)
		strv_push_once(&names, name);
	strv_foreach(name, &names)
		pass_shims(builder, name);
	plan_set_env(plan, SHIMS_DEPTH_VARIABLE, mem_printf("%d", shims_depth() + 1),
		     origin_cordon("cordon"));
	return 0;
}
