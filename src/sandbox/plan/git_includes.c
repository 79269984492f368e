/*
 * Follows git's includes by the order of its listing, in which a file's first setting comes right
 * after the line that includes it. Runs in the supervisor.
 */
#include "sandbox/plan/git_includes.h"

#include "base/dirs.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/writable.h"

/* Returns the file that includes the new file of `setting`, or NULL if git reads it unasked. */
static const char *includer_of(const struct git_setting *setting, const struct git_setting *before)
{
	if (!before || before->scope != setting->scope || !*before->file ||
	    !git_setting_is_include(before))
		return NULL;
	/* git reads this file after the one in XDG_CONFIG_HOME, which may end in an idle include.
	 */
	return text_equal(path_resolve(setting->file, NULL),
			  path_resolve(path_join(dirs()->home, ".gitconfig"), NULL))
		       ? NULL
		       : before->file;
}

/* Returns the file or link by which a run could have brought in `file`, or NULL. */
static const char *exposed_way(const struct plan_builder *builder, const char *file,
			       const char *includer, const struct strv *refused)
{
	struct path_links links = { 0 };
	const char *real = path_resolve(file, &links);
	const char *source = includer ? path_resolve(includer, NULL) : NULL;
	const char *root = source ? custody_exposed_root(source, &builder->writable) : NULL;

	if (!real || (includer && !source))
		return file;
	if (rules_grant_already(builder, ACCESS_READ, real))
		return NULL;
	if (includer && (strv_has(refused, includer) || (root && !path_within(real, root))))
		return includer;
	list_foreach(link, &links)
		if (writable_may_have_made(link) &&
		    !path_within(real, writable_root_of(link->path)))
			return link->path;
	return NULL;
}

struct git_settings git_includes_screen(struct plan_builder *builder)
{
	struct git_settings kept = { 0 };
	struct strv seen = { 0 }, refused = { 0 };
	const struct git_setting *before = NULL;

	list_foreach(setting, &builder->git->settings) {
		const char *file = setting->file, *way = NULL;

		if (*file && setting->scope != GIT_REPOSITORY && !strv_has(&seen, file)) {
			strv_push(&seen, file);
			way = exposed_way(builder, file, includer_of(setting, before), &refused);
		}
		if (way) {
			strv_push(&refused, file);
			plan_leave_out(builder->plan, mem_printf("git's settings in %s", file),
				       mem_printf("an agent could have brought the file in through "
						  "%s; if it is yours, add --read %s",
						  way, text_quote(file)),
				       true);
		}
		if (!strv_has(&refused, file))
			list_push(&kept, *setting);
		before = setting;
	}
	return kept;
}
