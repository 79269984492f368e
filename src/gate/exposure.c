/* Finds the sensitive files and variables that a grant exposes. Runs in the cordon process. */
#include "gate/exposure.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/walk.h"
#include "sandbox/config/options.h"
#include "sandbox/config/secret.h"
#include "sandbox/plan/tools.h"

enum { CONTENT_LIMIT = 1 << 20 };

/*
 * A relative path in these tables is in the home. Whoever writes one of the first can run code as
 * the user, with no sandbox.
 */
static const char *const executed_paths[] = {
	".profile",
	".bashrc",
	".bash_profile",
	".bash_login",
	".zshrc",
	".zshenv",
	".zprofile",
	".config/fish",
	".ssh/authorized_keys",
	".ssh/config",
	".ssh/rc",
	".gitconfig",
	".config/git",
	".config/systemd",
	".config/autostart",
	".config/environment.d",
	".local/share/systemd",
	".local/bin",
	".vimrc",
	".config/nvim",
	"Library/LaunchAgents",
	"/etc",
	"/usr/bin",
	"/usr/lib",
	"/var/spool/cron",
	NULL,
};
/* These sockets start programs on the host. A client needs no right to write them. */
static const char *const control_sockets[] = {
	"docker.sock", "podman.sock", "containerd.sock", "bus", "system_bus_socket", NULL,
};
static const char *const credential_paths[] = {
	".ssh",
	".gnupg",
	".aws",
	".azure",
	".kube",
	".netrc",
	".pgpass",
	".git-credentials",
	".npmrc",
	".pypirc",
	".vault-token",
	".password-store",
	".docker/config.json",
	".cargo/credentials.toml",
	".config/gh",
	".config/gcloud",
	".local/share/keyrings",
	".mozilla",
	".config/google-chrome",
	".config/chromium",
	"Library/Keychains",
	".codex/auth.json",
	".claude/.credentials.json",
	".gemini/oauth_creds.json",
	NULL,
};

/* The names of files that usually hold a secret, and of look-alikes that do not. */
static const char *const secret_names[] = {
	".env",
	".env.*",
	"*.env",
	"id_rsa*",
	"id_dsa*",
	"id_ecdsa*",
	"id_ed25519*",
	"*.key",
	"*.pem",
	"*.p12",
	"*.pfx",
	"*.jks",
	"*.keystore",
	"*.kdbx",
	".netrc",
	".pgpass",
	".htpasswd",
	".git-credentials",
	"credentials",
	"credentials.json",
	"*.credentials.json",
	"secrets.json",
	"secrets.y*ml",
	"secrets.toml",
	"service[-_]account*.json",
	"client_secret*.json",
	"kubeconfig",
	"*.tfstate",
	NULL,
};
static const char *const harmless_names[] = {
	"*example*", "*sample*", "*template*", "*.dist", "*.pub", "known_hosts*", "config", NULL,
};
/* These settings files hold a secret only if one of their lines assigns it. */
static const char *const settings_names[] = { ".npmrc", ".pypirc", ".envrc", "*.tfvars", NULL };
/* These hold other people's code, whose test keys are no secrets of the user's. */
static const char *const skipped_directories[] = {
	".git", "node_modules", ".venv", "venv", "site-packages", NULL,
};

/* Names that secret_name_suggests(), but of settings and variables that hold no secret. */
static const char *const harmless_settings[] = {
	"*author[-_]*", "*author",	"*authority", "*always-auth*", "*keyboard*",
	"*keymap*",	"*_sock",	"*_file",     "*_path",	       "*_dir",
	"*max_*tokens", "tokenizers_*", NULL,
};

struct survey {
	struct effective_policy *policy;
	const char *home;
	struct strv hidden; /* Real paths. */
	size_t secret_count;
};

static bool names_secret(const char *name)
{
	return (secret_name_suggests(name) || secret_names_password(name)) &&
	       !text_equal(name, "PWD") && !text_matches(harmless_settings, name, FNM_CASEFOLD);
}

/* As in a plan, a relative entry of `hide` applies in the workspace and the directories above it.
 */
static void collect_hidden(const struct request *request, struct survey *survey)
{
	settings_foreach(setting, request->settings, &opt_hide)
		if (path_resolve(setting->text, NULL))
			strv_push(&survey->hidden, path_resolve(setting->text, NULL));
	policy_foreach(entry, &survey->policy->settings, opt_hide.name)
		for (const char *at = request->workdir;
		     *entry->value != '/' && !path_within(survey->home, at); at = path_parent(at)) {
			const char *real = path_resolve(path_join(at, entry->value), NULL);

			if (real && !path_within(request->workdir, real))
				strv_push(&survey->hidden, real);
		}
}

/* Whether `path`, which lies in `grant`, is hidden. The deeper of a grant and a `hide` wins. */
static bool is_hidden(const struct survey *survey, const char *path, const char *grant)
{
	strv_foreach(hidden, &survey->hidden)
		if (path_within(path, hidden) && path_within(hidden, grant))
			return true;
	return false;
}

/* Returns the part of the sensitive `path` that `grant` leaves within reach, or NULL. */
static const char *overlap(const struct survey *survey, const char *grant, const char *path)
{
	const char *real =
		path_resolve_missing(*path == '/' ? path : path_join(survey->home, path), NULL);

	if (!real || !(path_within(real, grant) || path_within(grant, real)))
		return NULL;
	const char *deeper = path_within(real, grant) ? real : grant;

	return is_hidden(survey, deeper, grant) ? NULL : deeper;
}

static void find_executed(const struct survey *survey, const struct policy_entry *grant)
{
	struct policy_entries *findings = &survey->policy->findings;
	const struct strv search = strv_split(getenv("PATH"), ':');

	for (const char *const *path = executed_paths; *path; path++) {
		const char *found = overlap(survey, grant->value, *path);

		if (found)
			policy_add(findings, FINDING_EXECUTED, found, grant->origin);
	}
	strv_foreach(directory, &search) {
		const char *real = *directory == '/' ? path_resolve(directory, NULL) : NULL;
		const char *workspace = survey->policy->workspace;

		if (real && path_within(real, grant->value) &&
		    !is_hidden(survey, real, grant->value) &&
		    !(workspace && path_within(real, workspace)))
			policy_add(findings, FINDING_EXECUTED, real, grant->origin);
	}
}

static bool assigns_secret(const char *text)
{
	const struct strv lines = strv_split(text, '\n');

	strv_foreach(line, &lines) {
		const char *equals = strchr(line, '=');

		if (equals && *line != '#' && !strchr(equals, '$') &&
		    names_secret(mem_ndup(line, (size_t)(equals - line))))
			return true;
	}
	return false;
}

/* A file that cannot be read is judged by its name alone. */
static bool is_likely_secret(const char *directory, const char *name)
{
	const bool settings = text_matches(settings_names, name, FNM_CASEFOLD);
	struct buf bytes = { 0 };
	struct error unread;

	if ((!settings && !text_matches(secret_names, name, FNM_CASEFOLD)) ||
	    text_matches(harmless_names, name, FNM_CASEFOLD))
		return false;
	if (file_read_beneath(directory, name, CONTENT_LIMIT, &bytes, &unread) < 0)
		return true;
	const char *text = buf_text(&bytes);

	if (settings)
		return assigns_secret(text);
	return strstr(text, "PRIVATE KEY") || !strstr(text, "-----BEGIN ");
}

static void find_credentials(const struct survey *survey, const struct policy_entry *grant)
{
	struct policy_entries *findings = &survey->policy->findings;
	const char *name = path_name(grant->value);

	for (const char *const *path = credential_paths; *path; path++) {
		const char *found = overlap(survey, grant->value, *path);

		if (found && path_exists(found) &&
		    !text_matches(harmless_names, path_name(found), FNM_CASEFOLD))
			policy_add(findings, FINDING_CREDENTIAL, found, grant->origin);
	}
	if (path_exists(grant->value) && !path_is_directory(grant->value) &&
	    is_likely_secret(path_parent(grant->value), name))
		policy_add(findings, FINDING_CREDENTIAL, grant->value, grant->origin);
}

static void examine_grant(const struct survey *survey, const struct policy_entry *grant,
			  bool writes)
{
	struct policy_entries *findings = &survey->policy->findings;
	struct stat status;

	/* No list can name all that a home holds, so a grant of the whole home is one finding. */
	if (path_within(survey->home, grant->value) &&
	    !is_hidden(survey, survey->home, grant->value)) {
		policy_add(findings, FINDING_CREDENTIAL, survey->home, grant->origin);
		if (writes)
			policy_add(findings, FINDING_EXECUTED, survey->home, grant->origin);
		return;
	}
	find_credentials(survey, grant);
	if (writes)
		find_executed(survey, grant);
	if (text_matches(control_sockets, path_name(grant->value), FNM_CASEFOLD) &&
	    stat(grant->value, &status) == 0 && S_ISSOCK(status.st_mode))
		policy_add(findings, FINDING_EXECUTED, grant->value, grant->origin);
}

static bool holds_login(const char *text)
{
	return !text_equal(secret_strip_urls(text), text);
}

static void find_variables(const struct request *request, struct policy_entries *findings)
{
	settings_foreach(setting, request->settings, &opt_env) {
		const char *pattern = mem_ndup(setting->text, strcspn(setting->text, "="));
		const char *value = strchr(setting->text, '=');

		if (!strchr(pattern, '*') && names_secret(pattern) && !(value && !value[1]))
			policy_add(findings, FINDING_VARIABLE, pattern, setting->origin.label);
		if (value && holds_login(value))
			policy_add(findings, FINDING_VARIABLE, pattern, setting->origin.label);
		strv_foreach(entry, tool_caller_environment()) {
			const char *name = mem_ndup(entry, strcspn(entry, "="));

			if (!value && fnmatch(pattern, name, 0) == 0 &&
			    (names_secret(name) || holds_login(entry)))
				policy_add(findings, FINDING_VARIABLE, name, setting->origin.label);
		}
	}
}

static bool visit(const char *directory, const char *name, unsigned char type, void *context)
{
	struct survey *survey = context;

	if (type == DT_DIR)
		return text_index(skipped_directories, name) < 0 &&
		       !strv_has(&survey->hidden, path_join(directory, name));
	if (type == DT_REG && survey->secret_count < EXPOSURE_SECRET_LIMIT &&
	    is_likely_secret(directory, name) &&
	    !strv_has(&survey->hidden, path_join(directory, name))) {
		policy_add(&survey->policy->findings, FINDING_WORKSPACE_SECRET,
			   path_join(directory, name), "the workspace");
		survey->secret_count++;
	}
	return false;
}

/* A run that starts in a subdirectory can read its whole checkout. */
static const char *checkout_of(const struct survey *survey, const char *workspace)
{
	for (const char *at = workspace; !path_within(survey->home, at); at = path_parent(at))
		if (path_exists(path_join(at, ".git")))
			return at;
	return workspace;
}

void exposure_find(const struct request *request, struct effective_policy *policy)
{
	const char *home = path_resolve_missing(dirs()->home, NULL);
	struct survey survey = { .policy = policy, .home = home ? home : dirs()->home };

	collect_hidden(request, &survey);
	policy_foreach(grant, &policy->settings, opt_write.name)
		examine_grant(&survey, grant, true);
	policy_foreach(grant, &policy->settings, opt_read.name)
		examine_grant(&survey, grant, false);
	find_variables(request, &policy->findings);
	if (!policy->workspace)
		return;
	const char *tree = checkout_of(&survey, policy->workspace);

	if (!walk_tree(tree, EXPOSURE_SEARCH_LIMIT, visit, &survey))
		policy_add(&policy->findings, FINDING_UNSEARCHED, tree, "the workspace");
}
