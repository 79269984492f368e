/*
 * Lets a run reach the model that the user chose. Only the caller's variables and arguments, and
 * settings that no run could write, can add a host. Runs in the supervisor.
 */
#include "adapter/provider.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/detect.h"
#include "adapter/profile.h"
#include "adapter/settings.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/config/secret.h"
#include "sandbox/config/secret_entry.h"
#include "sandbox/net/allowlist.h"

enum { HTTP_PORT = 80, HTTPS_PORT = 443 };

struct choice {
	const struct vendor *vendor;
	struct request *request;
	struct strv pairs; /* The user's settings, with those on the command line last. */
};

static bool parse_url(const char *url, struct target *target)
{
	const char *bare = secret_strip_urls(url), *secure = text_after(bare, "https://");
	const char *authority = secure ? secure : text_after(bare, "http://");

	if (!authority || target_parse(authority, strcspn(authority, "/?#"), target))
		return false;
	if (!target->port)
		target->port = secure ? HTTPS_PORT : HTTP_PORT;
	return true;
}

static bool is_reachable(const struct vendor *vendor, const struct request *request,
			 const struct target *target)
{
	struct allow_list allowed = { 0 };
	struct error ignored; /* The plan reports a bad rule. */

	settings_foreach(setting, request->settings, &opt_host_port)
		if (setting->number == target->port && target_is_loopback(target))
			return true;
	settings_foreach(setting, request->settings, &opt_allow_net)
		(void)allow_add(&allowed, setting->text, &ignored);
	strv_foreach(host, &vendor->hosts)
		(void)allow_add(&allowed, host, &ignored);
	return request->boundary.egress == EGRESS_OPEN || allow_target(&allowed, target);
}

const char *provider_missing_flag(const struct vendor *vendor, const struct request *request,
				  const char *url)
{
	struct target target;

	if (!parse_url(url, &target) || is_reachable(vendor, request, &target))
		return NULL;
	const struct target_text rule = allow_suggest(&target);

	return target_is_loopback(&target)
		       ? mem_printf("--host-port %d", target.port)
		       : mem_printf("--allow-net %s", text_quote(mem_dup(rule.text)));
}

/* A public host is allowed. This machine and its network stay closed until the user says so. */
static void allow_endpoint(const struct choice *choice, const char *source, const char *url)
{
	struct request *request = choice->request;
	const char *flag = provider_missing_flag(choice->vendor, request, url);
	struct target target;

	list_push(&request->adaptation.endpoints, (struct text_file){ source, url });
	if (!flag || !parse_url(url, &target))
		return;
	const struct target_text rule = allow_suggest(&target);

	if (target_is_loopback(&target) || (target.literal && address_restriction(&target.address)))
		strv_push_once(&request->notes, mem_printf("the run cannot reach %s (%s); add %s",
							   rule.text, source, flag));
	else
		strv_push_once(&request->adaptation.hosts, mem_dup(rule.text));
}

static const char *last_setting(const struct choice *choice, const char *key)
{
	const char *value = NULL;

	strv_foreach(pair, &choice->pairs)
		if (key && text_after(pair, key) && pair[strlen(key)] == '=')
			value = pair + strlen(key) + 1;
	return value;
}

/* Returns the vendor's value of a variable. The `env` block of its settings overrides the run's. */
static const char *variable_of(const struct choice *choice, const char *name)
{
	const char *value = last_setting(choice, mem_printf("env.%s", name));

	if (!value)
		value = detect_variable(choice->vendor, choice->request->settings, name);
	if (!value && strv_has(&choice->request->adaptation.env, name))
		value = getenv(name);
	return value && *value ? value : NULL;
}

static void add_provider(const struct choice *choice, const struct node *provider)
{
	struct adaptation *adaptation = &choice->request->adaptation;
	const struct strv variables = profile_list(provider, "variables");
	const struct strv regions = profile_list(provider, "region");
	const struct strv hosts = profile_list(provider, "hosts");
	const struct strv withheld = profile_list(provider, "withheld");
	const char *region = NULL;
	struct strv values = { 0 };

	strv_extend(&adaptation->env, &variables);
	strv_foreach(name, &regions)
		region = region ? region : variable_of(choice, name);
	region = region ? region : profile_text(provider, "default_region");
	env_set(&values, "region",
		region && !strchr(region, '.') && text_is_name(region) ? region : " ");
	strv_foreach(host, &hosts) {
		const char *rule = profile_fill(host, &values);
		struct target target;

		if (!target_parse(rule, strlen(rule), &target))
			strv_push_once(&adaptation->hosts, rule);
	}
	strv_foreach(name, &withheld)
		if (getenv(name) && !variable_of(choice, name))
			list_push(&adaptation->left_out,
				  (struct omission){
					  name,
					  mem_printf("it may open more than the model; bring "
						     "it in with --env %s",
						     name),
					  true });
}

static bool add_providers(const struct choice *choice)
{
	const struct node *providers = node_get(choice->vendor->profile, "providers");
	bool chosen = false;

	for (size_t i = 0; providers && i < providers->count; i++) {
		const char *value = variable_of(choice, profile_text(&providers->at[i], "when"));

		if (!value || text_equal(value, "0") || text_equal(value, "false"))
			continue;
		add_provider(choice, &providers->at[i]);
		chosen = true;
	}
	return chosen;
}

static void add_argument_pairs(struct choice *choice, const struct strv *flags)
{
	const struct strv *argv = &choice->request->argv;
	const size_t end = detect_options_end(argv);

	for (size_t i = 1; i < end; i++) {
		struct strv pairs = { 0 };
		const char *value;

		if (!detect_flag_at(argv, i, flags, &value))
			continue;
		if (vendor_settings_flatten(value, SETTINGS_EITHER, &pairs))
			strv_extend(&choice->pairs, &pairs);
		else if (strchr(value, '='))
			strv_push(&choice->pairs, value);
	}
}

static bool add_endpoints(const struct choice *choice, const struct node *endpoints)
{
	const struct strv variables = profile_list(endpoints, "variables");
	const struct strv keys = profile_list(endpoints, "keys");
	const char *selected = last_setting(choice, profile_text(endpoints, "chosen_by"));
	struct strv values = { 0 }, seen = { 0 };
	bool chosen = false;

	strv_foreach(name, &variables) {
		const char *url = variable_of(choice, name);

		if (url)
			allow_endpoint(choice, name, url);
		chosen = chosen || url;
	}
	env_set(&values, "value", selected ? selected : "");
	strv_foreach(key, &keys) {
		const char *pattern = profile_fill(key, &values);

		strv_foreach(pair, &choice->pairs) {
			const char *name = mem_ndup(pair, strcspn(pair, "="));

			if (fnmatch(pattern, name, 0) == 0)
				strv_push_once(&seen, name);
		}
	}
	strv_foreach(name, &seen)
		allow_endpoint(choice, name, last_setting(choice, name));
	return chosen || seen.count;
}

bool provider_adapt(const struct vendor *vendor, struct request *request, const struct strv *pairs)
{
	const struct node *endpoints = node_get(vendor->profile, "endpoints");
	const struct strv flags = profile_list(endpoints, "flag");
	struct choice choice = { vendor, request };

	strv_extend(&choice.pairs, pairs);
	add_argument_pairs(&choice, &flags);
	const bool has_provider = add_providers(&choice);

	return add_endpoints(&choice, endpoints) || has_provider;
}

bool provider_knows_variable(const struct vendor *vendor, const char *name)
{
	const struct node *providers = node_get(vendor->profile, "providers");
	struct strv known = profile_list(vendor->profile, "variables");

	for (size_t i = 0; providers && i < providers->count; i++) {
		const struct strv more = profile_list(&providers->at[i], "variables");

		strv_extend(&known, &more);
	}
	return strv_has(&known, name);
}

/* A variable that the user passes may be the key of a provider that the profile does not know. */
static bool has_key(const struct vendor *vendor, const struct request *request)
{
	const struct settings *settings = request->settings;
	struct strv names = profile_list(vendor->profile, "variables");

	settings_foreach(setting, settings, &opt_env)
		strv_push(&names, mem_ndup(setting->text, strcspn(setting->text, "=")));
	strv_foreach(name, &names) {
		const char *value = secret_entries_name(settings, name)
					    ? "withheld"
					    : detect_variable(vendor, settings, name);

		/* A value from the carried settings is passed in a variable too. */
		if (!value)
			value = env_get(&request->adaptation.env, name);
		if (value && *value && secret_name_suggests(name))
			return true;
	}
	return false;
}

void provider_check_login(const struct vendor *vendor, struct request *request)
{
	const struct node *login = node_get(vendor->profile, "login");
	const char *seat = settings_text(request->settings, &opt_seat);
	const struct strv files = profile_list(login, "files");
	const bool can_borrow = node_get(vendor->profile, "borrow");
	struct bypass_findings found = { 0 };
	struct error ignored;
	const char *home = detect_home(vendor, request, &ignored);

	if (can_borrow && settings_number(request->settings, &opt_login, 0) == LOGIN_BORROW)
		return;
	strv_foreach(file, &files)
		if (!home || path_exists(path_join(home, file)))
			return;
	/* The sources that are found hold credentials, so they are only counted. */
	if (!login || has_key(vendor, request) ||
	    detect_bypasses(vendor, node_get(login, "signs"), request, &found, &ignored) < 0 ||
	    found.sources.count || found.problem)
		return;
	strv_push(&request->notes,
		  mem_printf("%s is not logged in, because your own login stays outside the run; "
			     "log in once with `cordon run %s-- %s`, or set %s%s",
			     vendor->name, seat ? mem_printf("--seat %s ", seat) : "",
			     profile_text(login, "command"), profile_text(login, "variable"),
			     can_borrow ? ", or use yours with --login borrow" : ""));
}
