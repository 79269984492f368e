/*
 * Decides where the run's home is. Wherever the run has a root directory of its own, its seat is
 * mounted at the real home's path, so that a granted path beneath the home is where every tool
 * looks for it. The rest of the real home stays out of reach. Runs in the supervisor.
 *
 * The rules speak of the host's files, so the rule for the home's path is ACCESS_HIDE. Its `source`
 * tells the confinement to mount the seat there.
 */
#include <string.h>
#include <sys/stat.h>

#include "base/dirs.h"
#include "base/host.h"
#include "base/text.h"
#include "base/walk.h"
#include "sandbox/plan/builder.h"

enum { WALK_LIMIT = 200 };

static bool can_mount_at_home(const struct plan_builder *builder)
{
	const struct plan *plan = builder->plan;
	struct stat status;

	if (!plan_has_rootfs(plan) || !plan->seat_records || strcmp(builder->home, "/") == 0 ||
	    stat(builder->home, &status) < 0 || !S_ISDIR(status.st_mode) ||
	    status.st_uid != host()->uid)
		return false;
	list_foreach(rule, &plan->rules) {
		/* The user asked for the real home itself, which the seat would cover. */
		if (rule->access <= ACCESS_WRITE && path_within(builder->home, rule->path) &&
		    (rule->origin.kind != ORIGIN_SYSTEM_TREE ||
		     text_equal(rule->path, builder->home)))
			return false;
		/* A rule about the seat's own files names them by the seat's path. */
		if (path_within(rule->path, plan->seat) &&
		    (origin_is_asked(rule->origin) || !text_equal(rule->path, plan->seat)))
			return false;
	}
	return !path_within(plan->workdir, plan->seat);
}

void home_choose(struct plan_builder *builder)
{
	struct plan *plan = builder->plan;
	struct path_links links = { 0 };

	plan->real_home = builder->home;
	plan->seat_at_home = can_mount_at_home(builder);
	plan->home = plan->seat_at_home ? dirs()->home : plan->seat;
	if (plan->seat_at_home && path_resolve(plan->home, &links))
		rules_keep_links(builder, &links);
	/* Files in the seat may name its own path. Beneath the home, a link in the seat serves for
	 * that. */
	if (plan->seat_at_home && !path_within(plan->seat, plan->real_home))
		list_push(&plan->links, (struct path_link){ plan->seat, plan->real_home });
	/* An argument that names a file which cordon writes in the seat must name it as the run
	 * does. */
	list_foreach(file, &plan->seat_files)
		for (size_t i = 0; i < plan->argv.count; i++)
			if (text_equal(plan->argv.at[i], path_join(plan->seat, file->path)))
				plan->argv.at[i] = path_join(plan->home, file->path);
	if (!plan_env_was_asked(plan, "HOME"))
		plan_set_env(plan, "HOME", plan->home, origin_cordon("seat"));
}

static bool note_file(const char *directory, const char *name, unsigned char type, void *found)
{
	(void)directory, (void)name;
	*(bool *)found |= type != DT_DIR;
	return true;
}

/* Whether the seat holds a file of its own at or beneath `path`, as the run would name it. */
static bool seat_has_files(const struct plan *plan, const char *path)
{
	const char *own = mem_printf("%s%s", plan->seat, path + strlen(plan->real_home));
	bool found = false;

	/* A path through a link is not looked into: the link will be set aside. */
	if (!text_equal(path_resolve(own, NULL), own) || !path_is_directory(own))
		return false;
	return !walk_tree(own, WALK_LIMIT, note_file, &found) || found;
}

static struct rule arranging_rule(const char *path, const char *label, const struct rule *source)
{
	return (struct rule){ ACCESS_HIDE,	     path,
			      origin_cordon(label),  .mode = S_IFDIR,
			      .arranges_home = true, .source = source };
}

/*
 * `mkdir ../other` beside ~/src/app would succeed in the seat, where the user would never look for
 * it. So the directory that holds a project is made read-only, unless the seat has files there. A
 * directory such as ~/.config is left alone, because tools keep their own files in it.
 */
static bool wants_cover(const struct plan *plan, const struct rule *rule)
{
	const char *parent = path_parent(rule->path);

	return (rule->access == ACCESS_WRITE || origin_is_asked(rule->origin) ||
		path_within(plan->workdir, rule->path)) &&
	       !text_equal(parent, plan->real_home) &&
	       rule->path[strlen(plan->real_home) + 1] != '.' && !seat_has_files(plan, parent);
}

void home_arrange(struct plan_builder *builder)
{
	struct plan *plan = builder->plan;
	struct rule *seat = mem_alloc(sizeof(*seat));
	struct rules kept = { 0 };
	struct strv covers = { 0 };

	if (!plan->seat_at_home)
		return;
	*seat = builder->seat_rule;
	list_foreach(rule, &plan->rules)
		if (!text_equal(rule->path, plan->seat) && !text_equal(rule->path, plan->real_home))
			list_push(&kept, *rule);
	list_push(&kept, arranging_rule(plan->real_home, "seat", seat));
	rules_sort(&kept);
	plan->rules = kept;
	list_foreach(rule, &plan->rules) {
		if (!plan_is_in_seat(plan, rule->path))
			continue;
		if (wants_cover(plan, rule))
			strv_push_once(&covers, path_parent(rule->path));
		else if (S_ISDIR(rule->mode) && seat_has_files(plan, rule->path))
			plan_leave_out(plan,
				       mem_printf("the run's own ~%s",
						  rule->path + strlen(plan->real_home)),
				       mem_printf("yours is mounted over it; its files stay in %s",
						  plan->seat),
				       true);
	}
	strv_foreach(cover, &covers)
		list_push(&plan->rules, arranging_rule(cover, "holds a granted path", NULL));
	rules_sort(&plan->rules);
}
