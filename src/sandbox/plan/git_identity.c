/*
 * Carries into the run what a commit needs of the user's git configuration. Runs in the supervisor.
 */
#include <string.h>

#include "base/buf.h"
#include "base/digest.h"
#include "base/dirs.h"
#include "base/host.h"
#include "sandbox/plan/builder.h"
#include "sandbox/plan/git_config.h"

static void put_setting(struct buf *text, const char *section, const char *key, const char *value)
{
	if (!value)
		return;
	buf_printf(text, "[%s]\n\t%s = \"", section, key);
	for (; *value; value++) {
		if (strchr("\"\\\n", *value))
			buf_puts(text, "\\");
		buf_add(text, *value == '\n' ? "n" : value, 1);
	}
	buf_puts(text, "\"\n");
}

/*
 * The user's name and ignore list become the run's system-level configuration, so that a repository
 * or the seat can still override them. The rest of ~/.gitconfig stays out because it can hold
 * tokens. The file is named by its digest, because runs in different repositories share a vendor's
 * seat.
 */
void git_carry_identity(struct plan_builder *builder, const struct git_config *config)
{
	struct plan *plan = builder->plan;
	const char *excludes = config->excludes
				       ? config->excludes
				       : path_join(path_parent(dirs()->config), "git/ignore");
	struct buf text = { 0 };

	put_setting(&text, "user", "name", config->name);
	put_setting(&text, "user", "email", config->email);
	/* ~/.gitconfig can be a link into a repository of dotfiles, where a run could name any
	 * file. */
	if (config->excludes && rules_agent_could_write(builder, config->excludes_origin) &&
	    !rules_agent_could_write(builder, excludes))
		strv_push(&plan->notes,
			  mem_printf("git's ignore list %s is left out, because a run could write "
				     "%s, which names it (--read grants it)",
				     excludes, config->excludes_origin));
	else if (*excludes == '/' && path_exists(excludes) && !path_is_directory(excludes))
		put_setting(&text, "core", "excludesFile",
			    rules_add_read_if_safe(builder, excludes, origin_cordon("git")));
	/*
	 * Root's files show another uid inside the run, so without this git would hash them all
	 * again.
	 */
	if (host()->uid == 0 && plan->identity.uid != 0)
		put_setting(&text, "core", "checkStat", "minimal");
	if (!text.length || env_get(&plan->env, "GIT_CONFIG_SYSTEM"))
		return;
	const char *whole = mem_printf("[include]\n\tpath = /etc/gitconfig\n%s", text.data);
	const char *name = mem_printf(".cordon/gitconfig-%s", digest_key(whole));

	list_push(&plan->seat_files, (struct text_file){ name, whole });
	plan_set_env(plan, "GIT_CONFIG_SYSTEM", path_join(plan->home, name), origin_cordon("git"));
}
