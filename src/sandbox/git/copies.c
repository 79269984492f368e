/* Connects a launch to the stores of its repository. Runs in the supervisor. */
#include "sandbox/git/copies.h"

#include <sys/stat.h>

#include "base/fd.h"
#include "base/text.h"

/* Each copy holds a descriptor. The paths of further submodules stay read-only. */
enum { COPY_LIMIT = 200, NAMES_SHOWN = 4 };

/* Returns the rule that protects `path` only as git's, with no other rule beneath it; or NULL. */
static struct rule *own_rule(const struct plan *plan, const char *path)
{
	struct rule *found = NULL;

	list_foreach(rule, &plan->rules) {
		if (!path_within(rule->path, path))
			continue;
		if (found || !text_equal(rule->path, path) || rule->access != ACCESS_PROTECT ||
		    !rule->gap)
			return NULL;
		found = rule;
	}
	return found;
}

static int mount_copy(const struct plan *plan, struct rule *rule, const char *copy,
		      struct error *err)
{
	struct rule *source = mem_alloc(sizeof(*source));
	const char *real = path_resolve(copy, NULL);
	struct stat status;

	if (!real || lstat(real, &status) < 0)
		return error_sys(err, "lstat", copy);
	*source = (struct rule){ .access = ACCESS_WRITE,
				 .path = real,
				 .origin = origin_cordon("private copy for git"),
				 .as_owner = plan->identity.host_uid != 0,
				 .mode = status.st_mode,
				 .uid = status.st_uid,
				 .gid = status.st_gid,
				 .inode = status.st_ino };
	rule->source = source;
	return 0;
}

/*
 * A run can write the real hooks only if it has no mount namespace. It can write the real
 * configuration in any case, because the mount is lost whenever git on the host saves that file.
 */
static int enter(struct git_copy *copy, const struct plan *plan, struct error *err)
{
	struct git_store *store = &copy->store;
	auto_close int lock = git_store_lock(store, err);

	if (lock < 0 || (copy->users = git_store_open_users(store, err)) < 0)
		return -1;
	const int reconciled = git_reconcile(store, git_store_is_exposed(copy->users), err);

	if (reconciled == 0)
		git_store_release(copy->users);
	if ((!store->hooks || !plan_has_rootfs(plan)) && git_store_expose(copy->users, err) < 0)
		return -1;
	return reconciled;
}

/* A change that is screened is reported by name. A hook that links elsewhere is still watched. */
static void stop_watching(struct plan *plan, const char *path)
{
	struct strv kept = { 0 };

	strv_foreach(watched, &plan->watch) {
		const char *real = path_within(watched, path) ? path_resolve(watched, NULL) : NULL;

		if (!real || !path_within(real, path))
			strv_push(&kept, watched);
	}
	plan->watch = kept;
}

static int begin_one(struct git_copies *copies, struct plan *plan, struct rule *rule, bool mounted,
		     struct error *err)
{
	struct git_copy copy = { .users = -1, .inode = rule->inode };

	if (copies->count == COPY_LIMIT)
		return error_set(err, "a run gets at most %d private copies", COPY_LIMIT);
	if (git_store_open(&copy.store, rule->path, S_ISDIR(rule->mode), plan->git_checkout,
			   &plan->agent_writable, err) < 0)
		return -1;
	const int entered = enter(&copy, plan, err);
	struct stat status;

	list_push(copies, copy);
	strv_extend(&plan->notes, &copy.store.notices);
	if (entered < 0)
		return -1;
	/* What a killed run left may have been replaced just now. */
	if (copy.store.notices.count && lstat(rule->path, &status) == 0)
		copies->at[copies->count - 1].inode = rule->inode = status.st_ino;
	stop_watching(plan, rule->path);
	return mounted ? mount_copy(plan, rule, copy.store.copy, err) : 0;
}

void git_copies_begin(struct git_copies *copies, struct plan *plan, const char *why_not)
{
	const bool rootfs = plan_has_rootfs(plan);
	bool told = false;
	struct error err;

	if (plan->boundary.confinement == CONFINEMENT_NONE)
		return;
	strv_foreach(path, &plan->git_copied) {
		if (told && copies->count == COPY_LIMIT)
			break;
		struct rule *rule = own_rule(plan, path);

		if (!rule || !(S_ISDIR(rule->mode) || S_ISREG(rule->mode)))
			continue;
		if (begin_one(copies, plan, rule, rootfs && !why_not, &err) < 0 && !told) {
			told = true;
			strv_push(&plan->notes,
				  mem_printf("%s is %s (%s)", path,
					     rootfs ? "read-only" : "not screened", err.text));
		}
	}
	if (copies->count && rootfs && why_not)
		strv_push(&plan->notes,
			  mem_printf("git's configuration and hooks are read-only, because %s",
				     why_not));
}

static void name_held(const struct git_store *store, struct git_outcome *outcome,
		      struct strv *names)
{
	strv_foreach(name, &store->held) {
		json_array_append_new(outcome->held,
				      json_pack("{soso}", "file", json_text(store->path), "name",
						json_text(name)));
		strv_push(names, store->hooks ? path_join(git_store_name(store), name) : name);
	}
}

static int leave(struct git_copy *copy, struct git_outcome *outcome, struct strv *names,
		 struct error *err)
{
	struct git_store *store = &copy->store;
	auto_close int lock = git_store_lock(store, err);
	struct stat status;

	if (lock < 0)
		return -1;
	const bool replaced = lstat(store->path, &status) < 0 || status.st_ino != copy->inode;

	if (git_reconcile(store, replaced || git_store_is_exposed(copy->users), err) < 0)
		return -1;
	git_store_release(copy->users);
	if (!outcome || !store->held.count)
		return 0;
	if (text_equal(store->told, store->digest)) {
		outcome->waiting = true;
		return 0;
	}
	name_held(store, outcome, names);
	store->told = store->digest;
	return git_store_save_state(store, err);
}

static const char *held_notice(const struct strv *names)
{
	struct strv shown = { 0 };

	strv_foreach(name, names)
		strv_push(&shown, mem_printf("%.100s", name));
	return mem_printf("held for `cordon approve`: %s",
			  strv_join_first(&shown, NAMES_SHOWN, ", and "));
}

void git_copies_end(struct git_copies *copies, struct git_outcome *outcome)
{
	struct strv names = { 0 };
	struct error err;

	if (outcome)
		outcome->held = json_keep(json_array());
	list_foreach(copy, copies) {
		const int left = copy->users < 0 ? 0 : leave(copy, outcome, &names, &err);

		fd_close(&copy->users);
		if (!outcome)
			continue;
		strv_extend(&outcome->notices, &copy->store.notices);
		if (left < 0)
			strv_push(&outcome->notices,
				  mem_printf("could not check or update %s (%s), so read it before "
					     "you use git here",
					     git_store_name(&copy->store), err.text));
	}
	if (outcome && names.count)
		strv_push(&outcome->notices, held_notice(&names));
	*copies = (struct git_copies){ 0 };
}
