/*
 * Builds the command's environment from nothing, so that no secret comes along unasked. Runs in the
 * supervisor.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/config/secret.h"
#include "sandbox/plan/builder.h"
#include "sandbox/plan/tools.h"

enum { MISSING_NAME_LIMIT = 1000 };

static const char *const passed[] = {
	/* The terminal, the language and the user's tools. */
	"TERM",
	"COLORTERM",
	"TERM_PROGRAM",
	"NO_COLOR",
	"FORCE_COLOR",
	"COLUMNS",
	"LINES",
	"LANG",
	"LANGUAGE",
	"LC_ALL",
	"LC_COLLATE",
	"LC_CTYPE",
	"LC_MESSAGES",
	"LC_MONETARY",
	"LC_NUMERIC",
	"LC_TIME",
	"TZ",
	"SHELL",
	"EDITOR",
	"VISUAL",
	"PAGER",
	"CI",
	/* Which toolchain to use, which certificates to trust, and who commits. */
	"PYENV_ROOT",
	"RBENV_ROOT",
	"JAVA_HOME",
	"GOROOT",
	"VIRTUAL_ENV",
	"CONDA_PREFIX",
	"SSL_CERT_FILE",
	"SSL_CERT_DIR",
	"NODE_EXTRA_CA_CERTS",
	"EMAIL",
	"GIT_AUTHOR_NAME",
	"GIT_AUTHOR_EMAIL",
	"GIT_AUTHOR_DATE",
	"GIT_COMMITTER_NAME",
	"GIT_COMMITTER_EMAIL",
	"GIT_COMMITTER_DATE",
	NULL,
};

/* With --egress open there is no door, so the command needs the caller's own proxy. */
static const char *const proxies[] = {
	"HTTP_PROXY",  "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy",
	"https_proxy", "all_proxy",   "no_proxy",  NULL,
};

void plan_set_env(struct plan *plan, const char *name, const char *value, struct origin origin)
{
	env_set(&plan->env, name, value);
	list_foreach(known, &plan->env_origins) {
		if (strcmp(known->text, name) == 0) {
			known->origin = origin;
			return;
		}
	}
	list_push(&plan->env_origins, (struct sourced){ name, origin });
}

bool plan_env_was_asked(const struct plan *plan, const char *name)
{
	list_foreach(known, &plan->env_origins)
		if (strcmp(known->text, name) == 0)
			return origin_is_asked(known->origin);
	return false;
}

static const char *name_of(const char *entry)
{
	return mem_ndup(entry, strcspn(entry, "="));
}

/* Whether `entry` is a name in which "*" stands for any text. */
static bool is_pattern(const char *entry)
{
	char *name = mem_dup(entry);

	for (char *star = name; (star = strchr(star, '*'));)
		*star = '_';
	return strchr(entry, '*') && !strchr(entry, '=') && env_is_entry(name);
}

/* A pattern passes over the variables that describe the run itself, which must be named in full. */
static void add_matching(struct plan *plan, const char *pattern, struct origin origin)
{
	static const char *const own[] = {
		"HOME", "USER", "LOGNAME", "PWD", "TMPDIR", "PATH", NULL
	};
	const struct strv *caller = tool_caller_environment();

	strv_foreach(entry, caller) {
		const char *name = name_of(entry), *value = getenv(name);

		if (value && env_is_entry(name) && fnmatch(pattern, name, 0) == 0 &&
		    text_index(own, name) < 0)
			plan_set_env(plan, name, value, origin);
	}
}

/* Adds NAME=VALUE or, for a name or a pattern alone, the caller's values if there are any. */
static void add_entry(struct plan *plan, const char *entry, struct origin origin)
{
	const char *equals = strchr(entry, '=');
	const char *value = equals ? equals + 1 : getenv(entry);

	if (is_pattern(entry))
		add_matching(plan, entry, origin);
	else if (value)
		plan_set_env(plan, name_of(entry), value, origin);
}

/* An image has none of the host's files, so a variable that names some would only mislead there. */
static void add_tool_variables(struct plan *plan)
{
	const bool in_image = plan->boundary.confinement == CONFINEMENT_CONTAINER;
	const struct strv *caller = tool_caller_environment();

	strv_foreach(entry, caller) {
		const char *name = name_of(entry), *value = getenv(name);

		for (const struct known_tool *tool = known_tools; value && tool->name; tool++) {
			const char *kept = NULL;

			if (tool_matches(tool->variables, name))
				kept = secret_clean(value);
			else if (!in_image && tool_matches(tool->paths, name))
				kept = value;
			if (kept)
				plan_set_env(plan, name, kept, origin_cordon("the caller"));
		}
	}
}

/* Whether a tool will work otherwise for want of this variable, or of a part of it. */
static bool is_missed(const char *name, bool present)
{
	for (const struct known_tool *tool = known_tools; tool->name; tool++)
		if (tool_matches(tool->variables, name) ||
		    (!present && tool_matches(tool->family, name) && secret_name_suggests(name)))
			return true;
	return false;
}

void plan_name_missing_env(struct plan *plan)
{
	static const char *const of_the_shell[] = { "_", "SHLVL", "OLDPWD", NULL };
	const struct strv *caller = tool_caller_environment();

	for (size_t i = 0; i < caller->count && i < MISSING_NAME_LIMIT; i++) {
		const char *name = name_of(caller->at[i]), *value = env_get(&plan->env, name);

		if (text_equal(value, getenv(name)) || plan_env_was_asked(plan, name) ||
		    text_index(of_the_shell, name) >= 0)
			continue;
		if (is_missed(name, value))
			plan_leave_out(plan, value ? mem_printf("the login in %s", name) : name,
				       mem_printf("it may be secret; --env %s passes it", name),
				       true);
		else if (!value)
			plan_leave_out(plan, name, "variables; --env passes one by its name",
				       false);
	}
}

static void add_entries(struct plan *plan, const char *const *entries, struct origin origin)
{
	for (; entries && *entries; entries++)
		add_entry(plan, *entries, origin);
}

/* Returns the name of a withheld credential whose real value is in `text`, or NULL. */
static const char *withheld_in(const struct plan *plan, const char *text)
{
	list_foreach(credential, &plan->credentials)
		if (text && strlen(credential->value.text) >= CREDENTIAL_RECOGNISABLE_LEAST &&
		    strstr(text, credential->value.text))
			return credential->name;
	return NULL;
}

/* A withheld value can come in under a second name, such as a variable of extra headers. */
static int check_copies(struct plan_builder *builder)
{
	const struct setting *mode = settings_get(builder->settings, &opt_secrets);
	struct plan *plan = builder->plan;

	list_foreach(variable, &plan->env_origins) {
		const char *name = variable->text;
		const char *original = withheld_in(plan, env_get(&plan->env, name));

		if (!original || omissions_has(&plan->held_keys, name))
			continue;
		const char *reason = mem_printf("it contains the real value of %s", original);

		if (mode && mode->number == SECRETS_WITHHOLD && !origin_is_asked(variable->origin))
			return error_refuse(
				builder->err, REFUSAL_SECRET_UNPROTECTED,
				"secrets is `withhold` (%s), and the run would get %s: %s; "
				"unset %s",
				mode->origin.label, name, reason, name);
		list_push(&plan->held_keys, (struct omission){ name, reason, true });
		strv_push(&plan->notes, mem_printf("the run holds the key %s (%s)", name, reason));
	}
	return 0;
}

int environment_build(struct plan_builder *builder)
{
	struct plan *plan = builder->plan;

	plan_set_env(plan, "PATH", "/usr/local/bin:/usr/bin:/bin", origin_cordon("default"));
	add_entry(plan, "PATH", origin_cordon("the caller"));
	if (!builder->request->scratch) {
		add_entries(plan, passed, origin_cordon("the caller"));
		add_tool_variables(plan);
	}
	if (!builder->request->scratch && plan->boundary.egress == EGRESS_OPEN)
		add_entries(plan, proxies, origin_cordon("the caller"));
	plan_set_env(plan, "HOME", plan->seat, origin_cordon("seat"));
	plan_set_env(plan, "USER", plan->identity.name, origin_cordon("identity"));
	plan_set_env(plan, "LOGNAME", plan->identity.name, origin_cordon("identity"));
	plan_set_env(plan, "PWD", plan->workdir, origin_cordon("working directory"));
	plan_set_env(plan, "TMPDIR", plan->temporary ? plan->temporary : "/tmp",
		     origin_cordon("cordon"));
	strv_foreach(name, &builder->request->adaptation.temporary_variables)
		if (plan->temporary)
			plan_set_env(plan, name, plan->temporary, plan_vendor_origin(plan));
	add_entries(plan, builder->request->adaptation.env.at, plan_vendor_origin(plan));
	settings_foreach(setting, builder->settings, &opt_env) {
		if (!env_is_entry(setting->text) && !is_pattern(setting->text))
			return error_set(builder->err,
					 "%s: '%.*s' is not a variable's name; write NAME or "
					 "NAME=VALUE, or a pattern such as 'PG*'",
					 setting->origin.label, (int)strcspn(setting->text, "="),
					 setting->text);
		add_entry(plan, setting->text, setting->origin);
	}
	/* These come after --env, so that a pattern cannot bring the real value back in. */
	list_foreach(credential, &plan->credentials)
		if (credential->variable)
			plan_set_env(plan, credential->variable, credential->placeholder,
				     origin_cordon("a placeholder"));
	plan_set_env(plan, HOST_RUN_VARIABLE, plan->id, origin_cordon("cordon"));
	return check_copies(builder);
}

void environment_set_default(struct plan *plan, const char *name, const char *value)
{
	if (!plan_env_was_asked(plan, name))
		plan_set_env(plan, name, value, origin_cordon("cordon"));
}

void environment_point_at_temporary(struct plan *plan)
{
	/* screen and tmux ignore TMPDIR, and keep their sockets in /run/screen and /tmp. */
	environment_set_default(plan, "SCREENDIR",
				path_join(plan->temporary ? plan->temporary : "/tmp", "screens"));
	if (!plan->temporary)
		return;
	environment_set_default(plan, "TMUX_TMPDIR", plan->temporary);
	/* zsh's here-documents and the JVM use /tmp too, unless they are told otherwise. */
	environment_set_default(plan, "TMPPREFIX", path_join(plan->temporary, "zsh"));
	const char *java = env_get(&plan->env, "JAVA_TOOL_OPTIONS");

	if (!java || !strstr(java, "java.io.tmpdir"))
		plan_set_env(plan, "JAVA_TOOL_OPTIONS",
			     mem_printf("%s%s-Djava.io.tmpdir=\"%s\"", java ? java : "",
					java ? " " : "", plan->temporary),
			     origin_cordon("cordon"));
}
