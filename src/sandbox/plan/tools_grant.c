/*
 * Grants what the table of tools names: the files that variables point to, the installations of
 * version managers, and the user's own Python packages. Runs in the supervisor.
 */
#include <string.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/plan/builder.h"
#include "sandbox/plan/tools.h"

enum { BUNDLE_LIMIT = 8 << 20 };

static void set_unless_asked(struct plan *plan, const char *name, const char *value,
			     const char *label)
{
	if (!plan_env_was_asked(plan, name))
		plan_set_env(plan, name, value, origin_cordon(label));
}

/* A PEM file may hold a client's key beside the certificates. */
static bool may_hold_key(const char *real)
{
	struct buf bytes = { 0 };
	struct error ignored;

	return !path_is_directory(real) &&
	       (file_read(real, BUNDLE_LIMIT, &bytes, &ignored) < 0 ||
		memmem(buf_text(&bytes), bytes.length, "PRIVATE KEY", strlen("PRIVATE KEY")));
}

/* A directory in which every program keeps files, such as /tmp or ~/.config. */
static bool is_shared(const struct plan_builder *builder, const char *real)
{
	return tool_matches("/tmp /var/tmp /private/tmp /var /run /dev /proc", real) ||
	       (path_within(real, builder->home) &&
		tool_matches("/.config /.local /.local/share /.cache",
			     real + strlen(builder->home)));
}

static void grant_named_path(struct plan_builder *builder, const char *variable, const char *path)
{
	const char *real = *path == '/' ? path_resolve(path, NULL) : NULL;

	if (!real)
		return;
	const bool granted = rules_grant_already(builder, ACCESS_READ, real);
	const bool risky = !granted && (is_shared(builder, real) || may_hold_key(real));

	if ((risky || !rules_add_read_if_safe(builder, path, origin_cordon(variable))) && !granted)
		plan_leave_out(
			builder->plan, mem_printf("%s, which %s names", path, variable),
			risky ? "it may hold secrets; name a narrower path, or a file of "
				"certificates alone"
			      : "it is hidden, holds your home, or leads through a link that "
				"an agent could have made",
			true);
}

static void grant_variables(struct plan_builder *builder, const struct known_tool *tool)
{
	const struct strv lists = strv_split(tool->paths, ' ');
	const struct strv prefixes = strv_split(tool->prefixes, ' ');

	strv_foreach(variable, &lists) {
		const struct strv paths = strv_split(env_get(&builder->plan->env, variable), ':');

		strv_foreach(path, &paths)
			grant_named_path(builder, variable, path);
	}
	strv_foreach(variable, &prefixes) {
		const char *prefix = env_get(&builder->plan->env, variable);

		if (prefix && *prefix == '/')
			toolchain_grant_prefix(builder, prefix, origin_cordon(variable));
	}
}

/* Whether the caller's environment shows that the root at `path` is in use. */
static bool is_in_use(const struct plan_builder *builder, const struct tool_root *root,
		      const char *path, const struct strv *caller)
{
	const char *search = env_get(&builder->plan->env, "PATH");
	const char *program = root->program ? path_search(root->program, search, "/") : NULL;
	const struct strv directories = strv_split(search, ':');

	strv_foreach(directory, &directories)
		if (path_within(directory, path))
			return true;
	return (root->place.variable && env_get(caller, root->place.variable)) ||
	       (program && !rules_agent_could_write(builder, program));
}

static void grant_parts(struct plan_builder *builder, const struct known_tool *tool,
			const struct tool_root *root, const char *path)
{
	struct plan *plan = builder->plan;
	const struct strv parts = strv_split(root->parts, ' ');
	const char *real = path_resolve(path, NULL);
	bool granted = false;

	strv_foreach(part, &parts) {
		const char *whole = path_join(path, part), *target = path_resolve(whole, NULL);

		/* A link to somewhere else in the home is no part of a toolchain. */
		if (target && !is_shared(builder, target) &&
		    (path_within(target, real) || !path_within(target, builder->home)))
			granted |=
				!!rules_add_read_if_safe(builder, whole, origin_cordon(tool->name));
	}
	if (granted && root->installations)
		toolchain_hide_credentials(builder, path_join(real, root->installations),
					   root->depth);
	if (granted && !env_get(&plan->env, root->place.variable))
		plan_set_env(plan, root->place.variable, path, origin_cordon(tool->name));
}

/*
 * An agent can point the project's .venv at any file. So `python`, the real path that it leads to,
 * only chooses among the installations in a root that no agent could write.
 */
static void grant_root(struct plan_builder *builder, const struct known_tool *tool,
		       const struct tool_root *root, const char *python, const struct strv *caller)
{
	const char *path = tool_locate(&root->place, caller, dirs()->home);
	const char *real = path_resolve(path, NULL);

	if (!real || path_within(builder->home, real) || is_shared(builder, real))
		return;
	const bool linked = python && path_within(path_parent(path_parent(python)), real) &&
			    !rules_agent_could_write(builder, path);

	if (root->parts && (linked || is_in_use(builder, root, path, caller)))
		grant_parts(builder, tool, root, path);
	else if (linked)
		toolchain_grant_prefix(builder, path_parent(path_parent(python)),
				       origin_cordon(tool->name));
}

/* The real path of the interpreter of the nearest .venv that the run can see, or NULL. */
static const char *project_python(const struct plan_builder *builder)
{
	for (const char *at = builder->plan->workdir;
	     strcmp(at, "/") != 0 && rules_grant_already(builder, ACCESS_READ, at);
	     at = path_parent(at)) {
		const char *real = path_resolve(path_join(at, ".venv/bin/python"), NULL);

		if (real)
			return text_equal(path_name(path_parent(real)), "bin") ? real : NULL;
	}
	return NULL;
}

/* uv deletes a .venv whose interpreter it cannot find, so it is given another directory. */
static void spare_venv(struct plan *plan, const char *python)
{
	set_unless_asked(plan, "UV_PROJECT_ENVIRONMENT", path_join(plan->home, ".cache/run-venv"),
			 ".venv");
	plan_leave_out(
		plan, "the interpreter of .venv",
		mem_printf("it is in no known toolchain, so uv makes another environment; if "
			   "you made that link, pass --read %s",
			   text_quote(path_parent(path_parent(python)))),
		true);
}

/* Whether one of the user's own directories will be mounted at, above or beneath `path`. */
static bool is_covered(const struct plan_builder *builder, const char *path)
{
	list_foreach(rule, &builder->plan->rules)
		if (rule->access == ACCESS_READ && path_within(rule->path, builder->home) &&
		    (path_within(rule->path, path) || path_within(path, rule->path)))
			return true;
	return false;
}

/*
 * Grants the packages that `pip install --user` has installed. Where the user's directories cover
 * the seat's, pip in the run gets another base. Its programs come last on PATH, so that none takes
 * the place of one of the user's. sandbox/home/tool_files.c puts both sets on Python's path.
 */
static void grant_user_packages(struct plan_builder *builder, const struct strv *caller)
{
	struct plan *plan = builder->plan;
	const char *base = tool_locate(&tool_python_user_base, caller, dirs()->home);
	const char *own = path_join(plan->home, TOOL_PYTHON_RUN_BASE);
	const struct strv sites = tool_python_sites(base);

	if (settings_number(builder->settings, &opt_carry, CARRY_AUTO) == CARRY_NONE ||
	    plan_env_was_asked(plan, tool_python_user_base.variable))
		return;
	strv_foreach(site, &sites)
		rules_add_read_if_safe(builder, path_join(base, site), origin_cordon("pip"));
	if (!path_exists(path_join(plan->seat, TOOL_PYTHON_RUN_BASE)) &&
	    !is_covered(builder, path_join(builder->home, ".local/bin")) &&
	    !is_covered(builder, path_join(builder->home, ".local/lib")))
		return;
	plan_set_env(plan, tool_python_user_base.variable, own, origin_cordon("pip"));
	set_unless_asked(plan, "PATH", mem_printf("%s:%s/bin", env_get(&plan->env, "PATH"), own),
			 "the caller, and pip");
}

void tools_grant(struct plan_builder *builder)
{
	const struct strv *caller = tool_caller_environment();
	const char *python = builder->request->scratch ? NULL : project_python(builder);

	for (const struct known_tool *tool = known_tools; tool->name; tool++)
		grant_variables(builder, tool);
	if (builder->request->scratch)
		return;
	for (const struct known_tool *tool = known_tools; tool->name; tool++)
		for (const struct tool_root *root = tool->roots; root->place.path; root++)
			grant_root(builder, tool, root, python, caller);
	if (python && !rules_grant_already(builder, ACCESS_READ, python) &&
	    builder->plan->boundary.confinement != CONFINEMENT_NONE)
		spare_venv(builder->plan, python);
	grant_user_packages(builder, caller);
}
