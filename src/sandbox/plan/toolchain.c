/*
 * Grants programs outside the system's trees: the command's own installation, and toolchains on
 * PATH. Only the parts that an installation is known to have are granted, never the prefix that
 * holds them, because credentials are kept there (~/.cargo/credentials.toml, PREFIX/etc/npmrc).
 * Runs in the supervisor.
 */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/plan/builder.h"

enum { LINK_LIMIT = 100 };

static const char *const program_directories[] = { "bin", "sbin", "shims", "condabin", NULL };

/* The parts that any installation prefix may have. */
static const char *const parts[] = {
	"bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg",

	NULL,
};

/* Further parts of a prefix, for each kind of toolchain. The entry `mark` identifies the kind. */
static const struct {
	const char *mark;
	const char *parts[8];
} kinds[] = {
	{ "shims", { "shims", "versions", "version", "plugins", "*env.d", "installs" } },
	{ "go.env", { "go.env", "VERSION", "pkg", "src" } },
	{ "Cellar", { "Cellar", "opt" } },
	{ "jmods", { "jmods", "conf", "release" } },
	{ "release", { "conf", "release", "jre" } },
	{ "conda-meta", { "ssl", "*-linux-gnu" } },
};

/* ~/.local/share holds keyrings and browsers' data; these parts of it hold programs. */
static const char *const local_parts[] = {
	"lib", "share/pipx/venvs", "pipx/venvs", "share/uv/python", "share/uv/tools", NULL,
};

static bool is_part(const struct strv *marks, const char *name)
{
	for (size_t i = 0; i < COUNT(kinds); i++)
		if (text_matches(kinds[i].parts, name, 0) && strv_has(marks, kinds[i].mark))
			return true;
	return text_matches(parts, name, 0);
}

/*
 * Hides the files in which a toolchain can keep a registry's password, since a version manager's
 * installations are granted whole. They lie `levels` directories down.
 */
void toolchain_hide_credentials(struct plan_builder *builder, const char *directory, int levels)
{
	static const char *const files[] = { "pip.conf", "etc/npmrc", ".condarc" };
	const struct strv names = levels ? inspect_list(builder, directory) : (struct strv){ 0 };

	strv_foreach(name, &names)
		toolchain_hide_credentials(builder, path_join(directory, name), levels - 1);
	for (size_t i = 0; !levels && i < COUNT(files); i++)
		if (inspect_exists(builder, path_join(directory, files[i])))
			rules_restrict(builder, ACCESS_HIDE, path_join(directory, files[i]),
				       origin_cordon("a toolchain's credentials"),
				       "a toolchain's credentials lie in a writable path");
}

/* Whether a part of `prefix` is a link to somewhere else in the home, which is no part of a
 * toolchain. */
static bool leads_elsewhere_in_home(const struct plan_builder *builder, const char *prefix,
				    const char *name)
{
	const char *real = path_resolve(path_join(prefix, name), NULL);

	const char *top = path_resolve(prefix, NULL);

	return real && top && path_within(real, builder->home) && !path_within(real, top);
}

void toolchain_grant_prefix(struct plan_builder *builder, const char *prefix, struct origin origin)
{
	const char *real = path_resolve(prefix, NULL);

	if (!real || path_within(builder->home, real))
		return;
	if (strcmp(path_name(real), ".local") == 0) {
		for (const char *const *part = local_parts; *part; part++)
			rules_add_read_if_safe(builder, path_join(prefix, *part), origin);
		return;
	}
	const struct strv names = file_list(prefix);
	/* An agent could make a mark, to have more of its project granted to other projects' runs.
	 */
	const struct strv marks =
		rules_agent_could_write(builder, prefix) ? (struct strv){ 0 } : names;

	strv_foreach(name, &names)
		if (is_part(&marks, name) && !leads_elsewhere_in_home(builder, prefix, name))
			rules_add_read_if_safe(builder, path_join(prefix, name), origin);
	if (strv_has(&names, "shims")) {
		toolchain_hide_credentials(builder, path_join(prefix, "versions"), 1);
		toolchain_hide_credentials(builder, path_join(prefix, "installs"), 2);
	}
}

/* Whether an earlier rule already grants the directory that holds `real`. */
static bool covered(const struct plan_builder *builder, const char *real)
{
	list_foreach(rule, &builder->plan->rules)
		if (rule->access <= ACCESS_WRITE && path_within(path_parent(real), rule->path))
			return true;
	return false;
}

/*
 * If `real` lies in a node_modules directory, grants all of that, since npm's packages load each
 * other, and returns true.
 */
static bool grant_modules(struct plan_builder *builder, const char *real, struct origin origin)
{
	const char *modules = strstr(real, "/node_modules/");

	if (modules)
		rules_add_read_if_safe(
			builder, mem_ndup(real, (size_t)(modules - real) + strlen("/node_modules")),
			origin);
	return modules;
}

/*
 * Grants the programs that the links in a PATH directory lead to, such as ~/.local/bin/tool. Nobody
 * asked for those by name, so the rest of their prefixes stays out. A directory may hold thousands
 * of links, so most are skipped by their text alone.
 */
static void grant_linked(struct plan_builder *builder, const char *directory, struct strv *followed)
{
	const struct strv names = file_list_links(directory);

	strv_foreach(name, &names) {
		const char *path = path_join(directory, name);
		const char *target = path_read_link(AT_FDCWD, path), *base = directory;

		if (!target || followed->count == LINK_LIMIT)
			continue;

		for (; text_after(target, "../"); target += strlen("../"))
			base = path_parent(base);
		target = path_join(base, target);
		if (covered(builder, target) || strv_has(followed, target))
			continue;
		strv_push(followed, target);
		const char *real =
			access(path, X_OK) == 0 && !path_is_directory(path)
				? rules_add_read_if_safe(builder, path, origin_cordon("PATH"))
				: NULL;

		if (real && !covered(builder, real))
			grant_modules(builder, real, origin_cordon("PATH"));
	}
}

void toolchain_grant_path(struct plan_builder *builder)
{
	const struct strv directories = strv_split(env_get(&builder->plan->env, "PATH"), ':');
	struct strv seen = { 0 }, prefixes = { 0 }, own = { 0 }, followed = { 0 };

	strv_foreach(directory, &directories) {
		if (*directory != '/' || strv_has(&seen, directory))
			continue;
		strv_push(&seen, directory);
		const char *real =
			text_equal(directory, "/tmp")
				? NULL
				: rules_add_read_if_safe(builder, directory, origin_cordon("PATH"));

		if (!real)
			continue;
		const bool apart = !covered(builder, real);

		if (apart && !path_within_any(real, &builder->writable))
			strv_push_once(&own, real);
		if (apart && text_index(program_directories, path_name(real)) >= 0)
			strv_push_once(&prefixes, path_parent(real));
	}
	strv_foreach(prefix, &prefixes)
		toolchain_grant_prefix(builder, prefix, origin_cordon("PATH"));
	strv_foreach(directory, &own)
		grant_linked(builder, directory, &followed);
	tools_grant(builder);
}

static const char *grant_installation(struct plan_builder *builder, const char *program)
{
	const char *real = rules_add_read_if_safe(builder, program, origin_cordon("the command"));

	if (!real || covered(builder, real))
		return real;
	const char *directory = path_parent(real);

	if (!grant_modules(builder, real, origin_cordon("the command")) &&
	    text_index(program_directories, path_name(directory)) >= 0)
		toolchain_grant_prefix(builder, path_parent(directory),
				       origin_cordon("the command"));
	return real;
}

/*
 * An agent could have a script name any file as its interpreter. So the interpreter of a script
 * that an agent could write is granted only if it lies beside the script, as in a virtual
 * environment.
 */
void toolchain_grant_program(struct plan_builder *builder, const char *program)
{
	const char *real = grant_installation(builder, program);
	const char *interpreter = real ? file_interpreter(real) : NULL;

	if (!interpreter || (rules_agent_could_write(builder, real) &&
			     !text_equal(path_parent(interpreter), path_parent(real))))
		return;
	/* A virtual environment's interpreter is a link out of it, and needs its packages too. */
	const char *environment = path_parent(path_parent(interpreter));

	if (grant_installation(builder, interpreter) &&
	    path_exists(path_join(environment, "pyvenv.cfg")) &&
	    !rules_agent_could_write(builder, environment))
		toolchain_grant_prefix(builder, environment, origin_cordon("the command"));
}
