/* Parses the sections of a configuration file. Runs in the supervisor. */
#include "sandbox/config/sections.h"

#include <string.h>

#include "base/dirs.h"
#include "base/document.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/audit_section.h"
#include "sandbox/config/floor.h"
#include "sandbox/config/options.h"
#include "sandbox/config/secret_entry.h"
#include "sandbox/config/writable.h"

struct section {
	struct settings *settings;
	const struct config_source *source;
	const char *workdir;
	struct strv keys;      /* The key of each of `run_options`. */
	const char *name;      /* For messages, such as "vendors.codex". */
	const char *vendor;    /* See `section` in struct setting. */
	const char *directory; /* Where relative paths start. */
	struct error *err;
};

/* A member of `projects:` that covers the working directory. */
struct project {
	const struct node *node;
	const char *real;
};

struct projects {
	struct project *at;
	size_t count;
};

/*
 * The user approved a path that leaves the checkout as seen from the checkout. Seen from a worktree
 * it could be any other directory, so it keeps its approved meaning.
 */
static const char *directory_for(const struct section *section, const struct opt *opt,
				 const char *text)
{
	const struct worktree *worktree = section->source->worktree;

	if (opt == &opt_expect)
		return section->workdir;
	if (!worktree || opt->kind != OPT_PATH || !strstr(text, ".."))
		return section->directory;
	const char *real = path_resolve_missing(path_join(section->directory, text), NULL);

	return real && path_within(real, worktree->top)
		       ? section->directory
		       : worktree_original(worktree, section->directory);
}

static int add_value(const struct section *section, const struct opt *opt, const struct node *value,
		     bool pair)
{
	struct settings *settings = section->settings;
	const size_t first = settings->count;
	const bool detailed = opt == &opt_secret && value->kind == NODE_MAP;

	if (value->kind == NODE_EMPTY)
		return 0;
	if (value->kind != NODE_TEXT && !detailed)
		return node_error(value, section->err, "%s.%s takes %s", section->name,
				  option_key(opt),
				  opt->many ? "a value or a list of values" : "a single value");
	const char *text = pair ? mem_printf("%s=%s", value->key, value->text) : value->text;
	const struct origin origin = { section->source->kind,
				       mem_printf("%s:%d", value->file, value->line) };

	if (detailed && !(text = secret_entry_text(value, origin.kind, section->err)))
		return -1;
	if (settings_add(settings, opt, text, directory_for(section, opt, text), origin,
			 section->err) < 0)
		return error_prefix(section->err, "%s: %s.%s", origin.label, section->name,
				    option_key(opt));
	for (size_t i = first; i < settings->count; i++) {
		settings->at[i].section = section->vendor;
		settings->at[i].details = detailed ? value : NULL;
	}
	return 0;
}

/* A command's list holds its words. Each gets its place as `number`, so 0 starts a new command. */
static int add_command(const struct section *section, const struct opt *opt,
		       const struct node *member)
{
	struct settings *settings = section->settings;
	const size_t first = settings->count;

	if (section->source->kind == ORIGIN_WORKSPACE) {
		node_error(
			member, section->err,
			"%s runs a command outside the sandbox, so a workspace's file cannot set "
			"it; move it to your own config.yaml",
			member->key);
		return error_as(section->err, REFUSAL_POLICY_UNTRUSTED);
	}
	if (member->kind != NODE_LIST)
		return add_value(section, opt, member, false);
	list_foreach(word, member)
		if (add_value(section, opt, word, false) < 0)
			return -1;
	for (size_t i = first; i < settings->count; i++)
		settings->at[i].number = (int64_t)(i - first);
	return 0;
}

static int add_member(const struct section *section, const struct node *member)
{
	const struct opt *opt = run_options[text_index(section->keys.at, member->key)];
	/* `env: {NAME: VALUE}` is how most other tools spell it. */
	const bool several = (member->kind == NODE_LIST && opt->many) ||
			     (member->kind == NODE_MAP && opt == &opt_env);

	if (opt == &opt_notify)
		return add_command(section, opt, member);
	if (!several)
		return add_value(section, opt, member, false);
	list_foreach(value, member)
		if (add_value(section, opt, value, member->kind == NODE_MAP) < 0)
			return -1;
	return 0;
}

static int add_keys(const struct section *section, const struct node *map)
{
	if (node_check_keys(map, section->keys.at, section->err) < 0)
		return -1;
	list_foreach(member, map)
		if (add_member(section, member) < 0)
			return -1;
	return 0;
}

/* Checks that `map` holds sections, each under `what`, and no key of a run. */
static int check_named_sections(const struct section *file, const struct node *map,
				const char *what)
{
	if (map->kind != NODE_MAP && map->kind != NODE_EMPTY)
		return node_error(map, file->err, "%s must hold %s, with keys indented beneath it",
				  map->key, what);
	list_foreach(member, map)
		if (strv_has(&file->keys, member->key))
			return node_error(member, file->err, "%s is a key; put it beneath %s",
					  member->key, what);
	return 0;
}

static int add_vendors(struct section section, const struct node *vendors)
{
	if (check_named_sections(&section, vendors, "an agent's name") < 0)
		return -1;
	list_foreach(member, vendors) {
		if (!text_is_name(member->key))
			return node_error(
				member, section.err,
				"'%.200s' is not an agent's name; write one, such as codex",
				member->key);
		section.name = mem_printf("vendors.%s", member->key);
		section.vendor = member->key;
		if (add_keys(&section, member) < 0)
			return -1;
	}
	return 0;
}

/* Whether the project at `real` covers the working directory. A near miss gets a note. */
static bool covers(const struct section *file, const struct node *member, const char *real,
		   const struct path_links *links, const struct worktrees *worktrees)
{
	bool covered = path_within(file->workdir, real);
	const char *doubt = NULL;

	list_foreach(worktree, worktrees) {
		if (!path_within(worktree_original(worktree, file->workdir), real))
			continue;
		covered = covered || !worktree->doubt;
		doubt = worktree->doubt;
	}
	if (covered) {
		doubt = NULL;
		list_foreach(link, links)
			if (writable_may_have_made(link))
				doubt = writable_root_of(link->path);
	}
	if (doubt)
		strv_push(&file->settings->notes,
			  mem_printf(
				  "project %s (%s:%d) is not applied, because an earlier run could "
				  "have made the link to it; review %s and run `cordon writable "
				  "clear %s`",
				  member->key, member->file, member->line, doubt,
				  text_quote(doubt)));
	return covered && !doubt;
}

/* Keeps the list in order of depth, and otherwise in the order of the file. */
static void insert_project(struct projects *projects, struct project project)
{
	size_t at = projects->count;

	list_push(projects, project);
	for (; at && strlen(projects->at[at - 1].real) > strlen(project.real); at--)
		projects->at[at] = projects->at[at - 1];
	projects->at[at] = project;
}

static int add_project(struct section section, struct project project, struct settings *settings)
{
	section.settings = settings;
	section.name = mem_printf("projects.%s", project.node->key);
	section.directory = project.real;
	return add_keys(&section, project.node);
}

static int add_projects(const struct section *file, const struct node *projects)
{
	const struct worktrees worktrees = worktree_find(file->workdir);
	struct projects matching = { 0 };

	if (file->source->kind != ORIGIN_USER)
		return node_error(projects, file->err,
				  "only your own config.yaml can have `projects:`; move it there");
	if (check_named_sections(file, projects, "a project's directory") < 0)
		return -1;
	list_foreach(member, projects) {
		struct path_links links = { 0 };
		const char *path = settings_absolute(member->key, file->directory);
		const char *real = path_resolve(path, &links);

		if (!*member->key || (!real && strpbrk(member->key, "*$")))
			return node_error(member, file->err,
					  "projects takes directories, not patterns or variables; "
					  "a directory covers all that is beneath it");
		if (real && covers(file, member, real, &links, &worktrees))
			insert_project(&matching, (struct project){ member, real });
		else if (add_project(*file, (struct project){ member, path },
				     &(struct settings){ 0 }) < 0)
			return -1;
	}
	list_foreach(project, &matching)
		if (add_project(*file, *project, file->settings) < 0)
			return -1;
	return 0;
}

/* config_read_floor() has read the system's `require:`. In any other file it would bind nobody. */
static int check_require(const struct section *file, const struct node *require)
{
	const struct floor *required = file->settings->floor;

	if (!require || (required && text_equal(required->file, require->file)))
		return 0;
	return node_error(require, file->err,
			  "only " DIRS_SYSTEM_CONFIG "/config.yaml can have `require:`; move it "
			  "there, or use `run:`");
}

static int check_top_level(const struct section *file, const struct node *root)
{
	if (check_require(file, node_get(root, "require")) < 0)
		return -1;
	list_foreach(member, root) {
		const char *dotted = member->key ? text_after(member->key, "run.") : NULL;
		const char *key = dotted ? dotted : member->key;

		if (text_index(file->keys.at, key) >= 0)
			return node_error(member, file->err,
					  "unknown key %s (did you mean %s, indented "
					  "beneath `run:`?)",
					  member->key, key);
	}
	return node_check_keys(
		root,
		(const char *const[]){ "run", "vendors", "projects", "audit", "require", NULL },
		file->err);
}

int sections_add(struct settings *settings, const struct config_source *source,
		 const struct buf *text, struct error *err)
{
	const struct node *root = document_parse(source->file, text, err);
	const struct node *run = node_get(root, "run"), *vendors = node_get(root, "vendors"),
			  *projects = node_get(root, "projects");
	struct section file = { .settings = settings,
				.source = source,
				.workdir = root ? path_current(err) : NULL,
				.name = "run",
				.directory = path_parent(source->file),
				.err = err };

	if (!file.workdir)
		return -1;
	for (const struct opt *const *opt = run_options; *opt; opt++)
		strv_push(&file.keys, option_key(*opt));
	if (check_top_level(&file, root) < 0 ||
	    audit_section_add(node_get(root, "audit"), source->kind, err) < 0 ||
	    (run && add_keys(&file, run) < 0) || (vendors && add_vendors(file, vendors) < 0))
		return -1;
	return projects ? add_projects(&file, projects) : 0;
}
