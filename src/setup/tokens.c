/* Looks for tokens in variables, and in the files of gh, git and npm. Runs in the `cordon` process.
 */
#include "setup/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/typed.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/secret_entry.h"
#include "sandbox/net/target.h"
#include "sandbox/plan/tools.h"
#include "sandbox/run/floor_check.h"
#include "secrets/source.h"

#define GITHUB_HOSTS "github.com,api.github.com,uploads.github.com"

enum { OFFER_LIMIT = 32 };

static const struct {
	const char *name;
	const char *host_variable; /* If the user has this variable, it names the host. */
	const char *hosts;
} variables[] = {
	{ "GH_TOKEN", NULL, GITHUB_HOSTS },
	{ "GITHUB_TOKEN", NULL, GITHUB_HOSTS },
	{ "GITHUB_PERSONAL_ACCESS_TOKEN", NULL, GITHUB_HOSTS },
	{ "GH_ENTERPRISE_TOKEN", "GH_HOST", NULL },
	{ "GITLAB_TOKEN", "GITLAB_HOST", "gitlab.com" },
};

struct finder {
	const struct vendor *vendor;
	const struct request *request;
	struct token_offers found;
};

/* Adds an offer whose entry has the members of `details`, a reference that it takes over. */
static void offer(struct finder *finder, const char *name, const char *hosts, const char *from,
		  json_t *details)
{
	struct token_offer made = { name, from, strv_split(hosts, ',') };
	auto_json *more = details;
	struct target target;

	list_foreach(known, &finder->found)
		if (text_equal(known->name, name))
			return;
	/*
	 * An agent could take a token for one of its own hosts as its login. A host that the floor
	 * refuses would stop every later run.
	 */
	strv_foreach(host, &made.hosts)
		if (target_parse(host, strlen(host), &target) ||
		    strv_has(&finder->vendor->hosts, host) ||
		    !floor_allows_host(finder->request->settings, host))
			return;
	if (!made.hosts.count || !env_is_entry(name) || strchr(name, '=') ||
	    finder->found.count == OFFER_LIMIT ||
	    secret_entries_name(finder->request->settings, name))
		return;
	auto_json *entry = json_pack("{ssso}", "name", name, "hosts", json_texts(&made.hosts));

	json_object_update(entry, more);
	made.entry = json_line(entry);
	list_push(&finder->found, made);
}

/* Returns a variable's name such as NPM_TOKEN_EXAMPLE_ORG. */
static const char *name_for(const char *prefix, const char *place)
{
	return text_variable_name(
		mem_printf("%s_%.*s", prefix, (int)strlen(place) - text_ends(place, "/"), place));
}

/* Returns the HOST[:PORT] that `text` starts with, after any "https://". */
static const char *host_in(const char *text)
{
	const char *start = text_after(text, "https://") ? text_after(text, "https://") : text;

	return mem_ndup(start, strcspn(start, "/?#\r"));
}

/* Returns the text of one of the user's files, unless a run could have chosen its hosts. */
static const char *own_text(const struct finder *finder, const char *path)
{
	return custody_is_exposed(path, &finder->request->agent_writable) ? NULL : file_text(path);
}

static const char *locate(const char *path, const char *variable, const char *beneath)
{
	return tool_locate(&(struct tool_place){ path, variable, beneath },
			   tool_caller_environment(), dirs()->home);
}

static const char *hosts_of_variable(const char *name)
{
	for (size_t i = 0; i < COUNT(variables); i++) {
		const char *host =
			variables[i].host_variable ? getenv(variables[i].host_variable) : NULL;

		if (text_equal(variables[i].name, name))
			return host && *host ? host_in(host) : variables[i].hosts;
	}
	return NULL;
}

static void find_in_variables(struct finder *finder)
{
	for (size_t i = 0; i < COUNT(variables); i++) {
		const char *name = variables[i].name, *value = getenv(name);

		if (value && *value)
			offer(finder, name, hosts_of_variable(name), "your variables", NULL);
	}
}

/* These are the tokens of MCP servers, in a header or a variable. */
static void find_in_settings(struct finder *finder)
{
	list_foreach(omission, &finder->request->adaptation.left_out)
		if (omission->url && text_after(omission->url, "https://") &&
		    text_is_name(omission->header) && !strchr(omission->header, '.'))
			offer(finder, omission->variable, host_in(omission->url), omission->name,
			      json_pack("{s[s]}", "headers", omission->header));
		else if (omission->variable)
			offer(finder, omission->variable, hosts_of_variable(omission->variable),
			      omission->name, NULL);
}

/* gh may keep the token in the system's keyring, so gh itself is asked for it. */
static void find_in_gh(struct finder *finder)
{
	const char *path = locate(".config/gh/hosts.yml", "GH_CONFIG_DIR", "hosts.yml");
	const char *text = own_text(finder, path);
	struct buf yaml = { 0 };
	struct error ignored;

	buf_puts(&yaml, text ? text : "");
	const struct node *root = document_parse(path, &yaml, &ignored);

	for (size_t i = 0; root && root->kind == NODE_MAP && i < root->count; i++) {
		const char *host = root->at[i].key;
		const bool public = text_equal(host, "github.com");

		offer(finder, public ? "GH_TOKEN" : "GH_ENTERPRISE_TOKEN",
		      public ? GITHUB_HOSTS : host, "gh's login",
		      json_pack("{s[sssss]}", "command", "gh", "auth", "token", "--hostname",
				host));
	}
}

static bool has_token_for(const struct finder *finder, const char *host)
{
	list_foreach(known, &finder->found)
		if (strv_has(&known->hosts, host))
			return true;
	list_foreach(login, &finder->request->tool_logins)
		if (text_equal(login->host, host))
			return true;
	return false;
}

/* Undoes the escapes in a user name or a host, as git's store writes them. */
static const char *unescaped(const char *text)
{
	struct buf out = { 0 };

	for (; *text; text++) {
		const bool escape = *text == '%' && isxdigit((unsigned char)text[1]) &&
				    isxdigit((unsigned char)text[2]);
		const char letter =
			(char)(escape ? strtol(mem_ndup(text + 1, 2), NULL, 16) : *text);

		if (!iscntrl((unsigned char)letter))
			buf_add(&out, &letter, 1);
		text += escape ? 2 : 0;
	}
	return buf_text(&out);
}

/* Each line is https://USER:PASSWORD@HOST. */
static void find_in_git_store(struct finder *finder, const char *path)
{
	const struct strv lines = strv_split(own_text(finder, path), '\n');

	strv_foreach(line, &lines) {
		const char *login = text_after(line, "https://"), *at = strchr(line, '@');

		if (!login || !at || login[strcspn(login, ":@")] != ':')
			continue;
		const char *host = unescaped(host_in(at + 1));
		const char *user = unescaped(mem_ndup(login, strcspn(login, ":")));

		if (*user && !has_token_for(finder, host))
			offer(finder, name_for("GIT_TOKEN", host), host, path,
			      json_pack("{s[sssos]sossso}", "command", "git", "credential-store",
					"--file", json_text(path), "get", "input",
					json_text(mem_printf("protocol=https\nhost=%s", host)),
					"key", "password", "user", json_text(user)));
	}
}

/* Each token is on a line //HOST/PATH/:_authToken=VALUE, where the value may be ${NAME}. */
static void find_in_npmrc(struct finder *finder)
{
	const char *path = locate(".npmrc", "NPM_CONFIG_USERCONFIG", NULL);
	const char *text = own_text(finder, path);
	const struct strv lines = strv_split(text, '\n');

	strv_foreach(line, &lines) {
		const char *key = typed_trim(mem_ndup(line, strcspn(line, "=")));
		const char *value = source_find_key(line, key);

		if (!value || !*value || !tool_matches("//*/:_authToken //*/:_auth", key) ||
		    strstr(text, mem_printf("http://%s", host_in(key + 2))))
			continue;
		const char *place = mem_ndup(key + 2, (size_t)(strrchr(key, ':') - key) - 2);

		if (text_after(value, "${") && text_ends(value, "}"))
			offer(finder, mem_ndup(value + 2, strlen(value) - 3), host_in(place),
			      "your variables", NULL);
		else
			offer(finder, name_for("NPM_TOKEN", place), host_in(place), path,
			      json_pack("{soso}", "file", json_text(path), "key", json_text(key)));
	}
}

struct token_offers tokens_find(const struct vendor *vendor, const struct request *request)
{
	struct finder finder = { vendor, request };

	find_in_variables(&finder);
	find_in_settings(&finder);
	find_in_gh(&finder);
	find_in_git_store(&finder, locate(".git-credentials", NULL, NULL));
	find_in_git_store(&finder, locate(".config/git/credentials", NULL, NULL));
	find_in_npmrc(&finder);
	return finder.found;
}
