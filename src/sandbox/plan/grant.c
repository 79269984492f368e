/*
 * Grants the paths that the user asked for, and keeps cordon's own files out of every grant. Runs
 * in the supervisor.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/host.h"
#include "base/text.h"
#include "sandbox/config/files.h"
#include "sandbox/config/options.h"
#include "sandbox/config/seat.h"
#include "sandbox/config/writable.h"
#include "sandbox/plan/builder.h"

/*
 * What a grant of / leaves out. A run has its own /dev, /proc and /tmp, and /run is where the host
 * keeps its sockets.
 */
static const char *const not_in_root[] = { "dev", "proc", "run", "tmp", NULL };

static int check_not_ours(const struct plan_builder *builder, const char *real,
			  struct origin origin)
{
	const char *const ours[] = { dirs()->state, dirs()->config };

	/* A measurement works on scratch files in the state directory. */
	if (builder->request->scratch || path_within(real, builder->plan->seat))
		return 0;
	for (size_t i = 0; i < COUNT(ours); i++) {
		const char *directory = path_resolve(ours[i], NULL);

		if (directory && path_within(real, directory))
			return error_refuse(
				builder->err, REFUSAL_GRANT_TOO_WIDE,
				"%s (%s) is among cordon's own files, which decide what "
				"runs may do; copy what the run needs elsewhere",
				real, origin.label);
	}
	return 0;
}

/* Grants / one entry at a time, since nothing can be mounted over the run's root directory. */
static void add_root(struct plan_builder *builder, enum access access, struct origin origin)
{
	const struct strv names = file_list("/");

	strv_foreach(name, &names) {
		struct path_links links = { 0 };
		const char *real = path_resolve(path_join("/", name), &links);

		if (!real || text_index(not_in_root, name) >= 0)
			continue;
		rules_keep_links(builder, &links);
		struct rule *rule = links.count ? NULL : rules_add(builder, access, real, origin);

		if (rule)
			rule->as_owner = false;
	}
}

static bool beneath_writable(const struct plan_builder *builder, const char *real)
{
	return !strv_has(&builder->writable, real) && path_within_any(real, &builder->writable);
}

/* The mount over a file is lost if the host replaces that file, so a change to it is reported. */
static void protect_named(struct plan_builder *builder, const char *real, struct origin origin)
{
	rules_add(builder, ACCESS_PROTECT, real, origin);
	if (!builder->request->scratch && !path_is_directory(real))
		strv_push_once(&builder->plan->watch, real);
}

static int refuse_link(const struct plan_builder *builder, const char *what,
		       const struct path_link *link, const char *fix)
{
	const char *root = path_within_any(link->path, &builder->writable)
				   ? NULL
				   : writable_root_of(link->path);

	error_refuse(builder->err, REFUSAL_GRANT_TOO_WIDE,
		     "%s leads through the link %s, which an agent could have made; %s", what,
		     link->path, fix);
	if (root)
		error_advise(builder->err,
			     "or review %s, which an earlier run could write, and run `cordon "
			     "writable clear %s`",
			     root, text_quote(root));
	return -1;
}

static bool serves_many_machines(struct origin origin)
{
	return origin.kind == ORIGIN_USER || origin.kind == ORIGIN_SYSTEM_FILE;
}

static int add_named(struct plan_builder *builder, enum access access,
		     const struct setting *setting)
{
	struct path_links links = { 0 };
	const char *real = path_resolve(setting->text, &links);

	if (!real && access == ACCESS_READ && errno_means_absent(errno) && errno != ELOOP &&
	    serves_many_machines(setting->origin)) {
		strv_push(&builder->plan->notes,
			  mem_printf("read %s (%s) is missing on this machine", setting->text,
				     setting->origin.label));
		return 0;
	}
	if (!real) {
		error_sys(builder->err, setting->origin.label, setting->text);
		return error_advise(builder->err, "check the path, or make it first");
	}
	const struct path_link *untrusted = rules_find_untrusted_link(builder, &links);

	if (untrusted && !rules_grant_already(builder, access, real))
		return refuse_link(builder,
				   mem_printf("%s %s", setting->origin.label, setting->text),
				   untrusted, mem_printf("if you mean %s, name that", real));
	if (path_within(real, "/proc") && plan_has_rootfs(builder->plan))
		return error_refuse(builder->err, REFUSAL_RULE_UNENFORCEABLE,
				    "%s %s: a run has a /proc of its own; drop this rule",
				    setting->origin.label, real);
	/* cordon itself grants the pipe that strace writes to, which is in the state directory. */
	if (origin_is_asked(setting->origin) && check_not_ours(builder, real, setting->origin) < 0)
		return -1;
	rules_keep_links(builder, &links);
	/* A rule for the link's target could override a restriction, such as that on git's hooks.
	 */
	if (untrusted && !(access == ACCESS_READ && beneath_writable(builder, real)))
		return 0;
	if (access == ACCESS_WRITE)
		strv_push(&builder->named_writable, real);
	if (strcmp(real, "/") == 0 && plan_has_rootfs(builder->plan))
		add_root(builder, access, setting->origin);
	else if (access == ACCESS_READ && beneath_writable(builder, real))
		protect_named(builder, real, setting->origin);
	else
		rules_add(builder, access, real, setting->origin);
	return 0;
}

static bool asked_for(const struct plan_builder *builder, const struct opt *opt, const char *path)
{
	settings_foreach(setting, builder->settings, opt) {
		const char *real = path_resolve(setting->text, NULL);

		if (real && path_within(path, real))
			return true;
	}
	return false;
}

bool grant_flags_read_only(const struct plan_builder *builder, const char *workdir)
{
	settings_foreach(setting, builder->settings, &opt_read)
		if (setting_is_flag(setting) &&
		    text_equal(path_resolve(setting->text, NULL), workdir))
			return true;
	return false;
}

static int add_workdir(struct plan_builder *builder)
{
	const char *workdir = builder->plan->workdir;
	const char *logical = getenv("PWD");
	struct path_links links = { 0 };

	if (logical && *logical == '/' && text_equal(path_resolve(logical, &links), workdir)) {
		const struct path_link *untrusted = rules_find_untrusted_link(builder, &links);

		/* The user's shell followed the link, and does not show where it led. */
		if (untrusted && !path_within(workdir, writable_root_of(untrusted->path)))
			return refuse_link(builder, mem_printf("the working directory %s", logical),
					   untrusted,
					   mem_printf("if you mean %s, change to that", workdir));
		rules_keep_links(builder, &links);
		plan_set_env(builder->plan, "PWD", logical, origin_cordon("working directory"));
	}
	if (!path_within(builder->home, workdir)) {
		builder->read_only = grant_flags_read_only(builder, workdir);
		strv_push_once(&builder->writable, workdir);
		if (builder->read_only)
			rules_add_owned(builder, workdir, (struct origin){ ORIGIN_FLAG, "--read" });
		else
			rules_add(builder, ACCESS_WRITE, workdir,
				  origin_cordon("working directory"));
		return check_not_ours(builder, workdir, origin_cordon("the working directory"));
	}
	if (asked_for(builder, &opt_write, workdir) || asked_for(builder, &opt_read, workdir))
		return 0;
	return error_refuse(
		builder->err, REFUSAL_GRANT_TOO_WIDE,
		"the working directory %s %s your home, so the run could change all of it; "
		"change to a project's directory, or say so with --read %s or --write %s",
		workdir, strcmp(workdir, builder->home) ? "holds" : "is", text_quote(workdir),
		text_quote(workdir));
}

static int add_seat(struct plan_builder *builder)
{
	const bool read_only = settings_on(builder->settings, &opt_read_only_seat);

	if (file_make_directories(builder->plan->seat, builder->err) < 0)
		return dirs_unwritable(builder->err);
	const struct rule *rule = rules_add(builder, read_only ? ACCESS_READ : ACCESS_WRITE,
					    builder->plan->seat, origin_cordon("seat"));

	if (!rule) {
		error_sys(builder->err, "lstat", builder->plan->seat);
		return dirs_unwritable(builder->err);
	}
	builder->seat_rule = *rule;
	return 0;
}

int grant_asked(struct plan_builder *builder)
{
	strv_extend(&builder->plan->notes, &builder->settings->notes);
	if ((!builder->request->scratch && add_workdir(builder) < 0) || add_seat(builder) < 0)
		return -1;
	/* Before the named paths, so that an untrusted link cannot lead into a hidden one. */
	if (hide_asked(builder) < 0)
		return -1;
	/* Collect every writable path first, because a link in any of them is untrusted. */
	settings_foreach(setting, builder->settings, &opt_write) {
		const char *real = path_resolve(setting->text, NULL);

		if (real)
			strv_push_once(&builder->writable, real);
	}
	settings_foreach(setting, builder->settings, &opt_write)
		if (add_named(builder, ACCESS_WRITE, setting) < 0)
			return -1;
	settings_foreach(setting, builder->settings, &opt_read)
		if (add_named(builder, ACCESS_READ, setting) < 0)
			return -1;
	return 0;
}

/*
 * Hides one of cordon's directories. If it is missing and the run could create it, it is created
 * now, since only a directory that exists can be mounted over.
 */
static int hide_directory(struct plan_builder *builder, const char *directory, mode_t mode,
			  struct origin origin)
{
	if (rules_restrict(builder, ACCESS_HIDE, directory, origin, NULL))
		return 0;
	const char *real = path_resolve_missing(directory, NULL);

	if (!real || !beneath_writable(builder, real))
		return 0;
	if (file_make_directories(real, builder->err) < 0)
		return builder->err->errnum == EACCES || builder->err->errnum == EROFS ? 0 : -1;
	if (chmod(real, mode) < 0)
		return error_sys(builder->err, "chmod", real);
	rules_restrict(builder, ACCESS_HIDE, directory, origin, NULL);
	return 0;
}

/* A link to a missing file cannot be protected, and the run could create that file. */
static int protect_own_file(struct plan_builder *builder, const char *file, struct origin origin)
{
	const char *real = path_resolve_missing(file, NULL);
	const char *own = path_resolve_missing(dirs()->config, NULL);

	if (rules_restrict(builder, ACCESS_PROTECT, file, origin, NULL) || !real ||
	    (own && path_within(real, own)) || !beneath_writable(builder, real))
		return 0;
	return error_refuse(builder->err, REFUSAL_GRANT_TOO_WIDE,
			    "%s is a link to %s, which is missing and which the run could create; "
			    "create it, or remove the link",
			    file, real);
}

int grant_guard_own_files(struct plan_builder *builder)
{
	const struct origin origin = origin_cordon("cordon's configuration");
	const char *named = settings_text(builder->settings, &opt_config);
	const char *vendors = path_join(dirs()->config, "vendors");
	const struct strv profiles = inspect_list(builder, vendors);

	/* The system's directory gets mode 0755, because every user's cordon reads it. */
	if (hide_directory(builder, dirs()->state, 0700, origin_cordon("cordon's state")) < 0 ||
	    hide_directory(builder, dirs_shared_scratch(), 0700, origin_cordon("cordon's state")) <
		    0 ||
	    hide_directory(builder, dirs()->config, 0700, origin) < 0 ||
	    hide_directory(builder, DIRS_SYSTEM_CONFIG, 0755, origin) < 0)
		return -1;
	/*
	 * Each of these files can be a link into a repository of dotfiles, which may be this run's
	 * workspace.
	 */
	struct strv files = config_user_files();

	if (named)
		strv_push(&files, named);
	strv_push(&files, vendors);
	strv_foreach(name, &profiles)
		strv_push(&files, path_join(vendors, name));
	strv_foreach(file, &files)
		if (protect_own_file(builder, file, origin) < 0)
			return -1;
	return 0;
}

/* A service account's home can lie in a system tree, as /opt/ci does. */
void grant_guard_home(struct plan_builder *builder)
{
	struct stat status;

	list_foreach(rule, &builder->plan->rules)
		if (rule->access <= ACCESS_WRITE && path_within(builder->home, rule->path) &&
		    (rule->origin.kind != ORIGIN_SYSTEM_TREE ||
		     strcmp(rule->path, builder->home) == 0))
			return;
	if (stat(builder->home, &status) == 0 && status.st_uid == host()->uid)
		rules_add(builder, ACCESS_HIDE, builder->home, origin_cordon("your home"));
}
