/*
 * Finds what the carried hooks and MCP servers use on the host: programs, files and remote servers.
 * It also finds the further working directories that the settings name. Nothing is granted here.
 * Runs in the supervisor.
 */
#include <stdlib.h>
#include <string.h>

#include "adapter/carry.h"
#include "adapter/profile.h"
#include "adapter/provider.h"
#include "adapter/shell.h"
#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/writable.h"
#include "sandbox/plan/plan.h"

enum { PROJECT_DEPTH = 3, USE_LIMIT = 256 };

static const char *const command_keys[] = { "command", "args", "bash", "notify", "cwd", NULL };
static const char *const url_keys[] = { "url", "httpUrl", NULL };
static const char *const directory_keys[] = { "additionalDirectories", "includeDirectories",
					      "writable_roots", NULL };
/* A run has these, or its own version of them. */
static const char *const provided[] = { "/usr", "/bin",	 "/sbin", "/lib", "/etc",
					"/dev", "/proc", "/sys",  "/tmp", "/run" };

struct search {
	struct carrier *carrier;
	bool offer; /* No run could have written the file that names the path. */
};

/* A script needs the packages that are installed beside it, so its project is granted whole. */
static const char *project_of(const struct carrier *carrier, const char *real)
{
	static const char *const marks[] = { "package.json", "pyproject.toml", "pyvenv.cfg" };
	const char *directory = real;

	for (int depth = 0; depth < PROJECT_DEPTH && !path_is_directory(real); depth++) {
		directory = path_parent(directory);
		/* A directory such as ~/.claude holds a login. */
		if (path_within(carrier->home, directory) ||
		    (*path_name(directory) == '.' &&
		     text_equal(path_parent(directory), carrier->home)))
			break;
		for (size_t i = 0; i < COUNT(marks); i++)
			if (path_exists(path_join(directory, marks[i])))
				return directory;
	}
	return real;
}

static bool is_provided(const char *path)
{
	for (size_t i = 0; i < COUNT(provided); i++)
		if (path_within(path, provided[i]) && !path_within(dirs()->home, provided[i]))
			return true;
	return false;
}

const char *carry_untrusted_link(const struct carrier *carrier, const char *path)
{
	struct path_links links = { 0 };

	(void)path_resolve(path, &links);
	list_foreach(link, &links)
		if (writable_may_have_made(link) ||
		    path_within_any(link->path, &carrier->request->agent_writable))
			return link->path;
	return NULL;
}

void carry_need(struct carrier *carrier, const char *path, const char *user, bool offer)
{
	struct adaptation *out = carrier->out;
	const char *real = path_resolve(path, NULL),
		   *parent = path_resolve(path_parent(path), NULL);

	if (!real || !parent || path_within(carrier->home, real) || is_provided(parent) ||
	    (is_provided(real) && path_is_directory(real)) || out->uses.count == USE_LIMIT)
		return;
	/* The last link is kept, because the settings name it and the run must find it. */
	const char *spelled = path_join(parent, path_name(path));
	const char *grant = project_of(carrier, path_is_directory(real) ? real : spelled);
	const char *shown = carry_shown(carrier, path);
	const bool in_dot_directory = *path_name(real) == '.' && path_is_directory(real) &&
				      text_equal(path_parent(real), carrier->home);

	list_push(&out->uses,
		  (struct text_file){ path_is_directory(grant) ? grant : real,
				      user ? mem_printf("%s for %s", shown, user) : shown });
	/* A link that an agent made could lead to anything. */
	if (offer && !carry_untrusted_link(carrier, path) && !carry_is_private(real) &&
	    !in_dot_directory && !path_within(real, carrier->request->workdir))
		strv_push_once(&out->needs, grant);
}

/* Tells whether the run finds a carried copy where `word`, which expands to `path`, leads. */
static bool is_carried(const struct carrier *carrier, const char *word, const char *path)
{
	const struct strv trees =
		profile_list(node_get(carrier->vendor->profile, "carry"), "directories");
	const char *name = text_after(carry_shown(carrier, path), "~/");

	if (!name || (*word == '/' && !boundary_has_rootfs(&carrier->request->boundary)))
		return false;
	strv_foreach(tree, &trees)
		if (path_within(name, tree) &&
		    text_equal(carry_locate(carrier, name).path, path_join(dirs()->home, name)))
			return true;
	return false;
}

static void look_at_word(const struct search *search, const char *word, const char *user,
			 bool is_program)
{
	const char *value = *word == '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word;
	const char *path = carry_expand(value);

	if (!path && is_program && !strchr(word, '/'))
		path = path_search(word, getenv("PATH"), "/");
	if (path && !is_carried(search->carrier, value, path))
		carry_need(search->carrier, path, user, search->offer);
}

static void look_at_command(const struct search *search, const char *key, json_t *value,
			    const char *user)
{
	const char *text = json_string_value(value);
	const struct strv words = json_to_strv(value);
	/* An MCP server's command is one word, even if it has a space in it. */
	const bool one_word = text && *text == '/' && path_exists(text);
	const struct shell_commands commands = shell_split(text && !one_word ? text : "");

	if (one_word)
		look_at_word(search, text, user, false);
	for (size_t i = 0; i < words.count; i++)
		look_at_word(search, words.at[i], user, !i && !text_equal(key, "args"));
	list_foreach(command, &commands)
		for (size_t i = 0; i < command->count; i++)
			look_at_word(search, command->at[i], user, !i);
}

/* A relative path means another directory in each project, so it is not offered. */
static void look_at_directories(const struct search *search, json_t *value, const char *user)
{
	const struct strv words = json_to_strv(value);

	strv_foreach(word, &words) {
		const char *absolute = carry_expand(word);

		carry_need(search->carrier,
			   absolute ? absolute : path_join(search->carrier->request->workdir, word),
			   user, search->offer && absolute);
	}
}

static void look_at_url(const struct search *search, const char *url, const char *user)
{
	const struct carrier *carrier = search->carrier;
	const char *flag =
		url ? provider_missing_flag(carrier->vendor, carrier->request, url) : NULL;

	if (flag)
		carry_leave_out(search->carrier, mem_printf("the server of %s", user),
				mem_printf("the run cannot connect to it; add %s", flag));
}

/* `user` is the dotted key of `value`, without the "hooks" that some vendors repeat. */
static void look_in(const struct search *search, json_t *value, const char *user)
{
	const char *key;
	json_t *member;
	size_t index;

	json_array_foreach(value, index, member)
		look_in(search, member, user);
	json_object_foreach(value, key, member) {
		const bool is_map = json_is_object(member);

		if (!is_map && text_index(command_keys, key) >= 0)
			look_at_command(search, key, member, *user ? user : key);
		else if (!is_map && text_index(directory_keys, key) >= 0)
			look_at_directories(search, member, key);
		else if (!is_map && text_index(url_keys, key) >= 0 &&
			 (strcasestr(user, "mcp") || strstr(user, "hooks")))
			look_at_url(search, json_string_value(member), user);
		else if (*user && text_equal(key, "hooks"))
			look_in(search, member, user);
		else
			look_in(search, member,
				mem_printf("%.200s%s%s", user, *user ? "." : "", key));
	}
}

void carry_needs(struct carrier *carrier, const struct original *file, json_t *tree)
{
	const struct search search = {
		carrier, !custody_is_exposed(file->path, &carrier->request->agent_writable)
	};

	look_in(&search, tree, "");
}
