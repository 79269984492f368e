/* Takes and loads the two listings of a run. Runs in the `cordon` process. */
#include "checkpoint/checkpoint.h"

#include <errno.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/text.h"
#include "checkpoint/contents.h"

static bool is_git_grant(const struct rule *rule)
{
	return rule->access == ACCESS_WRITE && rule->origin.kind == ORIGIN_CORDON &&
	       text_equal(rule->origin.label, "git");
}

/* Whether a rule lets the run write a git directory that the workspace uses. */
static bool is_git_directory(const struct plan *plan, const struct rule *rule)
{
	return is_git_grant(rule) ||
	       (rule_is_writable(rule) && text_equal(path_name(rule->path), ".git") &&
		path_within(plan->workdir, path_parent(rule->path)));
}

struct scope checkpoint_scope(const struct plan *plan)
{
	const char *state = path_resolve(dirs()->state, NULL);
	struct scope scope = { .workspace = plan->workdir };

	if (text_equal(plan->workdir, "/") ||
	    (plan->boundary.confinement != CONFINEMENT_NONE &&
	     !rule_is_writable(plan_rule_for(plan, plan->workdir))))
		return scope;
	strv_push(&scope.roots, plan->workdir);
	/* The rules are sorted, so a root is found before whatever lies beneath it. */
	list_foreach(rule, &plan->rules) {
		const bool covered = path_within_any(rule->path, &scope.roots);

		if (!covered && is_git_directory(plan, rule) &&
		    !path_within(plan->workdir, rule->path))
			strv_push(&scope.roots, rule->path);
		if (covered && rule->access == ACCESS_HIDE && !rule->arranges_home)
			strv_push(&scope.hidden, rule->path);
	}
	if (state && path_within_any(state, &scope.roots))
		strv_push_once(&scope.hidden, state);
	return scope;
}

/*
 * A run whose supervisor was killed has no second listing. The next checkpoint's first listing
 * becomes that, so that later work is not taken for the killed run's.
 */
static void close_killed_runs(const struct checkpoint *checkpoint)
{
	const struct store *store = &checkpoint->store;
	const struct strv ids = store_ids(store->directory);
	struct error ignored;

	strv_foreach(id, &ids)
		if (!path_exists(store_path(store, id, STORE_AFTER)) && store_run_is(id, "cut"))
			store_save(store, id, STORE_AFTER, &checkpoint->before, &ignored);
}

int checkpoint_begin(struct checkpoint *checkpoint, const char *id, const struct scope *scope,
		     struct error *err)
{
	auto_store struct store store = { .lock = -1 };
	const bool opened = store_open(&store, scope->workspace, err) == 0;
	const struct listing previous = opened ? store_newest(&store) : (struct listing){ 0 };

	*checkpoint = (struct checkpoint){ .id = id,
					   .store.lock = -1,
					   .before = listing_take(scope, previous.count) };
	if (!opened)
		return -1;
	checkpoint->store.directory = store.directory;
	if (contents_store(&store, &checkpoint->before, &previous, &contents_limits, err) < 0)
		return -1;
	close_killed_runs(checkpoint);
	checkpoint->stored = store_save(&store, id, STORE_BEFORE, &checkpoint->before, err) == 0;
	return checkpoint->stored ? 0 : -1;
}

int checkpoint_end(struct checkpoint *checkpoint, struct error *err)
{
	auto_store struct store store = { .lock = -1 };

	checkpoint->after = listing_take(&checkpoint->before.scope, checkpoint->before.count);
	if (!checkpoint->stored)
		return 0;
	if (store_open(&store, checkpoint->before.scope.workspace, err) < 0 ||
	    contents_store(&store, &checkpoint->after, &checkpoint->before, &contents_limits, err) <
		    0)
		return -1;
	return store_save(&store, checkpoint->id, STORE_AFTER, &checkpoint->after, err);
}

void checkpoint_discard(const struct checkpoint *checkpoint)
{
	if (checkpoint->stored)
		unlink(store_path(&checkpoint->store, checkpoint->id, STORE_BEFORE));
}

int checkpoint_present(const struct checkpoint *checkpoint, struct listing *now, struct error *err)
{
	const struct listing previous = store_newest(&checkpoint->store);

	*now = listing_take(&checkpoint->before.scope, previous.count);
	return contents_store(&checkpoint->store, now, &previous, &contents_limits, err);
}

int checkpoint_load(struct checkpoint *checkpoint, const char *id, struct error *err)
{
	*checkpoint = (struct checkpoint){ .id = id, .store.lock = -1, .stored = true };
	const int found = store_open_for(&checkpoint->store, id, err);

	if (found <= 0)
		return found;
	if (store_load(&checkpoint->store, id, STORE_BEFORE, &checkpoint->before, err) < 0)
		return -1;
	if (store_load(&checkpoint->store, id, STORE_AFTER, &checkpoint->after, err) == 0)
		return 1;
	checkpoint->open_ended = err->errnum == ENOENT;
	if (!checkpoint->open_ended || checkpoint_present(checkpoint, &checkpoint->after, err) < 0)
		return -1;
	return 1;
}
