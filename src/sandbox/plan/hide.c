/*
 * Turns --hide, and `hide` in the configuration files, into rules. An entry that hides nothing is
 * never dropped in silence. Runs in the supervisor.
 */
#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/plan/builder.h"
#include "sandbox/plan/devices.h"

/* Whether the user's shell reached the working directory through a link that a run could have made.
 */
static bool workdir_is_suspect(const struct plan_builder *builder)
{
	const char *logical = env_get(&builder->plan->env, "PWD");
	struct path_links links = { 0 };

	return logical && path_resolve(logical, &links) &&
	       rules_find_untrusted_link(builder, &links);
}

/* Returns 1 if it hid `path`, and 0 if there is no such file. */
static int hide_path(struct plan_builder *builder, const char *path, struct origin origin)
{
	const char *real = path_resolve(path, NULL);

	/* The rule for the working directory is the deeper one, and would uncover it. */
	if (real && path_within(builder->plan->workdir, real) && workdir_is_suspect(builder))
		return error_refuse(
			builder->err, REFUSAL_GRANT_TOO_WIDE,
			"the working directory leads into the hidden path %s (%s), through a link "
			"that an agent could have made; if you mean %s, change to that",
			real, origin.label, builder->plan->workdir);
	if (text_equal(real, builder->plan->workdir))
		return error_set(builder->err,
				 "%s %s hides the working directory itself; hide paths beneath it",
				 origin.label, path);
	if (real && plan_has_rootfs(builder->plan) &&
	    (path_within(real, "/proc") || device_is_provided(real)))
		return error_refuse(
			builder->err, REFUSAL_RULE_UNENFORCEABLE,
			"%s %s: a run has a /proc and a /dev of its own; drop this rule",
			origin.label, real);
	if (!rules_restrict(builder, ACCESS_HIDE, path, origin, NULL))
		return 0;
	list_push(&builder->plan->hidden, (struct sourced){ path, origin });
	return 1;
}

/*
 * The user's and the system's files serve every project, so a relative entry there also applies in
 * the working directory. It applies in the directories above too, as far as the home, because a run
 * that starts in a subdirectory can read its whole checkout. Returns as hide_path() does.
 */
static int hide_in_workspace(struct plan_builder *builder, const struct setting *setting)
{
	const char *workdir = builder->plan->workdir;
	int found = 0;

	for (const char *at = workdir; at == workdir || !path_within(builder->home, at);
	     at = path_parent(at)) {
		const char *path = path_join(at, setting->written),
			   *real = path_resolve(path, NULL);

		if (real && path_within(workdir, real) && !workdir_is_suspect(builder)) {
			strv_push(&builder->plan->notes,
				  mem_printf("%s is not hidden (%s), because the run starts in it",
					     real, setting->origin.label));
			found = 1;
			continue;
		}
		const int hidden = hide_path(builder, path, setting->origin);

		if (hidden < 0)
			return -1;
		found |= hidden;
	}
	return found;
}

/* The likely mistake in an entry that matched nothing, or NULL. */
static const char *mistake_in(const struct plan_builder *builder, const char *entry)
{
	if (strchr(entry, ','))
		return mem_printf("for several paths write [%s]", entry);
	if (strchr(entry, '$'))
		return "variables are not expanded; write a relative path";
	if (*entry == '/' && path_exists(mem_printf("%s%s", builder->plan->workdir, entry)))
		return mem_printf("a leading / is the root directory; write %s", entry + 1);
	return NULL;
}

static int report_unmatched(struct plan_builder *builder, const struct setting *setting)
{
	const bool pattern = strpbrk(path_name(setting->text), "*?") || strstr(setting->text, "*/");
	const char *mistake = mistake_in(builder, setting->written);

	if (pattern || setting_is_flag(setting)) {
		errno = path_resolve(setting->text, NULL) ? ENOENT : errno;
		error_sys(builder->err, setting->origin.label, setting->text);
		return error_advise(builder->err,
				    pattern ? "hide takes paths, not patterns; list each one"
					    : "check the path");
	}
	list_push(&builder->plan->hide_unmatched,
		  (struct sourced){ setting->written, setting->origin });
	/* The user's and the system's files rightly list paths that only some projects have. */
	if (mistake || setting->origin.kind == ORIGIN_WORKSPACE)
		strv_push(&builder->plan->notes,
			  mem_printf("hide '%s' (%s) matches nothing%s", setting->written,
				     setting->origin.label,
				     mistake ? mem_printf(" (%s)", mistake) : ""));
	return 0;
}

int hide_asked(struct plan_builder *builder)
{
	settings_foreach(setting, builder->settings, &opt_hide) {
		const bool shared = setting->origin.kind == ORIGIN_USER ||
				    setting->origin.kind == ORIGIN_SYSTEM_FILE;
		const bool relative = !strchr("/~", *setting->written);
		const int named = hide_path(builder, setting->text, setting->origin);
		const int here =
			named >= 0 && shared && relative ? hide_in_workspace(builder, setting) : 0;

		if (named < 0 || here < 0 ||
		    (!named && !here && report_unmatched(builder, setting) < 0))
			return -1;
	}
	return 0;
}
