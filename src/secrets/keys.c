/*
 * Withholds each key that a vendor's profile passes to a run, or says why the agent holds it. Runs
 * in the supervisor or a measurement worker.
 */
#include "secrets/keys.h"

#include <fnmatch.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/detect.h"
#include "adapter/profile.h"
#include "base/text.h"
#include "base/typed.h"
#include "sandbox/config/floor.h"
#include "sandbox/config/options.h"
#include "sandbox/config/secret.h"
#include "sandbox/config/secret_entry.h"
#include "sandbox/net/target.h"
#include "sandbox/plan/plan.h"
#include "secrets/placeholder.h"
#include "secrets/withhold.h"

const char *keys_obstacle(const struct settings *settings, const struct boundary *boundary)
{
	if (settings_number(settings, &opt_secrets, SECRETS_AUTO) == SECRETS_PASS)
		return "--secrets pass";
	return withhold_obstacle(boundary);
}

/* Returns the lists under `member` of all the vendor's keys, joined. */
static struct strv of_all_keys(const struct vendor *vendor, const char *member)
{
	const struct node *keys = node_get(vendor->profile, "keys");
	struct strv all = { 0 };

	for (size_t i = 0; keys && i < keys->count; i++) {
		const struct strv list = profile_list(&keys->at[i], member);

		strv_foreach(text, &list)
			strv_push_once(&all, text);
	}
	return all;
}

struct strv keys_prefixes(const struct vendor *vendor)
{
	return vendor ? of_all_keys(vendor, "prefixes") : (struct strv){ 0 };
}

const char *keys_canary(const struct vendor *vendor)
{
	const struct strv prefixes = keys_prefixes(vendor);
	unsigned char bytes[20];
	char text[2 * sizeof(bytes) + 1];

	randombytes_buf(bytes, sizeof(bytes));
	return mem_printf("%s%s", prefixes.count ? *prefixes.at : "",
			  sodium_bin2hex(text, sizeof(text), bytes, sizeof(bytes)));
}

const char *keys_withhold_canary(const struct vendor *vendor, const char *canary, const char *host,
				 struct request *request)
{
	const struct strv prefixes = keys_prefixes(vendor);
	struct credential credential = { .name = "the canary key",
					 .placeholder = placeholder_for(canary, &prefixes),
					 .value = { canary },
					 .headers = of_all_keys(vendor, "headers") };

	strv_push_once(&credential.headers, "authorization");
	strv_push(&credential.hosts, host);
	list_push(&request->credentials, credential);
	return credential.placeholder;
}

/* Returns the value that the profile or the carried settings pass in `name`, or NULL. */
static const char *passed_value(const struct request *request, const char *name)
{
	const struct strv *env = &request->adaptation.env;
	const char *value = env_get(env, name);

	if (!value && strv_has(env, name))
		value = getenv(name);
	return value && *typed_trim(value) ? value : NULL;
}

/* Returns how the user's --env gives the run a real value in `name`, or NULL. */
static const char *given_by(const struct request *request, const char *name)
{
	const struct setting *setting = withhold_env_setting(request->settings, name, true);
	const char *equals = setting ? strchr(setting->text, '=') : NULL;
	const char *value = equals ? equals + 1 : getenv(name);

	if (!setting || (value ? !*value : !passed_value(request, name)))
		return NULL;
	return mem_printf("%s passes it", setting->origin.label);
}

/*
 * Whether the command line assigns a real value to `name`, as the wrapper env does. A prompt can
 * look the same, and a stranger may have written it. So this never lets the caller's value in.
 */
static bool is_typed(const struct request *request, const char *name)
{
	const char *assignment = mem_printf("%s=", name);

	strv_foreach(word, &request->argv) {
		const char *value = text_after(word, assignment);
		bool real = value && *value;

		list_foreach(credential, &request->credentials)
			real = real && !text_after(value, credential->placeholder);
		if (real)
			return true;
	}
	return false;
}

static void note_typed(struct request *request, const char *name)
{
	if (!omissions_has(&request->held_keys, name) && is_typed(request, name))
		withhold_give_up(request, name, "the command line sets it");
}

static bool is_switched_on(const struct vendor *vendor, const struct request *request,
			   const char *name)
{
	const char *value = detect_variable(vendor, request->settings, name);

	if (!value)
		value = passed_value(request, name);
	return (value && *value && !text_equal(value, "0") && !text_equal(value, "false")) ||
	       secret_entries_name(request->settings, name);
}

static int hold(struct request *request, const char *name, const char *reason, struct error *err)
{
	const struct setting *mode = settings_get(request->settings, &opt_secrets);

	if (mode && mode->number == SECRETS_WITHHOLD)
		return error_refuse(err, REFUSAL_SECRET_UNPROTECTED,
				    "secrets is `withhold` (%s), and the agent would hold the key "
				    "%s: %s; change that%s",
				    mode->origin.label, name, reason,
				    floor_accepts(request->settings, FLOOR_SECRETS, SECRETS_AUTO)
					    ? ", or accept it with --secrets auto"
					    : "");
	withhold_give_up(request, name, reason);
	return 0;
}

/* Adds the host of a base URL. Returns why the key cannot be put into requests to it, or NULL. */
static const char *add_endpoint(const char *source, const char *url, struct strv *hosts)
{
	const char *bare = secret_strip_urls(typed_trim(url));
	const bool secure = strncasecmp(bare, "https://", strlen("https://")) == 0;
	const char *authority = secure ? bare + strlen("https://") : "";
	struct target target;

	if (!secure)
		return mem_printf("%s is plain HTTP, not an https URL", source);
	if (target_parse(authority, strcspn(authority, "/?#"), &target))
		return mem_printf("cordon cannot tell the host in %s", source);
	const struct target_text text = target_format(&target);

	strv_push_once(hosts, mem_dup(text.text));
	return NULL;
}

/* Returns the base URLs that the user chose, among them the values of flags such as --url. */
static struct text_files endpoints_of(const struct request *request, const struct strv *patterns)
{
	const size_t end = detect_options_end(&request->argv);
	struct text_files chosen = { 0 };
	const char *url;

	strv_foreach(pattern, patterns) {
		struct strv flag = { 0 };

		strv_push(&flag, pattern);
		list_foreach(endpoint, &request->adaptation.endpoints)
			if (fnmatch(pattern, endpoint->path, 0) == 0)
				list_push(&chosen, *endpoint);
		for (size_t i = 1; *pattern == '-' && i < end; i++)
			if (detect_flag_at(&request->argv, i, &flag, &url))
				list_push(&chosen, (struct text_file){ pattern, url });
	}
	return chosen;
}

/* Lists the hosts that receive a key. Returns why it cannot be withheld from them, or NULL. */
static const char *find_hosts(const struct request *request, const struct node *key,
			      struct strv *hosts)
{
	const struct strv named = profile_list(key, "hosts");
	const struct strv patterns = profile_list(key, "endpoints");
	const struct text_files endpoints = endpoints_of(request, &patterns);

	strv_foreach(pattern, &named) {
		if (!strchr(pattern, '*'))
			strv_push_once(hosts, pattern);
		strv_foreach(host, &request->adaptation.hosts)
			if (!strchr(host, '*') && fnmatch(pattern, host, 0) == 0)
				strv_push_once(hosts, host);
	}
	list_foreach(endpoint, &endpoints) {
		const char *obstacle = add_endpoint(endpoint->path, endpoint->text, hosts);

		if (obstacle)
			return obstacle;
	}
	return hosts->count ? NULL : "cordon does not know which host it is for";
}

static int withhold_key(struct request *request, const struct node *key, struct error *err)
{
	const char *name = profile_text(key, "variable"), *value = passed_value(request, name);
	const struct strv prefixes = profile_list(key, "prefixes");
	struct credential credential = { .name = name,
					 .variable = name,
					 .is_agents_key = true,
					 .headers = profile_list(key, "headers") };

	if (secret_entries_name(request->settings, name))
		return 0;
	if (given_by(request, name)) {
		withhold_give_up(request, name, given_by(request, name));
		return 0;
	}
	if (!value)
		return 0;
	const char *obstacle = keys_obstacle(request->settings, &request->boundary);

	credential.value.text = typed_trim(value);
	if (!obstacle)
		obstacle = find_hosts(request, key, &credential.hosts);
	if (!obstacle)
		obstacle = withhold_fault(credential.value.text);
	if (obstacle)
		return hold(request, name, obstacle, err);
	if (!credential.headers.count)
		strv_push(&credential.headers, "authorization");
	credential.placeholder = placeholder_for(credential.value.text, &prefixes);
	withhold_add(request, credential);
	return 0;
}

/* Some providers sign each request with the credential, so no header ever holds it. */
static int check_signing(const struct vendor *vendor, struct request *request,
			 const struct node *key, struct error *err)
{
	const char *provider = profile_text(key, "variable");
	const struct strv alternatives = profile_list(key, "unless");
	const struct strv variables = profile_list(key, "signs_with");
	const char *reason = mem_printf("with %s it signs its requests itself", provider);
	struct strv given = { 0 };

	if (!is_switched_on(vendor, request, provider))
		return 0;
	strv_foreach(name, &variables)
		if (given_by(request, name) || is_typed(request, name))
			strv_push(&given, name);
	strv_foreach(name, &alternatives)
		if (!given.count && is_switched_on(vendor, request, name))
			return 0;
	return hold(request, given.count ? strv_join(&given, ", ") : "of its provider", reason,
		    err);
}

/* A profile may pass a key on without saying where it goes. */
static int check_undescribed(const struct vendor *vendor, struct request *request,
			     struct error *err)
{
	const struct strv described = of_all_keys(vendor, "variable");

	strv_foreach(name, &request->adaptation.env) {
		if (strchr(name, '=') || !secret_name_is_key(name) || strv_has(&described, name) ||
		    secret_entries_name(request->settings, name))
			continue;
		if (given_by(request, name))
			withhold_give_up(request, name, given_by(request, name));
		else if (passed_value(request, name) &&
			 hold(request, name,
			      mem_printf("its profile names no host for it; --secret %s@HOST does",
					 name),
			      err) < 0)
			return -1;
		note_typed(request, name);
	}
	return 0;
}

int keys_withhold(const struct vendor *vendor, struct request *request, struct error *err)
{
	const struct node *keys = node_get(vendor->profile, "keys");

	for (size_t i = 0; keys && i < keys->count; i++) {
		const struct node *key = &keys->at[i];
		const bool signs = node_get(key, "signs_with");

		if ((signs ? check_signing(vendor, request, key, err)
			   : withhold_key(request, key, err)) < 0)
			return -1;
		if (!signs)
			note_typed(request, profile_text(key, "variable"));
	}
	return check_undescribed(vendor, request, err);
}
