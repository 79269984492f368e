/*
 * Withholds the variables that --secret names, and has git and npm send their placeholders. Runs in
 * the supervisor.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapter/carry.h"
#include "base/dirs.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/process.h"
#include "base/text.h"
#include "base/typed.h"
#include "sandbox/config/options.h"
#include "sandbox/config/secret.h"
#include "sandbox/net/allowlist.h"
#include "secrets/placeholder.h"
#include "secrets/source.h"
#include "secrets/withhold.h"

#define USUAL_HEADERS                                                                          \
	"authorization x-api-key api-key x-goog-api-key private-token job-token x-auth-token " \
	"x-vault-token x-nuget-apikey x-jfrog-art-api circle-token"

enum { HTTPS_PORT = 443 };

/* Returns HOST or HOST:PORT in the form that certificates and git's settings use, or NULL. */
static const char *exact_host(const struct secret_entry *entry, const char *text, struct error *err)
{
	struct allow_list list = { 0 };

	if (allow_add(&list, text, err) == 0 && (list.at->wildcard || list.at->range.bits))
		error_usage(err, "a secret goes to exact hosts, so name each in place of %s", text);
	else if (list.count && strstr(text, "://") && strncasecmp(text, "https", 5) != 0)
		error_usage(err, "a secret is sent over HTTPS alone, and %s is not that", text);
	else if (list.count) {
		if (list.at->target.port == HTTPS_PORT)
			list.at->target.port = 0;
		const struct target_text host = target_format(&list.at->target);

		return mem_dup(host.text);
	}
	error_prefix(err, "%s: %s", entry->setting->origin.label, entry->name);
	return NULL;
}

/* Returns the strongest entry that gives `name` a file or a command, or NULL. */
static const struct secret_entry *find_source(const struct secret_entries *entries,
					      const char *name)
{
	const struct secret_entry *last = NULL;

	list_foreach(entry, entries)
		if (text_equal(entry->name, name) && secret_entry_has_source(entry))
			last = entry;
	return last;
}

/* `--secret $TOKEN@HOST` is an easy slip, and no message may then repeat the "name". */
static bool is_value(const char *name)
{
	if (getenv(name))
		return false;
	for (char **entry = environ; *entry; entry++)
		if (text_ends(*entry, mem_printf("=%s", name)))
			return true;
	return secret_looks_random(name);
}

static int parse(const struct settings *settings, struct secret_entries *entries, struct error *err)
{
	if (secret_entries_parse(settings, entries, err) < 0)
		return -1;
	list_foreach(entry, entries) {
		if (setting_is_flag(entry->setting) && is_value(entry->name) &&
		    !find_source(entries, entry->name))
			return error_usage(err, "--secret takes a variable's name, and this looks "
						"like a value; write the name without '$'");
		list_foreach(host, &entry->hosts)
			if (!(*host = exact_host(entry, *host, err)))
				return -1;
	}
	return 0;
}

/* A workspace's file, even a trusted one, cannot add a host to a secret that the user stores. */
static int check_workspace_host(const struct secret_entries *entries,
				const struct secret_entry *entry, const char *host,
				struct error *err)
{
	const struct secret_entry *source = find_source(entries, entry->name);

	if (entry->setting->origin.kind != ORIGIN_WORKSPACE || !source ||
	    strv_has(&source->hosts, host))
		return 0;
	return error_refuse(err, REFUSAL_POLICY_UNTRUSTED,
			    "%s would send %s to %s, which is not among its hosts in %s; add the "
			    "host there if you mean it",
			    entry->setting->origin.label, entry->name, host,
			    source->setting->origin.label);
}

int named_allow_hosts(struct request *request, struct error *err)
{
	struct settings *settings = settings_copy(request->settings);
	struct secret_entries entries = { 0 };

	if (parse(request->settings, &entries, err) < 0)
		return -1;
	list_foreach(entry, &entries)
		strv_foreach(host, &entry->hosts)
			if (check_workspace_host(&entries, entry, host, err) < 0 ||
			    settings_add(settings, &opt_allow_net, host, "/",
					 entry->setting->origin, err) < 0)
				return -1;
	request->settings = settings;
	return 0;
}

/*
 * Combines the entries of one name. A source replaces a weaker one together with that one's hosts,
 * so that a project's own token does not go to the hosts of another.
 */
static struct secret_entry combine(const struct secret_entries *entries,
				   const struct secret_entry *strongest)
{
	const char *name = strongest->name;
	const struct secret_entry *source = find_source(entries, name);
	struct secret_entry all = source ? *source : *strongest;

	all.hosts = all.headers = (struct strv){ 0 };
	list_foreach(entry, entries) {
		if (!text_equal(entry->name, name) ||
		    (entry != source && secret_entry_has_source(entry)))
			continue;
		strv_foreach(host, &entry->hosts)
			strv_push_once(&all.hosts, host);
		if (source && entry->setting->origin.kind == ORIGIN_WORKSPACE)
			continue;
		strv_extend(&all.headers, &entry->headers);
		all.user = entry->user ? entry->user : all.user;
	}
	if (!all.headers.count)
		all.headers = strv_split(USUAL_HEADERS, ' ');
	return all;
}

/* A file in a granted directory would give the run the value after all. */
static void hide_file(struct request *request, const char *file)
{
	const char *real = path_resolve(file, NULL), *home = path_resolve(dirs()->home, NULL);

	if (real && (carry_is_granted(request, real) || !home || !path_within(real, home)))
		request->settings = settings_with(request->settings, &opt_hide, real);
}

/* Sets `*value`, to NULL if the user has no such variable. */
static int fetch(struct request *request, const struct secret_entry *entry, bool dry_run,
		 const char **value, struct error *err)
{
	const struct setting *env = withhold_env_setting(request->settings, entry->name, false);

	if (!secret_entry_has_source(entry)) {
		/* The agent's carried settings may hold the value, as for an MCP server. */
		*value = env_get(&request->adaptation.env, entry->name);
		if (env && strchr(env->text, '='))
			*value = strchr(env->text, '=') + 1;
		*value = *value ? *value : getenv(entry->name);
		*value = *value && *typed_trim(*value) ? typed_trim(*value) : NULL;
		return 0;
	}
	if (source_check(entry, &request->agent_writable, err) < 0)
		return -1;
	process_hide_memory();
	if (entry->file)
		hide_file(request, entry->file);
	*value = dry_run && !entry->file ? "(not fetched in a dry run)"
					 : source_read(entry, &request->agent_writable, err);
	return *value ? 0 : -1;
}

/*
 * Carried settings that give one name several values get NAME_2 and so on. Nothing says that those
 * belong to this secret's hosts, so they are emptied.
 */
static void drop_namesakes(struct request *request, const char *name)
{
	struct adaptation *adaptation = &request->adaptation;
	const char *other;

	for (int i = 2; env_get(&adaptation->env, other = mem_printf("%s_%d", name, i)); i++) {
		env_set(&adaptation->env, other, "");
		list_push(&adaptation->left_out,
			  (struct omission){
				  mem_printf("a further value of %s", name),
				  "--secret takes one value for a name; rename the other", true });
	}
}

/*
 * Returns the setting that gives the run the real value after all, or NULL. An --env flag always
 * does, and a file's `env` does unless the secret is a flag.
 */
static const struct setting *passing_setting(const struct request *request,
					     const struct secret_entry *entry)
{
	const struct setting *env = withhold_env_setting(request->settings, entry->name, false);
	const struct setting *mode = settings_get(request->settings, &opt_secrets);

	if (env && (setting_is_flag(env) || !setting_is_flag(entry->setting)))
		return env;
	return mode && mode->number == SECRETS_PASS ? mode : NULL;
}

static int lacks_value(struct request *request, const struct secret_entry *entry, struct error *err)
{
	if (setting_is_flag(entry->setting))
		return error_usage(err,
				   "--secret: you have no variable %s, or it is empty; export it",
				   entry->name);
	list_push(&request->adaptation.left_out,
		  (struct omission){ entry->name,
				     mem_printf("%s names it as a secret, but it is not set",
						entry->setting->origin.label),
				     true });
	return 0;
}

static int withhold_entry(struct request *request, const struct secret_entry *entry,
			  const struct strv *prefixes, bool dry_run, struct error *err)
{
	const char *name = entry->name, *label = entry->setting->origin.label, *value;
	const char *obstacle = withhold_obstacle(&request->boundary);
	const struct setting *pass = passing_setting(request, entry);

	if (pass && pass->origin.kind == ORIGIN_WORKSPACE &&
	    entry->setting->origin.kind != ORIGIN_WORKSPACE)
		return error_refuse(err, REFUSAL_POLICY_UNTRUSTED,
				    "%s would give the run the real %s, which %s keeps outside; "
				    "remove one of the two",
				    pass->origin.label, name, label);
	if (fetch(request, entry, dry_run, &value, err) < 0)
		return error_prefix(err, "the secret %s (%s)", name, label);
	if (!value)
		return lacks_value(request, entry, err);
	drop_namesakes(request, name);
	strv_foreach(host, &entry->hosts)
		list_push(&request->tool_logins,
			  (struct tool_login){ host, name, entry->user, entry->key });
	if (pass) {
		env_set(&request->adaptation.env, name, value);
		withhold_give_up(request, name, mem_printf("%s passes it", pass->origin.label));
		return 0;
	}
	if (obstacle || (obstacle = withhold_fault(value)))
		return error_refuse(err, REFUSAL_SECRET_UNPROTECTED,
				    "%s (%s) cannot be kept outside the run: %s; change that, or "
				    "give the run the real value with --secrets pass",
				    name, label, obstacle);
	withhold_add(request, (struct credential){ .name = name,
						   .variable = name,
						   .placeholder = placeholder_for(value, prefixes),
						   .value = { value },
						   .hosts = entry->hosts,
						   .headers = entry->headers });
	return 0;
}

int named_withhold(struct request *request, const struct strv *prefixes, bool dry_run,
		   struct error *err)
{
	struct secret_entries entries = { 0 };
	struct strv names = { 0 };

	if (parse(request->settings, &entries, err) < 0)
		return -1;
	/* The strongest comes first, because git and npm take the first secret for a host. */
	for (size_t i = entries.count; i > 0; i--) {
		const struct secret_entry entry = combine(&entries, &entries.at[i - 1]);

		if (strv_has(&names, entry.name))
			continue;
		strv_push(&names, entry.name);
		if (withhold_entry(request, &entry, prefixes, dry_run, err) < 0)
			return -1;
	}
	return 0;
}
