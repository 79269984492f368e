/*
 * Builds the command's environment from nothing, so that no secret comes along unasked. Runs in the
 * supervisor.
 */
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "sandbox/config/options.h"
#include "sandbox/plan/builder.h"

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
	"PYENV_VERSION",
	"RBENV_ROOT",
	"RBENV_VERSION",
	"RUSTUP_TOOLCHAIN",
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
	"GIT_COMMITTER_NAME",
	"GIT_COMMITTER_EMAIL",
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

/* Adds NAME=VALUE or, for NAME alone, the caller's value if there is one. */
static void add_entry(struct plan *plan, const char *entry, struct origin origin)
{
	const char *equals = strchr(entry, '=');
	const char *value = equals ? equals + 1 : getenv(entry);

	if (value)
		plan_set_env(plan, mem_ndup(entry, strcspn(entry, "=")), value, origin);
}

static void add_entries(struct plan *plan, const char *const *entries, struct origin origin)
{
	for (; entries && *entries; entries++)
		add_entry(plan, *entries, origin);
}

int environment_build(struct plan_builder *builder)
{
	struct plan *plan = builder->plan;

	plan_set_env(plan, "PATH", "/usr/local/bin:/usr/bin:/bin", origin_cordon("default"));
	add_entry(plan, "PATH", origin_cordon("the caller"));
	if (!builder->request->scratch)
		add_entries(plan, passed, origin_cordon("the caller"));
	if (!builder->request->scratch && plan->boundary.egress == EGRESS_OPEN)
		add_entries(plan, proxies, origin_cordon("the caller"));
	plan_set_env(plan, "HOME", plan->seat, origin_cordon("seat"));
	plan_set_env(plan, "USER", plan->identity.name, origin_cordon("identity"));
	plan_set_env(plan, "LOGNAME", plan->identity.name, origin_cordon("identity"));
	plan_set_env(plan, "PWD", plan->workdir, origin_cordon("working directory"));
	plan_set_env(plan, "TMPDIR", plan->temporary ? plan->temporary : "/tmp",
		     origin_cordon("cordon"));
	add_entries(plan, builder->request->adaptation.env.at, plan_vendor_origin(plan));
	settings_foreach(setting, builder->settings, &opt_env) {
		if (!env_is_entry(setting->text))
			return error_set(builder->err,
					 "%s: '%.*s' is not a variable's name; write NAME or "
					 "NAME=VALUE",
					 setting->origin.label, (int)strcspn(setting->text, "="),
					 setting->text);
		add_entry(plan, setting->text, setting->origin);
	}
	plan_set_env(plan, HOST_RUN_VARIABLE, plan->id, origin_cordon("cordon"));
	return 0;
}
