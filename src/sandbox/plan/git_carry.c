/*
 * Gives the run the user's git settings, so that git makes the same commit there as outside. Runs
 * in the supervisor.
 *
 * They become the run's system-level configuration, in the order in which git read them. So a
 * repository overrides them as it does outside, and `git config --global` in the run writes a file
 * of the seat's own. Settings from the caller's variables are passed as variables again, since
 * those override a repository's.
 */
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/host.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/plan/git_includes.h"
#include "sandbox/plan/git_paths.h"

#define ORIGIN "git"
#define SYSTEM_FILE "/etc/gitconfig"
#define OWN_COPY "`git config --global` in a run sets it for later runs too"

struct carrier {
	struct plan_builder *builder;
	bool includes_system;	     /* The run's configuration includes SYSTEM_FILE. */
	const char *repository_file; /* The last of a repository's files found to be readable. */
	struct buf text;
	struct git_settings variables;
	struct strv broken_filters; /* Each is "filter.NAME". */
};

/* Whether git in the run reads the setting from the file that holds it, with no copy. */
static bool is_read_in_place(struct carrier *carrier, const struct git_setting *setting)
{
	const struct plan_builder *builder = carrier->builder;

	if (setting->scope == GIT_SYSTEM)
		return carrier->includes_system && path_within(setting->file, "/etc") &&
		       builder->plan->boundary.confinement != CONFINEMENT_CONTAINER;
	if (setting->scope != GIT_REPOSITORY)
		return false;
	if (text_equal(setting->file, carrier->repository_file))
		return true;
	const char *real = path_resolve(setting->file, NULL);

	if (!real || !rules_grant_already(builder, ACCESS_READ, real))
		return false;
	carrier->repository_file = setting->file;
	return true;
}

static void name_omission(struct plan *plan, const struct git_setting *setting)
{
	const char *name = mem_printf("git's %s", setting->key);

	/* A run that has a token has a credential helper for it, and misses nothing. */
	if (text_after(setting->key, "credential.") && text_ends(setting->key, ".helper"))
		plan_leave_out(
			plan, name,
			"`cordon setup` or --secret lets git use a token that the run never holds",
			!plan->tool_logins.count);
	else if (setting->redaction == GIT_NO_VALUE)
		plan_leave_out(plan, name, "it looks as if it holds a secret; " OWN_COPY, true);
	else if (setting->kind <= GIT_MISSED)
		plan_leave_out(
			plan, name,
			"it is not known to be free of secrets and to work in a run; " OWN_COPY,
			setting->kind == GIT_MISSED);
	else if (setting->redaction == GIT_NO_PASSWORD && setting->kind != GIT_STRUCTURE)
		plan_leave_out(plan, mem_printf("the login in %s", name),
			       "it may be a secret; " OWN_COPY, false);
}

/* Includes are resolved once, at the launch. Some conditions can change during the run. */
static void name_condition(const struct plan_builder *builder, const struct git_setting *setting)
{
	if (text_after(setting->key, "includeif.onbranch:"))
		plan_leave_out(
			builder->plan, "git's includeIf for other branches",
			"the settings are those of the branch at the launch; start a new run "
			"after a change of branch",
			true);
	else if (text_after(setting->key, "includeif.") && !builder->git->gitdir)
		plan_leave_out(builder->plan, "git's includeIf for new repositories",
			       "there is no repository here to test the conditions on; start the "
			       "run in the repository",
			       true);
}

/* A repository's included file that the run cannot read is carried, but loses its precedence. */
static void name_lost_precedence(struct carrier *carrier, const struct git_setting *setting)
{
	list_foreach(other, &carrier->builder->git->settings)
		if (other < setting && other->scope == GIT_REPOSITORY &&
		    text_equal(other->key, setting->key) && is_read_in_place(carrier, other))
			plan_leave_out(carrier->builder->plan,
				       mem_printf("git's %s in %s", setting->key, setting->file),
				       mem_printf("the repository's own value hides it (--read %s "
						  "grants the file)",
						  text_quote(setting->file)),
				       true);
}

/* Whether a later setting of the user's replaces this one in every repository. */
static bool is_replaced(const struct git_config *config, const struct git_setting *setting)
{
	list_foreach(other, &config->settings)
		if (other > setting && other->scope != GIT_REPOSITORY &&
		    text_equal(other->key, setting->key))
			return setting->kind != GIT_FILES;
	return false;
}

static void carry_command(struct carrier *carrier, const struct git_setting *setting)
{
	const bool works =
		git_grant_command(carrier->builder, setting) && setting->redaction != GIT_NO_VALUE;

	if (!works && setting->kind == GIT_FILTER)
		strv_push_once(&carrier->broken_filters,
			       mem_ndup(setting->key,
					(size_t)(strrchr(setting->key, '.') - setting->key)));
}

static void carry_setting(struct carrier *carrier, const struct git_setting *setting)
{
	struct plan_builder *builder = carrier->builder;
	const bool in_place = is_read_in_place(carrier, setting);
	struct git_setting copy = *setting;

	if (in_place && (setting->scope == GIT_REPOSITORY || setting->kind < GIT_COMMAND ||
			 setting->redaction != GIT_INTACT))
		return;
	name_omission(builder->plan, setting);
	if (setting->kind == GIT_STRUCTURE)
		name_condition(builder, setting);
	if (setting->kind < GIT_TEXT ||
	    (setting->kind >= GIT_COMMAND && is_replaced(builder->git, setting)))
		return;
	if (setting->scope == GIT_REPOSITORY)
		name_lost_precedence(carrier, setting);
	if (setting->kind >= GIT_FILE) {
		copy.value = git_grant_path(builder, setting);
		if (!copy.value)
			return;
		if (text_ends(setting->key, ".sslcainfo"))
			strv_push_once(&builder->plan->certificate_files, copy.value);
	} else if (setting->kind >= GIT_COMMAND) {
		carry_command(carrier, setting);
	}
	if (setting->scope == GIT_ENVIRONMENT)
		list_push(&carrier->variables, copy);
	else
		git_setting_write(&carrier->text, copy.key, copy.value);
}

/*
 * git stores the raw file when a filter fails, unless the filter is required. A required filter
 * must have a command for each direction.
 */
static void require_filter(struct carrier *carrier, const char *filter)
{
	static const char *const directions[] = { "clean", "smudge" };

	for (size_t i = 0; i < COUNT(directions); i++) {
		const char *key = mem_printf("%s.%s", filter, directions[i]);

		if (!git_config_last(carrier->builder->git, key))
			git_setting_write(&carrier->text, key, "cat");
	}
	git_setting_write(&carrier->text, mem_printf("%s.required", filter), "true");
}

/* git looks for these files in XDG_CONFIG_HOME, which is another directory in the run. */
static void carry_default_file(struct carrier *carrier, const char *key, const char *name)
{
	const char *path = mem_printf("%s/git/%s", path_parent(dirs()->config), name);
	const struct git_setting setting = { GIT_GLOBAL, "", key, path, GIT_FILE, GIT_INTACT };

	list_foreach(other, &carrier->builder->git->settings)
		if (other->scope <= GIT_GLOBAL && text_equal(other->key, key))
			return;
	const char *real = path_exists(path) ? git_grant_path(carrier->builder, &setting) : NULL;

	if (real)
		git_setting_write(&carrier->text, key, real);
}

static void carry_all(struct carrier *carrier)
{
	carry_default_file(carrier, "core.attributesfile", "attributes");
	list_foreach(setting, &carrier->builder->git->settings)
		carry_setting(carrier, setting);
	strv_foreach(filter, &carrier->broken_filters)
		require_filter(carrier, filter);
	git_note_signing(carrier->builder);
}

/* For --carry none: the user's name, address and ignore list. */
static void carry_identity(struct carrier *carrier)
{
	list_foreach(setting, &carrier->builder->git->settings) {
		if (setting->scope == GIT_GLOBAL && text_equal(setting->key, "core.excludesfile"))
			carry_setting(carrier, setting);
		else if (setting->scope != GIT_ENVIRONMENT &&
			 (text_equal(setting->key, "user.name") ||
			  text_equal(setting->key, "user.email")))
			git_setting_write(&carrier->text, setting->key, setting->value);
	}
}

/* The helper sends the variable as the password, with the URL's own user name if it has one. */
static void add_login(struct carrier *carrier, const struct tool_login *login)
{
	git_setting_write(
		&carrier->text, mem_printf("credential.https://%s.helper", login->host),
		mem_printf("!f() { test \"$1\" = get || return 0; grep -q ^username= || "
			   "printf 'username=%%s\\n' %s; printf 'password=%%s\\n' \"$%s\"; }; f",
			   text_quote(login->user ? login->user : "x-access-token"),
			   login->variable));
}

static void set_variables(struct plan *plan, const struct git_settings *variables)
{
	const struct origin origin = origin_cordon(ORIGIN);

	if (!variables->count)
		return;
	if (env_get(&plan->env, "GIT_CONFIG_COUNT")) {
		plan_leave_out(plan, "git's settings from your variables",
			       "the run is given a GIT_CONFIG_COUNT of its own; give it each "
			       "GIT_CONFIG_KEY and GIT_CONFIG_VALUE with --env too",
			       true);
		return;
	}
	plan_set_env(plan, "GIT_CONFIG_COUNT", mem_printf("%zu", variables->count), origin);
	for (size_t i = 0; i < variables->count; i++) {
		const struct git_setting *setting = &variables->at[i];

		plan_set_env(plan, mem_printf("GIT_CONFIG_KEY_%zu", i), setting->key, origin);
		plan_set_env(plan, mem_printf("GIT_CONFIG_VALUE_%zu", i),
			     setting->value ? setting->value : "true", origin);
	}
}

/* The file is named by its digest, because runs in different repositories share a vendor's seat. */
static void write_file(const struct carrier *carrier)
{
	struct plan *plan = carrier->builder->plan;
	const char *whole = mem_printf(
		"%s%s", carrier->includes_system ? "[include]\n\tpath = " SYSTEM_FILE "\n" : "",
		buf_text(&carrier->text));
	const char *name = mem_printf(".cordon/gitconfig-%s", digest_key(whole));

	list_push(&plan->seat_files, (struct text_file){ name, whole });
	plan_set_env(plan, "GIT_CONFIG_SYSTEM", path_join(plan->home, name), origin_cordon(ORIGIN));
}

static bool disables_system(const char *nosystem)
{
	return nosystem && git_setting_is_on(&(struct git_setting){ .value = nosystem });
}

static void carry_screened(struct plan_builder *builder)
{
	struct plan *plan = builder->plan;
	const bool all = settings_number(builder->settings, &opt_carry, CARRY_AUTO) == CARRY_AUTO;
	struct carrier carrier = {
		.builder = builder,
		.includes_system = !all || (!getenv("GIT_CONFIG_SYSTEM") &&
					    !disables_system(getenv("GIT_CONFIG_NOSYSTEM"))),
	};

	carry_default_file(&carrier, "core.excludesfile", "ignore");
	if (all)
		carry_all(&carrier);
	else
		carry_identity(&carrier);
	list_foreach(login, &plan->tool_logins)
		add_login(&carrier, login);
	set_variables(plan, &carrier.variables);
	const bool displaced = env_get(&plan->env, "GIT_CONFIG_SYSTEM") ||
			       disables_system(env_get(&plan->env, "GIT_CONFIG_NOSYSTEM"));

	if (displaced && carrier.text.length)
		plan_leave_out(plan, "your git settings",
			       "they are passed in GIT_CONFIG_SYSTEM; do not give the run that "
			       "variable or GIT_CONFIG_NOSYSTEM",
			       true);
	/* Root's files show another uid in the run, so without this git would hash them all again.
	 */
	if (host()->uid == 0 && plan->identity.uid != 0)
		git_setting_write(&carrier.text, "core.checkstat", "minimal");
	if (!displaced && (carrier.text.length || !carrier.includes_system))
		write_file(&carrier);
}

/* What is protected depends on all of git's settings, so only this step sees the screened ones. */
void git_carry(struct plan_builder *builder)
{
	const struct git_config *whole = builder->git;

	if (!whole)
		return;
	struct git_config screened = *whole;

	screened.settings = git_includes_screen(builder);
	builder->git = &screened;
	carry_screened(builder);
	builder->git = whole;
}
