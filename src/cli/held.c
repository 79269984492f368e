/* Settles a checkout's private git files outside a run. Runs in the `cordon` process. */
#include "cli/held.h"

#include "base/path.h"
#include "cli/say.h"
#include "sandbox/config/custody.h"
#include "sandbox/git/store.h"

static bool only_remove(const struct git_entries *changes)
{
	list_foreach(change, changes)
		if (change->value.length)
			return false;
	return true;
}

static int settle(struct git_store *store, bool undone, struct error *err)
{
	struct git_entries changes, real;

	if (git_held_list(store, &changes, &real, err) < 0)
		return -1;
	strv_foreach(notice, &store->notices)
		say("%s", notice);
	if (!changes.count)
		return 0;
	if (undone && only_remove(&changes))
		return git_held_decide(store, &changes, true, err);
	say("changes to %s are still held, and later runs use them; `cordon approve` shows them, "
	    "and `cordon approve --discard` drops them",
	    store->path);
	return 0;
}

static void settle_all(const char *workspace, bool undone)
{
	const struct strv agent_writable = custody_agent_writable(NULL);
	struct git_stores stores = { 0 };
	struct error err;

	if (git_store_find(workspace, &agent_writable, &stores, &err) < 0)
		say("cannot check the git settings and hooks of %s: %s", workspace, err.text);
	list_foreach(store, &stores)
		if (path_exists(store->path) && settle(store, undone, &err) < 0)
			say("cannot check %s: %s", store->path, err.text);
}

void held_recover(const char *workspace)
{
	settle_all(workspace, false);
}

void held_after_undo(const char *workspace)
{
	settle_all(workspace, true);
}
